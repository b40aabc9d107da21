"""Ranks turns by meaning, keywords, speaker, time, and the turns around them."""

import re
from collections.abc import Callable, Collection, Sequence
from datetime import datetime
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tertulia.knowledge.recall.periods import period_in
from tertulia.knowledge.recall.terms import STOP_WORDS, terms
from tertulia.knowledge.words import sound
from tertulia.mesh.embedder import Vectors

# What each adds to a turn's cosine similarity, at most.
KEYWORDS, SPEAKER, NAMED, PERIOD = 0.3, 0.25, 0.1, 0.3
LENGTH = 0.05  # times the logarithm of its number of keywords
# The share that a turn takes of the relevance of others in its conversation.
BEFORE, AFTER, FURTHER, PEAK = 0.35, 0.2, 0.2, 0.2
BM25_K, BM25_B = 1.2, 0.3
# People tell of a day in the days after it.
TOLD_WITHIN_SECONDS = 7 * 86400
# Up to this many turns, each vector is read. Of more, the promising ones and their neighbours are.
EXACT, PROMISING = 10_000, 700
MAX_TERMS, MAX_NAMES = 32, 4
# "What did she say about" is no part of what she said.
FRAME = re.compile(
    r"(?i)^.{0,40}?\b(say|said|tell|told|mention|talk)\w{0,3}( me| you| us)? about\b"
)
WORD = re.compile(r"([^\W\d_]+)(?:['’]s\b)?")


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
        self.values: NDArray[Any] = self._room

    def extend(self, more: NDArray[Any]) -> None:
        used, needed = len(self.values), len(self.values) + len(more)
        if needed > len(self._room) or not used:
            self._room = np.empty((2 * needed, *more.shape[1:]), more.dtype)
            self._room[:used] = self.values if used else 0
        self._room[used:needed] = more
        self.values = self._room[:needed]


def _signs(vectors: Vectors) -> NDArray[np.uint64]:
    """A bit for each dimension, in words of 64."""
    padded = np.pad(vectors > 0, [(0, 0), (0, -vectors.shape[1] % 64)])
    return np.packbits(padded, axis=1).view(np.uint64)


class Corpus:
    def __init__(self) -> None:
        self._event_ids: list[str] = []
        self._rows: dict[str, int] = {}
        # Each speaker's person id and name as stored, with their number; and their names now.
        self.speakers: dict[tuple[str, str], int] = {}
        self.names: list[str] = []
        self._sounds: list[str] = []
        # For each conversation: its number, and its latest row.
        self._conversations: dict[str, tuple[int, int]] = {}
        self._vectors, self._times, self._lengths = _Column(), _Column(), _Column()
        self._speaker, self._conversation, self._is_question = _Column(), _Column(), _Column()
        self._signs: list[_Column] = []
        # Neighbours within the conversation. -1, the end of a padded array, stands for none.
        self._previous, self._next = _Column(), _Column()
        # All keywords in a row, and where each turn's end.
        self._terms, self._ends = _Column(), _Column()

    def rename(self, names: list[str]) -> None:
        self.names, self._sounds = names, list(map(sound, names))

    def extend(self, rows: Sequence[Row]) -> None:
        first, links = len(self._event_ids), []
        for number, row in enumerate(rows, first):
            self._event_ids.append(row.event_id)
            self._rows[row.turn_id] = number
            new = len(self._conversations), -1
            conversation, previous = self._conversations.get(row.conversation_id, new)
            self._conversations[row.conversation_id] = conversation, number
            speaker = self.speakers.setdefault((row.speaker_id, row.speaker), len(self.speakers))
            links.append((conversation, previous, speaker, len(row.terms) // 4))
        conversations, earlier, speakers, lengths = np.array(links).T
        stored = np.frombuffer(b"".join(row.vector for row in rows), "<f2")
        vectors = stored.reshape(len(rows), -1).astype(np.float32)
        signs = _signs(vectors).T
        self._signs = self._signs or [_Column() for _ in signs]
        self._ends.extend(len(self._terms.values) + np.cumsum(lengths))
        for column, more in (
            (self._vectors, vectors),
            *zip(self._signs, signs, strict=True),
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
        embed: Callable[[Sequence[str]], Vectors],
        now: datetime,
        limit: int,
        hidden: Collection[str] | None,
    ) -> list[Hit]:
        if not self._event_ids:
            return []
        left_out = self._left_out(hidden)
        topic, names = self._without_names(text)

        keywords, favour = KEYWORDS * self._bm25(topic), self._favour(text, names, now)
        favour[left_out] = -np.inf
        similarity = self._similarity(embed([topic])[0], keywords + favour)
        own = similarity + keywords
        own[left_out] = 0  # what is hidden must not even lift its neighbours
        scores = own + self._from_neighbours(own) + favour

        best = np.argpartition(-scores, min(limit, len(scores) - 1))[:limit]
        best = best[np.lexsort((-best, -scores[best]))]  # the later of two equals
        return [self._hit(row, float(similarity[row])) for row in best if not left_out[row]]

    def containing(self, text: str, limit: int, hidden: Collection[str]) -> list[Hit]:
        wanted = terms(self._without_names(text)[0])[:MAX_TERMS]
        if not wanted or not self._event_ids:
            return []
        rows = reduce(np.intersect1d, (self._rows_with(term)[0] for term in wanted))
        return [self._hit(row, 0) for row in rows[~self._left_out(hidden)[rows]][::-1][:limit]]

    def _favour(self, text: str, names: list[str], now: datetime) -> Vectors:
        """For saying much, for being by or about someone named, and for being of the time named."""
        favour: Vectors = LENGTH * np.log1p(self._lengths.values)
        for name in names:
            is_speaker = np.array([sound(name) == other for other in self._sounds], np.float32)
            favour += (SPEAKER * is_speaker)[self._speaker.values]
            for term in terms(name):
                favour[self._rows_with(term)[0]] += NAMED
        if period := period_in(text, now):
            start, end = (moment.timestamp() for moment in period)
            times = self._times.values
            favour[(times >= start) & (times < end)] += PERIOD
            favour[(times >= end) & (times < end + TOLD_WITHIN_SECONDS)] += PERIOD / 1.5
        return favour

    def _similarity(self, vector: Vectors, otherwise: Vectors) -> Vectors:
        """Reading every vector is most of a large search, so only the promising ones are read.

        For the rest, the signs that differ from the query's estimate the angle.
        """
        if len(self._event_ids) <= EXACT:
            return np.asarray(self._vectors.values @ vector)
        signs = _signs(vector[None])[0]
        differing = np.zeros(len(self._event_ids), np.uint16)
        for column, word in zip(self._signs, signs, strict=True):
            differing += np.bitwise_count(column.values ^ word)
        similarity: Vectors = np.cos(differing * np.float32(np.pi / len(vector)))
        promising = np.argpartition(similarity + otherwise, -PROMISING)[-PROMISING:]
        before, after = self._previous.values[promising], self._next.values[promising]
        further = self._previous.values[before], self._next.values[after]
        rows = np.concatenate([promising, before, after, *further])
        similarity[rows] = self._vectors.values[rows] @ vector
        return similarity

    def _hit(self, row: int, similarity: float) -> Hit:
        return Hit(self._event_ids[row], self.names[self._speaker.values[row]], similarity)

    def _left_out(self, hidden: Collection[str] | None) -> NDArray[np.bool_]:
        left_out: NDArray[np.bool_] = self._is_question.values & (hidden is not None)
        left_out[[self._rows[turn_id] for turn_id in hidden or () if turn_id in self._rows]] = True
        return left_out

    def _without_names(self, text: str) -> tuple[str, list[str]]:
        """People do not say their own names, so a speaker's name is a filter and no keyword."""
        names: list[str] = []

        def take(match: re.Match[str]) -> str:
            word = match[1]
            if sound(word) not in self._sounds or (word in STOP_WORDS and not word.istitle()):
                return match[0]
            names.append(word)
            return ""

        topic = " ".join(FRAME.sub("", WORD.sub(take, text)).split())
        return topic or text, list(dict.fromkeys(names))[:MAX_NAMES]

    def _rows_with(self, term: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """The turns that have a keyword, and how often each has it."""
        places = np.flatnonzero(self._terms.values == term)
        return np.unique(np.searchsorted(self._ends.values, places, "right"), return_counts=True)

    def _bm25(self, text: str) -> Vectors:
        """As a share of the most that the query's keywords could score."""
        lengths, count = self._lengths.values, len(self._event_ids)
        scores, most = np.zeros(count, np.float32), 1e-9
        mean_length = max(1, len(self._terms.values) / count)
        for term in list(dict.fromkeys(terms(text)))[:MAX_TERMS]:
            rows, often = self._rows_with(term)
            rarity = np.log1p((count - len(rows) + 0.5) / (len(rows) + 0.5))
            damping = BM25_K * (1 - BM25_B + BM25_B * lengths[rows] / mean_length)
            scores[rows] += rarity * often * (BM25_K + 1) / (often + damping)
            most += rarity * bool(len(rows))
        return scores / np.float32(most)

    def _from_neighbours(self, own: Vectors) -> Vectors:
        """An answer often shares no word with the question, but the turn before it does."""
        previous, following = self._previous.values, self._next.values
        padded = np.append(own, own.mean())
        before, after = padded[previous], padded[following]
        further = np.maximum(
            np.append(before, padded[-1])[previous], np.append(after, padded[-1])[following]
        )
        peaks = np.zeros(len(self._conversations), np.float32)
        np.maximum.at(peaks, self._conversation.values, own)
        lifted: Vectors = BEFORE * before + AFTER * after + FURTHER * further
        lifted += PEAK * peaks[self._conversation.values]
        return lifted
