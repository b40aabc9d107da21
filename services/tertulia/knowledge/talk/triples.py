"""A statement or a question as a triple of entities."""

from dataclasses import dataclass

from tertulia.knowledge.facts import Node
from tertulia.knowledge.ontology import Names
from tertulia.knowledge.talk.meaning import Called, Phrase, Referent, Related, Statement, Wh
from tertulia.knowledge.talk.names import bearers
from tertulia.knowledge.talk.referents import Resolver
from tertulia.knowledge.talk.scene import Scene
from tertulia.knowledge.words import is_time

Term = Node | Wh | None
IS_AT = ("be-in", "be-on", "be-at")


@dataclass(frozen=True)
class Triple:
    subject: Term
    relation: str
    object: Term
    # "Sister", if the statement says who someone's sister is.
    noun: str = ""


def triple_of(statement: Statement, scene: Scene, resolver: Resolver, telling: bool) -> Triple:
    """ "Mira is my sister" and "my sister's name is Mira" both become (Mira, be-sister-of, Ann)."""
    ontology = scene.ontology
    subject, predicate = resolver.expand(statement.subject), statement.predicate
    value = statement.object and resolver.expand(statement.object)

    def term(referent: Referent | None, expected: Names) -> Term:
        if referent is None or isinstance(referent, Wh):
            return referent
        return resolver.resolve(referent, expected)

    def linked(related: Related, member: Referent) -> Triple:
        relation, owner_first = ontology.link(related.noun)
        if owner_first:
            owner = resolver.resolve(related.owner, ontology.domain(relation))
            kinds = ontology.kinds(related.noun) & {"pet"} or ontology.range(relation)
            return Triple(owner, relation, term(member, kinds), related.noun)
        node = term(member, ontology.domain(relation))
        return Triple(node, relation, term(related.owner, ontology.range(relation)), related.noun)

    def is_attribute(referent: Referent | None) -> bool:
        if not isinstance(referent, Related):
            return False
        relation, owner_first = ontology.link(referent.noun)
        return owner_first and not ontology.possession(relation)

    def identifies(member: Referent | None) -> bool:
        """Whether "my sister is ..." goes on to say who, and not what she is like or where."""
        if isinstance(member, Wh):
            return member.word == "who" or predicate == "name"
        if isinstance(member, Phrase) and predicate == "be":
            is_plain = ontology.kinds(member.text) or is_time(member.text)
            return not is_plain and bool(member.proper or bearers(scene, member.text, False))
        return member is not None

    if predicate == "be" and isinstance(value, Related) and not isinstance(subject, Related):
        if isinstance(subject, Wh) or is_attribute(value):
            subject, value = value, subject
        else:
            triple = linked(value, subject)
            if (
                telling
                and statement.positive
                and isinstance(triple.subject, Node)
                and isinstance(triple.object, Node)
            ):
                ends = (triple.subject, triple.object)
                owner, member = ends if ontology.link(value.noun)[1] else reversed(ends)
                resolver.fill(owner, value.noun, member)
            return triple
    if (
        predicate == "be"
        and isinstance(subject, Related)
        and subject.noun in ("name", "first name")
    ):
        subject, predicate = resolver.expand(subject.owner), "name"
    if isinstance(subject, Related) and value:
        if is_attribute(subject):
            is_known = ontology.describes(ontology.link(subject.noun)[0])
            is_dated = isinstance(value, Phrase) and is_time(value.text)
            if predicate in ("be", "name") or (predicate in IS_AT and (is_known or is_dated)):
                return linked(subject, value)
        elif predicate in ("be", "name") and identifies(value):
            if isinstance(value, Phrase):
                is_naming = telling and statement.positive
                value = Called(subject, value.text) if is_naming else Phrase(value.text, True)
            return linked(subject, value)
    if predicate == "name" and isinstance(value, Phrase) and telling and statement.positive:
        subject = Called(subject, value.text)
    domain, range_ = ontology.domain(predicate), ontology.range(predicate)
    return Triple(term(subject, domain), predicate, term(value, range_))
