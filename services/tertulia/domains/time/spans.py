"""The stretches of time that a constraint on moments allows."""

from collections.abc import Callable, Iterator
from datetime import date, datetime, time, timedelta, tzinfo
from functools import reduce
from typing import Any

from tertulia.dataflow import And, Compare, Constraint, Field, Not, Or
from tertulia.domains.time.values import (
    DAY,
    MIDNIGHT,
    DateRange,
    Interval,
    TimeRange,
    at,
    clock_at,
    local,
    seconds_of,
)

# The end is excluded, and a single moment lasts one TICK.
Span = tuple[datetime, datetime]
TICK = timedelta(seconds=1)
WHOLE_DAY = 0, 86400


def spans(
    constraint: Constraint[datetime], start: datetime, end: datetime, zone: tzinfo
) -> Iterator[Span]:
    """What it allows from `start` to `end`, in order, lazily, and cut at each midnight."""
    low, high = bounds(constraint, zone)
    start, end = max(start, low or start), min(end, high or end)
    day = local(start, zone).date()
    dawn = at(day, MIDNIGHT, zone)
    while dawn < end:
        dusk = at(day + DAY, MIDNIGHT, zone)
        yield from intersect(_on(constraint, day, (dawn, dusk), zone), [(start, end)])
        day, dawn = day + DAY, dusk


def bounds(
    constraint: Constraint[datetime], zone: tzinfo
) -> tuple[datetime | None, datetime | None]:
    """It allows nothing before the first, nor from the second on. None is an open end."""

    def leaf(part: Constraint[Any]) -> tuple[datetime | None, datetime | None]:
        match part:
            case Interval(start, end):
                return start, end
            case Compare(op, moment):
                low, high = _compared(op, moment, TICK)
                return low, high
            case Field("date", dates):
                first, last = date_bounds(dates)
                return (
                    at(first, MIDNIGHT, zone) if first else None,
                    at(last + DAY, MIDNIGHT, zone) if last else None,
                )
        return None, None

    return _hull(constraint, leaf)


def date_bounds(constraint: Constraint[date]) -> tuple[date | None, date | None]:
    """The first and the last day that it may allow."""

    def leaf(part: Constraint[Any]) -> tuple[date | None, date | None]:
        match part:
            case DateRange(first, last):
                return first, last
            case Compare(op, day):
                low, high = _compared(op, day, DAY)
                return low, high and high - DAY
        return None, None

    return _hull(constraint, leaf)


def clock_spans(constraint: Constraint[time]) -> list[tuple[int, int]]:
    """In seconds since midnight."""

    def leaf(part: Constraint[Any]) -> list[tuple[int, int]]:
        match part:
            case TimeRange(start, end):
                low, high = seconds_of(start), seconds_of(end)
                return [(low, high)] if low < high else unite([(0, high), (low, WHOLE_DAY[1])])
            case Compare(op, clock):
                first, stop = _compared(op, seconds_of(clock), 1)
                return unite([(first or 0, WHOLE_DAY[1] if stop is None else stop)])
        return [WHOLE_DAY]

    return _cover(constraint, WHOLE_DAY, leaf)


def unite[P: (int, datetime)](parts: list[tuple[P, P]]) -> list[tuple[P, P]]:
    merged: list[tuple[P, P]] = []
    for start, end in sorted(parts):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(merged[-1][1], end)
        elif start < end:
            merged.append((start, end))
    return merged


def intersect[P: (int, datetime)](
    one: list[tuple[P, P]], other: list[tuple[P, P]]
) -> list[tuple[P, P]]:
    shared = ((max(a, c), min(b, d)) for a, b in one for c, d in other)
    return [(start, end) for start, end in shared if start < end]


def gaps[P: (int, datetime)](taken: list[tuple[P, P]], within: tuple[P, P]) -> list[tuple[P, P]]:
    """What is left of a span. `taken` is in order, without overlaps."""
    starts = [within[0]] + [span[1] for span in taken]
    ends = [span[0] for span in taken] + [within[1]]
    return intersect(list(zip(starts, ends, strict=True)), [within])


def _on(constraint: Constraint[datetime], day: date, whole: Span, zone: tzinfo) -> list[Span]:
    def moment(seconds: int) -> datetime:
        return whole[1] if seconds == WHOLE_DAY[1] else at(day, clock_at(seconds), zone)

    def leaf(part: Constraint[Any]) -> list[Span]:
        match part:
            case Field("date", dates):
                return [whole] if dates.allows(day) else []
            case Field("time", times):
                return unite([(moment(low), moment(high)) for low, high in clock_spans(times)])
        low, high = bounds(part, zone)
        return intersect([(low or whole[0], high or whole[1])], [whole])

    return _cover(constraint, whole, leaf)


def _compared(op: str, value: Any, step: Any) -> tuple[Any, Any]:
    """The first value that a comparison allows, and the first beyond those."""
    low = None if op in ("<", "<=") else value + step if op == ">" else value
    high = None if op in (">", ">=") else value if op == "<" else value + step
    return low, high


def _cover[P: (int, datetime)](
    constraint: Constraint[Any],
    whole: tuple[P, P],
    leaf: Callable[[Constraint[Any]], list[tuple[P, P]]],
) -> list[tuple[P, P]]:
    match constraint:
        case And(parts):
            return reduce(intersect, (_cover(part, whole, leaf) for part in parts), [whole])
        case Or(parts):
            return unite([span for part in parts for span in _cover(part, whole, leaf)])
        case Not(inner):
            return gaps(_cover(inner, whole, leaf), whole)
    return leaf(constraint)


def _hull[T: (date, datetime)](
    constraint: Constraint[Any], leaf: Callable[[Constraint[Any]], tuple[T | None, T | None]]
) -> tuple[T | None, T | None]:
    if not isinstance(constraint, And | Or):
        return leaf(constraint)
    ends = [_hull(part, leaf) for part in constraint.parts]
    lows, highs = [low for low, _ in ends if low], [high for _, high in ends if high]
    if isinstance(constraint, And):
        return max(lows, default=None), min(highs, default=None)
    return (
        min(lows, default=None) if len(lows) == len(ends) else None,
        max(highs, default=None) if len(highs) == len(ends) else None,
    )
