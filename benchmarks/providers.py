"""Times calendars and contacts on generated data: python benchmarks/providers.py [EVENTS]

Figures are CPU time, so that a busy machine changes them little.
"""

import asyncio
import random
import statistics
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Callable
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

from tertulia.domains.agenda.calendars import Agenda
from tertulia.domains.agenda.service import Calendars
from tertulia.domains.contacts.book import AddressBook
from tertulia.domains.contacts.cards import read_cards
from tertulia.mesh.config import Config
from tertulia.mesh.registry import Registry
from tertulia_client import v1

TARGET_MS = 1  # for each read of a calendar that is in memory
ZONE = ZoneInfo("Europe/Amsterdam")
NOW = datetime(2027, 3, 1, 9, tzinfo=ZONE)
RULES = ["WEEKLY", "WEEKLY;INTERVAL=2", "MONTHLY;BYDAY=2TU", "YEARLY", "DAILY;COUNT=30"]
chance = random.Random(1)


def made_up_name() -> str:
    syllables = ["ka", "mi", "ro", "sel", "tan", "vi", "lo", "ber", "na", "dus", "fe", "gor"]
    return " ".join("".join(chance.choices(syllables, k=k)).title() for k in (3, 4))


def calendar_file(events: int, names: list[str]) -> bytes:
    """Two years around NOW, with two guests on each event. One in twenty is a series."""
    lines = ["BEGIN:VCALENDAR", "VERSION:2.0"]
    for n in range(events):
        start = NOW + timedelta(days=chance.randint(-365, 365), hours=chance.randint(0, 8))
        lines += ["BEGIN:VEVENT", f"UID:{n}", f"SUMMARY:Topic {n % 500}", "DURATION:PT30M"]
        lines += [f"DTSTART;TZID={ZONE}:{start:%Y%m%dT%H%M%S}"]
        for name in chance.sample(names, 2):
            lines += [f"ATTENDEE;CN={name}:mailto:{name.replace(' ', '.')}@example.org"]
        lines += [f"RRULE:FREQ={chance.choice(RULES)}"] * (n % 20 == 0) + ["END:VEVENT"]
    return "\r\n".join([*lines, "END:VCALENDAR"]).encode()


def once[T](label: str, work: Callable[[], T]) -> T:
    start = time.process_time()
    result = work()
    print(f"{label:52}{(time.process_time() - start) * 1000:10.1f} ms")
    return result


def often(label: str, work: Callable[[int], object], target: float | None = TARGET_MS) -> None:
    times = []
    for n in range(200):
        start = time.thread_time()
        work(n)
        times.append((time.thread_time() - start) * 1000)
    median = statistics.median(times)
    print(
        f"{label + ', p50':52}{median:10.3f} ms{'  over target' * bool(target and median > target)}"
    )


def main(events: int, registry: Registry) -> None:
    service, agenda, book = registry.get(Calendars), registry.get(Agenda), registry.get(AddressBook)
    names = [made_up_name() for _ in range(events)]
    rows = "".join(f"{name},{name.replace(' ', '.')}@example.org\n" for name in names)
    data = calendar_file(events, names[:200])

    async def upload() -> AsyncIterator[v1.ImportCalendarRequest]:
        yield v1.ImportCalendarRequest(person="Ann", data=data)

    async def export() -> object:
        return [x async for x in service.export_calendar(v1.ExportCalendarRequest(person="Ann"))]

    def day(n: int) -> tuple[datetime, datetime]:
        return NOW + timedelta(days=n % 60), NOW + timedelta(days=n % 60 + 1)

    once(f"import {events} contacts", lambda: book.add(read_cards(f"name,email\n{rows}".encode())))
    once(f"import {events} events", lambda: asyncio.run(service.import_calendar(upload())))
    once("export them", lambda: asyncio.run(export()))
    calendar = agenda.calendar(agenda.people.require("Ann"), ZONE)
    timeline = once("read the calendar into memory", lambda: calendar.timeline)
    first = once("first look at four weeks", lambda: next(timeline.occurrences(NOW)))
    often("a day's events", lambda n: list(calendar.timeline.occurrences(*day(n))))
    often("the next event", lambda n: next(calendar.timeline.occurrences(day(n)[0])))
    often("a day's busy times", lambda n: calendar.busy(*day(n)))
    often(
        "the next on a new subject",
        lambda n: next(timeline.only(subjects=[f"Topic {n}"]).occurrences(NOW), None),
    )
    often("change an event", lambda n: calendar.change(replace(first, location=str(n)), ""), None)
    index = once("read the address book into memory", lambda: book.read().names)
    once("first misheard name", lambda: index.best("Nobody"))
    often("find a name", lambda n: index.best(names[n % events]))
    often("find a misheard name", lambda n: index.best(names[n % events][:-1] + "h"), None)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        site = Registry(Config(Path(folder), {}))
        try:
            main(int(sys.argv[1]) if sys.argv[1:] else 10_000, site)
        finally:
            site.close()
