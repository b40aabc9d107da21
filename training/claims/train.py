"""Trains both models and calibrates the confidence."""

import json
import math
import random
from collections.abc import Sequence
from pathlib import Path

import torch
from torch.nn import functional

from benchmarks.claims import cases
from tertulia.parser.claims.reader import CALIBRATION, Reader
from tertulia.parser.claims.tagger import EMOTION_MODEL, TAGS_MODEL
from tertulia.parser.wordpieces import WordPieces
from training.claims import emotion, examples, tagging, teacher, vocabulary
from training.claims.grammar import Grammar
from training.programs import corpus, phrases

GENERATED_ROUNDS = 100


def train(data: Path, folder: Path, minutes: float, own: Sequence[corpus.Turn] = ()) -> None:
    """The minutes go to the tagger, and the rest takes two more.

    `folder` must hold the word pieces. `own` has turns of further domains, to be left alone.
    """
    torch.manual_seed(0)
    pieces, chance = WordPieces(folder), random.Random(0)
    comments = emotion.comments(data / "emotions/train.tsv.gz")
    emotion.fit(comments, pieces, chance).export(folder / EMOTION_MODEL)

    names = vocabulary.names()
    taught, found = teacher.study((text for text, _ in comments), names["first"], chance)
    turns = [*corpus.training_turns(data), *phrases.generate(GENERATED_ROUNDS, chance)]
    turns += chance.choices(own, k=len(turns) // 6) if own else []
    stream = examples.stream(Grammar(names | found, chance), taught, turns, chance)
    net = tagging.Network()
    tagging.fit(net, stream, pieces, 60 * minutes)
    net.export(folder / TAGS_MODEL)
    calibrate(folder)


def calibrate(folder: Path) -> None:
    """Platt scaling, on sentences that were written apart from the grammar."""
    (folder / CALIBRATION).write_text("[1, 0]")
    reader = Reader(WordPieces(folder), folder)
    read = [(case, reading) for case in cases("dev") if (reading := case.read(reader)).ours >= 0.5]
    odds = torch.tensor([math.log(r.confidence / (1 - r.confidence)) for _, r in read])
    right = torch.tensor([float(case.is_met(reading)) for case, reading in read])
    line = torch.tensor([1.0, 0.0], requires_grad=True)
    optimiser = torch.optim.Adam([line], lr=0.02)
    for _ in range(500):
        optimiser.zero_grad()
        functional.binary_cross_entropy_with_logits(line[0] * odds + line[1], right).backward()
        optimiser.step()
    (folder / CALIBRATION).write_text(json.dumps([round(each, 3) for each in line.tolist()]))
