"""Erasing: one transaction deletes, and then the files are scrubbed, again after a crash."""

import json
import threading
from collections.abc import Collection
from datetime import UTC, datetime, timedelta

from pydantic import PositiveFloat

from tertulia.dataflow.service import Executor
from tertulia.domains.agenda import erasure as calendars
from tertulia.knowledge.memory import Memory
from tertulia.mesh import telemetry
from tertulia.mesh.config import Section
from tertulia.mesh.events import instant
from tertulia.mesh.registry import Registry
from tertulia.recording.service import Recorder
from tertulia.store.database import Database
from tertulia.store.journal import Journal
from tertulia.store.people import People
from tertulia_client import v1
from tertulia_gateway.privacy.subjects import find_subject

# Ids only, which say nothing of whose they were.
TABLES = (
    "CREATE TABLE erasures (time TEXT NOT NULL, person_ids TEXT NOT NULL, scrubbed INT NOT NULL);"
)
RETENTION_CHECK_SECONDS = 3600


class Retention(Section):
    media_days: PositiveFloat | None = None  # audio and images
    conversation_days: PositiveFloat | None = None  # all that was said, and remembered from it


class Eraser:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._database = registry.get(Database)
        self._journal = registry.get(Journal)
        self._retention = registry.config.section("retention", Retention)
        self._database.declare("erasures", TABLES)
        self._one_at_a_time = threading.RLock()

    def start(self) -> None:
        """Finishes an erasure that a crash cut short, and applies the retention periods."""
        if self._database.sql.execute("SELECT 1 FROM erasures WHERE NOT scrubbed").fetchone():
            self._scrub()
        if self._retention != Retention():
            self.expire(datetime.now(UTC))
            stopping = threading.Event()
            threading.Thread(target=self._keep_expiring, args=[stopping], daemon=True).start()
            self._registry.on_close(stopping.set)

    def forget(self, name_or_id: str) -> v1.ForgetResponse:
        with self._one_at_a_time:
            self._open_stores()
            with self._database.transaction():
                subject = find_subject(self._registry, name_or_id)
                if subject.stored:
                    calendars.forget(self._registry, subject.person.id)
                erased = self._erase(subject.events(self._journal), subject.ids)
                self._registry.get(People).remove(subject.person.id)
            return v1.ForgetResponse(events=erased, media_files=self._scrub())

    def expire(self, now: datetime) -> None:
        def older(days: float | None, event: v1.Event) -> bool:
            return days is not None and now - instant(event.time) > timedelta(days)

        with self._one_at_a_time:
            media, last_events = set(), {}
            for _, event in self._journal.read():
                if event.HasField("signal") and older(self._retention.media_days, event):
                    media.add(event.id)
                if event.HasField("turn") or event.HasField("scenario"):
                    last_events[event.conversation_id] = event
            over = [
                c for c, e in last_events.items() if older(self._retention.conversation_days, e)
            ]
            said = {e.id for c in over for _, e in self._journal.read(conversation_id=c)}
            if media or said:
                self._open_stores()
                with self._database.transaction():
                    self._journal.delete(media)  # the words that were heard in it stay
                    self._erase(said, ())
                self._scrub()

    def _open_stores(self) -> None:
        """They declare their tables as they open, which cannot be done within a transaction."""
        self._registry.get(Memory)
        self._registry.get(Executor)

    def _erase(self, event_ids: Collection[str], person_ids: Collection[str]) -> int:
        with self._database.transaction() as sql:
            row = datetime.now(UTC).isoformat(), json.dumps(sorted(person_ids))
            sql.execute("INSERT INTO erasures VALUES (?, ?, 0)", row)
            return self._journal.erase(event_ids)

    def _scrub(self) -> int:
        """Removes what is left outside the journal's rows, and counts the media files."""
        self._registry.get(Executor).forget()
        self._registry.get(Memory).forget()
        files = self._registry.get(Recorder).forget()
        self._database.scrub()
        with self._database.transaction() as sql:
            sql.execute("UPDATE erasures SET scrubbed = 1")
        return files

    def _keep_expiring(self, stopping: threading.Event) -> None:
        while not stopping.wait(RETENTION_CHECK_SECONDS):
            try:
                self.expire(datetime.now(UTC))
            except Exception as error:  # tried again at the next check
                telemetry.log_failure("retention", error)


def started_eraser(registry: Registry) -> Eraser:
    eraser = registry.get(Eraser)
    eraser.start()
    return eraser
