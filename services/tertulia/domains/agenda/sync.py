"""Keeps calendars in step with CalDAV servers.

A change joins the outbox in the transaction that makes it. Its address on the server follows from
its uid, so sending it twice leaves one event.
"""

import hashlib
import threading
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime

from grpc import StatusCode

from tertulia.domains.agenda.calendars import Agenda
from tertulia.domains.agenda.dav import Collection, Refused
from tertulia.domains.agenda.events import Entry, series_of
from tertulia.domains.agenda.ical.reader import read_calendar
from tertulia.domains.agenda.ical.writer import write_calendar
from tertulia.domains.agenda.importing import linked
from tertulia.domains.agenda.timeline import EPOCH
from tertulia.domains.contacts.book import AddressBook
from tertulia.domains.contacts.files import Unreadable
from tertulia.mesh import telemetry
from tertulia.mesh.config import Section
from tertulia.mesh.registry import Registry
from tertulia.store.database import Database
from tertulia_client import v1
from tertulia_client.rpc import Fault

TABLES = """
CREATE TABLE caldav_accounts (
    owner_id TEXT PRIMARY KEY REFERENCES people (id) ON DELETE CASCADE,
    url TEXT NOT NULL,
    username TEXT NOT NULL,
    password TEXT NOT NULL
);
CREATE TABLE caldav_resources (
    owner_id TEXT NOT NULL REFERENCES caldav_accounts ON DELETE CASCADE,
    uid TEXT NOT NULL,
    path TEXT NOT NULL,
    version TEXT NOT NULL, -- the ETag; empty until the server has given one
    digest TEXT NOT NULL, -- of what was last sent or received
    PRIMARY KEY (owner_id, uid)
);
CREATE TABLE caldav_outbox (
    position INTEGER PRIMARY KEY AUTOINCREMENT,
    owner_id TEXT NOT NULL REFERENCES caldav_accounts ON DELETE CASCADE,
    uid TEXT NOT NULL,
    UNIQUE (owner_id, uid)
);
"""
MIN_INTERVAL_SECONDS = 5


class CalDavSettings(Section):
    # How often to look for changes on the servers, and to retry. Our own are sent at once.
    interval_seconds: float = 300
    # Without it, changes travel only on `tertulia calendar sync`.
    automatic: bool = True


class CalDav:
    def __init__(self, registry: Registry) -> None:
        self._settings = registry.config.section("caldav", CalDavSettings)
        self._agenda = registry.get(Agenda)
        self._book = registry.get(AddressBook)
        self._database = registry.get(Database)
        self._database.declare("caldav", TABLES)
        self._agenda.watchers.append(self._queue)
        self._syncing = threading.Lock()
        self._wake, self._closed = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, name="caldav", daemon=True)
        if self._settings.automatic:
            if self._database.sql.execute("SELECT 1 FROM caldav_outbox").fetchone():
                self._wake.set()
            self._thread.start()
            registry.on_close(self._close)

    def link(self, owner_id: str, url: str, username: str, password: str) -> None:
        with self._syncing, self._database.transaction() as sql:
            sql.execute(
                "DELETE FROM caldav_accounts WHERE owner_id = ? AND url != ?", [owner_id, url]
            )
            sql.execute(
                "INSERT INTO caldav_accounts VALUES (?1, ?2, ?3, ?4)"
                " ON CONFLICT DO UPDATE SET username = ?3, password = ?4",
                [owner_id, url, username, password],
            )
            sql.execute(
                "INSERT OR IGNORE INTO caldav_outbox SELECT NULL, owner_id, uid"
                " FROM calendar_entries WHERE owner_id = ?1 AND uid NOT IN"
                " (SELECT uid FROM caldav_resources WHERE owner_id = ?1)",
                [owner_id],
            )

    def unlink(self, owner_id: str) -> None:
        with self._syncing, self._database.transaction() as sql:
            sql.execute("DELETE FROM caldav_accounts WHERE owner_id = ?", [owner_id])

    def sync(self, owner: v1.Person) -> v1.SyncCalendarResponse:
        with self._syncing:
            query = "SELECT url, username, password FROM caldav_accounts WHERE owner_id = ?"
            account = self._database.sql.execute(query, [owner.id]).fetchone()
            if account is None:
                message = f"{owner.name}'s calendar is not linked to a CalDAV server"
                raise Fault(StatusCode.FAILED_PRECONDITION, message)
            result = v1.SyncCalendarResponse()
            with closing(Collection(*account)) as server:
                self._pull(owner, server, result)
                self._push(owner.id, server, result)
            return result

    def _queue(self, owner_id: str, uid: str) -> None:
        queued = self._database.sql.execute(
            "REPLACE INTO caldav_outbox SELECT NULL, owner_id, ? FROM caldav_accounts"
            " WHERE owner_id = ?",
            [uid, owner_id],
        )
        if queued.rowcount:
            self._database.after_commit(self._wake.set)

    def _pull(self, owner: v1.Person, server: Collection, result: v1.SyncCalendarResponse) -> None:
        query = "SELECT path, uid, version FROM caldav_resources WHERE owner_id = ?"
        known = {row[0]: row[1:] for row in self._database.sql.execute(query, [owner.id])}
        versions = server.versions()
        changed = [p for p, tag in versions.items() if p not in known or known[p][1] != tag]
        arrived: dict[str, tuple[str, str, Entry]] = {}
        for path, version, data in server.fetch(changed):
            try:
                entries = linked(read_calendar(data), self._book.directory, owner)
                arrived |= {uid: (path, version, entry) for uid, entry in entries.items()}
            except Unreadable as error:
                result.problems.append(f"{path}, {error}")
        with self._database.transaction() as sql:
            for path, (uid, _) in known.items():
                if path not in versions and uid not in arrived:
                    sql.execute(
                        "DELETE FROM caldav_resources WHERE owner_id = ? AND uid = ?",
                        [owner.id, uid],
                    )
                    if not self._pending(owner.id, uid):  # else our change brings it back
                        self._accept(owner.id, uid, [], result)
            for uid, (path, version, entry) in arrived.items():
                # The same digest means that this is what we sent, and only the receipt was lost.
                if _digest(entry) != self._resource(owner.id, uid)[2]:
                    if self._pending(owner.id, uid):
                        self._keep_ours_too(owner.id, uid, entry, result)
                    self._accept(owner.id, uid, entry, result)
                self._note(owner.id, uid, path, version, _digest(entry))

    def _accept(
        self, owner_id: str, uid: str, entry: Entry, result: v1.SyncCalendarResponse
    ) -> None:
        if set(entry) != set(self._agenda.entry(owner_id, uid)):
            self._agenda.put(owner_id, uid, entry)
            result.received += 1
        query = "DELETE FROM caldav_outbox WHERE owner_id = ? AND uid = ?"
        self._database.sql.execute(query, [owner_id, uid])

    def _keep_ours_too(
        self, owner_id: str, uid: str, theirs: Entry, result: v1.SyncCalendarResponse
    ) -> None:
        """The server's version keeps the uid. What differs in ours becomes an event beside it."""
        ours = self._agenda.entry(owner_id, uid)
        result.conflicts += _digest(ours) != _digest(theirs)
        same = {
            (each.subject, each.start, each.end, each.location, each.attendees) for each in theirs
        }
        query = "SELECT author_id, turn_id FROM calendar_entries WHERE owner_id = ? AND uid = ?"
        lineage = self._database.sql.execute(query, [owner_id, uid]).fetchone()
        for event in ours:
            seen = event.subject, event.start, event.end, event.location, event.attendees
            if seen not in same and not (event is series_of(ours) and series_of(theirs)):
                subject = f"{event.subject} (conflicting copy)"
                copy = replace(event, uid=_digest([event]), subject=subject, instance=None)
                self._agenda.put(owner_id, copy.uid, [copy], *lineage)

    def _push(self, owner_id: str, server: Collection, result: v1.SyncCalendarResponse) -> None:
        query = "SELECT position, uid FROM caldav_outbox WHERE owner_id = ? ORDER BY position"
        for position, uid in self._database.sql.execute(query, [owner_id]).fetchall():
            if self._closed.is_set():
                return
            entry = self._agenda.entry(owner_id, uid)
            path, version, _ = self._resource(owner_id, uid)
            stored: str | None = ""
            if entry or path:
                name = hashlib.sha256(uid.encode()).hexdigest()[:32]
                path = path or f"{server.url.path.rstrip('/')}/{name}.ics"
                text = "".join(write_calendar([entry], datetime.now(UTC))) if entry else None
                self._note(owner_id, uid, path, version, _digest(entry))
                try:
                    stored = server.store(path, version, text)
                except Refused as error:
                    result.problems.append(f"{path}: {error}")
                    continue
                if stored is None:  # changed there a moment ago: the next pull settles it
                    continue
                result.sent += 1
            with self._database.transaction() as sql:
                # A change made meanwhile has a later position, and stays.
                sql.execute("DELETE FROM caldav_outbox WHERE position = ?", [position])
                if entry:
                    self._note(owner_id, uid, path, stored or "", _digest(entry))
                else:
                    sql.execute(
                        "DELETE FROM caldav_resources WHERE owner_id = ? AND uid = ?",
                        [owner_id, uid],
                    )

    def _pending(self, owner_id: str, uid: str) -> bool:
        query = "SELECT 1 FROM caldav_outbox WHERE owner_id = ? AND uid = ?"
        return self._database.sql.execute(query, [owner_id, uid]).fetchone() is not None

    def _resource(self, owner_id: str, uid: str) -> tuple[str, str, str]:
        query = "SELECT path, version, digest FROM caldav_resources WHERE owner_id = ? AND uid = ?"
        return self._database.sql.execute(query, [owner_id, uid]).fetchone() or ("", "", "")

    def _note(self, *row: str) -> None:
        with self._database.transaction() as sql:
            sql.execute("REPLACE INTO caldav_resources VALUES (?, ?, ?, ?, ?)", row)

    def _run(self) -> None:
        while not self._closed.is_set():
            self._wake.wait(max(self._settings.interval_seconds, MIN_INTERVAL_SECONDS))
            self._wake.clear()
            query = "SELECT owner_id FROM caldav_accounts"
            for (owner_id,) in (
                [] if self._closed.is_set() else self._database.sql.execute(query).fetchall()
            ):
                try:
                    self.sync(self._agenda.people.require(owner_id))
                except Exception as error:  # the outbox keeps it for the next round
                    telemetry.log_failure("a CalDAV exchange", error)

    def _close(self) -> None:
        self._closed.set()
        self._wake.set()
        self._thread.join()


def _digest(entry: Entry) -> str:
    """The same however a server orders or folds the lines."""
    text = "".join(write_calendar([entry], EPOCH)).replace("\r\n ", "")
    events = [sorted(event.split("\r\n")) for event in text.split("BEGIN:VEVENT")[1:]]
    return hashlib.sha256(repr(events).encode()).hexdigest()[:32]
