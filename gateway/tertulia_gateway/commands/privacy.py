"""tertulia people export, and tertulia people forget"""

import sys
from typing import Annotated

import typer

from tertulia_client import v1
from tertulia_client.rpc import invalid
from tertulia_gateway.commands.site import Site, with_site
from tertulia_gateway.privacy.export import export_rows


@with_site
async def export(site: Site, name: str) -> None:
    """Print all that is held on a person, as JSON Lines. Audio and images are in base64."""
    site.json = True
    privacy = await site.service(v1.PrivacyService)
    recorder = await site.service(v1.RecordingService)
    async for row in export_rows(privacy, recorder, name):
        site.print(row, "")


@with_site
async def forget(
    site: Site, name: str, yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False
) -> None:
    """Erase a person, and the turns that mention them. It cannot be undone."""
    if not (yes or (sys.stdin.isatty() and typer.confirm(f"Erase {name} for good?", err=True))):
        raise invalid("nothing was erased; confirm it with --yes")
    privacy = await site.service(v1.PrivacyService)
    erased = await privacy.forget(v1.ForgetRequest(name=name))
    site.print(
        {"events": erased.events, "media_files": erased.media_files},
        f"Erased {name}: {erased.events} events and {erased.media_files} media files.",
    )
