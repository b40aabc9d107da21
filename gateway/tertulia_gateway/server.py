"""The gRPC server of one process of the mesh."""

import asyncio
import logging
import re
import ssl
from collections.abc import AsyncIterator, Collection, Iterator
from contextlib import AsyncExitStack, contextmanager
from importlib.util import find_spec
from typing import Any
from urllib.parse import urlsplit

import grpc
from google.protobuf.descriptor import MethodDescriptor
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection, reflection_pb2_grpc

from tertulia.mesh import telemetry
from tertulia.mesh.bus import Bus, BusSettings
from tertulia.mesh.config import Config
from tertulia.mesh.registry import Registry
from tertulia.mesh.services import Context
from tertulia_client import v1
from tertulia_client.pairing import Pairing, is_loopback
from tertulia_client.rpc import MAX_MESSAGE_BYTES, PING_SECONDS, Fault, descriptor, invalid
from tertulia_gateway.access.certificate import Certificate
from tertulia_gateway.access.tokens import Caller, Tokens, caller
from tertulia_gateway.catalogue import PARTS, SERVICES, Protocol
from tertulia_gateway.discovery import announce
from tertulia_gateway.riva import RivaFront
from tertulia_gateway.settings import ServerSettings
from tertulia_gateway.wiring import Wiring

OPTIONS = [
    ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
    ("grpc.so_reuseport", 0),  # or a second server would silently share the port
    ("grpc.http2.bdp_probe", 0),  # or minutes of audio could pile up behind a slow reader
    ("grpc.keepalive_time_ms", 2 * PING_SECONDS * 1000),
    ("grpc.keepalive_permit_without_calls", 1),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.http2.min_ping_interval_without_data_ms", 500),
]
ROLES = {descriptor(protocol).name: service.role for protocol, service in SERVICES.items()}
ROLES["ReadMedia"] = v1.ROLE_COMPONENT  # media stays off the bus, so components fetch it
ROLES |= dict.fromkeys(["RivaSpeechRecognition", "RivaSpeechSynthesis"], v1.ROLE_COMPONENT)

log = logging.getLogger(__name__)


class Server:
    """`async with Server(config, "127.0.0.1:0") as server` listens. Services load when called."""

    def __init__(self, config: Config, listen: str, parts: Collection[str] = PARTS) -> None:
        if not re.fullmatch(r".+:\d{1,5}", listen) or int(listen.rpartition(":")[2]) > 65535:
            raise invalid(f"{listen!r} is not an address such as 127.0.0.1:7600")
        self.registry = Registry(config)
        self._listen = listen
        self._parts = parts
        self._settings = config.section("server", ServerSettings)
        self._stack = AsyncExitStack()

    async def __aenter__(self) -> Server:
        async with AsyncExitStack() as stack:
            telemetry.start()
            stack.callback(self.registry.close)
            self._tokens = self.registry.get(Tokens)
            await self._join_bus(stack)
            self._wiring = self.registry.get(Wiring)
            stack.push_async_callback(self._wiring.close)
            self._served = [p for p in self._wiring.local if SERVICES[p].part in self._parts]
            server = await self._assemble()
            self.pairing = self._bind(server)
            await server.start()
            stack.push_async_callback(self._stop, server)
            self._stack = stack.pop_all()
        return self

    async def __aexit__(self, *error: object) -> None:
        await self._stack.aclose()

    def announce(self) -> None:
        """Lets commands on this data folder find this server."""
        parts = {SERVICES[protocol].part for protocol in self._served}
        self._stack.enter_context(announce(self.registry.config.data, self.pairing, parts))

    def elsewhere(self, part: str) -> Pairing | None:
        """Where a part runs, if the configuration says that it is not here."""
        return self._wiring.elsewhere.get(part)

    async def warm_up(self) -> None:
        """Loads every service now. One whose model cannot be had is off, and the rest run."""
        await asyncio.gather(*map(self._warm_up, self._served))
        if self._settings.health:  # Kubernetes's probes cannot speak TLS
            probes = grpc.aio.server(options=OPTIONS)
            health_pb2_grpc.add_HealthServicer_to_server(self._health, probes)
            with _listening(self._settings.health):
                probes.add_insecure_port(self._settings.health)
            await probes.start()
            self._stack.push_async_callback(probes.stop, None)

    async def drain(self) -> None:
        """Sends each conversation to another gateway once its turn is over, up to a deadline."""
        await self._health.enter_graceful_shutdown()
        if gateway := self._built(v1.GatewayService):
            await gateway.drain(self._settings.drain_seconds)

    def _built(self, protocol: Protocol) -> Any:
        return self._wiring.local[protocol].built if protocol in self._served else None

    async def _join_bus(self, stack: AsyncExitStack) -> None:
        url = self.registry.config.section("bus", BusSettings).nats
        if not url or "gateway" not in self._parts:
            return
        if not find_spec("nats"):
            raise invalid("bus.nats needs an extra: pip install 'tertulia[nats]'")
        from tertulia.mesh.nats_bus import NatsBus

        tls = None
        if self._settings.mutual_tls:
            tls = self.registry.get(Certificate).context()
        elif url.startswith("tls:") or not is_loopback(f"{urlsplit(url).hostname}:0"):
            tls = ssl.create_default_context()
        bus = await stack.enter_async_context(NatsBus(self.registry, tls))
        self.registry.provide(Bus, lambda _: bus)

    async def _warm_up(self, protocol: Protocol) -> None:
        try:
            await self._wiring.ready(protocol)
        except Fault as fault:
            part = SERVICES[protocol].part
            if part in ("gateway", "store") or fault.code is grpc.StatusCode.INVALID_ARGUMENT:
                raise
            log.warning("%s is off: %s", part, fault)
            name = descriptor(protocol).full_name
            await self._health.set(name, health_pb2.HealthCheckResponse.NOT_SERVING)

    async def _assemble(self) -> grpc.aio.Server:
        # A gateway looks for new replicas of a service only when a connection to one ends.
        renewed = [] if "gateway" in self._parts else [("grpc.max_connection_age_ms", 120_000)]
        server = grpc.aio.server(options=[*OPTIONS, *renewed])
        services = [self._wiring.local[protocol] for protocol in self._served]
        server.add_generic_rpc_handlers([service.handlers(self._admit) for service in services])
        if "gateway" in self._parts and find_spec("riva"):
            server.add_generic_rpc_handlers([RivaFront(self.registry, self._admit)])
        names = [service.descriptor.full_name for service in services]
        self._health = health.aio.HealthServicer()  # the one service that needs no token
        for name in names:
            await self._health.set(name, health_pb2.HealthCheckResponse.SERVING)
        health_pb2_grpc.add_HealthServicer_to_server(self._health, server)
        listed = [*names, health.SERVICE_NAME, reflection.SERVICE_NAME]
        guarded = _Reflection(listed, self._tokens)
        reflection_pb2_grpc.add_ServerReflectionServicer_to_server(guarded, server)
        return server

    def _bind(self, server: grpc.aio.Server) -> Pairing:
        host = self._listen.rpartition(":")[0]
        # Devices have tokens and no certificates, so a gateway never asks for one.
        mutual = self._settings.mutual_tls and "gateway" not in self._parts
        with _listening(self._listen):
            if is_loopback(self._listen) and not mutual:
                port = server.add_insecure_port(self._listen)
                return Pairing(f"{host}:{port}", self._tokens.admin)
            own = self.registry.get(Certificate)
            pair, trusted = (own.key.encode(), own.pem.encode()), own.authority.encode()
            credentials = grpc.ssl_server_credentials([pair], trusted if mutual else None, mutual)
            port = server.add_secure_port(self._listen, credentials)
        host = "localhost" if host in ("0.0.0.0", "[::]") else host
        return own.pairing(f"{host}:{port}", self._tokens.admin)

    def _admit(self, method: MethodDescriptor, context: Context) -> None:
        known = _authenticate(self._tokens, context)
        known.require(ROLES.get(method.name) or ROLES[method.containing_service.name])
        caller.set(known)

    async def _stop(self, server: grpc.aio.Server) -> None:
        await self._health.enter_graceful_shutdown()
        grace = 2 if "gateway" in self._parts else self._settings.drain_seconds
        stopping = asyncio.create_task(server.stop(grace))  # takes no new calls from here on
        if gateway := self._built(v1.GatewayService):
            await gateway.suspend()
        if components := self._built(v1.ComponentService):
            components.suspend()
        await stopping


@contextmanager
def _listening(address: str) -> Iterator[None]:
    try:
        yield
    except RuntimeError:
        message = f"cannot listen on {address}: is it in use, or not of this machine?"
        raise Fault(grpc.StatusCode.FAILED_PRECONDITION, message) from None


def _authenticate(tokens: Tokens, context: Context) -> Caller:
    headers = dict(context.invocation_metadata() or ())
    return tokens.authenticate(str(headers.get("authorization", "")))


class _Reflection(reflection.aio.ReflectionServicer):  # type: ignore[misc]
    def __init__(self, names: list[str], tokens: Tokens) -> None:
        super().__init__(names)
        self._tokens = tokens

    async def ServerReflectionInfo(self, requests: Any, context: Context) -> AsyncIterator[Any]:
        try:
            _authenticate(self._tokens, context)
        except Fault as fault:
            await context.abort(fault.code, str(fault))
        async for response in super().ServerReflectionInfo(requests, context):
            yield response
