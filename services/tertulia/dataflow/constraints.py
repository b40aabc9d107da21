"""Predicates kept as data, so that they can be searched with, solved, merged and said."""

import operator
import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import Any

from rapidfuzz.distance import OSA

from tertulia.dataflow.types import read_field

FILLERS = frozenset(["a", "an", "the", "my", "our", "s", "of", "to", "for", "and", "with"])
SHORTEST_STEM = 4
SIMILAR = 0.8


class Constraint[T](ABC):
    """A domain adds kinds of its own as frozen dataclasses."""

    @abstractmethod
    def allows(self, value: T) -> bool: ...


@dataclass(frozen=True)
class Anything[T](Constraint[T]):
    def allows(self, value: T) -> bool:
        return True


@dataclass(frozen=True)
class Compare[T](Constraint[T]):
    """`op` is one of = ~= < > <= >=, with the candidate on its left."""

    op: str
    value: T

    def allows(self, value: T) -> bool:
        return value is not None and COMPARISONS[self.op](value, self.value)


@dataclass(frozen=True)
class Field[T](Constraint[T]):
    """`name` is as in Lispress, such as "showAs"."""

    name: str
    constraint: Constraint[Any]

    def allows(self, value: T) -> bool:
        return value is not None and self.constraint.allows(read_field(value, self.name))


@dataclass(frozen=True)
class And[T](Constraint[T]):
    parts: tuple[Constraint[T], ...]

    def allows(self, value: T) -> bool:
        return all(part.allows(value) for part in self.parts)


@dataclass(frozen=True)
class Or[T](Constraint[T]):
    parts: tuple[Constraint[T], ...]

    def allows(self, value: T) -> bool:
        return any(part.allows(value) for part in self.parts)


@dataclass(frozen=True)
class Not[T](Constraint[T]):
    """AlwaysFalseConstraint is Not(Anything())."""

    constraint: Constraint[T]

    def allows(self, value: T) -> bool:
        return not self.constraint.allows(value)


def conjuncts[T](constraint: Constraint[T]) -> list[Constraint[T]]:
    """The conditions that must all hold. Anything has none."""
    if isinstance(constraint, And):
        return [conjunct for part in constraint.parts for conjunct in conjuncts(part)]
    return [] if isinstance(constraint, Anything) else [constraint]


def both[T](*constraints: Constraint[T]) -> Constraint[T]:
    """The flat conjunction, with nothing twice."""
    parts: list[Constraint[T]] = []
    for part in conjuncts(And(constraints)):
        if part not in parts:
            parts.append(part)
    return And(tuple(parts)) if len(parts) > 1 else next(iter(parts), Anything())


def merge[T](old: Constraint[T], new: Constraint[T]) -> Constraint[T]:
    """Keeps what `old` says of the fields that `new` leaves alone, at any depth."""
    new_fields, new_rest = _by_field(new)
    match old:
        case Compare("=", datetime() as moment) if new_fields:  # "at three" keeps the day
            day, hour = Compare("=", moment.date()), Compare("=", moment.time())
            old = both(Field("date", day), Field("time", hour))
    old_fields, old_rest = _by_field(old)
    if new_rest:
        return both(*(c for c in conjuncts(old) if _untouched(c, new_rest, new_fields)), new)
    for name, constraint in new_fields.items():
        before = old_fields.get(name, Anything())
        old_fields[name] = merge(before, constraint) if conjuncts(constraint) else constraint
    kept = [part for part in old_rest if not isinstance(part, Compare) or not new_fields]
    fields: list[Constraint[T]] = [Field(name, each) for name, each in old_fields.items()]
    return both(*kept, *fields)


def _untouched[T](part: Constraint[T], rest: list[Constraint[T]], fields: dict[str, Any]) -> bool:
    """A new condition on the value as a whole leaves room only for other fields of a record."""
    whole = any(isinstance(other, Compare) for other in rest)
    return isinstance(part, Field) and part.name not in fields and not whole


def _by_field[T](
    constraint: Constraint[T],
) -> tuple[dict[str, Constraint[Any]], list[Constraint[T]]]:
    fields: dict[str, Constraint[Any]] = {}
    rest = []
    for part in conjuncts(constraint):
        match part:
            case Field(name, inner):
                fields[name] = both(fields.get(name, Anything()), inner)
            case _:
                rest.append(part)
    return fields, rest


def resembles(text: object, wanted: object) -> bool:
    """Whether each word that matters in `wanted` is in `text`, give or take an ending or a slip."""
    words, sought = words_of(str(text)), words_of(str(wanted))
    sought = tuple(word for word in sought if word not in FILLERS) or sought
    if not sought:
        return str(text).strip() == str(wanted).strip()
    return all(word in words or any(_alike(word, other) for other in words) for word in sought)


@lru_cache(maxsize=4096)
def words_of(text: str) -> tuple[str, ...]:
    letters = unicodedata.normalize("NFKD", text.casefold())
    return tuple(re.findall(r"\w+", "".join(c for c in letters if not unicodedata.combining(c))))


def _alike(one: str, other: str) -> bool:
    if min(len(one), len(other)) < SHORTEST_STEM or not one.isalpha():
        return False
    stems = one.startswith(other) or other.startswith(one)
    return stems or (one[0] == other[0] and OSA.normalized_similarity(one, other) > SIMILAR)


COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "=": operator.eq,
    "~=": resembles,
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
}
