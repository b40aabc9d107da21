"""The lag of voice detection, and barge-in over echo, on recordings of people.

python -m benchmarks.hearing [EVALUATION_DATA]
"""

import csv
import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import soundfile
from numpy.typing import NDArray

from benchmarks.acoustics import mix
from tertulia.identity.voices.room import in_room
from tertulia.mesh.config import Config
from tertulia.mesh.registry import Registry
from tertulia.speech.hearing import (
    FRAME,
    SAMPLE_RATE,
    EchoCanceller,
    Samples,
    VoiceActivity,
    VoiceModel,
)

FRAME_MS = 1000 * FRAME / SAMPLE_RATE
TRIALS = 100


def speech_frames(model: VoiceModel, sound: Samples) -> NDArray[np.intp]:
    return np.flatnonzero(np.array(VoiceActivity(model).many(sound.reshape(-1, FRAME))) > 0.5)


def cleaned(reply: Samples, microphone: Samples) -> Samples:
    canceller = EchoCanceller()
    canceller.play(reply, SAMPLE_RATE)
    return np.concatenate([canceller.clean(frame) for frame in microphone.reshape(-1, FRAME)])


def barge_in(model: VoiceModel, clips: list[Samples], decibels: int) -> None:
    """Each trial is a first reply, in a new room, with a delay of 0 to 500 ms."""
    random = np.random.default_rng(100 - decibels)
    false, waits, seconds = [], [], 0.0
    for _ in range(TRIALS):
        reply, person = (clips[index] for index in random.choice(len(clips), 2, replace=False))
        echo = in_room(reply, random.choice([0, 0.3, 0.6]), random) * 10 ** (decibels / 20)
        noise = random.normal(scale=0.001, size=4 * SAMPLE_RATE).astype(np.float32)
        room = (random.uniform(0, 0.5), echo), (0, noise)
        started = time.thread_time()
        alone = cleaned(reply, mix(3, *room))
        seconds += (time.thread_time() - started) / (len(alone) / FRAME)
        false.append(len(speech_frames(model, alone)))
        start = random.integers(5, 50)
        both = mix((start + 20) * FRAME_MS / 1000, *room, (start * FRAME_MS / 1000, person))
        heard = speech_frames(model, cleaned(reply, both)) - start
        waits.append(FRAME_MS * (min(heard[heard >= 0], default=99) + 1))
    print(
        f"echo at {decibels} dB: taken for speech in {np.count_nonzero(false)} of {TRIALS} replies"
        f" (at most {max(false)} frames); a person is heard after {np.median(waits):.0f} ms (p50),"
        f" {np.mean(np.array(waits) <= 200):.0%} within 200 ms;"
        f" {1000 * seconds / TRIALS:.2f} ms of CPU a frame"
    )


def main(folder: Path) -> None:
    with tempfile.TemporaryDirectory() as site:
        model = VoiceModel(Registry(Config(Path(site), {})))
    with (folder / "clips.tsv").open() as table:
        rows = list(csv.DictReader(table, delimiter="\t"))[1::2]  # the others set the fade
    lags: dict[str, list[float]] = {}
    clips = []
    for row in rows:
        sound, _ = soundfile.read(folder / row["file"], dtype="float32")
        frames = speech_frames(model, mix(len(sound) / SAMPLE_RATE + 0.5, (0, sound)))
        lag = (frames[-1] + 1) * FRAME_MS - 1000 * float(row["speech_end"])
        lags.setdefault(row["kind"], []).append(lag)
        speech = sound[frames[0] * FRAME : frames[-1] * FRAME]
        clips.append(0.08 * speech / speech.std())
    for kind, values in lags.items():
        middle, late = np.percentile(values, [50, 90])
        print(f"{len(values)} {kind} clips: lag {middle:.0f} ms (p50), {late:.0f} ms (p90)")
    for decibels in (-12, 0):
        barge_in(model, clips, decibels)


if __name__ == "__main__":
    main(Path(sys.argv[1] if sys.argv[1:] else os.environ["TERTULIA_EVAL_DATA"]) / "speech")
