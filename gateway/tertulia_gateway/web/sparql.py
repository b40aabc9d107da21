"""The graph by the SPARQL 1.1 Protocol, for queries only. Mount it behind the admin's token."""

from urllib.parse import parse_qs

from grpc import StatusCode
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from tertulia_client import v1
from tertulia_client.rpc import Fault, invalid
from tertulia_gateway.web.guards import HEADERS, read_body, refusal

FORM, QUERY = "application/x-www-form-urlencoded", "application/sparql-query"


def sparql_app(knowledge: v1.KnowledgeService) -> Starlette:
    """It answers at /sparql, and at the root of wherever it is mounted."""

    async def query(request: Request) -> Response:
        parts = [part async for part in knowledge.query(await _operation(request))]
        document = b"".join(part.data for part in parts)
        return Response(
            document, headers={**HEADERS, "vary": "accept"}, media_type=parts[0].media_type
        )

    return Starlette(
        routes=[Route(path, query, methods=["GET", "POST"]) for path in ("/", "/sparql")],
        exception_handlers={Fault: refusal},
    )


async def _operation(request: Request) -> v1.QueryRequest:
    fields = parse_qs(request.url.query)
    if request.method == "POST":
        kind = _media_type(request.headers.get("content-type", ""))
        if kind not in (FORM, QUERY):
            raise Fault(StatusCode.UNIMPLEMENTED, f"the graph is read-only: send {QUERY} or {FORM}")
        body = await read_body(request, 1)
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
