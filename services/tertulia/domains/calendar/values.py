"""Events and proposals as the dialogue holds them: in local time, from the speaker's side."""

from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from enum import Enum
from typing import NewType

from tertulia.dataflow import Constraint, name_type
from tertulia.domains.agenda.events import Response, ShowAs
from tertulia.domains.contacts.recipients import Recipient
from tertulia.domains.time.spans import TICK
from tertulia.domains.time.values import DAY, Interval

name_type(Response, "ResponseStatusType")
name_type(ShowAs, "ShowAsStatus")

EventId = NewType("EventId", str)


class AttendeeType(Enum):
    REQUIRED = 1
    OPTIONAL = 2


@dataclass(frozen=True, slots=True)
class Attendee:
    recipient: Recipient
    response: Response = Response.NONE
    optional: bool = False


@dataclass(frozen=True, slots=True)
class Event:
    """One occurrence. `end` is excluded, so an all-day event ends at the next midnight."""

    id: EventId
    subject: str
    start: datetime
    end: datetime
    all_day: bool = False
    location: str = ""
    # Everyone on it but the speaker.
    attendees: tuple[Attendee, ...] = ()
    # The organizer, unless that is the speaker.
    host: Recipient | None = None
    show_as: ShowAs = ShowAs.BUSY
    response: Response = Response.ACCEPTED
    repeats: bool = False
    # Whether this is how it would be after a yes, rather than how it is.
    proposed: bool = field(default=False, compare=False)

    @property
    def duration(self) -> timedelta:
        """A whole day counts as 24 hours, even the one on which the clocks change."""
        if self.all_day:
            return self.last_day + DAY - self.start.date()
        return self.end - self.start

    @property
    def last_day(self) -> date:
        return max(self.start, self.end - TICK).date()

    @property
    def people(self) -> list[Recipient]:
        return [each.recipient for each in self.attendees]


@dataclass(frozen=True, slots=True)
class QueryEventResponse:
    asked: Constraint[Event]
    # The first few, by start.
    results: tuple[Event, ...]
    total: int
    # Whether counting stopped at `total`.
    more: bool = False
    # Whether nothing was coming up, so that the result is the latest match that is over.
    looked_back: bool = False


@dataclass(frozen=True, slots=True)
class Proposal:
    """An event as it will be, and as it was when this was proposed, if it existed."""

    item: Event
    before: Event | None = None
    # Whether a room was asked for, which nothing here can reserve.
    room: bool = False


class CreateCommitEvent(Proposal):
    pass


class UpdateCommitEvent(Proposal):
    pass


@dataclass(frozen=True, slots=True)
class DeleteCommitEvent:
    item: Event


@dataclass(frozen=True, slots=True)
class Written:
    """What a confirmed write did."""

    item: Event
    before: Event | None = None


class CreateEventResponse(Written):
    pass


class UpdateEventResponse(Written):
    pass


class DeleteEventResponse(Written):
    pass


@dataclass(frozen=True, slots=True)
class AttendanceResponse:
    """An answer to an invitation. It stays the same answer if the event changes meanwhile."""

    item: Event = field(compare=False)
    event_id: EventId
    response: Response
    comment: str
    send: bool


@dataclass(frozen=True, slots=True)
class ResponseStatus:
    response: Response


@dataclass(frozen=True, slots=True)
class Forwarding:
    item: Event = field(compare=False)
    event_id: EventId
    recipients: tuple[Recipient, ...]


@dataclass(frozen=True, slots=True)
class Availability:
    """All that it tells of other people is when they are free."""

    asked: Constraint[datetime]
    others: tuple[Recipient, ...]
    with_speaker: bool
    # The first few.
    free: tuple[Interval, ...]
    # Whether nobody has anything at all in the time that was asked about.
    clear: bool
    # Of the meeting that there has to be room for.
    length: timedelta


@dataclass(frozen=True, slots=True)
class FreeTime:
    """One that the agent has named, and that can be booked as "the first one"."""

    start: datetime
    length: timedelta
    others: tuple[Recipient, ...]


name_type(Availability, "EventCandidatesWithAndWithoutConflicts")
