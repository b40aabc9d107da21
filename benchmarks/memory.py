"""The time of a statement with all its thoughts, and of a question, in graphs of several sizes.

Run it with fill, then rebuild if you like, then time, each with the same FOLDER.

Each is a whole turn of the executor from its program on: Plan, and Commit with its sync to disk.
The claims are made up, with a few people, towns and things that have thousands each.
"""

import argparse
import os
import random
import shutil
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import closing
from datetime import UTC, datetime, timedelta
from itertools import accumulate, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tertulia.dataflow.rehearsal import Rehearsal
from tertulia.knowledge import memory
from tertulia.knowledge.facts import Node, people_in, world_iri
from tertulia.knowledge.index import Index
from tertulia.knowledge.memory import Memory
from tertulia.mesh.config import Config
from tertulia.mesh.events import new_event, new_id
from tertulia.mesh.registry import Registry
from tertulia.store.database import Database
from tertulia.store.journal import Journal
from tertulia.store.people import People
from tertulia_client import v1

SIZES = (1_000, 10_000, 100_000)
SPEAKERS, SAMPLES, TURNS_A_CONVERSATION = 20, 210, 20
# A relation, how common it is, and the type of its objects.
RELATIONS = [
    ("like", 8, ""), ("love", 2, ""), ("hate", 2, ""), ("have", 3, ""), ("know", 2, "person"),
    ("live-in", 2, "location"), ("work-at", 1, "institution"), ("travel-to", 2, "location"),
]  # fmt: skip


class Said(NamedTuple):
    speaker: Node
    subject: Node
    relation: str
    object: Node
    denied: bool


def entity(kind: str, number: int) -> Node:
    name = {"person": "Pa", "location": "Lo", "institution": "Fi", "": "thi"}[kind]
    name += "".join("bdfgklmnpr"[int(digit)] + "a" for digit in str(number))
    naming = v1.NAMING_PROPER if kind else v1.NAMING_UNSPECIFIED
    return Node(world_iri(name.lower()), name.lower(), name, frozenset(kind.split()), naming)


def statements(size: int, seed: int) -> Iterator[Said]:
    """Entities follow Zipf's law, so most turns are about those with the most claims."""
    draw, ranks = random.Random(seed), range(size // 10)
    weights = list(accumulate(1 / (rank + 1) for rank in ranks))
    while True:
        ((relation, _, kind),) = draw.choices(RELATIONS, [often for _, often, _ in RELATIONS])
        subject, value = draw.choices(ranks, cum_weights=weights, k=2)
        speaker = entity(
            "person",
            subject if subject < SPEAKERS and draw.random() < 0.7 else draw.randrange(SPEAKERS),
        )
        yield Said(
            speaker, entity("person", subject), relation, entity(kind, value), draw.random() < 0.1
        )


def fill(folder: Path, size: int) -> None:
    with closing(Registry(Config(folder, {}))) as registry:
        journal, people = registry.get(Journal), registry.get(People)
        speakers = (entity("person", number) for number in range(SPEAKERS))
        ids = {
            n.iri: people.save(v1.Person(name=n.name, consent=v1.CONSENT_GIVEN)).id
            for n in speakers
        }
        began, counts = datetime(2026, 1, 1, tzinfo=UTC), Counter[str]()
        with registry.get(Database).transaction():
            for number, said in enumerate(islice(statements(size, seed=0), size)):
                chat, text = f"chat-{number // TURNS_A_CONVERSATION}", words(said)
                told = v1.Assertion(
                    claim=v1.Claim(
                        subject=said.subject.entity(),
                        predicate=said.relation,
                        object=said.object.entity(),
                        polarity=v1.POLARITY_NEGATIVE if said.denied else v1.POLARITY_POSITIVE,
                        certainty=v1.CERTAINTY_CERTAIN,
                    ),
                    source=said.speaker.denotation(),
                    denotations=[said.subject.denotation(), said.object.denotation()],
                    segment=v1.Ruler(index=v1.Index(container_id=new_id(), stop=len(text))),
                    utterance=text,
                    setting=v1.Setting(id=chat),
                )
                for denoted in (told.source, *told.denotations):
                    denoted.person_id = ids.get(denoted.entity.iri, "")
                counts.update([said.subject.iri, said.object.iri])
                when, turn_id = began + timedelta(minutes=number), told.segment.index.container_id
                fields = {"assertion": told, "turn_id": turn_id, "person_ids": people_in(told)}
                journal.append(new_event(chat, when, "benchmark", **fields))
        registry.get(Index)
    print(f"{size} claims, at most {max(counts.values())} an entity")


def rebuild(folder: Path, size: int) -> None:
    """Without this step, the RDF graph is left out of the timing."""
    with closing(Registry(Config(folder, {}))) as registry:
        started = time.process_time()
        registry.get(Memory).rebuild()
        print(f"{size} claims: rebuilt in {time.process_time() - started:.0f} s of CPU")


def words(said: Said) -> str:
    return f"{said.subject.name} {said.relation.replace('-', ' ')} {said.object.name}"


def program(said: Said, function: str, gap: str = "") -> str:
    ends = {}
    for end, node in (("subject", said.subject), ("object", said.object)):
        ends[end] = f'({"Named" if node.is_named else "Thing"} "{node.name}")'
        ends[end] = (
            '(Wh "what")' if end == gap else "(Speaker)" if node == said.speaker else ends[end]
        )
    claim = f'(Claim {ends["subject"]} "{said.relation}" {ends["object"]})'
    claim = f"(Denied {claim})" if said.denied and function == "Tell" else claim
    return f"(Yield ({function} {claim}))"


def timing(folder: Path, size: int) -> None:
    memory.LAG_SECONDS = 3600  # the graph's own time is measured apart, below
    times, has_graph = defaultdict(list), (folder / "graph").exists()
    with closing(Registry(Config(folder, {}))) as registry:
        site = registry.get(Memory)
        for number, said in enumerate(islice(statements(size, seed=1), SAMPLES)):
            if number % (TURNS_A_CONVERSATION // 2) == 0:
                conversation = Rehearsal(registry)
            asked = program(said, "Ask", ("object", "subject", "")[number % 3])
            for kind, text in (("question", asked), ("statement", program(said, "Tell"))):
                turn = conversation.turn(text, said.speaker.name, text=words(said))
                started, used = time.perf_counter(), time.thread_time()
                plan = conversation.dialogue.plan(turn)
                planned = time.perf_counter()
                conversation.dialogue.commit(turn, plan.plan_id)
                committed = time.perf_counter()
                times[f"{kind}'s CPU"].append(time.thread_time() - used)
                assert plan.reply.outcome in (v1.OUTCOME_DONE, v1.OUTCOME_QUESTION), plan.reply
                times[kind].append(committed - started)
                times[f"{kind}'s plan"].append(planned - started)
                if has_graph:
                    site.graph.advance()
                    times[f"{kind}'s quads"].append(time.perf_counter() - committed)
                while site.recall.advance():
                    pass
    figures = {kind: 1000 * np.percentile(spent, [50, 90]) for kind, spent in times.items()}
    print(
        f"{size} claims, p50/p90 ms:", *(f"{k} {a:.1f}/{b:.1f};" for k, (a, b) in figures.items())
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=["fill", "rebuild", "time"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=SIZES)
    arguments = parser.parse_args()
    for size in arguments.sizes:
        filled = arguments.folder / str(size)
        if arguments.step != "time":
            (fill if arguments.step == "fill" else rebuild)(filled, size)
            continue
        with tempfile.TemporaryDirectory(dir=arguments.folder) as copy:
            site = shutil.copytree(filled, Path(copy, "site"))
            os.sync()  # or the first commits would wait for the copy
            timing(site, size)


if __name__ == "__main__":
    main()
