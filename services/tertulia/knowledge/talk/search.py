"""Finds the facts that answer a question, in ever looser wordings.

An answer is said in the words that were stored, so a loose match may be beside the point, but
it is never false.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from tertulia.knowledge.facts import Fact, Node, Pattern
from tertulia.knowledge.ontology import Names
from tertulia.knowledge.talk.meaning import Statement, Wh
from tertulia.knowledge.talk.names import INDEFINITE
from tertulia.knowledge.talk.scene import Scene
from tertulia.knowledge.talk.ties import members
from tertulia.knowledge.talk.triples import Triple
from tertulia.knowledge.words import fold, is_time, key
from tertulia_client import v1

FOUND = 7  # one more than is said, to know that there is more
COMPARED = 16  # wordings that are compared by embedding
# Cosines above those of "tea" and "coffee", and of "eat" and "drink".
SAME_THING, SAME_RELATION = 0.75, 0.6
TOO_BROAD = frozenset({"know", "be-member-of", "be-family-of"})
EMPTY_VERBS = ("be", "have", "favorite")
WHEREABOUTS = frozenset(
    f"be{ending}"
    for ending in ("", "-in", "-at", "-on", "-under", "-behind", "-near", "-next-to", "-inside")
)


class Search:
    def __init__(self, scene: Scene, statement: Statement, triple: Triple) -> None:
        self._scene, self._view, self._ontology = scene, scene.view, scene.ontology
        self._statement, self._triple = statement, triple
        self._subjects = self._iris(triple.subject)
        self._objects = self._iris(triple.object)

    @property
    def is_settled(self) -> bool:
        """Whether claims cover this question, so that an older turn must not be quoted instead."""
        relations = self._ontology.narrower(self._triple.relation)
        return any(self._view.facts(Pattern(self._subjects, relations, self._objects)))

    def open(self) -> tuple[str, list[Fact]]:
        """For who, what, where and when: an opening, and the facts."""
        view, triple = self._view, self._triple
        owner = triple.subject if isinstance(triple.subject, Node) else triple.object
        is_tie = triple.noun and not self._statement.former
        linked = (
            members(view, owner, triple.noun, True) if is_tie and isinstance(owner, Node) else []
        )
        if linked:
            return "", [fact for _, fact in linked]
        for relations in self._wordings():
            pattern = Pattern(self._subjects, relations, self._objects)
            if facts := self._answers(pattern) or self._similar(pattern):
                return "", facts
        pattern = Pattern(self._subjects, self._ontology.narrower(triple.relation), self._objects)
        return "I only know that ", _some(f for f in view.past(pattern) if f.former)

    def closed(self) -> tuple[str, list[Fact]]:
        """For a question that takes a yes or a no: that word if it is certain, and the facts."""
        view, ontology, relation = self._view, self._ontology, self._triple.relation
        narrower, broader = ontology.narrower(relation), ontology.broader(relation)
        exact = Pattern(self._subjects, narrower, self._objects)
        if self._statement.former and (past := _some(self._past(exact))):
            return "Yes, ", past
        opposites = ontology.opposites(relation)
        facts = _some(view.current(exact._replace(relation=narrower | broader | opposites)))
        facts = facts or _some(
            view.current(Pattern(self._objects, ontology.converses(relation), self._subjects))
        )
        if facts := self._with_possessions(facts):
            first = facts[0]
            is_no = first.relation in (opposites if first.positive else broader)
            is_yes = first.positive and not is_no and first.relation not in broader - narrower
            return _verdict(first, "Yes, " if is_yes else "No, " if is_no else ""), facts
        if instead := self._instead():
            return _verdict(instead[0], "No, "), instead
        if past := _some(self._past(exact)):
            return "Not anymore: ", past
        for relations in self._wordings():
            pattern = exact._replace(relation=relations | opposites)
            if facts := _some(view.current(pattern)) or self._similar(pattern, denials=True):
                is_yes = (
                    facts[0].positive and facts[0].relation in narrower and self._implies(facts[0])
                )
                return _verdict(facts[0], "Yes, " * is_yes), facts
        return "", []

    def _answers(self, pattern: Pattern) -> list[Fact]:
        view, ontology = self._view, self._ontology
        if self._statement.former and (past := _some(filter(self._suits, self._past(pattern)))):
            return past
        if not self._statement.positive:  # "What don't I like?"
            opposed = pattern._replace(relation=ontology.opposites(self._triple.relation))
            return _some(
                chain((f for f in view.current(pattern) if not f.positive), view.affirmed(opposed))
            )
        facts = _some(filter(self._suits, view.affirmed(pattern)))
        others = (other for fact in facts[:2] for other in islice(view.bearing_on(fact), FOUND))
        denials = [o for o in others if any(view.denies(o, f) for f in facts) and view.holds(o)]
        return list(dict.fromkeys([*facts[:1], *denials, *facts[1:]]))

    def _past(self, pattern: Pattern) -> Iterator[Fact]:
        return (
            f if f.former else f._replace(former=True, auxiliary="")
            for f in self._view.past(pattern)
        )

    def _instead(self) -> list[Fact]:
        """Whether they live in Delft is answered by their living in Leiden."""
        view, (subject, value), relation = (
            self._view,
            (self._triple.subject, self._triple.object),
            self._triple.relation,
        )
        if not isinstance(subject, Node) or not isinstance(value, Node):
            return []
        homes = view.affirmed(Pattern(self._subjects, self._ontology.one_object(relation)))
        mothers = view.affirmed(Pattern(None, self._ontology.one_subject(relation), self._objects))
        # A mother whose name is not known may well be the one who is asked about.
        mothers = (f for f in mothers if any(n.is_named for n in view.nodes([f.subject])))
        return _some(
            fact
            for fact in chain(homes, mothers)
            if view.excludes(
                fact, fact._replace(subject=subject.iri, object=value.iri, object_name=value.name)
            )
        )

    def _with_possessions(self, facts: list[Fact]) -> list[Fact]:
        """ "Do I have a dog?" is answered by "my dog is called Rex", unless it was since denied."""
        subject, value = self._triple.subject, self._triple.object
        if (
            "have" in self._ontology.broader(self._triple.relation)
            and isinstance(subject, Node)
            and isinstance(value, Node)
        ):
            linked = [fact for _, fact in members(self._view, subject, key(value.name))]
            if linked and (not facts or (not facts[0].positive and max(linked) > facts[0])):
                return linked
        return facts

    def _wordings(self) -> Iterator[Names]:
        """The relations to try in turn: by the ontology, by their verb, and last by embedding."""
        ontology, relation = self._ontology, self._triple.relation
        yield ontology.narrower(relation) | ({"be"} if relation == "work-as" else set())
        if self._subjects:
            used = self._view.relations("subject", self._subjects)
        else:
            used = self._view.relations("object", self._objects or ())
        near = {*ontology.parents(relation), *ontology.related(relation)} - TOO_BROAD
        near = {narrow for one in near for narrow in ontology.narrower(one)}
        # A brother is near a sister in the ontology, but is no answer to a question about her.
        near = {one for one in near if not (ontology.role(one) and ontology.role(relation))}
        yield frozenset(near | {other for other in used if self._has_same_verb(other)})
        if _verb(relation) not in EMPTY_VERBS:
            # Of two relations that it describes, the ontology has said all there is to say.
            known = ontology.describes(relation)
            others = [
                other
                for other in sorted(used - {relation})
                if not (known and ontology.describes(other))
            ]
            others = [other for other in others if _verb(other) not in EMPTY_VERBS]
            yield frozenset(self._alike(relation, others[:COMPARED], SAME_RELATION))

    def _has_same_verb(self, other: str) -> bool:
        relation = self._triple.relation
        if relation in WHEREABOUTS:
            is_asked = relation != "be" or self._triple.object in (Wh("where"), Wh("when"))
            return is_asked and other in WHEREABOUTS
        if relation == "have":
            return bool(self._ontology.possession(other))
        return _verb(other) == _verb(relation) not in EMPTY_VERBS

    def _similar(self, pattern: Pattern, denials: bool = False) -> list[Fact]:
        """Facts about "green tea" or "a bicycle", for a question about tea or a bike."""
        asked = self._triple.object
        if not isinstance(asked, Node) or asked.is_individual:
            return []
        newest = islice(self._view.facts(pattern._replace(object=None)), 4 * COMPARED)
        others = [f for f in newest if f.object and (f.positive or denials)]
        facts = [
            fact for fact in others if self._implies(fact) or self._implies(fact, reverse=True)
        ]
        if not facts and not asked.is_named:
            names = list(dict.fromkeys(fact.object_name for fact in others))[:COMPARED]
            alike = self._alike(asked.name, names, SAME_THING)
            facts = [fact for fact in others if fact.object_name in alike]
        latest = {(fact.voice, fact.subject, fact.object): fact for fact in reversed(facts)}
        return _some(
            fact for fact in sorted(latest.values(), reverse=True) if self._view.holds(fact)
        )

    def _implies(self, fact: Fact, reverse: bool = False) -> bool:
        """Whether its object is an instance of what was asked about, or the reverse."""
        asked = self._triple.object
        if not isinstance(asked, Node):
            return True
        general, specific = (
            (fact.object_name, asked.name) if reverse else (asked.name, fact.object_name)
        )
        kinds = self._ontology.with_superclasses(self._ontology.kinds(specific))
        return fold(key(general)) in kinds or set(key(general).split()) <= set(
            key(specific).split()
        )

    def _suits(self, fact: Fact) -> bool:
        """Whether it is the kind of answer that the question word wants."""
        asked, name = self._triple.object, fact.object_name
        if fact.relation == "be" and self._triple.relation == "work-as":
            kinds = self._ontology.kinds(name)
            is_trade = INDEFINITE.match(name) and name.endswith(("er", "or", "ist", "ian", "ant"))
            return "profession" in kinds or bool(is_trade and not kinds)
        if asked == Wh("when") and _verb(fact.relation) in (
            "be",
            "born",
            "live",
            "work",
        ):
            return is_time(name) or any(character.isdigit() for character in name)
        if asked == Wh("where"):
            return not is_time(name) and (
                fact.relation != "be"
                or name in ("home", "here", "outside", "upstairs", "downstairs")
            )
        return bool(fact.object) or not isinstance(asked, Wh)

    def _alike(self, wording: str, others: Sequence[str], threshold: float) -> set[str]:
        if not others:
            return set()
        asked, *vectors = self._scene.memory.embed([key(text) for text in (wording, *others)])
        return {
            other
            for other, vector in zip(others, vectors, strict=True)
            if asked @ vector >= threshold
        }

    def _iris(self, term: object) -> list[str] | None:
        return self._view.same(term.iri) if isinstance(term, Node) else None


def _verb(relation: str) -> str:
    return relation.partition("-")[0]


def _some(facts: Iterable[Fact]) -> list[Fact]:
    return list(islice(facts, FOUND))


def _verdict(fact: Fact, word: str) -> str:
    """A clause that says "might" or "probably" needs no yes or no before it."""
    return word if fact.certainty == v1.CERTAINTY_CERTAIN else ""
