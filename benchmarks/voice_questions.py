"""Questions and statements, spoken by a voice that nothing was trained or tuned on."""

import asyncio
from pathlib import Path

import numpy as np
import soundfile
import soxr

from benchmarks.voice_clips import SAMPLE_RATE, Clip
from benchmarks.voice_peers import site
from tertulia.speech.synthesis.service import Synthesizer
from tertulia_client import v1

VOICE = "en_GB-cori-high"
FACTS = [
    "My sister lives in Lisbon.",
    "My brother works at the hospital.",
    "I like green tea.",
    "Peter plays the violin.",
    "My mother is from Canada.",
]
QUESTIONS = [
    "Where does my sister live?",
    "What is on my calendar tomorrow?",
    "Do I like green tea?",
    "Where does my brother work?",
    "What time is it?",
    "Who plays the violin?",
    "Am I free on Friday afternoon?",
    "Where is my mother from?",
    "What do you know about Peter?",
    "When is my next meeting?",
    "Does my sister live in Paris?",
    "What day is it today?",
    "What do I like?",
    "Who lives in Lisbon?",
    "Do I have any plans this weekend?",
    "What does Peter play?",
]
STATEMENTS = [
    *FACTS,
    "I started a new job last week.",
    "Our neighbour keeps bees.",
    "I don't drink coffee.",
    "My daughter is learning to swim.",
    "I left my keys in the kitchen.",
    "Susan was born in Glasgow.",
    "That's all for today, goodbye.",
]
TEXTS = {"question": QUESTIONS, "statement": STATEMENTS}


def spoken(folder: Path, kind: str, count: int | None = None) -> list[Clip]:
    synthesizer = Synthesizer(site(voice=VOICE))
    return [
        asyncio.run(_record(synthesizer, kind, text, folder / f"{kind}-{number}.wav"))
        for number, text in enumerate(TEXTS[kind][:count])
    ]


async def _record(synthesizer: Synthesizer, kind: str, text: str, path: Path) -> Clip:
    blocks = [each.audio async for each in synthesizer.synthesize(v1.SynthesizeRequest(text=text))]
    voice = np.frombuffer(b"".join(block.pcm for block in blocks), "<i2") / 32768
    samples = np.pad(soxr.resample(voice, blocks[0].sample_rate, SAMPLE_RATE), SAMPLE_RATE // 4)
    soundfile.write(path, samples, SAMPLE_RATE)
    loud = np.flatnonzero(np.abs(samples) > 0.03 * np.abs(samples).max())  # within 30 dB
    return Clip(path, kind, loud[0] / SAMPLE_RATE, loud[-1] / SAMPLE_RATE, text)
