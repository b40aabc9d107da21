"""A question: what holds, who said so, when, and how surely."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import islice

from tertulia.dataflow import Context, listed
from tertulia.knowledge.facts import AGENT, SAME_AS, Node, Pattern
from tertulia.knowledge.talk.clarifying import Request
from tertulia.knowledge.talk.counting import HOW_MANY, count
from tertulia.knowledge.talk.english import sentence
from tertulia.knowledge.talk.groups import for_each
from tertulia.knowledge.talk.meaning import Referent, Statement, Wh, normalise, spoken
from tertulia.knowledge.talk.phrasing import Phrasing
from tertulia.knowledge.talk.recalling import recall_instead
from tertulia.knowledge.talk.referents import Resolver
from tertulia.knowledge.talk.saying import MAX_FACTS, say, unknown
from tertulia.knowledge.talk.scene import Scene
from tertulia.knowledge.talk.search import Answer, Search
from tertulia.knowledge.talk.ties import ties
from tertulia.knowledge.talk.triples import Triple, triple_of
from tertulia.knowledge.words import words
from tertulia_client import v1

UNTOLD = (SAME_AS, "see", "hear")  # relations that a description leaves out
DEFINING = ("be", "work-as", "work-at", "live-in")  # and those that it starts with
MAX_DEFINING = 3


@dataclass(frozen=True)
class Asking(Request):
    statements: tuple[Statement, ...]

    def run(self, context: Context) -> None:
        with self.scene(context) as (scene, chosen):
            resolver, text = Resolver(scene, False, chosen), scene.said.text
            asked = [one for raw in self.statements for one in normalise(raw, text, scene.ontology)]
            asked = [one for each in asked for one in for_each(scene, resolver, each)]
            questions = [(one, triple_of(one, scene, resolver, telling=False)) for one in asked]
            _note(scene, resolver.mentioned)
            if not _answer(scene, resolver, questions):
                scene.problem = unknown(scene, resolver.mentioned, questions[0][1])


@dataclass(frozen=True)
class Describing(Request):
    referent: Referent

    def run(self, context: Context) -> None:
        with self.scene(context) as (scene, chosen):
            resolver = Resolver(scene, False, chosen)
            (statement,) = normalise(Statement(self.referent, "be"), "", scene.ontology)
            triple = triple_of(replace(statement, object=Wh("who")), scene, resolver, False)
            if triple.noun and scene.said.text.lower().startswith("who"):  # "Who are my sisters?"
                _note(scene, resolver.mentioned)
                is_found = _answer(scene, resolver, [(statement, triple)])
            else:
                node = resolver.resolve(statement.subject)
                triple = Triple(node, "be", None)
                _note(scene, [node, *resolver.mentioned])
                is_found = _describe(scene, node) or (node.is_named and recall_instead(scene))
            if not is_found:
                scene.problem = unknown(scene, resolver.mentioned, triple)


def _note(scene: Scene, nodes: Iterable[Node]) -> None:
    for node in nodes:
        scene.context.names(node.lineage)
        scene.attend(node)


def _answer(scene: Scene, resolver: Resolver, questions: list[tuple[Statement, Triple]]) -> bool:
    triple = questions[0][1]
    subject, value = triple.subject, triple.object
    if subject == AGENT and triple.relation in ("know", "remember"):
        return _describe(scene, value) if isinstance(value, Node) else _say_whom_it_knows(scene)
    searches = [Search(scene, *question) for question in questions]
    answers = [
        _found(scene, resolver, search, *question)
        for search, question in zip(searches, questions, strict=True)
    ]
    if facts := list(dict.fromkeys(fact for _, found in answers for fact in found)):
        # "Nina goes to school" does not say where, but the turn that it came from may.
        is_echo = all({*words(fact.object_name)} <= {*words(scene.said.text)} for fact in facts)
        if is_echo and value in (Wh("where"), Wh("when")) and recall_instead(scene):
            return True
        openings = {opening * bool(found) for opening, found in answers}
        say(scene, facts, openings.pop() * (not openings))  # a yes must go for all of them
        return True
    asks_who = triple.relation in ("be", "name") and value in (Wh("who"), Wh("what"))
    if isinstance(subject, Node) and asks_who and (triple.relation == "be" or subject.is_named):
        return _describe(scene, subject)
    if triple.noun and isinstance(value, Node) and isinstance(subject, Wh):
        return _ask_the_contacts(scene, value, triple.noun)
    if triple.noun and isinstance(subject, Node) and _look_up(scene, subject, triple.noun):
        return True
    # What people have said of themselves is no answer about the agent.
    return subject != AGENT and not searches[0].is_settled and recall_instead(scene)


def _found(
    scene: Scene, resolver: Resolver, search: Search, statement: Statement, triple: Triple
) -> Answer:
    if isinstance(triple.object, Wh) and triple.object.word.startswith(HOW_MANY):
        opening, facts = count(scene, search, triple, triple.object.word.removeprefix(HOW_MANY))
    elif Wh in (type(triple.subject), type(triple.object)):
        opening, facts = search.open()
    else:
        opening, facts = search.closed()
    if statement.according_to and spoken(statement.according_to).lower() != "who":
        whose = resolver.resolve(statement.according_to).iri
        facts = [fact for fact in facts if whose in fact.voice]
    return opening, facts


def _describe(scene: Scene, node: Node) -> bool:
    view, iris = scene.view, scene.view.same(node.iri)
    is_speaker = node.iri == scene.speaker.iri
    facts = [] if is_speaker else [fact for *_, fact in islice(ties(view, node), 2)]
    for pattern in (Pattern(iris, DEFINING), Pattern(iris), Pattern(None, None, iris)):
        found = view.affirmed(pattern) if pattern.relation else view.current(pattern)
        more = (f for f in found if f.relation not in UNTOLD and f not in facts)
        most = MAX_DEFINING if pattern.relation else MAX_FACTS
        facts += list(islice(more, min(most, MAX_FACTS - len(facts))))
    # Once it has been called "your car" or "Mira", that much goes without saying.
    given = {fact for *_, fact in ties(view, node)} if node.naming == v1.NAMING_RELATIVE else set()
    given |= {fact for fact in facts if fact.relation == "name" and fact.object_name == node.name}
    if facts:
        say(scene, [fact for fact in facts if fact not in given] or facts)
    elif node.person_id and not is_speaker:
        if profile := scene.context.names_for("profile", node.name):
            scene.context.tell(sentence(f"{node.name} {listed(profile)}"))
        return bool(profile)
    return bool(facts)


def _look_up(scene: Scene, owner: Node, noun: str) -> bool:
    if values := owner.person_id and scene.context.names_for("detail", f"{owner.name}'s {noun}"):
        whose = Phrasing(scene).possessive(owner.iri)
        scene.context.tell(sentence(f"{whose} {noun} is {values[0]}"))
    return bool(values)


def _ask_the_contacts(scene: Scene, owner: Node, role: str) -> bool:
    may_hear = scene.view.listener.hears_shared
    if names := may_hear and scene.context.names_for("person", f"{owner.name}'s {role}"):
        whose = Phrasing(scene).possessive(owner.iri)
        scene.context.tell(sentence(f"{names[0]} is {whose} {role}"))
    return bool(names)


def _say_whom_it_knows(scene: Scene) -> bool:
    view = scene.view
    if not view.listener.hears_shared:
        return False
    others = [
        n for n in view.nodes(view.index.sources()) if n.is_person and n.iri != scene.speaker.iri
    ]
    scene.context.concerns(person for node in others[:MAX_FACTS] for person in node.lineage)
    names = ["you", *(node.name for node in others[:MAX_FACTS])]
    scene.context.tell(f"I know {listed(names + ['others'] * (len(others) > MAX_FACTS))}.")
    return True
