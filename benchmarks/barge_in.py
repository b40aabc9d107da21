"""From the start of a person's speech over a reply to the PAUSE at the client, in real time.

python -m benchmarks.barge_in --help

Each trial is a conversation's first reply, so nothing is known of its echo yet.
"""

import asyncio
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import typer

from benchmarks.voice import server
from benchmarks.voice_clips import SAMPLE_RATE, Clip, DataArgument, clips
from tertulia.mesh.components import Component, say
from tertulia_client import v1
from tertulia_client.conversation import Conversation
from tertulia_client.pairing import Pairing
from tertulia_client.recordings import MICROPHONE
from tertulia_client.rpc import Remote
from tests.speaking import Room

TARGET_MS = 200
PATIENCE_SECONDS = 1.5
STORY = "The ferry leaves at dawn and passes three small islands on its way to the old harbour."
LEVEL = 0.08  # of the person's voice, which is about that of the reply


class Storyteller(Component):
    async def reply(self, turn: v1.Turn) -> v1.Proposal:
        return say(STORY)


async def trial(remote: Remote, clip: Clip, echo: float, random: np.random.Generator) -> float:
    """In milliseconds: infinite if it never paused, and negative if it paused for its own echo."""
    speech = clip.samples()[int(clip.start * SAMPLE_RATE) : int(clip.end * SAMPLE_RATE)]
    options = {"microphone": MICROPHONE, "output": v1.OUTPUT_SPEECH, "consent_given": True}
    with suppress(ConnectionAbortedError):
        async with (
            Conversation(remote, "Ann", **options) as conversation,
            Room(conversation, echo, delay=random.uniform(0.02, 0.3)) as room,
        ):
            await conversation.send(text="Tell me a story.")
            await room.until(lambda: any(response.speech.pcm for response in room.responses))
            start = room.say(LEVEL * speech / speech.std(), after=random.uniform(0.5, 2))
            await room.until(lambda: room.paused_at or time.monotonic() > start + PATIENCE_SECONDS)
            raise ConnectionAbortedError  # or leaving would wait for the rest of the reply
    return float(((room.paused_at or np.inf) - start) * 1000)


async def measure(pairing: Pairing, chosen: list[Clip]) -> None:
    random = np.random.default_rng(0)
    async with Remote(pairing) as remote:
        for name, echo in ("none", 0), ("-12 dB", 0.25), ("0 dB", 1):
            times = np.array([await trial(remote, clip, echo, random) for clip in chosen])
            p50, p90 = np.percentile(times[times > 0], [50, 90], method="inverted_cdf")
            print(
                f"echo {name:7}p50 {p50:4.0f} ms, p90 {p90:4.0f} ms,"
                f" within {TARGET_MS} ms {sum((times > 0) & (times <= TARGET_MS))} of {len(times)},"
                f" paused for its own echo {sum(times <= 0)}",
                flush=True,
            )


def main(data: DataArgument, trials: int = typer.Option(20, help="For each echo.")) -> None:
    story = {
        "TERTULIA_COMPONENTS__STORY": "benchmarks.barge_in:Storyteller",
        "TERTULIA_LIMITS__RESUME_SECONDS": "0.1",
    }
    with tempfile.TemporaryDirectory() as site, server(Path(site), "base", **story) as pairing:
        asyncio.run(measure(pairing, clips(data, "command", "held-out")[:trials]))


if __name__ == "__main__":
    typer.run(main)
