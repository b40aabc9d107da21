"""What every request must pass, and what every response carries."""

import ipaddress
from collections.abc import Collection
from urllib.parse import urlsplit

from grpc import StatusCode
from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import HTTPConnection, Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from tertulia.mesh import telemetry
from tertulia_client import v1
from tertulia_client.rpc import Fault, invalid
from tertulia_gateway.access.tokens import Caller, Tokens, caller

HEADERS = {
    # With no trusted types, the browser refuses to turn any string into markup or code.
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self';"
        " img-src 'self' blob:; media-src blob:; base-uri 'none'; form-action 'none';"
        " frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
    ),
    "x-content-type-options": "nosniff",
    "cache-control": "no-store",
    "referrer-policy": "no-referrer",
    "cross-origin-resource-policy": "same-origin",
    "cross-origin-opener-policy": "same-origin",
}
STATUSES = {
    StatusCode.INVALID_ARGUMENT: 400,
    StatusCode.UNAUTHENTICATED: 401,
    StatusCode.PERMISSION_DENIED: 403,
    StatusCode.NOT_FOUND: 404,
    StatusCode.ALREADY_EXISTS: 409,
    StatusCode.FAILED_PRECONDITION: 409,
    StatusCode.OUT_OF_RANGE: 413,
    StatusCode.UNIMPLEMENTED: 415,
    StatusCode.UNAVAILABLE: 503,
}


class SameSite:
    """Keeps out other sites' pages, also those whose name has been pointed at this machine."""

    def __init__(self, app: ASGIApp, hosts: Collection[str]) -> None:
        self._app = app
        self._hosts = {"localhost", *(host.lower() for host in hosts)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        app = self._app
        if reason := self._objection(Headers(scope=scope)):
            is_http = scope["type"] == "http"
            app = PlainTextResponse(f"{reason}\n", 403) if is_http else WebSocketClose()
        try:
            await app(scope, receive, send_with_headers)
        except Exception as error:  # uvicorn would log its message, which may quote someone
            telemetry.log_failure("a web request", error)

    def _objection(self, headers: Headers) -> str:
        host = headers.get("host", "").lower()
        if not self._is_own(host):
            return "this server does not go by that name; add it to console.hosts"
        if headers.get("origin", f"http://{host}") not in (f"http://{host}", f"https://{host}"):
            return "requests from other sites are refused"
        return ""

    def _is_own(self, host: str) -> bool:
        try:
            name = urlsplit(f"//{host}").hostname or ""
            return name in self._hosts or bool(ipaddress.ip_address(name))
        except ValueError:
            return False


class AdminsOnly:
    def __init__(self, app: ASGIApp, tokens: Tokens) -> None:
        self._app = app
        self._tokens = tokens

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        admit(self._tokens, HTTPConnection(scope), v1.ROLE_ADMIN)
        await self._app(scope, receive, send)


def admit(tokens: Tokens, request: HTTPConnection, role: v1.Role) -> Caller:
    known = tokens.authenticate(request.headers.get("authorization", ""))
    known.require(role)
    caller.set(known)
    return known


async def refusal(request: Request, fault: Exception) -> Response:
    """The SPARQL protocol, too, has 500 for a query that is too costly."""
    assert isinstance(fault, Fault)
    status = STATUSES.get(fault.code, 500)
    challenge = {"www-authenticate": "Bearer"} if status == 401 else {}
    return PlainTextResponse(f"{fault}\n", status, {**HEADERS, **challenge})


async def read_body(request: Request, mebibytes: int) -> str:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > mebibytes * 2**20:
            raise Fault(StatusCode.OUT_OF_RANGE, f"a request has at most {mebibytes} MiB")
    try:
        return body.decode()
    except UnicodeDecodeError:
        raise invalid("a request must be UTF-8") from None
