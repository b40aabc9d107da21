"""A component that rolls a die. Name it in the configuration beside this file:

[components]
dice = "dice:Dice"
"""

import random

from tertulia.mesh.components import Component, say
from tertulia_client import v1


class Dice(Component):
    async def reply(self, turn: v1.Turn) -> v1.Proposal | None:
        if "roll" in turn.signal.text.lower():
            return say(f"You rolled a {random.randint(1, 6)}.")
        return None
