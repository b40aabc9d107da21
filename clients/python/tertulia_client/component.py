"""A component in a process of its own, which attaches to the gateway by one stream."""

import asyncio
import logging
import traceback
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from google.protobuf.message import Message
from grpc import StatusCode
from opentelemetry import propagate, trace

from tertulia_client import v1
from tertulia_client.pairing import Pairing
from tertulia_client.rpc import Fault, Remote, closing

MAX_UNSENT = 1024
RETRY_SECONDS = 0.2

log = logging.getLogger(__name__)
_tracer = trace.get_tracer("tertulia_client")


class Component:
    """Subclass it, and `await component.run(pairing)`. One instance serves all conversations.

    The attributes are the fields of a `Declaration`. An exception in a method is logged.
    """

    name: str
    topics: Sequence[str] = ()
    intentions: Sequence[str] = ()
    functions: Sequence[v1.OfferedFunction] = ()
    priority = 0
    patience = 0.25  # seconds

    _streams: Sequence[_Stream] = ()

    async def handle(self, event: v1.Event) -> None:
        """Called with each event on `topics`, in order, and at least once."""

    async def reply(self, turn: v1.Turn, conversation_id: str) -> v1.Proposal | None:
        """Bids for a turn. It is also called during pauses, so it must change nothing."""
        return None

    async def replies(self, turn: v1.Turn, conversation_id: str) -> AsyncIterator[v1.Proposal]:
        """Override this in place of `reply` to stream a reply in `unfinished` parts."""
        if proposal := await self.reply(turn, conversation_id):
            yield proposal

    async def picked(self, proposal: v1.Proposal, conversation_id: str) -> None:
        """Called once when its proposal was the one spoken."""

    async def evaluate(self, call: v1.FunctionCall) -> v1.FunctionResult:
        """What one of its `functions` would give. Like `reply`, it must change nothing."""
        return v1.FunctionResult()

    async def act(self, call: v1.FunctionCall) -> None:
        """Called once, when a turn that calls an action has been committed."""

    def annotate(self, event: v1.Event, *mentions: v1.Mention) -> None:
        self._send(annotate=v1.Annotate(event_id=event.id, mentions=mentions))

    def propose(self, conversation_id: str, proposal: v1.Proposal) -> None:
        """Speaks first. The proposal is dropped if a turn or a reply is under way."""
        self._send(initiative=v1.Initiative(conversation_id=conversation_id, proposal=proposal))

    def publish(self, conversation_id: str, topic: str, payload: Message) -> None:
        """The topic starts with the component's name and a dot."""
        publication = v1.Publication(conversation_id=conversation_id, topic=topic)
        publication.payload.Pack(payload)
        self._send(publication=publication)

    async def run(self, pairing: Pairing) -> None:
        """Stays attached to each gateway of the pairing. Raises a Fault if one refuses it."""
        self._streams = [_Stream(self, replace(pairing, address=a)) for a in pairing.addresses]
        try:
            async with asyncio.TaskGroup() as tasks:
                for stream in self._streams:
                    tasks.create_task(stream.stay_attached())
        except* Fault as refusals:
            raise refusals.exceptions[0] from None

    def _send(self, **kind: Any) -> None:
        for stream in self._streams:  # a gateway ignores what is about another's conversation
            stream.send(**kind)


def say(text: str, outcome: v1.Outcome = v1.OUTCOME_DONE, **fields: Any) -> v1.Proposal:
    """A proposal. Keywords are its other fields, such as `achieved`."""
    return v1.Proposal(reply=v1.Reply(text=text, outcome=outcome), **fields)


class _Stream:
    def __init__(self, component: Component, pairing: Pairing) -> None:
        kind = type(component)
        self._component, self._pairing = component, pairing
        self._unsent: asyncio.Queue[v1.AttachRequest] | None = None
        self._dropped = 0
        self._declaration = v1.Declaration(
            name=component.name,
            topics=component.topics,
            intentions=component.intentions,
            functions=component.functions,
            priority=component.priority,
            patience_ms=round(component.patience * 1000),
            bids=kind.reply is not Component.reply or kind.replies is not Component.replies,
        )

    async def stay_attached(self) -> None:
        async with Remote(self._pairing) as remote:
            gateway = remote.service(v1.ComponentService)
            while True:
                try:
                    await self._call(gateway)
                except Fault as fault:
                    if fault.code is not StatusCode.UNAVAILABLE:
                        raise
                await asyncio.sleep(RETRY_SECONDS)

    def send(self, **kind: Any) -> None:
        if self._unsent is None:
            return
        headers: dict[str, str] = {}
        propagate.inject(headers)
        request = v1.AttachRequest(traceparent=headers.get("traceparent", ""), **kind)
        if self._unsent.full():
            log.warning("a request was dropped: the gateway is not keeping up")
        else:
            self._unsent.put_nowait(request)

    async def _call(self, gateway: v1.ComponentService) -> None:
        self._unsent = unsent = asyncio.Queue[v1.AttachRequest](MAX_UNSENT)
        answering: set[asyncio.Task[None]] = set()

        async def requests() -> AsyncIterator[v1.AttachRequest]:
            yield v1.AttachRequest(declaration=self._declaration)
            while True:
                yield await unsent.get()

        try:
            async with closing(gateway.attach(requests())) as responses:
                async for response in responses:
                    if response.HasField("attached"):
                        self._attached(response.attached.attachment_id)
                    elif response.HasField("question"):
                        task = asyncio.create_task(self._answer(response))
                        answering.add(task)
                        task.add_done_callback(answering.discard)
                    elif response.sequence:
                        await self._take(response)
        finally:
            self._unsent = None
            for task in answering:
                task.cancel()

    def _attached(self, attachment_id: str) -> None:
        if attachment_id != self._declaration.attachment_id:
            self._declaration.attachment_id, self._declaration.handled_sequence = attachment_id, 0
        log.info("attached to %s", self._pairing.address)

    async def _take(self, response: v1.AttachResponse) -> None:
        component, position = self._component, self._declaration
        if response.dropped > self._dropped:
            log.warning("the gateway has dropped %d deliveries", response.dropped)
        self._dropped = response.dropped
        with self._guarded(response):
            match response.WhichOneof("kind"):
                case "event":
                    await component.handle(response.event)
                case "picked":
                    picked = response.picked
                    await component.picked(picked.proposal, picked.conversation_id)
                case "action":
                    await component.act(response.action)
        position.handled_sequence = max(position.handled_sequence, response.sequence)
        self.send(acknowledged_sequence=response.sequence)

    async def _answer(self, response: v1.AttachResponse) -> None:
        question, component = response.question, self._component

        def answer(**kind: Any) -> None:
            self.send(answer=v1.QuestionAnswer(question_id=question.id, **kind))

        with self._guarded(response):
            if question.HasField("call"):
                return answer(result=await component.evaluate(question.call))
            if question.HasField("turn"):
                bid = component.replies(question.turn, question.conversation_id)
                async with closing(bid) as proposals:
                    async for proposal in proposals:
                        answer(proposal=proposal)
                        if not proposal.unfinished:
                            return None
            return answer()
        return answer()  # it has failed

    @contextmanager
    def _guarded(self, response: v1.AttachResponse) -> Iterator[None]:
        """Neither the span nor the log gets an exception's message, which may quote someone."""
        name = f"{self._component.name} {response.WhichOneof('kind')}"
        parent = propagate.extract({"traceparent": response.traceparent})
        with _tracer.start_as_current_span(name, parent) as span:
            try:
                yield
            except Exception as error:
                span.set_status(trace.StatusCode.ERROR, type(error).__name__)
                frames = "".join(traceback.format_tb(error.__traceback__))
                log.error("%s raised %s\n%s", name, type(error).__name__, frames)
