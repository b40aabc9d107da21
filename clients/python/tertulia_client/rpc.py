"""Calls a service by address, with the same methods that it has in process."""

import re
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, aclosing
from typing import Any, TypeVar, cast

import grpc
from google.protobuf import descriptor_pool, message_factory
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from grpc import StatusCode
from opentelemetry import propagate

from tertulia_client.pairing import Pairing, is_loopback

S = TypeVar("S")

MAX_MESSAGE_BYTES = 4 * 1024 * 1024
PING_SECONDS = 10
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


def closing(stream: AsyncIterator[S]) -> AbstractAsyncContextManager[AsyncIterator[S]]:
    """`async with closing(service.stream(...))` ends the call when its reader stops early."""
    return aclosing(cast(AsyncGenerator[S, None], stream))


def descriptor(service: Callable[..., object]) -> ServiceDescriptor:
    """The contract behind one of the protocols in `tertulia_client.v1`."""
    return descriptor_pool.Default().FindServiceByName(f"tertulia.v1.{service.__name__}")


def python_name(method: MethodDescriptor) -> str:
    return re.sub(r"(?<=.)(?=[A-Z])", "_", method.name).lower()


def call_shape(method: MethodDescriptor) -> str:
    """What gRPC calls this kind of method, such as "unary_stream"."""
    sides = method.client_streaming, method.server_streaming
    return "_".join("stream" if streams else "unary" for streams in sides)


class Remote:
    """A connection to a Tertulia server."""

    def __init__(self, pairing: Pairing) -> None:
        self.address = pairing.address
        self._token = pairing.token
        if pairing.tls or not is_loopback(pairing.address):
            trusted = grpc.ssl_channel_credentials(pairing.certificate.encode() or None)
            named = [("grpc.ssl_target_name_override", pairing.server_name)]
            options = [*CHANNEL_OPTIONS, *(named if pairing.server_name else [])]
            self._channel = grpc.aio.secure_channel(self.address, trusted, options)
        else:
            self._channel = grpc.aio.insecure_channel(self.address, CHANNEL_OPTIONS)

    async def __aenter__(self) -> "Remote":
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self._channel.close()

    def service(self, service: Callable[..., S]) -> S:
        """For example `await remote.service(v1.ParsingService).parse(request)`."""
        methods = {
            python_name(m): staticmethod(self._method(m)) for m in descriptor(service).methods
        }
        return cast(S, type(service.__name__, (), methods)())

    def _method(self, method: MethodDescriptor) -> Callable[[Any], Any]:
        start = getattr(self._channel, call_shape(method))(
            f"/{method.containing_service.full_name}/{method.name}",
            lambda request: request.SerializeToString(),
            message_factory.GetMessageClass(method.output_type).FromString,
        )

        async def unary(request: Any) -> Any:
            try:
                return await start(request, metadata=self._metadata())
            except grpc.aio.AioRpcError as error:
                raise self._fault(error) from None

        async def streaming(request: Any) -> AsyncIterator[Any]:
            call = start(request, metadata=self._metadata())
            try:
                while (response := await call.read()) is not grpc.aio.EOF:
                    yield response
            except grpc.aio.AioRpcError as error:
                raise self._fault(error) from None
            finally:
                call.cancel()  # grpcio never cancels a call that is merely dropped

        return streaming if method.server_streaming else unary

    def _metadata(self) -> tuple[tuple[str, str], ...]:
        headers = {"authorization": f"Bearer {self._token}"}
        propagate.inject(headers)
        return tuple(headers.items())

    def _fault(self, error: grpc.aio.AioRpcError) -> Fault:
        reason = error.details() or error.code().name
        # grpcio puts this in place of the status when a call ends in the middle of a write.
        broken_write = reason == "Internal error from Core"
        if broken_write or error.code() is StatusCode.UNAVAILABLE:
            return Fault(StatusCode.UNAVAILABLE, f"{self.address} is unavailable: {reason}")
        return Fault(error.code(), reason)
