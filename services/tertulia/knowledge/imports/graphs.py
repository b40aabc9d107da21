"""A graph in Leolani's vocabulary: its mentions and claims, and whatever else it says."""

import re
import uuid
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, date, datetime
from typing import Any
from urllib.parse import unquote

from pyoxigraph import NamedNode, Quad, RdfFormat, serialize

from tertulia.knowledge.facts import AGENT, SAME_AS, Node, nodes_in
from tertulia.knowledge.imports.events import Importer, moment
from tertulia.knowledge.ontology import local_name
from tertulia.knowledge.perception import sensor
from tertulia.knowledge.rdf import vocabulary
from tertulia.knowledge.rdf.projection import DIMENSIONS, IMPORTED_QUADS, fixed_quads, quads_of
from tertulia.knowledge.rdf.reading import read_quads
from tertulia.knowledge.rdf.vocabulary import INSTANCES, OWN_GRAPHS, PREFIXES, known
from tertulia.knowledge.words import fold
from tertulia_client import v1

MENTION = re.compile(
    r"(?:chat|visual)(.+?)_(?:utterance|detection)(.+)_"
    r"(?:char(\d{1,9})-(\d{1,9})|pixel(-?\d{1,9})-(-?\d{1,9})-(-?\d{1,9})-(-?\d{1,9})|whole)"
)
FIXED_GRAPHS = {INSTANCES, vocabulary.CLAIMS, vocabulary.PERSPECTIVES, vocabulary.INTERACTIONS}
FILE = sensor("imported file")  # the source of a claim that has no mention
NOWHERE = "import"  # the chat and the context of what names none
Term = Any


class GraphReader:
    """The file's own ontology is left out: a site names its extensions in its configuration."""

    def __init__(self, text: str, name: str, format: RdfFormat, importer: Importer) -> None:
        quads = read_quads(text, name, format)
        self._quads = [quad for quad in quads if quad.graph_name != vocabulary.ONTOLOGY]
        self._importer = importer
        self._values: dict[tuple[Term, Term], list[Term]] = defaultdict(list)
        self._holders: dict[tuple[Term, Term], list[Term]] = defaultdict(list)
        self._claims: dict[Term, list[Quad]] = defaultdict(list)
        for quad in self._quads:
            self._values[quad.subject, quad.predicate].append(quad.object)
            self._holders[quad.object, quad.predicate].append(quad.subject)
            if _is_claim(quad):
                self._claims[quad.graph_name].append(quad)
        # The nodes and quads that events now stand for, perhaps under other names.
        self._read: set[Term] = set()

    def read(self) -> None:
        for quad in self._quads:
            is_mention = quad.predicate == known("grasp:wasAttributedTo")
            if is_mention and isinstance(quad.object, NamedNode):
                self._mention(quad.subject, self._node(quad.object))
        for claim in (claim for claims in self._claims.values() for claim in claims):
            ends, relation = self._ends(claim), _relation(claim)
            is_bookkeeping = ends[0] == AGENT and relation in ("know", "sense")
            if claim.graph_name not in self._read and not is_bookkeeping:
                self._unsourced(relation, ends)
                self._read.add(claim)
        # Everyone gets a mention, through which they can be found and forgotten.
        mentioned = {node.iri for node in self._nodes_so_far()}
        for person in self._holders[known("n2mu:person"), known("rdf:type")]:
            if isinstance(person, NamedNode) and (node := self._node(person)).iri not in mentioned:
                self._unsourced("", [node])
        self._keep_the_rest()

    def _mention(self, mention: Term, source: Node) -> None:
        utterance = self._one(mention, "prov:wasDerivedFrom")
        reporters = [self._node(one) for one in self._all(mention, "tertulia:accordingTo")]
        shared = v1.Assertion(
            utterance=self._text(mention, "rdf:value"),
            setting=self._setting(utterance),
            former=self._text(mention, "tertulia:former") == "true",
            auxiliary=self._text(mention, "tertulia:auxiliary"),
            according_to=reporters[0].iri if reporters else "",
            confidential=self._text(utterance, "tertulia:confidential") == "true",
        )
        chat = _locate(mention.value, shared)
        stamp = self._text(mention, "sem:hasBeginTimeStamp") or shared.setting.date
        time = moment(stamp) if stamp else datetime.now(UTC)
        for claim, nodes in self._stances(mention):
            said = v1.Assertion(claim=claim)
            said.MergeFrom(shared)
            self._importer.add(chat, time, said, source, nodes, reporters)

    def _stances(self, mention: Term) -> Iterator[tuple[v1.Claim, list[Node]]]:
        """Each claim of a mention with its perspective, or else just what it names."""
        attributions = self._all(mention, "grasp:hasAttribution")
        graphs = [graph for graph in self._all(mention, "gaf:denotes") if graph in self._claims]
        self._read.update([mention, *attributions, *graphs])
        if not graphs:
            named = list(map(self._node, self._all(mention, "gaf:containsDenotation")))
            yield self._perspective(next(iter(attributions), None), ""), named
        for graph in graphs:
            name = local_name(graph.value)
            own = [one for one in attributions if local_name(one.value).rpartition("_")[0] == name]
            for claim in self._claims[graph]:
                for attribution in own or attributions[:1] or [None]:
                    yield self._perspective(attribution, _relation(claim)), self._ends(claim)

    def _unsourced(self, relation: str, nodes: list[Node]) -> None:
        said = v1.Assertion(claim=v1.Claim(predicate=relation), setting=v1.Setting(id=NOWHERE))
        chat = _locate(" ".join([relation, *(node.iri for node in nodes)]), said)
        self._importer.add(chat, datetime.now(UTC), said, FILE, nodes)

    def _perspective(self, attribution: Term, predicate: str) -> v1.Claim:
        claim = v1.Claim(predicate=predicate)
        for value in self._all(attribution, "rdf:value"):
            for field, _, _, codes in DIMENSIONS:
                is_its = ("sentiment" in value.value) == (field == "sentiment")
                if is_its and (name := local_name(value.value)) in list(codes)[1:]:
                    setattr(claim, field, list(codes).index(name))
        return claim

    def _setting(self, utterance: Term) -> v1.Setting:
        chats = self._holders[utterance, known("sem:hasSubEvent")]
        contexts = [one for chat in chats for one in self._holders[chat, known("sem:hasEvent")]]
        if not contexts:
            return v1.Setting(id=NOWHERE)
        place = self._one(contexts[0], "sem:hasPlace")
        setting = v1.Setting(
            id=unquote(local_name(contexts[0].value).removeprefix("context")),
            place=self._text(place, "rdfs:label"),
            place_id=self._text(place, "n2mu:id"),
        )
        with suppress(ValueError):
            day = local_name(self._text(contexts[0], "sem:hasBeginTimeStamp"))
            setting.date = date.fromisoformat(day).isoformat()
        return setting

    def _keep_the_rest(self) -> None:
        """Each node's other statements are one event, which goes with anyone it names."""
        written, first_use = set(fixed_quads(self._importer.ontology)), {}
        for event in reversed(self._importer.events.values()):
            for quad in quads_of(event):
                written.add(quad)
                first_use[quad.subject] = [event.id]
        people = {fold(unquote(local_name(n.iri))): n.lineage for n in self._nodes_so_far()}
        rest: dict[Term, list[Quad]] = defaultdict(list)
        for quad in self._quads:
            was_read = {quad, quad.subject, quad.object, quad.graph_name} & self._read
            if quad not in written and quad.predicate != vocabulary.TRUST and not was_read:
                is_ours = str(quad.graph_name).startswith(f"<{OWN_GRAPHS}")
                graph = quad.graph_name if is_ours else INSTANCES
                rest[quad.subject].append(Quad(quad.subject, quad.predicate, quad.object, graph))
        for subject, quads in rest.items():
            text = (serialize(quads, format=RdfFormat.N_QUADS) or b"").decode()
            names = {fold(unquote(part)) for part in re.split(r'[/#_<>"]', text)}
            event = self._importer.keep(text, NOWHERE, datetime.now(UTC), topic=IMPORTED_QUADS)
            event.other.Pack(v1.ImportedQuads(text=text))
            event.person_ids.extend({one for name in names for one in people.get(name, ())})
            event.source_event_ids.extend(first_use.get(subject, ()))

    def _nodes_so_far(self) -> Iterator[Node]:
        events = self._importer.events.values()
        return (node for event in events for node in nodes_in(event.assertion))

    def _ends(self, claim: Quad) -> list[Node]:
        has_object = claim.object != known("tertulia:nothing")
        return [self._node(end) for end in (claim.subject, claim.object)[: 1 + has_object]]

    def _node(self, entity: Term) -> Node:
        own = unquote(local_name(entity.value)) or entity.value
        labels = [label.value for label in self._all(entity, "rdfs:label") if label.value.strip()]
        # Of "ann-sister" and "mira", the later label is the one that its IRI does not have.
        label = min(labels, key=lambda label: fold(label) == fold(own), default=own)
        kinds = [kind.value for kind in self._all(entity, "rdf:type")]
        types = [unquote(local_name(kind)) for kind in kinds if kind.startswith(PREFIXES["n2mu"])]
        return self._importer.node(label, types, entity.value)

    def _all(self, subject: Term, name: str) -> list[Term]:
        values = self._values.get((subject, known(name)), ())
        return [value for value in values if hasattr(value, "value")]  # but no triple terms

    def _one(self, subject: Term, name: str) -> Term:
        return next(iter(self._all(subject, name)), None)

    def _text(self, subject: Term, name: str) -> str:
        return str(getattr(self._one(subject, name), "value", ""))


def _is_claim(quad: Quad) -> bool:
    is_plain = isinstance(quad.subject, NamedNode) and isinstance(quad.object, NamedNode)
    return is_plain and quad.graph_name not in FIXED_GRAPHS and bool(_relation(quad))


def _relation(quad: Quad) -> str:
    _, is_leolani, name = quad.predicate.value.partition(PREFIXES["n2mu"])
    return unquote(name) if is_leolani else SAME_AS * (quad.predicate == known("owl:sameAs"))


def _locate(mention: str, said: v1.Assertion) -> str:
    """Sets the segment that a mention's IRI spells out, and gives its chat."""
    segment, match = said.segment, MENTION.fullmatch(local_name(mention))
    if not match:
        signal = str(uuid.uuid5(uuid.NAMESPACE_URL, mention))
        segment.index.CopyFrom(v1.Index(container_id=signal, stop=len(said.utterance)))
        return NOWHERE
    chat, signal = map(unquote, match.groups()[:2])
    match [int(number) for number in match.groups()[2:] if number]:
        case [start, stop]:
            segment.index.CopyFrom(v1.Index(container_id=signal, start=start, stop=stop))
        case [x0, y0, x1, y1]:
            box = v1.MultiIndex(container_id=signal, x0=x0, y0=y0, x1=x1, y1=y1)
            segment.multi_index.CopyFrom(box)
        case _:
            segment.atomic.container_id = signal
    return chat
