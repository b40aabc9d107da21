"""Scores the memory side of the parser: python -m benchmarks.claims [EVAL_DATA] [--errors]"""

import argparse
import csv
import gzip
import os
import re
import statistics
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from tertulia.parser.claims.reader import Reader, Reading
from tertulia.parser.wordpieces import WEIGHTS, WordPieces
from tertulia_client import v1
from training.programs.corpus import Split, held_out

SENTENCES = Path(__file__).with_name("data")
Triple = tuple[str, str, str]


@dataclass(frozen=True)
class Case:
    """A line of data/claims_*.tsv."""

    text: str
    wanted: str = ""
    question: str = ""

    def read(self, reader: Reader) -> Reading:
        context = [v1.Exchange(reply=self.question)] if self.question else []
        return reader.read(v1.ParseRequest(text=self.text, speaker="Ann", context=context))

    def allows(self, claim: v1.Claim) -> bool:
        denied = claim.polarity == v1.POLARITY_NEGATIVE
        for wanted in filter(None, self.wanted.split("; ")):
            slots = [*wanted.lstrip("!").split(), ""]
            pairs = zip(bare(triple(claim)), slots, strict=False)
            if denied == wanted.startswith("!") and all(a in bare(b.split("|")) for a, b in pairs):
                return True
        return False

    def is_met(self, reading: Reading) -> bool:
        if self.wanted == "=other":
            return reading.ours < 0.5
        if self.wanted.startswith("="):
            return reading.ours >= 0.5 and self.wanted[1:] in re.findall(r"\w+", reading.program)
        found = claims_of(reading)
        expected = len(self.wanted.split(";")) if self.wanted else 0
        return len(found) == expected and all(map(self.allows, found))


def cases(name: str) -> list[Case]:
    lines = (SENTENCES / f"claims_{name}.tsv").read_text(encoding="utf-8").splitlines()
    return [Case(*line.split("\t")) for line in lines if not line.startswith("#")]


def triple(claim: v1.Claim) -> Triple:
    return claim.subject.label, claim.predicate, claim.object.label


def bare(labels: Sequence[str]) -> list[str]:
    return [re.sub(r"\b(an?|the)-", "", label) for label in labels]


def claims_of(reading: Reading) -> list[v1.Claim]:
    return reading.claims if reading.ours >= 0.5 else []


def stated(reading: Reading) -> list[v1.Claim]:
    """Without the triples of questions."""
    states = re.match(r"\((Yield \()?(Tell|ShortAnswer|Introduce) ", reading.program)
    return claims_of(reading) if states else []


def share(name: str, outcomes: Sequence[bool], target: str = "") -> str:
    figure = f"{100 * sum(outcomes) / len(outcomes):.1f}% ({sum(outcomes)} of {len(outcomes)})"
    return f"{name}: {figure}" + f", target {target}" * bool(target)


def leolani(reader: Reader, data: Path) -> Iterator[str]:
    """As Leolani scores itself: all three slots, and the best of the predicted triples."""
    exact, loose = [], []
    with (data / "triples/leolani.tsv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            text = re.sub("(?i)leolani", "Tertulia", row["utterance"])
            slots = (row[slot] for slot in ("subject", "predicate", "object"))
            wanted = tuple(slot.replace("leolani", "tertulia") for slot in slots)
            reading = reader.read(v1.ParseRequest(text=text, speaker="Lenka"))
            found = [triple(claim) for claim in claims_of(reading)]
            exact.append(wanted in found)
            loose.append(bare(wanted) in map(bare, found))
    yield share("Leolani's triples, exact", exact, "65%")
    yield share("Leolani's triples, ignoring articles", loose, "75%")


def own_sentences(reader: Reader) -> Iterator[str]:
    read = [(case, case.read(reader)) for case in cases("test")]
    judged = [(case.allows(claim), r.confidence) for case, r in read for claim in stated(r)]
    yield share("Precision of claims", [right for right, _ in judged], "85%")
    yield share("  at confidence 0.5 or more", [right for right, sure in judged if sure >= 0.5])
    yield share("Statements wholly right", [case.is_met(r) for case, r in read if case.wanted])
    yield share("Other turns that claim", [bool(stated(r)) for case, r in read if not case.wanted])


def routing(reader: Reader, data: Path, split: Split) -> Iterator[str]:
    read, times = [], []
    for turn in held_out(data, split):
        context = [v1.Exchange(text=t.text, program=t.program, reply=t.reply) for t in turn.context]
        start = time.thread_time()
        read.append((turn, reader.read(v1.ParseRequest(text=turn.text, context=context))))
        times.append(1000 * (time.thread_time() - start))
    lost = [turn.program for turn, r in read if r.ours >= 0.5 and r.program != turn.program]
    fenced = [bool(re.search("Fence|Pleasantry", program)) for program in lost]
    yield share(
        "SMCalFlow turns routed away", [True] * len(lost) + [False] * (len(read) - len(lost))
    )
    yield share("  of those, fences and pleasantries", fenced)
    yield share("SMCalFlow turns that yield a claim", [bool(claims_of(r)) for _, r in read], "2%")
    cuts = statistics.quantiles(times, n=20)
    yield f"Processor time a turn: p50 {cuts[9]:.1f} ms, p95 {cuts[18]:.1f} ms"


def read_prose(reader: Reader, data: Path) -> Iterator[str]:
    with (data / "speech/clips.tsv").open(encoding="utf-8") as file:
        texts = filter(None, [row["transcript"] for row in csv.DictReader(file, delimiter="\t")])
    read = [reader.read(v1.ParseRequest(text=text)) for text in texts]
    yield share("Read prose that claims", [bool(stated(r)) and r.confidence >= 0.5 for r in read])


def emotion(reader: Reader, data: Path) -> Iterator[str]:
    with gzip.open(data / "emotions/dev.tsv.gz", "rt", encoding="utf-8", newline="\n") as lines:
        rows = [line.rstrip().rpartition("\t") for line in lines]
    right = [
        reader.read(v1.ParseRequest(text=text)).emotion == getattr(v1, f"EMOTION_{label.upper()}")
        for text, _, label in rows
        if "," not in label
    ]
    yield share("Emotion, on comments with one label", right, "65%")


def development_errors(reader: Reader) -> Iterator[str]:
    read = [(case, case.read(reader)) for case in cases("dev")]
    for case, reading in read:
        if not case.is_met(reading):
            yield f"{case.text}\n  {reading.ours:.2f} {reading.confidence:.2f} {reading.program}"
    yield share("Development sentences wholly right", [case.is_met(r) for case, r in read])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    known = os.environ.get("TERTULIA_EVAL_DATA")
    parser.add_argument("data", type=Path, nargs="?" if known else None, default=known)
    parser.add_argument("--weights", type=Path, default=WEIGHTS)
    parser.add_argument("--errors", action="store_true", help="use the development sets alone")
    options = parser.parse_args()
    reader, data = Reader(WordPieces(options.weights), options.weights), options.data
    reports = [leolani(reader, data), own_sentences(reader), read_prose(reader, data)]
    reports += [routing(reader, data, "test"), emotion(reader, data)]
    if options.errors:
        reports = [development_errors(reader), routing(reader, data, "dev")]
    for report in reports:
        print(*report, sep="\n")


if __name__ == "__main__":
    main()
