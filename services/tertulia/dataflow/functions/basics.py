"""Yielding, lists, numbers, logic and constraints."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from tertulia.dataflow import replies
from tertulia.dataflow.constraints import (
    COMPARISONS,
    Anything,
    Compare,
    Constraint,
    Not,
    Or,
    both,
)
from tertulia.dataflow.context import Context
from tertulia.dataflow.graph import Intension
from tertulia.dataflow.library import function
from tertulia.dataflow.problems import Choice, NoMatch, Question, Unsupported
from tertulia.dataflow.types import read_field

LAST = -1


@dataclass(frozen=True)
class Path:
    """The name of a role or a field, or a place in a list."""

    name: str = ""
    index: int = 0


@dataclass(frozen=True)
class Size[T](Constraint[Sequence[T]]):
    constraint: Constraint[float]

    def allows(self, value: Sequence[T]) -> bool:
        return self.constraint.allows(len(value))


@function
def Yield[T](context: Context, output: T) -> None:
    node = context.node.args["output"]
    context.tell(replies.describe(context, node))
    context.exchange.requests.append(node)
    context.untold = [each for each in context.untold if each is not node.resolved]


@function
def do[T, U](arg1: T, arg2: U) -> U:
    return arg2


@function
def Execute[T](context: Context, intension: Intension[T]) -> T:
    value: T = context.run(intension.node)
    return value


@function
def intension[T](context: Context, extension: T) -> Intension[T]:
    return Intension(context.node.args["extension"])


@function("Path.apply")
def named_path(inner: str) -> Path:
    return Path(inner)


@function
def numberToIndexPath(number: int) -> Path:
    return Path(index=number)


@function("EmptyStructConstraint", "AlwaysTrueConstraint")
def anything[T]() -> Constraint[T]:
    return Anything()


@function
def AlwaysFalseConstraint[T]() -> Constraint[T]:
    return Not(Anything())


@function
def alwaysTrueConstraintConstraint[T](type_constraint: Constraint[T]) -> Constraint[Constraint[T]]:
    return Anything()


@function("&", "andConstraint")
def conjunction[T](c1: Constraint[T], c2: Constraint[T]) -> Constraint[T]:
    return both(c1, c2)


@function
def orConstraint[T](constraint1: Constraint[T], constraint2: Constraint[T]) -> Constraint[T]:
    return Or((constraint1, constraint2))


@function
def negate[T](constraint: Constraint[T]) -> Constraint[T]:
    return Not(constraint)


@function
def allows[T](constraint: Constraint[T], value: T) -> bool:
    return constraint.allows(value)


@function("?=", "?<", "?>", "?<=", "?>=")
def comparison[T](context: Context, reference: T) -> Constraint[T]:
    if reference is None:
        raise Question("I don't know that. Can you tell me what it is?")
    _holds(context.node.function[1:], reference, reference)
    return Compare(context.node.function[1:], reference)


@function("?~=")
def fuzzy[T](reference: T) -> Constraint[T]:
    return Compare("~=" if isinstance(reference, str) else "=", reference)


@function("==", "<", ">", "<=", ">=")
def compare[T](context: Context, x: T, y: T) -> bool:
    if x is None or y is None:
        raise Question("I don't know enough to compare those. Can you tell me more?")
    if isinstance(x, datetime) and isinstance(y, datetime):
        # Within one zone Python compares what the clock shows, which repeats when it goes back.
        return compare(context, x.timestamp(), y.timestamp())
    return _holds(context.node.function.replace("==", "="), x, y)


def _holds(op: str, x: object, y: object) -> bool:
    try:
        return COMPARISONS[op](x, y)
    except TypeError:
        raise Unsupported("I can't put those in order.") from None


@function("+", "-")
def arithmetic[T](context: Context, x: T, y: T) -> T:
    if isinstance(x, Sequence):
        raise Unsupported("I can't calculate with those.")
    left: Any = x
    try:
        result: T = left + y if context.node.function == "+" else left - y
    except TypeError:
        raise Unsupported("I can't calculate with those.") from None
    return result


@function("and")
def both_hold(x: bool, y: bool) -> bool:
    return x and y


@function("or")
def either_holds(x: bool, y: bool) -> bool:
    return x or y


@function("not")
def opposite(x: bool | None) -> bool | None:
    """The opposite of what is unknown is unknown."""
    return None if x is None else not x


@function
def longToNum(long: int) -> float:
    return float(long)


@function
def Acouple() -> int:
    return 2


@function
def Afew() -> int:
    return 3


@function("TopResult", "Earliest")
def first_place() -> int:
    return 1


@function("BottomResult", "Latest")
def last_place() -> int:
    return LAST


@function("List.Nil")
def empty_list[T]() -> Sequence[T]:
    return ()


@function
def append[T](list: Sequence[T], value: T) -> Sequence[T]:
    return (*list, value)


@function
def size[T](list: Sequence[T]) -> int:
    return len(list)


@function
def take[T](list: Sequence[T], number: int) -> Sequence[T]:
    return tuple(list[:number] if number >= 0 else list[number:])


@function
def singleton[T](list: Sequence[T]) -> T:
    if not list:
        raise NoMatch
    if len(list) > 1:
        raise Choice(options=list)
    return list[0]


@function
def listSize[T](
    constraint: Constraint[float], type_constraint: Constraint[Sequence[T]]
) -> Constraint[Sequence[T]]:
    return both(type_constraint, Size(constraint))


@function("minBy", "maxBy")
def extreme[T](context: Context, list: Sequence[T], path: Path) -> T:
    try:
        known = [item for item in list if read_field(item, path.name) is not None]
        if not known:
            raise NoMatch("I don't know that for any of them.")
        pick = min if context.node.function == "minBy" else max
        return pick(known, key=lambda item: read_field(item, path.name))
    except AttributeError, TypeError:
        raise Unsupported("I can't put those in order.") from None
