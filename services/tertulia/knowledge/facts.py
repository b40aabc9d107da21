"""Assertions, in the light form in which they are indexed and reasoned about."""

import uuid
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import quote

from tertulia_client import v1

WORLD = "http://cltl.nl/leolani/world/"
SAME_AS = "same-as"  # the claim that merges two entities
# A claim in one of these forms is about what may come, so it replaces nothing.
UNREAL = frozenset({"will", "can", "should", "must"})


def world_iri(label: str) -> str:
    return WORLD + escape(label)


def escape(text: str) -> str:
    """Makes any text safe as the end of an IRI. Letters of every script stay readable."""
    return "".join(c if c.isalnum() else quote(c, safe="") for c in text)


@dataclass(frozen=True)
class Node:
    """An entity, as it was last mentioned."""

    iri: str
    label: str
    name: str
    types: frozenset[str] = frozenset()
    naming: v1.Naming = v1.NAMING_UNSPECIFIED
    person_id: str = ""

    @classmethod
    def of(cls, denotation: v1.Denotation) -> Node:
        entity = denotation.entity
        rest = denotation.name, frozenset(entity.types), denotation.naming, denotation.person_id
        return cls(entity.iri, entity.label, *rest)

    @property
    def is_person(self) -> bool:
        return "person" in self.types

    @property
    def is_named(self) -> bool:
        return self.naming == v1.NAMING_PROPER

    @property
    def is_individual(self) -> bool:
        """Whether another of the same name would be someone or something else."""
        return (
            self.is_person
            or self.naming == v1.NAMING_RELATIVE
            or ("pet" in self.types and self.is_named)
        )

    @property
    def may_be_person(self) -> bool:
        """A bare name, as in "I called Mira", counts until it is known to be something else."""
        return self.is_person or (self.is_named and not self.types - {"agent", "female", "male"})

    @property
    def mention_id(self) -> str:
        """Stands in lineage for someone who is talked about, whether or not `People` has them."""
        return str(uuid.uuid5(uuid.NAMESPACE_URL, self.iri))

    @property
    def lineage(self) -> set[str]:
        return {self.person_id or self.mention_id} if self.may_be_person else set()

    def entity(self) -> v1.Entity:
        return v1.Entity(iri=self.iri, label=self.label, types=sorted(self.types))

    def denotation(self) -> v1.Denotation:
        return v1.Denotation(
            entity=self.entity(), name=self.name, naming=self.naming, person_id=self.person_id
        )


# Under Leolani's IRI for its robot, so that queries and imports about that one are about this one.
AGENT = Node(world_iri("leolani"), "tertulia", "Tertulia", frozenset({"robot"}), v1.NAMING_PROPER)


class Fact(NamedTuple):
    """One mention of a claim."""

    rank: int  # the later word has the higher rank
    event_id: str
    conversation_id: str
    turn_id: str
    time: int  # Unix milliseconds
    source: str
    speaker_id: str
    according_to: str
    confidential: bool
    subject: str
    relation: str
    object: str
    subject_name: str
    object_name: str
    positive: bool
    certainty: int
    former: bool
    auxiliary: str
    wondered: str

    @classmethod
    def of(cls, event: v1.Event, rank: int) -> Fact:
        said, claim = event.assertion, event.assertion.claim
        names = {denoted.entity.iri: denoted.name for denoted in reversed(said.denotations)}
        return cls(
            rank,
            event.id,
            event.conversation_id,
            event.turn_id,
            event.time.ToMilliseconds(),
            said.source.entity.iri,
            said.source.person_id,
            said.according_to,
            said.confidential,
            claim.subject.iri,
            claim.predicate,
            claim.object.iri,
            names.get(claim.subject.iri, ""),
            names.get(claim.object.iri, ""),
            claim.polarity != v1.POLARITY_NEGATIVE,
            claim.certainty or v1.CERTAINTY_CERTAIN,
            said.former,
            said.auxiliary,
            question_key(said.wondered.subject.iri, said.wondered.predicate),
        )

    @property
    def voice(self) -> tuple[str, str]:
        return self.source, self.according_to


def question_key(subject: str, relation: str) -> str:
    return f"{subject} {relation}" if subject else ""


def nodes_in(said: v1.Assertion) -> list[Node]:
    """Everyone and everything in it, once each, with the source last."""
    nodes = {denoted.entity.iri: Node.of(denoted) for denoted in (*said.denotations, said.source)}
    return list(nodes.values())


def people_in(said: v1.Assertion) -> list[str]:
    return sorted({person for node in nodes_in(said) for person in node.lineage})


class Pattern(NamedTuple):
    """Which facts are wanted. A part that is None matches anything."""

    subject: Collection[str] | None = None
    relation: Collection[str] | None = None
    object: Collection[str] | None = None
    source: Collection[str] | None = None

    def matches(self, fact: Fact) -> bool:
        parts = fact.subject, fact.relation, fact.object, fact.source
        wanted = (among is None or part in among for part, among in zip(parts, self, strict=True))
        return bool(fact.relation) and all(wanted)
