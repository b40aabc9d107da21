"""Reading and writing people's calendars. Writes join the transaction that is open."""

import threading
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import UTC, datetime, tzinfo

from grpc import StatusCode

from tertulia.domains.agenda import tables
from tertulia.domains.agenda.events import (
    Attendee,
    Entry,
    Event,
    Response,
    occurrence,
    same_person,
    with_event,
    without_event,
)
from tertulia.domains.agenda.timeline import Timeline
from tertulia.domains.contacts.book import AddressBook, Directory
from tertulia.mesh.registry import Registry
from tertulia.store.database import Database
from tertulia.store.people import People, name_key
from tertulia_client import v1
from tertulia_client.rpc import Fault

MAX_TIMELINES = 256
MAX_PATCHES = 50  # past this many changes, reading a calendar afresh is quicker


class Agenda:
    """All the stored calendars of a site."""

    def __init__(self, registry: Registry) -> None:
        self.people = registry.get(People)
        self._book = registry.get(AddressBook)
        self._database = registry.get(Database)
        self._database.declare("calendars", tables.TABLES)
        self._lock = threading.RLock()
        self._timelines: dict[tuple[str, tzinfo], Timeline] = {}
        self._revision, self._directory = -1, Directory(())
        # The names and addresses of the guests that were read without an id.
        self._loose: set[str] = set()
        self._stale: dict[str, set[str]] = {}
        # Called with the owner's id and the uid, inside the transaction that changes an entry.
        self.watchers: list[Callable[[str, str], None]] = []

    def calendar(self, owner: v1.Person, zone: tzinfo) -> Calendar:
        """A stored person's calendar, as seen from a zone. Cheap: make one for each turn."""
        return Calendar(self, owner, zone)

    def in_memory(self, owner: v1.Person, zone: tzinfo) -> Calendar:
        """For a speaker without consent. It starts from what is stored under their id, if anything.

        Its writes reach no file and nobody else, and last as long as the caller holds it.
        """
        return PassingCalendar(self, owner, zone)

    def busy(
        self, person_id: str, start: datetime, end: datetime, zone: tzinfo, ignoring: str = ""
    ) -> list[tuple[datetime, datetime]]:
        """All that others may know of a calendar. `ignoring` is the id of an event being moved."""
        return _busy(self.timeline(person_id, zone).occurrences(start, end), person_id, ignoring)

    def timeline(self, owner_id: str, zone: tzinfo) -> Timeline:
        with self._lock:
            if self._revision != self.people.revision:
                self._drop_if_outdated()
            timeline = self._timelines.pop((owner_id, zone), None)
            if timeline is None:
                timeline = Timeline(zone, self.entries(owner_id).values())
                if self._database.sql.in_transaction:  # what it read may yet be rolled back
                    return timeline
            self._timelines[owner_id, zone] = timeline
            if len(self._timelines) > MAX_TIMELINES:
                del self._timelines[next(iter(self._timelines))]
            return timeline

    def entries(self, owner_id: str) -> dict[str, list[Event]]:
        return tables.read(self._database.sql, self._link, owner_id)

    def entry(self, owner_id: str, uid: str) -> Entry:
        return tables.read(self._database.sql, self._link, owner_id, uid).get(uid, [])

    def put(
        self, owner_id: str, uid: str, entry: Entry, author_id: str = "", turn_id: str = ""
    ) -> None:
        with self._database.transaction() as sql:
            tables.write(sql, owner_id, uid, entry, author_id or owner_id, turn_id)
            for watcher in self.watchers:
                watcher(owner_id, uid)
            self._stale.setdefault(owner_id, set()).add(uid)
            self._database.after_commit(self._refresh)

    def _drop_if_outdated(self) -> None:
        """Reading a large calendar again is slow, and a newcomer who is on no event needs none."""
        before, self._revision = self._directory.contacts, self.people.revision
        self._directory = self._book.directory
        now = self._directory.contacts
        newcomers = (contact for contact in now.values() if contact.id not in before)
        known_as = (each for one in newcomers for each in (name_key(one.name), *one.emails))
        if not before.items() <= now.items() or not self._loose.isdisjoint(known_as):
            self._timelines, self._loose = {}, set()

    def _link(self, guest: Attendee) -> Attendee:
        """A guest may have become a contact since the event was stored."""
        if guest.person_id:
            return guest
        self._loose.update((name_key(guest.name), guest.email))
        known = self._book.directory.identify(guest.name, guest.email)
        return guest._replace(person_id=known.id) if known else guest

    def _refresh(self) -> None:
        stale, self._stale = self._stale, {}
        with self._lock:
            for (owner_id, zone), timeline in list(self._timelines.items()):
                if len(uids := stale.get(owner_id, ())) > MAX_PATCHES:
                    del self._timelines[owner_id, zone]
                else:
                    for uid in uids:
                        timeline.put(uid, self.entry(owner_id, uid))


class Calendar:
    """One person's calendar. Each write may be repeated without effect.

    What an organizer does reaches the attendees who are known here. What an attendee does stays in
    their own calendar, except for their response.
    """

    def __init__(self, agenda: Agenda, owner: v1.Person, zone: tzinfo) -> None:
        self._agenda = agenda
        self.owner = owner
        self.zone = zone

    @property
    def timeline(self) -> Timeline:
        return self._agenda.timeline(self.owner.id, self.zone)

    def get(self, event_id: str) -> Event | None:
        found = self._find(event_id)
        return found.seen_from(self.zone) if found else None

    def busy(
        self, start: datetime, end: datetime, ignoring: str = ""
    ) -> list[tuple[datetime, datetime]]:
        return _busy(self.timeline.occurrences(start, end), self.owner.id, ignoring)

    def organizes(self, event: Event) -> bool:
        return event.organizer is None or event.organizer.person_id == self.owner.id

    def create(self, event: Event, turn_id: str) -> None:
        """The caller fixes `event.uid` beforehand. The owner is the organizer."""
        if not self._entry(self.owner.id, event.uid):
            self._change(None, event.as_stored(self.zone), turn_id)

    def change(self, event: Event, turn_id: str) -> None:
        """Takes an edited copy of an occurrence. The rest of its series stays as it is."""
        self._change(self._require(event.id), event.as_stored(self.zone), turn_id)

    def delete(self, event_id: str, turn_id: str) -> None:
        """One occurrence, or with a bare uid a whole series. An attendee thereby declines."""
        if event := self._find(event_id):
            if not self.organizes(event):
                self.respond(event_id, Response.DECLINED, turn_id)
            for holder in self._holders(event) if self.organizes(event) else [self.owner.id]:
                self._put(
                    holder, event.uid, without_event(self._entry(holder, event.uid), event), turn_id
                )

    def respond(self, event_id: str, response: Response, turn_id: str, comment: str = "") -> None:
        event = self._require(event_id)
        for holder in self._holders(event):
            entry = self._entry(holder, event.uid)
            if copy := occurrence(entry, event.instance):
                attendees = list(copy.attendees)
                if all(each.person_id != self.owner.id for each in attendees):
                    attendees.append(Attendee(self.owner.id, self.owner.name))
                answered = tuple(
                    each._replace(response=response, comment=comment)
                    if each.person_id == self.owner.id
                    else each
                    for each in attendees
                )
                self._put(
                    holder, event.uid, with_event(entry, replace(copy, attendees=answered)), turn_id
                )

    def _change(self, old: Event | None, new: Event, turn_id: str) -> None:
        me = self.owner.id
        if new.organizer is None and (old is None or new.attendees != old.attendees):
            organizer = Attendee(me, self.owner.name, response=Response.ACCEPTED)
            new = replace(new, organizer=organizer if new.attendees else None)
        holders = self._holders(old) if old and self.organizes(old) else [me]
        self._put(me, new.uid, with_event(self._entry(me, new.uid), new), turn_id)
        if not self.organizes(new):
            return
        invited = self._known(new) - {me}
        newcomers = invited - (self._known(old) if old else set())
        for holder in sorted({*holders, *newcomers} - {me}):
            entry = self._entry(holder, new.uid)
            if entry and not _same_meeting(entry, new):
                continue
            own = occurrence(entry, new.instance)
            # How it shows, and its reminders, are each holder's own.
            copy = replace(new, show_as=(own or new).show_as, extras=own.extras if own else "")
            changed = with_event(entry, copy) if holder in invited else without_event(entry, new)
            self._put(holder, new.uid, changed, turn_id)

    def _holders(self, event: Event) -> list[str]:
        """The owner, and the others on the event who have a copy of it."""
        others = sorted(self._known(event) - {self.owner.id})
        copies = (each for each in others if _same_meeting(self._entry(each, event.uid), event))
        return [self.owner.id, *copies]

    def _known(self, event: Event) -> set[str]:
        return {each.person_id for each in event.people if self._agenda.people.get(each.person_id)}

    def _find(self, event_id: str) -> Event | None:
        if entry := self._entry(self.owner.id, event_id):
            return occurrence(entry, None)
        uid, _, seconds = event_id.rpartition("@")
        if not seconds.lstrip("-").isdecimal() or not (entry := self._entry(self.owner.id, uid)):
            return None
        return occurrence(entry, datetime.fromtimestamp(int(seconds), UTC))

    def _require(self, event_id: str) -> Event:
        if event := self._find(event_id):
            return event
        raise Fault(StatusCode.ABORTED, "the event is no longer in the calendar")

    def _entry(self, holder_id: str, uid: str) -> Entry:
        return self._agenda.entry(holder_id, uid)

    def _put(self, holder_id: str, uid: str, entry: Entry, turn_id: str) -> None:
        self._agenda.put(holder_id, uid, entry, self.owner.id, turn_id)


class PassingCalendar(Calendar):
    def __init__(self, agenda: Agenda, owner: v1.Person, zone: tzinfo) -> None:
        super().__init__(agenda, owner, zone)
        self._timeline = Timeline(zone, agenda.entries(owner.id).values())

    @property
    def timeline(self) -> Timeline:
        return self._timeline

    def _entry(self, holder_id: str, uid: str) -> Entry:
        return self._timeline.entries.get(uid, ()) if holder_id == self.owner.id else ()

    def _put(self, holder_id: str, uid: str, entry: Entry, turn_id: str) -> None:
        if holder_id == self.owner.id:
            self._timeline.put(uid, entry)


def _same_meeting(entry: Entry, event: Event) -> bool:
    """A uid alone proves nothing: anyone can import a file that has it."""
    organizer = event.organizer
    return any(
        organizer and each.organizer and same_person(organizer, each.organizer) for each in entry
    )


def _busy(
    events: Iterator[Event], person_id: str, ignoring: str
) -> list[tuple[datetime, datetime]]:
    """Merged, so that not even the number of events shows."""
    spans: list[tuple[datetime, datetime]] = []
    for event in events:
        if event.end > event.start and event.blocks(person_id):
            if ignoring.startswith(event.uid) and event.id == ignoring:
                continue
            if spans and event.start <= spans[-1][1]:
                spans[-1] = spans[-1][0], max(spans[-1][1], event.end)
            else:
                spans.append((event.start, event.end))
    return spans
