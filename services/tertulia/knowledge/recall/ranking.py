"""Ranks turns by meaning, keywords, speaker, time, and the turns around them."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tertulia.knowledge.recall.periods import period_in
from tertulia.knowledge.recall.terms import terms
from tertulia.knowledge.words import sound, words
from tertulia.mesh.embedder import Vectors


class Weights(NamedTuple):
    """In units of cosine similarity."""

    keywords: float = 0.5
    speaker: float = 0.2
    period: float = 0.3
    length: float = 0.05
    # The share that a turn takes of its neighbours' relevance.
    before: float = 0.4
    after: float = 0.2
    further: float = 0.2
    conversation: float = 0.3


WEIGHTS = Weights()
BM25_K, BM25_B = 1.2, 0.3
# People tell of a day in the days after it.
TOLD_WITHIN_SECONDS = 7 * 86400
MAX_TERMS = 32


class Row(NamedTuple):
    event_id: str
    conversation_id: str
    turn_id: str
    speaker_id: str
    speaker: str
    time: float
    is_question: bool
    terms: bytes
    vector: bytes


class Hit(NamedTuple):
    event_id: str
    speaker: str
    similarity: float


class _Column:
    """An array that grows at its end, in constant time on average."""

    def __init__(self) -> None:
        self._room: NDArray[Any] = np.zeros(0)
        self.values = self._room

    def extend(self, more: NDArray[Any]) -> None:
        used, needed = len(self.values), len(self.values) + len(more)
        if needed > len(self._room) or not used:
            self._room = np.empty((2 * needed, *more.shape[1:]), more.dtype)
            self._room[:used] = self.values if used else 0
        self._room[used:needed] = more
        self.values = self._room[:needed]


class Corpus:
    def __init__(self) -> None:
        self._event_ids: list[str] = []
        self._rows: dict[str, int] = {}
        self._speakers: dict[tuple[str, str], int] = {}
        self._names: Mapping[str, str] = {}
        self.is_named = False
        # For each conversation: its number, and its latest row.
        self._conversations: dict[str, tuple[int, int]] = {}
        self._vectors, self._times, self._lengths = _Column(), _Column(), _Column()
        self._speaker, self._conversation, self._is_question = _Column(), _Column(), _Column()
        # Neighbours within the conversation. -1, the end of a padded array, stands for none.
        self._previous, self._next = _Column(), _Column()
        # All keywords in a row, and where each turn's end.
        self._terms, self._ends = _Column(), _Column()

    def rename(self, names: Mapping[str, str]) -> None:
        """Gives the current name for each person id."""
        self._names, self.is_named = names, True

    def extend(self, rows: Sequence[Row]) -> None:
        first, links = len(self._event_ids), []
        for number, row in enumerate(rows, first):
            self._event_ids.append(row.event_id)
            self._rows[row.turn_id] = number
            new = len(self._conversations), -1
            conversation, previous = self._conversations.get(row.conversation_id, new)
            self._conversations[row.conversation_id] = conversation, number
            speaker = self._speakers.setdefault((row.speaker_id, row.speaker), len(self._speakers))
            links.append((conversation, previous, speaker, len(row.terms) // 4))
        conversations, earlier, speakers, lengths = np.array(links).T
        vectors = np.frombuffer(b"".join(row.vector for row in rows), "<f2")
        self._ends.extend(len(self._terms.values) + np.cumsum(lengths))
        for column, more in (
            (self._vectors, vectors.reshape(len(rows), -1).astype(np.float32)),
            (self._terms, np.frombuffer(b"".join(row.terms for row in rows), "<u4")),
            (self._times, np.array([row.time for row in rows])),
            (self._is_question, np.array([row.is_question for row in rows], bool)),
            (self._lengths, lengths.astype(np.float32)),
            (self._speaker, speakers),
            (self._conversation, conversations),
            (self._previous, earlier),
            (self._next, np.full(len(rows), -1)),
        ):
            column.extend(more)
        self._next.values[earlier[earlier >= 0]] = first + np.flatnonzero(earlier >= 0)

    def search(
        self,
        text: str,
        vector: Vectors,
        now: datetime,
        limit: int,
        hidden: Collection[str] = (),
        questions: bool = True,
        weights: Weights = WEIGHTS,
    ) -> list[Hit]:
        if not self._event_ids:
            return []
        names = [self._names.get(person_id, name) for person_id, name in self._speakers]
        heard = set(map(sound, words(text)))
        is_named = np.array([sound(name) in heard for name in names])
        left_out = (
            np.zeros(len(self._event_ids), bool) if questions else self._is_question.values.copy()
        )
        left_out[[self._rows[turn_id] for turn_id in hidden if turn_id in self._rows]] = True

        similarity = self._vectors.values @ vector
        own = similarity + weights.keywords * self._bm25(text)
        own[left_out] = 0  # what is hidden must not even lift its neighbours
        scores = own + self._from_neighbours(own, weights)
        scores += weights.length * np.log1p(self._lengths.values)
        scores += (weights.speaker * is_named.astype(np.float32))[self._speaker.values]
        if period := period_in(text, now):
            start, end = (moment.timestamp() for moment in period)
            late = (self._times.values - end) / TOLD_WITHIN_SECONDS
            scores += (
                weights.period
                * (self._times.values >= start)
                * np.where(late < 0, 1, 0.7 * (late < 1))
            )
        scores[left_out] = -np.inf

        best = np.argpartition(-scores, min(limit, len(scores) - 1))[:limit]
        best = best[np.lexsort((-best, -scores[best]))]  # the later of two equals
        return [
            Hit(self._event_ids[row], names[self._speaker.values[row]], float(similarity[row]))
            for row in best
            if not left_out[row]
        ]

    def _bm25(self, text: str) -> Vectors:
        """As a share of the most that the query's keywords could score."""
        lengths, count = self._lengths.values, len(self._event_ids)
        scores, most = np.zeros(count, np.float32), 1e-9
        mean_length = max(1, len(self._terms.values) / count)
        for term in list(dict.fromkeys(terms(text)))[:MAX_TERMS]:
            places = np.flatnonzero(self._terms.values == term)
            rows, often = np.unique(
                np.searchsorted(self._ends.values, places, "right"), return_counts=True
            )
            rarity = np.log1p((count - len(rows) + 0.5) / (len(rows) + 0.5))
            damping = BM25_K * (1 - BM25_B + BM25_B * lengths[rows] / mean_length)
            scores[rows] += rarity * often * (BM25_K + 1) / (often + damping)
            most += rarity * bool(len(rows))
        return scores / np.float32(most)

    def _from_neighbours(self, own: Vectors, weights: Weights) -> Vectors:
        """An answer often shares no word with the question, but the turn before it does."""
        previous, following = self._previous.values, self._next.values
        padded = np.append(own, own.mean())
        before, after = padded[previous], padded[following]
        further = np.maximum(
            np.append(before, padded[-1])[previous], np.append(after, padded[-1])[following]
        )
        peaks = np.zeros(len(self._conversations), np.float32)
        np.maximum.at(peaks, self._conversation.values, own)
        lifted: Vectors = (
            weights.before * before + weights.after * after + weights.further * further
        )
        return lifted + weights.conversation * peaks[self._conversation.values]
