"""The nodes of the dataflow graph. One that an earlier turn made is never changed."""

from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from math import inf
from typing import Any

from tertulia.dataflow.lispress import Type
from tertulia.dataflow.problems import Problem
from tertulia.dataflow.types import name_type, type_of_value

# A long chain of revisions is searched only this far, so that late turns cost no more than early.
MAX_SEARCHED = 120


@dataclass(eq=False, slots=True)
class Node:
    """A call, or a constant if it has no function."""

    function: str
    type: Type
    # By the names of the parameters, as in Lispress.
    args: dict[str, Node] = field(default_factory=dict)
    done: bool = False
    value: Any = None
    # Also set on each node that needed the one that raised it.
    problem: Problem | None = None
    # The computation that it ran in its place, as Execute does.
    result: Node | None = None
    role: str = ""
    # Both are given when its turn is committed.
    id: int = 0
    turn_id: str = ""

    @property
    def resolved(self) -> Node:
        """The node that really computed this one's value."""
        return self.result.resolved if self.result else self

    @property
    def inputs(self) -> list[Node]:
        """The resolved arguments, in order."""
        return [arg.resolved for arg in self.args.values()]

    def find(self, *functions: str) -> Node | None:
        """The nearest call of one of these functions, in this node's computation."""
        return next((node for node, _ in descend(self) if node.function in functions), None)

    @property
    def origin(self) -> Node:
        """The node that raised this one's problem."""
        for part in (*self.args.values(), self.result):
            if part and part.problem and part.problem is self.problem:
                return part.origin
        return self


@dataclass(frozen=True, slots=True)
class Intension[T]:
    """A handle on a computation, and the roles in which it was found."""

    node: Node
    roles: frozenset[str] = frozenset()
    # For an item of a list: its place from 1, and the whole list.
    index: int = 0
    among: tuple[Any, ...] = ()


name_type(Intension, "CalflowIntension")


def constant(value: object, kind: Type | None = None, role: str = "") -> Node:
    return Node("", kind or type_of_value(value), done=True, value=value, role=role)


def stands_in(node: Node) -> bool:
    """Whether the node is a revision or an answer, whose result is what was really asked for."""
    return node.result is not None and not any(a.function == "refer" for a in node.args.values())


def descend(root: Node) -> Iterator[tuple[Node, frozenset[str]]]:
    """The nodes of a computation, nearest first, each with the roles on the way to it."""
    queue, seen = deque([(root, frozenset[str]())]), {root}
    while queue and len(seen) < MAX_SEARCHED + len(queue):
        node, roles = queue.popleft()
        while node.result and stands_in(node):
            node = node.result
        yield node, roles
        # What is passed to Event.start_? has the role "start".
        lifted = node.function[:-2].partition(".")[2] if node.function.endswith("_?") else ""
        for role, arg in node.args.items():
            if arg not in seen:
                seen.add(arg)
                queue.append((arg, roles | {lifted or role}))


def rebuild(root: Node, replacements: Mapping[Node, Node]) -> Node:
    """A copy to run, with some nodes replaced. It shares whatever has a value and is unaffected."""
    copies = dict(replacements)
    # A node is numbered after its arguments, so one with a lower id holds none of these.
    oldest = min((node.id for node in replacements if node.id), default=inf)

    def copy(node: Node) -> Node:
        while node not in copies and node.result and stands_in(node):
            node = node.result
        if node not in copies:
            if node.done and 0 < node.id < oldest:
                return node
            args = {role: copy(arg) for role, arg in node.args.items()}
            same = node.done and all(
                new in (old, old.resolved)
                for new, old in zip(args.values(), node.args.values(), strict=True)
            )
            copies[node] = node if same else Node(node.function, node.type, args)
        return copies[node]

    return copy(root)
