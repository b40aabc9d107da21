"""The event bus, in process."""

import asyncio
from collections import defaultdict, deque
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from pydantic import Field

from tertulia.mesh import telemetry
from tertulia.mesh.config import Section
from tertulia.mesh.registry import Registry
from tertulia_client import v1

MAX_WAITING_EVENTS = 256


class BusSettings(Section):
    nats: str = Field(default="", pattern=r"^$|^(nats|tls)://")  # empty keeps the bus in process
    site: str = Field(default="site", pattern=r"^[A-Za-z0-9_-]{1,64}$")  # if sites share a NATS


class Subscription:
    """Events in order. A reader that falls behind loses the oldest, and they are counted."""

    def __init__(self, name: str, topics: Collection[str]) -> None:
        self.topics = topics
        self.dropped = 0
        self.drained = asyncio.Event()  # its reader has dealt with everything so far
        self._labels = {"queue": name}
        self._events: deque[v1.Event] = deque()
        self._arrived = asyncio.Event()

    def deliver(self, event: v1.Event) -> None:
        if len(self._events) == MAX_WAITING_EVENTS:
            self._take()
            self.dropped += 1
            telemetry.queue_drops.add(1, self._labels)
        self._events.append(event)
        self.drained.clear()
        telemetry.queue_depth.add(1, self._labels)
        self._arrived.set()

    def __aiter__(self) -> Subscription:
        return self

    async def __anext__(self) -> v1.Event:
        while not self._events:
            self.drained.set()
            if not self.topics:
                raise StopAsyncIteration
            self._arrived.clear()
            await self._arrived.wait()
        return self._take()

    def end(self) -> None:
        """Takes no more events. The reader stops after those that are waiting."""
        self.topics = ()
        self._arrived.set()

    def close(self) -> None:
        while self._events:
            self._take()

    def _take(self) -> v1.Event:
        telemetry.queue_depth.add(-1, self._labels)
        return self._events.popleft()


class Bus:
    def __init__(self, registry: Registry) -> None:
        self._subscriptions: defaultdict[str, list[Subscription]] = defaultdict(list)

    def publish(self, event: v1.Event) -> None:
        """Never waits for a subscriber. Each gets a copy, which it is free to change."""
        for subscription in self._subscriptions.get(event.conversation_id, ()):
            if event.topic in subscription.topics:
                subscription.deliver(v1.Event.FromString(event.SerializeToString()))

    @contextmanager
    def subscribe(
        self, conversation_id: str, name: str, topics: Collection[str]
    ) -> Iterator[Subscription]:
        subscription = Subscription(name, topics)
        self._subscriptions[conversation_id].append(subscription)
        try:
            yield subscription
        finally:
            subscription.close()
            self._subscriptions[conversation_id].remove(subscription)
            if not self._subscriptions[conversation_id]:
                del self._subscriptions[conversation_id]
