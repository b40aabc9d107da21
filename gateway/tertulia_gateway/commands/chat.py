"""tertulia chat"""

import asyncio
import getpass
import sys
import threading
from typing import Annotated

import typer
import tzlocal

from tertulia_client import v1
from tertulia_client.conversation import Conversation
from tertulia_gateway.commands.site import Site, new_app, with_site
from tertulia_gateway.rows import step_row
from tertulia_gateway.settings import Limits

app = new_app()


@app.command()
@with_site
async def chat(
    site: Site,
    speaker: Annotated[str, typer.Option(help="Your name. Default: your login.")] = "",
    place: Annotated[str, typer.Option(help='What "here" means.')] = "",
) -> None:
    """Hold a typed conversation. End it with a goodbye, or Ctrl-D."""
    speaker = speaker or getpass.getuser().title()
    zone = tzlocal.get_localzone_name() if site.connect else ""
    longest = Limits().text_characters
    async with Conversation(
        await site.remote(), speaker, output=v1.OUTPUT_TEXT, zone=zone, place=place
    ) as conversation:
        while not conversation.over and (line := await _read_line(f"{speaker}: ")):
            if len(line := line.strip()) > longest:
                print(f"tertulia: a turn has at most {longest} characters", file=sys.stderr)
            elif line:
                answer = await conversation.ask(line)
                site.print(step_row([answer]), f"Tertulia: {answer.reply.text}")


async def _read_line(prompt: str) -> str:
    """From a daemon thread, since asyncio's own would keep Ctrl-C waiting for Enter."""
    if sys.stdin.isatty():
        print(prompt, end="", file=sys.stderr, flush=True)
    loop = asyncio.get_running_loop()
    line: asyncio.Future[str] = loop.create_future()

    def read() -> None:
        # Unbuffered: a thread that waits in sys.stdin would hold its lock when Python exits.
        with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as typed:
            text = typed.readline().decode("utf-8-sig", "replace")
        loop.call_soon_threadsafe(line.set_result, text)

    threading.Thread(target=read, daemon=True).start()
    return await line
