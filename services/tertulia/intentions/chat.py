"""Open chat: a language model answers what the executor has no function for."""

import asyncio
import json
import re
from collections import deque
from collections.abc import AsyncIterator

from tertulia.intentions import cues
from tertulia.intentions.language_models import Message, language_model
from tertulia.mesh.components import Component, say
from tertulia.mesh.registry import Registry
from tertulia.mesh.session import Session
from tertulia_client import v1
from tertulia_client.rpc import closing

INSTRUCTIONS = (
    "You are {agent}, a friendly voice assistant. Answer in one or two short spoken sentences."
    " You cannot take actions or remember anything in this mode, so never say that you have."
)
OUT_OF_SCOPE = (
    "(SmallTalk",
    "(NotUnderstood",
    "(GenericPleasantry",
    "(FenceOther",
    "(FenceAggregation",
)
REMEMBERED_MESSAGES = 8
SENTENCE = re.compile(r"\s*(\S.{10,}?[.!?])\s", re.DOTALL)


class Chat(Component):
    topics = ("turn", "utterance")
    patience = 10

    def __init__(self, name: str, session: Session) -> None:
        super().__init__(name, session)
        self._listener = v1.Identity()
        self._said: deque[tuple[str, Message]] = deque(maxlen=REMEMBERED_MESSAGES)

    @classmethod
    def prepare(cls, registry: Registry) -> None:
        registry.get(language_model)

    async def handle(self, event: v1.Event) -> None:
        if event.HasField("utterance"):
            self._said.append(
                (event.id, {"role": "assistant", "content": event.utterance.signal.text})
            )
            return
        if event.turn.speaker != self._listener or event.turn.program == cues.KEEP_PRIVATE:
            self._listener = event.turn.speaker
            self._said.clear()  # what one person said or was told is not for the next
        self._said.append((event.id, {"role": "user", "content": event.turn.signal.text}))

    async def replies(self, turn: v1.Turn) -> AsyncIterator[v1.Proposal]:
        if not (turn.signal.text and turn.program.startswith(OUT_OF_SCOPE)):
            return
        said = list(self._said) if turn.speaker == self._listener else []
        facts = await self._facts(turn)
        instructions = INSTRUCTIONS.format(agent=self.session.scenario.context.agent)
        messages = [
            {"role": "system", "content": " ".join([instructions, *(f.reply.text for f in facts)])},
            *(message for _, message in said),
            {"role": "user", "content": turn.signal.text},
        ]
        lineage = {
            "person_ids": {person for fact in facts for person in fact.person_ids},
            "source_event_ids": [event_id for event_id, _ in said]
            + [e for f in facts for e in f.source_event_ids if not e.startswith(turn.signal.id)],
        }
        model = await asyncio.to_thread(self.session.registry.get, language_model)
        async with closing(model.stream(messages)) as pieces:
            async for sentence in sentences(pieces):
                proposal = say(sentence, v1.OUTCOME_DONE, unfinished=True, **lineage)
                proposal.reply.ungrounded = True
                yield proposal

    async def _facts(self, turn: v1.Turn) -> list[v1.PlanResponse]:
        """What memory would tell this speaker if asked, so its rules on who may hear what hold."""
        executor = self.session.registry.get(v1.ExecutionService)
        names = re.findall(r"(?<=\w[ ,]) ?([A-Z]\w+)", turn.signal.text)[:2]
        plans = []
        for referent in ["(Speaker)", *(f"(Named {json.dumps(name)})" for name in names)]:
            asking = v1.Turn(signal=turn.signal, speaker=turn.speaker, consent=turn.consent)
            asking.program = f"(Yield (Describe {referent}))"
            plans.append(
                await executor.plan(v1.PlanRequest(conversation_id=self.session.id, turn=asking))
            )
        return [plan for plan in plans if plan.reply.outcome == v1.OUTCOME_DONE]


async def sentences(pieces: AsyncIterator[str]) -> AsyncIterator[str]:
    """Whole sentences, for speech. One that the model's token limit cut off is left out."""
    text, first = "", True
    async for piece in pieces:
        text += re.sub(r"[*#`]", "", piece)
        while found := SENTENCE.match(text):
            yield " ".join(found[1].split())
            text, first = text[found.end() :], False
    if text.strip() and (first or text.rstrip().endswith((".", "!", "?"))):
        yield " ".join(text.split())
