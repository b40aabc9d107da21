"""What a new claim brings to mind. Each thought knows how useful it is, and how to say itself."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import partial
from itertools import islice

from tertulia.knowledge.facts import AGENT, Fact, Node, Pattern, question_key
from tertulia.knowledge.talk.claims import Claimed
from tertulia.knowledge.talk.english import sentence
from tertulia.knowledge.talk.meaning import Known, Phrase, Statement
from tertulia.knowledge.talk.phrasing import Phrasing, grouped
from tertulia.knowledge.talk.scene import Scene
from tertulia.knowledge.talk.ties import groups_with
from tertulia.knowledge.words import is_plural
from tertulia_client import v1

LOOKED_AT = 8  # other claims of the same subject, or about the same object
CROWD = 2  # other people who make a pattern

# From the least useful thing to say to the most.
Use = IntEnum("Use", "NONE GAP NAME DOUBT OVERLAP KIND CROWD REPEAT CONFLICT CHALLENGE", start=0)


@dataclass(frozen=True)
class Thought:
    kind: str  # empty for a remark that is none of Leolani's thoughts
    usefulness: int = Use.NONE
    say: Callable[[], str] = str
    # It is said once in a conversation.
    topic: str = ""
    # If it is a question: the statement that lacks its object, or those that a yes and a no make.
    open: Statement | None = None
    yes: Statement | None = None
    no: Statement | None = None

    @property
    def is_question(self) -> bool:
        return bool(self.open or self.yes)


class Reflection:
    def __init__(self, scene: Scene, phrasing: Phrasing, claimed: Claimed, corrects: bool) -> None:
        self._scene, self._view, self._ontology = scene, scene.view, scene.ontology
        self._phrasing, self._corrects = phrasing, corrects
        self._fact, self._statement = Fact.of(claimed.event, 0), claimed.statement
        self._sure = replace(claimed.statement, certainty=v1.CERTAINTY_CERTAIN)

    def thoughts(self) -> Iterator[Thought]:
        """Call it before the view holds the claim."""
        view, fact = self._view, self._fact
        earlier = list(dict.fromkeys(islice(view.bearing_on(fact), 3 * LOOKED_AT)))
        yield from self._novelty([other for other in earlier if view.agrees(fact, other)])
        for kind, clashes in (("negation", view.denies), ("cardinality", view.excludes)):
            standing = (other for other in earlier if clashes(fact, other) and view.holds(other))
            if other := next(standing, None):
                yield from self._conflict(f"{kind}_conflict", other)
        if fact.certainty != v1.CERTAINTY_CERTAIN:
            asks = fact.certainty == v1.CERTAINTY_PROBABLE and not fact.according_to
            yield Thought("uncertainty", Use.DOUBT * asks, lambda: "Are you sure?", yes=self._sure)
        if fact.object and not fact.former:
            yield from self._other_subjects()
            yield from self._other_objects()

    def gaps(self) -> Iterator[Thought]:
        """Call it once the view holds all of the turn, so that nothing just told is asked for."""
        ontology, fact = self._ontology, self._fact
        for node in self._view.nodes([fact.subject, fact.object]):
            if node.iri == AGENT.iri or (not node.is_named and is_plural(node.name)):
                continue
            if node.naming == v1.NAMING_RELATIVE and node.types & {"person", "pet"}:
                is_present = fact.auxiliary != "did" and not fact.former  # "My mother died."
                yield self._gap(node, "name", "What's {whose} name?", Use.NAME * is_present)
            # Nobody wants to be asked where their cat is from.
            kinds = ontology.with_superclasses(() if "pet" in node.types else node.types)
            for relation, question in ontology.questions.items():
                if kinds & ontology.domain(relation) and self._lacks(node, relation):
                    # A question that does not follow from what was said is never asked.
                    follows = ontology.broader(fact.relation) & {*ontology.follows(relation)}
                    is_apt = (
                        follows and node.iri == fact.subject and fact.positive and not fact.former
                    )
                    # "My parents live in Taiwan" has said where my mother does.
                    is_apt = is_apt and all(
                        self._lacks(group, relation) for group in groups_with(self._view, node)
                    )
                    yield self._gap(node, relation, question, Use.GAP * bool(is_apt))

    def _novelty(self, same: list[Fact]) -> Iterator[Thought]:
        if not same:
            yield Thought("novelty")
        elif (last := max(same)).turn_id != self._fact.turn_id and self._view.holds(last):
            too = " too" * (last.source != self._fact.source)
            yield Thought("", Use.REPEAT, lambda: sentence(self._phrasing.told(last) + too))

    def _conflict(self, kind: str, other: Fact) -> Iterator[Thought]:
        fact, phrasing, trust = self._fact, self._phrasing, self._view.trust

        def reminder() -> str:
            return phrasing.attributed(other)

        if other.voice == fact.voice:  # people change, so this is no reason to ask
            is_apt = fact.relation != "name"  # the old name may be gone with its correction
            # Whoever denies what they have just said needs no reminder of it.
            is_apt &= not (self._corrects and other.conversation_id == fact.conversation_id)
            yield Thought(kind, Use.CONFLICT * is_apt, lambda: f"That's a change: {reminder()}.")
            return
        yield Thought(kind, Use.CONFLICT, lambda: f"But {reminder()}.")
        # Nobody is asked to defend what they say of themselves, or against a lesser source.
        is_first_hand = other.subject == other.source
        if fact.subject != fact.source and (
            is_first_hand or trust(other.source) >= trust(fact.source)
        ):
            unsure = replace(self._statement, certainty=v1.CERTAINTY_POSSIBLE)
            yield Thought(
                kind,
                Use.CHALLENGE,
                lambda: f"But {reminder()}. Are you sure?",
                yes=self._sure,
                no=unsure,
            )

    def _other_subjects(self) -> Iterator[Thought]:
        fact = self._fact
        peers = list(
            {
                other.subject: other for other in self._alike(None, self._view.same(fact.object))
            }.values()
        )
        news = [other for other in peers if other.turn_id != fact.turn_id]
        # Two sisters, or two red things, are no analogy worth saying.
        is_dull = self._ontology.role(fact.relation) or fact.relation in ("be", "name")
        is_telling = bool(news) and fact.positive and not is_dull

        def too(others: list[Fact], opening: str = "") -> str:
            return sentence(f"{opening}{self._phrasing.clause(*grouped(others)[0])} too")

        topic = f"overlap {fact.object}"
        if peers:
            yield Thought("overlap", Use.OVERLAP * is_telling, partial(too, news[:1]), topic)
        if len(peers) >= CROWD:
            say = partial(too, news[:3], "That seems common here: ")
            yield Thought("generalization", Use.CROWD * is_telling, say, topic)

    def _other_objects(self) -> Iterator[Thought]:
        fact, ontology = self._fact, self._ontology
        rest = (
            []
            if ontology.one_object(fact.relation)
            else self._alike(self._view.same(fact.subject), None)
        )
        if rest:
            yield Thought("overlap")
        for kind in filter(ontology.plural, ontology.kinds(fact.object_name)):
            if examples := [other for other in rest if kind in ontology.kinds(other.object_name)]:
                yield self._generalization(ontology.plural(kind), examples[0])

    def _generalization(self, plural: str, example: Fact) -> Thought:
        fact, view = self._fact, self._view
        things = [node.iri for node in view.find("key", plural)]
        is_taste = fact.positive and "like" in self._ontology.broader(fact.relation)
        asks = is_taste and not view.has(Pattern(view.same(fact.subject), None, things))

        def say() -> str:
            reason = sentence(f"{self._phrasing.clause(example)} too")
            asked = self._phrasing.fill("{do} {who} like", fact.subject)
            return f"{reason} {sentence(f'{asked} {plural} in general?')}"

        yes = replace(self._sure, predicate="like", object=Phrase(plural))
        no = replace(yes, positive=False, object=Phrase(f"all kinds of {plural}"))
        topic = f"general {fact.subject} {plural}"
        return Thought("generalization", Use.KIND * asks, say, topic, yes=yes, no=no)

    def _alike(self, subjects: list[str] | None, objects: list[str] | None) -> list[Fact]:
        """The latest claims with the same relation and stance, which differ at the open end."""
        view, fact = self._view, self._fact
        found = view.current(Pattern(subjects, self._ontology.narrower(fact.relation), objects))
        same_stance = (
            other for other in islice(found, LOOKED_AT) if other.positive == fact.positive
        )
        return [other for other in same_stance if not view.agrees(fact, other)]

    def _lacks(self, node: Node, relation: str) -> bool:
        near = self._ontology.narrower(relation) | self._ontology.related(relation)
        near |= {"be"} if relation == "work-as" else set()  # "I'm a nurse"
        return not self._view.has(Pattern(self._view.same(node.iri), near))

    def _gap(self, node: Node, relation: str, question: str, usefulness: int) -> Thought:
        topic = question_key(node.iri, relation)
        if usefulness and self._view.index.has_wondered(topic):
            usefulness = Use.NONE
        say = partial(self._phrasing.fill, question, node.iri)
        return Thought("gap", usefulness, say, topic, open=Statement(Known(node), relation))
