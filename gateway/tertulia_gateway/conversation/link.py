"""The numbered messages between a device and its conversation, across one call after another."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator, Callable
from typing import Any

from grpc import StatusCode

from tertulia.mesh import telemetry
from tertulia_client import v1
from tertulia_client.rpc import Fault
from tertulia_gateway.settings import Limits

# Beyond these, gRPC's flow control holds the device back.
MAX_WAITING_REQUESTS = 2000
MAX_WAITING_BYTES = 4 * 2**20
MAX_KEPT_RESPONSES = 256  # for a device that is slow, or that comes back after a cut
BURST_SECONDS = 5
ACKNOWLEDGE_EVERY = 64  # requests, when no other response carries the acknowledgement
TOKEN_CHECK_SECONDS = 0.5


class Link:
    def __init__(self, device: str, authorized: Callable[[], bool], limits: Limits) -> None:
        self.device = device
        self.failure: Fault | None = None
        self.finished = False  # the device has nothing more to send, or has stayed away
        self.draining = False  # it is to move to another gateway once its turn is over
        self.wake = asyncio.Event()  # there is something for the actor to look at
        self._authorized = authorized
        self._limits = limits
        self.arrived_at = 0.0  # of the request that was taken last
        self._requests: deque[tuple[float, v1.ConverseRequest]] = deque()
        self._waiting_bytes = 0
        self._taken = asyncio.Event()
        self._received: int | None = None
        self._acknowledged = self._announced = self._sequence = 0
        self._responses: deque[v1.ConverseResponse] = deque(maxlen=MAX_KEPT_RESPONSES)
        self._changed = asyncio.Event()
        self._closed = self._requests_ended = False
        self._call: object | None = None
        self._reader: asyncio.Task[None] | None = None
        self._giving_up: asyncio.TimerHandle | None = None

    # The actor's side

    def open(self, committed_sequence: int) -> None:
        self._received = self._acknowledged = self._announced = committed_sequence
        self._notify()

    @property
    def backlog(self) -> int:
        return len(self._requests)

    def take(self) -> v1.ConverseRequest | None:
        if not self._requests:
            return None
        self.arrived_at, request = self._requests.popleft()
        self._waiting_bytes -= request.ByteSize()
        self._taken.set()
        return request

    def send(self, **kind: Any) -> None:
        self._sequence += 1
        self._announced = self._acknowledged
        self._responses.append(
            v1.ConverseResponse(
                sequence=self._sequence, acknowledged_sequence=self._acknowledged, **kind
            )
        )
        self._notify()

    def acknowledge(self, sequence: int) -> None:
        self._acknowledged = max(self._acknowledged, sequence)
        if self._acknowledged - self._announced >= ACKNOWLEDGE_EVERY:
            self.send()

    def fail(self, fault: Fault) -> None:
        self.failure = self.failure or fault
        self.wake.set()

    @property
    def suspended(self) -> bool:
        """Whether it has failed in a way that lets the device resume."""
        return self.failure is not None and self.failure.code is StatusCode.UNAVAILABLE

    def close(self) -> None:
        """The call ends once it has sent what is left."""
        if not self.suspended:
            code = self.failure.code if self.failure else StatusCode.OK
            self.send(closed=v1.Closed(code=code.value[0], reason=str(self.failure or "")))
        self._closed = True
        if self._giving_up:
            self._giving_up.cancel()
        self._notify()

    # The device's side

    @property
    def attached(self) -> bool:
        return self._call is not None

    async def attach(
        self, requests: AsyncIterator[v1.ConverseRequest], opening: v1.Open, continued: bool
    ) -> AsyncIterator[v1.ConverseResponse]:
        """Serves one call, which takes over from any earlier one."""
        self._detach()
        self._call = call = object()
        sent = min(opening.received_sequence, self._sequence) if continued else 0
        opened = False
        try:
            while self._call is call:
                if not opened and self._received is not None:
                    opened = True
                    self._reader = asyncio.create_task(self._read(requests))
                    start = v1.Opened(received_sequence=self._received, continued=continued)
                    yield v1.ConverseResponse(opened=start)
                elif opened and (unsent := self._sequence - sent):
                    if (lost := unsent - len(self._responses)) > 0:
                        telemetry.queue_drops.add(lost, {"queue": "responses"})
                    response = self._responses[-min(unsent, len(self._responses))]
                    sent = response.sequence
                    yield response
                elif self._closed:
                    if self.failure:
                        raise self.failure
                    return
                elif self._requests_ended and not self.finished:
                    self._finish()
                else:
                    await self._changed.wait()
            raise Fault(StatusCode.ABORTED, "a newer call has taken over this conversation")
        finally:
            if self._call is call:
                self._detach()
                if not self._closed:
                    loop = asyncio.get_running_loop()
                    self._giving_up = loop.call_later(self._limits.resume_seconds, self._finish)

    def _detach(self) -> None:
        self._call, self._requests_ended = None, False
        for pending in (self._reader, self._giving_up):
            if pending:
                pending.cancel()
        self._notify()

    async def _read(self, requests: AsyncIterator[v1.ConverseRequest]) -> None:
        rate = self._limits.requests_a_second
        due = checked = time.monotonic()  # `due`: when the requests so far would fit the rate
        async for request in requests:
            now = time.monotonic()
            due = max(due, now) + 1 / rate
            if due - now > BURST_SECONDS:
                limit = f"a conversation takes at most {rate:g} requests a second"
                return self.fail(Fault(StatusCode.RESOURCE_EXHAUSTED, limit))
            if now - checked > TOKEN_CHECK_SECONDS or not request.HasField("audio"):
                checked = now
                if not self._authorized():
                    return self.fail(Fault(StatusCode.UNAUTHENTICATED, "the token was revoked"))
            if not request.sequence:
                return self.fail(Fault(StatusCode.INVALID_ARGUMENT, "a request needs a sequence"))
            if request.sequence > (self._received or 0):
                self._requests.append((now, request))
                self._waiting_bytes += request.ByteSize()
                self._received = request.sequence
                self.wake.set()
            while (
                len(self._requests) >= MAX_WAITING_REQUESTS
                or self._waiting_bytes >= MAX_WAITING_BYTES
            ):
                self._taken.clear()
                await self._taken.wait()
        # gRPC ends the requests of a broken call just as it does those of a finished one.
        # Only on a finished one can this empty response still be sent.
        self._requests_ended = True
        return self.send()

    def _finish(self) -> None:
        self.finished = True
        self.wake.set()

    def _notify(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()
