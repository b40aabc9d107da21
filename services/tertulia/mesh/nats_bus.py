"""The event bus across processes, on NATS JetStream.

Subscribers in this process get an event at once, and the others through the stream. So NATS adds
nothing to a turn's latency, and conversations go on while it is away.
"""

import asyncio
import logging
import ssl
import uuid
from collections import deque
from contextlib import suppress
from itertools import count, islice
from urllib.parse import urlsplit

import nats
from google.protobuf.message import DecodeError
from nats.aio.client import Client
from nats.aio.msg import Msg
from nats.js import JetStreamContext, api

from tertulia.mesh import telemetry
from tertulia.mesh.bus import Bus, BusSettings
from tertulia.mesh.registry import Registry
from tertulia_client import v1

KEPT_SECONDS = 30  # in memory only: the journal is the durable copy, and it alone knows consent
KEPT_BYTES = 64 * 2**20
MAX_UNSENT_EVENTS = 10_000
MAX_EVENT_BYTES = 2**20 - 1024  # NATS's limit, less the headers
BATCH = 128  # events on their way at once; fewer than a subscription holds
PATIENCE_SECONDS = 5
RETRY_SECONDS = 0.5
LABELS = {"queue": "nats"}

log = logging.getLogger(__name__)


class NatsBus(Bus):
    def __init__(self, registry: Registry, tls: ssl.SSLContext | None = None) -> None:
        super().__init__(registry)
        self.connected = asyncio.Event()
        self.dropped = 0
        self._settings = registry.config.section("bus", BusSettings)
        self._tls = tls
        self._stream = f"tertulia-{self._settings.site}"
        self._origin = uuid.uuid4().hex
        self._numbers = count(1)
        self._unsent: deque[tuple[int, str, bytes]] = deque()
        self._wake = asyncio.Event()
        self._received: dict[str, int] = {}  # the last number from each origin
        self._since_yield = 0

    async def __aenter__(self) -> NatsBus:
        self._task = asyncio.create_task(self._stay_connected())
        return self

    async def __aexit__(self, *error: object) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(1):
                while self._unsent and self.connected.is_set():
                    await asyncio.sleep(0.01)
        self._task.cancel()
        await asyncio.wait([self._task])

    def publish(self, event: v1.Event) -> None:
        super().publish(event)
        data = event.SerializeToString()
        if len(data) > MAX_EVENT_BYTES:
            return self._drop()
        if len(self._unsent) == MAX_UNSENT_EVENTS:
            self._unsent.popleft()
            self._drop()
        self._unsent.append((next(self._numbers), event.conversation_id, data))
        return self._wake.set()

    def _drop(self) -> None:
        self.dropped += 1
        telemetry.queue_drops.add(1, LABELS)

    async def _stay_connected(self) -> None:
        warned = False
        while not self._task.cancelling():  # nats-py turns some cancellations into errors
            client = Client()
            try:
                await self._send(client, await self._connect(client))
            except (OSError, TimeoutError, nats.errors.Error) as error:
                if not self._task.cancelling():
                    if self.connected.is_set() or not warned:
                        host = urlsplit(self._settings.nats).netloc.rpartition("@")[2]
                        log.warning("NATS at %s is away, and is being retried: %r", host, error)
                    warned = True
                    self.connected.clear()
                    await asyncio.sleep(RETRY_SECONDS)
            finally:
                with suppress(Exception):  # it may never have connected
                    await asyncio.wait_for(client.close(), 1)

    async def _connect(self, client: Client) -> JetStreamContext:
        async def wake(*_: object) -> None:
            self._wake.set()

        # A restarted server has lost the stream, so each connection sets everything up afresh.
        await client.connect(
            self._settings.nats,
            tls=self._tls,
            allow_reconnect=False,
            max_reconnect_attempts=1,
            ping_interval=PATIENCE_SECONDS,
            closed_cb=wake,
            error_cb=wake,
        )
        stream = client.jetstream(timeout=PATIENCE_SECONDS)
        subjects = f"{self._stream}.*"
        await stream.add_stream(
            name=self._stream,
            subjects=[subjects],
            storage=api.StorageType.MEMORY,
            max_age=KEPT_SECONDS,
            max_bytes=KEPT_BYTES,
            duplicate_window=KEPT_SECONDS,
        )
        await stream.subscribe(subjects, stream=self._stream, cb=self._take, ordered_consumer=True)
        self.connected.set()
        return stream

    async def _send(self, client: Client, stream: JetStreamContext) -> None:
        """An event stays in hand until the stream has it. One that is sent twice is kept once."""
        while not client.is_closed:
            self._wake.clear()
            if not (batch := list(islice(self._unsent, BATCH))):
                await self._wake.wait()
                continue
            async with asyncio.timeout(PATIENCE_SECONDS):
                receipts = [
                    await stream.publish_async(
                        f"{self._stream}.{conversation}",
                        data,
                        headers={api.Header.MSG_ID.value: f"{self._origin}.{number}"},
                    )
                    for number, conversation, data in batch
                ]
                await asyncio.gather(*receipts)
            while self._unsent and self._unsent[0][0] <= batch[-1][0]:
                self._unsent.popleft()
        raise nats.errors.ConnectionClosedError

    async def _take(self, message: Msg) -> None:
        """Each connection reads the stream from its start, so what was seen before is skipped."""
        origin, _, number = (message.headers or {}).get(api.Header.MSG_ID.value, "").partition(".")
        if origin == self._origin or not number.isdecimal():
            return
        if int(number) <= self._received.get(origin, 0):
            return
        self._received[origin] = int(number)
        with suppress(DecodeError):
            super().publish(v1.Event.FromString(message.data))
        self._since_yield = (self._since_yield + 1) % (BATCH // 2)
        if not self._since_yield:
            await asyncio.sleep(0)  # or a backlog would overflow the subscribers
