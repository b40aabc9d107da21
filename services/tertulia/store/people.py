"""Everyone the site knows by name, speakers and contacts alike, and what they agreed to."""

import unicodedata
from typing import Any

from grpc import StatusCode

from tertulia.mesh.events import new_id
from tertulia.mesh.registry import Registry
from tertulia.store.database import Database
from tertulia_client import v1
from tertulia_client.rpc import Fault, invalid

TABLES = """
CREATE TABLE people (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    name_key TEXT NOT NULL,
    consent INTEGER NOT NULL,
    research_consent INTEGER NOT NULL
);
CREATE INDEX people_by_name ON people (name_key);
"""
MAX_NAME_CHARACTERS = 200


def name_key(name: str) -> str:
    """The same for every way of typing one name."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def check_name(name: str) -> str:
    if not 0 < len(name.strip()) <= MAX_NAME_CHARACTERS:
        raise invalid(f"a name has 1 to {MAX_NAME_CHARACTERS} characters")
    return " ".join(name.split())


class People:
    """Other tables refer to `people (id)` with ON DELETE CASCADE."""

    def __init__(self, registry: Registry) -> None:
        self._database = registry.get(Database)
        self._database.declare("people", TABLES)
        # Rises with every change, so that whoever caches names knows when to read them again.
        self.revision = 0

    def get(self, person_id: str) -> v1.Person | None:
        return next(iter(self._select("WHERE id = ?", person_id)), None)

    def named(self, name: str) -> list[v1.Person]:
        return self._select("WHERE name_key = ?", name_key(name))

    def everyone(self) -> list[v1.Person]:
        return self._select("ORDER BY name_key, id")

    def find(self, name_or_id: str) -> v1.Person | None:
        """The one person with this id or this whole name."""
        found = self._select("WHERE id = ?", name_or_id) or self.named(name_or_id)
        if len(found) > 1:
            ids = ", ".join(person.id for person in found)
            message = f"{len(found)} people are called {name_or_id}; use one of their ids: {ids}"
            raise Fault(StatusCode.FAILED_PRECONDITION, message)
        return found[0] if found else None

    def require(self, name_or_id: str) -> v1.Person:
        if person := self.find(name_or_id):
            return person
        raise Fault(StatusCode.NOT_FOUND, f"nobody here is called {name_or_id}")

    def consented(self, person_id: str) -> bool:
        person = self.get(person_id)
        return person is not None and person.consent == v1.CONSENT_GIVEN

    def save(self, person: v1.Person) -> v1.Person:
        """Adds or replaces a person, and gives them an id if they have none."""
        person.name = check_name(person.name)
        person.id = person.id or new_id()
        row = person.id, person.name, name_key(person.name), person.consent, person.research_consent
        with self._database.transaction() as sql:
            sql.execute(
                "INSERT INTO people VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT (id) DO UPDATE"
                " SET name = ?2, name_key = ?3, consent = ?4, research_consent = ?5",
                row,
            )
            self._database.after_commit(self._changed)
        return person

    def remove(self, person_id: str) -> None:
        with self._database.transaction() as sql:
            sql.execute("DELETE FROM people WHERE id = ?", [person_id])
            self._database.after_commit(self._changed)

    def _changed(self) -> None:
        self.revision += 1

    def _select(self, clause: str, *values: Any) -> list[v1.Person]:
        query = f"SELECT id, name, consent, research_consent FROM people {clause}"
        return [
            v1.Person(id=row[0], name=row[1], consent=row[2], research_consent=row[3])
            for row in self._database.sql.execute(query, values)
        ]
