"""The graph by the SPARQL 1.1 Protocol, for queries only. Mount it behind the admin's token."""

from urllib.parse import parse_qs

from grpc import StatusCode
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from tertulia_client import v1
from tertulia_client.rpc import Fault, invalid

MAX_BODY_BYTES = 2**20
FORM, QUERY = "application/x-www-form-urlencoded", "application/sparql-query"
STATUSES = {
    StatusCode.INVALID_ARGUMENT: 400,
    StatusCode.OUT_OF_RANGE: 413,
    StatusCode.UNIMPLEMENTED: 415,
    StatusCode.UNAVAILABLE: 503,
}
# A result holds what people said, so no browser may take it for a page, and nothing may keep it.
HEADERS = {"x-content-type-options": "nosniff", "cache-control": "no-store", "vary": "accept"}


def sparql_app(knowledge: v1.KnowledgeService) -> Starlette:
    """It answers at /sparql, and at the root of wherever it is mounted."""

    async def query(request: Request) -> Response:
        try:
            parts = [part async for part in knowledge.query(await _operation(request))]
        except Fault as fault:  # the protocol has 500 for a query that is too costly, too
            return PlainTextResponse(f"{fault}\n", STATUSES.get(fault.code, 500), HEADERS)
        document = b"".join(part.data for part in parts)
        return Response(document, headers=HEADERS, media_type=parts[0].media_type)

    return Starlette(
        routes=[Route(path, query, methods=["GET", "POST"]) for path in ("/", "/sparql")]
    )


async def _operation(request: Request) -> v1.QueryRequest:
    fields = parse_qs(request.url.query)
    if request.method == "POST":
        kind = _media_type(request.headers.get("content-type", ""))
        if kind not in (FORM, QUERY):
            raise Fault(StatusCode.UNIMPLEMENTED, f"the graph is read-only: send {QUERY} or {FORM}")
        body = await _body(request)
        fields |= parse_qs(body) if kind == FORM else {"query": [body]}
    if "update" in fields:
        raise invalid("the graph is read-only")
    if len(fields.get("query", ())) != 1:
        raise invalid("send exactly one query")
    return v1.QueryRequest(
        query=fields["query"][0],
        accept=_preferences(request.headers.get("accept", "")),
        default_graphs=fields.get("default-graph-uri"),
        named_graphs=fields.get("named-graph-uri"),
    )


async def _body(request: Request) -> str:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BODY_BYTES:
            raise Fault(StatusCode.OUT_OF_RANGE, "a request has at most 1 MiB")
    try:
        return body.decode()
    except UnicodeDecodeError:
        raise invalid("a query must be UTF-8") from None


def _preferences(accept: str) -> list[str]:
    """The media types of an Accept header, best first."""

    def weight(entry: str) -> float:
        try:
            return float(entry.replace(" ", "").partition(";q=")[2].partition(";")[0] or 1)
        except ValueError:
            return 0

    ranked = sorted(accept.split(","), key=weight, reverse=True)
    return [_media_type(entry) for entry in ranked if weight(entry) > 0]


def _media_type(header: str) -> str:
    return header.partition(";")[0].strip().lower()
