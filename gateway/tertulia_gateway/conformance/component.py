"""What components.proto asks of a component. No action is sent, so a robot stays where it is."""

import asyncio
from collections.abc import Awaitable, Callable
from itertools import count, cycle, islice
from typing import Any

from grpc import StatusCode

from tertulia.dataflow.library import Library
from tertulia.dataflow.offered import TYPES, value_of, with_offers
from tertulia.mesh.events import new_id
from tertulia_client import v1
from tertulia_client.rpc import Fault
from tertulia_gateway.attached.guest import check
from tertulia_gateway.conformance import Breach, expect
from tertulia_gateway.conformance.stage import Stage

CONVERSATION = "conformance"
TRACE_ID = "7e57" * 8
TURN = v1.Turn(signal={"id": "turn", "text": "Hello there, Zoë 👋"}, program="(Greet)")
SAMPLES = {
    "String": v1.GraphValue(text="Zoë's"),
    "Long": v1.GraphValue(whole=2),
    "Number": v1.GraphValue(number=1.5),
    "Boolean": v1.GraphValue(truth=True),
    "Date": v1.GraphValue(date="2030-01-15"),
    "Time": v1.GraphValue(time="09:30:00"),
    "DateTime": v1.GraphValue(date_time="2030-01-15T09:30:00+01:00[Europe/Amsterdam]"),
    "Duration": v1.GraphValue(microseconds=60_000_000),
}
QUIET_SECONDS = 1.5


class ComponentChecks:
    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._question_ids = count(1)
        self._sequence = 0

    def in_order(self) -> list[Callable[[], Awaitable[None]]]:
        """Each builds on the one before."""
        return [
            self.attaches,
            self.acknowledges,
            self.bids,
            self.evaluates,
            self.traces,
            self.tolerates,
            self.resumes,
            self.starts_afresh,
            self.gives_up,
        ]

    async def attaches(self) -> None:
        """attaches over TLS, with its token and a valid declaration"""
        self._declared = await self._accept("first")
        check(self._declared)
        if self._declared.functions:
            with_offers(await asyncio.to_thread(Library), self._declared.functions)

    async def acknowledges(self) -> None:
        """acknowledges a burst of events"""
        for topic in islice(cycle(self._declared.topics or ["turn"]), 50):
            self._deliver(event=_event(topic))
        await self._acknowledged()

    async def bids(self) -> None:
        """answers when it is asked for a bid"""
        answer = (await self._ask(turn=TURN)).answer
        expect(not answer.HasField("result"), "it answered a turn with a function's result")

    async def evaluates(self) -> None:
        """evaluates each of its functions, to the declared type"""
        for function in self._declared.functions:
            call = v1.FunctionCall(
                function=function.name,
                arguments={p.name: SAMPLES[p.type] for p in function.parameters},
                conversation_id=CONVERSATION,
            )
            answer = (await self._ask(call=call)).answer
            expect(answer.HasField("result"), f"{function.name} gave no result")
            if function.result and answer.result.outcome <= v1.OUTCOME_DONE:
                try:
                    value_of(answer.result, TYPES[function.result])
                except TypeError as error:
                    raise Breach(f"{function.name}: {error}") from None

    async def traces(self) -> None:
        """carries a question's trace on in its answer"""
        traceparent = (await self._ask(turn=TURN)).traceparent
        expect(TRACE_ID in traceparent, f"the answer's traceparent was {traceparent[:60]!r}")

    async def tolerates(self) -> None:
        """gets past kinds of response that it does not know"""
        self._send()
        self._deliver()
        await self._acknowledged()
        await self._ask()

    async def resumes(self) -> None:
        """resumes from its position after a cut, and takes an event twice"""
        event = _event(next(iter(self._declared.topics), "turn"))
        self._deliver(event=event)
        await self._acknowledged()
        await self._cut(expecting="first", then="first")
        self._send(sequence=self._sequence, event=event)
        await self._acknowledged()

    async def starts_afresh(self) -> None:
        """counts anew for a gateway that has restarted"""
        await self._cut(expecting="first", then="second")
        self._sequence = 0
        self._deliver(event=_event("turn"))
        await self._acknowledged()
        await self._cut(expecting="second", then="second")

    async def gives_up(self) -> None:
        """stays away once its token is revoked"""
        self._call.responses.put_nowait(Fault(StatusCode.UNAUTHENTICATED, "the test is over"))
        await asyncio.sleep(QUIET_SECONDS)
        expect(self._stage.calls.empty(), "it called again after UNAUTHENTICATED")

    async def _accept(self, attachment_id: str) -> v1.Declaration:
        self._call = await self._stage.calls.get()
        bearer = f"Bearer {self._stage.pairing.token}"
        expect(self._call.authorization == bearer, "the call lacked the pairing's token")
        first = await self._call.requests.get()
        expect(first.HasField("declaration"), "its first request was not a Declaration")
        self._send(attached=v1.Attached(attachment_id=attachment_id))
        return first.declaration

    async def _cut(self, expecting: str, then: str) -> None:
        self._call.responses.put_nowait(Fault(StatusCode.UNAVAILABLE, "a cut"))
        declared = await self._accept(then)
        position = declared.attachment_id, declared.handled_sequence
        wanted = expecting, self._sequence
        expect(position == wanted, f"it resumed from {position} and not from {wanted}")

    def _send(self, **fields: Any) -> None:
        traceparent = f"00-{TRACE_ID}-{'1' * 16}-01"
        self._call.responses.put_nowait(v1.AttachResponse(traceparent=traceparent, **fields))

    def _deliver(self, **kind: Any) -> None:
        self._sequence += 1
        self._send(sequence=self._sequence, **kind)

    async def _next(self) -> v1.AttachRequest:
        request = await self._call.requests.get()
        expect(request.WhichOneof("kind") not in (None, "declaration"), "a request had no meaning")
        expect(request.acknowledged_sequence <= self._sequence, "it acknowledged what never came")
        return request

    async def _acknowledged(self) -> None:
        while (await self._next()).acknowledged_sequence < self._sequence:
            pass

    async def _ask(self, **kind: Any) -> v1.AttachRequest:
        question = v1.Question(id=next(self._question_ids), conversation_id=CONVERSATION, **kind)
        self._send(question=question)
        while True:
            if (request := await self._next()).HasField("answer"):
                expect(request.answer.question_id == question.id, "it answered another question")
                if not request.answer.proposal.unfinished:
                    return request


def _event(topic: str) -> v1.Event:
    turn = TURN if topic == "turn" else None
    return v1.Event(id=new_id(), conversation_id=CONVERSATION, topic=topic, turn=turn)
