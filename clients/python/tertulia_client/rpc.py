"""Calls a service by address, with the same methods that it has in process."""

import asyncio
import re
from collections.abc import AsyncGenerator, AsyncIterable, AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, aclosing
from typing import Any, cast

import grpc
from google.protobuf import descriptor_pool, message_factory
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from grpc import StatusCode
from opentelemetry import propagate

from tertulia_client.pairing import Pairing, is_loopback

MAX_MESSAGE_BYTES = 4 * 1024 * 1024
PING_SECONDS = 10
TRY_ELSEWHERE = StatusCode.UNAVAILABLE, StatusCode.RESOURCE_EXHAUSTED  # away, or full
CHANNEL_OPTIONS = [
    ("grpc.keepalive_time_ms", PING_SECONDS * 1000),
    ("grpc.keepalive_timeout_ms", PING_SECONDS * 1000),
    ("grpc.http2.ping_timeout_ms", PING_SECONDS * 1000),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 2000),
    ("grpc.use_local_subchannel_pool", 1),
    # Speech and tokens go to the address that was named, and not to a proxy from the environment.
    ("grpc.enable_http_proxy", 0),
]


class Fault(Exception):
    """A failed call, with a message for a person. Services raise it, and callers catch it."""

    def __init__(self, code: StatusCode, message: str) -> None:
        super().__init__(message)
        self.code = code


def invalid(message: str) -> Fault:
    return Fault(StatusCode.INVALID_ARGUMENT, message)


def closing[S](stream: AsyncIterator[S]) -> AbstractAsyncContextManager[AsyncIterator[S]]:
    """`async with closing(service.stream(...))` ends the call when its reader stops early."""
    return aclosing(cast(AsyncGenerator[S], stream))


def descriptor(service: Callable[..., object]) -> ServiceDescriptor:
    """The contract behind one of the protocols in `tertulia_client.v1`, or another's API."""
    name = getattr(service, "full_name", f"tertulia.v1.{service.__name__}")
    return descriptor_pool.Default().FindServiceByName(name)


def python_name(method: MethodDescriptor) -> str:
    return re.sub(r"(?<=.)(?=[A-Z])", "_", method.name).lower()


def call_shape(method: MethodDescriptor) -> str:
    """What gRPC calls this kind of method, such as "unary_stream"."""
    sides = method.client_streaming, method.server_streaming
    return "_".join("stream" if streams else "unary" for streams in sides)


class Remote:
    """A connection to a Tertulia server. Of several addresses it uses one, until that fails."""

    def __init__(self, pairing: Pairing, *, balanced: bool = False) -> None:
        """`balanced` spreads the calls over all the machines that a host name stands for."""
        self.pairing = pairing
        self.addresses = pairing.addresses
        self._token = pairing.token
        self._channels = [_channel(pairing, address, balanced) for address in self.addresses]
        self._current = 0

    @property
    def address(self) -> str:
        return self.addresses[self._current]

    async def __aenter__(self) -> Remote:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.close()

    async def close(self) -> None:
        for channel in self._channels:
            await channel.close()

    def service[S](self, service: Callable[..., S]) -> S:
        """For example `await remote.service(v1.ParsingService).parse(request)`."""
        methods = {
            python_name(m): staticmethod(self._method(m)) for m in descriptor(service).methods
        }
        return cast(S, type(service.__name__, (), methods)())

    def _method(self, method: MethodDescriptor) -> Callable[[Any], Any]:
        starts = [
            getattr(channel, call_shape(method))(
                f"/{method.containing_service.full_name}/{method.name}",
                lambda request: request.SerializeToString(),
                message_factory.GetMessageClass(method.output_type).FromString,
            )
            for channel in self._channels
        ]

        async def unary(request: Any) -> Any:
            used = self._current
            try:
                return await starts[used](request, metadata=self._metadata())
            except grpc.aio.AioRpcError as error:
                raise self._fault(error, used) from None

        async def streaming(request: Any) -> AsyncIterator[Any]:
            used, reached = self._current, False
            senders: list[Any] = []
            if isinstance(request, AsyncIterable):
                request = _noting_its_reader(request, senders)
            call = starts[used](request, metadata=self._metadata())
            try:
                while (response := await call.read()) is not grpc.aio.EOF:
                    reached = True  # so after a cut this server, which knows us, is tried first
                    yield response
            except grpc.aio.AioRpcError as error:
                raise self._fault(error, used, move_on=not reached) from None
            finally:
                call.cancel()  # grpcio never cancels a call that is merely dropped
                for sender in senders:
                    sender.cancel()  # nor, once a call has failed, the task that sends for it

        return streaming if method.server_streaming else unary

    def _metadata(self) -> tuple[tuple[str, str], ...]:
        headers = {"authorization": f"Bearer {self._token}"}
        propagate.inject(headers)
        return tuple(headers.items())

    def _fault(self, error: grpc.aio.AioRpcError, used: int, move_on: bool = True) -> Fault:
        reason = error.details() or error.code().name
        # grpcio puts this in place of the status when a call ends in the middle of a write.
        broken_write = reason == "Internal error from Core"
        code = StatusCode.UNAVAILABLE if broken_write else error.code()
        if move_on and code in TRY_ELSEWHERE and used == self._current:
            self._current = (used + 1) % len(self.addresses)
        if code is StatusCode.UNAVAILABLE:
            reason = f"{self.addresses[used]} is unavailable: {reason}"
        return Fault(code, reason)


async def _noting_its_reader[S](requests: AsyncIterable[S], tasks: list[Any]) -> AsyncIterator[S]:
    tasks.append(asyncio.current_task())
    async for request in requests:
        yield request


def _channel(pairing: Pairing, address: str, balanced: bool) -> grpc.aio.Channel:
    options: list[tuple[str, object]] = [*CHANNEL_OPTIONS]
    if balanced:
        options.append(("grpc.lb_policy_name", "round_robin"))
    if not pairing.tls and is_loopback(address):
        return grpc.aio.insecure_channel(address, options)
    if pairing.server_name:
        options.append(("grpc.ssl_target_name_override", pairing.server_name))
    identity = pairing.identity.encode() or None
    trusted = grpc.ssl_channel_credentials(pairing.certificate.encode() or None, identity, identity)
    return grpc.aio.secure_channel(address, trusted, options)
