"""Runs of days: weeks, weekends, months, seasons and years. A week starts on Sunday."""

from datetime import date, timedelta

from tertulia.dataflow import Compare, Constraint, Context, Not, Question, function, ordinal
from tertulia.domains.time.functions.dates import calendar_date, coming_year, full_year
from tertulia.domains.time.spans import date_bounds
from tertulia.domains.time.values import DAY, DateRange, DayOfWeek, Month, Period, Year
from tertulia.domains.time.wording import WEEKEND, say_period

WEEK = timedelta(weeks=1)


def ends_of(dates: Constraint[date]) -> tuple[date, date]:
    first, last = date_bounds(dates)
    if first is None or last is None or last < first:
        raise Question("From which day to which?")
    return first, last


def _week(day: date, name: str = "") -> DateRange:
    sunday = day - timedelta((day.weekday() + 1) % 7)
    return DateRange(sunday, sunday + 6 * DAY, name)


def _weekend(day: date, name: str = "") -> DateRange:
    """The one that this day is in, or else the one after it."""
    saturday = day + timedelta(DayOfWeek.Saturday - day.weekday())
    return DateRange(saturday, saturday + DAY, name)


def _months(year: int, month: int, months: int, name: str) -> DateRange:
    first = calendar_date(year, month, 1)
    return DateRange(first, Period(months=months).after(first) - DAY, name)


def _month(today: date, month: Month) -> DateRange:
    return _months(coming_year(today, month), month, 1, f"in {month.name}")


def _season(today: date, month: Month, name: str) -> DateRange:
    years = (_months(today.year + ahead, month, 3, f"in the {name}") for ahead in (-1, 0, 1))
    return next(season for season in years if season.last >= today)


def _within(days: DateRange, month: DateRange, number: int, unit: str) -> DateRange:
    if number < 1 or not (month.allows(days.first) or month.allows(days.last)):
        raise Question(f"There is no {ordinal(number)} {unit} {month.name}. Which did you mean?")
    return days


@function
def ThisWeek(context: Context) -> Constraint[date]:
    return _week(context.now.date(), "this week")


@function
def NextWeekList(context: Context) -> Constraint[date]:
    return _week(context.now.date() + WEEK, "next week")


@function
def LastWeekNew(context: Context) -> Constraint[date]:
    return _week(context.now.date() - WEEK, "last week")


@function
def WeekOfDateNew(date: date) -> Constraint[date]:
    return _week(date)


@function
def ThisWeekend(context: Context) -> Constraint[date]:
    return _weekend(context.now.date(), "this weekend")


@function
def NextWeekend(context: Context) -> Constraint[date]:
    return _weekend(context.now.date() + WEEK, "next weekend")


@function
def WeekendOfDate(date: date) -> Constraint[date]:
    return _weekend(date)


@function
def WeekendOfMonth(context: Context, num: int, month: Month) -> Constraint[date]:
    days = _month(context.now.date(), month)
    first_saturday = DowOfWeekNew(DayOfWeek.Saturday, days)
    return _within(_weekend(first_saturday + min(num - 1, 5) * WEEK), days, num, "weekend")


@function
def LastWeekendOfMonth(context: Context, month: Month) -> Constraint[date]:
    last_week = NumberWeekFromEndOfMonth(context, 1, month)
    return _weekend(DowOfWeekNew(DayOfWeek.Saturday, last_week))


@function
def NumberWeekOfMonth(context: Context, number: int, month: Month) -> Constraint[date]:
    """Counted from the 1st, so that the second week holds the month's second Tuesday."""
    days = _month(context.now.date(), month)
    first = days.first + min(number - 1, 5) * WEEK
    return _within(DateRange(first, first + 6 * DAY), days, number, "week")


@function
def NumberWeekFromEndOfMonth(context: Context, number: int, month: Month) -> Constraint[date]:
    days = _month(context.now.date(), month)
    last = days.last - min(number - 1, 5) * WEEK
    return _within(DateRange(last - 6 * DAY, last), days, number, "week")


@function
def DowOfWeekNew(dow: DayOfWeek, week: Constraint[date]) -> date:
    first, _ = ends_of(week)
    return first + timedelta((dow - first.weekday()) % 7)


@function
def DowToDowOfWeek(day1: DayOfWeek, day2: DayOfWeek, week: Constraint[date]) -> Constraint[date]:
    first = DowOfWeekNew(day1, week)
    return DateRange(first, first + timedelta((day2 - day1) % 7))


@function
def FullMonthofMonth(context: Context, month: Month, year: Year | None = None) -> Constraint[date]:
    if year is None:
        return _month(context.now.date(), month)
    return _months(full_year(year), month, 1, f"in {month.name} {full_year(year)}")


@function
def FullMonthofPreviousMonth(context: Context, month: Month) -> Constraint[date]:
    today = context.now.date()
    return _months(today.year - (month >= today.month), month, 1, f"last {month.name}")


@function
def FullMonthofLastMonth(context: Context) -> Constraint[date]:
    day = Period(months=-1).after(context.now.date())
    return _months(day.year, day.month, 1, "last month")


@function
def FullYearofYear(year: Year) -> Constraint[date]:
    return _months(full_year(year), Month.January, 12, f"in {full_year(year)}")


@function
def SeasonSpring(context: Context) -> Constraint[date]:
    return _season(context.now.date(), Month.March, "spring")


@function
def SeasonSummer(context: Context) -> Constraint[date]:
    return _season(context.now.date(), Month.June, "summer")


@function
def SeasonFall(context: Context) -> Constraint[date]:
    return _season(context.now.date(), Month.September, "fall")


@function
def SeasonWinter(context: Context) -> Constraint[date]:
    return _season(context.now.date(), Month.December, "winter")


@function
def NextPeriod(context: Context, period: Period) -> Constraint[date]:
    name = f"in the next {say_period(period).removeprefix('one ')}"
    return DateRange(context.now.date(), period.after(context.now.date()), name)


@function
def LastPeriod(context: Context, period: Period) -> Constraint[date]:
    name = f"in the past {say_period(period).removeprefix('one ')}"
    return DateRange((-period).after(context.now.date()), context.now.date(), name)


@function
def DateAndConstraint(date1: date, date2: date) -> Constraint[date]:
    return DateRange(min(date1, date2), max(date1, date2))


@function
def EarlyDateRange(date_range: Constraint[date]) -> Constraint[date]:
    first, last = ends_of(date_range)
    return DateRange(first, first + timedelta((last - first).days // 3))


@function
def LateDateRange(date_range: Constraint[date]) -> Constraint[date]:
    first, last = ends_of(date_range)
    return DateRange(last - timedelta((last - first).days // 3), last)


@function
def Future(context: Context) -> Constraint[date]:
    return Compare(">=", context.now.date())


@function
def Weekend() -> Constraint[DayOfWeek]:
    return WEEKEND


@function
def Weekdays() -> Constraint[DayOfWeek]:
    return Not(WEEKEND)
