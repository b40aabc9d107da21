"""Times at which people are free, at the hours that suit the occasion best."""

from collections.abc import Callable, Iterator
from datetime import datetime, time, timedelta

from tertulia.dataflow import (
    Anything,
    Compare,
    Constraint,
    Context,
    Field,
    Not,
    Question,
    both,
    conjuncts,
)
from tertulia.dataflow.constraints import words_of
from tertulia.domains.time.spans import TICK, Span, bounds, gaps, spans
from tertulia.domains.time.values import DAY, Interval, TimeRange, local
from tertulia.domains.time.wording import WEEKEND

Busy = Callable[[datetime, datetime], list[Span]]

USUAL_LENGTH = timedelta(minutes=30)
LENGTHS = {
    **dict.fromkeys(["lunch", "brunch"], timedelta(hours=1)),
    **dict.fromkeys(["dinner", "supper"], timedelta(minutes=90)),
    "party": timedelta(hours=2),
}
FINEST = timedelta(minutes=5)
LONGEST = 7 * DAY
# How far a search goes when the speaker names no last day, and when they do.
LOOK_AHEAD, MOST_AHEAD = 60 * DAY, 366 * DAY


def _between(start: int, end: int) -> Constraint[datetime]:
    return Field("time", TimeRange(time(start), time(end)))


OFFICE_HOURS = both(Field("date", Field("dayOfWeek", Not(WEEKEND))), _between(9, 17))
WAKING_HOURS = _between(9, 21), _between(8, 22)
OCCASIONS = {
    "breakfast": _between(8, 10),
    "brunch": _between(10, 13),
    "lunch": _between(12, 14),
    "dinner": _between(18, 21),
    "supper": _between(18, 21),
    "drinks": _between(17, 21),
    "party": _between(18, 22),
}


def usual_length(subject: str) -> timedelta:
    return max(
        (LENGTHS.get(word, USUAL_LENGTH) for word in words_of(subject)), default=USUAL_LENGTH
    )


def reach(context: Context, when: Constraint[datetime]) -> Span:
    """From the next quarter of an hour on, unless the whole of that time has passed."""
    low, high = bounds(when, context.zone)
    now = local(context.now, context.zone)
    if high and high <= now:
        return local(low or high - DAY, context.zone), high
    start = max(round_up(now, 3 * FINEST), low or now)
    return start, min(high, start + MOST_AHEAD) if high else start + LOOK_AHEAD


def openings(
    context: Context, when: Constraint[datetime], length: timedelta, busy: Busy, subject: str = ""
) -> Iterator[Iterator[Span]]:
    """The free stretches that are long enough, in order: first at the best hours, then at others.

    The night is offered only to someone who left no other choice.
    """
    if length > LONGEST:
        raise Question("That's too long for me to find a free time. When should it start?")
    within = reach(context, when)
    occasion = [OCCASIONS[word] for word in words_of(subject) if word in OCCASIONS][:1]
    suitable = False
    for hours in (*_centres(when), *occasion, OFFICE_HOURS, *WAKING_HOURS):
        if any(spans(both(when, hours), *within, context.zone)):
            suitable = True
            yield _free(context, both(when, hours), within, length, busy)
    if not suitable:
        for hours in _between(6, 0), Anything[datetime]():
            yield _free(context, both(when, hours), within, length, busy)


def starts_in(opening: Span, length: timedelta) -> Iterator[datetime]:
    """On the hour or the half hour, if that fits at all."""
    start, end = opening
    start = next((t for t in [round_up(start, USUAL_LENGTH)] if t + length <= end), start)
    while start + length <= end:
        yield start
        start += USUAL_LENGTH


def round_up(moment: datetime, step: timedelta) -> datetime:
    return moment + (moment.replace(minute=0, second=0, microsecond=0) - moment) % step


def _centres(when: Constraint[datetime]) -> Iterator[Constraint[datetime]]:
    """ "Around seven" is at seven, if that is free."""
    for part in conjuncts(when):
        match part:
            case Interval(centre=datetime() as centre):
                yield Compare("=", centre)
            case Field("time", TimeRange(centre=time() as clock)):
                yield Field("time", Compare("=", clock))


def _free(
    context: Context, when: Constraint[datetime], within: Span, length: timedelta, busy: Busy
) -> Iterator[Span]:
    for start, end in spans(when, *within, context.zone):
        start = start if end - start == TICK else round_up(start, FINEST)
        if start >= end:
            continue
        end = end.replace(second=0)
        if end - start < length:  # it cannot fit in, so it only has to start in time
            end = max(start, end - USUAL_LENGTH) + length
        for low, high in gaps(busy(start, end), (start, end)):
            if high - low >= length:
                yield local(low, context.zone), local(high, context.zone)
