"""`refer`: the most salient earlier node that fits, or else what a domain can find."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, datetime, time
from itertools import chain
from typing import Any

from tertulia.dataflow.constraints import Anything, Constraint, Field, both, conjuncts
from tertulia.dataflow.context import Context
from tertulia.dataflow.functions.basics import LAST, Path
from tertulia.dataflow.graph import Intension, Node, constant, descend
from tertulia.dataflow.history import Exchange
from tertulia.dataflow.library import Source, function, resolver
from tertulia.dataflow.lispress import Type
from tertulia.dataflow.problems import Choice, NoMatch, Puzzled
from tertulia.dataflow.types import fits, inner, subtypes

OUTPUT = Path("output")


@dataclass(frozen=True)
class Extension[T](Constraint[Intension[T]]):
    """The node's value satisfies a constraint."""

    constraint: Constraint[T]

    def allows(self, value: Intension[T]) -> bool:
        node = value.node
        return _vague(self.constraint) or (node.done and self.constraint.allows(node.value))


@dataclass(frozen=True)
class Role[T](Constraint[Intension[T]]):
    path: Path

    def allows(self, value: Intension[T]) -> bool:
        if self.path.name:
            return self.path.name in value.roles
        place = len(value.among) if self.path.index == LAST else self.path.index
        return value.index == place > 0


@dataclass(frozen=True)
class Cursor[T](Constraint[Intension[T]]):
    """The item some steps along its list from the one that a constraint finds."""

    constraint: Constraint[Intension[T]]
    steps: int

    def allows(self, value: Intension[T]) -> bool:
        return self.constraint.allows(value)


@function
def extensionConstraint[T](constraint: Constraint[T]) -> Constraint[Intension[T]]:
    return Extension(constraint)


@function
def roleConstraint[T](path: Path) -> Constraint[Intension[T]]:
    return Role(path)


@function
def ActionIntensionConstraint[T]() -> Constraint[Intension[T]]:
    return Role(OUTPUT)


@function
def ConstraintTypeIntension[T]() -> Constraint[Intension[Constraint[T]]]:
    return Anything()


@function
def cursorNext[T](constraint: Constraint[Intension[T]]) -> Constraint[Intension[T]]:
    return Cursor(constraint, 1)


@function
def cursorPrevious[T](constraint: Constraint[Intension[T]]) -> Constraint[Intension[T]]:
    return Cursor(constraint, -1)


@function
def refer[T](context: Context, constraint: Constraint[Intension[T]]) -> Intension[T]:
    kind, parts = inner(context.node.type), conjuncts(constraint)
    if parts == [Role(OUTPUT)]:
        return Intension(_last_request(context, kind))
    wanted = both(*(part.constraint for part in parts if isinstance(part, Extension)))
    for matches in _mentioned(context, kind, constraint):
        found = matches[0]
        if isinstance(constraint, Cursor):
            return _along(context, found, constraint.steps)
        if not _vague(wanted):  # two Megans in one breath
            _only(context, [match.node.value for match in matches], kind)
        return Intension(found.node)
    if all(isinstance(part, Extension) for part in parts):
        for rule in context.library.rules("resolver", kind):
            if values := rule(context, wanted):
                return Intension(_only(context, list(values), kind))
    if _vague(wanted):
        raise NoMatch(["I'm not sure what you're referring to. Which one do you mean?"])
    raise NoMatch


def requests(context: Context) -> Iterator[Node]:
    """What the speaker asked for, latest first."""
    for exchange in context.history.exchanges:
        context.draws_on(exchange)
        yield from reversed(exchange.requests)


def _last_request(context: Context, kind: Type) -> Node:
    """Or the part of it that has the type, such as the place in "what's its number?"."""
    for request in requests(context):
        for node, _ in descend(request):
            if fits(node.resolved.type, kind):
                return node
    raise Puzzled("There's no earlier request to go back to. What would you like to do?")


def _mentioned(
    context: Context, kind: Type, constraint: Constraint[Intension[Any]]
) -> Iterator[list[Intension[Any]]]:
    """The matches in each turn that has any, latest first."""
    conversions = {given.name: rule for given, rule in context.library.rules("conversion", kind)}
    names = subtypes(kind.name) | conversions.keys()
    for exchange in chain(_so_far(context), context.history.exchanges):
        matches = []
        for mention in exchange.mentions(names):
            if convert := conversions.get(mention.node.type.name):
                mention = replace(
                    mention, node=constant(convert(context, mention.node.value), kind)
                )
            node = mention.node
            if node.value is not None and fits(node.type, kind) and constraint.allows(mention):
                matches.append(mention)
        if matches:
            context.draws_on(exchange)
            yield matches


def _so_far(context: Context) -> Iterator[Exchange]:
    """In (do A B), what A found is the latest that B can refer to."""
    exchange = context.exchange
    if exchange.root and exchange.root.function == "do":
        steps = [node.args["arg1"] for node, _ in descend(exchange.root) if node.function == "do"]
        found = [step for step in steps if step.done and step.value is not None]
        yield Exchange(exchange.turn_id, None, [*exchange.requests, *found], exchange.offers)


def _along[T](context: Context, current: Intension[T], steps: int) -> Intension[T]:
    kind = current.node.type
    for matches in _mentioned(context, kind, Anything()):
        for match in matches:
            if match.among and match.node.value == current.node.value:
                if not 1 <= match.index + steps <= len(match.among):
                    raise Puzzled("That's all of them. What else would you like to know?")
                return Intension(constant(match.among[match.index + steps - 1], kind))
    raise Puzzled("There's only that one. What else would you like to know?")


def _only(context: Context, values: list[Any], kind: Type) -> Node:
    distinct = [value for index, value in enumerate(values) if value not in values[:index]]
    context.names(getattr(value, "person_id", "") for value in distinct)
    if len(distinct) > 1:
        raise Choice(options=distinct)
    return constant(distinct[0], kind)


def _vague(constraint: Constraint[Any]) -> bool:
    """Whether it is "it" or "that day", which says no more than a type."""
    return all(isinstance(c, Field) and _vague(c.constraint) for c in conjuncts(constraint))


@resolver(datetime, Source.PRESENT)
def now(context: Context, constraint: Constraint[datetime]) -> list[datetime]:
    return list(filter(constraint.allows, [context.now]))


@resolver(date, Source.PRESENT)
def today(context: Context, constraint: Constraint[date]) -> list[date]:
    return list(filter(constraint.allows, [context.now.date()]))


@resolver(time, Source.PRESENT)
def time_of_day(context: Context, constraint: Constraint[time]) -> list[time]:
    return list(filter(constraint.allows, [context.now.time().replace(second=0, microsecond=0)]))
