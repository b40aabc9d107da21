"""What the console shows that is not simply a service's response."""

import asyncio
import json
from contextlib import suppress
from typing import Any

from grpc_health.v1 import health, health_pb2
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from tertulia.dataflow.picture import draw
from tertulia.mesh.agenda import Repertoire
from tertulia_client import v1
from tertulia_client.rpc import Fault, Remote, descriptor, invalid
from tertulia_gateway.access.tokens import Tokens
from tertulia_gateway.catalogue import SERVICES, Protocol
from tertulia_gateway.privacy.export import export_rows
from tertulia_gateway.server import Server
from tertulia_gateway.web.bridge import read_message
from tertulia_gateway.web.guards import admit
from tertulia_gateway.web.latency import recent_latency

HEALTH_WITHIN_SECONDS = 2
Health: Any = type("Health", (), {"full_name": health.SERVICE_NAME})


class Reports:
    def __init__(self, mesh: Server) -> None:
        self._mesh = mesh
        self._registry = mesh.registry
        self._tokens = mesh.registry.get(Tokens)

    async def caller(self, request: Request) -> Response:
        known = admit(self._tokens, request, v1.ROLE_DEVICE)
        return JSONResponse({"name": known.name, "role": v1.Role.Name(known.role)})

    async def picture(self, request: Request) -> Response:
        """Of a Graph that the caller has, from a recording or from a conversation's events."""
        admit(self._tokens, request, v1.ROLE_COMPONENT)
        graph = await read_message(request, v1.Graph)
        try:
            svg = await asyncio.to_thread(draw, graph.extensions)
        except IndexError, RecursionError:
            raise invalid("this graph lacks a value that it refers to, or is too deep") from None
        return Response(svg, media_type="image/svg+xml")

    async def export(self, request: Request) -> Response:
        """What `tertulia people export` prints."""
        admit(self._tokens, request, v1.ROLE_ADMIN)
        name = (await read_message(request, v1.ExportPersonRequest)).name
        get = self._registry.get
        rows = export_rows(get(v1.PrivacyService), get(v1.RecordingService), name)
        lines = [json.dumps(row, ensure_ascii=False) + "\n" async for row in rows]
        return Response("".join(lines), media_type="application/jsonl")

    async def mesh(self, request: Request) -> Response:
        admit(self._tokens, request, v1.ROLE_ADMIN)
        repertoire = await asyncio.to_thread(self._registry.get, Repertoire)
        active = repertoire.priorities(repertoire.initial)
        components = [{"name": n, "priority": active.get(n)} for n in sorted(repertoire.components)]
        services = await asyncio.gather(*map(self._service, SERVICES))
        return JSONResponse(
            {"services": services, "components": components, "latency": recent_latency().summary()}
        )

    async def _service(self, protocol: Protocol) -> dict[str, Any]:
        part, status = SERVICES[protocol].part, "UNREACHABLE"
        pairing = self._mesh.elsewhere(part) or self._mesh.pairing
        question = health_pb2.HealthCheckRequest(service=descriptor(protocol).full_name)
        with suppress(Fault, TimeoutError):
            async with Remote(pairing) as remote, asyncio.timeout(HEALTH_WITHIN_SECONDS):
                answer = await remote.service(Health).check(question)
                status = health_pb2.HealthCheckResponse.ServingStatus.Name(answer.status)
        return {"name": protocol.__name__, "part": part, "at": pairing.address, "status": status}
