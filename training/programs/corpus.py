"""SMCalFlow's turns, split by dialogue into train, dev and test."""

import gzip
import json
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

Split = Literal["train", "dev", "test"]


@dataclass(frozen=True, slots=True)
class Turn:
    text: str
    program: str
    reply: str = ""
    # Earlier turns, oldest first.
    context: tuple[Turn, ...] = ()

    def exchanges(self) -> list[tuple[str, str]]:
        return [(past.program, past.reply) for past in self.context]


def split_of(dialogue_id: str) -> Split:
    tenth = zlib.crc32(dialogue_id.encode()) % 10
    return "test" if tenth == 0 else "dev" if tenth == 1 else "train"


def dialogues(data: Path, split: Split) -> Iterator[list[tuple[Turn, bool]]]:
    """Each dialogue's turns, and whether the turn is one that SMCalFlow scores."""
    for dialogue in _lines(data / "smcalflow/dialogues.jsonl.gz"):
        if split_of(dialogue["dialogue_id"]) == split:
            turns: list[tuple[Turn, bool]] = []
            for row in dialogue["turns"]:
                text, reply = (
                    row[f"{who}_utterance"]["original_text"] for who in ("user", "agent")
                )
                context = tuple(turn for turn, _ in turns)
                turns.append((Turn(text, row["lispress"], reply, context), not row["skip"]))
            yield turns


def held_out(data: Path, split: Split) -> list[Turn]:
    return [turn for turns in dialogues(data, split) for turn, scored in turns if scored]


def training_turns(data: Path) -> list[Turn]:
    # Dialogues may branch from a shared start, whose turns are scored in only one of them.
    unseen = {turn.text for turn in held_out(data, "dev") + held_out(data, "test")}
    return [
        turn
        for turns in dialogues(data, "train")
        for turn, scored in turns
        if scored or turn.text not in unseen
    ] + list(_single_turns(data))


def _single_turns(data: Path) -> Iterator[Turn]:
    """Turns of SMCalFlow's own training split, which shares no dialogue with the others."""
    contexts: dict[tuple[str, int], tuple[Turn, ...]] = {}
    for row in _lines(data / "smcalflow/turns.jsonl.gz"):
        dialogue, index = row["dialogue_id"], row["turn_index"]
        last = Turn(row["last_user"], row["last_lispress"], row["last_agent"])
        context = (*contexts.get((dialogue, index - 1), ()), last) if index else ()
        contexts[dialogue, index] = context
        yield Turn(row["utterance"], row["lispress"], context=context)


def _lines(path: Path) -> Iterator[dict[str, Any]]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        yield from map(json.loads, lines)
