"""Runs the two models: one for the act and the words' tags, and a small one for emotion."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tertulia.mesh.inference import session
from tertulia.parser.claims.tags import EMOTIONS, PHRASE_ROLES, Kind, Role, Setting, Start
from tertulia.parser.claims.words import Word
from tertulia.parser.wordpieces import CLS, SEP, WordPieces
from tertulia_client import v1

TAGS_MODEL, EMOTION_MODEL = "claims.onnx", "emotion.onnx"
MAX_PIECES = 128
# A name that the vocabulary lacks is told by its start; more pieces only cost time.
PIECES_A_WORD = 6


@dataclass(frozen=True, slots=True)
class Encoding:
    ids: list[int]
    # 1 for the pieces of a capitalised word. The pieces themselves have no case.
    capitals: list[int]
    # Where each word starts. Those past MAX_PIECES are left out.
    firsts: list[int]


def encode(words: Sequence[Word], pieces: WordPieces) -> Encoding:
    ids, capitals, firsts = [CLS], [0], []
    for word in words:
        own = pieces.split(word.text)[:PIECES_A_WORD]
        if len(ids) + len(own) >= MAX_PIECES:
            break
        firsts.append(len(ids))
        ids += own
        capitals += [int(word.text.istitle())] * len(own)
    return Encoding([*ids, SEP], [*capitals, 0], firsts)


class Tagger:
    def __init__(self, pieces: WordPieces, folder: Path) -> None:
        self._pieces = pieces
        self._tags = session(folder / TAGS_MODEL)
        self._emotion = session(folder / EMOTION_MODEL)

    def tag(self, words: Sequence[Word], setting: Setting) -> NDArray[np.float32]:
        """Sets the words' tags, and gives the chance of each act."""
        encoding = encode(words, self._pieces)
        inputs = {
            "vectors": self._pieces.embed(encoding.ids),
            "capitals": np.array(encoding.capitals),
            "places": np.arange(len(encoding.ids)),
            "setting": np.array([setting]),
        }
        acts, *heads = self._tags.run(None, inputs)
        rows = (head[encoding.firsts].tolist() for head in heads)
        for word, roles, kinds, starts in zip(words, *rows, strict=False):
            word.role = Role(roles.index(max(roles)))
            word.chance = max(roles)
            if word.role:
                word.start = Start(starts.index(max(starts)))
                word.chance *= max(starts)
            if word.role in PHRASE_ROLES:
                word.kind = Kind(kinds.index(max(kinds)))
                # A name taken for a thing still has the right label.
                word.chance *= max(kinds[Kind.ALIAS], 1 - kinds[Kind.ALIAS])
        for unread in words[len(encoding.firsts) :]:
            unread.chance = 0.0
        chances: NDArray[np.float32] = acts[0]
        return chances

    def emotion(self, words: Sequence[Word]) -> v1.Emotion:
        vectors = self._pieces.embed(encode(words, self._pieces).ids)
        (scores,) = self._emotion.run(None, {"vectors": vectors})
        emotion: v1.Emotion = getattr(v1, f"EMOTION_{EMOTIONS[scores.argmax()].upper()}")
        return emotion
