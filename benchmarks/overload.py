"""Two streams of 10 ms blocks, with a recogniser that is slower than real time for one of them.

python -m benchmarks.overload --help

The slow stream's lag must level off, with its drops counted, and the other must not notice.
"""

import asyncio
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
import typer
from opentelemetry import metrics
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import InMemoryMetricReader

from benchmarks.voice_clips import SAMPLE_RATE, Clip, DataArgument, clips
from tertulia.speech.recognition.service import Recognizer
from tertulia_client import v1
from tertulia_client.recordings import BYTES_A_SECOND, MICROPHONE
from tests.harness import Mesh
from tests.speaking import pcm, silence

BLOCK_BYTES = BYTES_A_SECOND // 100
PERIOD_SECONDS = 6  # from one turn to the next
LONG_SECONDS = 3


class SlowOnLongTurns(Recognizer):
    async def recognize(self, request: v1.RecognizeRequest) -> v1.RecognizeResponse:
        if len(request.audio.pcm) > LONG_SECONDS * BYTES_A_SECOND and not request.partial:
            await asyncio.sleep(2 * PERIOD_SECONDS)
        return await super().recognize(request)


async def stream(mesh: Mesh, name: str, clip: Clip, turns: int) -> None:
    speech = clip.samples()[: int(clip.end * SAMPLE_RATE)]
    audio = turns * pcm(speech, silence(PERIOD_SECONDS))[: PERIOD_SECONDS * BYTES_A_SECOND]
    async with mesh.conversation(name, microphone=MICROPHONE) as conversation:
        zero = time.monotonic()

        async def speak() -> None:
            for end in range(BLOCK_BYTES, len(audio) + 1, BLOCK_BYTES):
                await asyncio.sleep(zero + end / BYTES_A_SECOND - time.monotonic())
                await conversation.send(audio=audio[end - BLOCK_BYTES : end])
            await conversation.finish()

        speaking = asyncio.create_task(speak())
        answers = [
            (time.monotonic() - zero, response.answer.reply.outcome == v1.OUTCOME_ERROR)
            async for response in conversation
            if response.answer.HasField("turn")
        ]
        await speaking
    times, missed = np.array(answers).T
    lags = times - clip.end - PERIOD_SECONDS * np.arange(len(times))
    first, second = (half.max() for half in np.array_split(lags, 2))
    print(
        f"{name}: {len(times)} answers to {turns} turns, {missed.sum():.0f} of them apologies;"
        f" longest lag {first:.1f} s in the first half and {second:.1f} s in the second;"
        f" {psutil.Process().memory_info().rss / 1e6:.0f} MB"
    )


async def measure(data: Path, turns: int) -> None:
    commands = clips(data, "command", "held-out")
    long = next(clip for clip in commands if LONG_SECONDS + 0.5 < clip.end - clip.start < 4)
    short = next(clip for clip in commands if clip.end < LONG_SECONDS - 0.5)
    with tempfile.TemporaryDirectory() as site:
        async with Mesh(Path(site)) as mesh:
            mesh.registry.provide(Recognizer, SlowOnLongTurns)
            await asyncio.gather(
                stream(mesh, "Slow", long, turns), stream(mesh, "Other", short, turns)
            )


def main(data: DataArgument, seconds: int = 120) -> None:
    reader = InMemoryMetricReader()
    metrics.set_meter_provider(MeterProvider([reader]))
    asyncio.run(measure(data, seconds // PERIOD_SECONDS))
    for scope in reader.get_metrics_data().resource_metrics[0].scope_metrics:
        for metric in scope.metrics:
            if metric.name == "tertulia.queue.dropped":
                print(
                    metric.name, {p.attributes["queue"]: p.value for p in metric.data.data_points}
                )


if __name__ == "__main__":
    typer.run(main)
