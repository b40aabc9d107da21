"""Turns a wish into the events that could be written: a new one, or a changed copy."""

from dataclasses import replace
from functools import partial
from typing import Any

from tertulia.dataflow import (
    Anything,
    Compare,
    Constraint,
    Context,
    Not,
    Or,
    Question,
    Refusal,
    listed,
)
from tertulia.dataflow.functions.basics import Size
from tertulia.domains.agenda.events import ShowAs
from tertulia.domains.calendar import timing
from tertulia.domains.calendar.conditions import HasAttendee
from tertulia.domains.calendar.desk import Desk
from tertulia.domains.calendar.values import Attendee, Event, EventId
from tertulia.domains.calendar.wishes import OPEN, Wish, pinned
from tertulia.domains.calendar.wording import free_people, title
from tertulia.domains.contacts.functions import from_address_book
from tertulia.domains.contacts.recipients import Recipient
from tertulia.domains.time.spans import Span, unite
from tertulia.domains.time.wording import say_when
from tertulia.mesh.events import new_id

MAX_TEXT = 500
THERE = "there"
NOTHING: Constraint[Any] = Not(Anything())


def solve(desk: Desk, wish: Wish, base: Event | None) -> list[Event]:
    """One event if the wish fixes its time, and otherwise a few at which everyone is free."""
    context = desk.context
    event = _details(desk, wish, base)
    if base and not timing.is_about_time(wish):
        return [event]
    all_day = timing.is_all_day(wish, base)
    if all_day:
        found = timing.whole_days(context, wish, base)
    elif named := timing.named_times(context, wish, base):
        found = [named]
    else:
        found = _free_times(desk, wish, event, base)
    if not found:
        raise Question("I can't find a day like that. Which day would you like?")
    return [replace(event, start=start, end=end, all_day=all_day) for start, end in found]


def invited(desk: Desk, wish: Wish, attendees: tuple[Attendee, ...] = ()) -> tuple[Attendee, ...]:
    parts = wish.parts("attendees")
    emptied = any(p == NOTHING or (isinstance(p, Size) and p.allows(())) for p in parts)
    alone = wish.value("isOneOnOne") and any(isinstance(part, HasAttendee) for part in parts)
    people = {} if emptied or alone else {each.recipient: each for each in attendees}
    for part in parts:
        match part:
            case HasAttendee(who, optional):
                person = _person(desk, who)
                known = people.get(person, Attendee(person))
                people[person] = known if optional is None else replace(known, optional=optional)
            case Or():
                raise Question("Which of them do you mean?")
    for part in parts:
        if isinstance(part, Not) and isinstance(part.constraint, HasAttendee):
            people = {k: each for k, each in people.items() if part.allows([each])}
    me = desk.context.person_id
    return tuple(each for each in people.values() if not me or each.recipient.person_id != me)


def _person(desk: Desk, who: Constraint[Recipient]) -> Recipient:
    found = [person] if (person := pinned(who)) else from_address_book(desk.context, who)
    if len(found) != 1:
        names = listed((each.name for each in found[:5]), "or")
        raise Question(f"Do you mean {names}?" if found else "Who do you mean?")
    return found[0]


def _details(desk: Desk, wish: Wish, base: Event | None) -> Event:
    """All but the times."""
    now = desk.context.now
    event = base or Event(EventId(new_id()), "", now, now)
    attendees = invited(desk, wish, event.attendees)
    if event.host and attendees != event.attendees:
        raise Refusal(
            f"Only {event.host.name}, who organizes {title(event)}, can change who is invited."
        )
    show_as = _chosen(wish, "showAs", event.show_as, [ShowAs.BUSY, ShowAs.FREE, *ShowAs])
    changed = replace(
        event,
        attendees=attendees,
        show_as=show_as,
        location=_meant(desk.context, _chosen(wish, "location", event.location, [""])),
    )
    subject = _chosen(wish, "subject", event.subject, [""])
    untitled = not subject and (not base or bool(base.subject))
    # A title that was made from the attendees does not go on naming someone who has left.
    outdated = subject == _plain_subject(event) and not {*event.people} <= {*changed.people}
    if untitled or (outdated and "subject" not in wish.fields):
        subject = _plain_subject(changed)
    return replace(changed, subject=subject, proposed=True)


def _meant(context: Context, location: str) -> str:
    """ "There" is the place that was spoken of last."""
    if location.casefold() != THERE:
        return location
    for place in context.mentioned("Place", "Somewhere", "LocationKeyphrase"):
        if (name := str(getattr(place, "name", place))).casefold() not in (THERE, ""):
            return name
    raise Question("Where do you mean?")


def _chosen(wish: Wish, name: str, current: Any, fallbacks: list[Any]) -> Any:
    """What the wish names. If it only rules out the current value, the first that it allows."""
    if (value := wish.value(name)) is not None:
        if len(value) > MAX_TEXT:
            raise Question("That's too long for a calendar. Can you give me a shorter name?")
        return value if name == "showAs" else str(value)
    for part in wish.parts(name):
        if part == NOTHING:
            return fallbacks[0]
        if isinstance(part, Not):
            ruled_out = pinned(part.constraint) if name != "showAs" else None
            unwanted = part.constraint if ruled_out is None else Compare("~=", ruled_out)
            if unwanted.allows(current):
                return next((each for each in fallbacks if part.allows(each)), current)
    return current


def _plain_subject(event: Event) -> str:
    if 0 < len(event.attendees) <= 3:
        return f"Meeting with {listed(each.name for each in event.people)}"
    if event.attendees:
        return "Meeting"
    return "Out of office" if event.show_as == ShowAs.OUT_OF_OFFICE else "Appointment"


def _free_times(desk: Desk, wish: Wish, event: Event, base: Event | None) -> list[Span]:
    context = desk.context
    needed = [each.recipient for each in event.attendees if not each.optional]
    taken = partial(desk.busy, others=needed, ignoring=event.id)
    left = [(base.start, base.end)] if base and wish.any_time else []
    found = timing.free_times(
        context, wish, base, lambda start, end: unite(taken(start, end) + left), event.subject
    )
    if found:
        return found
    asked = wish.start.constraint if wish.start else wish.end.constraint
    when = say_when(asked, context.now.date()) if asked != OPEN else "in the coming weeks"
    free = free_people(desk.visible(needed), with_speaker=True)
    raise Question(f"I can't find a time {when} when {free}. What other time would do?")
