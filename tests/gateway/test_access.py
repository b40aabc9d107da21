import asyncio
from dataclasses import replace

import grpc
import pytest
from grpc import StatusCode
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection_pb2, reflection_pb2_grpc

from tertulia_client import v1
from tertulia_client.conversation import Conversation
from tertulia_client.pairing import Pairing
from tertulia_client.recordings import MICROPHONE
from tertulia_client.rpc import Fault, Remote
from tests.harness import Mesh, files_holding, rows


async def status(work):
    try:
        await work
    except Fault as fault:
        return fault.code
    return StatusCode.OK


async def greet(pairing, **options):
    async with (
        Remote(pairing) as remote,
        Conversation(remote, output=v1.OUTPUT_TEXT, **options) as conversation,
    ):
        await conversation.ask(program="(Greet)")


async def pair(mesh, name, role=v1.ROLE_DEVICE):
    request = v1.AddDeviceRequest(device=v1.Device(name=name, role=role))
    return replace(
        mesh.server.pairing, token=(await mesh.service(v1.DeviceService).add_device(request)).token
    )


@pytest.mark.parametrize("token", ["", "wrong"])
async def test_a_token_is_needed_even_on_loopback(mesh, token):
    pairing = replace(mesh.server.pairing, token=token)
    assert await status(greet(pairing)) is StatusCode.UNAUTHENTICATED


async def test_a_device_may_only_converse(mesh):
    pairing = await pair(mesh, "pepper")
    assert await status(greet(pairing)) is StatusCode.OK
    assert await status(greet(pairing, topics=["turn"])) is StatusCode.PERMISSION_DENIED
    async with Remote(pairing) as remote:
        calls = [
            remote.service(v1.DeviceService).list_devices(v1.ListDevicesRequest()),
            remote.service(v1.ParsingService).parse(v1.ParseRequest(text="Hello")),
            anext(remote.service(v1.RecordingService).list_scenarios(v1.ListScenariosRequest())),
        ]
        assert {await status(call) for call in calls} == {StatusCode.PERMISSION_DENIED}
    assert not files_holding(mesh.data, pairing.token)


async def test_a_conversation_is_its_devices(mesh):
    async with mesh.conversation() as conversation:
        intruding = greet(await pair(mesh, "pepper"), conversation_id=conversation.id)
        assert await status(intruding) is StatusCode.PERMISSION_DENIED


async def test_revoking_ends_an_open_conversation(mesh):
    async with Remote(await pair(mesh, "pepper")) as remote:
        with pytest.raises(Fault, match="revoked"):
            async with Conversation(remote, output=v1.OUTPUT_TEXT) as conversation:
                request = v1.RevokeDeviceRequest(name="pepper")
                await mesh.service(v1.DeviceService).revoke_device(request)
                await conversation.ask(program="(Greet)")


async def test_any_other_address_gets_tls_and_one_step_pairs_a_robot(tmp_path):
    async with Mesh(tmp_path / "site", "0.0.0.0:0") as mesh:
        mesh.server.announce()
        address = f"127.0.0.1:{mesh.server.pairing.address.rpartition(':')[2]}"
        command = ("devices", "add", "pepper", "--address", address, "--data", mesh.data)
        [printed] = await asyncio.to_thread(rows, *command)
        assert await status(greet(Pairing(**printed))) is StatusCode.OK
        assert await status(greet(Pairing(address, printed["token"]))) is StatusCode.UNAVAILABLE


async def test_health_is_open_and_reflection_needs_a_token(mesh):
    async with grpc.aio.insecure_channel(mesh.server.pairing.address) as channel:
        request = health_pb2.HealthCheckRequest(service="tertulia.v1.GatewayService")
        health = await health_pb2_grpc.HealthStub(channel).Check(request)
        assert health.status == health.SERVING
        reflect = reflection_pb2_grpc.ServerReflectionStub(channel).ServerReflectionInfo
        listing = [reflection_pb2.ServerReflectionRequest(list_services="")]
        token = [("authorization", f"Bearer {(mesh.data / 'token').read_text()}")]
        [listed] = [response async for response in reflect(iter(listing), metadata=token)]
        names = {service.name for service in listed.list_services_response.service}
        assert {"tertulia.v1.GatewayService", "tertulia.v1.RecognitionService"} <= names
        assert await reflect(iter(listing)).code() is StatusCode.UNAUTHENTICATED


async def test_past_its_capacity_the_gateway_refuses_new_conversations_and_serves_the_rest(
    start_mesh,
):
    mesh = await start_mesh(limits={"conversations": 1})
    async with mesh.conversation() as conversation:
        assert await status(greet(mesh.server.pairing)) is StatusCode.RESOURCE_EXHAUSTED
        assert (await conversation.ask(program="(Greet)")).reply.text
    assert await status(greet(mesh.server.pairing)) is StatusCode.OK


@pytest.mark.parametrize(
    ("requests", "cause"),
    [
        ([{"text": "a" * 2001}], "at most 2000 characters"),
        ([{"audio": bytes(5 * 2**20)}], "at most 4 MiB"),
        ([{"played": v1.Played()}] * 200, "at most 10 requests a second"),
        ([{"image": v1.Image(data=b"not a picture")}], "JPEG or PNG"),
        ([{"open": v1.Open()}], "after the first"),
    ],
)
async def test_bad_input_gets_a_clear_status(start_mesh, requests, cause):
    mesh = await start_mesh(limits={"requests_a_second": 10})
    with pytest.raises(Fault, match=cause):
        async with mesh.conversation(microphone=MICROPHONE) as conversation:
            for request in requests:
                await conversation.send(**request)
            await conversation.ask(program="(Greet)")


@pytest.mark.parametrize("opening", [{"zone": "../../etc/passwd"}, {"conversation_id": "../x"}])
async def test_a_bad_opening_is_refused(mesh, opening):
    assert await status(greet(mesh.server.pairing, **opening)) is StatusCode.INVALID_ARGUMENT
