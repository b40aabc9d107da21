"""A component for tests, and ways to attach it."""

import asyncio
from contextlib import asynccontextmanager, suppress
from dataclasses import replace

from tertulia.mesh.agenda import Repertoire
from tertulia_client import v1
from tertulia_client.component import Component


def offer(name, result="", action=False, examples=(), **parameters):
    return v1.OfferedFunction(
        name=name,
        parameters=[{"name": key, "type": kind} for key, kind in parameters.items()],
        result=result,
        action=action,
        examples=[{"text": text, "program": program} for text, program in examples],
    )


class Watcher(Component):
    name = "robot"
    topics = ("turn",)
    patience = 5

    def __init__(self, **attributes):
        vars(self).update(attributes)
        self.events, self.evaluated, self.done, self.spoken = [], [], [], []

    async def handle(self, event):
        self.events.append(event)

    async def picked(self, proposal, conversation_id):
        self.spoken.append(proposal.reply.text)


class Robot(Watcher):
    functions = (
        offer("Drive", action=True, place="String"),
        offer("Unlock", action=True, door="String"),
        offer("Nearest", "String"),
        offer("Arrival", "Date", day="Date"),
        offer("Battery", "Long"),
    )

    async def evaluate(self, call):
        self.evaluated.append(call)
        match call.function:
            case "Drive" if call.arguments["place"].text == "moon":
                return v1.FunctionResult(outcome=v1.OUTCOME_REFUSED, reply="Too far.")
            case "Drive":
                return v1.FunctionResult(reply=f"Off to the {call.arguments['place'].text}.")
            case "Unlock":
                return v1.FunctionResult(reply="It is open.", confirmation="Shall I unlock it?")
            case "Nearest" | "Battery":
                return v1.FunctionResult(value=v1.GraphValue(text="dock"))
        return v1.FunctionResult(value=call.arguments["day"])

    async def act(self, call):
        self.done.append(next(iter(call.arguments.values())).text)


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.01)


@asynccontextmanager
async def attached(mesh, component, **pairing):
    running = asyncio.create_task(component.run(replace(mesh.server.pairing, **pairing)))
    try:
        components = mesh.registry.get(Repertoire).components
        await until(lambda: component.name in components or running.done())
        if running.done():
            running.result()
        component.running = running
        yield component
    finally:
        running.cancel()
        with suppress(asyncio.CancelledError, Exception):
            await running
