"""The training loop. It is paced by the clock, so that it ends on time on any machine."""

import logging
import random
import time
from collections.abc import Iterator, Sequence
from itertools import count, islice
from pathlib import Path

import torch
from torch.optim.swa_utils import AveragedModel

from tertulia.parser.smcalflow.search import MAX_STEPS
from tertulia.parser.wordpieces import WordPieces
from training.programs import phrases
from training.programs.corpus import Turn
from training.programs.examples import Draft, Encoder, Example, learn_vocabulary
from training.programs.loss import losses
from training.programs.network import Network
from training.programs.optimiser import Optimiser
from training.programs.variation import Variation

BATCH, WARM_UP_STEPS, REPORT_SECONDS = 48, 80, 600
GENERATED_ROUNDS = 60
# The last part of the time, over which the weights are averaged: by its end they overfit.
AVERAGED = 0.6

log = logging.getLogger(__name__)


class Lessons:
    """The training turns, varied anew in each pass. Those already mastered come up less often."""

    def __init__(self, turns: Sequence[Turn], pieces: WordPieces) -> None:
        self._chance = random.Random(0)
        self._drafts = [Draft.of(turn) for turn in turns if not _is_overruled(turn)]
        self._variation = Variation(self._drafts, self._chance)
        self.vocabulary = learn_vocabulary(self._drafts + self._generated(300), pieces)
        self.encoder = Encoder(self.vocabulary, pieces)
        self.surprise: dict[int, float] = {}
        self.passes = 0

    def __iter__(self) -> Iterator[tuple[int, Example]]:
        while True:
            self.passes += 1
            due = [
                (number, draft)
                for number, draft in enumerate(self._drafts)
                if self._chance.random() < 0.25 + 2 * self.surprise.get(number, 1)
            ]
            due += [(-1, draft) for draft in self._generated(GENERATED_ROUNDS)]
            self._chance.shuffle(due)
            for number, draft in due:
                varied = self._variation.vary(draft)
                features = self._variation.thin(self.vocabulary.describe(varied.context))
                example = self.encoder.encode(varied.text, varied.steps, features)
                if example and len(example.steps) <= MAX_STEPS:
                    yield number, example

    def _generated(self, rounds: int) -> list[Draft]:
        return [Draft.of(turn) for turn in phrases.generate(rounds, self._chance)]


def _is_overruled(turn: Turn) -> bool:
    return "FenceAttendee" in turn.program and bool(phrases.FENCED_RELATIVE.search(turn.text))


def fit(
    net: Network,
    lessons: Lessons,
    dev: Sequence[Turn],
    pieces: WordPieces,
    deadline: float,
    checkpoint: Path,
) -> None:
    """Trains until `deadline`, and keeps a running average of the weights in `checkpoint`."""
    optimiser, stream = Optimiser(net), iter(lessons)
    average = AveragedModel(net).eval()
    start = time.time()
    report = start + REPORT_SECONDS / 2
    for step in count(1):
        left = (deadline - time.time()) / (deadline - start)
        numbers, batch = zip(*islice(stream, BATCH), strict=True)
        total, surprise, _ = losses(net, pieces, batch)
        (total / BATCH).backward()
        optimiser.step(min(step / WARM_UP_STEPS, 1) * min(max(left, 0) / 0.8 + 0.02, 1))
        for number, value in zip(numbers, surprise.tolist(), strict=True):
            lessons.surprise[number] = 0.7 * value + 0.3 * min(
                lessons.surprise.get(number, value), 1
            )
        if step % 10 == 0 or left <= 0:
            if left > AVERAGED:
                average.n_averaged.zero_()
            average.update_parameters(net)
        if left <= 0 or time.time() > report:
            report += REPORT_SECONDS
            torch.save(average.module.state_dict(), checkpoint)
            right = 100 * _accuracy(average.module, lessons, dev, pieces)
            log.info("step %d, pass %d: %.1f%% of dev is right", step, lessons.passes, right)
        if left <= 0:
            return


@torch.no_grad()
def _accuracy(net: Network, lessons: Lessons, turns: Sequence[Turn], pieces: WordPieces) -> float:
    """The share of turns with no wrong step: close to greedy search's exact match, and cheaper."""
    vocabulary = lessons.vocabulary
    drafts = sorted(map(Draft.of, turns), key=lambda draft: len(draft.text))
    encoded = (
        lessons.encoder.encode(d.text, d.steps, vocabulary.describe(d.context)) for d in drafts
    )
    examples = [example for example in encoded if example]
    batches = (examples[start : start + BATCH] for start in range(0, len(examples), BATCH))
    return sum(int((losses(net, pieces, batch)[2] == 0).sum()) for batch in batches) / len(turns)
