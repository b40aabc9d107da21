"""Finds the facts that answer a question, in ever looser wordings.

An answer is said in the words that were stored, so a loose match may be beside the point, but
it is never false.
"""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice

from tertulia.knowledge.facts import Fact, Node, Pattern
from tertulia.knowledge.recall.terms import STOP_WORDS
from tertulia.knowledge.talk.likeness import (
    WHEREABOUTS,
    is_kind_of,
    near_relations,
    near_things,
    suits,
)
from tertulia.knowledge.talk.meaning import Statement, Wh
from tertulia.knowledge.talk.scene import Scene
from tertulia.knowledge.talk.ties import groups_with, members
from tertulia.knowledge.talk.triples import Triple
from tertulia.knowledge.words import DEATH, key
from tertulia_client import v1

FOUND = 7  # one more than is said, to know that there is more
SKIMMED = 64  # mentions among which a like thing is looked for
WHICH = re.compile(r"(?i)\b(?:what|which|how many) (?:(?:kind|sort|type)s? of )?(\w+)")
NO_KIND = STOP_WORDS | {"else", "thing", "things", "stuff"}
# The words before an answer, and its facts.
Answer = tuple[str, list[Fact]]


class Search:
    def __init__(self, scene: Scene, statement: Statement, triple: Triple) -> None:
        self._scene, self._view, self._ontology = scene, scene.view, scene.ontology
        self._statement, self._triple = statement, triple
        subjects, objects = (
            scene.view.same(end.iri) if isinstance(end, Node) else None
            for end in (triple.subject, triple.object)
        )
        self._exact = Pattern(subjects, scene.ontology.narrower(triple.relation), objects)
        is_single = bool(scene.ontology.one_object(triple.relation))
        kinds = WHICH.findall(scene.said.text) if isinstance(triple.object, Wh) else []
        self._kind = "".join(kind for kind in kinds[:1] if kind.lower() not in NO_KIND)
        self._asks_for_a_belonging = bool(self._kind) and triple.relation == "have"
        self._is_about_the_past = statement.former or (is_single and statement.auxiliary == "did")

    @property
    def is_settled(self) -> bool:
        """Whether claims cover this question, so that an older turn must not be quoted instead."""
        return not self._asks_for_a_belonging and self._view.has(self._exact)

    def open(self) -> Answer:
        """For who, what, where and when."""
        view, triple, exact = self._view, self._triple, self._exact
        owner = triple.subject if isinstance(triple.subject, Node) else triple.object
        if triple.noun and isinstance(owner, Node) and not self._is_about_the_past:
            linked = members(view, owner, triple.noun, loosely=True)
            if linked:  # but that she exists does not say who someone's sister is
                return "", [fact for node, fact in linked if node.naming != v1.NAMING_RELATIVE]
        if triple.relation in WHEREABOUTS and triple.object == Wh("where"):
            found = self._fillers(exact._replace(relation=WHEREABOUTS))
            if found and not self._is_about_the_past:  # things move, so the latest word counts
                return "", [fact for fact in found if fact.turn_id == max(found).turn_id]
        first = {*(exact.relation or ()), *["be"] * (triple.relation == "work-as")}
        for relations in chain([first], near_relations(self._scene, triple)):
            pattern = exact._replace(relation=relations)
            if facts := self._fillers(pattern) or self._similar(pattern, denials=False):
                return "", facts
        converse = Pattern(exact.object, self._ontology.converses(triple.relation), exact.subject)
        if not self._is_about_the_past and (facts := _some(view.affirmed(converse))):
            return "", facts  # "Who am I married to?", after "Ines is my wife"
        if isinstance(triple.subject, Node) and not self._is_about_the_past:
            groups = [group.iri for group in groups_with(view, triple.subject)]
            if facts := self._fillers(exact._replace(subject=groups)):
                return "", facts  # "Where does my mother live?", after "My parents live in Taiwan"
        return "I only know that ", _some(fact for fact in view.past(exact) if fact.former)

    def closed(self) -> Answer:
        """For a question that takes a yes or a no."""
        view, ontology, exact = self._view, self._ontology, self._exact
        relation = self._triple.relation
        if self._is_about_the_past and (past := _some(self._past(exact))):
            return "Yes, ", past
        converse = Pattern(exact.object, ontology.converses(relation), exact.subject)
        facts = _some(view.current(exact._replace(relation=ontology.kindred(relation))))
        if facts := self._with_possessions(facts or _some(view.current(converse))):
            return _hedged(facts, self._verdict(facts[0]))
        if spouses := _some(self._spouses()):
            return _hedged(spouses, "Yes, ")
        if instead := _some(self._instead()):
            return _hedged(instead, "No, ")
        if past := _some(self._past(exact)):
            return "Not anymore: ", past
        return self._nearly()

    def _verdict(self, fact: Fact) -> str:
        """To love is to like, and to hate is not to, but to like leaves love open."""
        ontology, relation = self._ontology, self._triple.relation
        broader = ontology.broader(relation)
        if fact.relation in (ontology.opposites(relation) if fact.positive else broader):
            return "No, "
        return "Yes, " * (
            fact.positive and fact.relation not in broader - ontology.narrower(relation)
        )

    def _nearly(self) -> Answer:
        ontology, asked = self._ontology, self._triple
        for relations in chain(
            [ontology.kindred(asked.relation)], near_relations(self._scene, asked)
        ):
            pattern = self._exact._replace(relation=relations)
            if facts := _some(self._view.current(pattern)) or self._similar(pattern, denials=True):
                name = asked.object.name if isinstance(asked.object, Node) else ""
                is_yes = facts[0].positive and facts[0].relation in ontology.narrower(
                    asked.relation
                )
                return _hedged(
                    facts, "Yes, " * (is_yes and is_kind_of(ontology, facts[0].object_name, name))
                )
        return "", []

    def _fillers(self, pattern: Pattern) -> list[Fact]:
        """What fills the gap, with anyone's denials of the first of it."""
        view, ontology = self._view, self._ontology
        fits = partial(suits, ontology, self._triple)
        if self._is_about_the_past and (past := _some(filter(fits, self._past(pattern)))):
            return past
        if not self._statement.positive:  # "What don't I like?"
            opposed = pattern._replace(relation=ontology.opposites(self._triple.relation))
            denied = (fact for fact in view.current(pattern) if not fact.positive)
            return _some(chain(denied, view.affirmed(opposed)))
        facts = self._of_the_kind_asked(pattern)
        # People have too many things for the rest of them to be an answer.
        if not facts and not self._asks_for_a_belonging:
            facts = _some(filter(fits, view.affirmed(pattern)))
        others = (other for fact in facts[:2] for other in islice(view.bearing_on(fact), FOUND))
        denials = [o for o in others if any(view.denies(o, f) for f in facts[:2]) and view.holds(o)]
        return list(dict.fromkeys([*facts[:1], *denials, *facts[1:]]))

    def _of_the_kind_asked(self, pattern: Pattern) -> list[Fact]:
        """For "What music do I like?", whose triple leaves the music out."""
        kind = self._kind
        if not kind or key(kind) in self._ontology.range(self._triple.relation):
            return []
        facts = islice(self._view.affirmed(pattern), SKIMMED)
        return _some(fact for fact in facts if is_kind_of(self._ontology, fact.object_name, kind))

    def _similar(self, pattern: Pattern, denials: bool) -> list[Fact]:
        asked = self._triple.object
        if not isinstance(asked, Node) or asked.is_individual:
            return []
        newest = islice(self._view.facts(pattern._replace(object=None)), SKIMMED)
        others = [fact for fact in newest if fact.object and (fact.positive or denials)]
        objects = {fact.object for fact in near_things(self._scene, asked, others)}
        current = self._view.current(pattern._replace(object=objects))
        return _some(fact for fact in current if fact.positive or denials)

    def _past(self, pattern: Pattern) -> Iterator[Fact]:
        for fact in self._view.past(pattern):
            yield fact if fact.former else fact._replace(former=True, auxiliary="")

    def _spouses(self) -> Iterator[Fact]:
        """Whoever has a wife is married, while she lives."""
        state, who = self._triple.object, self._exact.subject
        if self._triple.relation == "be" and isinstance(state, Node) and state.name == "married":
            relations = self._ontology.narrower("be-spouse-of")
            yield from self._view.affirmed(Pattern(who, relations))
            for fact in self._view.affirmed(Pattern(None, relations, who)):
                died = [*filter(DEATH.match, self._view.relations("subject", [fact.subject]))]
                if not self._view.has(Pattern([fact.subject], died)):
                    yield fact

    def _instead(self) -> Iterator[Fact]:
        """Whether they live in Delft is answered by their living in Leiden."""
        view, ontology, exact = self._view, self._ontology, self._exact
        subject, relation, value = self._triple.subject, self._triple.relation, self._triple.object
        if not isinstance(subject, Node) or not isinstance(value, Node):
            return
        homes = view.affirmed(Pattern(exact.subject, ontology.one_object(relation)))
        mothers = view.affirmed(Pattern(None, ontology.one_subject(relation), exact.object))
        # A mother whose name is not known may well be the one who is asked about.
        named = (fact for fact in mothers if any(n.is_named for n in view.nodes([fact.subject])))
        for fact in chain(homes, named):
            asked = fact._replace(subject=subject.iri, object=value.iri, object_name=value.name)
            if view.excludes(fact, asked):
                yield fact

    def _with_possessions(self, facts: list[Fact]) -> list[Fact]:
        """Someone whose dog is called Rex has a dog, unless they have since denied it."""
        subject, value = self._triple.subject, self._triple.object
        is_having = "have" in self._ontology.broader(self._triple.relation)
        if is_having and isinstance(subject, Node) and isinstance(value, Node):
            linked = [fact for _, fact in members(self._view, subject, key(value.name))]
            if linked and (not facts or (not facts[0].positive and max(linked) > facts[0])):
                return linked
        return facts


def _some(facts: Iterable[Fact]) -> list[Fact]:
    return list(islice(facts, FOUND))


def _hedged(facts: list[Fact], verdict: str) -> Answer:
    """A clause that says "might" or "probably" needs no yes or no before it."""
    return verdict * (facts[0].certainty == v1.CERTAINTY_CERTAIN), facts
