"""Replays the gold programs of SMCalFlow, dialogue by dialogue, on an empty and on a seeded site.

    python -m benchmarks.dataflow_replay [DATA] [--every N] [--log FILE]

Weather and places come from a mock on loopback. A site is seeded before its dialogue starts,
from the programs alone: a contact for each name, and an event for each search that found one.
"""

import argparse
import gzip
import json
import os
import re
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path

from tertulia.dataflow.lispress import Call, Literal, read, walk, write
from tertulia.dataflow.rehearsal import Rehearsal
from tertulia.domains.contacts.book import AddressBook
from tertulia.domains.contacts.cards import Card
from tertulia.mesh.config import Config
from tertulia.mesh.registry import Registry
from tertulia.store.people import People
from tertulia_client import v1
from tests.dataflow.grounding import Grounds
from tests.mock_providers import MockProviders

SETTING = "2027-03-01T08:00", "America/Los_Angeles", "Seattle"
USER, HOST, MANAGER, DIRECTOR = (
    "Quilla Ostrander",
    "Yrsa Thackeray",
    "Uxue Pemberton",
    "Ixchel Voss",
)
YES = "(Yield (Execute (^(Dynamic) ConfirmAndReturnAction)))"
# Opening a site takes longer than a dialogue, so a few take turns on one that is emptied between.
PER_SITE = 20
SEARCHES = "FindEventWrapperWithDefaults", "FindNumNextEvent", "FindLastEvent"
FOUND_NOTHING = re.compile(r"n't find|don't have any|don't see|no events", re.IGNORECASE)
INVITES_USER = (
    "(Event.attendees_? (AttendeeListHasRecipient (Execute (refer (extensionConstraint"
    " (RecipientWithNameLike (^(Recipient) EmptyStructConstraint)"
    f' (PersonName.apply "{USER}")))))))'
)


@dataclass
class Turn:
    text: str
    program: str
    gold_reply: str
    gold_exception: bool
    outcome: str = ""
    reply: str = ""
    strays: list[str] = field(default_factory=list)

    def calls(self, *names: str) -> list[Call]:
        found = walk(read(self.program))
        return [call for call in found if isinstance(call, Call) and call.name in names]


def dialogues(data: Path) -> Iterator[list[Turn]]:
    with gzip.open(data / "smcalflow/dialogues.jsonl.gz", "rt", encoding="utf-8") as lines:
        for line in lines:
            yield [
                Turn(
                    turn["user_utterance"]["original_text"],
                    turn["lispress"],
                    turn["agent_utterance"]["original_text"],
                    turn["program_execution_oracle"]["has_exception"],
                )
                for turn in json.loads(line)["turns"]
            ]


def seed_people(site: Registry, turns: list[Turn]) -> None:
    """ "Megan" and "Megan Bowen" are one person. Everyone has a manager, who has one too."""
    said = [call.args[0] for turn in turns for call in turn.calls("PersonName.apply")]
    names = {str(name.value).title() for name in said if isinstance(name, Literal)}
    whole = [a for a in sorted(names) if not any({*a.split()} < {*b.split()} for b in names)]
    managers = dict.fromkeys([USER, HOST, *whole], MANAGER) | {MANAGER: DIRECTOR, DIRECTOR: ""}
    cards = [
        Card(n, name, (f"{n}@example.com",), phone=f"555 01{n:02}", office="B12", manager=manager)
        for n, (name, manager) in enumerate(managers.items())
    ]
    site.get(AddressBook).add(cards)


def seed_events(site: Registry, turns: list[Turn]) -> None:
    """Books what a search describes, unless the dialogue books it itself before then."""
    talk, booked = Rehearsal(site, *SETTING), set()

    def finds(search: Call) -> bool:
        listed = search.name == SEARCHES[0]
        found = write(search)
        test = f"(singleton (take (QueryEventResponse.results {found}) 1L))" if listed else found
        return (
            talk.dialogue.plan(talk.turn(f"(Yield {test})", USER)).reply.outcome == v1.OUTCOME_DONE
        )

    wanted = []
    for turn in turns:
        searches = [] if FOUND_NOTHING.search(turn.gold_reply) else turn.calls(*SEARCHES)
        invited = bool(turn.calls("EventAttendance"))
        wanted += [(search, invited) for search in searches if not subjects(search) & booked]
        booked |= subjects(*turn.calls("CreatePreflightEventWrapper")) - subjects(*searches)
    # The fullest description first, since its event may answer the others too.
    for search, invited in sorted(wanted, key=lambda pair: -len(write(pair[0]))):
        event, organizer = write(search.args[0]), HOST if invited else USER
        event = f"(& {event} {INVITES_USER})" if invited else event
        booking = f"(Yield (CreateCommitEventWrapper (CreatePreflightEventWrapper {event})))"
        for _ in range(3 if search.name == "FindNumNextEvent" else 1):
            if not finds(search):
                talk.run(booking, organizer)
                talk.run(YES, organizer)


def subjects(*calls: Call) -> set[str]:
    found = re.findall(r'Event\.subject_\? \(\S+ "(.*?)"\)', " ".join(map(write, calls)))
    return {subject.casefold() for subject in found}


def replay(site: Registry, turns: list[Turn], seeded: bool) -> None:
    if seeded:
        seed_people(site, turns)
        seed_events(site, turns)
    talk, grounds = Rehearsal(site, *SETTING), Grounds()
    for turn in turns:
        reply = talk.run(turn.program, USER, text=turn.text)
        turn.outcome = v1.Outcome.Name(reply.outcome).removeprefix("OUTCOME_").lower()
        turn.reply, turn.strays = reply.text, grounds.strays(talk.graph, talk.now)
    people = site.get(People)
    for person in people.everyone():  # their calendars go with them
        people.remove(person.id)


def report(name: str, turns: list[Turn]) -> None:
    shares = Counter(turn.outcome for turn in turns)
    outcomes = "done", "question", "refused", "unsupported", "error"
    listed = ", ".join(
        f"{each} {shares[each] / len(turns):.2%} ({shares[each]})" for each in outcomes
    )
    print(f"{name} site, {len(turns)} turns: {listed}")
    plain = [turn for turn in turns if not turn.gold_exception and "(Fence" not in turn.program]
    done = sum(turn.outcome == "done" for turn in plain)
    print(f"  of {len(plain)} with no gold exception and no fence: done {done / len(plain):.1%}")
    strays = sum(bool(turn.strays) for turn in turns)
    print(f"  replies with a name, number or time that is not in the graph: {strays}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=os.environ.get("TERTULIA_EVAL_DATA"))
    parser.add_argument("--every", type=int, default=1, help="replay only each Nth dialogue")
    parser.add_argument("--site", choices=["empty", "seeded"], help="default: both")
    parser.add_argument("--log", type=Path, help="write each dialogue as a line of JSON")
    options = parser.parse_args()
    if not options.data:
        parser.error("name the evaluation data, or set TERTULIA_EVAL_DATA")
    logged = []
    for name in [options.site] if options.site else ["empty", "seeded"]:
        sample = list(dialogues(options.data))[:: options.every]
        with MockProviders(knows_everywhere=True) as mock:
            for first in range(0, len(sample), PER_SITE):
                with tempfile.TemporaryDirectory() as folder:
                    site = Registry(Config(Path(folder), {"providers": mock.settings}))
                    for turns in sample[first : first + PER_SITE]:
                        replay(site, turns, name == "seeded")
                    site.close()
        report(name, [turn for turns in sample for turn in turns])
        logged += [{"site": name, "turns": list(map(asdict, turns))} for turns in sample]
    if options.log:
        options.log.write_text("".join(json.dumps(row) + "\n" for row in logged))


if __name__ == "__main__":
    main()
