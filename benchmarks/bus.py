"""Events a second from one bus to another through a real NATS server, with their order checked.

python -m benchmarks.bus
"""

import asyncio
import json
import statistics
import time
from contextlib import ExitStack
from pathlib import Path

from tertulia.mesh.bus import Subscription
from tertulia.mesh.config import Config
from tertulia.mesh.nats_bus import NatsBus
from tertulia.mesh.registry import Registry
from tertulia_client import v1
from tests.servers import Nats

CONVERSATIONS = 20
EVENTS = 30_000
IN_FLIGHT = 1000


def event(number: int) -> v1.Event:
    conversation = str(number % CONVERSATIONS)
    return v1.Event(
        id=str(number), conversation_id=conversation, topic="t", other={"value": bytes(1000)}
    )


async def measure(url: str) -> dict[str, float]:
    registry = Registry(Config(Path(), {"bus": {"nats": url}}))
    room = asyncio.Semaphore(IN_FLIGHT)

    async def read(first: int, events: Subscription) -> None:
        for number in range(first, EVENTS, CONVERSATIONS):
            assert int((await anext(events)).id) == number, "out of order"
            room.release()

    async with NatsBus(registry) as sender, NatsBus(registry) as receiver:
        await asyncio.gather(sender.connected.wait(), receiver.connected.wait())
        with ExitStack() as stack:
            subscriptions = [
                stack.enter_context(receiver.subscribe(str(n), "benchmark", ["t"]))
                for n in range(CONVERSATIONS)
            ]
            started, cpu = time.perf_counter(), time.process_time()
            async with asyncio.timeout(120), asyncio.TaskGroup() as readers:
                for first, events in enumerate(subscriptions):
                    readers.create_task(read(first, events))
                for number in range(EVENTS):
                    await room.acquire()
                    sender.publish(event(number))
            rate = EVENTS / (time.perf_counter() - started)
            cpu = (time.process_time() - cpu) / EVENTS
            delays = []
            for _ in range(500):
                started = time.perf_counter()
                sender.publish(event(0))
                await anext(subscriptions[0])
                delays.append(time.perf_counter() - started)
    return {
        "events_a_second": round(rate),
        "cpu_us_an_event": round(cpu * 1e6),
        "single_event_p50_ms": round(statistics.median(delays) * 1000, 2),
    }


if __name__ == "__main__":
    with Nats() as server:
        print(json.dumps(asyncio.run(measure(server.url))))
