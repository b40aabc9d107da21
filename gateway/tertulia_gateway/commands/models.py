"""tertulia models"""

import sys
from typing import Annotated, Literal

import typer

from tertulia.mesh.model_table import MODELS
from tertulia.mesh.models import Models
from tertulia.mesh.registry import Registry
from tertulia.speech.settings import SpeechSettings
from tertulia_client.rpc import Fault
from tertulia_gateway.commands.site import Site, new_app, with_site

app = new_app()


@app.command()
@with_site
async def models(
    site: Site,
    action: Annotated[Literal["list", "download"], typer.Argument()] = "list",
    names: Annotated[
        list[str] | None, typer.Argument(help="To download. Default: those the site would use.")
    ] = None,
) -> None:
    """List this machine's models, or download them ahead of their first use."""
    config = site.settings()
    store = Registry(config).get(Models)
    failed = False
    if action == "download":
        names = names or _in_use(config.section("speech", SpeechSettings))
        for name in names:
            try:
                store.folder(name)
            except Fault as fault:
                print(f"tertulia: {fault}", file=sys.stderr)
                failed = True
    for name, model in MODELS.items():
        if not names or name in names:
            folder = store.location(name)
            place = str(folder) if folder.exists() else None
            row = {"name": name, "source": model.source, "version": model.version}
            site.print(
                row | {"licence": model.licence, "folder": place},
                f"{name:24}{model.licence:12}{model.source:36}{place or 'not downloaded'}",
            )
    raise typer.Exit(failed)


def _in_use(speech: SpeechSettings) -> list[str]:
    chosen = [f"whisper-{speech.whisper}", speech.voice]
    return chosen + [name for name in MODELS if not name.startswith(("whisper-", "en_"))]
