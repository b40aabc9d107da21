"""The knowledge service."""

import asyncio
from collections.abc import AsyncIterator
from datetime import UTC, datetime

from grpc import StatusCode

from tertulia.knowledge.facts import Fact, Pattern
from tertulia.knowledge.imports.files import FORMATS, import_file
from tertulia.knowledge.index import ADMIN, LATEST
from tertulia.knowledge.memory import Memory
from tertulia.knowledge.rdf.queries import Queries
from tertulia.knowledge.words import fold
from tertulia.mesh.registry import Registry
from tertulia.store.journal import Journal
from tertulia_client import v1
from tertulia_client.rpc import Fault, invalid

PAGE, MAX_PAGE = 100, 500
MAX_PAGE_BYTES = 2**20
MAX_FILE_BYTES = 256 * 2**20
RECALLED, MAX_RECALLED = 10, 100
MAX_RECALL_CHARACTERS = 10_000


class Knowledge:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._queries = registry.get(Queries)
        self._memory = registry.get(Memory)
        self._journal = registry.get(Journal)

    async def find_claims(
        self, request: v1.FindClaimsRequest
    ) -> AsyncIterator[v1.FindClaimsResponse]:
        token = request.page_token
        while True:
            page = await asyncio.to_thread(self._page, request, token)
            yield page
            if not (token := page.next_page_token):
                return

    async def recall(self, request: v1.RecallRequest) -> v1.RecallResponse:
        if not request.text.strip() or len(request.text) > MAX_RECALL_CHARACTERS:
            raise invalid(f"the text to recall has 1 to {MAX_RECALL_CHARACTERS} characters")
        limit, now = min(request.limit or RECALLED, MAX_RECALLED), datetime.now(UTC).astimezone()
        found = await asyncio.to_thread(self._memory.recall.search, request.text, now, limit)
        return v1.RecallResponse(turns=[hit.turn for hit in found])

    async def query(self, request: v1.QueryRequest) -> AsyncIterator[v1.QueryResponse]:
        media_type, document = await self._queries.run(request)
        for start in range(0, max(1, len(document)), MAX_PAGE_BYTES):
            yield v1.QueryResponse(
                media_type=media_type, data=document[start : start + MAX_PAGE_BYTES]
            )

    async def import_graph(
        self, requests: AsyncIterator[v1.ImportGraphRequest]
    ) -> v1.ImportGraphResponse:
        first, data = None, bytearray()
        async for request in requests:
            first = first or request
            data += request.data
            if len(data) > MAX_FILE_BYTES:
                message = f"{first.name}: a file has at most 256 MiB; split it"
                raise Fault(StatusCode.RESOURCE_EXHAUSTED, message)
        first = first or v1.ImportGraphRequest()
        name = first.name or "the file"
        return await asyncio.to_thread(import_file, self._registry, name, first.format, bytes(data))

    async def export_graph(
        self, request: v1.ExportGraphRequest
    ) -> AsyncIterator[v1.ExportGraphResponse]:
        if request.format not in FORMATS:
            raise invalid("a graph is exported as TriG or JSON-LD")
        graph = self._memory.graph
        with graph.scratch() as scratch, (scratch / "export").open("w+b") as file:
            await asyncio.to_thread(graph.export, file, FORMATS[request.format])
            file.seek(0)
            while data := await asyncio.to_thread(file.read, MAX_PAGE_BYTES):
                yield v1.ExportGraphResponse(data=data)

    async def rebuild(self, request: v1.RebuildRequest) -> v1.RebuildResponse:
        claims, turns = await asyncio.to_thread(self._memory.rebuild)
        return v1.RebuildResponse(claims=claims, turns=turns)

    async def perceive(self, request: v1.PerceiveRequest) -> v1.PerceiveResponse:
        nodes = await asyncio.to_thread(self._memory.presence.perceive, request)
        return v1.PerceiveResponse(
            entities=[node.entity() if node else v1.Entity() for node in nodes]
        )

    async def expect_names(self, request: v1.ExpectNamesRequest) -> v1.ExpectNamesResponse:
        names = await asyncio.to_thread(self._memory.people.expected_names, self._memory.view())
        return v1.ExpectNamesResponse(names=names)

    async def list_acquaintances(
        self, request: v1.ListAcquaintancesRequest
    ) -> AsyncIterator[v1.ListAcquaintancesResponse]:
        everyone = await asyncio.to_thread(self._memory.acquaintances)
        unlisted = sorted((one.name, one.id) for one in everyone if not one.person_id)
        for start in range(0, len(unlisted), MAX_PAGE):
            people = [v1.Person(id=id_, name=name) for name, id_ in unlisted[start:][:MAX_PAGE]]
            yield v1.ListAcquaintancesResponse(people=people)

    def _page(self, request: v1.FindClaimsRequest, token: str) -> v1.FindClaimsResponse:
        if token and not (token.removeprefix("-").isdecimal() and len(token) < 19):
            raise invalid("page_token is not one that this service gave")
        view, size = self._memory.view(), min(request.page_size or PAGE, MAX_PAGE)

        def iris(text: str) -> list[str] | None:
            found = [text, *(node.iri for node in view.find("key", text))]
            return [same for iri in found for same in view.same(iri)] if text else None

        relations = [fold(request.predicate)] if request.predicate else None
        pattern = Pattern(iris(request.subject), relations, iris(request.object))
        facts: list[Fact] = view.index.facts(
            pattern, ADMIN, size + 1, -LATEST, int(token or LATEST)
        )
        trust = {source: view.trust(source) for source in {fact.source for fact in facts}}
        page, used = v1.FindClaimsResponse(), 0
        for fact, following in zip(facts[:size], [*facts[1:], None], strict=False):
            if event := self._journal.get(fact.event_id):
                event.assertion.confidential = bool(fact.confidential)
                stored = page.claims.add(
                    assertion=event.assertion, event_id=event.id, time=event.time
                )
                stored.current, stored.trust = view.holds(fact), trust[fact.source]
                stored.conversation_id, stored.turn_id = event.conversation_id, event.turn_id
                used += stored.ByteSize()
            page.next_page_token = str(fact.rank) if following else ""
            if used > MAX_PAGE_BYTES:
                break
        return page
