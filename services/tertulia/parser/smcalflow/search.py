"""Finds the likeliest well-typed program.

It follows the best choice at each step to the end. Then it goes back to any other choice that is
still likelier than that whole program. So a sure turn costs no more than greedy decoding.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from operator import attrgetter

import numpy as np

from tertulia.dataflow.lispress import Expression
from tertulia.parser.smcalflow.model import NO_PAST, Array, Encoded, Span
from tertulia.parser.smcalflow.symbols import COPIES, LONG, STRING, build
from tertulia.parser.smcalflow.vocabulary import POINTING, START, Holes, Vocabulary

MAX_STEPS = 128
# Decoder steps after which no other choice is tried, if there is a program by then.
PATIENCE = 48
# A beginning is given up if so many of its likeliest actions are all ill typed.
CHOICES = 30
# A second choice is kept if it is at least this likely.
UNLIKELY = math.log(0.03)

Allows = Callable[[tuple[str, ...]], bool]


@dataclass(frozen=True, slots=True)
class Beginning:
    score: float  # its log-probability
    action: int
    past: Array
    holes: Holes = START
    symbols: tuple[str, ...] = ()
    values: tuple[str | float, ...] = ()
    # The slot of a value that is still to be copied, and then the span that it was copied from.
    pointing: int | None = None
    copied: Span | None = None

    def program(self) -> Expression:
        values = iter(self.values)
        return build(
            (symbol, next(values) if symbol in COPIES else None) for symbol in self.symbols
        )


def search(encoded: Encoded, vocabulary: Vocabulary, allows: Allows) -> Beginning | None:
    """None if no allowed program was found in twice MAX_STEPS."""
    waiting = [Beginning(0, len(vocabulary.actions), NO_PAST)]
    best, steps = None, 0
    while waiting and steps < (PATIENCE if best else MAX_STEPS):
        waiting.sort(key=attrgetter("score"))
        current: Beginning | None = waiting.pop()
        while current and (best is None or current.score > best.score):
            if not current.holes and current.pointing is None:
                best = current
            elif current.past.shape[2] == MAX_STEPS:
                break
            else:
                steps += 1
                choices = (
                    _actions(current, encoded, vocabulary, allows)
                    if current.pointing is None
                    else _copies(current, current.pointing, encoded)
                )
                current = next(choices, None)
                waiting += choices
    return best


def _actions(
    last: Beginning, encoded: Encoded, vocabulary: Vocabulary, allows: Allows
) -> Iterator[Beginning]:
    scores, _, past = encoded.step(last.action, last.holes[-1], last.copied, last.past)
    found = False
    for number in map(int, np.argsort(-scores)[:CHOICES]):
        if found and scores[number] < UNLIKELY:
            return
        action = vocabulary.actions[number]
        copies = action[-1] in COPIES
        if allows(symbols := last.symbols + action) and (not copies or _spans(action[-1], encoded)):
            found = True
            before = vocabulary.fill(last.holes, action[:-1])
            holes, slot = vocabulary.fill(before, action[-1:]), before[-1][0] if copies else None
            score = last.score + float(scores[number])
            yield Beginning(score, number, past, holes, symbols, last.values, slot)


def _copies(last: Beginning, slot: int, encoded: Encoded) -> Iterator[Beginning]:
    _, pointer, past = encoded.step(last.action, (slot, POINTING), None, last.past)
    spans = _spans(last.symbols[-1], encoded)
    scores = encoded.spans(pointer, spans)
    for rank, number in enumerate(np.argsort(-scores)):
        if rank and scores[number] < UNLIKELY:
            return
        span, utterance = spans[number], encoded.utterance
        value = (
            utterance.copy(*span) if last.symbols[-1] == STRING else utterance.numbers()[span[0]]
        )
        score, values = last.score + float(scores[number]), (*last.values, value)
        yield replace(last, score=score, past=past, values=values, pointing=None, copied=span)


def _spans(symbol: str, encoded: Encoded) -> list[Span]:
    if symbol == STRING:
        return encoded.strings
    numbers = encoded.utterance.numbers().items()
    return [(place, place) for place, number in numbers if symbol != LONG or number % 1 == 0]
