"""Single days. "Next" includes today for a day of the month, but not for a day of the week."""

from calendar import monthrange
from collections.abc import Iterator
from datetime import date, timedelta

from tertulia.dataflow import Context, Question, constants, function, getter
from tertulia.domains.time.values import DAY, Day, DayOfWeek, Month, Period, Year
from tertulia.domains.time.wording import nth

YEARS = range(1900, 2200)

constants(DayOfWeek, qualified=False)
constants(Month, qualified=False)


def calendar_date(year: int, month: int, day: int) -> date:
    if year not in YEARS:
        raise Question(f"I only know the years {YEARS[0]} to {YEARS[-1]}. Which did you mean?")
    if not 1 <= day <= monthrange(year, month)[1]:
        raise Question(f"{Month(month).name} {year} has no {nth(day)}. Which day did you mean?")
    return date(year, month, day)


def _recurrences(origin: date, day: int, month: Month | None, step: int) -> Iterator[date]:
    """The dates with this day, and this month if one is given, from `origin` on or back."""
    for offset in range(0, 97 * step, step):  # February 29th can be eight years away
        year, index = divmod(origin.year * 12 + origin.month - 1 + offset, 12)
        if month in (None, index + 1) and 1 <= day <= monthrange(year, index + 1)[1]:
            found = date(year, index + 1, day)
            if (found - origin).days * step >= 0:
                yield found
    raise Question(
        f"{month.name if month else 'A month'} has no {nth(day)}. Which day did you mean?"
    )


def _closest(origin: date, day: int, month: Month | None) -> date:
    either_way = (next(_recurrences(origin, day, month, step)) for step in (1, -1))
    return min(either_way, key=lambda found: abs(found - origin))


@function
def Today(context: Context) -> date:
    return context.now.date()


@function
def Tomorrow(context: Context) -> date:
    return context.now.date() + DAY


@function
def Yesterday(context: Context) -> date:
    return context.now.date() - DAY


@function
def NextDOW(context: Context, dow: DayOfWeek) -> date:
    return nextDayOfWeek(context.now.date(), dow)


@function
def nextDayOfWeek(date: date, day: DayOfWeek) -> date:
    return date + timedelta((day - date.weekday() - 1) % 7 + 1)


@function
def previousDayOfWeek(date: date, day: DayOfWeek) -> date:
    return date - timedelta((date.weekday() - day - 1) % 7 + 1)


@function
def ClosestDayOfWeek(context: Context, date: date, dow: DayOfWeek) -> date:
    """Moving Tuesday's lunch "to Saturday" never means a Saturday that has gone by."""
    closest = date + timedelta((dow - date.weekday() + 3) % 7 - 3)
    return closest + 7 * DAY if closest < context.now.date() <= date else closest


@function
def MD(context: Context, day: int, month: Month) -> date:
    return nextMonthDay(context.now.date(), month, day)


@function
def MDY(day: int, month: Month, year: Year) -> date:
    return calendar_date(full_year(year), month, day)


@function
def nextMonthDay(date: date, month: Month, day: int) -> date:
    return next(_recurrences(date, day, month, 1))


@function
def previousMonthDay(date: date, month: Month, day: int) -> date:
    return next(_recurrences(date - DAY, day, month, -1))


@function
def nextDayOfMonth(date: date, day: int) -> date:
    return next(_recurrences(date, day, None, 1))


@function
def previousDayOfMonth(date: date, day: int) -> date:
    return next(_recurrences(date - DAY, day, None, -1))


@function
def ClosestDay(context: Context, date: date, day: Day) -> date:
    closest = _closest(date, day, None)
    return nextDayOfMonth(date, day) if closest < context.now.date() <= date else closest


@function
def ClosestMonthDayToDate(day: Day, month: Month, date: date) -> date:
    return _closest(date, day, month)


@function
def LastDayOfMonth(context: Context, month: Month) -> date:
    year = coming_year(context.now.date(), month)
    return date(year, month, monthrange(year, month)[1])


@function
def adjustByPeriod(date: date, period: Period) -> date:
    return calendar_date(*period.after(date).timetuple()[:3])


@function
def PeriodBeforeDate(date: date, period: Period) -> date:
    return adjustByPeriod(date, -period)


@function
def NextMonth(context: Context) -> Month:
    return Month(context.now.date().month % 12 + 1)


@function
def toMonth(month: int) -> Month:
    if not 1 <= month <= 12:
        raise Question(f"A year has no {nth(month)} month. Which did you mean?")
    return Month(month)


@function
def NextYear(context: Context) -> Year:
    return Year(context.now.date().year + 1)


@function
def LastYear(context: Context) -> Year:
    return Year(context.now.date().year - 1)


@function("Day.apply")
def day_numbered(value: int) -> Day:
    return Day(value)


@function("Year.apply")
def year_numbered(value: int) -> Year:
    return Year(value)


@getter("dayOfWeek")
def weekday_of(day: date) -> DayOfWeek:
    return DayOfWeek(day.weekday())


@getter("day")
def day_of(day: date) -> Day:
    return Day(day.day)


@getter("month")
def month_of(day: date) -> Month:
    return Month(day.month)


@getter("year")
def year_of(day: date) -> Year:
    return Year(day.year)


def coming_year(today: date, month: Month) -> int:
    """The year in which a month next comes, or still runs."""
    return today.year + (month < today.month)


def full_year(year: Year) -> int:
    return year + 2000 if 0 <= year < 100 else year
