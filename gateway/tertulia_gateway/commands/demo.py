"""tertulia demo"""

import asyncio
import sys
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from tertulia.mesh.config import Config
from tertulia.mesh.registry import Registry
from tertulia.speech.synthesis.service import Synthesizer
from tertulia_client import v1
from tertulia_client.rpc import Remote
from tertulia_gateway.commands.site import new_app, printable
from tertulia_gateway.conversation.listener import as_wav
from tertulia_gateway.media_files import read_audio
from tertulia_gateway.player import Player
from tertulia_gateway.rows import step_text
from tertulia_gateway.script import Step
from tertulia_gateway.server import Server
from tertulia_gateway.settings import load_config

app = new_app()

VISITOR = "Ann"
VISITORS_VOICE = "en_US-john-medium"
CONVERSATIONS = [
    ["My sister Maria lives in Amsterdam.", "Yes, you can.", "Goodbye."],
    ["Remind me, where does my sister live?", "Thank you, goodbye."],
]


@app.command()
def demo(
    data: Annotated[Path | None, typer.Option(help="Default: a new temporary folder.")] = None,
) -> None:
    """Play two spoken conversations through the gateway, with a restart between them."""
    asyncio.run(_demo(data or Path(tempfile.mkdtemp(prefix="tertulia-demo-"))))


async def _demo(data: Path) -> None:
    spoken = data / "demo"
    spoken.mkdir(parents=True, exist_ok=True)
    print("Loading the models, which are downloaded the first time.", file=sys.stderr)
    config = Config.load(data)
    config.tables["speech"] = {"voice": VISITORS_VOICE}
    voice = Synthesizer(Registry(config))
    for number, lines in enumerate(CONVERSATIONS, 1):
        clips = [spoken / f"{number}-{turn}-ann.wav" for turn in range(1, len(lines) + 1)]
        for clip, line in zip(clips, lines, strict=True):
            request = v1.SynthesizeRequest(text=line)
            _save(clip, [block.audio async for block in voice.synthesize(request)])
        print(f"\nConversation {number}{', after a restart' if number > 1 else ''}", flush=True)
        async with _fresh_mesh(data) as player:
            for clip in clips:
                step = Step(speaker=VISITOR, audio=clip, speech_end=_speech_end(clip))
                row = await player.play(step)
                print(printable(step_text(row)), flush=True)
                _save(clip.with_stem(clip.stem.replace("ann", "tertulia")), player.speech)
    print(f"\nThe recording is in {data}: the journal in site.db, and {VISITOR}'s turns in media/.")
    print(f"Both sides of it can be heard in {spoken}.")


@asynccontextmanager
async def _fresh_mesh(data: Path) -> AsyncIterator[Player]:
    async with (
        Server(load_config(data), "127.0.0.1:0") as server,
        Remote(server.pairing) as remote,
        Player(remote, spoken=True, consent_given=False) as player,
    ):
        yield player


def _speech_end(clip: Path) -> float:
    """Latency counts from the last sound, and not from the end of the silence after it."""
    audio = read_audio(clip)
    samples = np.abs(np.frombuffer(audio.pcm, "<i2").astype(float))
    return float(np.flatnonzero(samples > samples.max() / 50)[-1] / audio.sample_rate)


def _save(path: Path, blocks: list[v1.Audio]) -> None:
    if blocks:
        pcm = b"".join(block.pcm for block in blocks)
        path.write_bytes(as_wav(v1.Audio(pcm=pcm, sample_rate=blocks[0].sample_rate)))
