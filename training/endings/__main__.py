"""Trains the classifier behind `completeness`, in about two minutes of one core.

python -m training.endings EVALUATION_DATA
"""

import numpy as np
import typer
from numpy.typing import NDArray

from benchmarks.voice_clips import DataArgument
from benchmarks.voice_peers import site
from tertulia.mesh.models import Models
from tertulia.speech.recognition.endings import WEIGHTS, cues
from tertulia.speech.recognition.service import RECIPE
from tertulia.speech.recognition.whisper import Whisper
from training.endings import pauses, wording

SYNTHESISED = 200
SYNTHESISED_WEIGHT = 0.35  # a synthesiser's melody tells less than a person's
PENALTY = 3

Array = NDArray[np.float64]


def fit(rows: Array, labels: Array, importance: Array) -> Array:
    """Logistic regression by Newton's method. The last column is the constant."""
    penalty = np.diag(PENALTY * rows.var(axis=0))
    weights = np.zeros(rows.shape[1])
    for _ in range(20):
        chances = 1 / (1 + np.exp(-rows @ weights))
        curvature = (rows.T * importance * chances * (1 - chances)) @ rows + penalty
        gradient = rows.T @ (importance * (chances - labels)) + penalty @ weights
        weights -= np.linalg.solve(curvature, gradient)
    return weights


def main(data: DataArgument) -> None:
    corpus, held_out = wording.split(data)
    kinds = wording.closings, wording.openings
    ngrams = np.array([wording.train(kind, corpus, held_out) for kind in kinds])
    registry = site()
    whisper = Whisper(registry.get(Models).derived("whisper-base", *RECIPE), second_core=False)
    texts = [utterance.text for utterance in held_out]
    found = [*pauses.recorded(registry, data), *pauses.synthesised(registry, texts, SYNTHESISED)]
    rows = [cues(whisper.transcribe(pause.samples), pause.samples, ngrams) for pause in found]
    labels = [pause.final for pause in found]
    importance = [SYNTHESISED_WEIGHT if pause.synthesised else 1 for pause in found]
    weights = fit(np.array(rows), np.array(labels, float), np.array(importance))
    print(f"cues: {len(found)} pauses, {sum(labels)} of them final; weights {weights.round(2)}")
    np.savez_compressed(WEIGHTS, ngrams=ngrams, cues=weights)


if __name__ == "__main__":
    typer.run(main)
