"""A component in its own process, which needs only the client package: a kitchen timer.

tertulia devices add timer --role component --output timer.json
python examples/timer.py timer.json
"""

import asyncio
import os
import sys

from tertulia_client import v1
from tertulia_client.component import Component, say
from tertulia_client.pairing import Pairing

ASKED_AS = [
    ("Set a timer for 5 minutes.", 5),
    ("Start a 10 minute timer.", 10),
    ("Count down 3 minutes for me.", 3),
    ("Time 12 minutes for the eggs.", 12),
]
START_TIMER = v1.OfferedFunction(
    name="StartTimer",
    parameters=[v1.FunctionParameter(name="length", type="Duration")],
    action=True,
    examples=[
        {"text": text, "program": f"(Yield (StartTimer (toMinutes {n})))"} for text, n in ASKED_AS
    ],
)


class Timer(Component):
    name = "timer"
    topics = ("ended",)
    functions = (START_TIMER,)
    patience = 2

    def __init__(self) -> None:
        self._timers: dict[str, asyncio.TimerHandle] = {}  # by conversation

    async def evaluate(self, call: v1.FunctionCall) -> v1.FunctionResult:
        minutes = call.arguments["length"].microseconds / 60e6
        if not 0 < minutes <= 180:
            return v1.FunctionResult(outcome=v1.OUTCOME_REFUSED, reply="I time up to three hours.")
        return v1.FunctionResult(reply=f"Your {minutes:g} minute timer is running.")

    async def act(self, call: v1.FunctionCall) -> None:
        def ring() -> None:
            self._stop(call.conversation_id)
            self.propose(call.conversation_id, say("Time is up."))

        self._stop(call.conversation_id)
        seconds = call.arguments["length"].microseconds / 1e6
        self._timers[call.conversation_id] = asyncio.get_running_loop().call_later(seconds, ring)

    async def reply(self, turn: v1.Turn, conversation_id: str) -> v1.Proposal | None:
        timer = self._timers.get(conversation_id)
        if timer and "left" in turn.signal.text.lower():
            return say(f"{timer.when() - asyncio.get_running_loop().time():.0f} seconds are left.")
        return None

    async def handle(self, event: v1.Event) -> None:
        self._stop(event.conversation_id)

    def _stop(self, conversation_id: str) -> None:
        if timer := self._timers.pop(conversation_id, None):
            timer.cancel()


if __name__ == "__main__":
    pairing = sys.argv[1] if sys.argv[1:] else os.environ["TERTULIA_PAIRING"]
    asyncio.run(Timer().run(Pairing.load(pairing)))
