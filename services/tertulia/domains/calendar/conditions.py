"""The calendar's own kinds of constraint."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from zoneinfo import ZoneInfo

from tertulia.dataflow import Compare, Constraint, Field, conjuncts, resembles
from tertulia.domains.calendar.values import Attendee, Event
from tertulia.domains.contacts.recipients import Recipient
from tertulia.domains.places.values import LocationKeyphrase
from tertulia.domains.time.spans import TICK, spans


@dataclass(frozen=True)
class During(Constraint[Event]):
    """A search finds what overlaps that time. A new event starts in it."""

    when: Constraint[datetime]
    zone: str

    def allows(self, value: Event) -> bool:
        if value.all_day and self.by_the_clock:  # a birthday is not "my three o'clock"
            return False
        end = max(value.end, value.start + TICK)
        overlaps = spans(self.when, value.start, end, ZoneInfo(self.zone))
        return self.when.allows(value.start) or any(overlaps)

    @property
    def by_the_clock(self) -> bool:
        return any(
            (isinstance(part, Field) and part.name == "time")
            or (isinstance(part, Compare) and part.op == "=")
            for part in conjuncts(self.when)
        )


@dataclass(frozen=True)
class AnyTime(Constraint[Event]):
    """Any time but the one that the event has now."""

    def allows(self, value: Event) -> bool:
        return True


@dataclass(frozen=True)
class OrganizedBy(Constraint[Event]):
    # None is the speaker.
    who: Constraint[Recipient] | None

    def allows(self, value: Event) -> bool:
        if self.who is None or value.host is None:
            return self.who is None and value.host is None
        return self.who.allows(value.host)


@dataclass(frozen=True)
class HasAttendee(Constraint[Sequence[Attendee]]):
    who: Constraint[Recipient]
    # None leaves it open.
    optional: bool | None = None

    def allows(self, value: Sequence[Attendee]) -> bool:
        return any(
            self.who.allows(each.recipient) and self.optional in (None, each.optional)
            for each in value
        )


@dataclass(frozen=True)
class Room(Constraint[LocationKeyphrase]):
    def allows(self, value: LocationKeyphrase) -> bool:
        return resembles(value, "room")
