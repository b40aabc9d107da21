"""tertulia backup"""

from pathlib import Path

from tertulia_client.rpc import invalid
from tertulia_gateway.commands.site import Site, new_app, with_site
from tertulia_gateway.study.backups import back_up

app = new_app()


@app.command()
@with_site
async def backup(site: Site, file: Path) -> None:
    """Write the whole site to a zip file, also while its server runs. Keep the file secret."""
    if site.connect:
        raise invalid("a backup is made where the data folder is")
    back_up(site.data, file)
    site.print({"file": str(file), "bytes": file.stat().st_size}, f"Wrote {file}.")
