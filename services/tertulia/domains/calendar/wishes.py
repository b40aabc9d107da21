"""An event constraint taken apart by what it speaks of, and how a revision changes it."""

from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from tertulia.dataflow import Anything, Compare, Constraint, Field, Not, both, conjuncts, resembles
from tertulia.domains.calendar.conditions import AnyTime, During, HasAttendee, Room
from tertulia.domains.calendar.values import Event
from tertulia.domains.time.spans import TICK, bounds, clock_spans, date_bounds
from tertulia.domains.time.values import (
    DAY,
    MIDNIGHT,
    DateRange,
    first_after,
    local,
    on_day,
    seconds_of,
)

OPEN: Constraint[Any] = Anything()


def pinned(constraint: Constraint[Any]) -> Any:
    """The one value that a constraint names, or None."""
    exact = (p for p in conjuncts(constraint) if isinstance(p, Compare) and p.op in ("=", "~="))
    return next((part.value for part in exact), None)


@dataclass(frozen=True)
class When:
    """A constraint on a moment. One that names it exactly fills in the date and the time too."""

    dates: Constraint[date] = OPEN
    times: Constraint[time] = OPEN
    moments: Constraint[datetime] = OPEN

    @classmethod
    def of(cls, constraint: Constraint[datetime], zone: ZoneInfo) -> When:
        fields, rest = _by_field(conjuncts(constraint))
        if moment := pinned(constraint):
            moment = local(moment, zone)
            if (day := pinned(fields.get("date", OPEN))) and day != moment.date():
                moment = on_day(day, moment.time(), zone)  # "at three", and "on Friday"
            day = moment.date() - DAY if moment.time() == MIDNIGHT else moment.date()
            return cls(Compare("=", day), Compare("=", moment.time()), Compare("=", moment))
        return cls(fields.get("date", OPEN), fields.get("time", OPEN), both(*rest))

    def __bool__(self) -> bool:
        return self != When()

    @property
    def constraint(self) -> Constraint[datetime]:
        if pinned(self.moments):
            return self.moments
        fields: list[Field[datetime]] = [Field("date", self.dates), Field("time", self.times)]
        return both(*(each for each in fields if each.constraint != OPEN), self.moments)

    @property
    def day(self) -> date | None:
        day: date | None = pinned(self.dates)
        return day

    @property
    def clock(self) -> time | None:
        clock: time | None = pinned(self.times)
        return clock

    @property
    def has_date(self) -> bool:
        return self.dates != OPEN or self.moments != OPEN

    @property
    def has_time(self) -> bool:
        return self.times != OPEN or self.moments != OPEN

    def moment(self, zone: ZoneInfo) -> datetime | None:
        exact: datetime | None = pinned(self.moments)
        if exact or self.day is None or self.clock is None:
            return exact
        return on_day(self.day, self.clock, zone)


@dataclass(frozen=True)
class Wish:
    start: When = When()
    end: When = When()
    # Whether an event that merely runs into the time of `start` counts too.
    overlap: bool = False
    # By their names in Lispress.
    fields: dict[str, Constraint[Any]] = field(default_factory=dict)
    rest: tuple[Constraint[Event], ...] = ()

    @classmethod
    def of(cls, constraint: Constraint[Event], zone: ZoneInfo) -> Wish:
        fields, rest = _by_field(conjuncts(constraint))
        during = [part.when for part in rest if isinstance(part, During)]
        starts = fields.pop("start", OPEN)
        return cls(
            When.of(both(*during, starts), zone),
            When.of(fields.pop("end", OPEN), zone),
            bool(during) and starts == OPEN,
            fields,
            tuple(part for part in rest if not isinstance(part, During)),
        )

    def constraint(self, zone: ZoneInfo) -> Constraint[Event]:
        parts: list[Constraint[Event]] = [Field(*pair) for pair in self.fields.items()]
        if self.start:
            when = self.start.constraint
            parts.append(During(when, zone.key) if self.overlap else Field("start", when))
        if self.end:
            parts.append(Field("end", self.end.constraint))
        return both(*parts, *self.rest)

    def value(self, name: str) -> Any:
        return pinned(self.fields.get(name, OPEN))

    def parts(self, name: str) -> list[Constraint[Any]]:
        return conjuncts(self.fields.get(name, OPEN))

    @property
    def any_time(self) -> bool:
        return AnyTime() in self.rest


def revise(old: Wish, new: Wish, today: date, zone: ZoneInfo) -> Wish:
    """Keeps all of `old` that `new` does not contradict."""
    fields, start, end = dict(old.fields), old.start, old.end
    if new.start and (length := _length(old, zone)):  # moving the start keeps the length
        fields["duration"], end = Compare("=", length), When()
    elif new.start.has_date and end.has_date:
        end = When(times=end.times)
    if "duration" in new.fields:
        end = When()
    if new.end:
        fields.pop("duration", None)
    length = new.value("duration")
    if old.value("isAllDay") and (new.start.has_time or new.end.has_time or _hours(length)):
        del fields["isAllDay"]
        fields.pop("duration", None)
    if new.value("isAllDay"):
        start, end = When(days_of(start, zone)), When(end.dates)
        if _hours(pinned(fields.get("duration", OPEN))):
            del fields["duration"]
    if new.any_time:
        start, end = When(days_of(start, zone)), When()
    for name, constraint in new.fields.items():
        fields[name] = _revise_field(name, fields.get(name, OPEN), constraint)
    return Wish(
        _revise_when(start, new.start, today, zone),
        _revise_when(end, new.end, today, zone),
        new.overlap if new.start else old.overlap,
        fields,
        tuple(conjuncts(both(*new.rest, *old.rest))),
    )


def _hours(length: timedelta | None) -> bool:
    return length is not None and bool(length % DAY)


def _length(wish: Wish, zone: ZoneInfo) -> timedelta | None:
    start, end = wish.start.moment(zone), wish.end.moment(zone)
    if start and not end and wish.end.clock is not None:
        end = first_after(start, wish.end.clock, zone)
    if start and end:
        return end - start if start < end else None
    if wish.start.clock is not None and wish.end.clock is not None:
        return timedelta(seconds=seconds_of(wish.end.clock) - seconds_of(wish.start.clock)) % DAY
    return None


def days_of(when: When, zone: ZoneInfo) -> Constraint[date]:
    """What is left of it once the time of day no longer matters."""
    if when.dates != OPEN or when.moments == OPEN:
        return when.dates
    low, high = bounds(when.moments, zone)
    first, last = (each and local(each, zone).date() for each in (low, high and high - TICK))
    if first and last and first < last:
        return DateRange(first, last)
    return Compare("=", day) if (day := first or last) else OPEN


def _revise_when(old: When, new: When, today: date, zone: ZoneInfo) -> When:
    if not new:
        return old
    if new.moments != OPEN:
        return new
    dates, times = days_of(old, zone), old.times
    if new.dates != OPEN:
        narrowed_days = dates if pinned(dates) else both(dates, new.dates)
        dates = narrowed_days if _narrows(dates, new.dates, today) else new.dates
    if new.times != OPEN:
        one_sided = isinstance(new.times, Not) or getattr(new.times, "op", "=") != "="
        narrowed = both(times, new.times)
        times = narrowed if one_sided and clock_spans(narrowed) else new.times
    return When(dates, times)


def _narrows(old: Constraint[date], new: Constraint[date], today: date) -> bool:
    """ "A Tuesday" narrows "next week", and so does the reverse. "In April" replaces it."""
    if pinned(new) or (all(date_bounds(old)) and all(date_bounds(new))):
        return False
    together = both(old, new)
    first = max(today, date_bounds(together)[0] or today)
    return any(together.allows(first + ahead * DAY) for ahead in range(62))


def _revise_field(name: str, old: Constraint[Any], new: Constraint[Any]) -> Constraint[Any]:
    if name == "location" and new == Room():
        return both(old, new)
    ruled_out = pinned(new.constraint) if isinstance(new, Not) else None
    if ruled_out and (kept := pinned(old)) and not resembles(kept, ruled_out):
        return old
    if name != "attendees" or not all(map(_names_someone, conjuncts(new))):
        return new
    # Invitations add up, whereas "what about with Bob?" is another search.
    before = [part for part in conjuncts(old) if _names_someone(part, invited=True)]
    others = (p for p in before if not any(_same_person(p, each) for each in conjuncts(new)))
    return both(*others, new)


def _whom(part: Constraint[Any]) -> Constraint[Any] | None:
    part = part.constraint if isinstance(part, Not) else part
    return part.who if isinstance(part, HasAttendee) else None


def _names_someone(part: Constraint[Any], invited: bool = False) -> bool:
    who = _whom(part)
    return who is not None and (not invited or isinstance(part, Not) or pinned(who) is not None)


def _same_person(one: Constraint[Any], other: Constraint[Any]) -> bool:
    first, second = _whom(one) or OPEN, _whom(other) or OPEN
    return any(pinned(a) and b.allows(pinned(a)) for a, b in ((first, second), (second, first)))


def _by_field(
    parts: list[Constraint[Any]],
) -> tuple[dict[str, Constraint[Any]], list[Constraint[Any]]]:
    fields: dict[str, Constraint[Any]] = {}
    for part in parts:
        if isinstance(part, Field):
            fields[part.name] = both(fields.get(part.name, OPEN), part.constraint)
    return fields, [part for part in parts if not isinstance(part, Field)]
