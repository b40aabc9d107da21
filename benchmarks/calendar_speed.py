"""Times each kind of calendar request, from program to reply, on a calendar of 10,000 events.

    python -m benchmarks.calendar_speed

The calendar is a hard one: seven events every working day, most of them with a title of their own,
300 people and 20 endless series. Each request is new to the site. Times are CPU time.
"""

import random
import tempfile
from datetime import datetime, timedelta
from pathlib import Path
from statistics import median
from string import ascii_lowercase
from time import thread_time
from zoneinfo import ZoneInfo

from tertulia.dataflow.rehearsal import Rehearsal
from tertulia.domains.agenda.calendars import Agenda
from tertulia.domains.agenda.events import Attendee, Event
from tertulia.domains.agenda.recurrence import Recurrence
from tertulia.mesh.config import Config
from tertulia.mesh.registry import Registry
from tertulia.store.database import Database
from tertulia.store.people import People
from tertulia_client import v1
from tests.domains.scripts import expand

EVENTS, SERIES, PEOPLE, WORDS, RUNS = 10_000, 20, 300, 3_000, 40
ZONE = ZoneInfo("Europe/Amsterdam")
DAY = "(adjustByPeriod (Today) (toDays {days}))"
REQUESTS = {
    "a day": f"(find (on {DAY}))",
    "a month": f"(find (during (FullMonthofMonth (Date.month {DAY}))))",
    "by title": '(Event.start (event "{title}"))',
    "by a title that is not there": '(Event.start (event "{title}{title}x"))',
    "by place": '(find (where "{title}"))',
    "next with someone": '(Event.start (FindNumNextEvent (with "{name}") 1L))',
    "both free": '(free (invite "{name}"))',
    "book at a time": f'(create (& (invite "{{name}}") (at {DAY} (pm 3L))))',
    "book when free": f'(create (& (invite "{{name}}") (days (?> {DAY})) (hours (Morning))))',
    "reschedule": f"(change (FindNumNextEvent (days (?> {DAY})) 1L) (EventRescheduled any))",
}


def fill(site: Registry, chance: random.Random, words: list[str]) -> list[v1.Person]:
    people, agenda = site.get(People), site.get(Agenda)
    with site.get(Database).transaction():
        owner = people.save(v1.Person(name="Ann", consent=v1.CONSENT_GIVEN))
        names = (" ".join(chance.sample(words, 2)).title() for _ in range(PEOPLE))
        others = [people.save(v1.Person(name=name)) for name in names]
        monday = datetime(2027, 3, 1, 9, tzinfo=ZONE) - timedelta(weeks=EVENTS // 70)
        for n in range(EVENTS):
            start = monday + timedelta(weeks=n // 35, days=n // 7 % 5, hours=n % 7)
            event = Event(
                str(n),
                " ".join(chance.sample(words, 2)),
                start,
                start + timedelta(minutes=chance.choice([30, 60, 60])),
                ZONE.key,
                location=chance.choice(words[:200]),
                attendees=tuple(Attendee(p.id, p.name) for p in chance.sample(others, n % 4)),
                recurrence=Recurrence("FREQ=WEEKLY") if n < SERIES else None,
            ).as_stored(ZONE)
            for holder in owner.id, *(each.person_id for each in event.attendees[:1]):
                agenda.put(holder, event.uid, [event])
    return others


def main() -> None:
    chance = random.Random(0)
    words = ["".join(chance.choices(ascii_lowercase, k=chance.randint(4, 9))) for _ in range(WORDS)]
    with tempfile.TemporaryDirectory() as folder:
        site = Registry(Config(Path(folder), {}))
        others = fill(site, chance, words)
        talk = Rehearsal(site)
        for name, template in REQUESTS.items():
            times = []
            for _ in range(RUNS):
                slots = {"title": chance.choice(words), "name": chance.choice(others).name}
                program = expand(template.format(days=chance.randrange(60), **slots))
                turn = talk.turn(f"(Yield {program})")
                start = thread_time()
                reply = talk.dialogue.plan(turn).reply
                times.append((thread_time() - start) * 1000)
                assert reply.outcome in (v1.OUTCOME_DONE, v1.OUTCOME_QUESTION), reply.text
            print(f"{name}: p50 {median(times):.2f} ms, slowest {max(times):.0f} ms")
        site.close()


if __name__ == "__main__":
    main()
