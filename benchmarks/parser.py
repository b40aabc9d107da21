"""Scores `tertulia parse` on SMCalFlow dialogues that it was not trained on.

python -m benchmarks.parser --help
"""

import asyncio
import json
import random
import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
import typer

from benchmarks import dataflow_replay as replay
from tertulia.dataflow.lispress import canonical
from tertulia.dataflow.rehearsal import Rehearsal
from tertulia.mesh.config import Config
from tertulia.mesh.registry import Registry
from tertulia.parser.claims.dialogue import OURS
from tertulia.parser.service import Parser
from tertulia.parser.smcalflow.context import STRING
from tertulia.speech.recognition.service import Recognizer
from tertulia.speech.synthesis.service import Synthesizer
from tertulia.store.people import People
from tertulia_client import v1
from tests.mock_providers import MockProviders
from training.programs.corpus import Turn, dialogues, held_out, training_turns

Data = Annotated[Path, typer.Argument(envvar="TERTULIA_EVAL_DATA")]
Split = Literal["dev", "test"]
Row = dict[str, Any]

ROOT = Path(__file__).parents[1]

app = typer.Typer(add_completion=False)


def unseen(data: Path, split: Split) -> list[Turn]:
    """A few exchanges were typed into two dialogues, one of which is trained on."""

    def exchange(turn: Turn) -> str:
        return f"{turn.context[-1].text} {turn.text}" if turn.context else ""

    repeated = {text for text in map(exchange, training_turns(data)) if len(text) > 30}
    return [turn for turn in held_out(data, split) if exchange(turn) not in repeated]


def line(turn: Turn) -> Row:
    context = [{"text": t.text, "program": t.program, "reply": t.reply} for t in turn.context]
    return {"text": turn.text, "speaker": "Ann", "context": context}


def parse(turns: Sequence[Turn]) -> list[Row]:
    lines = "".join(f"{json.dumps(line(turn))}\n" for turn in turns)
    with tempfile.TemporaryDirectory() as site:
        command = [sys.executable, "-m", "tertulia_gateway", "parse", "--json", "--data", site]
        done = subprocess.run(command, input=lines, stdout=subprocess.PIPE, text=True, check=True)
    return [json.loads(row) for row in done.stdout.splitlines()]


def matches(turns: Sequence[Turn], rows: Sequence[Row], *, any_case: bool = False) -> list[bool]:
    pairs = zip(turns, rows, strict=True)
    texts = [(canonical(turn.program), canonical(row["program"])) for turn, row in pairs]
    return [a.lower() == b.lower() if any_case else a == b for a, b in texts]


def report(name: str, outcomes: Any, target: str = "") -> None:
    figure = f"{np.mean(outcomes):.1%} ({np.sum(outcomes)} of {len(outcomes)})"
    print(f"{name}: {figure}" + f", target {target}" * bool(target))


@app.command()
def typed(data: Data, split: Split = "test", every: int = 1) -> None:
    """Exact match with gold context, calibration and speed."""
    turns = unseen(data, split)[::every]
    rows = parse(turns)
    right = np.array(matches(turns, rows))
    report("exact match", right, "76%")
    ours = np.array([bool(OURS.match(row["program"])) for row in rows])
    fenced = np.array([turn.program.startswith("(Fence") for turn in turns])
    relative = np.array(['(PersonName.apply "my ' in row["program"].lower() for row in rows])
    report("misses that SMCalFlow fences off and memory answers", fenced & (ours | relative))
    report("other misses that went to memory or a cue", ours & ~fenced)
    confidence = np.array([row["confidence"] for row in rows])
    tenths = np.minimum(confidence * 10, 9).astype(int)
    error = np.abs(np.bincount(tenths, confidence - right)).sum() / len(rows)
    print(f"expected calibration error, in ten bins: {error:.3f}")
    for low, high in ((0.9, 1.1), (0.5, 0.9), (0.25, 0.5), (0, 0.25)):
        report(
            f"  right at confidence {low} and up", right[(confidence >= low) & (confidence < high)]
        )
    p50, p95 = np.percentile([row["ms"] for row in rows], [50, 95])
    print(f"over gRPC: p50 {p50:.1f} ms, target 15; p95 {p95:.1f} ms, target 40")


@app.command()
def spoken(data: Data, split: Split = "test", count: int = 200) -> None:
    """The same turns typed, and spoken by Piper and recognised."""
    turns = random.Random(0).sample(unseen(data, split), count)
    with tempfile.TemporaryDirectory() as site:
        heard = asyncio.run(hear(turns, Registry(Config(Path(site), {}))))
    as_typed, as_heard = parse(turns), parse(heard)
    report("typed", matches(turns, as_typed, any_case=True))
    report("spoken", matches(turns, as_heard, any_case=True), "5 points less")
    for name, rows in (("typed", as_typed), ("spoken", as_heard)):
        pairs = zip(turns, rows, strict=True)
        shapes = [
            STRING.sub("", canonical(t.program)) == STRING.sub("", canonical(row["program"]))
            for t, row in pairs
        ]
        report(f"{name}, ignoring strings altogether", shapes)


async def hear(turns: Sequence[Turn], registry: Registry) -> list[Turn]:
    voice, ear, heard = Synthesizer(registry), Recognizer(registry), []
    for turn in turns:
        blocks = [
            each.audio async for each in voice.synthesize(v1.SynthesizeRequest(text=turn.text))
        ]
        rate = blocks[0].sample_rate
        margin = bytes(2 * (rate // 4))  # as a conversation leaves around a turn
        audio = v1.Audio(pcm=b"".join([margin, *(b.pcm for b in blocks), margin]), sample_rate=rate)
        text = (await ear.recognize(v1.RecognizeRequest(audio=audio))).text
        heard.append(replace(turn, text=text or "..."))
    return heard


@app.command()
def live(data: Data, split: Split = "test", every: int = 1) -> None:
    """With the executor's replies as context, after the gold programs and after the parser's."""
    sample = list(dialogues(data, split))[::every]
    with MockProviders(knows_everywhere=True) as mock, tempfile.TemporaryDirectory() as folder:
        site = Registry(Config(Path(folder), {"providers": mock.settings}))
        for name, own in (
            ("gold programs, our replies", False),
            ("our programs and replies", True),
        ):
            report(name, [right for turns in sample for right in converse(site, turns, own)])
        site.close()


def converse(site: Registry, turns: list[tuple[Turn, bool]], own: bool) -> list[bool]:
    """Plays a dialogue on a site that has the people and events that it speaks of."""
    gold = [replay.Turn(turn.text, turn.program, turn.reply, False) for turn, _ in turns]
    replay.seed_people(site, gold)
    replay.seed_events(site, gold)
    talk, context, right = Rehearsal(site, *replay.SETTING), list[Turn](), []
    for turn, scored in turns:
        request = v1.ParseRequest(**line(replace(turn, context=tuple(context))))
        parsed = site.get(Parser).understand(request).program
        right += [canonical(parsed) == canonical(turn.program)] * scored
        program = parsed if own else turn.program
        context.append(Turn(turn.text, program, talk.run(program, replay.USER).text))
    for person in site.get(People).everyone():
        site.get(People).remove(person.id)
    return right


@app.command()
def taught(data: Data, split: Split = "test", every: int = 1) -> None:
    """Domains known from examples alone: their own requests, and the turns they take by mistake."""
    domains = [
        str(ROOT / name) for name in ("examples/reservations.py", "tests/parser/household.py")
    ]
    parser = Parser(Registry(Config(ROOT, {"dataflow": {"domains": domains}})))
    right = []
    for case in (ROOT / "benchmarks/data/taught.tsv").read_text("utf-8").splitlines()[1:]:
        text, parts = case.split("\t")
        program = parser.understand(v1.ParseRequest(text=text)).program
        right.append(all(part in program for part in parts.split("; ")))
    report("requests understood", right)
    parses = (parser.understand(v1.ParseRequest(**line(t))) for t in unseen(data, split)[::every])
    theirs = re.compile(r"\((Table\.|BookTable|AddToList|Switch|StartTimer)")
    report("SMCalFlow turns taken", [bool(theirs.search(parse.program)) for parse in parses])


if __name__ == "__main__":
    app()
