"""Answers "forget me": it makes sure who is asking, has them confirm, and erases."""

import asyncio
from collections.abc import AsyncIterator

from tertulia.intentions import cues
from tertulia.intentions.dialogue import Leader
from tertulia.mesh.components import PICKED, say
from tertulia.mesh.session import Session
from tertulia_client import v1
from tertulia_client.rpc import Fault

CONFIRM = (
    "That would erase our conversations, your face and voice, your calendar, and what others have"
    " said about you, for good. Shall I forget you?"
)
UNSURE = "I can only do that when I'm sure who you are. Whoever looks after me can do it for you."
NOTHING_KEPT = "I'm keeping nothing of this conversation. It is gone when we say goodbye."
KEPT = "All right, I won't forget you."
UNCONFIRMED = "Without a yes, I won't forget you."
WORKING = "One moment."
DONE = "I have forgotten you. Goodbye."
FAILED = (
    "Something went wrong, and I may not have forgotten you. Please tell whoever looks after me."
)


class Forgetting(Leader[str]):
    """Its state is the id of the person who was asked to confirm, in the turn just before."""

    topics = ("turn", PICKED)
    patience = 120

    def __init__(self, name: str, session: Session) -> None:
        super().__init__(name, session, "")
        self._turns_since = 0
        self._erased: asyncio.Future[bool] | None = None

    async def handle(self, event: v1.Event) -> None:
        self._turns_since = self._turns_since + 1 if event.HasField("turn") else 0
        if event.topic == PICKED and event.proposal.reply.source != self.name:
            self.state = ""

    def step(self, turn: v1.Turn) -> tuple[v1.Proposal, str] | None:
        sure = turn.speaker.assurance >= v1.ASSURANCE_FACE_AND_VOICE
        if sure and turn.speaker.person_id == self.state and not self._turns_since:
            match cues.answer(turn):
                case True:
                    return say(WORKING, unfinished=True, farewell=True), ""
                case False:
                    return say(KEPT), ""
            if turn.program in (*cues.EMPTY, cues.STOP):  # "No, wait."
                return say(UNCONFIRMED), ""
            if turn.program == cues.REPEAT:
                return say(CONFIRM, v1.OUTCOME_QUESTION), self.state
        if turn.program != cues.FORGET_ME:
            return None
        if not sure:
            return say(UNSURE, v1.OUTCOME_REFUSED), ""
        if turn.consent != v1.CONSENT_GIVEN:
            return say(NOTHING_KEPT), ""
        return say(CONFIRM, v1.OUTCOME_QUESTION), turn.speaker.person_id

    async def replies(self, turn: v1.Turn) -> AsyncIterator[v1.Proposal]:
        if proposal := await self.reply(turn):
            self._erased = asyncio.get_running_loop().create_future()
            yield proposal
            if proposal.unfinished:  # the rest is said only once it is true
                yield say(DONE if await self._erased else FAILED)

    async def picked(self, proposal: v1.Proposal) -> None:
        person_id, erased = self.state, self._erased
        await super().picked(proposal)
        if proposal.unfinished and erased:
            privacy = self.session.registry.get(v1.PrivacyService)
            try:  # shielded, since the person may interrupt, and so end the conversation
                await asyncio.shield(privacy.forget(v1.ForgetRequest(name=person_id)))
                succeeded = True
            except Fault:
                succeeded = False
            if not erased.done():
                erased.set_result(succeeded)
