"""From whatever a file calls a zone to its IANA name."""

import re
from datetime import UTC, datetime, timedelta
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from icalendar import vUTCOffset
from icalendar.timezone.windows_to_olson import WINDOWS_TO_OLSON

from tertulia.domains.agenda.ical.lines import Component
from tertulia.domains.agenda.recurrence import Recurrence, parse

MAX_ZONES = 500
MAX_OBSERVANCES = 400


@cache
def _known() -> dict[str, str]:
    names = {name: name for name in available_timezones() - {"localtime"}} | WINDOWS_TO_OLSON
    return {name.casefold(): zone for name, zone in names.items()} | {"utc": "UTC"}


def known_zone(name: str) -> str:
    """Empty if unknown. Some programs put their own name in front, as a path."""
    parts = name.strip().casefold().split("/")[-4:]
    tails = ("/".join(parts[start:]) for start in range(len(parts)))
    return next((_known()[tail] for tail in tails if tail in _known()), "")


class Matches:
    """Home-made zones are slow to match, and invitations joined into one file repeat theirs."""

    def __init__(self) -> None:
        self._found: dict[tuple[str, ...], str] = {}

    def find(self, definition: Component, year: int) -> str:
        if (key := tuple(definition.source())) not in self._found:
            if len(self._found) == MAX_ZONES:
                raise ValueError(f"a file uses at most {MAX_ZONES} zones of its own")
            today = datetime.now(UTC)  # Outlook writes today's rules even for old events
            self._found[key] = _equivalent(definition, today.year) or _equivalent(definition, year)
        return self._found[key]


class Zones:
    """The zones of one calendar."""

    def __init__(self, calendar: Component, matches: Matches) -> None:
        self.default = known_zone(calendar.text("X-WR-TIMEZONE"))
        self._defined = {c.text("TZID"): c for c in calendar.children if c.name == "VTIMEZONE"}
        self._matches = matches
        self._found: dict[str, str] = {}

    def find(self, name: str, year: int) -> str:
        if name not in self._found:
            zone = known_zone(name)
            if not zone and (definition := self._defined.get(name)):
                zone = self._matches.find(definition, year)
            if not zone:
                raise ValueError(f"the zone {name[:80]!r} is unknown; use one like Europe/Paris")
            self._found[name] = zone
        return self._found[name]


def _equivalent(definition: Component, year: int) -> str:
    """A zone whose clocks agree with a home-made definition on every day of a year, if any."""
    name = definition.text("TZID")
    days = [datetime(year, 1, 1, 12, tzinfo=UTC) + timedelta(days=n) for n in range(365)]
    changes = sorted(
        (onset, vUTCOffset.from_ical(observance.text("TZOFFSETTO")))  # type: ignore[no-untyped-call]
        for observance in definition.children[:MAX_OBSERVANCES]
        for onset in _onsets(observance, days[0] - timedelta(days=366), days[-1])
    )[-MAX_OBSERVANCES:]
    offsets = [next((to for onset, to in reversed(changes) if onset <= day), None) for day in days]
    # Outlook's names list cities, as in "(UTC+01:00) Amsterdam, Berlin, Rome".
    cities = [city.strip().replace(" ", "_") for city in re.split(r"[,)]", name)]
    hinted = [zone for zone in sorted(set(_known().values())) if zone.split("/")[-1] in cities]
    for zone in [*hinted, *WINDOWS_TO_OLSON.values()]:
        clock = ZoneInfo(zone)
        if all(
            offset is not None and clock.utcoffset(day.replace(tzinfo=None)) == offset
            for day, offset in zip(days, offsets, strict=True)
        ):
            return zone
    return ""


def _onsets(observance: Component, earliest: datetime, latest: datetime) -> list[datetime]:
    """In wall-clock time, marked as UTC."""

    def wall(text: str) -> datetime:
        return datetime.fromisoformat(text.strip()).replace(tzinfo=UTC)

    first = wall(observance.text("DTSTART"))
    listed = [wall(x) for line in observance.lines.get("RDATE", ()) for x in line.value.split(",")]
    rule, until = split_rule(observance.text("RRULE"))
    if rule and parse(rule).frequency != "YEARLY":
        raise ValueError("a zone's clocks change by a yearly rule")
    recurrence = Recurrence(rule, wall(until) + timedelta(days=1) if until else None)
    return [first, *listed, *recurrence.starts(first, earliest, latest)]


def split_rule(text: str) -> tuple[str, str]:
    """An RRULE without its UNTIL, and that."""
    parts = [part for part in text.upper().replace(" ", "").split(";") if part]
    until = next((part[6:] for part in parts if part.startswith("UNTIL=")), "")
    return ";".join(part for part in parts if not part.startswith(("UNTIL=", "X-"))), until
