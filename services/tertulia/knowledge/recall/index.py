"""Each stored turn's vector and keywords: on disk beside the journal, and in memory to search."""

import re
import threading
from collections.abc import Collection, Iterable
from datetime import datetime
from itertools import islice
from typing import NamedTuple

import numpy as np

from tertulia.knowledge.erasures import Erasures
from tertulia.knowledge.recall.ranking import Corpus, Hit, Row
from tertulia.knowledge.recall.terms import terms
from tertulia.mesh.embedder import Embedder, EmbedderSettings
from tertulia.mesh.events import instant
from tertulia.mesh.registry import Registry
from tertulia.store.database import Database
from tertulia.store.journal import Journal
from tertulia.store.people import People
from tertulia_client import v1

TABLES = """
CREATE TABLE recall (
    position INTEGER PRIMARY KEY REFERENCES events ON DELETE CASCADE,
    event_id TEXT, conversation_id TEXT, turn_id TEXT, speaker_id TEXT, speaker TEXT,
    time REAL, is_question INT, terms BLOB, vector BLOB,
    UNIQUE (conversation_id, turn_id)
);
CREATE TABLE recall_model (name TEXT);
"""
BATCH = 100  # events
QUESTIONS = ("(Yield (Ask", "(Yield (Describe", "(Yield (Recall")
REQUEST = re.compile(r"\((Yield (?!\((Tell|ShortAnswer) )|let |do |Fence(?!Other))")


class Recalled(NamedTuple):
    turn: v1.RecalledTurn
    event_id: str
    speaker_id: str
    similarity: float
    # To another domain, such as a booking. It is no news, and is only its speaker's business.
    is_request: bool


class Recall:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._database, self._journal = registry.get(Database), registry.get(Journal)
        self._people, self._erasures = registry.get(People), registry.get(Erasures)
        self._database.declare("recall", TABLES)
        model = registry.config.section("embedder", EmbedderSettings).model
        with self._database.transaction() as sql:
            if sql.execute("SELECT name FROM recall_model").fetchall() != [(model,)]:
                sql.execute("DELETE FROM recall")
                sql.execute("DELETE FROM recall_model")
                sql.execute("INSERT INTO recall_model VALUES (?)", [model])
            self._position: int = sql.execute("SELECT max(position) FROM recall").fetchone()[0] or 0
        self._indexing, self._searching = threading.Lock(), threading.RLock()
        self.unload()

    def advance(self) -> bool:
        """Embeds some of the turns that are missing. False once none is."""
        with self._indexing:
            events = list(islice(self._journal.read(self._position), BATCH))
            if rows := [self._row(position, event) for position, event in events if _text(event)]:
                with self._database.transaction() as sql:
                    sql.executemany(  # an event may have been erased while it was being embedded
                        "INSERT OR IGNORE INTO recall SELECT ?1, ?, ?, ?, ?, ?, ?, ?, ?, ?"
                        " WHERE EXISTS (SELECT 1 FROM events WHERE position = ?1)",
                        rows,
                    )
            self._position = events[-1][0] if events else self._position
        with self._searching:
            self._load()
        return len(events) == BATCH

    def unload(self) -> None:
        with self._searching:
            self._corpus, self._loaded, self._erased = Corpus(), 0, self._erasures.count
            self._named = (0, 0)

    def rebuild(self) -> int:
        with self._indexing, self._database.transaction() as sql:
            sql.execute("DELETE FROM recall")
            self._position = 0
        self.unload()
        while self.advance():
            pass
        count: int = self._database.sql.execute("SELECT count(*) FROM recall").fetchone()[0]
        return count

    def search(
        self, text: str, now: datetime, limit: int, hidden: Collection[str] | None = None
    ) -> list[Recalled]:
        """Best first. For a speaker, give the turn ids that are `hidden` from them.

        They then get no questions either, and do not wait while a long backlog is embedded.
        """
        while self.advance() and hidden is None:
            pass
        embed = self._registry.get(Embedder).embed
        with self._searching:
            hits = self._corpus.search(text, embed, now, limit, hidden)
        return list(self._recalled(hits))

    def containing(self, text: str, limit: int, hidden: Collection[str]) -> list[Recalled]:
        """The latest turns that are no questions, and have every keyword of a text."""
        self.advance()
        with self._searching:
            hits = self._corpus.containing(text, limit, hidden)
        return list(self._recalled(hits))

    def _load(self) -> None:
        if self._erased != self._erasures.count:
            self.unload()
        query = (
            f"SELECT position, {', '.join(Row._fields)} FROM recall"
            " WHERE position > ? ORDER BY position LIMIT 5000"
        )
        while rows := self._database.sql.execute(query, [self._loaded]).fetchall():
            self._corpus.extend([Row._make(row[1:]) for row in rows])
            self._loaded = rows[-1][0]
        if self._named != (state := (self._people.revision, len(self._corpus.speakers))):
            people = ((self._people.get(id_), name) for id_, name in self._corpus.speakers)
            self._corpus.rename([person.name if person else name for person, name in people])
            self._named = state

    def _recalled(self, hits: Iterable[Hit]) -> Iterable[Recalled]:
        for hit in hits:
            if event := self._journal.get(hit.event_id):
                turn = v1.RecalledTurn(
                    turn_id=_turn_id(event),
                    conversation_id=event.conversation_id,
                    speaker=hit.speaker,
                    text=_text(event),
                    time=event.time,
                )
                speaker_id, is_request = (
                    event.turn.speaker.person_id,
                    REQUEST.match(event.turn.program),
                )
                yield Recalled(turn, event.id, speaker_id, hit.similarity, bool(is_request))

    def _row(self, position: int, event: v1.Event) -> tuple[object, ...]:
        text, speaker = _text(event), event.turn.speaker
        source = event.assertion.source
        vector = self._registry.get(Embedder).embed([text])[0]
        return (
            *(position, event.id, event.conversation_id, _turn_id(event)),
            *(speaker.person_id or source.person_id, speaker.name or source.name),
            instant(event.time).timestamp(),
            event.turn.program.startswith(QUESTIONS),
            np.array(terms(text), "<u4").tobytes(),
            vector.astype("<f2").tobytes(),
        )


def _text(event: v1.Event) -> str:
    """What a person said: in a turn here, or in an utterance that was imported with its claims."""
    said = event.assertion
    return said.utterance if said.imported and not said.confidential else event.turn.signal.text


def _turn_id(event: v1.Event) -> str:
    return event.assertion.segment.index.container_id or event.id
