"""MiniLM's word pieces and their frozen vectors, which both of the parser's models read."""

from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray
from tokenizers import Tokenizer

WEIGHTS = Path(__file__).with_name("weights")
CLS, SEP, UNKNOWN = 101, 102, 100


class WordPieces:
    """Splits words into pieces, and looks up the pieces' vectors."""

    def __init__(self, folder: Path) -> None:
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        table = np.load(folder / "wordpieces.npz")
        self._rows, self._scales = table["rows"], table["scales"]

    def split(self, word: str) -> list[int]:
        """The ids of a word's pieces: at least one, and without [CLS] and [SEP]."""
        return self._tokenizer.encode(word, add_special_tokens=False).ids or [UNKNOWN]

    def embed(self, ids: ArrayLike) -> NDArray[np.float32]:
        """One vector of 384 for each id, before positions and normalisation."""
        index = np.asarray(ids)
        vectors: NDArray[np.float32] = self._rows[index] * self._scales[index]
        return vectors
