"""The values of time. Dates, times, moments and durations are the standard library's.

A moment carries its UTC offset rather than its zone. Its date and time are then the local ones,
while differences and comparisons stay exact across a change of clocks, which they do not for two
moments that share a `ZoneInfo`.
"""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from enum import IntEnum
from functools import cache
from typing import NewType

from dateutil.relativedelta import relativedelta

from tertulia.dataflow import Constraint

DAY = timedelta(days=1)
HOUR = timedelta(hours=1)
MIDNIGHT = time()
NOON = time(12)


class DayOfWeek(IntEnum):
    Monday = 0
    Tuesday = 1
    Wednesday = 2
    Thursday = 3
    Friday = 4
    Saturday = 5
    Sunday = 6


class Month(IntEnum):
    January = 1
    February = 2
    March = 3
    April = 4
    May = 5
    June = 6
    July = 7
    August = 8
    September = 9
    October = 10
    November = 11
    December = 12


Day = NewType("Day", int)  # of the month
Year = NewType("Year", int)


@dataclass(frozen=True, slots=True)
class Period:
    """A stretch of the calendar. Unlike 24 hours, a day keeps the time on the clock."""

    days: int = 0
    months: int = 0

    def after(self, day: date) -> date:
        return day + relativedelta(days=self.days, months=self.months)

    def __neg__(self) -> Period:
        return Period(-self.days, -self.months)


@dataclass(frozen=True, slots=True)
class PeriodDuration:
    period: Period
    duration: timedelta


@dataclass(frozen=True, slots=True)
class DateRange(Constraint[date]):
    """Both ends are included. `name` is how to say it, such as "next week"."""

    first: date
    last: date
    name: str = ""

    def allows(self, value: date) -> bool:
        return self.first <= value <= self.last


@dataclass(frozen=True, slots=True)
class TimeRange(Constraint[time]):
    """`end` is excluded. If it is not later than `start`, the range runs through midnight."""

    start: time
    end: time
    name: str = ""
    # The time that it is around, if any.
    centre: time | None = None

    def allows(self, value: time) -> bool:
        if self.start < self.end:
            return self.start <= value < self.end
        return value >= self.start or value < self.end


@dataclass(frozen=True, slots=True)
class Interval(Constraint[datetime]):
    """Both ends are allowed, so an event may fill it exactly."""

    start: datetime
    end: datetime
    name: str = ""
    # The moment that it is around, if any.
    centre: datetime | None = None

    def allows(self, value: datetime) -> bool:
        return self.start <= value <= self.end


_offset = cache(timezone)


def local(instant: datetime, zone: tzinfo) -> datetime:
    # By way of UTC, or a time that the clocks skip would be left as it is.
    seen = instant.astimezone(UTC).astimezone(zone)
    return instant.astimezone(_offset(seen.utcoffset()))


def at(day: date, clock: time, zone: tzinfo) -> datetime:
    """A time that the clocks skip moves on by the gap. One that comes twice is the first."""
    return local(datetime.combine(day, clock, zone), zone)


def on_day(day: date, clock: time, zone: tzinfo) -> datetime:
    """As people mean it: "Friday at midnight" is the end of Friday."""
    return at(day + DAY if clock == MIDNIGHT else day, clock, zone)


def first_after(moment: datetime, clock: time, zone: tzinfo) -> datetime:
    day = local(moment, zone).date()
    same_day = at(day, clock, zone)
    return same_day if same_day > moment else at(day + DAY, clock, zone)


def last_before(moment: datetime, clock: time, zone: tzinfo) -> datetime:
    day = local(moment, zone).date()
    same_day = at(day, clock, zone)
    return same_day if same_day < moment else at(day - DAY, clock, zone)


def seconds_of(clock: time) -> int:
    return clock.hour * 3600 + clock.minute * 60 + clock.second


def clock_at(seconds: float) -> time:
    """Wraps around midnight."""
    minutes, second = divmod(round(seconds) % 86400, 60)
    return time(*divmod(minutes, 60), second)
