"""What a new claim brings to mind. Each thought knows how useful it is, and how to say itself."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

from tertulia.dataflow.wording import listed
from tertulia.knowledge.facts import AGENT, Fact, Node, Pattern, question_key
from tertulia.knowledge.talk import english
from tertulia.knowledge.talk.meaning import Known, Phrase, Statement
from tertulia.knowledge.talk.phrasing import Phrasing
from tertulia.knowledge.talk.scene import Scene
from tertulia.knowledge.words import is_plural
from tertulia_client import v1

LOOKED_AT = 8  # other claims of the same subject, or about the same object
CROWD = 3  # people who make a pattern


@dataclass(frozen=True)
class Thought:
    kind: str  # empty for a remark that is none of Leolani's thoughts
    usefulness: int  # 0 is never said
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
    """Thinks about a fact that the view does not hold yet."""

    def __init__(self, scene: Scene, phrasing: Phrasing, fact: Fact, statement: Statement) -> None:
        self._scene, self._view, self._ontology = scene, scene.view, scene.ontology
        self._phrasing = phrasing
        self._fact = fact
        # The claim with its referents settled, to be told again with another certainty.
        self._statement = statement

    def thoughts(self) -> Iterator[Thought]:
        view, fact = self._view, self._fact
        earlier = list(dict.fromkeys(islice(view.bearing_on(fact), 2 * LOOKED_AT)))
        yield from self._novelty([other for other in earlier if view.agrees(fact, other)])
        for kind, clashes in (("negation", view.denies), ("cardinality", view.excludes)):
            standing = (other for other in earlier if clashes(fact, other) and view.holds(other))
            if other := next(standing, None):
                yield from self._conflict(f"{kind}_conflict", other)
        if fact.certainty != v1.CERTAINTY_CERTAIN:
            sure = replace(self._statement, certainty=v1.CERTAINTY_CERTAIN)
            asks = fact.certainty == v1.CERTAINTY_PROBABLE and not fact.according_to
            yield Thought("uncertainty", 45 * asks, lambda: "Are you sure?", yes=sure)
        if fact.object and not fact.former:
            yield from self._analogies()

    def _novelty(self, same: list[Fact]) -> Iterator[Thought]:
        if not same:
            yield Thought("novelty", 0)
        elif (last := max(same)).turn_id != self._fact.turn_id and self._view.holds(last):
            too = " too" * (last.source != self._fact.source)
            yield Thought("", 60, lambda: english.sentence(self._phrasing.told(last) + too))

    def _conflict(self, kind: str, other: Fact) -> Iterator[Thought]:
        fact, phrasing = self._fact, self._phrasing

        def reminder() -> str:
            return f"{phrasing.told(other)} that {phrasing.reported(other)}"

        if other.voice == fact.voice:  # people change, so this is no reason to ask
            yield Thought(kind, 90, lambda: english.sentence(reminder()))
            return
        yield Thought(kind, 90, lambda: f"But {reminder()}.")
        # Nobody is asked to defend what they say of themselves.
        if fact.subject != fact.source and (
            other.subject == other.source
            or self._view.trust(other.source) >= self._view.trust(fact.source)
        ):
            yield Thought(
                kind,
                95,
                lambda: f"But {reminder()}. Are you sure?",
                yes=replace(self._statement, certainty=v1.CERTAINTY_CERTAIN),
                no=replace(self._statement, certainty=v1.CERTAINTY_POSSIBLE),
            )

    def _analogies(self) -> Iterator[Thought]:
        view, fact, phrasing = self._view, self._fact, self._phrasing
        relations = self._ontology.narrower(fact.relation)
        subjects, objects = view.same(fact.subject), view.same(fact.object)

        def others(pattern: Pattern) -> list[Fact]:
            found = islice(view.current(pattern), LOOKED_AT)
            return [
                other
                for other in found
                if other.positive == fact.positive
                and not (other.subject in subjects and other.object in objects)
            ]

        # Two sisters, or two red things, are no analogy.
        is_telling = not self._ontology.role(fact.relation) and fact.relation not in ("be", "name")
        if peers := others(Pattern(None, relations, objects)):
            news = [other for other in peers if other.turn_id != fact.turn_id]
            worth = 50 * (is_telling and bool(news) and fact.positive)
            topic = f"overlap {fact.object}"
            yield Thought(
                "overlap", worth, lambda: english.sentence(f"{phrasing.clause(news[0])} too"), topic
            )
            crowd = list({other.subject: other for other in peers}.values())
            if len(crowd) + 1 >= CROWD:
                yield Thought("generalization", 55 * bool(worth), lambda: self._crowd(crowd), topic)
        if not self._ontology.one_object(fact.relation) and (
            rest := others(Pattern(subjects, relations))
        ):
            yield Thought("overlap", 0)
            yield from self._kind_in_common(rest)

    def _crowd(self, crowd: list[Fact]) -> str:
        plain = [self._fact._replace(subject=other.subject) for other in crowd[:3]]
        self._scene.draw_on(crowd[:3])
        return f"That seems common here: {self._phrasing.clause(*plain)} too."

    def _kind_in_common(self, rest: list[Fact]) -> Iterator[Thought]:
        fact, ontology = self._fact, self._ontology
        objects = {other.object: ontology.kinds(other.object_name) for other in rest}
        shared = Counter(kind for kinds in objects.values() for kind in kinds)
        for kind in ontology.kinds(fact.object_name) & shared.keys():
            if not (plural := ontology.plural(kind)):
                continue
            examples = [other for other in rest if kind in objects[other.object]][:2]
            general = replace(self._statement, object=Phrase(plural))
            is_taste = fact.positive and "like" in ontology.broader(fact.relation)
            is_new = not any(self._view.facts(Pattern([fact.subject], None, self._things(plural))))

            def ask(plural: str = plural, examples: list[Fact] = examples) -> str:
                self._scene.draw_on(examples)
                known = listed(self._phrasing.value(other) for other in examples)
                question = self._fill("{do} {who} like", fact.subject)
                return f"There's {known} too. " + english.sentence(
                    f"{question} {plural} in general?"
                )

            yes = replace(general, predicate="like")
            no = replace(yes, positive=False, object=Phrase(f"all kinds of {plural}"))
            topic = f"general {fact.subject} {kind}"
            yield Thought("generalization", 52 * (is_taste and is_new), ask, topic, yes=yes, no=no)

    def _things(self, text: str) -> list[str]:
        return [node.iri for node in self._view.find("key", text)]

    def gaps(self) -> Iterator[Thought]:
        """Call it once the view holds all of the turn, so that nothing just told is asked for."""
        view, fact = self._view, self._fact
        for node in view.nodes([iri for iri in (fact.subject, fact.object) if iri]):
            if node.iri == AGENT.iri or (not node.is_named and is_plural(node.name)):
                continue
            if node.naming == v1.NAMING_RELATIVE and node.types & {"person", "pet"}:
                yield self._gap(node, "name", "What's {whose} name?", 40)
            kinds = self._ontology.with_superclasses(node.types)
            for relation, question in self._ontology.questions.items():
                if (
                    node.is_person
                    and kinds & self._ontology.domain(relation)
                    and self._lacks(node, relation)
                ):
                    follows = self._ontology.follows(relation)
                    is_apt = fact.relation in follows and node.iri == fact.subject and fact.positive
                    worth = 35 if is_apt and not fact.former else 0 if follows else 30
                    yield self._gap(node, relation, question, worth)

    def _lacks(self, node: Node, relation: str) -> bool:
        near = self._ontology.narrower(relation) | self._ontology.related(relation)
        near |= {"be"} if relation == "work-as" else set()  # "I'm a nurse"
        return not any(self._view.facts(Pattern(self._view.same(node.iri), near)))

    def _gap(self, node: Node, relation: str, question: str, worth: int) -> Thought:
        topic = question_key(node.iri, relation)
        worth *= not (worth and self._view.index.has_wondered(topic))
        statement = Statement(Known(node), relation)
        return Thought("gap", worth, lambda: self._fill(question, node.iri), topic, open=statement)

    def _fill(self, template: str, iri: str) -> str:
        who, person = self._phrasing.subject([iri])
        whose = {"she": "her", "he": "his"}.get(who) or self._phrasing.possessive(iri)
        slots = {
            "who": who,
            "whose": whose,
            **{v: english.present(v, person) for v in ("do", "be")},
        }
        for slot, word in slots.items():
            template = template.replace(f"{{{slot}}}", word)
        return template
