"""Breaks a site of several processes at random, and then checks that nothing was lost or doubled.

python -m benchmarks.faults [FAULTS] [SEED]
"""

import asyncio
import json
import random
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from tertulia.dataflow import lispress
from tertulia_client import v1
from tertulia_client.conversation import Conversation
from tertulia_client.rpc import Fault, Remote
from tests.cluster_site import ClusterSite

SPEAKERS = "Ann", "Bob", "Cyd", "Dee"
TURNS_A_CONVERSATION = 18
BOOK = (
    "(Yield (CreateCommitEventWrapper (CreatePreflightEventWrapper (& "
    '(Event.subject_? (?= "{subject}")) (Event.start_? (?= (DateAtTimeWithDefaults '
    "(adjustByPeriod (Today) (toDays {days})) (NumberPM 2L))))))))"
)
YES = "(Yield (Execute (^(Dynamic) ConfirmAndReturnAction)))"
MENTIONS = "SELECT (COUNT(DISTINCT ?m) AS ?n) { ?claim a gaf:Assertion; gaf:denotedBy ?m }"
# A kill is rarer, since the restart costs seconds of CPU.
WEIGHTS = {
    "kill gateway": 2,
    "kill store": 2,
    "kill parser": 1,
    "kill component": 1,
    "kill nats": 1.5,
    "stall link": 4,
    "cut link": 5,
    "full disk": 2,
}


@dataclass
class Ledger:
    """What the devices were told, which the store must agree with."""

    turns: dict[str, list[str]] = field(default_factory=dict)  # by conversation
    bookings: dict[str, list[str]] = field(default_factory=dict)  # by speaker
    counts: Counter[str] = field(default_factory=Counter)
    progress: asyncio.Event = field(default_factory=asyncio.Event)
    over: bool = False


async def take_turn(conversation: Conversation, ledger: Ledger, **turn: str) -> bool:
    """Whether it counts. An apology says that it does not."""
    await asyncio.sleep(random.uniform(0, 0.15))
    await conversation.send(**turn)
    responses = [r async for r in conversation.settling()]
    answers = [r.answer for r in responses if r.answer.HasField("turn")]
    assert len(answers) <= 1, "a turn was answered twice"
    if answers and answers[0].reply.outcome == v1.OUTCOME_ERROR:
        ledger.counts["apologies"] += 1
        return False
    ledger.counts["turns"] += 1
    ledger.counts["replies lost"] += not answers
    said = turn.get("text") or lispress.write(lispress.read(turn["program"]))
    ledger.turns.setdefault(conversation.id, []).append(said)
    ledger.progress.set()
    return True


async def device(site: ClusterSite, speaker: str, ledger: Ledger) -> None:
    numbers, bookings = count(1), ledger.bookings.setdefault(speaker, [])
    options = {"output": v1.OUTPUT_TEXT, "consent_given": True, "patience": 120}
    async with Remote(site.gateways(first=SPEAKERS.index(speaker))) as remote:
        while not ledger.over:
            opened = False
            try:
                async with Conversation(remote, speaker, **options) as conversation:
                    opened = True
                    for _ in range(TURNS_A_CONVERSATION // 3):
                        number = next(numbers)
                        await take_turn(conversation, ledger, text=f"I like number {number}.")
                        subject = f"{speaker} {number}"
                        book = BOOK.format(subject=subject, days=number)
                        asked = await take_turn(conversation, ledger, program=book)
                        if asked and await take_turn(conversation, ledger, program=YES):
                            bookings.append(subject)
            except Fault:
                if opened:
                    raise
                await asyncio.sleep(0.2)  # a new conversation is not retried for its caller


async def inflict(site: ClusterSite, fault: str, dice: random.Random) -> None:
    match fault.split():
        case ["kill", kind]:
            await site.kill(dice.choice([name for name in site.killable if name.startswith(kind)]))
        case ["full", "disk"]:
            async with site.full_disk():
                await asyncio.sleep(dice.uniform(0.2, 0.6))
        case [action, "link"]:
            cable = dice.choice(list(site.cables.values()))
            cable.flowing.clear()  # so that a cut, too, loses what was on its way
            await asyncio.sleep(dice.uniform(0.2, 1.5) if action == "stall" else dice.random() / 5)
            if action == "cut":
                cable.cut()
            cable.flowing.set()


async def audit(site: ClusterSite, ledger: Ledger) -> list[str]:
    problems = []
    async with Remote(site.store) as remote:
        recorder, calendars = map(remote.service, (v1.RecordingService, v1.CalendarService))
        claims = 0
        for conversation, expected in ledger.turns.items():
            request = v1.ReadEventsRequest(conversation_id=conversation)
            events = [e async for page in recorder.read_events(request) for e in page.events]
            stored = [e.turn.signal.text or e.turn.program for e in events if e.HasField("turn")]
            claims += sum(event.HasField("assertion") for event in events)
            if stored != expected:
                problems.append(f"{conversation}: acknowledged {expected}, but stored {stored}")
        for speaker, expected in ledger.bookings.items():
            parts = calendars.export_calendar(v1.ExportCalendarRequest(person=speaker))
            lines = "".join([part.text async for part in parts]).splitlines()
            booked = Counter(line[8:] for line in lines if line.startswith("SUMMARY:"))
            if booked != Counter(expected):
                problems.append(f"{speaker}: confirmed {expected}, but booked {booked}")
        query = remote.service(v1.KnowledgeService).query(v1.QueryRequest(query=MENTIONS))
        [row] = json.loads(b"".join([part.data async for part in query]))["results"]["bindings"]
        if (mentions := int(row["n"]["value"])) != claims:
            problems.append(f"the journal has {claims} claims, and the graph {mentions}")
        ledger.counts["claims"] = claims
    return problems


async def run(folder: Path, faults: list[str], dice: random.Random) -> tuple[Ledger, list[str]]:
    ledger = Ledger()
    async with ClusterSite(folder) as site:
        async with asyncio.TaskGroup() as group:
            for speaker in SPEAKERS:
                group.create_task(device(site, speaker, ledger))
            while not all(ledger.bookings.get(speaker) for speaker in SPEAKERS):
                await asyncio.sleep(0.1)
            for number, fault in enumerate(faults, 1):
                print(f"{number}: {fault}", file=sys.stderr)
                await inflict(site, fault, dice)
                ledger.progress.clear()
                await asyncio.wait_for(ledger.progress.wait(), 120)  # the site must recover
                await asyncio.sleep(dice.random() / 5)
            ledger.over = True
        await site.recovered()
        return ledger, await audit(site, ledger)


def main(faults: int = 200, seed: int = 1) -> None:
    dice, started = random.Random(seed), time.monotonic()
    chosen = dice.choices(list(WEIGHTS), list(WEIGHTS.values()), k=faults)
    with tempfile.TemporaryDirectory() as folder:
        ledger, problems = asyncio.run(run(Path(folder), chosen, dice))
    bookings = sum(map(len, ledger.bookings.values()))
    seconds = round(time.monotonic() - started)
    figures = {**Counter(chosen), **ledger.counts, "bookings": bookings, "seconds": seconds}
    print(json.dumps({**figures, "problems": problems}))
    sys.exit(bool(problems))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
