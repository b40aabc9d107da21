"""What a camera at 5 frames a second adds to the time from the end of speech to the reply.

TERTULIA_FACE_MODEL=FOLDER python -m benchmarks.camera --help

Each clip is played with the camera off and on. A face moves across the frame, so that the scene
is searched for things as often as the settings allow.
"""

import asyncio
import io
import itertools
import tempfile
from pathlib import Path

import PIL.Image
import typer

from benchmarks.voice import Row, report, server
from benchmarks.voice_clips import Clip, DataArgument, clips
from tertulia_client import v1
from tertulia_client.conversation import Conversation
from tertulia_client.pairing import Pairing
from tertulia_client.rpc import Remote
from tertulia_gateway.player import Player
from tertulia_gateway.script import Step


def film(data: Path) -> list[v1.Image]:
    frames = []
    for left in range(0, 320, 16):
        canvas = PIL.Image.open(min(data.glob("objects/*.jpg"))).resize((640, 480))
        canvas.paste(PIL.Image.open(min(data.glob("faces/*/*.jpg"))), (left, 80))
        canvas.save(jpeg := io.BytesIO(), "JPEG", quality=85)
        frames.append(v1.Image(data=jpeg.getvalue()))
    return frames


async def stream(conversation: Conversation, frames: list[v1.Image]) -> None:
    for frame in itertools.cycle(frames):
        await asyncio.gather(conversation.send(image=frame), asyncio.sleep(0.2))


async def converse(pairing: Pairing, chosen: list[Clip], frames: list[v1.Image]) -> list[list[Row]]:
    async with (
        Remote(pairing) as remote,
        Player(remote, spoken=True, consent_given=True) as blind,
        Player(remote, spoken=True, consent_given=True) as seeing,
    ):
        await seeing.play(Step(speaker="Ann", text="Hello."))
        assert seeing.conversation
        rows = []
        for clip in chosen:
            step = Step(speaker="Ann", audio=clip.path, speech_end=clip.end)
            without = await blind.play(step)
            camera = asyncio.create_task(stream(seeing.conversation, frames))
            rows.append([without, await seeing.play(step)])
            camera.cancel()
            await seeing.play(Step(speaker="Ann", program="(WhatDoYouSee)"))  # lets vision finish
        return rows


def main(data: DataArgument, commands: int = 10) -> None:
    chosen = [clips(data, "command", "tuning")[0], *clips(data, "command", "held-out")[:commands]]
    with tempfile.TemporaryDirectory() as site, server(Path(site), "base") as pairing:
        rows = asyncio.run(converse(pairing, chosen, film(data)))
    for column, title in enumerate(["Without a camera", "With a camera"]):
        report(title, chosen, [pair[column] for pair in rows], verbose=False)


if __name__ == "__main__":
    typer.run(main)
