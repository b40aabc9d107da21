"""Writes an utterance's SMCalFlow program, and says how likely it is to be exactly right."""

import json
import math
from collections.abc import Sequence
from pathlib import Path

from tertulia.dataflow.library import Library
from tertulia.dataflow.lispress import Call, Expression
from tertulia.parser.smcalflow.context import Exchange
from tertulia.parser.smcalflow.grammar import Grammar
from tertulia.parser.smcalflow.model import Encoded, Model
from tertulia.parser.smcalflow.search import search
from tertulia.parser.wordpieces import WordPieces

CALIBRATION = "programs-calibration.json"


class Writer:
    def __init__(self, folder: Path, pieces: WordPieces, library: Library) -> None:
        self._model, self._grammar = Model(folder, pieces), Grammar(library)
        self._slope, self._offset = json.loads((folder / CALIBRATION).read_bytes())

    def write(
        self, text: str, context: Sequence[Exchange] = (), start: tuple[str, ...] = ()
    ) -> tuple[Expression, float]:
        """The program and the confidence in it. Its first symbols are those of `start`."""

        def allows(symbols: tuple[str, ...]) -> bool:
            return symbols[: len(start)] == start[: len(symbols)] and self._grammar.allows(symbols)

        encoded = Encoded(self._model, text, context)
        found = search(encoded, self._model.vocabulary, allows)
        if found is None:
            return Call("NotUnderstood"), 0
        odds = math.exp(self._slope * _log_odds(found.score) + self._offset)
        # Words past the model's reach may change the meaning of all before them.
        return found.program(), odds / (1 + odds) if encoded.utterance.whole else 0


def _log_odds(log_probability: float) -> float:
    return log_probability - math.log(1.0001 - math.exp(log_probability))
