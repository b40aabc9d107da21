"""A site's memory: all that is derived from its journal, and what keeps that up to date."""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache

import numpy as np

from tertulia.knowledge.acquaintances import Acquaintance, Acquaintances
from tertulia.knowledge.erasures import Erasures
from tertulia.knowledge.index import ADMIN, Index, Listener
from tertulia.knowledge.perception import Presence
from tertulia.knowledge.rdf.graph import Graph
from tertulia.knowledge.recall.index import Recall
from tertulia.knowledge.settings import site_ontology
from tertulia.knowledge.view import View
from tertulia.knowledge.words import key, sound
from tertulia.mesh import telemetry
from tertulia.mesh.embedder import Embedder, Vectors
from tertulia.mesh.registry import Registry
from tertulia.store.journal import Journal
from tertulia_client.rpc import Fault

# The reply to a turn is synthesised before the turn is embedded and projected.
LAG_SECONDS = 0.5
CACHED_WORDINGS = 4096


class Memory:
    def __init__(self, registry: Registry) -> None:
        self.ontology = registry.get(site_ontology)
        self.index = registry.get(Index)
        self.erasures = registry.get(Erasures)
        self.graph = registry.get(Graph)
        self.recall = registry.get(Recall)
        self.presence = registry.get(Presence)
        self.people = registry.get(Acquaintances)
        self._embedder: Embedder | None = None
        with suppress(Fault):  # recall then says why; questions go on with the ontology alone
            self._embedder = registry.get(Embedder)
        self._vector = lru_cache(CACHED_WORDINGS)(self._embed_one)
        self._followers = [_Follower(self.graph.advance), _Follower(self.recall.advance)]
        for follower in self._followers:
            registry.get(Journal).follow(follower.wake)
            registry.on_close(follower.stop)

    def view(self, listener: Listener = ADMIN) -> View:
        return View(self.index, self.ontology, listener)

    def acquaintances(self, name_or_id: str = "") -> list[Acquaintance]:
        """The people in the graph with this whole name or this id, or else all of them."""
        return self.people.find(self.view(), name_or_id)

    def embed(self, wordings: Sequence[str]) -> list[Vectors]:
        return list(map(self._vector, wordings))

    def forget(self) -> None:
        """Call it after deleting events. No file of the graph then holds a byte of them.

        The indexes are tables in the site's database, and lost their rows with the events. The
        graph fills up again in the background. If a crash comes first, the next start does this.
        """
        for cached in (self._vector, key, sound):
            cached.cache_clear()
        self.presence.clear()
        self.recall.unload()
        self.graph.drop_if_outdated()
        for follower in self._followers:
            follower.wake()

    def rebuild(self) -> tuple[int, int]:
        """Derives everything afresh, and counts the claims and the turns."""
        claims = self.index.rebuild()
        self.graph.rebuild()
        return claims, self.recall.rebuild()

    def _embed_one(self, text: str) -> Vectors:
        return self._embedder.embed([text])[0] if self._embedder else np.zeros(1, np.float32)


class _Follower:
    """Repeats a step, off the path of any turn, until it returns False for having caught up."""

    def __init__(self, step: Callable[[], bool]) -> None:
        self._step = step
        self._due, self._stopping = threading.Event(), threading.Event()
        self._due.set()
        self._thread = threading.Thread(target=self._run, name="memory", daemon=True)
        self._thread.start()

    def wake(self) -> None:
        self._due.set()

    def stop(self) -> None:
        self._stopping.set()
        self._due.set()
        self._thread.join()

    def _run(self) -> None:
        is_failing = False
        while (
            not self._stopping.is_set()
            and self._due.wait()
            and not self._stopping.wait(LAG_SECONDS)
        ):
            self._due.clear()
            try:
                while not self._stopping.is_set() and self._step():
                    pass
                is_failing = False
            except Exception as error:  # tried again after the next commit
                if not is_failing:
                    telemetry.log_failure("a follower of the journal", error)
                is_failing = True
