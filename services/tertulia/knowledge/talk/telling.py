"""A statement: its claims are recorded, and the agent says its most useful thought."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from tertulia.dataflow import Context, FollowUp, Puzzled
from tertulia.dataflow.functions.answers import NO_SENTENCE
from tertulia.knowledge.facts import AGENT, Fact, Node
from tertulia.knowledge.talk.changes import corrected, ended
from tertulia.knowledge.talk.claims import record_claim, record_links
from tertulia.knowledge.talk.clarifying import Request
from tertulia.knowledge.talk.english import joined, sentence
from tertulia.knowledge.talk.groups import for_each
from tertulia.knowledge.talk.meaning import Known, Referent, Statement, normalise, spoken
from tertulia.knowledge.talk.phrasing import Phrasing, grouped
from tertulia.knowledge.talk.referents import Resolver
from tertulia.knowledge.talk.scene import Scene
from tertulia.knowledge.talk.secrets import PROMISE, WISH, amends_a_secret
from tertulia.knowledge.talk.thoughts import Reflection, Thought
from tertulia.knowledge.words import DEATH, is_plural, key
from tertulia_client import v1

OPENINGS = ("Okay, {}", "Got it, {}", "I see, {}", "All right, {}")
IF_MISHEARD = 'If I got that wrong, say "scratch that" and tell me again.'
# Statements that pass without a question: after one, and after one that got no answer.
PAUSE, LONG_PAUSE = 2, 6
MAX_ECHOED_WORDS = 20
UPSET = (v1.EMOTION_SADNESS, v1.EMOTION_FEAR, v1.EMOTION_ANGER)
OWN = re.compile(r"\bwith my (\w+)")
EVASIVE = re.compile(r"(?i)\b(no idea|not sure|dunno|(don['’]?t|do not) know|never mind|nothing)\b")


@dataclass(frozen=True)
class Telling(Request):
    statements: tuple[Statement, ...]
    # Whether it answers the agent's question, and whether with a yes or a no.
    is_answer: bool = False
    is_confirmation: bool = False

    def run(self, context: Context) -> None:
        with self.scene(context) as (scene, chosen):
            thread, phrasing = scene.thread, Phrasing(scene)
            is_wished = any(one.confidential for one in self.statements) or WISH.search(
                scene.said.text
            )
            scene.is_secret = thread.confides_next or bool(is_wished)
            events, facts, thoughts = self._record(scene, phrasing, chosen)
            # The claims of "I live in Delft with my girlfriend" leave out whom "she" will mean.
            for noun in OWN.findall(scene.said.text.lower()):
                if scene.ontology.role(scene.ontology.link(noun)[0]) and not is_plural(noun):
                    scene.attend(scene.speaker, noun)
            context.reply.thoughts.extend(dict.fromkeys(t.kind for t in thoughts if t.kind))
            is_upset = self._is_upset(scene, facts, thoughts)
            context.tell(_acknowledgement(scene, phrasing, facts, is_upset))
            context.ask((), Said(IF_MISHEARD))
            # The thoughts on a confirmation have just been said.
            if not self.is_confirmation and facts[0].subject != AGENT.iri:
                self._remark(scene, thoughts, events[0], may_ask=not (scene.is_secret or is_upset))
            earlier = thread.last_told if self.is_answer else ()
            told = (*earlier, scene.said.id, context.turn.signal.id)
            scene.update(last_told=told, confides_next=False, statements=thread.statements + 1)
            # A reply may draw on a secret without making one of what was just said.
            if scene.tells_secret:
                context.keep_confidential()
            scene.tells_secret = False

    def _record(
        self, scene: Scene, phrasing: Phrasing, chosen: Mapping[Referent, Node]
    ) -> tuple[list[v1.Event], list[Fact], list[Thought]]:
        events, facts, thoughts, reflections = [], [], list[Thought](), []
        corrects = not all(one.positive for one in self.statements)
        for raw in corrected(scene, self.statements, chosen):
            if raw.object is None and "-" in raw.predicate and scene.ontology.range(raw.predicate):
                raise Puzzled("Sorry, I missed part of that. Could you say it another way?")
            stated = [
                one
                for each in normalise(raw, scene.said.text, scene.ontology)
                for one in for_each(scene, Resolver(scene, True, chosen), each)
            ]
            for statement in (*stated, *ended(scene, stated[0])):
                resolver = Resolver(scene, True, chosen)
                claimed = record_claim(scene, resolver, statement)
                if amends_a_secret(scene, Fact.of(claimed.event, 0)):
                    scene.is_secret = claimed.event.assertion.confidential = True
                reflections.append(Reflection(scene, phrasing, claimed, corrects))
                is_said = statement in stated
                thoughts += reflections[-1].thoughts() if is_said else ()
                events.append(claimed.event)
                facts += [scene.view.add(claimed.event)] * is_said
                record_links(scene, resolver, statement)
        return events, facts, thoughts + [gap for one in reflections for gap in one.gaps()]

    def _is_upset(self, scene: Scene, facts: list[Fact], thoughts: list[Thought]) -> bool:
        """To hate olives is no cause for sympathy, and nor is not to smoke."""
        tastes = scene.ontology.kindred("like")
        is_sad = any(one.sentiment == v1.SENTIMENT_NEGATIVE for one in self.statements)
        is_taste = any(fact.relation in tastes for fact in facts)
        # The emotion model takes most denials and corrections for sad.
        is_plain = all(one.positive for one in self.statements)
        is_plain &= not any(one.kind == "cardinality_conflict" for one in thoughts)
        sounds_sad = is_plain and scene.context.turn.emotion in UPSET
        is_loss = any(fact.positive and DEATH.match(fact.relation) for fact in facts)
        return is_loss or ((is_sad or sounds_sad) and not is_taste)

    def _remark(
        self, scene: Scene, thoughts: list[Thought], event: v1.Event, may_ask: bool
    ) -> None:
        context, thread = scene.context, scene.thread
        pending = context.history.last and context.history.last.pending
        if pending and isinstance(pending.follow_up, Wondering) and not self.is_answer:
            scene.update(quiet_until=thread.statements + LONG_PAUSE)
        may_ask = may_ask and scene.thread.quiet_until <= thread.statements
        new = (one for one in thoughts if one.usefulness and one.topic not in thread.remarks)
        if not (apt := [thought for thought in new if may_ask or not thought.is_question]):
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


def _acknowledgement(scene: Scene, phrasing: Phrasing, facts: list[Fact], is_upset: bool) -> str:
    """Saying it back lets the speaker notice what was misheard."""
    if scene.is_secret:
        return PROMISE
    if all(fact.subject == AGENT.iri and fact.relation == "be" for fact in facts):
        return "Thanks for telling me what you think of me."
    if is_upset:
        return "I'm sorry to hear that."
    # Of "I have a cat called Pickle", the naming says it all.
    nouns = {
        scene.ontology.possession(f.relation) or scene.ontology.role(f.relation) for f in facts
    }
    news = [f for f in facts if f.relation != "have" or key(f.object_name) not in nouns]
    # And of "I'm 42, not 41", the first half.
    settled = {(f.subject, f.relation) for f in news if f.positive}
    single = scene.ontology.one_object
    news = [
        f
        for f in news
        if f.positive or not single(f.relation) or (f.subject, f.relation) not in settled
    ]
    echo = joined(phrasing.reported(*group) for group in grouped(news))
    if len(echo.split()) > MAX_ECHOED_WORDS:
        return "Okay, I've got all that."
    return sentence(OPENINGS[scene.thread.statements % len(OPENINGS)].format(echo))


@dataclass(frozen=True)
class Said(FollowUp):
    """The agent asked nothing, but people agree or object all the same."""

    if_no: str

    def yes(self, context: Context) -> None:
        raise Puzzled("Good. What else can I do for you?")

    def no(self, context: Context) -> None:
        context.tell(self.if_no)

    def answer(self, context: Context, value: object) -> None:
        raise Puzzled(NO_SENTENCE)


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
