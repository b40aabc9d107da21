"""tertulia conformance"""

import asyncio
import os
import signal
import sys
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Annotated

import typer

from tertulia_client.rpc import invalid
from tertulia_gateway.access.files import write_private
from tertulia_gateway.commands.site import Site, new_app, with_site
from tertulia_gateway.conformance import Verdict, judge
from tertulia_gateway.conformance.component import ComponentChecks
from tertulia_gateway.conformance.services import CHECKS
from tertulia_gateway.conformance.stage import staged

app = new_app("Test a component or a service against the contract.")

Seconds = Annotated[float, typer.Option(min=2, help="How long each check may take.")]


@app.command()
@with_site
async def component(
    site: Site,
    command: Annotated[list[str] | None, typer.Argument(help="Starts it. Put -- before.")] = None,
    seconds: Seconds = 30,
) -> None:
    """Play the gateway to a component, which finds its pairing file in TERTULIA_PAIRING."""
    with tempfile.TemporaryDirectory() as folder:
        async with staged(Path(folder)) as stage:
            pairing = Path(folder, "pairing.json")
            write_private(pairing, stage.pairing.to_json())
            async with _started(command, pairing):
                for check in ComponentChecks(stage).in_order():
                    if not _report(site, await judge(check, seconds)):
                        raise typer.Exit(1)


@app.command()
@with_site
async def service(
    site: Site,
    name: Annotated[str, typer.Argument(help=f"One of: {', '.join(CHECKS)}.")],
    seconds: Seconds = 120,
) -> None:
    """Call the service at --connect, or else the site's own, as a gateway would."""
    if name not in CHECKS:
        raise invalid(f"there are no checks for {name!r}; there are for {', '.join(CHECKS)}")
    remote = await site.remote(CHECKS[name].protocol)
    checks = CHECKS[name](remote).in_order()
    passed = [_report(site, await judge(check, seconds)) for check in checks]
    raise typer.Exit(not all(passed))


def _report(site: Site, verdict: Verdict) -> bool:
    passed = not verdict.problem
    text = f"ok    {verdict.check}" if passed else f"FAIL  {verdict.check}: {verdict.problem}"
    site.print({"passed": passed, **vars(verdict)}, text)
    return passed


@asynccontextmanager
async def _started(command: list[str] | None, pairing: Path) -> AsyncIterator[None]:
    if not command:
        print(f"Start the component with the pairing {pairing}", file=sys.stderr)
        yield
        return
    process = await asyncio.create_subprocess_exec(
        *command,
        env=os.environ | {"TERTULIA_PAIRING": str(pairing)},
        stdin=asyncio.subprocess.DEVNULL,
        stdout=sys.stderr,
        start_new_session=True,  # so that a launcher's children go with it
    )
    try:
        yield
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        await process.wait()
