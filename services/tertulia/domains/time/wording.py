"""Times as people say them. A phrase that places something comes with its preposition."""

from datetime import date, datetime, time, timedelta
from typing import Any

from tertulia.dataflow import And, Compare, Constraint, Field, Not, Or, counted
from tertulia.domains.time.values import (
    DAY,
    HOUR,
    MIDNIGHT,
    NOON,
    DateRange,
    DayOfWeek,
    Interval,
    Month,
    Period,
    TimeRange,
)

NEAR_DAYS = {-1: "yesterday", 0: "today", 1: "tomorrow"}
TIME_RELATIONS = {"=": "at", "<": "before", "<=": "by", ">": "after", ">=": "after"}
DATE_RELATIONS = {"<": "before", "<=": "by", ">": "after", ">=": "from"}
WEEKEND: Constraint[DayOfWeek] = Or(
    (Compare("=", DayOfWeek.Saturday), Compare("=", DayOfWeek.Sunday))
)


def nth(number: int) -> str:
    suffix = "th" if 10 < number % 100 < 14 else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{suffix}"


def full_date(day: date, today: date, *, weekday: bool = True) -> str:
    """ "Friday, March 12th". The year is left out where the nearest such date is meant."""
    name = f"{DayOfWeek(day.weekday()).name}, " if weekday else ""
    evident = day.year == today.year or 0 <= (day - today).days < 120
    return f"{name}{Month(day.month).name} {nth(day.day)}{'' if evident else f', {day.year}'}"


def name_date(day: date, today: date) -> str:
    """To follow a preposition: "tomorrow", "Friday", "last Friday", "Friday, March 12th"."""
    ahead = (day - today).days
    if ahead in NEAR_DAYS:
        return NEAR_DAYS[ahead]
    if abs(ahead) < 7:
        return ("last " if ahead < 0 else "") + DayOfWeek(day.weekday()).name
    return full_date(day, today)


def say_date(day: date, today: date) -> str:
    """ "tomorrow", "on Friday"."""
    return ("" if -7 < (day - today).days <= 1 else "on ") + name_date(day, today)


def say_days(first: date, last: date, today: date) -> str:
    if first == last:
        return say_date(first, today)
    if max(abs(first - today), abs(last - today)).days < 7:
        return f"from {name_date(first, today)} through {name_date(last, today)}"
    return " ".join(
        f"{word} {NEAR_DAYS.get((day - today).days) or full_date(day, today, weekday=False)}"
        for word, day in (("from", first), ("through", last))
    )


def say_time(clock: time) -> str:
    """ "3 PM", "9:30 AM", "noon"."""
    if not clock.minute and clock.hour in (0, 12):
        return "noon" if clock.hour else "midnight"
    minutes = f":{clock.minute:02}" if clock.minute else ""
    return f"{clock.hour % 12 or 12}{minutes} {'AM' if clock < NOON else 'PM'}"


def time_pair(start: time, end: time, link: str) -> str:
    """ "9 to 10:30 AM"."""
    first, second = say_time(start), say_time(end)
    if start < end and first[-3:] == second[-3:]:
        first = first[:-3]
    return f"{first} {link} {second}"


def say_moment(moment: datetime, today: date) -> str:
    """ "tomorrow at 3 PM"."""
    if moment.time() == MIDNIGHT:  # "Friday at midnight" is heard as the end of Friday
        eve = moment.date() - DAY
        night = _fuse(f"{say_date(eve, today)} at night").replace(" at night", "")
        return f"{night} at midnight"
    return f"{say_date(moment.date(), today)} at {say_time(moment.time())}"


def name_moment(moment: datetime, today: date) -> str:
    return say_moment(moment, today).removeprefix("on ")


def say_span(start: datetime, end: datetime, today: date) -> str:
    """ "tomorrow from 9 to 10 AM", "from Friday at 3 PM to Sunday at noon"."""
    if start == end:
        return say_moment(start, today)
    if start.utcoffset() != end.utcoffset() and end - start < DAY:
        return f"{say_moment(start, today)} for {say_duration(end - start)}"
    if start.time() == MIDNIGHT and end - start < DAY:
        return f"{say_moment(start, today)} until {say_time(end.time())}"
    if end - start < 12 * HOUR or (end - timedelta(seconds=1)).date() == start.date():
        return f"{say_date(start.date(), today)} from {time_pair(start.time(), end.time(), 'to')}"
    return f"from {name_moment(start, today)} to {name_moment(end, today)}"


def say_duration(duration: timedelta) -> str:
    hours, minutes = divmod(round(abs(duration).total_seconds() / 60), 60)
    days, hours = divmod(hours, 24)
    if not days and minutes == 30:
        return {0: "half an hour", 1: "an hour and a half"}.get(hours, f"{hours} and a half hours")
    if (days, hours, minutes) == (0, 1, 0):
        return "an hour"
    return _amounts((days, "day"), (hours, "hour"), (minutes, "minute")) or "no time"


def say_period(period: Period) -> str:
    years, months = divmod(abs(period.months), 12)
    days = (abs(period.days), "day") if period.days % 7 else (abs(period.days) // 7, "week")
    return _amounts((years, "year"), (months, "month"), days) or "no time"


def say_when(constraint: Constraint[Any], today: date) -> str:
    """A constraint on moments, dates, days or times: "tomorrow morning". Empty if it is none."""
    match constraint:
        case And(parts):
            ordered = sorted(parts, key=lambda part: getattr(part, "name", "") == "time")
            return _fuse(" ".join(filter(None, (say_when(part, today) for part in ordered))))
        case _ if constraint == WEEKEND:
            return "on a weekend"
        case Not(inner) if inner == WEEKEND:
            return "on a weekday"
        case Or(parts):
            return " or ".join(say_when(part, today) for part in parts)
        case Not(inner):
            return f"other than {say_when(inner, today)}"
        case Field(_, inner):
            return say_when(inner, today)
        case DateRange(first, last, name):
            return name or say_days(first, last, today)
        case TimeRange(start, end, name):
            return name or f"between {time_pair(start, end, 'and')}"
        case Interval(name=name) if name:
            return name
        case Interval(centre=datetime() as centre):
            return f"{say_date(centre.date(), today)} around {say_time(centre.time())}"
        case Interval(start, end) if start.date() == end.date():
            between = time_pair(start.time(), end.time(), "and")
            return f"{say_date(start.date(), today)} between {between}"
        case Interval(start, end):
            return f"between {name_moment(start, today)} and {name_moment(end, today)}"
        case Compare(op, value):
            return _say_comparison(op, value, today)
    return ""


def _say_comparison(op: str, value: object, today: date) -> str:
    match value:
        case datetime() if op == "=":
            return say_moment(value, today)
        case datetime():
            return f"{TIME_RELATIONS[op]} {say_time(value.time())} {say_date(value.date(), today)}"
        case date() if op == "=":
            return say_date(value, today)
        case date():
            return f"{DATE_RELATIONS[op]} {name_date(value, today)}"
        case time():
            return f"{TIME_RELATIONS[op]} {say_time(value)}"
        case DayOfWeek():
            return f"{DATE_RELATIONS.get(op, 'on')} a {value.name}"
        case Month():
            return f"{DATE_RELATIONS.get(op, 'in')} {value.name}"
        case int():
            return f"{DATE_RELATIONS.get(op, 'on')} the {nth(value)}"
    return ""


def _fuse(phrase: str) -> str:
    """ "today in the morning" is "this morning", and "tomorrow at night" is "tomorrow night"."""
    for tail in ("in the morning", "in the afternoon", "in the evening", "at night"):
        day, part = phrase.removesuffix(f" {tail}"), tail.split()[-1]
        if day == "today":
            return "tonight" if part == "night" else f"this {part}"
        if day == "yesterday" and part == "night":
            return "last night"
        if day != phrase and day.endswith(("day", "tomorrow")):
            return f"{day} {part}"
    return phrase


def _amounts(*amounts: tuple[int, str]) -> str:
    return " and ".join(counted(number, unit) for number, unit in amounts if number)
