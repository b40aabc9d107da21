"""Trains the reply ranker on the train turns of SMCalFlow, and scores it on the valid dialogues.

    python training/replies/train.py [DATA]

It learns to tell the agent's real wording from others that the agent used after the same kind
of program. Names, numbers and words for dates are hidden, since a rule's wordings share them.
"""

import calendar
import gzip
import json
import os
import random
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from tertulia.dataflow.ranker import ECHOED, REPEATED, WEIGHTS, Ranker, Situation, words

VOCABULARY, CUES, RIVALS = 160, 400, 3
STEPS, RATE, DECAY, SMALLEST = 150, 0.05, 2e-5, 0.1
CREDIT = "Trained on SMCalFlow 2.0 (Semantic Machines; Andreas et al. 2020). CC BY-SA 4.0."
CONTENT = {
    *words(" ".join([*calendar.day_name, *calendar.month_name])),
    *words("am pm today tomorrow yesterday tonight week weekend month year th st nd rd f"),
    *words("morning afternoon evening night last next one not no yes didn't"),
}

Turn = tuple[Situation, str]
# The wordings of a case start with the real one.
Case = tuple[Situation, list[str]]


def rows(path: Path) -> Iterator[Any]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        yield from map(json.loads, lines)


def train_turns(data: Path) -> Iterator[Turn]:
    """A row holds the reply to the turn before it."""
    known = {(row["dialogue_id"], row["turn_index"]): row for row in rows(data / "turns.jsonl.gz")}
    for (dialogue, index), row in known.items():
        if row["last_agent"] and row["last_lispress"]:
            before = known.get((dialogue, (index or 0) - 1), {}).get("last_agent", "")
            yield Situation(row["last_user"], row["last_lispress"], before), row["last_agent"]


def valid_turns(data: Path) -> Iterator[Turn]:
    for dialogue in rows(data / "dialogues.jsonl.gz"):
        before = ""
        for turn in dialogue["turns"]:
            reply = turn["agent_utterance"]["original_text"]
            yield (
                Situation(turn["user_utterance"]["original_text"], turn["lispress"], before),
                reply,
            )
            before = reply


def frame(reply: str) -> str:
    """A reply without what it is about."""
    plain = re.sub(r'"[^"]*"|__BREAK|(?<=[a-z,] )[A-Z][a-z]+', "", reply)
    return " ".join(word for word in words(plain) if word not in CONTENT)


def cases(turns: list[Turn]) -> list[Case]:
    """Rivals are drawn as often as they were used, so that a common wording has no advantage."""
    alike = defaultdict(list)
    for situation, reply in turns:
        outermost = re.findall(r"\(([A-Z>][\w.]*)", situation.program)[:2]
        act = reply.endswith("?"), bool(re.search(r"n't|[Ss]orry", reply))
        alike[*outermost, *act].append((situation, frame(reply)))
    chance, made = random.Random(0), []
    for group in alike.values():
        for situation, real in group:
            drawn = dict.fromkeys([real, *(other for _, other in chance.choices(group, k=30))])
            if len(drawn) > RIVALS:
                made.append((situation, list(drawn)[: RIVALS + 1]))
    return made


def commonest(items: Iterator[str], count: int) -> list[str]:
    counts = Counter(items)
    return sorted(counts, key=lambda item: (-counts[item], item))[:count]


def indicators(sets: list[set[str]], columns: list[str]) -> np.ndarray:
    return np.array([[column in each for column in columns] for each in sets], np.float32)


def fit(examples: list[Case]) -> dict[str, dict[str, float]]:
    """Softmax over each case's wordings, by Adam."""
    situations = [situation for situation, _ in examples]
    vocabulary = commonest((w for _, texts in examples for w in set(words(texts[0]))), VOCABULARY)
    cues = commonest((cue for each in situations for cue in each.cues()), CUES)
    present = indicators([each.cues() for each in situations], cues)
    echoed = indicators([set(words(each.text)) for each in situations], vocabulary)
    repeated = indicators([set(words(each.last_reply)) for each in situations], vocabulary)
    wordings = indicators([set(words(text)) for _, texts in examples for text in texts], vocabulary)
    wordings /= np.maximum(wordings.sum(1, keepdims=True), 1)
    wordings = wordings.reshape(len(examples), RIVALS + 1, -1)
    weights, mean, square = np.zeros((3, len(cues) + 2, len(vocabulary)), np.float32)
    for step in range(1, STEPS + 1):
        by_word = present @ weights[:-2] + echoed * weights[-2] + repeated * weights[-1]
        errors = np.exp(np.einsum("nkv,nv->nk", wordings, by_word))
        errors /= errors.sum(1, keepdims=True)
        errors[:, 0] -= 1
        back = np.einsum("nk,nkv->nv", errors, wordings) / len(examples)
        gradient = np.vstack([present.T @ back, (echoed * back).sum(0), (repeated * back).sum(0)])
        gradient += DECAY * weights
        mean += 0.1 * (gradient - mean)
        square += 0.001 * (gradient**2 - square)
        weights -= RATE * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.999**step)) + 1e-8)
    names = [*cues, ECHOED, REPEATED]
    return {
        word: {
            name: round(float(weight), 2)
            for name, weight in zip(names, column, strict=True)
            if abs(weight) >= SMALLEST
        }
        for word, column in zip(vocabulary, weights.T, strict=True)
    }


def main() -> None:
    data = Path(sys.argv[1] if sys.argv[1:] else os.environ["TERTULIA_EVAL_DATA"]) / "smcalflow"
    examples = cases(list(train_turns(data)))
    weights = fit(examples)
    WEIGHTS.write_text(json.dumps({"credit": CREDIT, "weights": weights}, separators=",:") + "\n")
    ranker, held_out = Ranker(weights), cases(list(valid_turns(data)))
    # The real wording goes last, so that a tie counts against it.
    right = sum(ranker.best(texts[::-1], situation) == texts[0] for situation, texts in held_out)
    frequency = Counter(texts[0] for _, texts in examples)
    usual = sum(max(texts[::-1], key=frequency.__getitem__) == texts[0] for _, texts in held_out)
    print(f"{len(examples)} train cases, {sum(map(len, weights.values()))} weights")
    print(f"the real wording among {RIVALS + 1}, in {len(held_out)} valid cases:")
    print(f"ranker {right / len(held_out):.1%}, the commonest wording {usual / len(held_out):.1%}")


if __name__ == "__main__":
    main()
