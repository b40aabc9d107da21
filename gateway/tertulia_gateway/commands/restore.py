"""tertulia restore"""

from pathlib import Path
from typing import Annotated

import typer

from tertulia.store.database import FILE
from tertulia_client.rpc import invalid
from tertulia_gateway.commands.site import Site, new_app, with_site
from tertulia_gateway.study import backups

app = new_app()


@app.command()
@with_site
async def restore(
    site: Site,
    file: Path,
    yes: Annotated[bool, typer.Option("--yes", help="Replace what the site holds now.")] = False,
    erasures_from: Annotated[
        Path | None, typer.Option(help="The site's old data folder, when restoring to a new one.")
    ] = None,
) -> None:
    """Bring a backup back, and erase again whoever has been forgotten since."""
    if site.connect:
        raise invalid("a backup is restored where the data folder is")
    if (site.data / FILE).exists() and not yes:
        raise invalid(f"this would replace all that {site.data} holds; confirm it with --yes")
    if erasures_from and not (erasures_from / FILE).exists():
        raise invalid(f"{erasures_from} holds no site")
    backups.restore(file, site.data, erasures_from or site.data)
    site.print({"data": str(site.data)}, f"Restored {file} to {site.data}.")
