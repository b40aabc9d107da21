"""How likely it is that a pause is the end of a turn. `training/endings` makes the weights."""

import math
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tertulia.speech.hearing import SAMPLE_RATE, Samples
from tertulia.speech.recognition.endings import wording
from tertulia.speech.recognition.whisper import Transcript

WEIGHTS = Path(__file__).with_name("weights.npz")

_STEP = SAMPLE_RATE // 50
# Below these log-odds, as for "book lunch with", the words are unfinished however they sound.
_DANGLING = -5


def cues(heard: Transcript, samples: Samples, ngrams: NDArray[np.float16]) -> list[float]:
    """The last words, Whisper's own view and confidence, the first words, the voice, and 1."""
    said = wording.words(heard.text)
    return [
        float(ngrams[0, wording.closing(said)].sum()),
        math.log((heard.ending + 0.003) / (1.003 - heard.ending)),
        heard.confidence,
        math.tanh(ngrams[1, wording.opening(said)].sum() / 2 + heard.text.endswith("?")),
        _fading(samples),
        1,
    ]


def _fading(samples: Samples) -> float:
    """The last half second of speech, in decibels relative to the loud parts before it."""
    recent = samples[-min(200, len(samples) // _STEP) * _STEP :]
    power = recent.reshape(-1, _STEP).var(axis=1) + 1e-12
    loud = np.percentile(power, 90)
    # Callers differ in how much of the pause they send.
    end = np.flatnonzero(power >= loud / 1000)[-1] + 1
    return max(-20, 10 * math.log10(power[:end][-23:].mean() / loud))


class Endings:
    def __init__(self) -> None:
        with np.load(WEIGHTS) as weights:
            self._ngrams, self._cues = weights["ngrams"], weights["cues"]

    def completeness(self, heard: Transcript, samples: Samples) -> float:
        found = cues(heard, samples, self._ngrams)
        return 0 if found[0] < _DANGLING else 1 / (1 + math.exp(-self._cues @ found))
