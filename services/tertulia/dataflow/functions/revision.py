"""Revision: an edited copy of an earlier computation, which stays as it was."""

from collections.abc import Iterator
from datetime import datetime, time
from itertools import chain, islice
from typing import Any, NewType

from tertulia.dataflow.constraints import (
    Anything,
    Compare,
    Constraint,
    Field,
    Not,
    conjuncts,
    merge,
)
from tertulia.dataflow.context import Context
from tertulia.dataflow.functions.basics import Path
from tertulia.dataflow.functions.reference import Role, requests
from tertulia.dataflow.graph import Intension, Node, constant, descend, rebuild
from tertulia.dataflow.library import function
from tertulia.dataflow.lispress import Type
from tertulia.dataflow.problems import Puzzled
from tertulia.dataflow.types import DYNAMIC, fits, inner

# SMCalFlow names a few of its general functions after events, which are the calendar's.
Event = NewType("Event", object)

# How many requests back a revision looks, when the last one has nothing of the kind to change.
LOOK_BACK = 4
NOTHING_TO_CHANGE = "I'm not sure what you'd like to change. Can you say the whole request?"
WHEN = Type("Constraint", (Type("DateTime"),))
UPDATE: Constraint[Any] = Role(Path("update"))


@function
def UpdateEventIntensionConstraint() -> Constraint[Intension[Constraint[Event]]]:
    return UPDATE


@function
def QueryEventIntensionConstraint() -> Constraint[Intension[Constraint[Event]]]:
    return Not(UPDATE)


@function
def ReviseConstraint[T, U](
    context: Context,
    root_location: Intension[T],
    old_location: Constraint[Intension[Constraint[U]]],
    new: Constraint[U],
) -> Intension[T]:
    return Intension(revise(context, root_location.node, old_location, context.node.args["new"]))


@function
def NewClobber[T, U](
    context: Context,
    intension: Intension[T],
    slot_constraint: Constraint[Intension[U]],
    value: Intension[U],
) -> Intension[T]:
    kind = inner(inner(context.node.args["slotConstraint"].type))
    new = value.node
    for root in _roots(context, intension.node):
        if slot := next(_slots(root, kind, slot_constraint), None):
            return Intension(_clobbered(root, slot, new))
        if edited := _fill_optional(context, root, new) or _retimed(context, root, new.value):
            return Intension(edited)
    raise Puzzled(NOTHING_TO_CHANGE)


@function
def revised[T](context: Context, old: Constraint[T], new: Constraint[T]) -> Constraint[T]:
    """The node that a revision puts in the place of the old constraint."""
    for rule in context.library.rules("merger", inner(context.node.type)):
        merged: Constraint[T] = rule(context, old, new)
        return merged
    return merge(old, new)


def revise(context: Context, request: Node, location: Constraint[Any], new: Node) -> Node:
    """The request with `new` merged into its constraint of the same type."""
    for root in _roots(context, request):
        slots = chain(_slots(root, new.type, location), _slots(root, new.type, Anything()))
        if slot := next(slots, None):
            return _merged(root, slot, new)
        if retimed := _retimed(context, root, new.value):
            return retimed
    raise Puzzled(NOTHING_TO_CHANGE)


def _roots(context: Context, request: Node) -> Iterator[Node]:
    yield request
    yield from (root for root in islice(requests(context), LOOK_BACK) if root is not request)


def _slots(root: Node, kind: Type, constraint: Constraint[Any]) -> Iterator[Node]:
    """Those that failed, then those that the failure came from, then the nearest."""

    def fitting(node: Node, roles: frozenset[str]) -> bool:
        typed = node.type != DYNAMIC and fits(node.type, kind)
        return typed and constraint.allows(Intension(node, roles))

    found = (node for node, roles in descend(root) if fitting(node, roles))
    if not root.problem or root.origin in (root.resolved, *root.resolved.args.values()):
        return found
    beneath = {node for node, _ in descend(root.origin)}
    return iter(sorted(found, key=lambda node: (not node.problem, node not in beneath)))


def _answered(node: Node, fields: set[str]) -> Iterator[tuple[Node, Node]]:
    """Drops the condition that failed, unless the revision is about another field."""
    if not node.problem:
        return
    lifted = node.function.endswith("_?")
    if lifted and fields and node.function[:-2].partition(".")[2] not in fields:
        return
    failed = next((arg for arg in node.args.values() if arg.problem), None)
    narrows = failed is not None and (lifted or failed.type == node.type)
    if failed and narrows and (not lifted or failed.function in ("&", "revised")):
        yield from _answered(failed, set() if lifted else fields)
    else:
        kept = next((a for a in node.args.values() if a.type == node.type and not a.problem), None)
        yield node, rebuild(kept, {}) if kept else constant(Anything(), node.type)


def _merged(root: Node, slot: Node, new: Node) -> Node:
    fields = {part.name for part in conjuncts(new.value) if isinstance(part, Field)}
    old = rebuild(slot, dict(_answered(slot, fields)))
    return rebuild(root, {slot: Node("revised", slot.type, {"new": new, "old": old})})


def _clobbered(root: Node, slot: Node, new: Node) -> Node:
    if isinstance(new.value, Field) and new.value.name == "time":  # "at three" keeps the day
        return _merged(root, slot, new)
    return rebuild(root, {slot: new})


def _retimed(context: Context, root: Node, value: object) -> Node | None:
    """ "How about three?" suits an event, a forecast or a table, whichever it was written for."""
    when: Constraint[datetime]
    match value:
        case Field("start", when):
            pass
        case Field("time" | "date") | Compare(_, datetime()):
            when = value
        case time():
            when = Field("time", Compare("=", value))
        case _:
            return None
    for node, _ in descend(root):
        if node.type == WHEN:
            return _clobbered(root, node, constant(when, WHEN))
        lift = f"{inner(node.type)}.start_?"
        if node.type.name == "Constraint" and lift in context.library.functions:
            return _merged(root, node, constant(Field("start", when), node.type))
    return None


def _fill_optional(context: Context, root: Node, new: Node) -> Node | None:
    """The request with `new` as an argument that was left out, such as a comment."""
    for node, _ in descend(root):
        called = context.library.functions.get(node.function)
        for name, parameter in called.parameters.items() if called else ():
            if name not in node.args and parameter.type == new.type:
                args = {role: rebuild(arg, {}) for role, arg in node.args.items()}
                filled = Node(node.function, node.type, {**args, name: new})
                return rebuild(root, {node: filled})
    return None
