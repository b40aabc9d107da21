"""Times execution and reply on a calendar of 10,000 events, and over a long dialogue.

    python -m benchmarks.dataflow_speed [DATA]

The turns are the gold programs of SMCalFlow's dialogues, without those that call a provider over
HTTP. Plan is what a speaker waits for. Commit follows it, and includes the write to disk.
"""

import os
import random
import re
import sys
import tempfile
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import median, quantiles
from time import perf_counter, thread_time

from benchmarks.dataflow_replay import SETTING, USER, Turn, dialogues, seed_people, subjects
from tertulia.dataflow.rehearsal import Rehearsal
from tertulia.domains.agenda.calendars import Agenda
from tertulia.domains.agenda.events import Attendee, Event
from tertulia.mesh.config import Config
from tertulia.mesh.registry import Registry
from tertulia.store.database import Database
from tertulia.store.people import People

EVENTS, EVERY, LONG_RUNS = 10_000, 15, 3
ANY = "(^(Event) EmptyStructConstraint)"
ACTION = "(refer (^(Dynamic) ActionIntensionConstraint))"
WITH_USER = (
    "(Event.attendees_? (AttendeeListHasRecipient (FindManager (toRecipient (CurrentUser)))))"
)


def revision(hour: int) -> str:
    at = f"(Event.start_? (DateTime.time_? (?= (NumberPM {hour}L))))"
    return f"(Yield (Execute (ReviseConstraint {ACTION} (^(Event) ConstraintTypeIntension) {at})))"


# The fifth turn refers to someone who was never mentioned, so it searches the whole history.
CYCLE = [
    f"(Yield (FindEventWrapperWithDefaults (EventOnDate (Tomorrow) {ANY})))",
    f"(Yield (Event.start (Execute (refer (extensionConstraint {ANY})))))",
    f"(Yield (CreateCommitEventWrapper (CreatePreflightEventWrapper {WITH_USER})))",
    revision(3),
    "(Yield (FindManager (Execute (refer (extensionConstraint (RecipientWithNameLike"
    ' (^(Recipient) EmptyStructConstraint) (PersonName.apply "Nobody Known")))))))',
]
CHAIN = [CYCLE[2], *(revision(1 + turn % 5) for turn in range(499))]


def fill(site: Registry, turns: list[Turn]) -> None:
    """Five events a day, with the dialogues' own titles and people, around the day of the test."""
    seed_people(site, turns)
    people, chance = site.get(People), random.Random(0)
    owner, everyone = people.require(USER), people.everyone()
    titles = sorted({title for turn in turns for title in subjects(*turn.calls("Event.subject_?"))})
    first = datetime(2027, 3, 1, 16, tzinfo=UTC) - timedelta(EVENTS // 10)
    with site.get(Database).transaction():
        for n in range(EVENTS):
            start = first + timedelta(n // 5, hours=n % 5 * 2)
            guests = tuple(Attendee(p.id, p.name) for p in chance.sample(everyone, n % 4))
            end = start + timedelta(minutes=chance.choice([30, 60]))
            event = Event(str(n), chance.choice(titles), start, end, SETTING[1], attendees=guests)
            site.get(Agenda).put(owner.id, event.uid, [event])


def timed(
    talk: Rehearsal, program: str, text: str = "", clock: Callable[[], float] = perf_counter
) -> tuple[float, float]:
    turn = talk.turn(program, USER, text=text)
    start = clock()
    plan = talk.dialogue.plan(turn)
    planned = clock()
    talk.dialogue.commit(turn, plan.plan_id)
    return (planned - start) * 1000, (clock() - planned) * 1000


def main() -> None:
    data = Path(sys.argv[1] if sys.argv[1:] else os.environ["TERTULIA_EVAL_DATA"])
    sample = [
        turns
        for turns in list(dialogues(data))[1::EVERY]
        if not any(re.search("Weather|Place", turn.program) for turn in turns)
    ]
    with tempfile.TemporaryDirectory() as folder:
        offline = dict.fromkeys(
            ["forecast_url", "geocoding_url", "nominatim_url", "overpass_url"], ""
        )
        site = Registry(Config(Path(folder), {"providers": offline}))
        fill(site, [turn for turns in sample for turn in turns])
        first, _ = timed(Rehearsal(site, *SETTING), CYCLE[0])
        print(f"first turn, which loads the calendar: {first:.0f} ms")
        times = []
        for turns in sample:
            talk = Rehearsal(site, *SETTING)
            took = [(timed(talk, turn.program, turn.text), turn.program) for turn in turns]
            times += [pair for pair, program in took if "Yield" in program]
        for name, column in zip(["plan", "commit"], zip(*times, strict=True), strict=True):
            cuts = quantiles(column, n=100)
            shown = ", ".join(f"p{rank} {cuts[rank - 1]:.2f}" for rank in (50, 90, 99))
            print(f"{name}, {len(column)} turns: {shown} ms")
        for name, programs in ("mixed turns", CYCLE * 100), ("one chain of revisions", CHAIN):
            talks = [Rehearsal(site, *SETTING) for _ in range(LONG_RUNS)]
            runs = [
                [timed(talk, program, clock=thread_time) for program in programs] for talk in talks
            ]
            for part, index in ("plan", 0), ("commit", 1):
                early, late = (median(run[turn - 1][index] for run in runs) for turn in (5, 500))
                print(f"{name}, {part}, CPU: turn 5 {early:.2f} ms, turn 500 {late:.2f} ms")
        site.close()


if __name__ == "__main__":
    main()
