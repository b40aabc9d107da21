"""Fits the projection and sets its thresholds: python -m training.voices [EVALUATION_DATA]

It reads the spoken commands and every other one of the strangers. The known speakers and the
other strangers are left for benchmarks/voices.py.
"""

import itertools
import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import soundfile
import soxr

from benchmarks.acoustics import with_noise
from tertulia.identity.voices.encoders import PROJECTION, RawResemblyzer
from tertulia.identity.voices.features import SAMPLE_RATE, Floats
from tertulia.identity.voices.room import in_room
from tertulia.identity.voices.sample import VoiceSample
from tertulia.mesh.config import Config
from tertulia.mesh.models import Models
from tertulia.mesh.registry import Registry

SPEEDS = (0.9, 1, 1.1)  # each makes another voice of a recording
# These three were chosen on this data, by cross-validation over its readers.
SHRINKAGE = 1.0
DROPPED = 4  # directions, along which rooms and noise move a voice the most
BETWEEN_SHRINKAGE = 20.0
# The share of comparisons between two different people that may pass, in the worst condition.
# With six people enrolled, the first lets 3% of strangers in.
CONFIDENT, DOUBTFUL = 0.005, 0.05


def read(path: Path) -> Floats:
    sound = soundfile.read(path, dtype="float32")[0]
    first, *_, last = np.flatnonzero(np.abs(sound) > 0.05 * np.abs(sound).max())
    return sound[first:last]


def conditions(sound: Floats, kitchen: Floats, random: np.random.Generator) -> list[Floats]:
    hiss = random.normal(size=len(sound))
    clatter = kitchen[random.integers(len(kitchen) - len(sound)) :]
    room = in_room(sound, random.uniform(0.25, 0.6), random)[: len(sound)]
    return [sound, room, with_noise(sound, hiss, 15), with_noise(sound, clatter, 15)]


def whitening(deviations: Floats, shrinkage: float) -> Floats:
    """Its last columns are for the directions of the largest deviations."""
    spread, axes = np.linalg.eigh(deviations.T @ deviations)
    return axes / np.sqrt(spread / spread.mean() + shrinkage)


def fit(voices: Floats) -> tuple[Floats, Floats]:
    """From voices x samples x 256: their centre, and a whitening of how one voice varies.

    A milder one of how voices differ follows, so that sex and pitch alone do not make two alike.
    """
    means, centre = voices.mean(axis=1), voices.mean(axis=(0, 1))
    within = whitening((voices - means[:, None]).reshape(-1, len(centre)), SHRINKAGE)[:, :-DROPPED]
    return centre, within @ whitening((means - centre) @ within, BETWEEN_SHRINKAGE)


def project(vectors: Floats, centre: Floats, matrix: Floats) -> Floats:
    projected = (vectors - centre) @ matrix
    return projected / np.linalg.norm(projected, axis=-1, keepdims=True)


def main(data: Path) -> None:
    with tempfile.TemporaryDirectory() as site:
        encoder = RawResemblyzer(Registry(Config(Path(site), {})).get(Models))
    random = np.random.default_rng(0)
    kitchen = soundfile.read(data / "speech/noise-kitchen.flac", dtype="float32")[0]

    def encode(sound: Floats) -> list[Floats]:
        return [encoder(VoiceSample(each, 3.2)) for each in conditions(sound, kitchen, random)]

    def halves(sound: Floats) -> list[Floats]:
        return [vector for half in np.array_split(sound, 2) for vector in encode(half)]

    commands = np.array([halves(read(path)) for path in sorted(data.glob("speech/cmd-*.flac"))])
    readers = [
        [soxr.resample(read(path), speed * SAMPLE_RATE, SAMPLE_RATE) for speed in SPEEDS]
        for path in sorted(data.glob("voices/strangers/*.flac"))[::2]
    ]
    parts = np.array([list(map(halves, speeds)) for speeds in readers])
    wholes = np.array([list(map(encode, speeds)) for speeds in readers])

    # Each pair of readers is scored by a projection that has heard neither.
    scores = []
    for pair in itertools.combinations(range(len(readers)), 2):
        projection = fit(np.vstack([commands, *np.delete(parts, pair, axis=0)]))
        one, other = project(wholes[list(pair)], *projection)
        scores.append(np.einsum("acv,bcv->abc", one, other))
    threshold, doubt = np.quantile(scores, [1 - CONFIDENT, 1 - DOUBTFUL], axis=(0, 1, 2)).max(
        axis=1
    )
    print(f"confident from {threshold:.3f}, doubtful from {doubt:.3f}")
    centre, matrix = fit(np.vstack([commands, *parts]))
    np.savez(
        PROJECTION,
        centre=centre,
        matrix=matrix.astype(np.float16),
        threshold=threshold,
        doubt=doubt,
    )


if __name__ == "__main__":
    main(Path(sys.argv[1] if sys.argv[1:] else os.environ["TERTULIA_EVAL_DATA"]))
