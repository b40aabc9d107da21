"""Ends the conversation on a farewell, or when everyone has left the camera's view."""

import asyncio

from pydantic import PositiveFloat

from tertulia.intentions import cues
from tertulia.intentions.company import COMPANY
from tertulia.mesh.components import Component, say
from tertulia.mesh.config import Section
from tertulia.mesh.registry import Registry
from tertulia.mesh.session import Session
from tertulia_client import v1


class GoodbyeSettings(Section):
    absent_seconds: PositiveFloat = 20  # with no face in view and nothing said


class Goodbye(Component):
    topics = (COMPANY, "utterance")

    def __init__(self, name: str, session: Session) -> None:
        super().__init__(name, session)
        self._settings = self.prepare(session.registry)
        self._seen_someone = self._deserted = False
        self._waiting: asyncio.Task[None] | None = None

    @classmethod
    def prepare(cls, registry: Registry) -> GoodbyeSettings:
        return registry.config.section("goodbye", GoodbyeSettings)

    async def reply(self, turn: v1.Turn) -> v1.Proposal | None:
        if turn.program != cues.GOODBYE:
            return None
        name = turn.speaker.name
        return say(f"Goodbye, {name}." if name else "Goodbye.", farewell=True)

    async def handle(self, event: v1.Event) -> None:
        if event.topic == COMPANY:
            self._seen_someone |= bool(event.mentions.mentions)
            self._deserted = self._seen_someone and not event.mentions.mentions
        if self._waiting:
            self._waiting.cancel()
        if self._deserted:
            self._waiting = self.session.spawn(self._leave())

    async def _leave(self) -> None:
        while True:  # a proposal is dropped if someone is speaking just then
            await asyncio.sleep(self._settings.absent_seconds)
            self.propose(say("Goodbye.", farewell=True))
