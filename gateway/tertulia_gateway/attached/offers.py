"""The functions that attached components offer, as one conversation sees them."""

from collections.abc import Iterable

from grpc import StatusCode

from tertulia.dataflow.offered import ACTION
from tertulia.mesh.agenda import Agenda
from tertulia.mesh.registry import Registry
from tertulia_client import v1
from tertulia_client.rpc import Fault
from tertulia_gateway.attached.guest import Guest

MAX_CALLS = 8  # in one turn


class Guests:
    """The components that are attached to this gateway, or expected back."""

    def __init__(self, registry: Registry) -> None:
        self.named: dict[str, Guest] = {}

    def offering(self, function: str) -> Guest | None:
        for guest in self.named.values():
            if any(offer.name == function for offer in guest.declaration.functions):
                return guest
        return None


class Offers:
    def __init__(self, registry: Registry, agenda: Agenda) -> None:
        self._guests = registry.get(Guests)
        self._executor = registry.get(v1.ExecutionService)
        self._agenda = agenda

    @property
    def functions(self) -> list[v1.OfferedFunction]:
        on = self._agenda.components
        guests = (guest for name, guest in self._guests.named.items() if name in on)
        return [function for guest in guests for function in guest.declaration.functions]

    async def plan(self, conversation_id: str, turn: v1.Turn) -> v1.PlanResponse:
        """Plans again with each result, so the executor needs no connection to a component."""
        request = v1.PlanRequest(conversation_id=conversation_id, turn=turn, offered=self.functions)
        while (plan := await self._executor.plan(request)).HasField("unevaluated"):
            if len(request.evaluations) == MAX_CALLS:
                raise Fault(StatusCode.RESOURCE_EXHAUSTED, f"a turn has at most {MAX_CALLS} calls")
            call, result = plan.unevaluated, v1.FunctionResult(outcome=v1.OUTCOME_ERROR)
            if guest := self._guests.offering(call.function):
                result = await guest.evaluate(call)
            request.evaluations.add(call=call, result=result)
        return plan

    def act(self, committed: Iterable[v1.Event]) -> None:
        """Not by the bus, where an action could be dropped or cut off by the conversation's end."""
        for event in committed:
            call = v1.FunctionCall()
            is_action = event.topic == ACTION and event.other.Unpack(call)
            if is_action and (guest := self._guests.offering(call.function)):
                guest.mailbox.deliver(action=call)
