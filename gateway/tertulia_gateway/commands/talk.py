"""tertulia talk"""

import asyncio
import getpass
import sys
from contextlib import closing
from typing import Annotated

import typer
import tzlocal

from tertulia_client import v1
from tertulia_client.conversation import Conversation
from tertulia_client.devices import Loudspeaker, Microphone
from tertulia_gateway.commands.site import Site, new_app, with_site
from tertulia_gateway.rows import step_row, step_text

app = new_app()


@app.command()
@with_site
async def talk(
    site: Site,
    speaker: Annotated[str, typer.Option(help="Your name. Default: your login.")] = "",
    place: Annotated[str, typer.Option(help='What "here" means.')] = "",
    wake_name: Annotated[str, typer.Option(help="Answer only when called by this name.")] = "",
    half_duplex: Annotated[bool, typer.Option(help="Do not listen while speaking.")] = False,
    microphone: Annotated[str | None, typer.Option(help="Part of the device's name.")] = None,
    loudspeaker: Annotated[str | None, typer.Option(help="Part of the device's name.")] = None,
) -> None:
    """Hold a conversation by microphone and loudspeaker. End it with a goodbye, or Ctrl-C."""
    ear = Microphone(microphone)
    with closing(Loudspeaker(loudspeaker)) as mouth:
        async with Conversation(
            await site.remote(),
            speaker or getpass.getuser().title(),
            microphone=ear.format,
            listening=v1.LISTENING_HALF_DUPLEX if half_duplex else v1.LISTENING_ALWAYS,
            wake_name=wake_name,
            zone=tzlocal.get_localzone_name() if site.connect else "",
            place=place,
        ) as conversation:
            print("Listening.", file=sys.stderr)
            listening = asyncio.create_task(_stream(ear, conversation))
            try:
                async for response in conversation:
                    mouth.follow(response)
                    if response.HasField("answer"):
                        row = step_row([response.answer])
                        site.print(row, step_text(row))
            finally:
                listening.cancel()
            if listening.done():
                listening.result()


async def _stream(ear: Microphone, conversation: Conversation) -> None:
    try:
        async for block in ear:
            await conversation.send(audio=block)
    finally:
        await conversation.finish()
