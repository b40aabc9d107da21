"""Where other wordings meet: by the ontology, by their words, and last by embedding."""

import re
from collections.abc import Iterator, Sequence

from tertulia.knowledge.facts import Fact, Node
from tertulia.knowledge.ontology import Names, Ontology
from tertulia.knowledge.talk.meaning import Wh
from tertulia.knowledge.talk.names import is_profession
from tertulia.knowledge.talk.scene import Scene
from tertulia.knowledge.talk.ties import TOO_BROAD
from tertulia.knowledge.talk.triples import Triple
from tertulia.knowledge.words import PREPOSITIONS, fold, is_time, key, word_set

COMPARED = 16  # wordings that are compared by embedding
# Cosines above those of "tea" and "coffee", and of "eat" and "drink".
SAME_THING, SAME_RELATION = 0.75, 0.6
VAGUE = word_set("go-to")
FAVORITE = "favorite-"
EMPTY_VERBS = word_set("be have favorite")
WHEREABOUTS = word_set("be be-in be-at be-on be-under be-behind be-near be-next-to be-inside")
SOME = re.compile(r"(?i)^(an? )?(little )?(bit|lots?|couple) of ")
SOMEWHERE = word_set("home here outside upstairs downstairs abroad")


def near_relations(scene: Scene, asked: Triple) -> Iterator[Names]:
    """Those to try in turn when the relation that was asked for has no facts."""
    view, ontology, relation = scene.view, scene.ontology, asked.relation
    used: set[str] = set()
    if isinstance(asked.subject, Node):
        used = view.relations("subject", view.same(asked.subject.iri))
    elif isinstance(asked.object, Node):
        used = view.relations("object", view.same(asked.object.iri))
    near = {*ontology.parents(relation), *ontology.related(relation)} - TOO_BROAD
    near = {narrow for one in near for narrow in ontology.narrower(one)}
    # A brother is near a sister in the ontology, but is no answer to a question about her.
    near = {one for one in near if not (ontology.role(one) and ontology.role(relation))}
    same_verb = {other for other in used if _has_same_verb(ontology, asked, other)}
    # Where someone goes answers where they study only if nothing nearer does.
    yield frozenset((near - VAGUE) | same_verb)
    yield frozenset(near & VAGUE)
    if relation.startswith(FAVORITE):  # a favorite film is a favorite movie
        nouns = sorted(one.removeprefix(FAVORITE) for one in used if one.startswith(FAVORITE))
        alike = _alike(scene, relation.removeprefix(FAVORITE), nouns, SAME_THING)
        yield frozenset(FAVORITE + noun for noun in alike)
    if _verb(relation) not in EMPTY_VERBS:
        others = [other for other in sorted(used - {relation}) if _verb(other) not in EMPTY_VERBS]
        if ontology.describes(relation):  # it has then said all there is to say of those it knows
            others = [other for other in others if not ontology.describes(other)]
        yield _alike(scene, relation, others, SAME_RELATION)


def near_things(scene: Scene, asked: Node, facts: list[Fact]) -> list[Fact]:
    """Those about "green tea" or "a bicycle", for a question about tea or a bike."""
    ontology, names = scene.ontology, list(dict.fromkeys(fact.object_name for fact in facts))
    near = frozenset(
        name
        for name in names
        if is_kind_of(ontology, name, asked.name) or is_kind_of(ontology, asked.name, name)
    )
    if not near and not asked.is_named:
        near = _alike(scene, asked.name, names, SAME_THING)
    return [fact for fact in facts if fact.object_name in near]


def is_kind_of(ontology: Ontology, specific: str, general: str) -> bool:
    """Green tea is tea, a dog is a pet, and hiking in Wales is hiking. Ice cream is no ice."""
    before, found, after = f" {key(SOME.sub('', specific))} ".partition(f" {key(general)} ")
    if (
        found
        and (after.split() or ["of"])[0] in PREPOSITIONS
        and not PREPOSITIONS & {*before.split()} - {"to"}
    ):
        return True
    return fold(key(general)) in ontology.with_superclasses(ontology.kinds(specific))


def suits(ontology: Ontology, asked: Triple, fact: Fact) -> bool:
    """Whether it is the kind of answer that the question word wants."""
    name = fact.object_name
    if fact.relation == "be" and asked.relation == "work-as":
        return is_profession(ontology, name)
    if asked.object == Wh("when"):
        return is_time(name) or any(character.isdigit() for character in name)
    if asked.object == Wh("where"):
        is_place = name in SOMEWHERE if fact.relation == "be" else not fact.relation.endswith("-as")
        # What someone studies is not where they study.
        is_place &= (
            fact.relation != _verb(asked.relation) or not name.islower() or name in SOMEWHERE
        )
        return bool(name) and is_place and not is_time(name)
    return bool(name) or not isinstance(asked.object, Wh)


def _has_same_verb(ontology: Ontology, asked: Triple, other: str) -> bool:
    if asked.relation in WHEREABOUTS:
        wants_place = asked.relation != "be" or asked.object in (Wh("where"), Wh("when"))
        return wants_place and other in WHEREABOUTS
    if asked.relation == "have":
        return bool(ontology.possession(other))
    return _verb(other) == _verb(asked.relation) and _verb(other) not in EMPTY_VERBS


def _alike(scene: Scene, wording: str, others: Sequence[str], threshold: float) -> Names:
    if not (others := others[:COMPARED]):
        return frozenset()
    asked, *vectors = scene.memory.embed([key(text) for text in (wording, *others)])
    pairs = zip(others, vectors, strict=True)
    return frozenset(other for other, vector in pairs if asked @ vector >= threshold)


def _verb(relation: str) -> str:
    return relation.partition("-")[0]
