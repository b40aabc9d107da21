"""A statement: its claims are recorded, and the agent says its most useful thought."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from tertulia.dataflow.context import Context
from tertulia.dataflow.problems import FollowUp, Puzzled, Unsupported
from tertulia.dataflow.wording import listed
from tertulia.knowledge.facts import SAME_AS, Fact, Node, Pattern
from tertulia.knowledge.talk.clarifying import Request, spoken
from tertulia.knowledge.talk.english import sentence
from tertulia.knowledge.talk.meaning import (
    Called,
    Known,
    Referent,
    Related,
    Speaker,
    Statement,
    normalise,
)
from tertulia.knowledge.talk.names import INDEFINITE
from tertulia.knowledge.talk.phrasing import Phrasing, grouped
from tertulia.knowledge.talk.referents import Link, Resolver
from tertulia.knowledge.talk.scene import Scene
from tertulia.knowledge.talk.thoughts import Reflection, Thought
from tertulia.knowledge.talk.triples import triple_of
from tertulia_client import v1

OPENINGS = ("Okay, {}", "Got it, {}", "I see, {}", "All right, {}")
# Statements that pass without a question: after one, and after one that got no answer.
PAUSE, LONG_PAUSE = 2, 6
MAX_ECHOED_WORDS = 20
# A parser that misses the wish must not make a secret public.
SECRET = re.compile(
    r"(?i)\bbetween (us|you and me|ourselves)\b|\b(don['’]?t|do not|never) tell\b|\bin confidence\b"
    r"|\bkeep (it|this|that) (private|(a )?secret|to yourself)|\b(it|this|that)(['’]s| is) a secret"
)
EVASIVE = re.compile(r"(?i)\b(no idea|not sure|dunno|(don['’]?t|do not) know|never mind|nothing)\b")


@dataclass(frozen=True)
class Telling(Request):
    statements: tuple[Statement, ...]
    # Whether it answers the agent's question, and whether with a yes or a no.
    is_answer: bool = False
    is_confirmation: bool = False

    def run(self, context: Context) -> None:
        with self.scene(context) as (scene, chosen):
            text, phrasing = scene.said.text, Phrasing(scene)
            wished = any(statement.confidential for statement in self.statements)
            is_secret = wished or scene.thread.confides_next or bool(SECRET.search(text))
            told = [
                _tell(scene, phrasing, Resolver(scene, True, chosen), statement, is_secret)
                for raw in self.statements
                for statement in normalise(raw, text, scene.ontology)
            ]
            thoughts = [thought for one in told for thought in one.thoughts]
            thoughts += [gap for one in told for gap in one.reflection.gaps()]
            context.reply.thoughts.extend(dict.fromkeys(t.kind for t in thoughts if t.kind))
            scene.confidential |= is_secret
            self._acknowledge(scene, phrasing, [one.fact for one in told], is_secret)
            if not self.is_confirmation:  # its thoughts have just been said
                self._remark(scene, thoughts, told[0].event, may_ask=not is_secret)
            earlier = scene.thread.last_told if self.is_answer else ()
            turns = (*earlier, scene.said.id, context.turn.signal.id)
            scene.update(
                last_told=turns, confides_next=False, statements=scene.thread.statements + 1
            )
            # A reply may draw on a secret without making one of what was just said.
            if scene.confidential and not is_secret:
                scene.confidential = False
                context.keep_confidential()

    def _acknowledge(
        self, scene: Scene, phrasing: Phrasing, facts: list[Fact], is_secret: bool
    ) -> None:
        """Saying it back lets the speaker notice what was misheard."""
        echo = listed(phrasing.reported(*group) for group in grouped(facts))
        if is_secret:
            scene.context.tell("Okay, that stays between us.")
        elif len(echo.split()) > MAX_ECHOED_WORDS:
            scene.context.tell("Okay, I've got all that.")
        else:
            scene.context.tell(
                sentence(OPENINGS[scene.thread.statements % len(OPENINGS)].format(echo))
            )

    def _remark(
        self, scene: Scene, thoughts: list[Thought], event: v1.Event, may_ask: bool
    ) -> None:
        context, thread = scene.context, scene.thread
        pending = context.history.last and context.history.last.pending
        if pending and isinstance(pending.follow_up, Wondering) and not self.is_answer:
            scene.update(quiet_until=thread.statements + LONG_PAUSE)
        may_ask = may_ask and scene.thread.quiet_until <= thread.statements
        apt = [
            thought
            for thought in thoughts
            if thought.usefulness and thought.topic not in thread.remarks
            if may_ask or not thought.is_question
        ]
        if not apt:
            return
        best = max(apt, key=lambda thought: thought.usefulness)
        scene.update(remarks=thread.remarks | {best.topic} - {""})
        if not best.is_question:
            context.tell(best.say())
            return
        context.ask(best.say(), Wondering(best.open, best.yes, best.no))
        scene.update(quiet_until=thread.statements + 1 + PAUSE)
        if best.open and isinstance(best.open.subject, Known):
            event.assertion.wondered.subject.iri = best.open.subject.node.iri
            event.assertion.wondered.predicate = best.open.predicate


@dataclass(frozen=True)
class Wondering(FollowUp):
    """The agent's own question. Its answer is stored like any statement."""

    open: Statement | None
    if_yes: Statement | None
    if_no: Statement | None

    def yes(self, context: Context) -> None:
        if not self.if_yes:
            raise Puzzled("Please go on.")
        Telling((self.if_yes,), is_answer=True, is_confirmation=True).run(context)

    def no(self, context: Context) -> None:
        if self.if_no:
            Telling((self.if_no,), is_answer=True, is_confirmation=True).run(context)
        else:
            context.tell("Okay.")

    def answer(self, context: Context, value: object) -> None:
        if not self.open or not isinstance(value, Referent):
            raise Puzzled("Is that a yes or a no?")
        if EVASIVE.search(spoken(value)):
            context.tell("Never mind.")
        else:
            Telling((replace(self.open, object=value),), is_answer=True).run(context)


@dataclass(frozen=True)
class _Told:
    event: v1.Event
    fact: Fact
    reflection: Reflection
    thoughts: list[Thought]


def _tell(
    scene: Scene, phrasing: Phrasing, resolver: Resolver, statement: Statement, is_secret: bool
) -> _Told:
    view = scene.view
    triple = triple_of(statement, scene, resolver, telling=True)
    subject, value = triple.subject, triple.object
    if not isinstance(subject, Node) or not isinstance(value, Node | None):
        raise Unsupported("That sounds like a question to me. Could you put it another way?")
    reporter = statement.according_to and resolver.resolve(
        statement.according_to, frozenset({"agent"})
    )
    said = _assertion(scene, resolver, subject, triple.relation, value, is_secret)
    said.segment.index.CopyFrom(_span(scene.said, [statement.subject, statement.object]))
    said.former, said.auxiliary = statement.former, statement.auxiliary
    said.according_to = reporter.iri if reporter and reporter.iri != scene.speaker.iri else ""
    claim = said.claim
    claim.polarity = v1.POLARITY_POSITIVE if statement.positive else v1.POLARITY_NEGATIVE
    claim.certainty, claim.sentiment = statement.certainty, statement.sentiment
    event = scene.record(said)
    scene.context.reply.claims.append(claim)
    settled = replace(
        statement,
        subject=Known(subject),
        predicate=triple.relation,
        object=Known(value) if value else None,
    )
    reflection = Reflection(scene, phrasing, Fact.of(event, 0), settled)
    thoughts = list(reflection.thoughts())
    fact = view.add(event)
    for link in dict.fromkeys(resolver.links):
        _imply(scene, resolver, link, statement, fact, is_secret)
    for node in (subject, value):
        if node:
            _attend(scene, node, fact)
    return _Told(event, fact, reflection, thoughts)


def _imply(
    scene: Scene, resolver: Resolver, link: Link, statement: Statement, main: Fact, is_secret: bool
) -> None:
    """Records that Mira is the speaker's sister, unless that is the claim itself or no news."""
    view = scene.view
    ends = view.same(link.subject.iri), view.same(link.object.iri)
    pattern = Pattern(ends[0], [link.relation], ends[1])
    if pattern.matches(main) or any(f.confidential <= is_secret for f in view.affirmed(pattern)):
        return
    said = _assertion(scene, resolver, link.subject, link.relation, link.object, is_secret)
    wordings = [r for r in (statement.subject, statement.object) if isinstance(r, Related | Called)]
    said.segment.index.CopyFrom(_span(scene.said, wordings[:1]))
    view.add(scene.record(said))
    if link.relation != SAME_AS:
        scene.context.reply.claims.append(said.claim)


def _assertion(
    scene: Scene,
    resolver: Resolver,
    subject: Node,
    relation: str,
    value: Node | None,
    is_secret: bool,
) -> v1.Assertion:
    nodes = {node.iri: node for node in (subject, value) if node}
    nodes |= {node.iri: node for node in resolver.mentioned if node.iri not in nodes}
    claim = v1.Claim(
        subject=subject.entity(),
        predicate=relation,
        object=value.entity() if value else None,
        polarity=v1.POLARITY_POSITIVE,
        certainty=v1.CERTAINTY_CERTAIN,
        emotion=scene.context.turn.emotion,
    )
    denotations = [node.denotation() for node in nodes.values()]
    return v1.Assertion(claim=claim, denotations=denotations, confidential=is_secret)


def _attend(scene: Scene, node: Node, fact: Fact) -> None:
    """After "I have a sister", "she" is that sister."""
    is_owned = "have" in scene.ontology.broader(fact.relation) and node.iri == fact.object
    if (
        is_owned
        and fact.positive
        and INDEFINITE.match(node.name)
        and (owner := scene.view.node(fact.subject))
    ):
        scene.attend(owner, INDEFINITE.sub("", node.name, 1))
    else:
        scene.attend(node)


def _span(signal: v1.Signal, referents: Iterable[Referent | None]) -> v1.Index:
    """From the first word of the first referent to the last of the last, or else all the text."""
    text, found = signal.text, list[re.Match[str]]()
    for pattern in (p for referent in referents if referent for p in _patterns(referent)):
        search = re.compile(rf"(?i)(?<!\w)(?:{pattern})(?!\w)").search
        if match := search(text, found[-1].end() if found else 0) or search(text):
            found.append(match)
    start = min((match.start() for match in found), default=0)
    stop = max((match.end() for match in found), default=len(text))
    return v1.Index(container_id=signal.id, start=start, stop=stop)


def _patterns(referent: Referent) -> list[str]:
    match referent:
        case Speaker():
            return ["i|me|my|mine|we|our|us"]
        case Related(owner, noun):
            return [*_patterns(owner), re.escape(noun)]
        case Called(described, name):
            return [*_patterns(described), re.escape(name)]
        case Known():
            return []
    return [re.escape(spoken(referent)) or "you|your"]
