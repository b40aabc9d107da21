"""Lengths of time."""

from datetime import timedelta

from tertulia.dataflow import Question, function
from tertulia.domains.time.values import Period, PeriodDuration

MAX_DAYS = 36_600


def _limited(amount: float, days_each: float) -> float:
    if not abs(amount * days_each) <= MAX_DAYS:
        raise Question("That is more than a hundred years. How long did you mean?")
    return amount


@function
def toMinutes(minutes: float) -> timedelta:
    return timedelta(seconds=round(_limited(minutes, 1 / 1440) * 60))


@function
def toHours(hours: float) -> timedelta:
    return toMinutes(hours * 60)


@function
def toDays(days: float) -> Period:
    return Period(days=round(_limited(days, 1)))


@function
def toWeeks(weeks: float) -> Period:
    return toDays(weeks * 7)


@function
def toMonths(months: float) -> Period:
    whole, part = divmod(_limited(months, 30.5), 1)
    return Period(days=round(part * 30), months=int(whole))


@function
def toYears(years: float) -> Period:
    return toMonths(years * 12)


@function
def addDurations(x: timedelta, y: timedelta) -> timedelta:
    return x + y


@function
def subtractDurations(x: timedelta, y: timedelta) -> timedelta:
    return x - y


@function("PeriodDuration.apply")
def period_and_duration(
    period: Period | None = None, duration: timedelta | None = None
) -> PeriodDuration:
    return PeriodDuration(period or Period(), duration or timedelta())
