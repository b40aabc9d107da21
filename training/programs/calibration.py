"""Fits the curve that turns the model's own probability into the chance of being exactly right."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tertulia.dataflow import lispress
from tertulia.dataflow.library import Library
from tertulia.parser.smcalflow.writer import CALIBRATION, Writer
from tertulia.parser.wordpieces import WordPieces
from training.programs.corpus import Turn


def calibrate(folder: Path, turns: Sequence[Turn]) -> float:
    """Returns the share of the turns that the exported model gets right."""
    (folder / CALIBRATION).write_text("[1, 0]")
    writer = Writer(folder, WordPieces(folder), Library())
    results = [
        (confidence, lispress.write(program, rounded=True) == lispress.canonical(turn.program))
        for turn in turns
        for program, confidence in [writer.write(turn.text, turn.exchanges())]
    ]
    chances, right = np.array(results).T
    chances = chances.clip(1e-6, 1 - 1e-6)
    inputs = np.stack([np.log(chances / (1 - chances)), np.ones_like(chances)], axis=1)
    weights = np.zeros(2)
    for _ in range(25):  # logistic regression by Newton's method
        fitted = 1 / (1 + np.exp(-inputs @ weights))
        curvature = (inputs.T * fitted * (1 - fitted)) @ inputs + np.eye(2)
        weights += np.linalg.solve(curvature, inputs.T @ (right - fitted) - weights)
    (folder / CALIBRATION).write_text(json.dumps(weights.round(4).tolist()))
    return float(right.mean())
