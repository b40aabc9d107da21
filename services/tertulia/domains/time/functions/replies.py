"""Answers to questions about dates and times."""

from datetime import date, datetime, time, timedelta

from tertulia.dataflow import Context, Node, Wordings, phrase, reply
from tertulia.domains.time.functions.holidays import Holiday
from tertulia.domains.time.values import (
    DateRange,
    DayOfWeek,
    Interval,
    Month,
    Period,
    PeriodDuration,
    TimeRange,
    local,
)
from tertulia.domains.time.wording import (
    full_date,
    name_date,
    name_moment,
    say_days,
    say_duration,
    say_period,
    say_time,
    say_when,
)

HOLIDAY_FUNCTIONS = "HolidayYear", "NextHolidayFromToday", "nextHoliday", "previousHoliday"


@phrase(date)
def date_words(context: Context, day: date) -> str:
    return name_date(day, context.now.date())


@phrase(time)
def time_words(context: Context, clock: time) -> str:
    return say_time(clock)


@phrase(datetime)
def moment_words(context: Context, moment: datetime) -> str:
    return name_moment(local(moment, context.zone), context.now.date())


@phrase(timedelta)
def duration_words(context: Context, duration: timedelta) -> str:
    return say_duration(duration)


@phrase(Period)
def period_words(context: Context, period: Period) -> str:
    return say_period(period)


@phrase(PeriodDuration)
def length_words(context: Context, length: PeriodDuration) -> str:
    if length.period == Period():
        return say_duration(length.duration)
    rest = f" and {say_duration(length.duration)}" if length.duration else ""
    return say_period(length.period) + rest


@phrase(DayOfWeek, Month)
def name_words(context: Context, value: DayOfWeek | Month) -> str:
    return value.name


@phrase(Holiday)
def holiday_words(context: Context, holiday: Holiday) -> str:
    return str(holiday.value)


@phrase(DateRange)
def days_words(context: Context, days: DateRange) -> str:
    return say_days(days.first, days.last, context.now.date())


@phrase(TimeRange, Interval)
def range_words(context: Context, allowed: TimeRange | Interval) -> str:
    return say_when(allowed, context.now.date())


@reply(date)
def tell_date(context: Context, node: Node) -> Wordings:
    today = context.now.date()
    words = full_date(node.value, today)
    if node.function in ("Today", "Tomorrow", "Yesterday"):
        return f"{node.function} {_is(node.value, today)} {words}."
    return f"That was {words}." if node.value < today else f"That's {words}."


@reply(*HOLIDAY_FUNCTIONS)
def tell_holiday(context: Context, node: Node) -> str:
    today, name = context.now.date(), context.say(node.args["holiday"].value)
    context.cite(name)
    link = "today," if node.value == today else "on"
    return f"{name} {_is(node.value, today)} {link} {full_date(node.value, today)}."


@reply("==", "<", ">", "allows")
def tell_whether_holiday(context: Context, node: Node) -> Wordings | None:
    for side in node.inputs:
        if side.function.startswith("Date.") and not side.function.endswith("_?"):
            side = side.inputs[0]
        if side.function in HOLIDAY_FUNCTIONS and not node.find("Event.start", "Event.end"):
            return f"{'Yes' if node.value else 'No'}, {tell_holiday(context, side)}"
    return None


@reply("Now")
def tell_now(context: Context, node: Node) -> Wordings:
    return (
        f"It's {say_time(node.value.time())} on {full_date(node.value.date(), node.value.date())}."
    )


@reply(datetime)
def tell_moment(context: Context, node: Node) -> Wordings:
    return f"That's {context.say(node.value)}."


def _is(day: date, today: date) -> str:
    return "was" if day < today else "is"
