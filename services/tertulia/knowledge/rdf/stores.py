"""Where the quads are kept: in Oxigraph within this process, or on any SPARQL 1.1 server."""

import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Protocol

from grpc import StatusCode
from pyoxigraph import Quad, QueryResultsFormat, QuerySolutions, Store, parse_query_results

from tertulia.knowledge.rdf.vocabulary import INTERACTIONS, OWN_GRAPHS, TRUST
from tertulia.knowledge.settings import ServerSettings
from tertulia_client.rpc import Fault

BULK = 20_000  # quads that are faster written as files than as a transaction
UPDATE_QUADS = 5_000
OURS = f'GRAPH ?g {{ ?s ?p ?o }} FILTER STRSTARTS(STR(?g), "{OWN_GRAPHS}")'
DROP_TRUST = f"DELETE WHERE {{ GRAPH {INTERACTIONS} {{ ?source {TRUST} ?level }} }}"


class QuadStore(Protocol):
    def add(self, quads: Sequence[Quad]) -> None: ...

    def update(self, sparql: str) -> None: ...

    def quads(self) -> Iterator[Quad]: ...

    def flush(self) -> None:
        """Makes all that was added survive a power cut."""

    def clear(self, is_ours: bool) -> None:
        """Empties it. `is_ours` says that this site has written to it before."""

    def locate(self, scratch: Path) -> dict[str, Any]:
        """Where another process can query it."""

    def close(self) -> None: ...


class Embedded:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._opened: Store | None = None

    def add(self, quads: Sequence[Quad]) -> None:
        (self._store.bulk_extend if len(quads) > BULK else self._store.extend)(quads)

    def update(self, sparql: str) -> None:
        self._store.update(sparql)

    def quads(self) -> Iterator[Quad]:
        return self._store.quads_for_pattern(None, None, None)

    def flush(self) -> None:
        self._store.flush()

    def clear(self, is_ours: bool) -> None:
        """Deleted terms stay in Oxigraph's files, so the files themselves must go."""
        self.close()
        if self._folder.exists():
            shutil.rmtree(self._folder)

    def locate(self, scratch: Path) -> dict[str, Any]:
        self._store.backup(scratch / "snapshot")  # hard links, since one process has a folder
        return {"folder": str(scratch / "snapshot")}

    def close(self) -> None:
        self._opened = None

    @property
    def _store(self) -> Store:
        if self._opened is None:
            try:
                self._opened = Store(self._folder)
            except RuntimeError:  # as Oxigraph reports corruption
                message = f"{self._folder} is damaged; `tertulia memory rebuild` makes it anew"
                raise Fault(StatusCode.DATA_LOSS, message) from None
        return self._opened


class Server:
    def __init__(self, settings: ServerSettings) -> None:
        import httpx

        self._settings = settings
        self._auth = (
            (settings.user, settings.password.get_secret_value()) if settings.user else None
        )
        self._client = httpx.Client(
            auth=self._auth, timeout=httpx.Timeout(120, connect=5), trust_env=False
        )

    def add(self, quads: Sequence[Quad]) -> None:
        quads = list(dict.fromkeys(quads))
        for start in range(0, len(quads), UPDATE_QUADS):
            # A term prints in N-Triples syntax, which is also SPARQL's, with its text escaped.
            blocks = (
                f"GRAPH {q.graph_name} {{ {q.triple} }}"
                for q in quads[start : start + UPDATE_QUADS]
            )
            self.update(f"INSERT DATA {{ {' '.join(blocks)} }}")

    def update(self, sparql: str) -> None:
        self._post("update", sparql)

    def quads(self) -> Iterator[Quad]:
        found = self._select(f"SELECT ?s ?p ?o ?g WHERE {{ {OURS} }}")
        return (Quad(*row) for row in found)

    def flush(self) -> None:
        """An update is the server's to keep once it has answered."""

    def clear(self, is_ours: bool) -> None:
        if is_ours:
            self.update(f"DELETE {{ GRAPH ?g {{ ?s ?p ?o }} }} WHERE {{ {OURS} }}")
        elif list(self._select(f"SELECT ?g WHERE {{ {OURS} }} LIMIT 1")):
            raise Fault(
                StatusCode.FAILED_PRECONDITION,
                "the SPARQL server already holds a graph that this site did not write: "
                "import that as TriG, and name an empty dataset in knowledge.server",
            )

    def locate(self, scratch: Path) -> dict[str, Any]:
        return {"endpoint": str(self._settings.query), "auth": self._auth}

    def close(self) -> None:
        self._client.close()

    def _select(self, sparql: str) -> QuerySolutions:
        found = parse_query_results(self._post("query", sparql), QueryResultsFormat.JSON)
        assert isinstance(found, QuerySolutions)
        return found

    def _post(self, operation: str, sparql: str) -> bytes:
        import httpx

        headers = {
            "content-type": f"application/sparql-{operation}",
            "accept": "application/sparql-results+json, */*;q=0.1",
        }
        try:
            url = str(getattr(self._settings, operation))
            response = self._client.post(url, content=sparql.encode(), headers=headers)
        except httpx.HTTPError as error:
            raise Fault(
                StatusCode.UNAVAILABLE, f"the SPARQL server cannot be reached: {error}"
            ) from None
        if not response.is_success:  # its body may quote what people said
            message = f"the SPARQL server answered {response.status_code} to our {operation}"
            raise Fault(StatusCode.UNAVAILABLE, message)
        return response.content
