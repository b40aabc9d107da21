"""A statement or a question as a triple of entities."""

import re
from dataclasses import dataclass

from tertulia.knowledge.facts import Node
from tertulia.knowledge.ontology import Names
from tertulia.knowledge.talk.meaning import Called, Phrase, Referent, Related, Statement, Wh
from tertulia.knowledge.talk.names import bearers, is_profession
from tertulia.knowledge.talk.referents import Resolver
from tertulia.knowledge.talk.scene import Scene
from tertulia.knowledge.words import is_time

Term = Node | Wh | None
MOVING = re.compile(r"(go|fly|drive|move|return|come)(-back)?-(to|from)")
IS_AT = ("be-in", "be-on", "be-at")


@dataclass(frozen=True)
class Triple:
    subject: Term
    relation: str
    object: Term
    # "Sister", if the statement says who someone's sister is.
    noun: str = ""


def triple_of(statement: Statement, scene: Scene, resolver: Resolver, telling: bool) -> Triple:
    """Both "Mira is my sister" and "my sister's name is Mira" give (Mira, be-sister-of, Ann)."""
    subject, predicate = resolver.expand(statement.subject), statement.predicate
    value = statement.object and resolver.expand(statement.object)
    is_naming = telling and statement.positive
    if predicate == "be" and isinstance(value, Related) and not isinstance(subject, Related):
        if not isinstance(subject, Wh) and not scene.ontology.is_attribute(value.noun):
            return _linked(scene, resolver, value, subject, is_naming)
        subject, value = value, subject
    if (
        predicate == "be"
        and isinstance(subject, Related)
        and scene.ontology.link(subject.noun)[0] == "name"
    ):
        subject, predicate = resolver.expand(subject.owner), "name"
    if isinstance(subject, Related) and value:
        if scene.ontology.is_attribute(subject.noun):
            if _gives_value(scene, subject.noun, predicate, value):
                return _linked(scene, resolver, subject, value, False)
        elif _identifies(scene, predicate, value):
            if isinstance(value, Phrase):
                value = Called(subject, value.text) if is_naming else Phrase(value.text, True)
            return _linked(scene, resolver, subject, value, False)
    if predicate == "name" and isinstance(value, Phrase) and is_naming:
        subject = Called(subject, value.text)
    domain, range_ = scene.ontology.domain(predicate), scene.ontology.range(predicate)
    if MOVING.fullmatch(predicate) and isinstance(value, Phrase) and value.proper:
        range_ |= {"location"}
    return Triple(_term(resolver, subject, domain), predicate, _term(resolver, value, range_))


def _identifies(scene: Scene, predicate: str, value: Referent) -> bool:
    """Whether "my sister is ..." goes on to say who, and not what she is like or where."""
    if predicate != "be":
        return predicate == "name"
    if isinstance(value, Phrase):
        is_plain = scene.ontology.kinds(value.text) or is_time(value.text)
        return not is_plain and bool(value.proper or bearers(scene, value.text, by_sound=False))
    return not isinstance(value, Wh) or value.word == "who"


def _gives_value(scene: Scene, noun: str, predicate: str, value: Referent) -> bool:
    """Whether "my job is ..." goes on to say which, and not that it is boring."""
    ontology, (relation, _) = scene.ontology, scene.ontology.link(noun)
    if predicate in IS_AT:
        is_dated = value == Wh("when") or (isinstance(value, Phrase) and is_time(value.text))
        return is_dated or relation == "birthday" or "location" in ontology.range(relation)
    if (
        not isinstance(value, Phrase)
        or ontology.attribute(relation)
        or relation == "be-allergic-to"
    ):
        return predicate in ("be", "name")
    is_name = value.proper or not value.text.islower()
    return predicate in ("be", "name") and (is_name or is_profession(ontology, value.text))


def _linked(
    scene: Scene, resolver: Resolver, related: Related, member: Referent, fills: bool
) -> Triple:
    ontology, noun = scene.ontology, related.noun
    relation, owner_first = ontology.link(noun)
    domain, range_ = ontology.domain(relation), ontology.range(relation)
    owner = _term(resolver, related.owner, domain if owner_first else range_)
    node = _term(
        resolver, member, ontology.kinds(noun) & {"pet"} or (range_ if owner_first else domain)
    )
    if not isinstance(owner, Node):  # "Whose cat is Pixel?"
        noun = ""
    elif fills and isinstance(node, Node):
        resolver.fill(owner, noun, node)
    return (
        Triple(owner, relation, node, noun) if owner_first else Triple(node, relation, owner, noun)
    )


def _term(resolver: Resolver, referent: Referent | None, expected: Names) -> Term:
    if referent is None or isinstance(referent, Wh):
        return referent
    return resolver.resolve(referent, expected)
