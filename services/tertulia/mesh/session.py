"""What all parts of one conversation share: its clock, its place on the bus, and its tasks."""

import asyncio
import time
from collections.abc import Callable, Collection, Coroutine
from contextlib import ExitStack
from datetime import datetime, timedelta
from typing import Any

from tertulia.mesh import telemetry
from tertulia.mesh.bus import Bus, Subscription
from tertulia.mesh.events import instant, new_event
from tertulia.mesh.registry import Registry
from tertulia_client import v1


class Session:
    def __init__(self, registry: Registry, scenario: v1.Scenario) -> None:
        self.registry = registry
        self.scenario = scenario
        self.id = scenario.id
        self.epoch = 0  # from the store, which refuses this gateway once another has a later one
        self._bus = registry.get(Bus)
        self._opened = time.monotonic()
        self._tasks: set[asyncio.Task[Any]] = set()
        self._subscriptions = ExitStack()

    def now(self) -> datetime:
        elapsed = timedelta(seconds=time.monotonic() - self._opened)
        return instant(self.scenario.ruler.start) + elapsed

    def signal(self, signal_id: str, start: datetime, end: datetime, **content: Any) -> v1.Signal:
        ruler = v1.TemporalRuler(container_id=self.id, start=start, end=end)
        return v1.Signal(id=signal_id, time=ruler, **content)

    def publish(self, source: str, **fields: Any) -> v1.Event:
        """Makes an event from its fields, and puts it on the bus."""
        event = new_event(self.id, self.now(), source, **fields)
        self._bus.publish(event)
        return event

    def subscribe(self, name: str, topics: Collection[str]) -> Subscription:
        return self._subscriptions.enter_context(self._bus.subscribe(self.id, name, topics))

    def spawn[T](self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """Starts a task that ends with the conversation, and whose failure is logged."""
        task = asyncio.create_task(work, name=getattr(work, "__qualname__", None))
        self._tasks.add(task)
        task.add_done_callback(self._finished)
        return task

    def on_close(self, cleanup: Callable[[], object]) -> None:
        self._subscriptions.callback(cleanup)

    async def close(self) -> None:
        while self._tasks:
            for task in self._tasks:
                task.cancel()
            await asyncio.wait(self._tasks)
        self._subscriptions.close()

    def _finished(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            telemetry.log_failure(task.get_name(), error)
