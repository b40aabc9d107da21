"""The execution service."""

import asyncio
from collections.abc import AsyncIterator
from itertools import islice

from grpc import StatusCode

from tertulia.dataflow.dialogue import Dialogue, Site
from tertulia.mesh.registry import Registry
from tertulia_client import v1
from tertulia_client.rpc import Fault, invalid

PAGE = 100
IDLE_SECONDS = 3600  # a gateway that was killed never ends its conversations


class Executor:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._site = registry.get(Site)
        self._open: dict[str, Dialogue] = {}
        self._closing: dict[str, asyncio.TimerHandle] = {}

    async def begin(self, request: v1.BeginRequest) -> v1.BeginResponse:
        scenario = request.scenario
        if not scenario.id:
            raise invalid("a scenario needs an id")
        if scenario.id not in self._open:
            dialogue = await asyncio.to_thread(Dialogue, self._registry, scenario)
            self._open.setdefault(scenario.id, dialogue)
        return await asyncio.to_thread(self._dialogue(scenario.id).begin, request)

    async def plan(self, request: v1.PlanRequest) -> v1.PlanResponse:
        plan = self._dialogue(request.conversation_id).plan
        return await asyncio.to_thread(plan, request.turn, request.offered, request.evaluations)

    async def commit(self, request: v1.CommitRequest) -> v1.CommitResponse:
        commit = self._dialogue(request.conversation_id).commit
        return await asyncio.to_thread(
            commit, request.turn, request.plan_id, request.input_sequence, request.epoch
        )

    async def end(self, request: v1.EndRequest) -> v1.EndResponse:
        dialogue = self._open.get(request.scenario.id)
        if dialogue and not dialogue.fences_off(request.epoch):
            self._close(request.scenario.id)
            await asyncio.to_thread(dialogue.end, request.scenario)
        return v1.EndResponse()

    async def read_graph(self, request: v1.ReadGraphRequest) -> AsyncIterator[v1.ReadGraphResponse]:
        stored = self._site.journal.read(conversation_id=request.conversation_id, topic="graph")
        found = False
        while page := await asyncio.to_thread(lambda: list(islice(stored, PAGE))):
            found = True
            for _, event in page:
                yield v1.ReadGraphResponse(extension=event.graph)
        if not found:
            message = f"nothing is stored of a conversation {request.conversation_id}"
            raise Fault(StatusCode.NOT_FOUND, message)

    def forget(self) -> None:
        """Has the open conversations drop what was erased from the journal. It blocks."""
        for dialogue in list(self._open.values()):
            dialogue.forget()

    def _dialogue(self, conversation_id: str) -> Dialogue:
        if conversation_id not in self._open:
            raise Fault(StatusCode.NOT_FOUND, "the conversation is not open")
        if conversation_id in self._closing:
            self._closing[conversation_id].cancel()
        later = asyncio.get_running_loop().call_later
        self._closing[conversation_id] = later(IDLE_SECONDS, self._close, conversation_id)
        return self._open[conversation_id]

    def _close(self, conversation_id: str) -> None:
        del self._open[conversation_id]
        self._closing.pop(conversation_id).cancel()
