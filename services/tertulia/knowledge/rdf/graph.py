"""Keeps the RDF graph in step with the journal."""

import hashlib
import json
import shutil
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

from pyoxigraph import Literal, Quad, RdfFormat, serialize

from tertulia.knowledge.erasures import Erasures
from tertulia.knowledge.index import Index
from tertulia.knowledge.rdf.projection import actor_iri, fixed_quads, quads_of
from tertulia.knowledge.rdf.stores import DROP_TRUST, Embedded, QuadStore, Server
from tertulia.knowledge.rdf.vocabulary import INTERACTIONS, PREFIXES, TRUST, term
from tertulia.knowledge.settings import site_ontology, site_settings
from tertulia.knowledge.view import View
from tertulia.mesh.registry import Registry
from tertulia.store.journal import Journal

FORMAT = 1
BATCH = 2000  # events


class Graph:
    """Its bookmark is written only after a flush. What follows it is added again after a crash,
    which changes nothing if it was there.
    """

    def __init__(self, registry: Registry) -> None:
        self._journal, self._erasures = registry.get(Journal), registry.get(Erasures)
        self._index, self._ontology = registry.get(Index), registry.get(site_ontology)
        folder = registry.config.data / "graph"
        self._file, self._scratch = folder / "bookmark.json", folder / "scratch"
        shutil.rmtree(self._scratch, ignore_errors=True)
        self._scratch.mkdir(parents=True)
        server, embedded = site_settings(registry).server, Embedded(folder / "oxigraph")
        self._store: QuadStore = Server(server) if server else embedded
        self._target = str(server.update) if server else "embedded"
        self._recipe = hashlib.sha256(
            repr([FORMAT, *map(str, self._ontology.triples)]).encode()
        ).hexdigest()
        self._bookmark: dict[str, Any] = {}
        with suppress(FileNotFoundError, ValueError):
            self._bookmark = json.loads(self._file.read_bytes())
        if server:
            embedded.clear(is_ours=True)
        elif not (folder / "oxigraph").exists():
            self._bookmark = {}
        self._position: int = self._bookmark.get("position", 0)
        self._trust_position = -1
        self._lock = threading.RLock()
        registry.on_close(self._close)
        if not server:
            self.drop_if_outdated()

    def advance(self) -> bool:
        """Adds some of what is missing. False once nothing is."""
        with self._writing():
            self.drop_if_outdated()
            events = list(islice(self._journal.read(self._position), BATCH))
            quads = [] if self._position else list(fixed_quads(self._ontology))
            quads += dict.fromkeys(quad for _, event in events for quad in quads_of(event))
            if quads:
                self._store.add(quads)
            self._position = events[-1][0] if events else self._position
            if self._position - self._bookmark["position"] >= BATCH:
                self._save()
            return len(events) == BATCH

    def drop_if_outdated(self) -> None:
        """Starts again from nothing if events were erased, or the ontology has changed."""
        with self._lock:
            made_from = {
                "target": self._target,
                "recipe": self._recipe,
                "erased": self._erasures.count,
            }
            if made_from.items() <= self._bookmark.items():
                return
            is_ours = self._bookmark.get("target") == self._target
            self._write({"target": self._target} if is_ours else {})  # in case of a crash midway
            for leftover in self._scratch.iterdir():
                shutil.rmtree(leftover, ignore_errors=True)
            self._store.clear(is_ours)
            self._position, self._trust_position = 0, -1
            self._write({**made_from, "position": 0})

    def rebuild(self) -> None:
        with self._lock:
            self._bookmark.pop("recipe", None)
            self._catch_up()

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A folder for a while, which erasure and the next start both empty."""
        with tempfile.TemporaryDirectory(dir=self._scratch, ignore_cleanup_errors=True) as folder:
            yield Path(folder)

    def locate(self, scratch: Path) -> dict[str, Any]:
        """Where another process can query all that has been committed."""
        with self._writing():
            self._catch_up()
            scratch.mkdir(exist_ok=True)
            return self._store.locate(scratch)

    def export(self, file: BinaryIO, format: RdfFormat) -> None:
        with self._writing():
            self._catch_up()
            serialize(self._store.quads(), file, format, prefixes=PREFIXES)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        """After one failed write, as on a full disk, Oxigraph refuses all until it is reopened."""
        with self._lock:
            try:
                yield
            except OSError:
                if isinstance(self._store, Embedded):
                    self._store.close()
                    self._position, self._trust_position = self._bookmark.get("position", 0), -1
                raise

    def _catch_up(self) -> None:
        while self.advance():
            pass
        if self._trust_position != self._position:  # it changes with what others say
            view = View(self._index, self._ontology)
            people = [node for node in view.nodes(self._index.sources()) if node.is_person]
            levels = {
                node.iri: Literal(f"{view.trust(node.iri):.3f}", datatype=term("xml1:float"))
                for node in people
            }
            self._store.update(DROP_TRUST)
            self._store.add(
                [Quad(actor_iri(iri), TRUST, level, INTERACTIONS) for iri, level in levels.items()]
            )
            self._trust_position = self._position

    def _save(self) -> None:
        self._store.flush()
        self._write({**self._bookmark, "position": self._position})

    def _write(self, bookmark: dict[str, Any]) -> None:
        draft = self._file.with_suffix(".new")
        draft.write_text(json.dumps(bookmark), "utf-8")
        draft.replace(self._file)
        self._bookmark = bookmark

    def _close(self) -> None:
        with self._lock:
            if self._position != self._bookmark.get("position", self._position):
                self._save()
            self._store.close()
