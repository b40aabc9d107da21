"""When people are free."""

from collections.abc import Sequence
from functools import partial
from itertools import groupby, islice

from tertulia.dataflow import (
    Compare,
    Constraint,
    Context,
    Node,
    Question,
    Refusal,
    Wordings,
    conversion,
    function,
    listed,
    reply,
    when_chosen,
)
from tertulia.domains.calendar.desk import UNRECOGNIZED, Desk
from tertulia.domains.calendar.functions.last_write import commit
from tertulia.domains.calendar.openings import Busy, openings, reach
from tertulia.domains.calendar.proposals import invited
from tertulia.domains.calendar.timing import OPTIONS, length_of, named_times
from tertulia.domains.calendar.values import (
    Attendee,
    Availability,
    CreateCommitEvent,
    Event,
    EventId,
    FreeTime,
)
from tertulia.domains.calendar.wishes import Wish
from tertulia.domains.calendar.wording import free_people, names, opening, subject_and_verb
from tertulia.domains.time.spans import bounds, spans
from tertulia.domains.time.values import Interval
from tertulia.domains.time.wording import say_span, say_when, time_pair


@function
def RecipientAvailability(
    context: Context, event_constraint: Constraint[Event], including_me: bool
) -> Availability:
    desk, wish = Desk(context), Wish.of(event_constraint, context.zone)
    others = tuple(each.recipient for each in invited(desk, wish))
    if others and not context.person_id:
        raise Refusal(UNRECOGNIZED)
    desk.require_readable()
    with_speaker = including_me or not others
    busy: Busy = partial(desk.busy if with_speaker else desk.others_busy, others=others)
    if named := named_times(context, wish, None):
        start, end = named
        exact = Interval(start, end) if wish.end or wish.value("duration") else Compare("=", start)
        clear = not busy(start, end)
        whole = (Interval(start, end),) * clear
        return Availability(exact, others, with_speaker, whole, clear, end - start)
    when, length = wish.start.constraint, length_of(wish, None)
    found = (list(islice(each, OPTIONS)) for each in openings(context, when, length, busy))
    free = tuple(Interval(*span) for span in next(filter(None, found), []))
    allowed = spans(when, *reach(context, when), context.zone)
    limited = bounds(when, context.zone)[1] is not None
    clear = bool(free) and limited and not any(busy(*span) for span in allowed)
    return Availability(when, others, with_speaker, free, clear, length)


@function
def IsFree(event_candidates: Availability) -> bool:
    """Whether there is room for a meeting."""
    return bool(event_candidates.free)


@function
def IsBusy(event_candidates: Availability) -> bool:
    """Whether there is anything at all."""
    return not event_candidates.clear


@conversion
def as_meeting(context: Context, free: FreeTime) -> CreateCommitEvent:
    """It has no id until it has been proposed."""
    guests = tuple(map(Attendee, free.others))
    end = free.start + free.length
    return CreateCommitEvent(Event(EventId(""), "", free.start, end, attendees=guests))


@when_chosen(FreeTime)
def propose_meeting(context: Context, free: FreeTime) -> Node:
    return commit(as_meeting(context, free))


@reply(Availability)
def tell_free_times(context: Context, node: Node) -> Wordings:
    found: Availability = node.value
    if not found.free:
        raise Question(f"{opening(_verdict(context, found))} What other time would do?")
    return opening(_verdict(context, found))


@reply("IsFree", "IsBusy")
def tell_whether_free(context: Context, node: Node) -> Wordings:
    found: Availability = node.inputs[0].value
    verdict = _verdict(context, found)
    if _knows_nobody(context, found):
        return verdict
    limited = bounds(found.asked, context.zone)[1] or node.function == "IsBusy"
    if found.free and not found.clear and limited:
        return f"Part of the time. {opening(verdict)}"
    return f"{'Yes' if node.value else 'No'}, {verdict}"


def _knows_nobody(context: Context, found: Availability) -> bool:
    return not found.with_speaker and not Desk(context).visible(found.others)


def _verdict(context: Context, found: Availability) -> str:
    when = say_when(found.asked, context.now.date()) or "in the coming weeks"
    free = free_people(found.others, found.with_speaker)
    if not found.free:
        if len(found.others) + found.with_speaker > 1:
            return f"there's no time {when} when {free}."
        return f"{subject_and_verb(found.others, found.with_speaker)} busy {when}."
    context.offer([each.start for each in found.free], "start")
    context.offer([FreeTime(each.start, found.length, found.others) for each in found.free])
    times = when if found.clear else _stretches(context, found.free)
    known = Desk(context).visible(found.others)
    if not (unknown := [each for each in found.others if each not in known]):
        return f"{free} {times}."
    if _knows_nobody(context, found):
        return f"I have no calendar for {names(unknown)}. As far as I know, {free} {times}."
    free = free_people(known, found.with_speaker)
    return f"{free} {times}. I have no calendar for {names(unknown)}, though."


def _stretches(context: Context, free: Sequence[Interval]) -> str:
    """ "today from 1 to 2 PM and from 3 to 5 PM, and tomorrow from 9 AM to noon"."""
    days = []
    for _, (first, *rest) in groupby(free, lambda each: each.start.date()):
        later = (f"from {time_pair(each.start.time(), each.end.time(), 'to')}" for each in rest)
        days.append(listed([say_span(first.start, first.end, context.now.date()), *later]))
    return listed(days) if len(days) == len(free) else ", and ".join(days)
