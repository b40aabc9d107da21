"""What the senses report: who and what is present, and the record of having perceived it."""

import threading
import uuid
from collections import OrderedDict

from tertulia.knowledge.acquaintances import Acquaintances
from tertulia.knowledge.facts import AGENT, Node, escape, people_in, world_iri
from tertulia.knowledge.index import Index
from tertulia.knowledge.rdf.vocabulary import PREFIXES
from tertulia.knowledge.settings import site_ontology
from tertulia.knowledge.view import View
from tertulia.knowledge.words import fold
from tertulia.mesh.events import instant, new_event
from tertulia.mesh.registry import Registry
from tertulia.store.database import Database
from tertulia.store.journal import Journal
from tertulia.store.people import People
from tertulia_client import v1
from tertulia_client.rpc import invalid

MAX_CONVERSATIONS = 2000  # in case the last, empty report of some never comes
MAX_PERCEPTS = 200


def sensor(label: str) -> Node:
    iri = PREFIXES["leolaniInputs"] + escape(fold(label))
    return Node(iri, fold(label), f"the {label}", frozenset({"sensor"}))


def certainty_of(confidence: float) -> v1.Certainty:
    """With Leolani's thresholds."""
    if confidence > 0.9:
        return v1.CERTAINTY_CERTAIN
    if confidence >= 0.5:
        return v1.CERTAINTY_PROBABLE
    return v1.CERTAINTY_POSSIBLE if confidence > 0 else v1.CERTAINTY_UNSPECIFIED


class Presence:
    def __init__(self, registry: Registry) -> None:
        self._database, self._journal = registry.get(Database), registry.get(Journal)
        self._people, self._acquaintances = registry.get(People), registry.get(Acquaintances)
        self._index, self._ontology = registry.get(Index), registry.get(site_ontology)
        self._reports: OrderedDict[str, dict[str, list[Node]]] = OrderedDict()
        self._lock = threading.Lock()

    def in_conversation(self, conversation_id: str) -> list[Node]:
        return [node for nodes in self._reports.get(conversation_id, {}).values() for node in nodes]

    def clear(self) -> None:
        with self._lock:
            self._reports.clear()

    def perceive(self, report: v1.PerceiveRequest) -> list[Node | None]:
        conversation_id = report.scenario.id
        if not (conversation_id and report.sensor.strip()) or len(report.percepts) > MAX_PERCEPTS:
            raise invalid(f"a report has a scenario, a sensor and at most {MAX_PERCEPTS} percepts")
        # In a transaction, so that nobody is erased or given an IRI between looking and storing.
        with self._database.transaction():
            view = View(self._index, self._ontology)
            nodes = [self._node(view, conversation_id, percept) for percept in report.percepts]
            witnesses = list(report.person_ids)
            all_agree = bool(witnesses) and all(map(self._people.consented, witnesses))
            for percept, node in zip(report.percepts, nodes, strict=True):
                if node and (node.is_person or all_agree):
                    self._store(report, percept, node, [] if node.is_person else witnesses)
        with self._lock:
            reports = self._reports.pop(conversation_id, {}) | {
                report.sensor: list(filter(None, nodes))
            }
            if any(reports.values()):
                self._reports[conversation_id] = reports
            if len(self._reports) > MAX_CONVERSATIONS:
                self._reports.popitem(last=False)
        return nodes

    def _node(self, view: View, conversation_id: str, percept: v1.Percept) -> Node | None:
        if kind := fold(percept.object.label):
            track = _id(conversation_id, kind, percept.object.track_id)[:8]
            types = frozenset({kind, "object"})
            return Node(
                world_iri(f"{kind}-{track}"),
                f"{kind}-{track}",
                f"the {percept.object.label}",
                types,
            )
        who = percept.face if percept.HasField("face") else percept.voice
        person = self._people.get(who.person_id)
        if (
            person
            and person.consent == v1.CONSENT_GIVEN
            and who.assurance >= v1.ASSURANCE_RECOGNIZED
        ):
            return self._acquaintances.node(view, person.id, person.name)
        return None

    def _store(
        self, report: v1.PerceiveRequest, percept: v1.Percept, node: Node, witnesses: list[str]
    ) -> None:
        scenario = report.scenario
        said = v1.Assertion(
            claim=v1.Claim(
                subject=AGENT.entity(),
                predicate="hear" if percept.HasField("voice") else "see",
                object=node.entity(),
                polarity=v1.POLARITY_POSITIVE,
                certainty=certainty_of(percept.confidence),
            ),
            source=sensor(report.sensor).denotation(),
            denotations=[AGENT.denotation(), node.denotation()],
            setting=v1.Setting(id=scenario.id, place=scenario.context.place),
        )
        if percept.HasField("box"):
            said.segment.multi_index.CopyFrom(percept.box)
            said.segment.multi_index.container_id = report.signal_id
        else:
            said.segment.atomic.container_id = report.signal_id
        event = new_event(
            scenario.id,
            instant(report.time),
            "knowledge",
            id=_id(scenario.id, report.sensor, node.iri),  # so it is stored once a conversation
            assertion=said,
            person_ids=[*people_in(said), *witnesses],
            source_event_ids=filter(None, [report.signal_id]),
        )
        self._journal.append(event)


def _id(*parts: str) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_URL, "/".join(parts)))
