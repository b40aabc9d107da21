"""A question: what holds, who said so, when, and how surely."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

from tertulia.dataflow.context import Context
from tertulia.dataflow.problems import NoMatch, Problem, Refusal
from tertulia.dataflow.wording import listed
from tertulia.knowledge.facts import AGENT, Fact, Node, Pattern
from tertulia.knowledge.talk import english
from tertulia.knowledge.talk.clarifying import Request
from tertulia.knowledge.talk.english import sentence
from tertulia.knowledge.talk.meaning import Referent, Statement, Wh, normalise
from tertulia.knowledge.talk.phrasing import Phrasing
from tertulia.knowledge.talk.recalling import recollect
from tertulia.knowledge.talk.referents import Resolver
from tertulia.knowledge.talk.scene import Scene
from tertulia.knowledge.talk.search import Search
from tertulia.knowledge.talk.ties import ties
from tertulia.knowledge.talk.triples import Triple, triple_of
from tertulia.knowledge.words import is_plural

# More than this is too much for the ear.
MAX_FACTS, MAX_CLAUSES = 6, 4


@dataclass(frozen=True)
class Asking(Request):
    statements: tuple[Statement, ...]

    def run(self, context: Context) -> None:
        with self.scene(context) as (scene, chosen):
            resolver, problems = Resolver(scene, False, chosen), []
            asked = [
                s
                for raw in self.statements
                for s in normalise(raw, scene.said.text, scene.ontology)
            ]
            for statement in asked:
                triple = triple_of(statement, scene, resolver, telling=False)
                _note(scene, resolver.mentioned)
                if not _answer(scene, resolver, statement, triple):
                    problems.append(_unknown(scene, resolver.mentioned, triple))
            if len(problems) == len(asked):
                scene.problem = problems[0]


@dataclass(frozen=True)
class Describing(Request):
    referent: Referent

    def run(self, context: Context) -> None:
        with self.scene(context) as (scene, chosen):
            resolver = Resolver(scene, False, chosen)
            (statement,) = normalise(Statement(self.referent, "be"), "", scene.ontology)
            triple = triple_of(replace(statement, object=Wh("who")), scene, resolver, False)
            if triple.noun and scene.said.text.lower().startswith("who"):
                _note(scene, resolver.mentioned)
                found = _answer(scene, resolver, statement, triple)
            else:
                node = resolver.resolve(statement.subject)
                triple = Triple(node, "be", None)
                _note(scene, [node, *resolver.mentioned])
                found = _describe(scene, node)
            if not found:
                scene.problem = _unknown(scene, resolver.mentioned, triple)


def _note(scene: Scene, nodes: Iterable[Node]) -> None:
    for node in nodes:
        scene.context.concerns(node.lineage)
        scene.attend(node)


def _answer(scene: Scene, resolver: Resolver, statement: Statement, triple: Triple) -> bool:
    subject, value = triple.subject, triple.object
    if subject == AGENT and triple.relation in ("know", "remember") and isinstance(value, Node):
        return _describe(scene, value)
    if subject == AGENT and triple.relation == "know":
        return _say_whom_it_knows(scene)
    search = Search(scene, statement, triple)
    verdict, facts = search.open() if Wh in (type(subject), type(value)) else search.closed()
    if statement.according_to:
        whose = resolver.resolve(statement.according_to).iri
        facts = [fact for fact in facts if whose in fact.voice]
    if facts:
        _say(scene, facts, verdict)
        return True
    if isinstance(subject, Node) and triple.relation == "be" and value in (Wh("who"), Wh("what")):
        return _describe(scene, subject)
    if triple.noun and isinstance(value, Node) and isinstance(subject, Wh):  # the contacts may know
        phrase = f"{value.name}'s {triple.noun}"
        if scene.view.listener.hears_shared and (
            names := scene.context.names_for("person", phrase)
        ):
            whose = Phrasing(scene).possessive(value.iri)
            scene.context.tell(sentence(f"{names[0]} is {whose} {triple.noun}"))
            return True
    return not search.is_settled and recollect(scene, scene.said.text, strictly=True)


def _describe(scene: Scene, node: Node) -> bool:
    view, iris = scene.view, scene.view.alike(node.iri)
    is_speaker = node.iri == scene.speaker.iri
    facts = [] if is_speaker else [fact for *_, fact in islice(ties(view, node), 2)]
    for pattern in (Pattern(iris), Pattern(None, None, iris)):
        found = (
            fact
            for fact in view.current(pattern)
            if fact.relation not in ("same-as", "see", "hear")
        )
        facts += islice(found, max(0, MAX_FACTS - len(facts)))
    if facts:
        _say(scene, list(dict.fromkeys(facts)))
    return bool(facts)


def _say_whom_it_knows(scene: Scene) -> bool:
    if not scene.view.listener.hears_shared:
        return False
    people = [node for node in scene.view.nodes(scene.view.index.sources()) if node.is_person]
    others = [node for node in people if node.iri != scene.speaker.iri]
    scene.context.concerns(person for node in others[:MAX_FACTS] for person in node.lineage)
    names = [
        "you",
        *(node.name for node in others[:MAX_FACTS]),
        *["others"] * (len(others) > MAX_FACTS),
    ]
    scene.context.tell(f"I know {listed(names)}.")
    return True


def _say(scene: Scene, facts: list[Fact], verdict: str = "") -> None:
    """The answer comes first, and then where it came from. Sources that disagree are all named."""
    view, phrasing, tell = scene.view, Phrasing(scene), scene.context.tell
    has_more, facts = len(facts) > MAX_FACTS, facts[:MAX_FACTS]
    disputes = [(a, b) for a in facts for b in facts if view.denies(a, b) or view.excludes(a, b)]
    disputes = [pair for pair in disputes if not pair[0].former and pair[0].voice != pair[1].voice]
    if disputes:  # first what people say of themselves, and then the more trusted
        trust = {source: view.trust(source) for source in {a.source for a, _ in disputes}}
        first = max(
            (a for a, _ in disputes), key=lambda f: (f.source == f.subject, trust[f.source], f.rank)
        )
        rivals = [b for a, b in disputes if a == first]
        facts, verdict = [first, *(f for f in facts if f != first and f not in rivals)], ""
    else:
        rivals = []
    groups = list(_grouped(facts))
    has_more, groups = has_more or len(groups) > MAX_CLAUSES, groups[:MAX_CLAUSES]
    for group in groups:
        more = ", among others" * (has_more and len(group) > 1 and group is groups[-1])
        tell(sentence(f"{verdict}{phrasing.reported(*group)}{more}"))
        verdict = ""
    tell(sentence(phrasing.told(*(fact for group in groups for fact in group))))
    for group in islice(_grouped(rivals), 2):
        tell(f"But {phrasing.told(*group)} that {phrasing.reported(*group)}.")
    for node in view.nodes(
        [iri for fact in facts[:2] for iri in (fact.subject, fact.object) if iri]
    ):
        scene.attend(node)


def _grouped(facts: list[Fact]) -> Iterator[list[Fact]]:
    """Facts that one clause can say: those with the same stance, and the same subject or object."""
    groups: list[list[Fact]] = []
    for fact in facts:
        for group in groups:
            stances = {
                (f.relation, f.positive, f.certainty, f.former, f.auxiliary, f.according_to)
                for f in (*group, fact)
            }
            ends = ({getattr(f, end) for f in (*group, fact)} for end in ("subject", "object"))
            if len(stances) == 1 and any(len(end) == 1 for end in ends):
                group.append(fact)
                break
        else:
            groups.append([fact])
    return iter(groups)


def _unknown(scene: Scene, mentioned: list[Node], triple: Triple) -> Problem:
    """To someone who may hear nothing, it is the same whether or not anything is known."""
    phrasing, subject, value = Phrasing(scene), triple.subject, triple.object
    if not scene.view.listener.hears_shared:
        if (isinstance(subject, Wh) and not triple.noun) or any(
            n.is_named and n.may_be_person and n.iri != scene.speaker.iri for n in mentioned
        ):
            return Refusal("Sorry, I only talk about others with people I know.")
        return NoMatch("I don't know. I only know what you've told me in this conversation.")
    if triple.noun and Wh in (type(subject), type(value)):
        owner = subject if isinstance(subject, Node) else value
        assert isinstance(owner, Node)
        word = "what" if scene.ontology.link(triple.noun)[1] else "who"
        word = "when" if value == Wh("when") else word
        is_ = "are" if is_plural(triple.noun) else "is"
        return NoMatch(f"I don't know {word} {phrasing.possessive(owner.iri)} {triple.noun} {is_}.")
    if (
        isinstance(subject, Node)
        and triple.relation == "be"
        and (value is None or value == Wh("who"))
    ):
        return NoMatch(f"I don't know anything about {phrasing.name(subject.iri)} yet.")
    if isinstance(subject, Node) and value == Wh("where"):
        who, person = phrasing.subject([subject.iri])
        verb = triple.relation.removesuffix("-in").removesuffix("-at").removesuffix("-to")
        return NoMatch(f"I don't know where {who} {english.verb_phrase(verb, person)}.")
    return NoMatch("I don't know. Nobody has told me.")
