"""The stored templates of people who have consented, and the site's own thresholds."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tertulia.mesh.registry import Registry
from tertulia.store.database import Database
from tertulia.store.people import People
from tertulia_client import v1

TABLES = """
CREATE TABLE templates (
    position INTEGER PRIMARY KEY,
    person_id TEXT NOT NULL REFERENCES people (id) ON DELETE CASCADE,
    model TEXT NOT NULL,
    vector BLOB NOT NULL
);
CREATE INDEX templates_by_person ON templates (person_id, model);
CREATE TABLE thresholds (model TEXT PRIMARY KEY, threshold REAL NOT NULL);
"""
MAX_TEMPLATES = 20  # of one person and model

Vector = NDArray[np.float32]


def centre(vectors: Iterable[Sequence[float] | Vector]) -> Vector:
    """What a person's samples have in common, as a vector of length 1."""
    total = np.sum(np.array(list(vectors), np.float32), axis=0)
    return np.asarray(total / (np.linalg.norm(total) + 1e-9))


@dataclass(frozen=True)
class Enrolled:
    """Everyone who has templates of one model."""

    person_ids: list[str]
    centres: Vector  # a row each
    threshold: float | None  # if the site has calibrated one


@dataclass(frozen=True)
class Snapshot:
    revision: tuple[int, int]
    names: dict[str, str]
    models: dict[str, Enrolled]


class Gallery:
    def __init__(self, registry: Registry) -> None:
        self._database = registry.get(Database)
        self._people = registry.get(People)
        self._database.declare("templates", TABLES)
        self._revision = 0
        self._snapshot = Snapshot((-1, -1), {}, {})

    def current(self) -> Snapshot | None:
        """None if it must be read again."""
        is_current = self._snapshot.revision == (self._people.revision, self._revision)
        return self._snapshot if is_current else None

    def read(self) -> Snapshot:
        revision = self._people.revision, self._revision
        thresholds = dict(self._database.sql.execute("SELECT * FROM thresholds"))
        templates = self.by_model()
        models = {
            model: Enrolled(
                list(people), np.array([*map(centre, people.values())]), thresholds.get(model)
            )
            for model, people in templates.items()
        }
        query = "SELECT id, name FROM people WHERE id IN (SELECT person_id FROM templates)"
        self._snapshot = snapshot = Snapshot(
            revision, dict(self._database.sql.execute(query)), models
        )
        return snapshot

    def by_model(self) -> dict[str, dict[str, list[Vector]]]:
        """Of those whose consent still stands."""
        found: dict[str, dict[str, list[Vector]]] = defaultdict(lambda: defaultdict(list))
        for model, person_id, vector in self._database.sql.execute(
            "SELECT model, person_id, vector FROM templates JOIN people ON id = person_id"
            " WHERE consent = ?",
            [v1.CONSENT_GIVEN],
        ):
            found[model][person_id].append(np.frombuffer(vector, "<f4"))
        return found

    def of(self, person_id: str) -> list[v1.Embedding]:
        query = "SELECT model, vector FROM templates WHERE person_id = ? ORDER BY position"
        return [
            v1.Embedding(model=model, values=np.frombuffer(vector, "<f4"))
            for model, vector in self._database.sql.execute(query, [person_id])
        ]

    def add(self, person_id: str, sample: v1.Embedding) -> None:
        row = person_id, sample.model, np.array(sample.values, "<f4").tobytes()
        with self._database.transaction() as sql:
            mine = "FROM templates WHERE person_id = ?1 AND model = ?2"
            sql.execute(f"DELETE {mine} AND vector = ?3", row)
            sql.execute("INSERT INTO templates VALUES (NULL, ?, ?, ?)", row)
            newest = f"SELECT position {mine} ORDER BY position DESC LIMIT {MAX_TEMPLATES}"
            sql.execute(f"DELETE {mine} AND position NOT IN ({newest})", row[:2])
            self._database.after_commit(self._changed)

    def set_thresholds(self, thresholds: dict[str, float], only: bool = False) -> None:
        with self._database.transaction() as sql:
            if only:
                sql.execute("DELETE FROM thresholds")
            sql.executemany("REPLACE INTO thresholds VALUES (?, ?)", thresholds.items())
            self._database.after_commit(self._changed)

    def _changed(self) -> None:
        self._revision += 1
