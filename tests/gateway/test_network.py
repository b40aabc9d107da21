"""Cut links, restarts, dropped calls and pings."""

import asyncio
import gc
from dataclasses import replace

import grpc
import psutil
import pytest

from tertulia_client import v1
from tertulia_client.conversation import Conversation
from tertulia_client.recordings import MICROPHONE
from tertulia_client.rpc import Remote, closing
from tertulia_client.v1.gateway_pb2_grpc import GatewayServiceStub
from tests.cable import Cable
from tests.harness import Mesh
from tests.speaking import answers, hear, pcm, silence, spoken, words


@pytest.fixture
async def cable(mesh):
    async with (
        Cable(mesh.server.pairing.address) as cable,
        Remote(replace(mesh.server.pairing, address=cable.address)) as cable.remote,
    ):
        yield cable


def over(cable, **options):
    return Conversation(cable.remote, "Ann", output=v1.OUTPUT_TEXT, consent_given=True, **options)


async def turns(mesh, conversation):
    return [e.turn.signal.text for e in await mesh.events(conversation.id) if e.HasField("turn")]


@pytest.mark.parametrize("restart", [False, True])
async def test_a_cut_in_mid_sentence_loses_and_doubles_nothing(mesh, start_mesh, cable, restart):
    audio = pcm(await spoken("My brother works in the garden."), silence(1.2))
    async with over(cable, microphone=MICROPHONE) as conversation:
        await conversation.ask("I like tea.")
        for start in range(0, 20480, 1024):
            await conversation.send(audio=audio[start : start + 1024])
        await asyncio.sleep(0.2)
        cable.flowing.clear()
        await conversation.send(audio=audio[20480:30720])
        await asyncio.sleep(0 if restart else 5)
        if restart:
            await mesh.stop()
            mesh = await start_mesh()
            cable.target = mesh.server.pairing.address
        cable.cut()
        [answer] = answers(await hear(conversation, audio[30720:]))
    assert words(answer) == "my brother works in the garden"
    assert await turns(mesh, conversation) == ["I like tea.", answer.turn.signal.text]


async def test_cuts_at_any_moment_give_each_answer_once(mesh, cable):
    texts = [f"I like number {n}." for n in range(12)]
    async with over(cable) as conversation:
        for n, text in enumerate(texts):
            asyncio.get_running_loop().call_later(n / 1000, cable.cut)
            assert (await conversation.ask(text)).turn.signal.text == text
    assert await turns(mesh, conversation) == texts


async def test_a_request_that_is_sent_again_after_a_restart_changes_nothing(tmp_path):
    async def requests():
        opening = v1.Open(conversation_id="again", output=v1.OUTPUT_TEXT, consent_given=True)
        yield v1.ConverseRequest(open=opening)
        yield v1.ConverseRequest(sequence=1, speaker="Ann", text="I like tea.")

    for expected in (1, 0):
        async with Mesh(tmp_path) as mesh:
            responses = [r async for r in mesh.service(v1.GatewayService).converse(requests())]
            assert len(answers(responses)) == expected
            assert sum(event.HasField("turn") for event in await mesh.events("again")) == 1


async def test_dropped_calls_and_closed_channels_leave_nothing_behind(start_mesh):
    mesh = await start_mesh(limits={"resume_seconds": 0.1})

    async def requests(name):
        yield v1.ConverseRequest(open=v1.Open(conversation_id=name, output=v1.OUTPUT_TEXT))
        await asyncio.Event().wait()

    async def read_one_and_leave(remote, name):
        async with closing(remote.service(v1.GatewayService).converse(requests(name))) as call:
            assert (await anext(call)).HasField("opened")

    async def burst(number):
        async with Remote(mesh.server.pairing) as remote:
            await asyncio.gather(*(read_one_and_leave(remote, f"{number}-{n}") for n in range(20)))

    def held():
        gc.collect()
        return len(asyncio.all_tasks()), len(psutil.Process().net_connections("tcp"))

    async with mesh.conversation() as conversation:
        await conversation.ask(program="(Greet)")
    tasks, sockets = held()
    for number in range(10):
        await burst(number)
    async with asyncio.timeout(30):
        while (now := held())[0] > tasks or now[1] > sockets:
            await asyncio.sleep(0.3)
    assert now[0] <= tasks


async def test_a_silent_stream_survives_a_client_that_pings_every_second(mesh):
    pings = [("grpc.keepalive_time_ms", 1000), ("grpc.http2.max_pings_without_data", 0)]
    async with grpc.aio.insecure_channel(mesh.server.pairing.address, pings) as channel:
        token = [("authorization", f"Bearer {mesh.server.pairing.token}")]
        call = GatewayServiceStub(channel).Converse(metadata=token)
        await call.write(
            v1.ConverseRequest(open=v1.Open(conversation_id="a", output=v1.OUTPUT_TEXT))
        )
        await call.read()
        await asyncio.sleep(5)
        await call.write(v1.ConverseRequest(sequence=1, program="(Greet)"))
        assert (await call.read()).answer.reply.text
        call.cancel()
