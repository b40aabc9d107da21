"""The fields of an event, and the constraints that describe one."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from typing import NewType

from tertulia.dataflow import (
    Anything,
    Compare,
    Constraint,
    Context,
    Field,
    Not,
    Or,
    Question,
    at_start,
    both,
    constants,
    function,
    getter,
    merger,
)
from tertulia.domains.agenda.calendars import Agenda
from tertulia.domains.agenda.events import ShowAs
from tertulia.domains.calendar.conditions import AnyTime, During, HasAttendee, OrganizedBy, Room
from tertulia.domains.calendar.functions.writing import open_proposals
from tertulia.domains.calendar.values import (
    Attendee,
    AttendeeType,
    CreateCommitEvent,
    Event,
    EventId,
)
from tertulia.domains.calendar.wishes import Wish, pinned, revise
from tertulia.domains.contacts.functions import CurrentUser, toRecipient
from tertulia.domains.contacts.recipients import Person, Recipient
from tertulia.domains.places.values import LocationKeyphrase
from tertulia.domains.time.functions import clock
from tertulia.domains.time.functions.ranges import ends_of
from tertulia.domains.time.values import DAY, MIDNIGHT, Interval, Period, TimeRange, at
from tertulia.mesh.registry import Registry

EventSpec = NewType("EventSpec", Event)
Attendees = Constraint[Sequence[Attendee]]

constants(ShowAs)
constants(AttendeeType)


@at_start
def open_calendars(registry: Registry) -> None:
    registry.get(Agenda)


@getter("id")
def id_of(event: Event) -> EventId:
    return event.id


@getter("subject")
def subject_of(event: Event) -> str:
    return event.subject


@getter("start")
def start_of(event: Event) -> datetime:
    return event.start


@getter("end")
def end_of(event: Event) -> datetime:
    return event.end


@getter("duration")
def duration_of(event: Event) -> timedelta:
    return event.duration


@getter("location")
def location_of(event: Event) -> LocationKeyphrase | None:
    return LocationKeyphrase(event.location) if event.location else None


@getter("attendees")
def attendees_of(event: Event) -> Sequence[Attendee]:
    return event.attendees


@getter("showAs")
def status_of(event: Event) -> ShowAs:
    return event.show_as


@getter("isAllDay")
def is_all_day(event: Event) -> bool:
    return event.all_day


@getter("isOneOnOne")
def is_one_on_one(event: Event) -> bool:
    return len(event.attendees) == 1


@getter("recipient")
def recipient_of(attendee: Attendee) -> Recipient:
    return attendee.recipient


@function("Event.organizer")
def organizer_of(context: Context, obj: Event) -> Recipient:
    return obj.host or toRecipient(CurrentUser(context))


@function("Event.organizer_?")
def organized_by(context: Context, obj: Constraint[Recipient]) -> Constraint[Event]:
    return OrganizedBy(None if _is_speaker(context, pinned(obj)) else obj)


@function("ShowAsStatus.Unknown")
def unknown_status() -> ShowAs:
    raise Question(
        "It can show as busy, free, tentative, out of office or working elsewhere. Which one?"
    )


@function("CreateCommitEvent.data_?")
def proposing(obj: Constraint[EventSpec]) -> Constraint[CreateCommitEvent]:
    return Field("item", obj)


@function("EventSpec.start_?", "EventSpec.end_?")
def proposed_time(context: Context, obj: Constraint[datetime]) -> Constraint[EventSpec]:
    return Field(context.node.function.removeprefix("EventSpec.").removesuffix("_?"), obj)


@function("EventSpec.attendees_?")
def proposed_attendees(obj: Attendees) -> Constraint[EventSpec]:
    return Field("attendees", obj)


@merger(Event)
def revised(context: Context, old: Constraint[Event], new: Constraint[Event]) -> Constraint[Event]:
    zone = context.zone
    before, change = Wish.of(old, zone), Wish.of(new, zone)
    # "How about three?" is about the day that was just proposed.
    days = {each.item.start.date() for each in open_proposals(context)}
    if len(days) == 1 and change.start and not change.start.has_date and not before.start.day:
        before = replace(before, start=replace(before.start, dates=Compare("=", days.pop())))
    return revise(before, change, context.now.date(), zone).constraint(zone)


@function
def EventDuringRangeDateTime(
    context: Context, event: Constraint[Event], range: Constraint[datetime]
) -> Constraint[Event]:
    return both(event, During(range, context.zone.key))


@function
def EventDuringRange(
    context: Context, event: Constraint[Event], range: Constraint[date]
) -> Constraint[Event]:
    return EventDuringRangeDateTime(context, event, Field("date", range))


@function("EventDuringRangeTime", "EventOnDateWithTimeRange")
def during_hours(
    context: Context, event: Constraint[Event], time_range: Constraint[time]
) -> Constraint[Event]:
    return EventDuringRangeDateTime(context, event, Field("time", time_range))


@function
def EventOnDate(context: Context, date: date, event: Constraint[Event]) -> Constraint[Event]:
    return EventDuringRange(context, event, Compare("=", date))


@function
def EventOnDateTime(
    context: Context, date_time: datetime, event: Constraint[Event]
) -> Constraint[Event]:
    return EventDuringRangeDateTime(context, event, Compare("=", date_time))


@function
def EventAtTime(context: Context, event: Constraint[Event], time: time) -> Constraint[Event]:
    return during_hours(context, event, Compare("=", time))


@function
def EventOnDateAfterTime(
    context: Context, date: date, event: Constraint[Event], time: time
) -> Constraint[Event]:
    return EventDuringRangeDateTime(context, event, clock.OnDateAfterTime(date, time))


@function
def EventOnDateBeforeTime(
    context: Context, date: date, event: Constraint[Event], time: time
) -> Constraint[Event]:
    return EventDuringRangeDateTime(context, event, clock.OnDateBeforeTime(date, time))


@function
def EventOnDateFromTimeToTime(
    context: Context, date: date, event: Constraint[Event], time1: time, time2: time
) -> Constraint[Event]:
    if MIDNIGHT < time2 < time1:  # into the next day
        night = Interval(at(date, time1, context.zone), at(date + DAY, time2, context.zone))
        return EventDuringRangeDateTime(context, event, night)
    return during_hours(context, EventOnDate(context, date, event), TimeRange(time1, time2))


@function
def EventAfterDateTime(event: Constraint[Event], date_time: datetime) -> Constraint[Event]:
    return both(event, Field("start", Compare(">=", date_time)))


@function
def EventBeforeDateTime(date_time: datetime, event: Constraint[Event]) -> Constraint[Event]:
    return both(event, Field("start", Compare("<", date_time)))


@function
def EventForRestOfToday(context: Context, event: Constraint[Event]) -> Constraint[Event]:
    now = clock.Now(context)
    rest = Interval(now, at(now.date() + DAY, MIDNIGHT, context.zone), "for the rest of today")
    return EventDuringRangeDateTime(context, event, rest)


@function
def DateTimeAndConstraintBetweenEvents(event1: Event, event2: Event) -> Constraint[datetime]:
    first, second = sorted([event1, event2], key=start_of)
    return Interval(first.end, max(first.end, second.start))


@function
def EventBetweenEvents(
    context: Context, event: Constraint[Event], event1: Event, event2: Event
) -> Constraint[Event]:
    between = DateTimeAndConstraintBetweenEvents(event1, event2)
    return EventDuringRangeDateTime(context, event, between)


@function
def EventAllDayOnDate(context: Context, event: Constraint[Event], date: date) -> Constraint[Event]:
    return both(EventOnDate(context, date, event), Field("isAllDay", Compare("=", True)))


@function
def EventAllDayStartingDateForPeriod(
    context: Context, event: Constraint[Event], start_date: date, period: Period
) -> Constraint[Event]:
    days = max(DAY, period.after(start_date) - start_date)
    return both(
        EventAllDayOnDate(context, event, start_date), Field("duration", Compare("=", days))
    )


@function
def EventAllDayForDateRange(
    context: Context, event: Constraint[Event], date_range: Constraint[date]
) -> Constraint[Event]:
    first, last = ends_of(date_range)
    return EventAllDayStartingDateForPeriod(context, event, first, Period((last - first).days + 1))


@function
def EventSometimeOnDate(
    context: Context, date: date, event: Constraint[Event]
) -> Constraint[Event]:
    return both(EventOnDate(context, date, event), AnyTime())


@function
def EventRescheduled(event: Constraint[Event]) -> Constraint[Event]:
    return both(event, AnyTime())


@function
def roomRequest() -> Constraint[LocationKeyphrase]:
    return Room()


@function
def AttendeeListHasRecipient(context: Context, recipient: Recipient) -> Attendees:
    """The speaker is on all of their own events."""
    return Anything() if _is_speaker(context, recipient) else HasAttendee(Compare("=", recipient))


@function
def AttendeeListHasRecipientConstraint(recipient_constraint: Constraint[Recipient]) -> Attendees:
    return HasAttendee(recipient_constraint)


@function
def AttendeeListHasRecipientWithType(recipient: Recipient, type: AttendeeType) -> Attendees:
    return HasAttendee(Compare("=", recipient), type == AttendeeType.OPTIONAL)


@function
def AttendeeListExcludesRecipient(recipient: Constraint[Recipient]) -> Attendees:
    return Not(HasAttendee(recipient))


@function
def AttendeeListHasPeople(context: Context, people: Sequence[Person]) -> Attendees:
    if not people:
        raise Question("I don't know of anyone in that group. Who do you mean?")
    return both(*(AttendeeListHasRecipient(context, toRecipient(each)) for each in people))


@function
def AttendeeListHasPeopleAnyOf(context: Context, people: Sequence[Person]) -> Attendees:
    others = [toRecipient(each) for each in people if not _is_speaker(context, each)]
    return Or(tuple(AttendeeListHasRecipient(context, each) for each in others))


def _is_speaker(context: Context, person: Recipient | None) -> bool:
    return person is not None and bool(person.person_id) and person.person_id == context.person_id
