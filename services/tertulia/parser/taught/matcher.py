"""Finds the example that is nearest in meaning, and fills its program from the utterance."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tertulia.dataflow.checking import check
from tertulia.dataflow.library import Library
from tertulia.dataflow.lispress import Expression, LispressError, walk
from tertulia.mesh.embedder import Embedder
from tertulia.parser.smcalflow.context import Exchange, functions
from tertulia.parser.smcalflow.symbols import ALL
from tertulia.parser.smcalflow.writer import Writer
from tertulia.parser.taught.pattern import Pattern
from tertulia.parser.taught.wording import Wording
from tertulia_client.rpc import invalid

# What the built-in domains are asked. An example must be nearer to an utterance than any of these.
RIVALS = Path(__file__).with_name("rivals.txt")
NEW_EVENT = ("(Yield _)", "(CreateCommitEventWrapper _)", "(CreatePreflightEventWrapper _)", ALL)
REVISIONS = {"ReviseConstraint", "NewClobber"}


class Matcher:
    def __init__(self, library: Library, embedder: Embedder, writer: Writer) -> None:
        self._library, self._embed, self._writer = library, embedder.embed, writer
        self._patterns = []
        for example in library.examples:
            try:
                self._patterns.append(Pattern(example, library))
            except LispressError as error:
                raise invalid(f"the program of the example {example.text!r}: {error}") from None
        self._vectors = np.stack([self._embed(pattern.gists()) for pattern in self._patterns])
        self._rivals = self._embed(RIVALS.read_text(encoding="utf-8").splitlines())

    def match(
        self, text: str, context: Sequence[Exchange], least: float
    ) -> tuple[Expression, float] | None:
        """A program, and how similar its example is: at least `least`, and at most 1."""
        said, topic = Wording.of(text), _topic(context)
        (vector,) = self._embed([said.gist()])
        nearness = (self._vectors @ vector).max(axis=1)
        similarities = {
            pattern: float(similarity)
            for pattern, similarity in zip(self._patterns, nearness, strict=True)
            if not pattern.after or pattern.after in topic
        }
        best = max(similarities, key=similarities.__getitem__, default=None)
        # A rival that is worded just like an example loses to it.
        if not best or similarities[best] < max(least, float((self._rivals @ vector).max()) - 1e-3):
            return None
        alike = [pattern for pattern in similarities if pattern.intent == best.intent]
        alike.sort(key=similarities.__getitem__, reverse=True)
        times, known = self._times(said.when), {word for each in alike for word in each.words}
        fillings = [
            filled
            for pattern in alike
            if (filled := pattern.fill(said, times, known, self._nearest))
            # A follow-up is there to change something.
            and not (pattern.after and filled.missing)
        ]
        if not fillings:
            return None
        fullest = max(fillings, key=lambda filled: (filled.given, -filled.missing))
        return fullest.program, min(similarities[best], 1)

    def _times(self, when: str) -> dict[str, Expression]:
        """The outermost expression of each type, as the calendar would take these words."""
        if not when:
            return {}
        event, _ = self._writer.write(f"Create an event {when}", start=NEW_EVENT)
        return {str(check(node, self._library).type): node for node in walk(event)}

    def _nearest(self, wanted: str, texts: list[str]) -> str:
        if len(texts) == 1:
            return texts[0]
        vectors = self._embed([wanted, *texts])
        return texts[int(np.argmax(vectors[1:] @ vectors[0]))]


def _topic(context: Sequence[Exchange]) -> list[str]:
    """The functions of the last turn that was not a revision."""
    used = (functions(program) for program, _ in reversed(context))
    return next((names for names in used if REVISIONS.isdisjoint(names)), [])
