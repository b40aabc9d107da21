"""Solves a wish for the times of an event: the one that it names, or a few to choose from."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, time, timedelta
from itertools import islice, tee

from tertulia.dataflow import Compare, Context, Question, both, conjuncts
from tertulia.domains.calendar.openings import (
    MOST_AHEAD,
    USUAL_LENGTH,
    Busy,
    openings,
    reach,
    round_up,
    starts_in,
    usual_length,
)
from tertulia.domains.calendar.values import Event
from tertulia.domains.calendar.wishes import OPEN, When, Wish, days_of
from tertulia.domains.time.functions.clock import NextTime, adjustByDuration
from tertulia.domains.time.spans import TICK, Span, bounds, date_bounds, spans
from tertulia.domains.time.values import DAY, HOUR, MIDNIGHT, at, first_after, local, on_day

OPTIONS = 3
DAY_STARTS, DAY_ENDS = time(9), time(17)
ENDS_FIRST = "That would end before it starts. When should it end?"


def is_about_time(wish: Wish) -> bool:
    return bool(
        wish.start or wish.end or wish.any_time or {"duration", "isAllDay"} & {*wish.fields}
    )


def is_all_day(wish: Wish, base: Event | None) -> bool:
    if (asked := wish.value("isAllDay")) is not None:
        return bool(asked)
    length = wish.value("duration")
    if wish.start.has_time or wish.end.has_time or (length and length % DAY):
        return False
    return base.all_day if base else wish.end.has_date


def whole_days(context: Context, wish: Wish, base: Event | None) -> list[Span]:
    today, zone = context.now.date(), context.zone
    dates = days_of(wish.start, zone)
    if dates == OPEN and base:
        day = base.start.date()
        dates = Compare(">", max(day, today)) if wish.any_time else Compare("=", day)
    elif dates == OPEN and wish.end:
        dates = Compare("=", today)
    low, high = date_bounds(dates)
    low = low if low and high and high < today else max(today, low or today)
    days = (low + ahead * DAY for ahead in range(MOST_AHEAD.days))
    firsts = list(islice(filter(dates.allows, days), 1 if low == high else OPTIONS))
    length = wish.value("duration") or (base.duration if base else DAY)
    found = []
    for first in firsts:
        last = wish.end.day or date_bounds(wish.end.dates)[1]
        last = last or first + max(0, (length - TICK).days) * DAY
        if last < first:
            raise Question(ENDS_FIRST)
        found.append((at(first, MIDNIGHT, zone), at(last + DAY, MIDNIGHT, zone)))
    return found


def named_times(context: Context, wish: Wish, base: Event | None) -> Span | None:
    """The times, if the wish and the event as it is leave no choice. They may clash."""
    zone, length = context.zone, length_of(wish, base)
    if base and not base.all_day and not wish.start and not wish.any_time:
        end = _end(context, wish, base.start, length)
        # An end just before the start moves the event; it does not make it last until tomorrow.
        if base.start < end and (wish.end.has_date or not wish.end or end < base.end + 12 * HOUR):
            return base.start, end
    undated = not wish.start.has_date and not wish.end.has_date and "duration" not in wish.fields
    if base and base.all_day and base.duration > DAY and undated and not wish.any_time:
        # "The retreat starts at ten" leaves it its days.
        first, last = wish.start.clock, wish.end.clock
        if first or last:
            return at(base.start.date(), first or DAY_STARTS, zone), at(
                base.last_day, last or DAY_ENDS, zone
            )
    when = start_of(context, wish, base)
    start = when.moment(zone)
    if not start and when.clock is not None and not when.has_date:
        start = NextTime(context, when.clock)
    if not start:
        return None
    end = _end(context, wish, start, length)
    if end <= start and not (base and end == start):
        raise Question(ENDS_FIRST)
    return start, end


def free_times(
    context: Context, wish: Wish, base: Event | None, busy: Busy, subject: str
) -> list[Span]:
    """On the first day that has room or, for a run of days, one on each of the first few."""
    when, length = start_of(context, wish, base), length_of(wish, base)
    tries = [when] if when.times == wish.start.times else [when, replace(when, times=OPEN)]
    for each in tries:
        start, end = reach(context, each.constraint)
        spread = each.clock is not None or (end - start > DAY and all(date_bounds(each.dates)))
        for free in openings(context, each.constraint, length, busy, subject):
            free, again = tee(free)
            found = list(islice(_options(context, wish, free, length, spread), OPTIONS))
            if len(found) == 1 and spread:
                return list(islice(_options(context, wish, again, length, False), OPTIONS))
            if found:
                return found
    return []


def start_of(context: Context, wish: Wish, base: Event | None) -> When:
    """What is said of the start, with what follows from the end and from the event as it is."""
    start, end, zone = wish.start, wish.end, context.zone
    keeps_time = base is not None and not base.all_day and not wish.any_time
    if not start.has_time and end.clock is not None and not (keeps_time and start):
        if start.day and end.day and start.day < end.day:
            return replace(start, times=Compare("=", DAY_STARTS))
        length = length_of(wish, base)
        day = end.day or start.day or (base.start.date() if base and not start else None)
        if day:
            moment = end.moment(zone) or on_day(day, end.clock, zone)
            return When.of(Compare("=", moment - length), zone)
        return replace(start, times=Compare("=", adjustByDuration(end.clock, -length)))
    if base and not start.has_date:
        day = base.start.date()
        if start.clock is None:
            day = max(day, context.now.date())
        start = replace(start, dates=Compare(">=" if wish.any_time else "=", day))
    if base and keeps_time and not start.has_time:
        start = replace(start, times=Compare("=", base.start.time()))
    if not start.has_date and end.has_date and (high := bounds(end.constraint, zone)[1]):
        start = replace(start, moments=both(start.moments, Compare("<", high)))
    return start


def length_of(wish: Wish, base: Event | None) -> timedelta:
    usual = (
        base.duration if base and not base.all_day else usual_length(wish.value("subject") or "")
    )
    wanted = wish.fields.get("duration", OPEN)
    limits = [part.value for part in conjuncts(wanted) if isinstance(part, Compare)]
    if not limits:
        return usual
    near = (
        limit + step for step in (0 * HOUR, HOUR / 2, -HOUR / 4, -HOUR / 12) for limit in limits
    )
    for length in (usual, *near):
        if length >= HOUR / 60 and wanted.allows(length):
            return length
    raise Question("That leaves no time for it. How long should it be?")


def _end(context: Context, wish: Wish, start: datetime, length: timedelta) -> datetime:
    end, zone = wish.end, context.zone
    if moment := end.moment(zone):
        return moment
    if end.clock is not None:
        return first_after(start, end.clock, zone)
    usual = local(start + length, zone)
    if end.constraint.allows(usual):
        return usual
    if end.day and end.times == OPEN:
        return at(end.day, usual.time(), zone)
    for low, high in spans(end.constraint, start + TICK, start + MOST_AHEAD, zone):
        return local(round_up(low, USUAL_LENGTH) if low > usual else high, zone)
    raise Question(ENDS_FIRST)


def _options(
    context: Context, wish: Wish, free: Iterator[Span], length: timedelta, spread: bool
) -> Iterator[Span]:
    previous: datetime | None = None
    for opening in free:
        for start in starts_in(opening, length):
            start, end = local(start, context.zone), local(start + length, context.zone)
            if previous and start.date() != previous.date() and not spread:
                return
            if previous and start.date() == previous.date():
                if spread:
                    break
                if start < previous + max(HOUR, length):
                    continue
            if wish.end.clock is not None or wish.end.day:
                end = _end(context, wish, start, length)
            if start < end and wish.end.constraint.allows(end):
                previous = start
                yield start, end
