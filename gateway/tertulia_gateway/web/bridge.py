"""The mesh's services for a browser, with messages in their JSON form and gRPC's roles."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

from google.protobuf import descriptor_pool, empty_pb2, json_format, message_factory
from google.protobuf.descriptor import Descriptor
from grpc import StatusCode
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.websockets import WebSocket, WebSocketDisconnect

from tertulia.mesh.registry import Registry
from tertulia_client import v1
from tertulia_client.rpc import Fault, closing, descriptor, invalid, python_name
from tertulia_gateway.access.tokens import Tokens, caller
from tertulia_gateway.catalogue import SERVICES
from tertulia_gateway.server import ROLES
from tertulia_gateway.web.guards import admit, read_body

TOKEN_WITHIN_SECONDS = 10
METHODS = {
    (protocol.__name__, method.name): (protocol, method)
    for protocol in SERVICES
    for method in descriptor(protocol).methods
    if not method.client_streaming
}


class Bridge:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._tokens = registry.get(Tokens)

    async def call(self, request: Request) -> Response:
        """A stream comes as a list: all of it, or as many messages as `?limit=` says."""
        known = admit(self._tokens, request, v1.ROLE_DEVICE)
        service, name = request.path_params["service"], request.path_params["method"]
        if (service, name) not in METHODS:
            raise Fault(StatusCode.NOT_FOUND, "there is no such method, or it takes a stream")
        known.require(ROLES.get(name) or ROLES[service])
        protocol, method = METHODS[service, name]
        kind = message_factory.GetMessageClass(method.input_type)
        call = getattr(self._registry.get(protocol), python_name(method))
        message = await read_message(request, kind)
        if not method.server_streaming:
            return JSONResponse(_as_json(await call(message)))
        limit, found = request.query_params.get("limit"), []
        async with closing(call(message)) as responses:
            async for response in responses:
                found.append(response)
                if str(len(found)) == limit:
                    break
        return await asyncio.to_thread(lambda: JSONResponse([*map(_as_json, found)]))

    async def converse(self, socket: WebSocket) -> None:
        """GatewayService.Converse. The token comes first, as a browser cannot set a header here."""
        faults: list[Fault] = []

        async def requests() -> AsyncIterator[v1.ConverseRequest]:
            try:
                while (text := await _receive(socket)) is not None:
                    yield _parse(text, v1.ConverseRequest)
            except Fault as fault:
                faults.append(fault)

        async def send(response: v1.ConverseResponse) -> None:
            with suppress(WebSocketDisconnect, RuntimeError):  # it has gone; the turn still ends
                await socket.send_json(_as_json(response))

        await socket.accept()
        try:
            token = None
            with suppress(TimeoutError):
                token = await asyncio.wait_for(_receive(socket), TOKEN_WITHIN_SECONDS)
            caller.set(self._tokens.authenticate(f"Bearer {token or ''}"))
            gateway = self._registry.get(v1.GatewayService)
            async with closing(gateway.converse(requests())) as responses:
                async for response in responses:
                    if not response.HasField("closed"):
                        await send(response)
        except Fault as fault:
            faults.append(fault)
        ending = faults[0] if faults else Fault(StatusCode.OK, "")
        closed = v1.Closed(code=ending.code.value[0], reason=str(ending))
        await send(v1.ConverseResponse(closed=closed))
        with suppress(WebSocketDisconnect, RuntimeError):
            await socket.close()


async def read_message(request: Request, kind: type) -> Any:
    return _parse(await read_body(request, 4) or "{}", kind)


async def _receive(socket: WebSocket) -> str | None:
    """None once the browser has gone."""
    message = await socket.receive()
    return None if message["type"] == "websocket.disconnect" else message.get("text") or ""


def _parse(text: str, kind: type) -> Any:
    try:
        return json_format.Parse(text, kind(), descriptor_pool=TYPES)
    except json_format.ParseError as error:
        raise invalid(f"not a {kind.__name__}: {str(error)[:300]}") from None


class _AnyType:
    """An annotation of a type that only its maker knows is shown by its name alone."""

    def FindMessageTypeByName(self, name: str) -> Descriptor:
        try:
            return descriptor_pool.Default().FindMessageTypeByName(name)
        except KeyError:
            return empty_pb2.Empty.DESCRIPTOR


TYPES: Any = _AnyType()


def _as_json(message: Any) -> dict[str, Any]:
    return json_format.MessageToDict(message, descriptor_pool=TYPES)
