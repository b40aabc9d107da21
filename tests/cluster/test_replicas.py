"""Services by address: replicas, deadlines, mutual TLS and probes."""

import asyncio
from collections import Counter
from dataclasses import replace

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from tertulia.parser.service import Parser
from tertulia.speech.synthesis.service import Synthesizer
from tertulia_client import v1
from tertulia_client.rpc import Fault, Remote, invalid
from tests.servers import free_port


class Named:
    """Stands in for a model, and answers with its replica's name."""

    def __init__(self, name):
        self.name, self.stalled = name, False

    async def parse(self, request):
        if request.text == "bad":
            raise invalid(self.name)
        if self.stalled:
            await asyncio.Event().wait()
        return v1.ParseResponse(program=self.name)

    async def synthesize(self, request):
        await self.parse(request)
        for _ in range(2):
            yield v1.SynthesizeResponse(audio=v1.Audio(pcm=self.name.encode()))


async def replica(start_mesh, name, **tables):
    mesh = await start_mesh(parts={"parser", "synthesis"}, **tables)
    mesh.model = Named(name)
    for kind in (Parser, Synthesizer):
        mesh.registry.provide(kind, lambda _: mesh.model)
    return mesh


async def caller(start_mesh, *replicas, **tables):
    addresses = [each.server.pairing.address for each in replicas]
    services = {"parser": addresses, "synthesis": addresses}
    return (await start_mesh(parts={"gateway"}, services=services, **tables)).registry


async def names(registry, count):
    parser = registry.get(v1.ParsingService)
    return Counter([(await parser.parse(v1.ParseRequest())).program for _ in range(count)])


async def test_calls_are_shared_and_outlive_a_replica(start_mesh):
    a, b = [await replica(start_mesh, name) for name in "ab"]
    registry = await caller(start_mesh, a, b, calls={"retry_seconds": 0})
    assert await names(registry, 10) == {"a": 5, "b": 5}
    with pytest.raises(Fault, match=r"^a$"):  # a refusal is not tried elsewhere
        await registry.get(v1.ParsingService).parse(v1.ParseRequest(text="bad"))
    await a.stop()
    assert await names(registry, 4) == {"b": 4}
    await b.stop()
    with pytest.raises(Fault, match="unavailable"):
        await names(registry, 1)


async def test_a_stream_leaves_a_stalled_replica_at_its_deadline(start_mesh):
    a, b = [await replica(start_mesh, name) for name in "ab"]
    a.model.stalled = True
    registry = await caller(start_mesh, a, b, calls={"deadline_seconds": 1, "retry_seconds": 30})
    speech = registry.get(v1.SynthesisService).synthesize(v1.SynthesizeRequest())
    assert [block.audio.pcm async for block in speech] == [b"b", b"b"]


async def test_under_mutual_tls_a_token_is_not_enough(start_mesh, tmp_path):
    mutual = {"server": {"mutual_tls": True}}
    service = await replica(start_mesh, "a", **mutual)
    assert await names(await caller(start_mesh, service, **mutual), 1) == {"a": 1}
    stranger = await start_mesh(tmp_path / "other", parts={"parser"}, **mutual)
    for identity in ("", stranger.server.pairing.identity):
        async with Remote(replace(service.server.pairing, identity=identity)) as remote:
            with pytest.raises(Fault, match="unavailable"):
                await remote.service(v1.ParsingService).parse(v1.ParseRequest())


async def test_probes_say_when_a_process_is_draining(start_mesh):
    address = f"127.0.0.1:{free_port()}"
    mesh = await replica(start_mesh, "a", server={"health": address})
    await mesh.server.warm_up()
    async with grpc.aio.insecure_channel(address) as channel:
        check, request = health_pb2_grpc.HealthStub(channel).Check, health_pb2.HealthCheckRequest()
        assert (await check(request)).status == health_pb2.HealthCheckResponse.SERVING
        await mesh.server.drain()
        assert (await check(request)).status == health_pb2.HealthCheckResponse.NOT_SERVING


async def test_a_site_has_one_store(start_mesh):
    with pytest.raises(Fault, match="one store"):
        await start_mesh(services={"store": ["a.json", "b.json"]})
