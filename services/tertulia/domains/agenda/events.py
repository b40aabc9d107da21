"""An event as it is stored, and as one occurrence of it is seen."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta, tzinfo
from enum import StrEnum
from typing import NamedTuple
from zoneinfo import ZoneInfo

from tertulia.domains.agenda.recurrence import Recurrence


class Response(StrEnum):
    NONE = "NEEDS-ACTION"
    ACCEPTED = "ACCEPTED"
    TENTATIVE = "TENTATIVE"
    DECLINED = "DECLINED"


class ShowAs(StrEnum):
    BUSY = "BUSY"
    FREE = "FREE"
    TENTATIVE = "TENTATIVE"
    OUT_OF_OFFICE = "OOF"
    WORKING_ELSEWHERE = "WORKINGELSEWHERE"


class Attendee(NamedTuple):
    person_id: str  # empty for someone who is known from this invitation only
    name: str
    email: str = ""
    response: Response = Response.NONE
    optional: bool = False
    comment: str = ""


@dataclass(frozen=True, slots=True)
class Event:
    """`start` and `end` are in UTC, and `end` is exclusive.

    A stored event without a zone floats, as every all-day event does: its times are wall-clock
    times marked as UTC. A calendar hands out occurrences only, with true instants.
    """

    uid: str
    subject: str
    start: datetime
    end: datetime
    zone: str = ""
    all_day: bool = False
    location: str = ""
    description: str = ""
    organizer: Attendee | None = None
    attendees: tuple[Attendee, ...] = ()  # may or may not include the organizer
    show_as: ShowAs = ShowAs.BUSY
    recurrence: Recurrence | None = None
    # For one occurrence of a series, the stored start that the series gave it.
    instance: datetime | None = None
    # Reminders and other iCalendar lines that are only passed on.
    extras: str = ""

    @property
    def id(self) -> str:
        """Names one occurrence, and stays the same when it is moved."""
        return f"{self.uid}@{self.instance.timestamp():.0f}" if self.instance else self.uid

    @property
    def people(self) -> tuple[Attendee, ...]:
        """The attendees and the organizer, who is listed once."""
        organizer = self.organizer
        if organizer is None or any(same_person(organizer, each) for each in self.attendees):
            return self.attendees
        return (organizer, *self.attendees)

    def response_of(self, person_id: str) -> Response:
        """An event that is simply in someone's calendar counts as accepted by them."""
        own = (each.response for each in self.attendees if each.person_id == person_id)
        return next(own, Response.ACCEPTED)

    def blocks(self, person_id: str) -> bool:
        free = self.show_as in (ShowAs.FREE, ShowAs.WORKING_ELSEWHERE)
        return not free and self.response_of(person_id) != Response.DECLINED

    @property
    def clock(self) -> tzinfo:
        """The zone in which the stored times repeat."""
        return ZoneInfo(self.zone) if self.zone else UTC

    def seen_from(self, zone: tzinfo) -> Event:
        if self.zone:
            return self
        start, end = (time.replace(tzinfo=zone).astimezone(UTC) for time in (self.start, self.end))
        return replace(self, start=start, end=end)

    def as_stored(self, zone: tzinfo) -> Event:
        """The reverse of `seen_from`. A timed event that is written to stops floating."""
        if not self.all_day:
            start, end = self.start.astimezone(UTC), self.end.astimezone(UTC)
            return replace(self, start=start, end=end, zone=self.zone or str(zone))
        first = self.start.astimezone(zone).date()
        last = max(first, (self.end - timedelta(seconds=1)).astimezone(zone).date())
        start, end = (datetime(day.year, day.month, day.day, tzinfo=UTC) for day in (first, last))
        return replace(self, start=start, end=end + timedelta(days=1), zone="")

    def at(self, start: datetime) -> Event:
        """The occurrence of this series that begins at a stored time."""
        # Spelled out, because `replace` would take most of the time of expanding a series.
        return Event(
            self.uid,
            self.subject,
            start,
            start + (self.end - self.start),
            self.zone,
            self.all_day,
            self.location,
            self.description,
            self.organizer,
            self.attendees,
            self.show_as,
            self.recurrence,
            start,
            self.extras,
        )


# All that one calendar stores under one uid: a lone event, or a series and its changed occurrences.
Entry = Sequence[Event]


def same_person(one: Attendee, other: Attendee) -> bool:
    return (one.person_id or one.email or one.name) == (
        other.person_id or other.email or other.name
    )


def series_of(entry: Entry) -> Event | None:
    return next((event for event in entry if event.recurrence and not event.instance), None)


def repeats(entry: Entry, start: datetime, end: datetime) -> Iterator[Event]:
    """The unchanged occurrences of a series that touch a span of stored time."""
    series = series_of(entry)
    if series and series.recurrence:
        changed = {event.instance for event in entry}
        first = series.start.astimezone(series.clock)
        for time in series.recurrence.starts(first, start - (series.end - series.start), end):
            if time not in changed:
                yield series.at(time)


def occurrence(entry: Entry, instance: datetime | None) -> Event | None:
    """In stored time. With no instance, the lone event or the series as a whole."""
    for event in entry:
        if event.instance == instance:
            return event
    nearby = repeats(entry, instance, instance) if instance else ()
    return next((event for event in nearby if event.instance == instance), None)


def with_event(entry: Entry, event: Event) -> Entry:
    return [*(each for each in entry if each.instance != event.instance), event]


def without_event(entry: Entry, event: Event) -> Entry:
    if event.instance is None:
        return []
    rest = [each for each in entry if each.instance != event.instance]
    series = series_of(entry)
    if series is None or series.recurrence is None:
        return rest
    recurrence = replace(series.recurrence, skipped=series.recurrence.skipped | {event.instance})
    return with_event(rest, replace(series, recurrence=recurrence))
