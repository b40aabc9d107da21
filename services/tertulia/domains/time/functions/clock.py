"""Times of day, parts of the day, and the moments that they make with dates."""

from datetime import date, datetime, time, timedelta

from tertulia.dataflow import And, Compare, Constraint, Context, Field, Question, function, getter
from tertulia.domains.time.functions.dates import adjustByPeriod
from tertulia.domains.time.spans import TICK, bounds, clock_spans
from tertulia.domains.time.values import (
    HOUR,
    MIDNIGHT,
    NOON,
    DayOfWeek,
    Interval,
    Period,
    PeriodDuration,
    TimeRange,
    at,
    clock_at,
    first_after,
    last_before,
    local,
    on_day,
    seconds_of,
)
from tertulia.domains.time.wording import say_time

NAMED_TIMES = {
    "Midnight": MIDNIGHT,
    "Breakfast": time(8),
    "Brunch": time(10, 30),
    "Noon": NOON,
    "Lunch": NOON,
    "EndOfWorkDay": time(17),
    "Dinner": time(18),
}
PARTS_OF_DAY = {
    "Early": TimeRange(time(6), time(10), "early in the day"),
    "Morning": TimeRange(time(6), NOON, "in the morning"),
    "LateMorning": TimeRange(time(10), NOON, "in the late morning"),
    "Afternoon": TimeRange(NOON, time(17), "in the afternoon"),
    "LateAfternoon": TimeRange(time(15), time(17), "in the late afternoon"),
    "Late": TimeRange(time(15), MIDNIGHT, "late in the day"),
    "Evening": TimeRange(time(17), time(20, 30), "in the evening"),
    "Night": TimeRange(time(17), MIDNIGHT, "at night"),
}


@function(*NAMED_TIMES)
def named_time(context: Context) -> time:
    return NAMED_TIMES[context.node.function]


@function(*PARTS_OF_DAY)
def part_of_day(context: Context) -> Constraint[time]:
    return PARTS_OF_DAY[context.node.function]


@getter("date")
def date_of(moment: datetime) -> date:
    return moment.date()


@getter("time")
def time_of(moment: datetime) -> time:
    return moment.time()


@function
def HourMinuteMilitary(hours: int, minutes: int) -> time:
    if not (0 <= hours <= 24 and 0 <= minutes < 60):
        raise Question("That isn't a time on the clock. What time did you mean?")
    return time(hours % 24, minutes)


@function
def HourMilitary(hours: int) -> time:
    """People also say 1300."""
    return HourMinuteMilitary(*(divmod(hours, 100) if hours >= 100 else (hours, 0)))


@function
def HourMinuteAm(hours: int, minutes: int) -> time:
    return HourMinuteMilitary(0 if hours == 12 else hours, minutes)


@function
def HourMinutePm(hours: int, minutes: int) -> time:
    return HourMinuteMilitary(hours + 12 if 0 <= hours < 12 else hours, minutes)


@function
def NumberAM(number: int) -> time:
    return HourMinuteAm(number, 0)


@function
def NumberPM(number: int) -> time:
    return HourMinutePm(number, 0)


@function
def ConvertTimeToAM(time: time) -> time:
    return time.replace(hour=time.hour % 12)


@function
def ConvertTimeToPM(time: time) -> time:
    return time.replace(hour=time.hour % 12 + 12)


@function
def adjustByDuration(time: time, duration: timedelta) -> time:
    return clock_at(seconds_of(time) + duration.total_seconds())


@function
def TimeAround(time: time) -> Constraint[time]:
    start, end = adjustByDuration(time, -HOUR), adjustByDuration(time, HOUR + TICK)
    return TimeRange(start, end, f"around {say_time(time)}", time)


@function
def TimeToTime(time1: time, time2: time) -> Constraint[time]:
    return TimeRange(time1, time2)


def _halves(times: Constraint[time]) -> tuple[time, time, time]:
    allowed = clock_spans(times) or [(0, 0)]
    start, end = allowed[0][0], allowed[-1][1]
    return clock_at(start), clock_at((start + end) // 3600 * 1800), clock_at(end)


@function
def EarlyTimeRange(time_range: Constraint[time]) -> Constraint[time]:
    return TimeRange(*_halves(time_range)[:2])


@function
def LateTimeRange(time_range: Constraint[time]) -> Constraint[time]:
    return TimeRange(*_halves(time_range)[1:])


@function
def Now(context: Context) -> datetime:
    return local(context.now, context.zone).replace(microsecond=0)


@function
def DateAtTimeWithDefaults(context: Context, date: date, time: time) -> datetime:
    return on_day(date, time, context.zone)


@function
def NextTime(context: Context, time: time) -> datetime:
    """The minute that is running has not passed yet."""
    return first_after(Now(context).replace(second=0) - TICK, time, context.zone)


@function
def TimeAfterDateTime(context: Context, date_time: datetime, time: time) -> datetime:
    return first_after(date_time, time, context.zone)


@function
def TimeBeforeDateTime(context: Context, date_time: datetime, time: time) -> datetime:
    return last_before(date_time, time, context.zone)


@function
def adjustByPeriodDuration(
    context: Context, datetime: datetime, period_duration: PeriodDuration
) -> datetime:
    moment, period = local(datetime, context.zone), period_duration.period
    if period != Period():
        moment = at(adjustByPeriod(moment.date(), period), moment.time(), context.zone)
    return local(moment + period_duration.duration, context.zone)


@function
def PeriodDurationBeforeDateTime(
    context: Context, date_time: datetime, period_duration: PeriodDuration
) -> datetime:
    backwards = PeriodDuration(-period_duration.period, -period_duration.duration)
    return adjustByPeriodDuration(context, date_time, backwards)


@function
def DateTimeConstraint(constraint: Constraint[time], date: date) -> Constraint[datetime]:
    return And((Field("date", Compare("=", date)), Field("time", constraint)))


@function
def OnDateAfterTime(date: date, time: time) -> Constraint[datetime]:
    return DateTimeConstraint(Compare(">=", time), date)


@function
def OnDateBeforeTime(date: date, time: time) -> Constraint[datetime]:
    return DateTimeConstraint(TimeRange(MIDNIGHT, time, f"before {say_time(time)}"), date)


@function
def DateTimeFromDowConstraint(
    dow_constraint: Constraint[DayOfWeek], time: time
) -> Constraint[datetime]:
    return And(
        (Field("date", Field("dayOfWeek", dow_constraint)), Field("time", Compare("=", time)))
    )


@function
def DateTimeAndConstraint(date_time1: datetime, date_time2: datetime) -> Constraint[datetime]:
    return Interval(min(date_time1, date_time2), max(date_time1, date_time2))


@function
def AroundDateTime(context: Context, date_time: datetime) -> Constraint[datetime]:
    start, end = (local(date_time + offset, context.zone) for offset in (-HOUR, HOUR))
    return Interval(start, end, centre=date_time)


@function
def NextPeriodDuration(context: Context, period_duration: PeriodDuration) -> Constraint[datetime]:
    now = Now(context)
    return DateTimeAndConstraint(now, adjustByPeriodDuration(context, now, period_duration))


@function
def Later(context: Context) -> Constraint[datetime]:
    return Compare(">", Now(context))


@function
def GreaterThanFromStructDateTime(
    context: Context, date_time_constraint: Constraint[datetime]
) -> Constraint[datetime]:
    _, end = bounds(date_time_constraint, context.zone)
    if end is None:
        raise Question("After when?")
    return Compare(">", end - TICK) if end.second else Compare(">=", end)


@function
def LessThanFromStructDateTime(
    context: Context, date_time_constraint: Constraint[datetime]
) -> Constraint[datetime]:
    start, _ = bounds(date_time_constraint, context.zone)
    if start is None:
        raise Question("Before when?")
    return Compare("<", start)
