"""Taking a person out of other people's calendars."""

import re
from dataclasses import replace

from tertulia.domains.agenda.events import Attendee, Event
from tertulia.domains.agenda.functions import open_calendars
from tertulia.domains.contacts.book import AddressBook
from tertulia.mesh.registry import Registry
from tertulia.store.database import Database


def forget(registry: Registry, person_id: str) -> None:
    """Call it in the transaction that removes the person, before their row goes.

    Removing the row takes their calendar, what they booked, and their place on guest lists. This
    also takes their name and address out of what others wrote, and tells CalDAV servers.
    """
    agenda = open_calendars(registry)
    contact = registry.get(AddressBook).read().contacts[person_id]
    with registry.get(Database).transaction() as sql:
        query = "SELECT owner_id, uid FROM calendar_entries WHERE author_id = ?1 AND owner_id != ?1"
        for owner_id, uid in sql.execute(query, [person_id]).fetchall():
            agenda.put(owner_id, uid, [])
        query = "SELECT DISTINCT owner_id FROM calendar_entries"
        entries = [
            (owner_id, entry, {guest for event in entry for guest in event.people})
            for (owner_id,) in sql.execute(query).fetchall()
            for entry in agenda.entries(owner_id).values()
        ]
        seen = {
            each.email for *_, guests in entries for each in guests if each.person_id == person_id
        }
        emails = seen.union(contact.emails) - {""}
        # A first name alone may be anyone's, unless they were on the event.
        anywhere = emails | ({contact.name} if " " in contact.name else set())
        for owner_id, entry, guests in entries:
            them = {
                x
                for x in guests
                if x.person_id == person_id or (not x.person_id and x.email in emails)
            }
            names = {contact.name, contact.nickname, *(x.name for x in them)} if them else set()
            parts = {part for name in names for part in name.split() if not part.islower()}
            pattern = _any_of(anywhere | names | parts)
            cleaned = [_without(event, them, pattern) for event in entry]
            if cleaned != entry and owner_id != person_id:
                agenda.put(owner_id, entry[0].uid, cleaned)


def _any_of(phrases: set[str]) -> re.Pattern[str]:
    ordered = sorted((re.escape(x) for x in phrases if len(x) > 1), key=len, reverse=True)
    return re.compile(rf"(?i)(?<!\w)({'|'.join(ordered) or '(?!)'})(?!\w)")


def _without(event: Event, them: set[Attendee], pattern: re.Pattern[str]) -> Event:
    def clean(text: str) -> str:
        return pattern.sub("someone", text)

    others = (each for each in event.attendees if each not in them)
    return replace(
        event,
        subject=clean(event.subject),
        location=clean(event.location),
        description=clean(event.description),
        organizer=None if event.organizer in them else event.organizer,
        attendees=tuple(each._replace(comment=clean(each.comment)) for each in others),
        extras=clean(event.extras),
    )
