"""tertulia doctor"""

import typer

from tertulia_client.rpc import Fault
from tertulia_gateway.commands.site import Site, new_app, with_site
from tertulia_gateway.study.checkup import Checkup

app = new_app()


@app.command()
@with_site
async def doctor(site: Site) -> None:
    """Run each model on a sample, and check the audio devices, the port and the certificate."""
    failed = False
    for check, needed in Checkup(site).checks().items():
        try:
            status, detail = "ok", await check()
        except (Fault, OSError) as fault:
            status, detail = "failed" if needed else "off", str(fault)
            failed |= needed
        row = {"check": check.__name__, "status": status, "detail": detail}
        site.print(row, f"{status:8}{check.__name__:13}{detail}")
    raise typer.Exit(failed)
