"""The stretch of time that a question names, such as "yesterday" or "in May 2026"."""

import calendar
import re
from datetime import datetime, timedelta

from dateutil.relativedelta import relativedelta

from tertulia.knowledge.words import words

MONTHS = words(
    "january february march april may june july august september october november december"
)
WEEKDAYS = words("monday tuesday wednesday thursday friday saturday sunday")
DAY = r"(\d{1,2})(?:st|nd|rd|th)?"
DATE = re.compile(
    rf"\b(?:(in|on|of|last|during) |{DAY} (?:of )?)?({'|'.join(MONTHS)})\b"
    rf"(?: {DAY}\b)?(?:,? (\d{{4}}))?"
)
RECENT = re.compile(
    rf"\b(today|this morning|yesterday|last night|{'|'.join(WEEKDAYS)}"
    r"|(this|last) (week|month|year))\b"
)


def period_in(text: str, now: datetime) -> tuple[datetime, datetime] | None:
    """Its start and end. Without a year, it is the latest that has begun."""
    text, today = text.lower(), now.replace(hour=0, minute=0, second=0, microsecond=0)
    for match in DATE.finditer(text):
        before, day, name, day_after, year = match.groups()
        if (
            not (before or day or day_after or year) or int(year or 1) == 0
        ):  # "may" is mostly a verb
            continue
        month = MONTHS.index(name) + 1
        year = int(year or now.year - (month > now.month))
        day = int(day or day_after or 0)
        if day <= calendar.monthrange(year, month)[1] and year < 9999:
            start = today.replace(year, month, day or 1)
            return start, start + (relativedelta(days=1) if day else relativedelta(months=1))
    if not (recent := RECENT.search(text)):
        return None
    said, which, unit = recent.groups()
    if unit:
        starts = {
            "week": today - timedelta(today.weekday()),
            "month": today.replace(day=1),
            "year": today.replace(month=1, day=1),
        }
        length = relativedelta(**{f"{unit}s": 1})  # type: ignore[arg-type]
        start = starts[unit] - length * (which == "last")
        return start, start + length
    back = (
        (now.weekday() - WEEKDAYS.index(said) - 1) % 7 + 1
        if said in WEEKDAYS
        else int(said in ("yesterday", "last night"))
    )
    return today - timedelta(back), today - timedelta(back - 1)
