"""Turns what a file says into the same events that a conversation would have left."""

import re
import uuid
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from pyoxigraph import NamedNode

from tertulia.knowledge.facts import AGENT, WORLD, Node, people_in, world_iri
from tertulia.knowledge.rdf.vocabulary import PREFIXES
from tertulia.knowledge.view import View
from tertulia.knowledge.words import capitalised, fold
from tertulia.mesh.events import new_event
from tertulia_client import v1

NAMED = frozenset({"person", "location", "city", "region", "country", "institution", "company"})
MAX_MENTION_BYTES = 100_000  # so that a page of them always fits a message
YEARS = range(1900, 2241)
LATEST_SECONDS = 1e11  # a larger number is in milliseconds


class Importer:
    def __init__(self, view: View) -> None:
        self._view = view
        self.ontology = view.ontology
        self.events: dict[str, v1.Event] = {}

    def node(self, label: str, types: Iterable[str] = (), iri: str = "") -> Node:
        """An entity that the site already has keeps its name and its person."""
        iri = iri.replace(PREFIXES["leolaniFriends"], WORLD, 1) or world_iri(fold(label))
        if NamedNode(iri).value == AGENT.iri:  # a bad IRI raises here, and never reaches the graph
            return AGENT
        kinds = frozenset(filter(None, (fold(kind.rpartition(".")[2]) for kind in types)))
        node = self._view.node(iri) or Node(iri, fold(label), label.replace("-", " "))
        return self._named_if(replace(node, iri=iri, types=node.types | kinds), kinds)

    def add(
        self,
        chat: str,
        time: datetime,
        said: v1.Assertion,
        source: Node,
        nodes: Sequence[Node],
        reporters: Sequence[Node] = (),
    ) -> None:
        """With a predicate, the first of the nodes is its subject and the second its object."""
        claim = said.claim
        # Its id leaves out the time, the setting and the types, in which copies of it differ.
        stance = claim.SerializeToString(), said.segment.SerializeToString(), said.utterance
        essence = repr((chat, stance, [node.iri for node in (source, *nodes)]))
        if claim.predicate:
            nodes = [
                nodes[0],
                *(self._named_if(n, self.ontology.range(claim.predicate)) for n in nodes[1:]),
            ]
            for end, node in zip((claim.subject, claim.object), nodes, strict=False):
                end.CopyFrom(node.entity())
        said.imported = True
        said.source.CopyFrom(source.denotation())
        said.denotations.extend(node.denotation() for node in (*nodes, *reporters))
        if said.ByteSize() > MAX_MENTION_BYTES:
            raise ValueError(f"a mention, with its labels, has at most {MAX_MENTION_BYTES:,} bytes")
        self.keep(essence, chat, time, assertion=said, person_ids=people_in(said))

    def keep(self, essence: str, chat: str, time: datetime, **fields: object) -> v1.Event:
        event = new_event(
            chat, time, "import", id=str(uuid.uuid5(uuid.NAMESPACE_URL, essence)), **fields
        )
        self.events.setdefault(event.id, event)
        return event

    def _named_if(self, node: Node, kinds: frozenset[str]) -> Node:
        """Labels have no capitals, so the kind of thing has to say whether one is a name."""
        if kinds & NAMED and not node.naming and not node.name.startswith(("the ", "a ")):
            node = replace(node, name=capitalised(node.name), naming=v1.NAMING_PROPER)
        return self._view.introduce(node)


def moment(text: str) -> datetime:
    """From Unix seconds or milliseconds, or ISO 8601. Without a zone, it is this machine's time."""
    # Eight digits are a date, such as 20270301, and not a day of 1970.
    if re.fullmatch(r"(?!\d{8}$)[-+]?[\d.]+([eE]\+?\d+)?", text.strip()):
        number = float(text)
        time = datetime.fromtimestamp(number / 1000 if number > LATEST_SECONDS else number, UTC)
    else:
        time = datetime.fromisoformat(text.strip())
    if time.year not in YEARS:
        raise ValueError(f"{text!r} is not in the years {YEARS[0]} to {YEARS[-1]}")
    return time.astimezone(UTC)
