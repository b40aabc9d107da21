"""Writing events."""

import re
from collections.abc import Collection, Iterator
from datetime import date, datetime
from functools import cache, lru_cache
from urllib.parse import quote

from icalendar import Parameters, Timezone, vText
from icalendar.parser import Contentline

from tertulia.domains.agenda.events import Attendee, Entry, Event, ShowAs, series_of

CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]")
LAST_LISTED_YEAR = 2060  # for programs that do not know a zone by its name


def write_calendar(entries: Collection[Entry], now: datetime) -> Iterator[str]:
    """The file, in parts."""
    guest = cache(_guest)  # for this file only, since it holds names
    yield "BEGIN:VCALENDAR\r\nVERSION:2.0\r\nPRODID:-//Tertulia//Tertulia//EN\r\n"
    first_years: dict[str, int] = {}
    for event in (event for entry in entries for event in entry):
        if event.zone not in ("", "UTC"):
            year = (event.instance or event.start).year
            first_years[event.zone] = min(year, event.start.year, first_years.get(event.zone, year))
    for zone, year in sorted(first_years.items()):
        yield _zone(zone, min(max(year, 1971), LAST_LISTED_YEAR) - 1)
    for entry in entries:
        for event in sorted(entry, key=lambda each: (bool(each.instance), each.instance)):
            yield "BEGIN:VEVENT\r\n"
            yield "".join(map(_folded, _event(event, series_of(entry) or event, now)))
            if event.organizer:
                yield guest("ORGANIZER", event.organizer)
            yield "".join(guest("ATTENDEE", each) for each in event.attendees)
            yield "".join(_folded(line) for line in event.extras.split("\n") if line)
            yield "END:VEVENT\r\n"
    yield "END:VCALENDAR\r\n"


@lru_cache(maxsize=64)
def _zone(name: str, year: int) -> str:
    span = {"first_date": date(year, 1, 1), "last_date": date(LAST_LISTED_YEAR, 1, 1)}
    return str(Timezone.from_tzid(name, **span).to_ical().decode())  # type: ignore[arg-type]


def _event(event: Event, series: Event, now: datetime) -> Iterator[str]:
    yield _text("UID", event.uid)
    yield f"DTSTAMP:{now:%Y%m%dT%H%M%SZ}"
    yield _time("DTSTART", event.start, event)
    if event.end > event.start:
        yield _time("DTEND", event.end, event)
    if event.instance:
        yield _time("RECURRENCE-ID", event.instance, series)
    elif recurrence := event.recurrence:
        if recurrence.until and "COUNT=" not in recurrence.rule:
            yield f"RRULE:{recurrence.rule};UNTIL={_stamp(recurrence.until, event)}"
        elif recurrence.rule:
            yield f"RRULE:{recurrence.rule}"
        yield from (_time("RDATE", time, event) for time in sorted(recurrence.added))
        yield from (_time("EXDATE", time, event) for time in sorted(recurrence.skipped))
    texts = {"SUMMARY": event.subject, "LOCATION": event.location, "DESCRIPTION": event.description}
    yield from (_text(name, text) for name, text in texts.items() if text)
    yield "TRANSP:TRANSPARENT" if event.show_as == ShowAs.FREE else "TRANSP:OPAQUE"
    yield f"X-MICROSOFT-CDO-BUSYSTATUS:{event.show_as}"


def _time(name: str, time: datetime, event: Event) -> str:
    local = time.astimezone(event.clock)
    # In the hour that a clock repeats, a wall-clock time would mean the first pass.
    if event.zone not in ("", "UTC") and not local.fold:
        return f"{name};TZID={event.zone}:{local:%Y%m%dT%H%M%S}"
    return f"{name}{';VALUE=DATE' if event.all_day else ''}:{_stamp(time, event)}"


def _stamp(time: datetime, event: Event) -> str:
    return f"{time:%Y%m%d}" if event.all_day else f"{time:%Y%m%dT%H%M%S}{'Z' if event.zone else ''}"


def _text(name: str, text: str) -> str:
    return f"{name}:{vText(text).to_ical().decode()}"


def _guest(name: str, person: Attendee) -> str:
    nameless = f"urn:uuid:{quote(person.person_id)}" if person.person_id else "invalid:nomail"
    address = f"mailto:{quote(person.email, safe='@+')}" if person.email else nameless
    # SCHEDULE-AGENT keeps a CalDAV server from mailing everyone about events that are only copied.
    details = {"CN": person.name, "SCHEDULE-AGENT": "CLIENT"}
    if name == "ATTENDEE":
        details["ROLE"] = "OPT-PARTICIPANT" if person.optional else "REQ-PARTICIPANT"
        details |= {"PARTSTAT": person.response.value, "X-RESPONSE-COMMENT": person.comment}
    parameters = Parameters({key: CONTROLS.sub(" ", x) for key, x in details.items() if x})
    return _folded(f"{name};{parameters.to_ical().decode()}:{address}")


def _folded(line: str) -> str:
    line = CONTROLS.sub(" ", line)
    if len(line) >= 75 or not line.isascii():
        line = Contentline(line).to_ical().decode()  # type: ignore[no-untyped-call]
    return line + "\r\n"
