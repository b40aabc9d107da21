"""One turn's part of the graph as protobuf, and back."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from tertulia.dataflow.graph import Node
from tertulia.dataflow.history import Exchange
from tertulia.dataflow.lispress import Type
from tertulia.dataflow.values import LOST, Writer, read_values
from tertulia_client import v1


class Export:
    """The nodes that a turn added. They keep their new ids only once it is `committed`."""

    def __init__(self, exchange: Exchange, speaker: v1.Identity, ids: Iterator[int]) -> None:
        self.message = v1.GraphExtension(
            turn_id=exchange.turn_id,
            speaker=speaker,
            reply=exchange.reply,
            confidential=exchange.confidential,
        )
        # The earlier turns whose nodes it uses.
        self.turn_ids: set[str] = set()
        self._ids = ids
        self._added: dict[Node, int] = {}
        self._values = Writer(self.message, self._add)
        self.message.root = self._add(exchange.root) if exchange.root else 0
        self.message.requests.extend([self._add(node) for node in exchange.requests])
        self.message.offers.extend([self._add(node) for node in exchange.offers])
        if exchange.pending:
            self.message.pending = self._values.add(exchange.pending)
        self.person_ids = self._values.person_ids

    def committed(self) -> None:
        for node, node_id in self._added.items():
            node.id, node.turn_id = node_id, self.message.turn_id

    def _add(self, node: Node) -> int:
        if node.id:
            self.turn_ids.add(node.turn_id)
            return node.id
        if node not in self._added:
            edges = [{"role": role, "node": self._add(arg)} for role, arg in node.args.items()]
            fields: dict[str, Any] = {"result": self._add(node.result) if node.result else 0}
            if node.problem:
                fields["exception"] = self._values.add(node.problem)
            elif node.done:
                fields["value"] = self._values.add(node.value)
            self._added[node] = next(self._ids)
            self.message.nodes.add(
                id=self._added[node],
                function=node.function,
                arguments=edges,
                type=_write_type(node.type),
                role=node.role,
                **fields,
            )
        return self._added[node]


def load(extension: v1.GraphExtension, nodes: dict[int, Node]) -> Exchange:
    """Adds the turn's nodes to `nodes`. A turn that needs what is gone comes back empty."""
    added: dict[int, Node] = {}
    try:
        for stored in extension.nodes:
            node = Node(stored.function, read_type(stored.type), role=stored.role)
            node.id, node.turn_id = stored.id, extension.turn_id
            node.args = {edge.role: nodes[edge.node] for edge in stored.arguments}
            node.result = nodes[stored.result] if stored.result else None
            nodes[node.id] = added[node.id] = node
        values = read_values(extension, nodes)
        for stored in extension.nodes:
            node = nodes[stored.id]
            if stored.HasField("exception"):
                node.problem = _kept(values[stored.exception])
            elif stored.HasField("value"):
                node.value, node.done = _kept(values[stored.value]), True
        return Exchange(
            extension.turn_id,
            nodes.get(extension.root),
            [nodes[node_id] for node_id in extension.requests],
            [nodes[node_id] for node_id in extension.offers],
            _kept(values[extension.pending]) if extension.HasField("pending") else None,
            extension.reply,
            extension.confidential,
        )
    except LookupError:
        for node_id in added:
            del nodes[node_id]
        return Exchange(extension.turn_id)


def _kept(value: Any) -> Any:
    if value is LOST:
        raise LookupError
    return value


@lru_cache(maxsize=1024)
def _write_type(kind: Type) -> v1.GraphType:
    return v1.GraphType(name=kind.name, arguments=map(_write_type, kind.args))


def read_type(stored: v1.GraphType) -> Type:
    return Type(stored.name, tuple(map(read_type, stored.arguments)))
