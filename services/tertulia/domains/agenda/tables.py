"""Calendars in SQLite. As with invitations by mail, each calendar has its own copy of a meeting."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from sqlite3 import Connection
from typing import Any

from tertulia.domains.agenda.events import Attendee, Entry, Event, Response, ShowAs
from tertulia.domains.agenda.recurrence import Recurrence

# An entry goes with its owner, and with its author: the person whose words it holds.
# Every person is a plain column, so merging two is an UPDATE of owner_id, author_id and person_id.
TABLES = """
CREATE TABLE calendar_entries (
    id INTEGER PRIMARY KEY,
    owner_id TEXT NOT NULL REFERENCES people (id) ON DELETE CASCADE,
    uid TEXT NOT NULL,
    author_id TEXT NOT NULL REFERENCES people (id) ON DELETE CASCADE,
    turn_id TEXT NOT NULL,
    UNIQUE (owner_id, uid)
);
CREATE INDEX calendar_entries_by_author ON calendar_entries (author_id);
CREATE TABLE calendar_events (
    id INTEGER PRIMARY KEY,
    entry INTEGER NOT NULL REFERENCES calendar_entries ON DELETE CASCADE,
    subject TEXT NOT NULL,
    start INTEGER NOT NULL,
    end INTEGER NOT NULL,
    zone TEXT NOT NULL,
    all_day INTEGER NOT NULL,
    location TEXT NOT NULL,
    description TEXT NOT NULL,
    show_as TEXT NOT NULL,
    recurrence TEXT,
    instance INTEGER,
    extras TEXT NOT NULL
);
CREATE INDEX calendar_events_by_entry ON calendar_events (entry);
CREATE TABLE calendar_guests (
    event INTEGER NOT NULL REFERENCES calendar_events ON DELETE CASCADE,
    position INTEGER NOT NULL, -- 0 is the organizer
    person_id TEXT REFERENCES people (id) ON DELETE CASCADE,
    name TEXT NOT NULL,
    email TEXT NOT NULL,
    response TEXT NOT NULL,
    optional INTEGER NOT NULL,
    comment TEXT NOT NULL,
    PRIMARY KEY (event, position)
) WITHOUT ROWID;
CREATE INDEX calendar_guests_by_person ON calendar_guests (person_id);
"""


def read(
    sql: Connection, link: Callable[[Attendee], Attendee], owner_id: str, uid: str | None = None
) -> dict[str, list[Event]]:
    """A whole calendar, or one entry of it."""
    where = "WHERE owner_id = ?" + ("" if uid is None else " AND uid = ?")
    # One statement, so that it sees one state of the store.
    query = f"""
        SELECT uid, subject, start, end, zone, all_day, location, description, show_as, recurrence,
            instance, extras, (
                SELECT json_group_array(json_array(
                    position, person_id, name, email, response, optional, comment
                )) FROM calendar_guests WHERE event = events.id
            )
        FROM calendar_entries AS entries JOIN calendar_events AS events ON entry = entries.id
        {where} ORDER BY entries.uid, events.id"""
    entries: dict[str, list[Event]] = defaultdict(list)
    parties: dict[str, tuple[Attendee | None, tuple[Attendee, ...]]] = {}
    for row in sql.execute(query, [owner_id] if uid is None else [owner_id, uid]):
        key, subject, start, end, zone, all_day, location, description = row[:8]
        show_as, recurrence, instance, extras, guests = row[8:]
        if guests not in parties:
            parties[guests] = _party(guests, link)
        event = Event(
            key,
            subject,
            _time(start),
            _time(end),
            zone,
            bool(all_day),
            location,
            description,
            *parties[guests],
            ShowAs(show_as),
            _recurrence(recurrence) if recurrence else None,
            None if instance is None else _time(instance),
            extras,
        )
        entries[key].append(event)
    return dict(entries)


def write(
    sql: Connection, owner_id: str, uid: str, entry: Entry, author_id: str, turn_id: str
) -> None:
    """Replaces an entry, which keeps the lineage that it was made with. An empty one removes it."""
    if not entry:
        sql.execute("DELETE FROM calendar_entries WHERE owner_id = ? AND uid = ?", [owner_id, uid])
        return
    ((entry_id,),) = sql.execute(
        "INSERT INTO calendar_entries VALUES (NULL, ?, ?, ?, ?)"
        " ON CONFLICT DO UPDATE SET turn_id = turn_id RETURNING id",
        [owner_id, uid, author_id, turn_id],
    )
    sql.execute("DELETE FROM calendar_events WHERE entry = ?", [entry_id])
    for event in entry:
        added = sql.execute(
            "INSERT INTO calendar_events VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [entry_id, *_columns(event)],
        )
        guests = [
            (added.lastrowid, position, *each)
            for position, each in enumerate((event.organizer, *event.attendees))
            if each
        ]
        # A guest who is not one of the site's people keeps a name, and no reference.
        sql.executemany(
            "INSERT INTO calendar_guests"
            " VALUES (?, ?, (SELECT id FROM people WHERE id = ?), ?, ?, ?, ?, ?)",
            guests,
        )


def _columns(event: Event) -> list[Any]:
    recurrence = None
    if (series := event.recurrence) and not event.instance:
        times = [[series.until] if series.until else [], series.added, series.skipped]
        recurrence = json.dumps([series.rule, *map(_seconds, times)])
    return [
        event.subject,
        int(event.start.timestamp()),
        int(event.end.timestamp()),
        event.zone,
        event.all_day,
        event.location,
        event.description,
        event.show_as,
        recurrence,
        int(event.instance.timestamp()) if event.instance else None,
        event.extras,
    ]


def _party(
    text: str, link: Callable[[Attendee], Attendee]
) -> tuple[Attendee | None, tuple[Attendee, ...]]:
    guests = {
        position: link(
            Attendee(person or "", name, email, Response(response), bool(optional), comment)
        )
        for position, person, name, email, response, optional, comment in sorted(json.loads(text))
    }
    return guests.pop(0, None), tuple(guests.values())


def _recurrence(text: str) -> Recurrence:
    rule, until, added, skipped = json.loads(text)
    last = _time(until[0]) if until else None
    return Recurrence(rule, last, frozenset(map(_time, added)), frozenset(map(_time, skipped)))


def _seconds(times: Iterable[datetime]) -> list[int]:
    return sorted(int(time.timestamp()) for time in times)


def _time(seconds: int) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)
