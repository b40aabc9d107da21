"""Turns as numbers: what the network reads at each step, and what it should write."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from tertulia.dataflow.lispress import Literal, read, write
from tertulia.parser.smcalflow import context
from tertulia.parser.smcalflow.symbols import COPIES, LONG, STRING, Step, arity, flatten
from tertulia.parser.smcalflow.utterance import Utterance, split
from tertulia.parser.smcalflow.vocabulary import POINTING, START, Vocabulary
from tertulia.parser.wordpieces import WordPieces
from training.programs.corpus import Turn

IGNORED = -100
# The first and last piece. (0, 0) is a string that the utterance does not hold.
Span = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Draft:
    """A turn in the form that is easy to vary."""

    text: str
    steps: list[Step]
    context: list[context.Exchange]

    @classmethod
    def of(cls, turn: Turn) -> Draft:
        return cls(turn.text, flatten(read(turn.program)), turn.exchanges())


@dataclass(frozen=True, slots=True)
class Example:
    utterance: Utterance
    features: list[int]
    # A row a step: last action, slot, outer slot, the span just copied, and the right action.
    steps: list[tuple[int, int, int, int, int, int]]
    # The steps that point: their row, whether at a number, and the right span.
    pointers: list[tuple[int, bool, int, int]]


def align(steps: list[Step], utterance: Utterance) -> Iterator[tuple[str, Span | None]]:
    """Finds each value in the utterance. A number that was not said becomes a constant."""
    numbers, used = utterance.numbers(), set[int]()
    for symbol, value in steps:
        if value is None:
            yield symbol, None
        elif isinstance(value, str):
            yield STRING, _find(value, utterance)
        elif places := [place for place, number in numbers.items() if number == value]:
            place = min(places, key=used.__contains__)
            used.add(place)
            yield symbol, (place, place)
        else:
            yield write(Literal(int(value) if symbol == LONG else float(value))), None


def _find(value: str, utterance: Utterance) -> Span:
    starts = {utterance.words[i].start: i for i in reversed(utterance.starts())}
    ends = {utterance.words[i].end: i for i in utterance.ends()}
    for flags in (re.NOFLAG, re.IGNORECASE):
        for found in re.finditer(re.escape(value), utterance.text, flags):
            if found.start() in starts and found.end() in ends:
                return starts[found.start()], ends[found.end()]
    return 0, 0


def learn_vocabulary(drafts: Sequence[Draft], pieces: WordPieces) -> Vocabulary:
    programs = Counter(
        tuple((symbol,) for symbol, _ in align(draft.steps, split(draft.text, pieces)))
        for draft in drafts
    )
    actions = sorted({action for program in programs for action in program})
    while pair := _inseparable(programs):
        programs = Counter({_merge(program, pair): n for program, n in programs.items()})
    actions += sorted({action for program in programs for action in program if len(action) > 1})
    known = Vocabulary(actions, []).functions
    seen = Counter(name for draft in drafts for name in context.describe(draft.context, known))
    common = {name for name, n in seen.items() if n >= (100 if name.startswith("older") else 10)}
    return Vocabulary(actions, sorted(common | {context.FOREIGN, context.UNKNOWN}))


Action = tuple[str, ...]


def _inseparable(programs: Counter[tuple[Action, ...]]) -> tuple[Action, Action] | None:
    """The commonest neighbours of which one all but implies the other."""
    singles, pairs = Counter[Action](), Counter[tuple[Action, Action]]()
    for program, n in programs.items():
        for action in program:
            singles[action] += n
        for pair in pairwise(program):
            pairs[pair] += n
    for (first, second), n in pairs.most_common():
        if n < 80:
            break
        implied = n > 0.93 * singles[first]
        # Leaves such as the weekdays stay choices of their own.
        leads_on = arity(first[-1]) and (arity(second[0]) or second[0] in COPIES)
        usual = leads_on and (n > 0.9 * singles[second] or n > 1200)
        if first[-1] not in COPIES and (implied or usual):
            return first, second
    return None


def _merge(program: tuple[Action, ...], pair: tuple[Action, Action]) -> tuple[Action, ...]:
    if pair[0] not in program:
        return program
    merged: list[Action] = []
    for action in program:
        if merged and (merged[-1], action) == pair:
            merged[-1] += action
        else:
            merged.append(action)
    return tuple(merged)


class Encoder:
    def __init__(self, vocabulary: Vocabulary, pieces: WordPieces) -> None:
        self._vocabulary, self._pieces = vocabulary, pieces
        self._numbers = {action: number for number, action in enumerate(vocabulary.actions)}
        self._longest = max(map(len, vocabulary.actions))

    def encode(self, text: str, steps: list[Step], features: list[str]) -> Example | None:
        """None if the program has a symbol that the vocabulary lacks."""
        vocabulary, utterance = self._vocabulary, split(text, self._pieces)
        symbols, spans = zip(*align(steps, utterance), strict=True)
        example = Example(utterance, vocabulary.numbered(features), [], [])
        holes, last, copied, done = START, len(vocabulary.actions), (0, 0), 0
        while done < len(symbols):
            choices = (symbols[done : done + n] for n in range(self._longest, 0, -1))
            if not (action := next(filter(self._numbers.__contains__, choices), None)):
                return None
            example.steps.append((last, *holes[-1], *copied, self._numbers[action]))
            done += len(action)
            last, copied = self._numbers[action], spans[done - 1] or (0, 0)
            if action[-1] in COPIES:
                if copied != (0, 0):
                    example.pointers.append((len(example.steps), action[-1] != STRING, *copied))
                slot = vocabulary.fill(holes, action[:-1])[-1][0]
                example.steps.append((last, slot, POINTING, 0, 0, IGNORED))
            holes = vocabulary.fill(holes, action)
        return example
