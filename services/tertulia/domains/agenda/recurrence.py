"""When a series repeats, by RFC 5545.

dateutil walks a rule from its first day, and never stops looking for a day that does not exist.
So a rule is read here one period at a time, and the cost of a look depends on its length alone.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import MAXYEAR, UTC, date, datetime, time, timedelta
from functools import lru_cache
from itertools import islice, product
from math import prod

from dateutil import rrule

WEEKDAYS = ("MO", "TU", "WE", "TH", "FR", "SA", "SU")
# With roughly what it costs to work out one period.
FREQUENCIES = {"DAILY": 1, "WEEKLY": 2, "MONTHLY": 10, "YEARLY": 40}
RANGES = {
    "INTERVAL": (1, 10_000),
    "COUNT": (1, 10_000),
    "BYMONTH": (1, 12),
    "BYMONTHDAY": (-31, 31),
    "BYYEARDAY": (-366, 366),
    "BYWEEKNO": (-53, 53),
    "BYSETPOS": (-366, 366),
    "BYHOUR": (0, 23),
    "BYMINUTE": (0, 59),
    "BYSECOND": (0, 59),
}
MAX_TIMES_A_DAY = 24
MAX_COUNTED_YEARS = 120
LAST_DAY = date(MAXYEAR - 2, 12, 31)


@dataclass(frozen=True, slots=True)
class Recurrence:
    """Its times are stored times, as an event's are."""

    rule: str = ""  # an RRULE without UNTIL
    until: datetime | None = None  # no start is later; worked out from COUNT if there is one
    added: frozenset[datetime] = frozenset()
    skipped: frozenset[datetime] = frozenset()

    def starts(self, first: datetime, earliest: datetime, latest: datetime) -> list[datetime]:
        """The starts from `earliest` to `latest` inclusive. `first` is in the series' zone."""
        found = {first.astimezone(UTC), *self.added}
        stop = min(latest, self.until or latest)
        if self.rule and stop >= max(earliest, first):
            days = (max(earliest, first).astimezone(first.tzinfo), stop.astimezone(first.tzinfo))
            ruled = parse(self.rule).starts(first, days[0].date(), days[1].date())
            found.update(start for start in ruled if start <= stop)
        return sorted(start for start in found - self.skipped if earliest <= start <= latest)


@dataclass(frozen=True)
class Rule:
    frequency: str
    numbers: dict[str, tuple[int, ...]]
    weekdays: tuple[tuple[int, int], ...]  # (Monday is 0, which one of the period or 0 for all)
    week_start: int

    def last(self, first: datetime) -> datetime | None:
        """Where COUNT ends the series. The first event counts even if it is off the rule."""
        if "COUNT" not in self.numbers:
            return None
        count = self.numbers["COUNT"][0]
        limit = date(min(first.year + MAX_COUNTED_YEARS, LAST_DAY.year), 1, 1)
        if self.frequency == "DAILY":  # the costly kind to search, so sparse ones end sooner
            steps = self.numbers.get("INTERVAL", (1,))[0] * (40 * count + 366)
            limit = date.fromordinal(min(limit.toordinal(), first.toordinal() + steps))
        starts = [first.astimezone(UTC), *islice(self.starts(first, first, limit), count - 1)]
        if len(starts) < count:
            raise ValueError(f"its rule does not reach COUNT={count} in any reasonable time")
        return starts[-1]

    def work(self, first: datetime, last: datetime | None) -> int:
        """The steps that `last` took, so that a whole file can be given a budget."""
        periods = self._period(last or first) - self._period(first)
        walked = periods // self.numbers.get("INTERVAL", (1,))[0] * FREQUENCIES[self.frequency]
        return walked + self.numbers.get("COUNT", (0,))[0]

    @property
    def times_a_day(self) -> int:
        return prod(len(self.numbers.get(part, "1")) for part in ("BYHOUR", "BYMINUTE", "BYSECOND"))

    def starts(self, first: datetime, from_day: date, to_day: date) -> Iterator[datetime]:
        """The starts after `first`, in UTC, in every period that touches these days."""
        get = self.numbers.get
        interval = get("INTERVAL", (1,))[0]
        times = [
            time(*parts, tzinfo=first.tzinfo)
            for parts in product(
                get("BYHOUR", (first.hour,)),
                get("BYMINUTE", (first.minute,)),
                get("BYSECOND", (first.second,)),
            )
        ]
        origin, begin = self._period(first), self._period(from_day)
        begin += (origin - begin) % interval
        for period in range(begin, self._period(min(to_day, LAST_DAY)) + 1, interval):
            starts = [
                datetime.combine(day, at) for day in self._days(first, period) for at in times
            ]
            if positions := get("BYSETPOS"):
                fitting = (n for n in positions if abs(n) <= len(starts))
                starts = sorted({starts[n - 1 if n > 0 else n] for n in fitting})
            yield from (start.astimezone(UTC) for start in starts if start > first)

    def _period(self, day: date) -> int:
        match self.frequency:
            case "DAILY":
                return day.toordinal()
            case "WEEKLY":
                return (day.toordinal() - 1 - self.week_start) // 7
            case "MONTHLY":
                return day.year * 12 + day.month - 1
        return day.year

    def _days(self, first: datetime, period: int) -> list[date]:
        if self.frequency in ("MONTHLY", "YEARLY"):
            return self._days_of_long_period(first, period)
        weekdays = [weekday for weekday, _ in self.weekdays]
        if self.frequency == "DAILY":
            days = [date.fromordinal(period)]
            days = [day for day in days if not weekdays or day.weekday() in weekdays]
        else:
            offsets = {(weekday - self.week_start) % 7 for weekday in weekdays or [first.weekday()]}
            week = period * 7 + 1 + self.week_start
            days = [date.fromordinal(week + offset) for offset in sorted(offsets)]
        if months := self.numbers.get("BYMONTH"):
            days = [day for day in days if day.month in months]
        if wanted := self.numbers.get("BYMONTHDAY"):
            days = [day for day in days if any(_is_day_of_month(day, n) for n in wanted)]
        return days

    def _days_of_long_period(self, first: datetime, period: int) -> list[date]:
        get, monthly = self.numbers.get, self.frequency == "MONTHLY"
        plain = not (self.weekdays or get("BYMONTHDAY") or get("BYYEARDAY") or get("BYWEEKNO"))
        found = rrule.rrule(
            rrule.MONTHLY if monthly else rrule.YEARLY,
            dtstart=date(period // 12, period % 12 + 1, 1) if monthly else date(period, 1, 1),
            interval=12 * MAXYEAR,  # one step leaves the calendar, which ends the search
            wkst=self.week_start,
            bymonth=get("BYMONTH") or (first.month if plain and not monthly else None),
            bymonthday=first.day if plain else get("BYMONTHDAY"),
            byyearday=get("BYYEARDAY"),
            byweekno=get("BYWEEKNO"),
            byweekday=[rrule.weekday(day, n or None) for day, n in self.weekdays] or None,
        )
        return [moment.date() for moment in found]


def _is_day_of_month(day: date, number: int) -> bool:
    return day.day == number if number > 0 else (day - timedelta(days=number)).day == 1


@lru_cache(maxsize=4096)
def parse(text: str) -> Rule:
    """Raises ValueError, with a reason fit to show."""
    parts = dict(part.partition("=")[::2] for part in text.split(";") if part)
    frequency = parts.pop("FREQ", "")
    if frequency not in FREQUENCIES:
        raise ValueError(f"FREQ={frequency} is not one of {', '.join(FREQUENCIES)}")
    week_start = parts.pop("WKST", "MO")
    listed = parts.pop("BYDAY", "").split(",")
    if week_start not in WEEKDAYS:
        raise ValueError(f"WKST={week_start} is not a day of the week")
    numbers = {name: _numbers(name, values) for name, values in parts.items()}
    weeks = 53 if frequency == "YEARLY" and "BYMONTH" not in numbers else 5
    weekdays = {_weekday(day.strip(), weeks) for day in listed if day}
    rule = Rule(frequency, numbers, tuple(sorted(weekdays)), WEEKDAYS.index(week_start))
    if rule.times_a_day > MAX_TIMES_A_DAY:
        raise ValueError(f"it repeats more than {MAX_TIMES_A_DAY} times a day")
    return rule


def _weekday(text: str, weeks: int) -> tuple[int, int]:
    found = re.fullmatch(rf"([+-]?\d\d?)?({'|'.join(WEEKDAYS)})", text)
    if not found or abs(int(found[1] or 0)) > weeks:
        raise ValueError(f"BYDAY={text} is not a day of its period")
    return WEEKDAYS.index(found[2]), int(found[1] or 0)


def _numbers(name: str, text: str) -> tuple[int, ...]:
    if name not in RANGES:
        raise ValueError(f"{name} is not a supported part of a rule")
    low, high = RANGES[name]
    numbers = tuple(sorted({int(number) for number in text.split(",")}))
    if numbers[0] < low or numbers[-1] > high or (low < 0 and 0 in numbers):
        raise ValueError(f"{name} must be from {low} to {high}")
    return numbers
