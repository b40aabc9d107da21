"""Reading events. A file is read whole before anything is stored."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from typing import NamedTuple
from urllib.parse import unquote
from zoneinfo import ZoneInfo

from icalendar import vDuration

from tertulia.domains.agenda.events import Attendee, Event, Response, ShowAs
from tertulia.domains.agenda.ical.lines import Component, Line, calendars
from tertulia.domains.agenda.ical.zones import Matches, Zones, split_rule
from tertulia.domains.agenda.recurrence import Recurrence, parse
from tertulia.domains.contacts.files import Unreadable

MAX_WORK = 2_000_000
SERIES_WORK = 400  # so that a file holds at most 5,000 plain series
DATE_WORK = 4  # of each date that a series lists
MAX_SERIES_DAYS = 366
YEARS = range(1600, 9000)  # Apple dates a birthday without a year in 1604
DAY = timedelta(days=1)
MOMENT = re.compile(r"\d{8}(T\d{6}Z?)?")
# Lines that become fields, or that say when the file was written. All others are passed on.
UNDERSTOOD = re.compile(
    "UID|SUMMARY|DTSTART|DTEND|DURATION|LOCATION|DESCRIPTION|ORGANIZER|ATTENDEE|TRANSP|RRULE|RDATE"
    "|EXDATE|RECURRENCE-ID|DTSTAMP|CREATED|LAST-MODIFIED|X-ALT-DESC|X-APPLE-STRUCTURED-LOCATION"
    "|X-MICROSOFT-CDO-(BUSYSTATUS|ALLDAYEVENT)"
)


@dataclass
class Contents:
    # An empty entry is a cancelled event.
    entries: dict[str, list[Event]] = field(default_factory=dict)
    # Cancelled occurrences whose series is not in the file.
    cancelled: list[Event] = field(default_factory=list)
    title: str = ""  # from Google, its owner's address


class Budget:
    """A few lines can describe millions of occurrences, so a file's series share a limit."""

    left = MAX_WORK

    def spend(self, work: int) -> None:
        self.left -= work
        if self.left < 0:
            raise ValueError("the series in this file repeat too much, taken together")


class Moment(NamedTuple):
    wall: datetime  # marked as UTC
    zone: str
    is_date: bool

    @property
    def stored(self) -> datetime:
        if self.zone in ("", "UTC"):
            return self.wall
        return self.wall.replace(tzinfo=ZoneInfo(self.zone)).astimezone(UTC)


def read_calendar(data: bytes) -> Contents:
    contents = Contents()
    groups: dict[str, list[_Reader]] = defaultdict(list)
    budget, matches = Budget(), Matches()
    for calendar in calendars(data):
        contents.title = calendar.text("X-WR-CALNAME")
        zones = Zones(calendar, matches)
        for component in calendar.children:
            if component.name == "VEVENT":
                reader = _Reader(
                    component, zones, budget, calendar.text("METHOD").upper() == "CANCEL"
                )
                groups[reader.uid].append(reader)
    for uid, readers in groups.items():
        _assemble(uid, readers, contents)
    return contents


def _assemble(uid: str, readers: list[_Reader], contents: Contents) -> None:
    latest: dict[datetime | None, tuple[_Reader, Event]] = {}
    # Series first, since the others are dated by theirs. Later revisions replace earlier ones.
    for reader in sorted(readers, key=lambda each: (each.is_override, each.revision)):
        event = reader.event(latest[None][1] if None in latest else None)
        rival, other = latest.get(event.instance, (reader, event))
        if rival.revision == reader.revision and other.start != event.start:
            reason = f"another event, on line {rival.component.number}, has the same UID"
            raise Unreadable(reader.component.number, reason)
        latest[event.instance] = reader, event
    kept = [event for reader, event in latest.values() if not reader.cancelled]
    cancelled = [event for reader, event in latest.values() if reader.cancelled]
    if None not in latest:
        contents.cancelled += cancelled
        if kept:
            contents.entries[uid] = kept
    elif latest[None][0].cancelled:
        contents.entries[uid] = []
    else:
        if series := kept[0].recurrence:
            skipped = series.skipped.union(each.instance for each in cancelled if each.instance)
            kept[0] = replace(kept[0], recurrence=replace(series, skipped=skipped))
            kept = [event for event in kept if event.instance not in skipped]
        contents.entries[uid] = kept


@contextmanager
def _blaming(line: Line) -> Iterator[None]:
    try:
        yield
    except (ValueError, OverflowError) as error:
        raise Unreadable(line.number, f"{line.name}: {str(error)[:200]}") from None


class _Reader:
    """One VEVENT."""

    def __init__(self, component: Component, zones: Zones, budget: Budget, cancelled: bool) -> None:
        self.component = component
        self._zones = zones
        self._budget = budget
        self.uid = component.text("UID") or self._made_up_uid()
        self.cancelled = cancelled or component.text("STATUS").upper() == "CANCELLED"
        self.is_override = "RECURRENCE-ID" in component.lines
        self.revision = component.text("SEQUENCE").zfill(10), component.text("LAST-MODIFIED")

    def event(self, series: Event | None) -> Event:
        component = self.component
        first = component.line("DTSTART") or component.line("RECURRENCE-ID")
        if first is None:
            raise Unreadable(component.number, "this event has no DTSTART")
        start = self._moment(first)
        organizer = component.line("ORGANIZER")
        event = Event(
            self.uid,
            component.text("SUMMARY"),
            *self._span(start),
            location=component.text("LOCATION"),
            description=component.text("DESCRIPTION"),
            organizer=_attendee(organizer)._replace(response=Response.ACCEPTED)
            if organizer
            else None,
            attendees=tuple(map(_attendee, component.lines.get("ATTENDEE", ()))),
            show_as=self._show_as(),
            extras=self._extras(),
        )
        if line := component.line("RECURRENCE-ID"):
            if "RANGE" in line.parameters:
                raise Unreadable(line.number, "RANGE is not supported; split the series instead")
            return replace(event, instance=_within(series or event, self._moment(line)))
        if "RRULE" in component.lines or "RDATE" in component.lines:
            return replace(event, recurrence=self._recurrence(event, start))
        return event

    def _span(self, start: Moment) -> tuple[datetime, datetime, str, bool]:
        """Start, end, zone, and whether it lasts all day."""
        end = start._replace(wall=start.wall + DAY) if start.is_date else start
        if line := self.component.line("DTEND"):
            end = self._moment(line)
            end = end._replace(zone=end.zone or start.zone)
        elif line := self.component.line("DURATION"):
            with _blaming(line):
                length = vDuration.from_ical(line.value.strip())  # type: ignore[no-untyped-call]
                # Days are on the wall clock, and hours are not.
                days = timedelta(days=length.days if "D" in line.value or "W" in line.value else 0)
                later = start._replace(wall=start.wall + days).stored + (length - days)
                end = Moment(later, "UTC" if start.zone else "", start.is_date)
                if later.year not in YEARS:
                    raise ValueError("it is too long")
        if line and end.stored < start.stored:
            raise Unreadable(line.number, "the event ends before it starts")
        flagged = self.component.text("X-MICROSOFT-CDO-ALLDAYEVENT").upper() == "TRUE"
        if start.is_date or (flagged and start.wall == _midnight(start.wall)):
            return (
                start.wall,
                start.wall + DAY * max(1, round((end.stored - start.stored) / DAY)),
                "",
                True,
            )
        # Google writes times in UTC, and names the calendar's zone once.
        zone = self._zones.default or start.zone if start.zone == "UTC" else start.zone
        return start.stored, end.stored if zone else end.wall, zone, False

    def _recurrence(self, event: Event, start: Moment) -> Recurrence:
        lines = self.component.lines
        if surplus := [*lines.get("RRULE", ())[1:], *lines.get("EXRULE", ())]:
            raise Unreadable(surplus[0].number, "a series has one RRULE and no EXRULE")
        if (event.end - event.start).days > MAX_SERIES_DAYS:
            raise Unreadable(self.component.number, "an event that repeats lasts at most a year")
        rule, until = "", None
        if line := self.component.line("RRULE"):
            with _blaming(line):
                rule, last = split_rule(line.value)
                parsed, first = parse(rule), event.start.astimezone(event.clock)
                until = parsed.last(first)
                overlap = 1 + (event.end - event.start).days // 30
                self._budget.spend(
                    parsed.work(first, until) + SERIES_WORK * parsed.times_a_day * overlap
                )
                if last and int(last[:4]) < YEARS.stop:
                    limit = self._until(event, start, self._moment(line, last))
                    if until is None or limit < until:
                        rule, until = re.sub(r";COUNT=\d+|COUNT=\d+;", "", rule), limit
        for line in (*lines.get("RDATE", ()), *lines.get("EXDATE", ())):
            with _blaming(line):
                self._budget.spend(DATE_WORK * (1 + line.value.count(",")))
        added, skipped = (
            frozenset(
                _within(event, self._moment(line, value.partition("/")[0]))
                for line in lines.get(name, ())
                for value in line.value.split(",")
                if value.strip()
            )
            for name in ("RDATE", "EXDATE")
        )
        return Recurrence(rule, until, added, skipped)

    def _until(self, event: Event, start: Moment, last: Moment) -> datetime:
        if event.all_day:
            home = start.zone or self._zones.default
            local = last.stored.astimezone(ZoneInfo(home)) if home and last.zone else last.wall
            return _midnight(local.replace(tzinfo=UTC))
        if last.is_date:
            last = Moment(last.wall + DAY - timedelta(seconds=1), "", False)
        return _within(event, last)

    def _moment(self, line: Line, value: str = "") -> Moment:
        text = (value or line.value).strip().upper()
        with _blaming(line):
            if not MOMENT.fullmatch(text):
                raise ValueError(f"{text[:40]!r} is not like 20270301 or 20270301T090000")
            wall = datetime.fromisoformat(text).replace(tzinfo=UTC)
            if wall.year not in YEARS:
                raise ValueError(f"the year must be from {YEARS.start} to {YEARS.stop - 1}")
            if "T" not in text or text.endswith("Z"):
                return Moment(wall, "UTC" if "T" in text else "", "T" not in text)
            name = line.parameters.get("TZID")
            return Moment(wall, self._zones.find(name, wall.year) if name else "", False)

    def _show_as(self) -> ShowAs:
        text = self.component.text
        if (status := text("X-MICROSOFT-CDO-BUSYSTATUS").upper()) in tuple(ShowAs):
            return ShowAs(status)
        if text("TRANSP").upper() == "TRANSPARENT":
            return ShowAs.FREE
        return ShowAs.TENTATIVE if text("STATUS").upper() == "TENTATIVE" else ShowAs.BUSY

    def _extras(self) -> str:
        lines = self.component.lines
        unread = [
            line.source for name in lines if not UNDERSTOOD.fullmatch(name) for line in lines[name]
        ]
        return "\n".join(unread + [x for child in self.component.children for x in child.source()])

    def _made_up_uid(self) -> str:
        names = ("SUMMARY", "DTSTART", "DTEND", "LOCATION", "DESCRIPTION")
        return hashlib.sha256("\n".join(map(self.component.text, names)).encode()).hexdigest()[:32]


def _within(series: Event, moment: Moment) -> datetime:
    """A time that points into a series, in the series' own terms, however it was written."""
    if series.all_day:
        # A local midnight that was written in UTC is nearest to its own date.
        return _midnight(moment.wall + (DAY / 2 if moment.zone == "UTC" else timedelta()))
    wall = moment.wall
    if moment.is_date:
        wall = datetime.combine(wall, series.start.astimezone(series.clock).time(), UTC)
    return Moment(wall, series.zone and (moment.zone or series.zone), False).stored


def _midnight(time: datetime) -> datetime:
    return time.replace(hour=0, minute=0, second=0)


def _attendee(line: Line) -> Attendee:
    get, value = line.parameters.get, line.value.strip()
    address = unquote(value[7:]) if value.lower().startswith("mailto:") else get("EMAIL", value)
    email = "".join(address.lower().split()) if "@" in address else ""
    status = get("PARTSTAT", "").upper()
    return Attendee(
        value.removeprefix("urn:uuid:") if value.startswith("urn:uuid:") else "",
        " ".join(get("CN", "").split()) or email or "someone",
        email,
        Response(status) if status in tuple(Response) else Response.NONE,
        get("ROLE", "").upper() in ("OPT-PARTICIPANT", "NON-PARTICIPANT"),
        get("X-RESPONSE-COMMENT", ""),
    )
