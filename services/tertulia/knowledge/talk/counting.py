"""Answers "How many children do I have?" with a number that was told, or with those it knows of."""

from itertools import islice

from tertulia.knowledge.facts import Fact, Node, Pattern
from tertulia.knowledge.talk.likeness import is_kind_of
from tertulia.knowledge.talk.scene import Scene
from tertulia.knowledge.talk.search import FOUND, SKIMMED, Answer, Search
from tertulia.knowledge.talk.ties import is_group, members
from tertulia.knowledge.talk.triples import Triple
from tertulia.knowledge.words import NUMBERS, head_noun, is_plural

HOW_MANY = "how many"


def count(scene: Scene, search: Search, triple: Triple, noun: str) -> Answer:
    if not isinstance(triple.subject, Node) or "have" not in scene.ontology.broader(
        triple.relation
    ):
        opening, facts = search.open()
        return (opening, facts) if opening else _tallied(facts)
    view, owner = scene.view, triple.subject
    had = view.current(Pattern(view.same(owner.iri), scene.ontology.narrower("have")))
    told = [fact for fact in islice(had, SKIMMED) if _is_a(scene, fact.object_name, noun)]
    if totals := [fact for fact in told if _is_several(fact)]:
        return "", [fact for fact in told if fact >= totals[0]]  # and any that came since
    known = [fact for node, fact in members(view, owner, noun) if not is_group(node)]
    return _tallied(known if len(known) >= len(told) else told)


def _is_a(scene: Scene, name: str, noun: str) -> bool:
    """A kid is a child, and a cat a pet."""
    link = scene.ontology.link
    return link(head_noun(name)) == link(noun) or is_kind_of(scene.ontology, name, noun)


def _tallied(facts: list[Fact]) -> Answer:
    """There may be more than it was told of, so it does not say that these are all."""
    number = len({(fact.subject, fact.object) for fact in facts})
    is_countable = all(fact.positive and not _is_several(fact) for fact in facts)
    return (f"I know of {NUMBERS[number]}: " if is_countable and number < FOUND else ""), facts


def _is_several(fact: Fact) -> bool:
    return is_plural(fact.object_name) and fact.object_name.islower()
