"""What every bus must do. The `buses` fixture gives one to publish on and one to subscribe to."""

import asyncio

from tertulia.mesh.bus import MAX_WAITING_EVENTS
from tertulia_client import v1


def event(number, conversation="a", topic="t"):
    return v1.Event(id=str(number), conversation_id=conversation, topic=topic)


async def take(subscription, count):
    async with asyncio.timeout(60):
        return [int((await anext(subscription)).id) for _ in range(count)]


class BusContract:
    async def test_events_keep_their_order_within_each_conversation(self, buses):
        sender, receiver = buses
        with receiver.subscribe("a", "x", ["t"]) as a, receiver.subscribe("b", "x", ["t"]) as b:
            for number in range(400):
                sender.publish(event(number, "ab"[number % 2]))
            assert await take(a, 200) == list(range(0, 400, 2))
            assert await take(b, 200) == list(range(1, 400, 2))

    async def test_each_subscriber_gets_its_own_copy_of_its_own_topics(self, buses):
        sender, receiver = buses
        with (
            receiver.subscribe("a", "one", ["t"]) as one,
            receiver.subscribe("a", "both", ["t", "u.*>"]) as both,
        ):
            sender.publish(event(1, topic="u.*>"))
            sender.publish(event(2))
            (await anext(one)).id = "0"
            assert await take(both, 2) == [1, 2]

    async def test_a_slow_reader_loses_the_oldest_events_and_they_are_counted(self, buses):
        sender, receiver = buses
        count = MAX_WAITING_EVENTS + 10
        with receiver.subscribe("a", "x", ["t"]) as slow, receiver.subscribe("a", "x", ["u"]) as u:
            for number in range(count):
                sender.publish(event(number))
            sender.publish(event(count, topic="u"))
            await take(u, 1)
            slow.end()
            assert [int(each.id) async for each in slow] == list(range(10, count))
            assert (slow.dropped, u.dropped) == (10, 0)
