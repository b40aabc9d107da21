"""Our recogniser beside faster-whisper int8, on the same Whisper weights and the same clips.

python -m benchmarks.recognition --help
"""

import asyncio
import re
import time
from statistics import median
from typing import Literal

import numpy as np
import typer
from rapidfuzz.distance import Levenshtein

from benchmarks.voice_clips import SAMPLE_RATE, Clip, DataArgument, Half, clips
from benchmarks.voice_peers import ctranslate2_model, run_peer, site
from tertulia.speech.recognition.service import Recognizer
from tertulia_client import v1

SPELLED = {"2": "two", "8": "eight", "12": "twelve", "16": "sixteen", "20": "twenty"}
SPELLED |= {"oz": "ounce", "mr": "mister", "mrs": "missus"}

Result = tuple[str, float]  # the text, and milliseconds


def words(text: str) -> list[str]:
    return [SPELLED.get(word, word) for word in re.findall(r"[a-z']+|\d+", text.lower())]


def bounds(clip: Clip) -> tuple[int, int]:
    """The speech with the margins that it has in a conversation."""
    return int(max(0, clip.start - 0.25) * SAMPLE_RATE), int((clip.end + 0.1) * SAMPLE_RATE)


async def ours(recognizer: Recognizer, clip: Clip) -> Result:
    pcm = (clip.samples()[slice(*bounds(clip))] * 32768).astype("<i2").tobytes()
    started = time.perf_counter()
    heard = await recognizer.recognize(v1.RecognizeRequest(audio=v1.Audio(pcm=pcm)))
    return heard.text, (time.perf_counter() - started) * 1000


def report(engine: str, chosen: list[Clip], results: list[Result]) -> None:
    heard = [(clip, words(text)) for clip, (text, _) in zip(chosen, results, strict=True)]
    read = [(words(clip.transcript), said) for clip, said in heard if clip.transcript]
    total = sum(len(right) for right, _ in read)
    errors = sum(Levenshtein.distance(*pair) for pair in read)
    slots = ["".join(words(slot)) in "".join(said) for clip, said in heard for slot in clip.slots]
    times = [ms for _, ms in results]
    print(
        f"{engine:16}p50 {median(times):5.0f} ms, p90 {np.percentile(times, 90):5.0f} ms,"
        f" WER {errors / total:.1%} of {total} words, slots {sum(slots)} of {len(slots)}"
    )


def main(
    data: DataArgument,
    whisper: Literal["tiny", "base", "small"] = "base",
    threads: int = typer.Option(1, min=1, max=2, help="For each engine."),
    read: int = 30,
    commands: int = 30,
    half: Half = "both",
    peer: bool = True,
) -> None:
    chosen = clips(data, "read", half)[:read] + clips(data, "command", half)[:commands]
    print(f"whisper-{whisper}, {threads} thread(s), {len(chosen)} clips, no draft")
    recognizer = Recognizer(site(whisper=whisper, second_core=threads == 2))
    own = [asyncio.run(ours(recognizer, clip)) for clip in chosen]
    report("Tertulia", chosen, own)
    if peer:
        job = {"clips": [(clip.path, *bounds(clip)) for clip in chosen], "threads": threads}
        theirs = run_peer("time_whisper.py", job | {"model": ctranslate2_model(whisper)})
        report("faster-whisper", chosen, theirs)
        ratio = median(ms for _, ms in theirs) / median(ms for _, ms in own)
        print(f"{ratio:.1f} times as fast at the median")


if __name__ == "__main__":
    typer.run(main)
