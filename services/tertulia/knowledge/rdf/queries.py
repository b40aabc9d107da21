"""Users' SPARQL, within a limit on time and on rows."""

import asyncio
import json
import sys
from asyncio.subprocess import DEVNULL, PIPE
from contextlib import suppress
from pathlib import Path

from grpc import StatusCode

from tertulia.knowledge.rdf.graph import Graph
from tertulia.knowledge.rdf.vocabulary import OWN_GRAPHS, PREFIXES
from tertulia.knowledge.settings import site_settings
from tertulia.mesh.registry import Registry
from tertulia_client import v1
from tertulia_client.rpc import Fault, invalid

MAX_QUERY_CHARACTERS = 100_000
AT_ONCE = 2
EVALUATOR = Path(__file__).with_name("evaluator.py")


class Queries:
    def __init__(self, registry: Registry) -> None:
        self._graph = registry.get(Graph)
        self._settings = site_settings(registry)
        self._turns = asyncio.Semaphore(AT_ONCE)

    async def run(self, request: v1.QueryRequest) -> tuple[str, bytes]:
        """The result's media type, and the result."""
        if not request.query.strip() or len(request.query) > MAX_QUERY_CHARACTERS:
            raise invalid(f"a query has 1 to {MAX_QUERY_CHARACTERS:,} characters")
        job = {
            "query": request.query.removeprefix("\ufeff"),
            "accept": list(request.accept),
            "default_graphs": list(request.default_graphs),
            "named_graphs": list(request.named_graphs),
            "own_graphs": OWN_GRAPHS,
            "prefixes": PREFIXES,
            "rows": self._settings.query_rows,
            "seconds": self._settings.query_seconds,
        }
        async with self._turns:
            with self._graph.scratch() as scratch:
                job |= await asyncio.to_thread(self._graph.locate, scratch)
                output = await self._evaluate(json.dumps(job).encode())
        line, _, document = output.partition(b"\n")
        header = json.loads(line)
        if "status" in header:
            raise Fault(StatusCode[header["status"]], header["message"])
        return header["media_type"], document

    async def _evaluate(self, job: bytes) -> bytes:
        seconds = self._settings.query_seconds
        # -P keeps the script's neighbours, and the current folder, from shadowing a library.
        process = await asyncio.create_subprocess_exec(
            sys.executable, "-P", EVALUATOR, stdin=PIPE, stdout=PIPE, stderr=DEVNULL
        )
        try:
            output, _ = await asyncio.wait_for(process.communicate(job), seconds)
        except TimeoutError:
            message = f"the query took more than {seconds:g} s (knowledge.query_seconds)"
            raise Fault(StatusCode.DEADLINE_EXCEEDED, message) from None
        finally:
            with suppress(ProcessLookupError):
                process.kill()
            await process.wait()
        if process.returncode:
            message = "the query was stopped: it is nested too deeply, or needs too much memory"
            raise Fault(StatusCode.RESOURCE_EXHAUSTED, message)
        return output
