import asyncio
from contextlib import AsyncExitStack

import nats
import pytest

from tertulia.mesh.bus import Bus
from tertulia.mesh.config import Config
from tertulia.mesh.nats_bus import NatsBus
from tertulia.mesh.registry import Registry
from tertulia_gateway.access.certificate import Certificate
from tests.buses import BusContract, event, take
from tests.cable import Cable
from tests.harness import files_holding
from tests.servers import Nats


@pytest.fixture
def server():
    with Nats() as server:
        yield server


@pytest.fixture
async def join(tmp_path):
    async with AsyncExitStack() as stack:

        async def join(url, site="site"):
            bus = NatsBus(Registry(Config(tmp_path, {"bus": {"nats": url, "site": site}})))
            await stack.enter_async_context(bus)
            await asyncio.wait_for(bus.connected.wait(), 60)
            return bus

        yield join


@pytest.fixture
async def buses(server, join):
    return await join(server.url), await join(server.url)


class TestOverNats(BusContract):
    pass


async def test_events_wait_in_order_for_a_server_that_was_killed(server, buses):
    sender, receiver = buses
    with receiver.subscribe("a", "x", ["t"]) as far, sender.subscribe("a", "x", ["t"]) as near:
        sender.publish(event(0))
        assert await take(far, 1) == [0]
        server.kill()
        for number in range(1, 50):
            sender.publish(event(number))
        assert await take(near, 50) == list(range(50))
        server.start()
        assert await take(far, 49) == list(range(1, 50))


async def test_cuts_lose_and_double_nothing(server, join):
    await join(server.url)
    async with Cable(f"127.0.0.1:{server.port}") as cable:
        sender, receiver = [await join(f"nats://{cable.address}") for _ in range(2)]
        with receiver.subscribe("a", "x", ["t"]) as events:
            for number in range(200):
                sender.publish(event(number))
                await asyncio.sleep(0.001 * (number % 3))
                if number % 50 == 25:
                    cable.cut()
                    await asyncio.sleep(0.7)
            assert await take(events, 200) == list(range(200))


async def test_sites_hear_nothing_of_each_other_and_huge_events_are_counted(server, join, buses):
    (sender, receiver), other = buses, await join(server.url, "other")
    huge = event(2)
    huge.other.value = bytes(2**20)
    with receiver.subscribe("a", "x", ["t"]) as events:
        other.publish(event(1))
        await asyncio.sleep(0.1)
        sender.publish(huge)
        sender.publish(event(3))
        assert (await take(events, 1), sender.dropped) == ([3], 1)


async def test_a_turn_reaches_another_process_and_no_disk(server, join, start_mesh):
    listener, mesh = await join(server.url), await start_mesh(bus={"nats": server.url})
    async with mesh.conversation() as conversation:
        with listener.subscribe(conversation.id, "x", ["turn"]) as turns:
            await conversation.ask(program='(Introduce "Zenobia")')
            assert "Zenobia" in (await anext(turns)).turn.program
    async with await nats.connect(server.url) as client:
        stream = await client.jetstream().stream_info("tertulia-site")
    assert (stream.config.storage, bool(stream.state.messages)) == ("memory", True)
    assert not files_holding(server.folder, "Zenobia")


async def test_mutual_tls_with_the_sites_certificate(registry, start_mesh):
    folder = registry.config.data
    folder.mkdir()
    registry.get(Certificate)
    pem, key = folder / "certificate.pem", folder / "key.pem"
    with Nats("--tlsverify", "--tlscert", pem, "--tlskey", key, "--tlscacert", pem) as server:
        tables = {"bus": {"nats": server.url}, "server": {"mutual_tls": True}}
        member = await start_mesh(folder, **tables)
        outsider = await start_mesh(folder.with_name("other"), **tables)
        await asyncio.wait_for(member.registry.get(Bus).connected.wait(), 60)
        await asyncio.sleep(1)
        assert not outsider.registry.get(Bus).connected.is_set()
