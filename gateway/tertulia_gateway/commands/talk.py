"""tertulia talk"""

import asyncio
import getpass
import sys
from collections.abc import AsyncIterable
from contextlib import closing
from typing import Annotated

import typer
import tzlocal

from tertulia_client import v1
from tertulia_client.camera import Camera
from tertulia_client.conversation import Conversation
from tertulia_client.devices import Loudspeaker, Microphone
from tertulia_gateway.commands.site import Site, new_app, with_site
from tertulia_gateway.rows import step_row, step_text

app = new_app()


@app.command()
@with_site
async def talk(
    site: Site,
    speaker: Annotated[
        str | None,
        typer.Option(help="Your name, or '' to go by face and voice. Default: your login."),
    ] = None,
    camera: Annotated[
        str, typer.Option(help="Its number, such as 0. Face and voice then decide.")
    ] = "",
    place: Annotated[str, typer.Option(help='What "here" means.')] = "",
    wake_name: Annotated[str, typer.Option(help="Answer only when called by this name.")] = "",
    half_duplex: Annotated[bool, typer.Option(help="Do not listen while speaking.")] = False,
    microphone: Annotated[str | None, typer.Option(help="Part of the device's name.")] = None,
    loudspeaker: Annotated[str | None, typer.Option(help="Part of the device's name.")] = None,
) -> None:
    """Hold a conversation by microphone and loudspeaker. End it with a goodbye, or Ctrl-C."""
    ear = Microphone(microphone)
    senses: dict[str, AsyncIterable[object]] = {"audio": ear}
    if camera:
        senses["image"] = Camera(camera)
    if speaker is None:
        speaker = "" if camera else getpass.getuser().title()
    with closing(Loudspeaker(loudspeaker)) as mouth:
        async with Conversation(
            await site.remote(),
            speaker,
            microphone=ear.format,
            listening=v1.LISTENING_HALF_DUPLEX if half_duplex else v1.LISTENING_ALWAYS,
            wake_name=wake_name,
            zone=tzlocal.get_localzone_name() if site.connect else "",
            place=place,
        ) as conversation:
            print("Listening.", file=sys.stderr)
            streams = [asyncio.create_task(_stream(conversation, *each)) for each in senses.items()]
            try:
                async for response in conversation:
                    mouth.follow(response)
                    if response.HasField("answer"):
                        row = step_row([response.answer])
                        site.print(row, step_text(row))
            finally:
                for stream in streams:
                    stream.cancel()
            for stream in streams:
                if stream.done():
                    stream.result()


async def _stream(conversation: Conversation, kind: str, sense: AsyncIterable[object]) -> None:
    try:
        async for each in sense:
            await conversation.send(**{kind: each})
    finally:
        await conversation.finish()
