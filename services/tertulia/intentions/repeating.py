"""Answers "What did you say?" after a component's reply, of which the executor knows nothing."""

from tertulia.intentions import cues
from tertulia.mesh.components import PICKED, Component, say
from tertulia.mesh.session import Session
from tertulia_client import v1


class Repeating(Component):
    topics = ("turn", PICKED, "utterance")

    def __init__(self, name: str, session: Session) -> None:
        super().__init__(name, session)
        self._listener: v1.Identity | None = None  # unset while the agent has only spoken first
        self._picked_for: str | None = None  # a turn's id
        self._said: v1.Event | None = None

    async def handle(self, event: v1.Event) -> None:
        if event.HasField("turn"):
            self._listener, self._said = event.turn.speaker, None
        elif event.topic == PICKED:
            self._picked_for = event.turn_id
        elif event.turn_id == self._picked_for:
            self._said = event

    async def reply(self, turn: v1.Turn) -> v1.Proposal | None:
        """Only for the one to whom it was said, since others may not be allowed to hear it."""
        said = self._said
        if turn.program != cues.REPEAT or not said or self._listener not in (None, turn.speaker):
            return None
        proposal = say(
            said.utterance.signal.text, said.utterance.outcome, source_event_ids=[said.id]
        )
        proposal.reply.ungrounded = said.utterance.ungrounded
        return proposal if proposal.reply.text else None
