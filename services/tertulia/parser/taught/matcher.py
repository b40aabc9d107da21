"""Finds the example that is nearest in meaning, and fills its program from the utterance."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tertulia.dataflow.checking import check
from tertulia.dataflow.library import Library
from tertulia.dataflow.lispress import Call, Expression, LispressError, Literal, walk
from tertulia.mesh.embedder import Embedder
from tertulia.parser.smcalflow.context import Exchange, functions
from tertulia.parser.smcalflow.symbols import ALL
from tertulia.parser.smcalflow.writer import Writer
from tertulia.parser.taught.pattern import Filled, Pattern
from tertulia.parser.taught.wording import Wording
from tertulia_client.rpc import invalid

# What the built-in domains are asked. An example must be nearer to an utterance than any of these.
RIVALS = Path(__file__).with_name("rivals.txt")
NEW_EVENT = ("(Yield _)", "(CreateCommitEventWrapper _)", "(CreatePreflightEventWrapper _)", ALL)
# So many of the nearest examples are filled in, if they are at least this near.
CANDIDATES, FAINT = 6, 0.2
# So many words of an example, said just so around another string, beat any rival.
TELLING = 3
# Embeddings hardly tell "on" from "off", so shared words count a little too.
OVERLAP = 0.15
REVISIONS = {"ReviseConstraint", "NewClobber"}
# Embeddings put "Don't go to the lab" right beside "Go to the lab".
FORBIDDING = re.compile(r"(?<!why )\b(don['’]?t|do not|never)\b(?! forget)", re.IGNORECASE)


class Matcher:
    def __init__(self, library: Library, embedder: Embedder, writer: Writer) -> None:
        self._library, self._embed, self._writer = library, embedder.embed, writer
        self._vectors: dict[Pattern, NDArray[np.float32]] = {}
        self._words: dict[frozenset[str], set[str]] = defaultdict(set)
        for example in library.examples:
            try:
                pattern = Pattern(example, library)
            except LispressError as error:
                raise invalid(f"the program of the example {example.text!r}: {error}") from None
            self._vectors[pattern] = self._embed([pattern.wording.gist()])[0]
            self._words[pattern.intent] |= pattern.words
        self._rivals = self._embed(RIVALS.read_text(encoding="utf-8").splitlines())

    def match(
        self, text: str, context: Sequence[Exchange], least: float
    ) -> tuple[Expression, float] | None:
        """A program, and how similar its example is: at least `least`, and at most 1."""
        said, topic = Wording.of(text), _topic(context)
        embed = cache(lambda words: self._embed([Wording.of(words).gist()])[0])
        vector = embed(text)
        # A rival that is worded just like an example loses to it.
        floor = max(FAINT, float((self._rivals @ vector).max()) - 1e-3)
        forbids = bool(FORBIDDING.search(text))
        nearness = {
            p: float(v @ vector)
            for p, v in self._vectors.items()
            if p.after in ("", *topic) and (not forbids or FORBIDDING.search(p.wording.text))
        }
        ranked = sorted(nearness, key=nearness.__getitem__, reverse=True)
        lowest = floor if said.when else FAINT
        near = [pattern for pattern in ranked[:CANDIDATES] if nearness[pattern] >= lowest]
        times = self._times(said) if near else {}
        similarities = {}
        for pattern in near:
            if filled := self._fill(pattern, said, times):
                # A list takes olive oil as well as milk, so the strings have only half a say.
                similarity = float(self._vectors[pattern] @ (vector + embed(filled.likeness))) / 2
                verbatim = Wording.of(filled.likeness).gist() == pattern.wording.gist()
                verbatim &= sum(map(str.isalnum, pattern.words)) >= TELLING
                if similarity >= least and (verbatim or nearness[pattern] >= floor):
                    similarities[pattern] = similarity
        if not similarities:
            return None
        best = max(similarities, key=lambda p: similarities[p] + OVERLAP * p.overlap(said))
        # Another example of the same request may have room for more of what was said.
        alike = (self._fill(p, said, times) for p in ranked if p.intent == best.intent)
        fullest = max(filter(None, alike), key=lambda filled: (filled.given, -filled.missing))
        return fullest.program, min(similarities[best], 1)

    def _fill(self, pattern: Pattern, said: Wording, times: dict[str, Expression]) -> Filled | None:
        filled = pattern.fill(said, times, self._words[pattern.intent], self._nearest)
        # A follow-up is there to change something.
        return None if filled and pattern.after and filled.missing else filled

    def _times(self, said: Wording) -> dict[str, Expression]:
        """The outermost expression of each type, as the calendar would take these words."""
        if not said.when:
            return {}
        event, _ = self._writer.write(f"Create an event {said.when}", start=NEW_EVENT)
        times = {str(check(node, self._library).type): node for node in walk(event)}
        if seconds := said.seconds():
            # The calendar knows no seconds, and may overlook one part of a length.
            unit, size = ("toMinutes", 60) if seconds % 3600 else ("toHours", 3600)
            times["Duration"] = Call(unit, [Literal(seconds / size)])
        return times

    def _nearest(self, wanted: str, texts: list[str]) -> str:
        if len(texts) == 1:
            return texts[0]
        vectors = self._embed([wanted, *texts])
        return texts[int(np.argmax(vectors[1:] @ vectors[0]))]


def _topic(context: Sequence[Exchange]) -> list[str]:
    """The functions of the last turn that was not a revision."""
    used = (functions(program) for program, _ in reversed(context))
    return next((names for names in used if REVISIONS.isdisjoint(names)), [])
