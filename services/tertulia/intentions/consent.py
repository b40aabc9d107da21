"""Asks a new person whether they may be remembered, before their first turn is run."""

from tertulia.intentions import cues
from tertulia.mesh.components import Component, say
from tertulia.mesh.session import Session
from tertulia_client import v1

QUESTION = (
    "Before we go on, {name}: I can keep a record of our conversations, and what you tell me may"
    " be shared with other people I know here. May I remember you?"
)
AGAIN = "I need a yes or a no first. May I remember you?"
THANKS = "Thank you."
UNDERSTOOD = "All right, I won't keep anything after this conversation."
UNANSWERED = "Without a yes, I won't keep anything after this conversation."


class Consent(Component):
    topics = ("turn",)

    def __init__(self, name: str, session: Session) -> None:
        super().__init__(name, session)
        self._held: dict[str, list[v1.Turn]] = {}  # each undecided speaker's turns so far

    async def handle(self, event: v1.Event) -> None:
        turn = event.turn
        if turn.consent:
            self._held.pop(turn.speaker.person_id, None)
        elif turn.speaker.person_id:
            self._held.setdefault(turn.speaker.person_id, []).append(turn)

    async def reply(self, turn: v1.Turn) -> v1.Proposal | None:
        if turn.consent or not turn.speaker.person_id:
            return None
        held = self._held.get(turn.speaker.person_id)
        if not held:
            return say(QUESTION.format(name=turn.speaker.name), v1.OUTCOME_QUESTION)
        match cues.answer(turn):
            case True:
                return say(THANKS, consent=v1.CONSENT_GIVEN, resume=held[0])
            case False:
                return say(UNDERSTOOD, consent=v1.CONSENT_REFUSED, resume=held[0])
        if len(held) == 1:
            return say(AGAIN, v1.OUTCOME_QUESTION)
        return say(UNANSWERED, consent=v1.CONSENT_REFUSED, resume=held[0])
