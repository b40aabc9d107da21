"""tertulia load"""

import asyncio
import gc
import json
import signal
import sys
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
from grpc import StatusCode
from rich.console import Console
from rich.progress import BarColumn, Progress

from tertulia.mesh.registry import Registry
from tertulia.speech.hearing import VoiceModel
from tertulia_client.conversation import Conversation
from tertulia_client.pairing import Pairing
from tertulia_client.rpc import Fault, Remote, invalid
from tertulia_gateway.commands.site import Site, new_app, with_site
from tertulia_gateway.load import report
from tertulia_gateway.load.device import LEAD_SECONDS, Device, Rig
from tertulia_gateway.load.plan import Turn, plan, read_clip, read_lines
from tertulia_gateway.load.traces import Collector
from tertulia_gateway.media_files import read_image

MAX_TURNS = 1_000_000
LOG_EVERY_SECONDS = 10  # when there is no terminal to draw a bar on

app = new_app()


@app.command()
@with_site
async def load(
    site: Site,
    clips: Annotated[list[Path] | None, typer.Argument(help="Recordings of one turn each.")] = None,
    conversations: Annotated[int, typer.Option(min=1, max=10_000)] = 4,
    seconds: Annotated[float, typer.Option(min=0.1, max=86_400, help="To start turns in.")] = 60,
    every: Annotated[float, typer.Option(min=0.1, help="Seconds from turn to turn.")] = 10,
    text: Annotated[Path | None, typer.Option(help="Typed turns, one a line.")] = None,
    image: Annotated[list[Path] | None, typer.Option(help="A camera's frame; repeatable.")] = None,
    frames_a_second: Annotated[float, typer.Option(min=0.01, max=100)] = 1,
    report_file: Annotated[Path, typer.Option("--report")] = Path("tertulia-load.html"),
) -> None:
    """Hold many conversations at a set pace, and report how they were served.

    The site remembers what its speakers, "Load test 1" and so on, say: give it a scratch --data.
    """
    if not conversations * seconds / every <= MAX_TURNS:
        raise invalid(f"a load test has at most {MAX_TURNS:,} turns")
    remarks = read_lines(text) if text else []
    if clips:
        model = Registry(site.settings()).get(VoiceModel)
        remarks += [read_clip(clip, model) for clip in clips]
    if not remarks:
        raise invalid("name some clips, or a --text file with lines in it")
    frames = [read_image(path) for path in image or ()]
    report_file.touch()  # so that a bad path does not show only at the end
    plans = plan(remarks, conversations, seconds, every)
    turns = [turn for each in plans for turn in each]
    async with AsyncExitStack() as stack:
        pairing = site.running("gateway") or await stack.enter_async_context(_own_server(site))
        remotes = [await stack.enter_async_context(Remote(p)) for p in _spread(pairing, len(plans))]
        rig = Rig(0, seconds, bool(clips), frames, frames_a_second)
        async with Conversation(remotes[0], **rig.options):
            pass  # a wrong address or token shows here, and the models load
        gc.freeze()
        rig = replace(rig, zero=time.monotonic() + LEAD_SECONDS)
        collector = await stack.enter_async_context(Collector(pairing, turns))
        showing = asyncio.create_task(_show_progress(rig, turns))
        stack.callback(showing.cancel)
        await asyncio.gather(
            *(Device(rig, *each).run() for each in zip(remotes, plans, strict=True))
        )
    title = (
        f"{conversations} conversations for {seconds:g} s, with a turn every {every:g} s in each."
    )
    report_file.write_text(report.page(title, turns, collector.traces), "utf-8")
    for reason, count in report.failures(turns):
        print(f"{count} failed: {reason}", file=sys.stderr)
    print(f"The report is in {report_file}", file=sys.stderr)
    print(json.dumps(report.summary(turns)), flush=True)


def _spread(pairing: Pairing, count: int) -> list[Pairing]:
    """Each device has a connection of its own, and they start at different gateways."""
    addresses = pairing.addresses
    shifts = (number % len(addresses) for number in range(count))
    return [replace(pairing, address=",".join(addresses[n:] + addresses[:n])) for n in shifts]


@asynccontextmanager
async def _own_server(site: Site) -> AsyncIterator[Pairing]:
    """In a process of its own, or a busy server would slow the devices down too."""
    options = ["--json", "--listen", "127.0.0.1:0", "--data", str(site.data)]
    options += ["--config", str(site.config)] if site.config else []
    command = sys.executable, "-m", "tertulia_gateway", "serve", *options
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the server is stopped too
    server = await asyncio.create_subprocess_exec(*command, stdout=asyncio.subprocess.PIPE)
    try:
        assert server.stdout is not None
        if not (await server.stdout.readline() and (pairing := site.running("gateway"))):
            raise Fault(StatusCode.UNAVAILABLE, "the server did not start")
        yield pairing
    finally:
        with suppress(ProcessLookupError):
            server.terminate()
        await server.wait()


async def _show_progress(rig: Rig, turns: list[Turn]) -> None:
    console = Console(stderr=True)
    with Progress(BarColumn(), "{task.description}", console=console, auto_refresh=False) as bar:
        task = bar.add_task("", total=rig.seconds, visible=console.is_terminal)
        while True:
            await asyncio.sleep(1 if console.is_terminal else LOG_EVERY_SECONDS)
            due = [turn for turn in turns if turn.end <= rig.now()]
            figures = report.summary(due)
            line = f"{rig.now():.0f} s: {len(due) - figures['failed']} of {len(due)} turns answered"
            if figures["p50_ms"] is not None:
                line += f", p50 {figures['p50_ms']:.0f} ms, p90 {figures['p90_ms']:.0f} ms"
            bar.update(task, completed=rig.now(), description=line, refresh=True)
            if not console.is_terminal:
                print(line, file=sys.stderr)
