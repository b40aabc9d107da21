"""Recall of LoCoMo's evidence turns in the top ten, and the time of a search among 100,000 turns.

python benchmarks/recall.py quality [DATA]
python benchmarks/recall.py fill FOLDER [DATA]; python benchmarks/recall.py time FOLDER [DATA]

LoCoMo is by Maharana et al. (2024), CC BY-NC 4.0. The ranking was tuned on the first two
conversations, so only the others count.
"""

import argparse
import gzip
import json
import os
import re
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from datetime import UTC, datetime
from functools import cache
from itertools import count, islice
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from tertulia.knowledge.recall.index import Recall
from tertulia.mesh.config import Config
from tertulia.mesh.embedder import Embedder, MiniLM, Vectors
from tertulia.mesh.events import new_event
from tertulia.mesh.registry import Registry
from tertulia.store.database import Database
from tertulia.store.journal import Journal
from tertulia_client import v1

TUNED_ON = 2
TURNS = 100_000
Sample = dict[str, Any]


class Question(NamedTuple):
    text: str
    category: int
    evidence: set[str]


def turns(sample: Sample, copy: int = 0) -> Iterator[v1.Event]:
    """Each session is a conversation. Only the words are kept, and no captions of pictures."""
    talk, prefix = sample["conversation"], f"{sample['sample_id']}/{copy}"
    for session in filter(re.compile(r"session_\d+").fullmatch, talk):
        stamp = f"{talk[f'{session}_date_time']} +0000"
        began = datetime.strptime(stamp, "%I:%M %p on %d %B, %Y %z")
        for said in talk[session]:
            signal = v1.Signal(id=f"{prefix}/{said['dia_id']}", text=said["text"])
            turn = v1.Turn(signal=signal, speaker=v1.Identity(name=said["speaker"]))
            yield new_event(f"{prefix}/{session}", began, "benchmark", id=signal.id, turn=turn)


def questions(sample: Sample) -> Iterator[Question]:
    for asked in sample["qa"]:
        ids = re.findall(r"D\d+:\d+", " ".join(asked["evidence"]))
        if asked["category"] <= 4 and ids:
            evidence = {f"{sample['sample_id']}/0/{one}" for one in ids}
            yield Question(asked["question"], asked["category"], evidence)


def site(folder: Path, embed: Any = None) -> Registry:
    registry = Registry(Config(folder, {}))
    if embed:
        registry.provide(Embedder, lambda _: SimpleNamespace(embed=embed))  # type: ignore[arg-type, return-value]
    return registry


def store(registry: Registry, events: Iterator[v1.Event]) -> Recall:
    journal = registry.get(Journal)
    with registry.get(Database).transaction():
        for event in events:
            journal.append(event)
    recall = registry.get(Recall)
    while recall.advance():
        pass
    return recall


def remembering_embedder() -> Any:
    model = MiniLM(Registry(Config(Path(), {})))
    vector = cache(lambda text: model.embed([text])[0])
    return lambda texts: np.stack(list(map(vector, texts)))


def quality(samples: Sequence[Sample]) -> None:
    embed = remembering_embedder()

    def shares(stored: Sequence[Sample], asked: Sequence[Sample]) -> list[tuple[int, float]]:
        with tempfile.TemporaryDirectory() as folder, closing(site(Path(folder), embed)) as mine:
            recall = store(mine, (event for sample in stored for event in turns(sample)))
            found = []
            for question in (one for sample in asked for one in questions(sample)):
                top = {hit.event_id for hit in recall.search(question.text, datetime.now(UTC), 10)}
                found.append(
                    (question.category, len(top & question.evidence) / len(question.evidence))
                )
            return found

    def report(label: str, found: list[tuple[int, float]]) -> None:
        by_category = [np.mean([s for c, s in found if c == category]) for category in range(1, 5)]
        parts = " ".join(f"{share:.1%}" for share in by_category)
        print(f"{label}: {np.mean([s for _, s in found]):.1%} of {len(found)} ({parts})")

    tuned, held_out = samples[:TUNED_ON], samples[TUNED_ON:]
    report("tuned on", [one for sample in tuned for one in shares([sample], [sample])])
    report("held out", [one for sample in held_out for one in shares([sample], [sample])])
    report("held out, all conversations in one site", shares(samples, held_out))


def fill(samples: Sequence[Sample], folder: Path) -> None:
    """The turns are repeated, and each copy's vector is the real one with a little noise."""
    real, random = remembering_embedder(), np.random.default_rng(0)

    def perturbed(texts: Sequence[str]) -> Vectors:
        vectors = real(texts)
        vectors = vectors + random.normal(0, 0.01, vectors.shape)
        return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True), np.float32)

    events = (event for copy in count() for sample in samples for event in turns(sample, copy))
    with closing(site(folder, perturbed)) as registry:
        store(registry, islice(events, TURNS))


def timing(samples: Sequence[Sample], folder: Path) -> None:
    """Each search includes embedding its question, and reading its ten turns from the journal."""
    asked = [question.text for sample in samples[TUNED_ON:] for question in questions(sample)]
    with closing(site(folder)) as registry:
        recall, times = registry.get(Recall), []
        for text in asked[::3]:
            started, used = time.perf_counter(), time.thread_time()
            recall.search(text, datetime.now(UTC), 10)
            times.append((time.perf_counter() - started, time.thread_time() - used))
    (p50, cpu), (p90, _) = 1000 * np.percentile(times[1:], [50, 90], axis=0)
    print(f"{TURNS} turns: p50 {p50:.1f} ms ({cpu:.1f} of CPU), p90 {p90:.1f} ms")
    print(f"The first search, which loads the index: {times[0][0]:.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    steps = parser.add_subparsers(dest="step", required=True)
    for name in ("quality", "fill", "time"):
        step = steps.add_parser(name)
        if name != "quality":
            step.add_argument("folder", type=Path)
        step.add_argument("data", nargs="?", default=os.environ.get("TERTULIA_EVAL_DATA"))
    arguments = parser.parse_args()
    if not arguments.data:
        parser.error("name the evaluation data, or set TERTULIA_EVAL_DATA")
    with gzip.open(Path(arguments.data, "recall", "locomo.json.gz")) as file:
        samples = json.load(file)
    if arguments.step == "quality":
        quality(samples)
    else:
        (fill if arguments.step == "fill" else timing)(samples, arguments.folder)


if __name__ == "__main__":
    main()
