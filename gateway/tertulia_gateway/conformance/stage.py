"""A gateway that does only what a test tells it to."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import grpc
from google.protobuf.descriptor import MethodDescriptor

from tertulia.mesh.config import Config
from tertulia.mesh.registry import Registry
from tertulia.mesh.services import Context, LocalService
from tertulia_client import v1
from tertulia_client.pairing import Pairing
from tertulia_client.rpc import Fault
from tertulia_gateway.access.certificate import Certificate
from tertulia_gateway.access.tokens import new_token
from tertulia_gateway.server import OPTIONS


class Call:
    def __init__(self, authorization: str) -> None:
        self.authorization = authorization
        self.requests: asyncio.Queue[v1.AttachRequest] = asyncio.Queue(1024)
        self.responses: asyncio.Queue[v1.AttachResponse | Fault] = asyncio.Queue()


class Stage:
    pairing: Pairing

    def __init__(self) -> None:
        self.calls: asyncio.Queue[Call] = asyncio.Queue()
        self._authorization = ""

    def admit(self, method: MethodDescriptor, context: Context) -> None:
        headers = dict(context.invocation_metadata() or ())
        self._authorization = str(headers.get("authorization", ""))

    async def attach(
        self, requests: AsyncIterator[v1.AttachRequest]
    ) -> AsyncIterator[v1.AttachResponse]:
        call = Call(self._authorization)

        async def read() -> None:
            async for request in requests:
                await call.requests.put(request)

        reader = asyncio.create_task(read())
        self.calls.put_nowait(call)
        try:
            while not isinstance(response := await call.responses.get(), Fault):
                yield response
            raise response
        finally:
            reader.cancel()


@asynccontextmanager
async def staged(folder: Path) -> AsyncIterator[Stage]:
    """On loopback, with TLS. Its certificate goes into the folder."""
    stage, own = Stage(), Certificate(Registry(Config(folder, {})))
    server = grpc.aio.server(options=OPTIONS)
    service = LocalService(v1.ComponentService, lambda: stage)
    server.add_generic_rpc_handlers([service.handlers(stage.admit)])
    credentials = grpc.ssl_server_credentials([(own.key.encode(), own.pem.encode())])
    port = server.add_secure_port("127.0.0.1:0", credentials)
    stage.pairing = own.pairing(f"127.0.0.1:{port}", new_token())
    await server.start()
    try:
        yield stage
    finally:
        await server.stop(None)
