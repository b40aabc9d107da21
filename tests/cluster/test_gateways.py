"""Two gateways on one store."""

import asyncio
from dataclasses import replace

import pytest
from grpc import StatusCode

from tertulia_client import v1
from tertulia_client.conversation import Conversation
from tertulia_client.recordings import MICROPHONE
from tertulia_client.rpc import Fault, Remote
from tests.cable import Cable
from tests.servers import dead_end

OPTIONS = {"output": v1.OUTPUT_TEXT, "consent_given": True}


def tell(thing):
    return f'(Yield (Tell (Claim (Speaker) "like" (Thing "{thing}"))))'


@pytest.fixture
def nowhere():
    with dead_end() as address:
        yield address


@pytest.fixture
async def site(start_mesh, nowhere):
    store = await start_mesh(parts={"store"})
    # Programs skip the parser, so nothing need be at its address.
    services = {"store": store.server.pairing.address, "parser": nowhere}
    return store, *[await start_mesh(parts={"gateway"}, services=services) for _ in range(2)]


def through(gateway, *addresses):
    return Remote(replace(gateway.server.pairing, address=",".join(addresses)))


async def programs(store, conversation):
    return [e.turn.program for e in await store.events(conversation.id) if e.HasField("turn")]


async def test_a_conversation_moves_away_and_back_and_the_old_gateway_cannot_end_it(site, nowhere):
    store, first, second = site
    async with (
        Cable(first.server.pairing.address) as one,
        Cable(second.server.pairing.address) as two,
        through(first, nowhere, one.address, two.address) as remote,
        Conversation(remote, "Ann", **OPTIONS) as conversation,
    ):
        await conversation.ask(program=tell("tea"))
        one.target = nowhere
        one.cut()
        await conversation.ask(program=tell("jazz"))
        assert remote.address == two.address
        one.target, two.target = first.server.pairing.address, nowhere
        two.cut()
        await conversation.ask(program=tell("rain"))
        assert remote.address == one.address
        await second.stop()
        await conversation.ask(program=tell("snow"))
    assert await programs(store, conversation) == [*map(tell, ["tea", "jazz", "rain", "snow"])]


async def test_the_store_refuses_an_old_epoch_and_another_device(start_mesh):
    store = await start_mesh(parts={"store"})
    executor, scenario = store.service(v1.ExecutionService), v1.Scenario(id="c")
    old, new = [(await executor.begin(v1.BeginRequest(scenario=scenario))).epoch for _ in range(2)]
    commit = v1.CommitRequest(conversation_id="c", turn={"signal": {"id": "t"}}, epoch=old)
    with pytest.raises(Fault, match="another gateway"):
        await executor.commit(commit)
    with pytest.raises(Fault, match="another gateway"):
        await executor.begin(v1.BeginRequest(scenario=scenario, epoch=old))
    await executor.end(v1.EndRequest(scenario=scenario, epoch=old))
    commit.epoch = new
    assert not (await executor.commit(commit)).duplicate
    scenario.context.device = "other"
    with pytest.raises(Fault, match="another device's"):
        await executor.begin(v1.BeginRequest(scenario=scenario))


async def test_a_draining_gateway_finishes_the_turn_and_then_sends_the_device_on(site):
    store, first, second = site
    addresses = first.server.pairing.address, second.server.pairing.address
    async with (
        through(first, *addresses) as remote,
        Conversation(remote, "Ann", **OPTIONS) as conversation,
    ):
        await conversation.ask(program=tell("tea"))
        answer, _ = await asyncio.gather(
            conversation.ask(program=tell("jazz")), first.server.drain()
        )
        assert "jazz" in answer.turn.program
        await conversation.ask(program=tell("rain"))
        assert remote.address == addresses[1]
    assert await programs(store, conversation) == [*map(tell, ["tea", "jazz", "rain"])]


async def test_a_call_that_fails_stops_waiting_for_its_requests(start_mesh):
    mesh, stopped = await start_mesh(parts={"gateway"}), asyncio.Event()

    async def requests():
        try:
            yield v1.ConverseRequest(text="not an Open")
            await asyncio.Event().wait()
        finally:
            stopped.set()

    with pytest.raises(Fault, match="must be an Open"):
        await anext(mesh.service(v1.GatewayService).converse(requests()))
    await asyncio.wait_for(stopped.wait(), 30)


async def test_a_full_gateway_refuses_newcomers_and_serves_those_it_has(start_mesh):
    mesh = await start_mesh(limits={"spoken_conversations": 1})
    async with mesh.conversation(microphone=MICROPHONE) as held:
        with pytest.raises(Fault, match="at most 1 spoken") as refusal:
            await mesh.conversation(microphone=MICROPHONE).__aenter__()
        assert refusal.value.code is StatusCode.RESOURCE_EXHAUSTED
        async with mesh.conversation() as typed:
            for conversation in (held, typed):
                assert (await conversation.ask(program=tell("tea"))).reply.text
