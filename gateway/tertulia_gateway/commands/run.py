"""tertulia run"""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from tertulia_client.rpc import Fault
from tertulia_gateway.commands.site import Site, new_app, printable, with_site
from tertulia_gateway.player import Player
from tertulia_gateway.rows import step_text
from tertulia_gateway.script import read_script

app = new_app()


@app.command()
@with_site
async def run(
    site: Site,
    script: Path,
    consent: Annotated[
        Literal["ask", "given"], typer.Option(help="given: the named speakers agreed beforehand.")
    ] = "ask",
) -> None:
    """Play a script as an edge client."""
    steps = read_script(script)
    unmet: list[str] = []
    spoken = any(step.audio for _, step in steps)
    async with Player(
        await site.remote(), spoken=spoken, consent_given=consent == "given"
    ) as player:
        for line, step in steps:
            try:
                row = await player.play(step)
            except Fault as fault:
                raise Fault(fault.code, f"{script}:{line}: {fault}") from None
            if step.expect:
                row["unmet"] = step.expect.unmet(row)
                unmet += [f"{script}:{line}: {each}" for each in row["unmet"]]
            if (text := step_text(row)) or site.json:
                site.print(row, text)
    if unmet:
        sys.exit(printable("\n".join(unmet)))
