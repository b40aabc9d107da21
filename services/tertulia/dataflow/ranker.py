"""Picks one of the wordings that a rule proposed. training/replies/ makes its weights.

It is a linear model of pairs: a cue from the turn, and a word of the wording. It sees only the
words of a small vocabulary, so it can change how something is said but never what.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

WEIGHTS = Path(__file__).with_name("ranker.json")
# Cues that hold for one word of the wording: the speaker used it, or the last reply did.
ECHOED, REPEATED = "<echoed>", "<repeated>"


@dataclass(frozen=True)
class Situation:
    text: str
    program: str
    last_reply: str

    def cues(self) -> set[str]:
        said = words(self.text)
        functions = re.findall(r"[A-Z][a-z]+[A-Z]\w+", re.sub(r'"(\\.|[^"\\])*"', "", self.program))
        return {"<always>", *said, *(f"^{word}" for word in said[:1]), *functions}


def words(text: str) -> list[str]:
    return re.findall(r"[a-z']+|\?", text.lower().replace("’", "'"))


class Ranker:
    def __init__(self, weights: dict[str, dict[str, float]]) -> None:
        """For each word of the vocabulary, the weight of each cue."""
        self._weights = weights

    def best(self, wordings: Sequence[str], situation: Situation) -> str:
        """The first is the rule's own choice, which stands if nothing was said in words."""
        if len(wordings) == 1 or not situation.text:
            return wordings[0]
        cues, said = situation.cues(), set(words(situation.text))
        before = set(words(situation.last_reply))

        @cache
        def weight(word: str) -> float:
            row = self._weights[word]
            echoed, repeated = word in said, word in before
            shared = row.get(ECHOED, 0) * echoed + row.get(REPEATED, 0) * repeated
            return shared + sum(row[cue] for cue in sorted(cues & row.keys()))

        def score(wording: str) -> float:
            known = sorted(self._weights.keys() & words(wording))
            return sum(map(weight, known)) / (len(known) or 1)

        return max(wordings, key=score)


@cache
def trained() -> Ranker:
    return Ranker(json.loads(WEIGHTS.read_text("utf-8"))["weights"])
