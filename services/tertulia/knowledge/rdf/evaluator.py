"""Checks and runs one user's query, as a process that can be killed: Oxigraph has no time limit.

It reads the job as JSON, and writes a line of JSON and then the result. It imports little, since
its start is part of every query's time.
"""

import io
import json
import re
import signal
import sys
from typing import Any

from pyoxigraph import (
    NamedNode,
    QueryBoolean,
    QueryResultsFormat,
    QuerySolutions,
    RdfFormat,
    Store,
    parse,
    parse_query_results,
    serialize,
)

MAX_RESULT_BYTES = 64 * 2**20
MAX_MEMORY_BYTES = 2 * 2**30
UPDATE = re.compile(r"(?i)\b(insert|delete|load|clear|drop|create|copy|move|add)\b")
# Some servers expand these before parsing and some after, so they could hide a keyword.
ESCAPED_ASCII = re.compile(r"\\(u|U0000)00[0-7]")
Job = dict[str, Any]


class Refused(Exception):
    """Its arguments are the name of a gRPC status, and a message."""


class Limited(io.BytesIO):
    """Takes a result that has a line a row, up to a limit."""

    def __init__(self, rows: int, header: int = 0) -> None:
        super().__init__()
        self._rows, self._lines_left = rows, rows + header

    def write(self, data: Any) -> int:
        self._lines_left -= bytes(data).count(b"\n")
        if self._lines_left < 0 or self.tell() > MAX_RESULT_BYTES:
            limit = f"{self._rows:,} rows" if self._lines_left < 0 else "64 MiB"
            raise Refused("RESOURCE_EXHAUSTED", f"the result has over {limit}; add a LIMIT")
        return super().write(data)


def check(job: Job) -> bool:
    """Refuses whatever could reach outside the graph. True if the query names its own dataset.

    Oxigraph's own parser decides whether a word is a keyword: a query that still parses with the
    word misspelt had it only in names, strings and comments. No other parser need agree with it.
    """
    query = job["query"]
    if ESCAPED_ASCII.search(query):
        raise Refused("INVALID_ARGUMENT", "write ASCII characters as they are, without \\u")
    harmless = _misspelt("service", query)
    if error := _syntax_error(harmless, job):
        if not _syntax_error(re.sub(r"(?i)service(\s+silent)?", "GRAPH", query), job):
            error = "SERVICE is not allowed"
        elif UPDATE.search(query) and not re.search(r"(?i)select|ask|construct|describe", query):
            error = "the graph is read-only: only SELECT, ASK, CONSTRUCT and DESCRIBE are allowed"
        raise Refused("INVALID_ARGUMENT", error)
    graphs = job["default_graphs"] + job["named_graphs"]
    has_dataset = bool(_syntax_error(_misspelt("from", harmless), job))
    for graph in graphs + (_dataset(job) if has_dataset else []):
        if not graph.startswith(job["own_graphs"]):
            raise Refused(
                "INVALID_ARGUMENT", f"FROM takes only this site's graphs, not {graph:.200}"
            )
    return has_dataset or bool(graphs)


def _misspelt(keyword: str, query: str) -> str:
    return re.sub(f"(?ia){keyword}", lambda word: word[0][:-1] + chr(ord(word[0][-1]) + 1), query)


def _syntax_error(query: str, job: Job) -> str:
    try:
        Store().query(query, prefixes=job["prefixes"])
    except SyntaxError as error:
        return f"the query is not SPARQL: {' '.join(str(error).split()):.200}"
    return ""


def _dataset(job: Job) -> list[str]:
    from rdflib.plugins.sparql import prepareQuery

    try:
        clauses = prepareQuery(job["query"], initNs=job["prefixes"]).algebra.datasetClause
    except Exception:  # rdflib raises no one kind
        clauses = None
    if not clauses:
        raise Refused("INVALID_ARGUMENT", "the FROM of this query cannot be checked")
    return [str(clause.default or clause.named) for clause in clauses]


def _run_here(job: Job, has_dataset: bool) -> Any:
    options: dict[str, Any] = {"use_default_graph_as_union": not has_dataset}
    if job["default_graphs"] or job["named_graphs"]:
        options["default_graph"] = list(map(NamedNode, job["default_graphs"]))
        options["named_graphs"] = list(map(NamedNode, job["named_graphs"]))
    return Store.read_only(job["folder"]).query(job["query"], prefixes=job["prefixes"], **options)


def _run_there(job: Job) -> Any:
    import httpx

    prologue = "".join(f"PREFIX {name}: <{iri}> " for name, iri in job["prefixes"].items())
    form = {
        "query": prologue + job["query"],
        "default-graph-uri": job["default_graphs"],
        "named-graph-uri": job["named_graphs"],
    }
    try:
        response = httpx.post(
            job["endpoint"],
            data=form,
            headers={"accept": "application/sparql-results+json, application/n-triples"},
            auth=tuple(job["auth"]) if job["auth"] else None,
            timeout=None,
            trust_env=False,
        )
    except httpx.HTTPError as error:
        raise Refused("UNAVAILABLE", f"the SPARQL server cannot be reached: {error}") from None
    if not response.is_success:
        message = f"the SPARQL server answered {response.status_code}: {response.text:.200}"
        raise Refused("INVALID_ARGUMENT" if response.status_code == 400 else "UNAVAILABLE", message)
    if "json" in response.headers.get("content-type", ""):
        return parse_query_results(response.content, QueryResultsFormat.JSON)
    return (quad.triple for quad in parse(response.content, RdfFormat.N_TRIPLES))


def _document(result: Any, job: Job) -> tuple[str, bytes | None]:
    if isinstance(result, QuerySolutions | QueryBoolean):
        wanted = map(QueryResultsFormat.from_media_type, job["accept"])
        table = next(filter(None, wanted), QueryResultsFormat.JSON)
        result.serialize(lines := Limited(job["rows"], header=1), QueryResultsFormat.TSV)
        result = parse_query_results(lines.getvalue(), QueryResultsFormat.TSV)
        return table.media_type, result.serialize(format=table)
    graph = next(filter(None, map(RdfFormat.from_media_type, job["accept"])), RdfFormat.TURTLE)
    serialize(result, lines := Limited(job["rows"]), RdfFormat.N_TRIPLES)
    return graph.media_type, serialize(parse(lines.getvalue(), RdfFormat.N_TRIPLES), format=graph)


def main() -> None:
    job = json.load(sys.stdin.buffer)
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
        signal.alarm(int(job["seconds"]) + 5)  # should the server itself be gone by then
    try:
        has_dataset = check(job)
        result = _run_here(job, has_dataset) if "folder" in job else _run_there(job)
        media_type, document = _document(result, job)
        header = {"media_type": media_type}
    except Refused as refusal:
        header, document = dict(zip(("status", "message"), refusal.args, strict=True)), None
    except (RuntimeError, ValueError) as error:  # such as an unknown function, or a bad IRI
        header, document = {"status": "INVALID_ARGUMENT", "message": str(error)[:200]}, None
    sys.stdout.buffer.write(json.dumps(header).encode() + b"\n" + (document or b""))


if __name__ == "__main__":
    main()
