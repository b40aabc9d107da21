"""The numbered things that a trained model reads and writes."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path

from tertulia.parser.smcalflow import context
from tertulia.parser.smcalflow.symbols import ALL, AND, arity

ROOT, POINTING = 0, 1

# The hole that is filled next comes last. Each has its slot, and the slot of the call it is in.
Holes = tuple[tuple[int, int], ...]
START: Holes = ((ROOT, ROOT),)


class Vocabulary:
    """An action is one symbol, or several that nearly always come together.

    A slot is an argument of a symbol. The model is told which slot it is about to fill.
    """

    def __init__(self, actions: Iterable[Sequence[str]], features: Iterable[str]) -> None:
        self.actions = [tuple(action) for action in actions]
        self.symbols = [action[0] for action in self.actions if len(action) == 1]
        self.features = {name: index for index, name in enumerate(features)}
        self.functions = {name for symbol in self.symbols for name in context.functions(symbol)}
        slots = [(symbol, index) for symbol in self.symbols for index in range(arity(symbol))]
        self.slots = {slot: number for number, slot in enumerate(slots, POINTING + 1)}

    @classmethod
    def load(cls, path: Path) -> Vocabulary:
        return cls(**json.loads(path.read_text(encoding="utf-8")))

    def save(self, path: Path) -> None:
        content = {"actions": self.actions, "features": list(self.features)}
        path.write_text(json.dumps(content), encoding="utf-8")

    def describe(self, exchanges: Sequence[context.Exchange]) -> list[str]:
        features = context.describe(exchanges, self.functions)
        return [name for name in features if name in self.features] or [context.UNKNOWN]

    def numbered(self, features: Iterable[str]) -> list[int]:
        return [self.features[name] for name in features]

    def fill(self, holes: Holes, action: Sequence[str]) -> Holes:
        for symbol in action:
            slot, outer = holes[-1]
            if symbol in (ALL, AND):
                # Every item of a list fills the slot that the list is in.
                slot = slot if symbol == ALL else outer
                opened = [(self.slots[symbol, 1], slot), (slot, self.slots[symbol, 0])]
            else:
                opened = [(self.slots[symbol, i], slot) for i in reversed(range(arity(symbol)))]
            holes = (*holes[:-1], *opened)
        return holes
