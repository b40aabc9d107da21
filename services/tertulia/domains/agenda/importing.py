"""Putting events from elsewhere into someone's calendar. Nobody else's calendar changes."""

from collections import Counter
from dataclasses import replace
from functools import cache

from tertulia.domains.agenda.calendars import Agenda
from tertulia.domains.agenda.events import Attendee, Entry, Event, without_event
from tertulia.domains.agenda.ical.reader import Contents
from tertulia.domains.contacts.book import Directory
from tertulia.domains.contacts.names import words
from tertulia_client import v1


def import_contents(
    agenda: Agenda, directory: Directory, owner: v1.Person, contents: Contents
) -> v1.ImportCalendarResponse:
    """Call it inside a transaction."""
    stored = agenda.entries(owner.id)
    entries = linked(contents, directory, owner)
    for uid, entry in entries.items():
        if entry and entry[0].instance:  # a file about some occurrences leaves the others alone
            replaced = {event.instance for event in entry}
            others = (each for each in stored.get(uid, []) if each.instance not in replaced)
            entries[uid] = [*others, *entry]
    for event in contents.cancelled:
        entries[event.uid] = without_event(entries.get(event.uid, stored.get(event.uid, [])), event)
    result = v1.ImportCalendarResponse()
    for uid, entry in entries.items():
        old = stored.get(uid, [])
        if set(old) == set(entry):
            result.unchanged += bool(old)
            continue
        agenda.put(owner.id, uid, entry)
        result.added += not old
        result.removed += not entry
        result.changed += bool(old and entry)
    return result


def linked(contents: Contents, directory: Directory, owner: v1.Person) -> dict[str, Entry]:
    """The entries, with the people on them tied to those who are known here."""
    own_address = _own_address(contents, directory, owner)

    @cache
    def link(guest: Attendee) -> Attendee:
        if own_address and guest.email == own_address:
            return guest._replace(person_id=owner.id)
        known = directory.contacts.get(guest.person_id) or directory.identify(*guest[1:3])
        return guest._replace(person_id=known.id if known else "")

    def relinked(event: Event) -> Event:
        if not event.people:
            return event
        organizer = event.organizer and link(event.organizer)
        return replace(event, organizer=organizer, attendees=tuple(map(link, event.attendees)))

    return {uid: list(map(relinked, entry)) for uid, entry in contents.entries.items()}


def _own_address(contents: Contents, directory: Directory, owner: v1.Person) -> str:
    """The owner may be known by a first name only. They are the namesake on most meetings."""
    meetings = [entry[0].people for entry in contents.entries.values() if entry and entry[0].people]
    name = words(owner.name)
    counts = Counter(
        guest.email
        for guests in meetings
        for guest in guests
        if guest.email == contents.title.lower() or words(guest.name)[: len(name)] == name
    )
    for email, count in counts.most_common(1):
        if count * 2 > len(meetings) and not directory.by_email.get(email):
            return email
    return ""
