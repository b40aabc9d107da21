"""The web server's routes, and uvicorn to serve them."""

import asyncio
import socket
import ssl
import tempfile
from collections.abc import Collection
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.routing import Mount, Route, WebSocketRoute
from starlette.staticfiles import StaticFiles

from tertulia_client import v1
from tertulia_client.rpc import MAX_MESSAGE_BYTES, Fault
from tertulia_gateway.access.certificate import Certificate
from tertulia_gateway.access.tokens import Tokens
from tertulia_gateway.server import Server
from tertulia_gateway.web.bridge import Bridge
from tertulia_gateway.web.guards import AdminsOnly, SameSite, refusal
from tertulia_gateway.web.reports import Reports
from tertulia_gateway.web.sparql import sparql_app

PAGES = Path(__file__).with_name("console")


def build(mesh: Server, hosts: Collection[str]) -> SameSite:
    registry = mesh.registry
    bridge, reports = Bridge(registry), Reports(mesh)
    sparql = AdminsOnly(sparql_app(registry.get(v1.KnowledgeService)), registry.get(Tokens))
    routes = [
        Route("/sparql", sparql),
        Route("/api/caller", reports.caller, methods=["POST"]),
        Route("/api/mesh", reports.mesh, methods=["POST"]),
        Route("/api/picture", reports.picture, methods=["POST"]),
        Route("/api/export", reports.export, methods=["POST"]),
        Route("/api/{service}/{method}", bridge.call, methods=["POST"]),
        WebSocketRoute("/api/converse", bridge.converse),
        Mount("/", StaticFiles(directory=PAGES, html=True)),  # they hold nothing of the site's
    ]
    return SameSite(Starlette(routes=routes, exception_handlers={Fault: refusal}), hosts)


async def run(
    mesh: Server, listener: socket.socket, tls: bool, hosts: Collection[str], stop: asyncio.Event
) -> None:
    config = uvicorn.Config(
        build(mesh, hosts),
        lifespan="off",
        ws="websockets-sansio",
        ws_max_size=MAX_MESSAGE_BYTES,
        ws_per_message_deflate=False,
        log_config=None,
        log_level="error",
        access_log=False,  # a SPARQL query in an address may name someone
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=2,
        ssl_context_factory=(lambda *_: _context(mesh.registry.get(Certificate))) if tls else None,
    )
    server = _Embedded(config)
    stopping = asyncio.create_task(stop.wait())
    stopping.add_done_callback(lambda _: setattr(server, "should_exit", True))
    await server.serve([listener])


class _Embedded(uvicorn.Server):
    def capture_signals(self) -> Any:
        return nullcontext()  # they are the mesh's


def _context(certificate: Certificate) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    with tempfile.NamedTemporaryFile("w") as pair:  # ssl reads keys from files only
        pair.write(f"{certificate.key}\n{certificate.pem}")
        pair.flush()
        context.load_cert_chain(pair.name)
    return context
