"""Trains the two models of wording on public text: where words can end, and which ones ask."""

import gzip
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from tertulia.speech.recognition.endings.wording import SLOTS, closing, opening, words

EPOCHS = 3
BATCH = 256
RATE = 0.08
# A word that the corpora lack must leave the judgement to its neighbours.
UNKNOWN_WORDS = 0.08


@dataclass(frozen=True)
class Utterance:
    text: str
    asks: bool  # it was said to an assistant, or is a question


Examples = Iterator[tuple[list[int], bool]]


def utterances(data: Path) -> Iterator[Utterance]:
    def lines(name: str) -> list[str]:
        return gzip.decompress((data / name).read_bytes()).decode().splitlines()

    for line in lines("smcalflow/unlabelled.txt.gz"):
        yield Utterance(line, True)
    for line in lines("smcalflow/turns.jsonl.gz"):
        yield Utterance(json.loads(line)["utterance"], True)
    for line in lines("smcalflow/dialogues.jsonl.gz"):
        for turn in json.loads(line)["turns"]:
            yield Utterance(turn["user_utterance"]["original_text"], True)
    for line in lines("emotions/train.tsv.gz"):
        for sentence in re.split(r"(?<=[.?!]) ", line.partition("\t")[0]):
            yield Utterance(sentence, sentence.endswith("?"))


def split(data: Path) -> tuple[list[Utterance], list[Utterance]]:
    """Utterances to train on, and one in twenty that is held out, along with its repetitions."""
    parts: tuple[list[Utterance], list[Utterance]] = [], []
    for utterance in utterances(data):
        parts[crc32(" ".join(words(utterance.text)).encode()) % 20 == 0].append(utterance)
    return parts


def closings(corpus: list[Utterance]) -> Examples:
    """Each utterance, cut off after each of its words."""
    random = np.random.default_rng(0)
    for text in (utterance.text for utterance in corpus):
        said = words(text)
        # A sentence could have been the whole turn, and so could the "No" of "No, on Friday".
        stops = re.finditer(r"[.?!] |^\w+,|$", text)
        endings = {len(words(text[: stop.end()])) for stop in stops}
        for index in np.flatnonzero(random.random(len(said)) < UNKNOWN_WORDS):
            if len(said[index]) > 4:
                said[index] = f"{random.integers(10**9)}{said[index][-2:]}"
        for count in range(1, len(said) + 1):
            yield closing(said[:count]), count in endings


def openings(corpus: list[Utterance]) -> Examples:
    return ((opening(words(utterance.text)), utterance.asks) for utterance in corpus)


def train(
    examples: Callable[[list[Utterance]], Examples],
    corpus: list[Utterance],
    held_out: list[Utterance],
) -> NDArray[np.float16]:
    """Logistic regression by Adagrad."""
    rows, labels = map(np.array, zip(*examples(corpus), strict=True))
    weights, squares = np.zeros(SLOTS), np.full(SLOTS, 0.1)
    random = np.random.default_rng(0)
    for _ in range(EPOCHS):
        for batch in np.array_split(random.permutation(len(rows)), len(rows) // BATCH):
            error = 1 / (1 + np.exp(-weights[rows[batch]].sum(axis=1))) - labels[batch]
            touched, where = np.unique(rows[batch].ravel(), return_inverse=True)
            gradient = np.bincount(where, np.repeat(error, rows.shape[1]))
            squares[touched] += gradient**2
            weights[touched] -= RATE * gradient / np.sqrt(squares[touched])
    rows, labels = map(np.array, zip(*examples(held_out), strict=True))
    scores = weights[rows].sum(axis=1)
    below = np.searchsorted(np.sort(scores[~labels]), scores[labels]) / (~labels).sum()
    print(f"{examples.__name__}: area under the ROC curve, held out: {below.mean():.3f}")
    return weights.astype(np.float16)
