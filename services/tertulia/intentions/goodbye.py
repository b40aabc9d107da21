"""Ends the conversation on a farewell."""

from tertulia.intentions import cues
from tertulia.mesh.components import Component, say
from tertulia_client import v1


class Goodbye(Component):
    async def reply(self, turn: v1.Turn) -> v1.Proposal | None:
        if turn.program != cues.GOODBYE:
            return None
        name = turn.speaker.name
        return say(f"Goodbye, {name}." if name else "Goodbye.", farewell=True)
