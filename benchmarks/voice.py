"""End of speech to first reply audio, in real time: Tertulia over gRPC, and Pipecat beside it.

python -m benchmarks.voice --help

Tertulia's cache of speech is off, so every reply is synthesised. Pipecat says the same replies.
"""

import asyncio
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal

import numpy as np
import psutil
import typer

from benchmarks.voice_clips import Clip, DataArgument, Half, clips
from benchmarks.voice_peers import ctranslate2_model, run_peer, site
from benchmarks.voice_questions import FACTS, spoken
from tertulia.mesh.models import Models
from tertulia.speech.settings import SpeechSettings
from tertulia_client.pairing import Pairing
from tertulia_client.rpc import Remote
from tertulia_gateway import discovery
from tertulia_gateway.player import Player
from tertulia_gateway.script import Start, Step

PROVIDERS = "FORECAST", "GEOCODING", "NOMINATIM", "OVERPASS"  # off, so that nothing is called

Row = dict[str, Any]


@contextmanager
def server(data: Path, whisper: str, **settings: str) -> Iterator[Pairing]:
    command = [sys.executable, "-m", "tertulia_gateway", "serve", "--listen", "127.0.0.1:0"]
    settings |= {f"TERTULIA_PROVIDERS__{name}_URL": "" for name in PROVIDERS}
    settings |= {"TERTULIA_SPEECH__WHISPER": whisper, "TERTULIA_SPEECH__CACHE_MEGABYTES": "0"}
    started = time.perf_counter()
    with subprocess.Popen(
        [*command, "--data", data], env=os.environ | settings, stdout=subprocess.PIPE
    ) as process:
        try:
            assert process.stdout and b"ready" in process.stdout.readline()
            print(f"Tertulia was ready in {time.perf_counter() - started:.1f} s")
            pairing = discovery.find(data, "gateway")
            assert pairing
            yield pairing
            print(f"Tertulia held {psutil.Process(process.pid).memory_info().rss / 1e6:.0f} MB")
        finally:
            process.terminate()


async def converse(pairing: Pairing, chosen: list[Clip]) -> list[Row]:
    async with Remote(pairing) as remote, Player(remote, spoken=True, consent_given=True) as player:
        for fact in FACTS:
            await player.play(Step(speaker="Ann", text=fact))
        rows = []
        for clip in chosen:
            await player.play(Step(start=Start()))
            rows.append(
                await player.play(Step(speaker="Ann", audio=clip.path, speech_end=clip.end))
            )
        return rows


def report(system: str, chosen: list[Clip], rows: list[Row], verbose: bool) -> None:
    """Leaves out the first clip, which is there to warm up."""
    timed = list(zip(chosen, rows, strict=True))[1:]
    for clip, row in timed if verbose else ():
        shown = {key: row.get(key) for key in ("latency_ms", "cut_in", "heard", "reply")}
        print(clip.path.name, json.dumps(shown), file=sys.stderr)
    for kind in dict.fromkeys(clip.kind for clip, _ in timed):
        own = [row for clip, row in timed if clip.kind == kind]
        # A clip whose end got no reply counts as the slowest.
        latencies = [ms if (ms := row["latency_ms"] or 0) > 0 else np.inf for row in own]
        p50, p90 = np.percentile(latencies, [50, 90], method="inverted_cdf")
        print(
            f"{system:26}{kind:10}p50 {p50:5.0f} ms, p90 {p90:5.0f} ms,"
            f" cut in {sum(row['cut_in'] for row in own)} of {len(own)},"
            f" unanswered {latencies.count(np.inf)}",
            flush=True,
        )


def main(
    data: DataArgument,
    commands: int = 16,
    read: int = 6,
    questions: int = 6,
    statements: int = 6,
    half: Half = "held-out",
    whisper: Literal["tiny", "base", "small"] = "base",
    pipecat: bool = True,
    verbose: bool = typer.Option(False, help="Show each clip."),
) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        chosen = [
            clips(data, "command", "tuning")[0],
            *clips(data, "command", half)[:commands],
            *clips(data, "read", half)[:read],
            *spoken(Path(scratch), "question", questions),
            *spoken(Path(scratch), "statement", statements),
        ]
        with server(Path(scratch, "site"), whisper) as pairing:
            rows = asyncio.run(converse(pairing, chosen))
            report("Tertulia", chosen, rows, verbose)
            if not pipecat:
                return
            voice = SpeechSettings().voice
            job = {
                "voice": voice,
                "voice_folder": site().get(Models).folder(voice),
                "clips": [
                    asdict(clip) | {"reply": row["reply"] or "Sorry?"}
                    for clip, row in zip(chosen, rows, strict=True)
                ],
            }
            stock = job | {"model": ctranslate2_model(whisper)}
            report("Pipecat", chosen, run_peer("time_pipecat.py", stock), verbose)
            plugged = run_peer("time_pipecat.py", job | asdict(pairing))
            report("Pipecat, our recogniser", chosen, plugged, verbose)


if __name__ == "__main__":
    typer.run(main)
