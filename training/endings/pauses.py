"""What the recogniser is given at the pauses of recorded and synthesised speech."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
import soxr

from benchmarks.voice_clips import clips
from tertulia.mesh.models import Models
from tertulia.mesh.registry import Registry
from tertulia.speech.hearing import FRAME, SAMPLE_RATE, Samples, VoiceActivity, VoiceModel
from tertulia.speech.synthesis import phonemes
from tertulia.speech.synthesis.service import RECIPE
from tertulia.speech.synthesis.voice import Voice

VOICES = "en_US-ljspeech-medium", "en_US-john-medium"
SHORTEST = 4  # frames; the person has gone on before anything could be said in a shorter pause
BEFORE, AFTER = 8, 2  # frames around the speech, as the gateway sends them
ANSWERS = "Yes.", "No.", "Okay.", "Stop.", "Hello.", "Thank you.", "Yes, please.", "Goodbye."


@dataclass(frozen=True)
class Pause:
    samples: Samples
    final: bool
    synthesised: bool = False


def pauses(registry: Registry, samples: Samples) -> list[Pause]:
    frames = np.pad(samples, (0, -len(samples) % FRAME + 8 * FRAME)).reshape(-1, FRAME)
    activity = VoiceActivity(registry.get(VoiceModel))
    speech = np.flatnonzero([activity(frame) >= 0.5 for frame in frames])
    return [
        Pause(frames[max(0, speech[0] - BEFORE) : last + 1 + AFTER].ravel(), length is None)
        for last, length in zip(speech, [*(np.diff(speech) - 1), None], strict=False)
        if length is None or length >= SHORTEST
    ]


def recorded(registry: Registry, data: Path) -> Iterator[Pause]:
    for kind in "command", "read":
        for clip in clips(data, kind, "tuning"):
            yield from pauses(registry, clip.samples())
    # Many of these were cut to a length, so only their inner pauses are known.
    for path in sorted(data.glob("voices/**/*.flac")):
        if not (data / f"speech/libri-{path.name}").exists():
            samples, _ = soundfile.read(path, dtype="float32")
            yield from pauses(registry, samples)[:-1]


def synthesised(registry: Registry, texts: list[str], count: int) -> Iterator[Pause]:
    """Other subjects than the recordings have. One in three is cut off, as at a comma."""
    models, random = registry.get(Models), np.random.default_rng(0)
    voices = [Voice(models.derived(name, *RECIPE), 0, False) for name in VOICES]
    short = [text for text in texts if text.isascii() and "[" not in text and len(text) < 60]
    chosen = [answer for answer in ANSWERS for _ in voices] + list(random.choice(short, count))
    for number, text in enumerate(chosen):
        voice, said = voices[number % len(voices)], text.split()
        cut = number % 3 == 0 and len(said) > 2
        if cut:
            text = " ".join(said[: random.integers(1, len(said))]).rstrip(",.?!") + ","
        elif text[-1:].isalnum():
            text += "."
        blocks = voice.speak(phonemes.sentences(text, voice.language), random.uniform(0.9, 1.1))
        samples = np.concatenate([np.zeros(4096, np.float32), *(each.samples for each in blocks)])
        samples = soxr.resample(samples, voice.sample_rate, SAMPLE_RATE)
        for pause in pauses(registry, samples)[-1:]:
            yield Pause(pause.samples, final=not cut, synthesised=True)
