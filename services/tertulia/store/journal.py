"""The journal: every stored event, in order, with its lineage."""

import json
from collections.abc import Callable, Collection, Iterator

from tertulia.mesh.registry import Registry
from tertulia.store.database import Database
from tertulia_client import v1

TABLES = """
CREATE TABLE events (
    position INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    conversation_id TEXT NOT NULL,
    topic TEXT NOT NULL,
    event BLOB NOT NULL
);
CREATE INDEX events_by_conversation ON events (conversation_id);
CREATE INDEX events_by_topic ON events (topic);
CREATE TABLE event_people (
    position INTEGER NOT NULL REFERENCES events ON DELETE CASCADE,
    person_id TEXT NOT NULL,
    PRIMARY KEY (position, person_id)
) WITHOUT ROWID;
CREATE INDEX event_people_by_person ON event_people (person_id);
CREATE TABLE event_sources (
    position INTEGER NOT NULL REFERENCES events ON DELETE CASCADE,
    source_id TEXT NOT NULL,
    PRIMARY KEY (position, source_id)
) WITHOUT ROWID;
CREATE INDEX event_sources_by_source ON event_sources (source_id);
"""
PAGE = 500
EACH = "(SELECT value FROM json_each(?))"  # a list of any length, as one parameter


class Journal:
    def __init__(self, registry: Registry) -> None:
        self._database = registry.get(Database)
        self._database.declare("journal", TABLES)
        self._followers: list[Callable[[], object]] = []

    def follow(self, catch_up: Callable[[], object]) -> None:
        """Calls `catch_up` after each commit that appended. A follower keeps its own position."""
        self._followers.append(catch_up)

    def append(self, event: v1.Event) -> bool:
        """Stores an event, within the open transaction if any. False if its id was there already.

        The caller has checked that the people in it agreed to be remembered.
        """
        with self._database.transaction() as sql:
            added = sql.execute(
                "INSERT OR IGNORE INTO events VALUES (NULL, ?, ?, ?, ?)",
                [event.id, event.conversation_id, event.topic, event.SerializeToString()],
            )
            if not added.rowcount:
                return False
            people = {(added.lastrowid, person) for person in event.person_ids}
            sources = {(added.lastrowid, source) for source in event.source_event_ids}
            sql.executemany("INSERT INTO event_people VALUES (?, ?)", people)
            sql.executemany("INSERT INTO event_sources VALUES (?, ?)", sources)
            for catch_up in self._followers:
                self._database.after_commit(catch_up)
            return True

    def has(self, event_id: str) -> bool:
        query = "SELECT 1 FROM events WHERE id = ?"
        return self._database.sql.execute(query, [event_id]).fetchone() is not None

    def get(self, event_id: str) -> v1.Event | None:
        query = "SELECT event FROM events WHERE id = ?"
        row = self._database.sql.execute(query, [event_id]).fetchone()
        return v1.Event.FromString(row[0]) if row else None

    def read(
        self, after: int = 0, *, conversation_id: str | None = None, topic: str | None = None
    ) -> Iterator[tuple[int, v1.Event]]:
        """The events past a position, each with its own. It holds no cursor open between pages."""
        filters = {"conversation_id": conversation_id, "topic": topic}
        wanted = {column: value for column, value in filters.items() if value is not None}
        query = (
            "SELECT position, event FROM events WHERE position > ?"
            + "".join(f" AND {column} = ?" for column in wanted)
            + f" ORDER BY position LIMIT {PAGE}"
        )
        while True:
            rows = self._database.sql.execute(query, [after, *wanted.values()]).fetchall()
            for position, event in rows:
                yield position, v1.Event.FromString(event)
            if len(rows) < PAGE:
                return
            after = rows[-1][0]

    def concerning(self, person_ids: Collection[str]) -> set[str]:
        """The ids of the events that list any of these people."""
        return self._ids(
            f"SELECT id FROM event_people JOIN events USING (position) WHERE person_id IN {EACH}",
            person_ids,
        )

    def made_from(self, event_ids: Collection[str]) -> set[str]:
        """These events, and all that were made from them, however indirectly."""
        return self._ids(
            "WITH RECURSIVE lineage (id) AS (SELECT value FROM json_each(?) UNION"
            " SELECT events.id FROM lineage JOIN event_sources ON source_id = lineage.id"
            " JOIN events USING (position)) SELECT id FROM lineage",
            event_ids,
        )

    def erase(self, event_ids: Collection[str]) -> int:
        """Deletes events with all that was made from them, and the scenarios that this empties."""
        with self._database.transaction():
            erased = self.made_from(event_ids)
            touched = self._ids(f"SELECT conversation_id FROM events WHERE id IN {EACH}", erased)
            count = self.delete(erased)
            return count + self.delete(
                self._ids(
                    f"SELECT id FROM events AS own WHERE conversation_id IN {EACH} AND NOT EXISTS ("
                    "SELECT 1 FROM events WHERE conversation_id = own.conversation_id"
                    " AND topic != 'scenario')",
                    touched,
                )
            )

    def delete(self, event_ids: Collection[str]) -> int:
        """Deletes just these events."""
        with self._database.transaction() as sql:
            query = f"DELETE FROM events WHERE id IN {EACH}"
            return sql.execute(query, [json.dumps(list(event_ids))]).rowcount

    def _ids(self, query: str, values: Collection[str]) -> set[str]:
        return {row[0] for row in self._database.sql.execute(query, [json.dumps(list(values))])}
