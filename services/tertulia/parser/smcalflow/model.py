"""Runs the network: the encoder once for an utterance, then the decoder a step at a time."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tertulia.mesh import inference
from tertulia.parser.smcalflow.context import Exchange
from tertulia.parser.smcalflow.utterance import split
from tertulia.parser.smcalflow.vocabulary import Vocabulary
from tertulia.parser.wordpieces import WordPieces

ENCODER, DECODER = "programs-encoder.onnx", "programs-decoder.onnx"
VOCABULARY = "programs.json"

Array = NDArray[np.float32]
# The first and the last piece.
Span = tuple[int, int]
# The keys and values of three layers, for no steps yet.
NO_PAST: Array = np.zeros((6, 8, 0, 32), np.float32)


class Model:
    def __init__(self, folder: Path, pieces: WordPieces) -> None:
        self.pieces = pieces
        self.vocabulary = Vocabulary.load(folder / VOCABULARY)
        self.encoder = inference.session(folder / ENCODER)
        self.decoder = inference.session(folder / DECODER)


class Encoded:
    """An utterance in its context, ready for any number of decoding steps."""

    def __init__(self, model: Model, text: str, context: Sequence[Exchange]) -> None:
        self._decoder, vocabulary = model.decoder, model.vocabulary
        self.utterance = utterance = split(text, model.pieces)
        inputs = {
            "vectors": model.pieces.embed(utterance.ids),
            "shapes": np.array(utterance.shapes, np.int64),
            "places": np.arange(len(utterance.ids), dtype=np.int64),
            "features": np.array(vocabulary.numbered(vocabulary.describe(context)), np.int64),
        }
        self._keys, self._values, self._gist, copied, edges = model.encoder.run(None, inputs)
        half, quarter = copied.shape[1] // 2, edges.shape[1] // 4
        self._first, self._last = copied[:, :half], copied[:, half:]
        self._edges = edges.reshape(len(edges), 4, quarter).swapaxes(0, 1)

    def step(
        self, action: int, hole: tuple[int, int], copied: Span | None, past: Array
    ) -> tuple[Array, Array, Array]:
        """After `action`: the log-probabilities of the next, a pointer, and the longer past."""
        told = self._gist
        if copied:
            told = told + self._first[copied[0]] + self._last[copied[1]]
        rows = np.array([action, *hole, past.shape[2]], np.int64)
        inputs = {"rows": rows, "told": told, "keys": self._keys, "values": self._values}
        actions, pointer, present = self._decoder.run(None, inputs | {"past": past})
        return actions[0], pointer[0], present

    def spans(self, pointer: Array, candidates: Sequence[Span]) -> Array:
        """The log-probability of each candidate."""
        first, last = np.asarray(candidates).T
        opens, closes = pointer.reshape(2, -1)
        opening, closing, left, right = self._edges
        scores = (opening @ opens)[first] + (closing @ closes)[last] + (left @ right.T)[first, last]
        normalised: Array = scores - np.logaddexp.reduce(scores)
        return normalised

    @cached_property
    def strings(self) -> list[Span]:
        ends = self.utterance.ends()
        return [
            (first, last) for first in self.utterance.starts() for last in ends if first <= last
        ]
