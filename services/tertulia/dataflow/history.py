"""What one speaker has said and been told, and what in it is salient.

Each speaker has a history of their own, so nothing of one can reach another through a reference,
a revision or a yes.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from tertulia.dataflow import types
from tertulia.dataflow.graph import Intension, Node, constant, descend
from tertulia.dataflow.lispress import Type
from tertulia.dataflow.problems import Choice, FollowUp, Unconfirmed

# How many requests back a reference reaches.
REACH = 40
# How many items of a list can be referred to, and of how many the fields can.
ITEMS = 25
DETAILED_ITEMS = 5
FIELD_DEPTH = 5
# These only say how to find something, and are not themselves spoken of.
UNSPOKEN = frozenset(["Unit", "CalflowIntension", "Path"])
# The role of what a reply says in passing.
ASIDE = "aside"


@dataclass(frozen=True)
class Pending:
    """What the agent waits for: the answer to a failed request, or to a follow-up question."""

    request: Node | None = None
    follow_up: FollowUp | None = None


@dataclass(eq=False)
class Exchange:
    """One turn's part of the graph."""

    turn_id: str
    root: Node | None = None
    requests: list[Node] = field(default_factory=list)
    offers: list[Node] = field(default_factory=list)
    pending: Pending | None = None
    reply: str = ""
    confidential: bool = False

    @property
    def event_id(self) -> str:
        return graph_event_id(self.turn_id)

    @cached_property
    def _by_type(self) -> dict[str, list[tuple[int, Intension[Any]]]]:
        mentions = defaultdict(list)
        for rank, mention in enumerate(salient(self)):
            mentions[mention.node.type.name].append((rank, mention))
        return mentions

    def mentions(self, type_names: Collection[str]) -> list[Intension[Any]]:
        """Those of some types, most salient first. Ask only once the turn has run."""
        names = self._by_type if "Dynamic" in type_names else self._by_type.keys() & type_names
        return [mention for _, mention in sorted(m for n in names for m in self._by_type[n])]


@dataclass(frozen=True)
class History:
    """It is never changed, so a plan may read it while another turn is committed."""

    # Those that asked for something, latest first.
    exchanges: tuple[Exchange, ...] = ()
    last: Exchange | None = None

    def after(self, exchange: Exchange) -> History:
        if exchange.requests or any(offer.role != ASIDE for offer in exchange.offers):
            return History((exchange, *self.exchanges[: REACH - 1]), exchange)
        return History(self.exchanges, exchange)

    def without_secrets(self) -> History:
        last = None if self.last and self.last.confidential else self.last
        return History(tuple(each for each in self.exchanges if not each.confidential), last)


def graph_event_id(turn_id: str) -> str:
    return f"{turn_id}/graph"


def salient(exchange: Exchange) -> Iterator[Intension[Any]]:
    """What the reply offered, then what it was about, then all else by nearness to that."""
    for offer in exchange.offers:
        if offer.role != ASIDE:
            yield from _with_parts(Intension(offer, frozenset([offer.role])))
    for request in reversed(exchange.requests):
        match request.problem:
            case Unconfirmed(proposal=proposal):
                yield from _with_parts(Intension(constant([proposal])))
            case Choice(options=options):
                yield from _with_parts(Intension(constant(options)))
        for node, roles in descend(request):
            if node.done and node.value is not None and node.type.name not in UNSPOKEN:
                if node.type == types.DYNAMIC:
                    node = constant(node.value)
                # Of a list that was only a step on the way, the items count but not their fields.
                depth = FIELD_DEPTH if not roles else 1 if node.type.name == "List" else 2
                mention: Intension[Any] = Intension(node, roles | _read_role(node))
                yield from _with_parts(mention, depth)
    for offer in exchange.offers:
        if offer.role == ASIDE:
            yield Intension(offer)


def _read_role(node: Node) -> set[str]:
    """What Event.start gave has the role "start"."""
    return {node.function.partition(".")[2]} if "obj" in node.args else set()


def _with_parts(mention: Intension[Any], depth: int = FIELD_DEPTH) -> Iterator[Intension[Any]]:
    yield mention
    value, kind = mention.node.value, mention.node.type
    if depth == 0:
        return
    if isinstance(value, list | tuple):
        items = tuple(value)
        for index, item in enumerate(items[:ITEMS], 1):
            part = _part(item, types.inner(kind))
            deeper = depth - 1 if index <= DETAILED_ITEMS else 0
            yield from _with_parts(Intension(part, mention.roles, index, items), deeper)
    for name, getter in types.getters.get(type(value), {}).items():
        if (content := getter.read(value)) is not None:
            part = _part(content, getter.type)
            roles = mention.roles | {name}
            yield from _with_parts(Intension(part, roles, mention.index), depth - 1)


def _part(value: object, kind: Type) -> Node:
    return constant(value, None if kind.name in ("Dynamic", "Either") else kind)
