"""One conversation with the agent, which outlives cuts in the network."""

import asyncio
import time
import uuid
from collections import deque
from collections.abc import AsyncIterator
from contextlib import suppress
from itertools import count
from typing import Any

from grpc import StatusCode
from opentelemetry import propagate, trace

from tertulia_client import opus, v1
from tertulia_client.rpc import MAX_MESSAGE_BYTES, TRY_ELSEWHERE, Fault, Remote, closing

MAX_UNACKNOWLEDGED = 10_000  # requests; sending waits beyond this
MAX_UNREAD = 1_000  # responses; receiving waits beyond this
RETRY_SECONDS = 0.2

_tracer = trace.get_tracer("tertulia_client")


class Conversation:
    """Send with `ask` or `send`, and iterate for the responses. Keywords are fields of `Open`.

    async with Conversation(remote, speaker="Ann", output=v1.OUTPUT_TEXT) as conversation:
        answer = await conversation.ask("Where does my sister live?")
    """

    def __init__(
        self, remote: Remote, speaker: str = "", patience: float = 60, **options: Any
    ) -> None:
        self.speaker = speaker
        self._gateway = remote.service(v1.GatewayService)
        self._gateways = len(remote.addresses)
        self._open = v1.Open(**options)
        self.id = self._open.conversation_id = self._open.conversation_id or str(uuid.uuid4())
        self._patience = patience  # seconds to keep reconnecting for
        self._sequence = 0
        self._unacknowledged: deque[v1.ConverseRequest] = deque()
        self._unread: deque[v1.ConverseResponse] = deque()
        self._changed = asyncio.Condition()
        self._opened = self._finishing = self._over = False
        self._failure: Fault | None = None
        self._turn: trace.Span | None = None
        if self._open.compressed:
            microphone = self._open.microphone
            rate = microphone.sample_rate or opus.SPEECH_RATE
            self._encoder = opus.Encoder(rate, microphone.channels or 1)
            self._decoder = opus.Decoder(opus.SPEECH_RATE)

    async def __aenter__(self) -> Conversation:
        self._task = asyncio.create_task(self._stay_connected())
        try:
            async with self._changed:
                await self._changed.wait_for(lambda: self._opened or self._over)
        except BaseException:
            self._task.cancel()
            raise
        if self._failure:
            raise self._failure
        return self

    async def __aexit__(self, kind: type[BaseException] | None, *error: object) -> None:
        try:
            if kind is None:
                await self.finish()
                async for _ in self:
                    pass
        finally:
            self._task.cancel()
            with suppress(asyncio.CancelledError):
                await self._task
            self._end_turn()

    @property
    def over(self) -> bool:
        """Whether the conversation has ended, as it does after a goodbye."""
        return self._over

    @property
    def sequence(self) -> int:
        """That of the latest request."""
        return self._sequence

    async def __aiter__(self) -> AsyncIterator[v1.ConverseResponse]:
        """The responses in order, each once, until the conversation ends. For one reader."""
        while True:
            async with self._changed:
                await self._changed.wait_for(lambda: self._unread or self._over)
                if not self._unread:
                    break
                response = self._unread.popleft()
                self._changed.notify_all()
            yield response
        if self._failure:
            raise self._failure

    async def send(self, **kind: Any) -> int:
        """Sends `audio`, `text`, `image` or another kind of request. Gives its sequence."""
        request = v1.ConverseRequest(speaker=self.speaker, **kind)
        if self._open.compressed and request.HasField("audio"):
            request.audio = self._encoder.encode(request.audio)
        if request.ByteSize() > MAX_MESSAGE_BYTES - 100:
            limit = f"a message holds at most {MAX_MESSAGE_BYTES // 2**20} MiB"
            raise Fault(StatusCode.RESOURCE_EXHAUSTED, limit)
        if request.WhichOneof("kind") in ("audio", "text", "program", "talking"):
            request.traceparent = self._traceparent()
        async with self._changed:
            await self._changed.wait_for(
                lambda: len(self._unacknowledged) < MAX_UNACKNOWLEDGED or self._over
            )
            if self._failure:
                raise self._failure
            self._sequence = request.sequence = self._sequence + 1
            self._unacknowledged.append(request)
            self._changed.notify_all()
        return request.sequence

    async def settling(self) -> AsyncIterator[v1.ConverseResponse]:
        """The responses until all that was sent so far has been answered."""
        sequence = await self.send(settle=v1.Settle())
        async for response in self:
            if response.settled.sequence == sequence:
                return
            yield response

    async def ask(self, text: str = "", *, program: str = "") -> v1.Answer:
        """Takes one typed turn, and gives its answer."""
        await self.send(**({"program": program} if program else {"text": text}))
        answers = [each.answer async for each in self.settling() if each.answer.HasField("turn")]
        if not answers:
            raise Fault(StatusCode.ABORTED, "the conversation ended without an answer")
        return answers[-1]

    async def finish(self) -> None:
        """Sends nothing more. The conversation ends once its last turn has been answered."""
        async with self._changed:
            self._finishing = True
            self._changed.notify_all()

    async def _stay_connected(self) -> None:
        try:
            for attempt in count(1):
                try:
                    return await self._call()
                except Fault as fault:
                    if self._opened:
                        hopeful = time.monotonic() - self._heard <= self._patience
                    else:
                        hopeful = attempt < self._gateways
                    if fault.code not in TRY_ELSEWHERE or not hopeful:
                        self._failure = fault
                        return None
                if attempt % self._gateways == 0:
                    await asyncio.sleep(RETRY_SECONDS)
        finally:
            async with self._changed:
                self._over = True
                self._changed.notify_all()

    async def _call(self) -> None:
        received: asyncio.Future[int] = asyncio.get_running_loop().create_future()
        connected = False
        try:
            async with closing(self._gateway.converse(self._requests(received))) as responses:
                async for response in responses:
                    if response.HasField("opened"):
                        self._resume(response.opened)
                        received.set_result(response.opened.received_sequence)
                        connected = True
                    await self._receive(response)
                    if response.HasField("closed"):
                        return
        finally:
            received.cancel()
            if connected:
                self._heard = time.monotonic()

    def _resume(self, opened: v1.Opened) -> None:
        if not self._opened:  # an earlier process may have held this conversation
            self._sequence = opened.received_sequence
        if not opened.continued:
            self._open.received_sequence = 0
        self._opened = True

    async def _requests(self, received: asyncio.Future[int]) -> AsyncIterator[v1.ConverseRequest]:
        yield v1.ConverseRequest(open=self._open)
        sent = await received
        while True:
            async with self._changed:
                # A new gateway may ask for requests that the old one had done with.
                while (unsent := min(self._sequence - sent, len(self._unacknowledged))) <= 0:
                    if self._finishing:
                        return
                    await self._changed.wait()
                request = self._unacknowledged[-unsent]
            yield request
            sent = request.sequence

    async def _receive(self, response: v1.ConverseResponse) -> None:
        async with self._changed:
            waiting = self._unacknowledged
            while waiting and waiting[0].sequence <= response.acknowledged_sequence:
                waiting.popleft()
            if response.sequence > self._open.received_sequence:
                await self._changed.wait_for(lambda: len(self._unread) < MAX_UNREAD)
                self._open.received_sequence = response.sequence
                if self._open.compressed and response.HasField("speech"):
                    response.speech.pcm = self._decoder.decode(response.speech.pcm)
                self._unread.append(response)
                if response.HasField("closed"):
                    self._over = True
                    self._failure = _failure(response.closed)
            self._changed.notify_all()
        if response.answer.HasField("turn"):
            self._end_turn()

    def _traceparent(self) -> str:
        """Each turn is a trace of its own, from the first request after the last answer."""
        if self._turn is None:
            self._turn = _tracer.start_span("client.turn", kind=trace.SpanKind.CLIENT)
            self._headers: dict[str, str] = {}
            propagate.inject(self._headers, trace.set_span_in_context(self._turn))
        return self._headers.get("traceparent", "")

    def _end_turn(self) -> None:
        if self._turn:
            self._turn.end()
            self._turn = None


def _failure(closed: v1.Closed) -> Fault | None:
    code = next(code for code in StatusCode if code.value[0] == closed.code)
    return Fault(code, closed.reason) if closed.code else None
