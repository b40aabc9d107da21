"""One turn's dealings with memory: who is speaking, what they may hear, and what is kept."""

import uuid
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from tertulia.dataflow import Context, Problem, Someone, Somewhere, Stale
from tertulia.knowledge.acquaintances import PERSON
from tertulia.knowledge.facts import AGENT, Fact, Node, nodes_in, people_in
from tertulia.knowledge.index import ADMIN, CONFIDENCE, Listener
from tertulia.knowledge.memory import Memory
from tertulia_client import v1

IN_FOCUS = 30
Whose = tuple[str, bool, bool]


def whose(context: Context) -> Whose:
    """Claiming a name opens nobody's thread, and what was said without consent stays apart."""
    speaker = context.speaker
    return speaker.person_id or speaker.guest_id, bool(context.person_id), context.consented


class Attention(NamedTuple):
    """What a pronoun may stand for. With a noun, it is the node's sister, say, or dog."""

    node: Node
    noun: str = ""


class Focus(NamedTuple):
    node: Node
    noun: str
    turn_id: str
    # Unset if anyone who is known here may take it up.
    only_for: Whose | None


@dataclass(frozen=True)
class Thread:
    """One speaker's part in a conversation."""

    # All that is remembered of a speaker who has not consented.
    unstored: tuple[v1.Event, ...] = ()
    # The turns of their last statement and of the short answers that followed it.
    last_told: tuple[str, ...] = ()
    confides_next: bool = False
    statements: int = 0
    # The agent asks nothing until this many statements have been made.
    quiet_until: int = 0
    remarks: frozenset[str] = frozenset()
    # The facts of the last answer that they got, for "Who told you that?".
    cited: tuple[Fact, ...] = ()
    cited_in: str = ""  # a turn's id
    # How many answers in a row have had that source.
    citations: int = 0
    # Their answers to "Which Carl?", latest first.
    chosen: tuple[str, ...] = ()


@dataclass
class Conversation:
    threads: dict[Whose, Thread] = field(default_factory=dict)
    focus: tuple[Focus, ...] = ()
    speakers: dict[str, Node] = field(default_factory=dict)
    erasures: int = 0

    def forget_if(self, erasures: int) -> None:
        """After an erasure, "she" must not bring someone back."""
        if erasures != self.erasures:
            self.focus, self.speakers, self.erasures = (), {}, erasures


class Scene:
    """Nothing here changes the conversation until the turn is committed."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.memory = context.registry.get(Memory)
        self.ontology = self.memory.ontology
        self.view = self.memory.view(Listener.of(context.speaker, context.consented))
        self.conversation = context.state(Conversation)
        self.conversation.forget_if(self.memory.erasures.count)
        self._whose = whose(context)
        self.thread = self.conversation.threads.get(self._whose, Thread())
        for event in self.thread.unstored:
            self.view.add(event)
        self.speaker = self._speaker()
        # The turn whose words are being interpreted: an earlier one, after "Which Carl?".
        self.said = context.turn.signal
        # Whom the unnamed entities of this turn belong to, and as what.
        self.owners: dict[str, tuple[Node, str]] = {}
        # Whether the turn is a secret, and whether the reply tells one.
        self.is_secret = self.tells_secret = False
        # Why a question has no answer.
        self.problem: Problem | None = None
        self._attended: set[tuple[str, str]] = set()

    @property
    def focus(self) -> list[Focus]:
        """Most salient first."""
        listener = self.view.listener
        allowed = [None] * listener.hears_shared
        if listener.hears_own_secrets or not listener.hears_shared:
            return [f for f in self.conversation.focus if f.only_for in (*allowed, self._whose)]
        return [focus for focus in self.conversation.focus if focus.only_for is None]

    @property
    def present(self) -> list[Node]:
        """Whom and what the agent perceives, and the others who have spoken."""
        perceived = self.memory.presence.in_conversation(self.context.conversation_id)
        nodes = {node.iri: node for node in (*self.conversation.speakers.values(), *perceived)}
        others = (node for node in nodes.values() if node.iri != self.speaker.iri)
        return [node for node in others if self.view.listener.hears_shared or not node.is_person]

    def attend(self, node: Node, noun: str = "") -> None:
        """Lets a later "she" or "there" mean this, in any domain."""
        is_party = not noun and node.iri in (self.speaker.iri, AGENT.iri)
        if is_party or (node.iri, noun) in self._attended:
            return
        self._attended.add((node.iri, noun))
        self.context.offer(Attention(node, noun))
        if node.is_named and not noun:
            if node.may_be_person:
                self.context.offer(Someone(node.name, node.person_id))
            elif "location" in node.types:
                self.context.offer(Somewhere(node.name))

    def shift_focus(self, attended: list[Attention]) -> None:
        context, conversation = self.context, self.conversation
        is_shared = context.consented and not context.exchange.confidential
        only_for = None if is_shared else self._whose
        latest = [Focus(*one, context.turn.signal.id, only_for) for one in attended]

        def remember() -> None:
            conversation.focus = (*latest, *conversation.focus)[:IN_FOCUS]
            if context.consented and self.speaker.iri not in self.view.minted:
                conversation.speakers[self.speaker.iri] = self.speaker

        context.after_commit(remember)

    def draw_on(self, facts: Iterable[Fact]) -> None:
        """Notes that the reply tells of these, so that it goes when they do."""
        for fact in facts:
            if self.context.consented and fact.turn_id != self.context.turn.signal.id:
                self.context.concerns(event_ids=[fact.event_id])
            self.tells_secret |= fact.confidential

    def record(self, said: v1.Assertion) -> v1.Event:
        context = self.context
        said.source.CopyFrom(self.speaker.denotation())
        said.utterance = self.said.text
        said.setting.id, said.setting.place = context.conversation_id, context.place
        people = people_in(said)
        context.names(people)
        earlier = {self.said.id} - {context.turn.signal.id}
        event = context.record(
            id=self._event_id(), assertion=said, person_ids=people, source_event_ids=earlier
        )
        if not context.consented:
            self.update(unstored=(*self.thread.unstored, event))
        elif new := self.view.minted & {node.iri for node in nodes_in(said)}:
            context.write(lambda: self._check_unclaimed(new))
        return event

    def confide(self, turn_ids: Iterable[str], withdrawn: bool = False) -> None:
        """Hides turns and their claims from everyone else. If withdrawn, from this speaker too."""
        context, hidden = self.context, {*turn_ids, self.context.turn.signal.id}
        context.keep_confidential()
        event = context.record(id=self._event_id(), topic=CONFIDENCE)
        event.other.Pack(v1.Confidence(turn_ids=sorted(hidden), withdrawn=withdrawn))
        # It must outlive this turn, which is erased with anyone it names: "Don't tell Mira."
        del event.source_event_ids[:]

        def narrow_focus() -> None:
            self.conversation.focus = tuple(
                focus._replace(only_for=self._whose) if focus.turn_id in hidden else focus
                for focus in self.conversation.focus
                if not (withdrawn and focus.turn_id in hidden)
            )

        context.after_commit(narrow_focus)

    def update(self, **changes: object) -> None:
        self.thread = replace(self.thread, **changes)  # type: ignore[arg-type]

    def close(self) -> None:
        context, threads = self.context, self.conversation.threads
        if self.problem:
            raise self.problem
        context.after_commit(lambda: threads.update({self._whose: self.thread}))
        if self.is_secret or self.tells_secret:
            self.confide([self.said.id])

    def _check_unclaimed(self, iris: set[str]) -> None:
        """Another conversation may have given one of this turn's new IRIs to someone else."""
        if any(self.memory.index.node(iri, ADMIN) for iri in iris):
            raise Stale

    def _event_id(self) -> str:
        name = f"{self.context.turn.signal.id}/{len(self.context.effects)}"
        return str(uuid.uuid5(uuid.NAMESPACE_URL, name))

    def _speaker(self) -> Node:
        speaker = self.context.speaker
        if self.thread.unstored:
            return Node.of(self.thread.unstored[-1].assertion.source)
        if not speaker.name:
            return self.view.mint(Node("", "stranger", "someone", PERSON))
        return self.memory.people.node(self.view, self.context.person_id, speaker.name)
