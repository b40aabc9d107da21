"""Tells a copy of the journal that events have been deleted since it was made."""

from tertulia.mesh.registry import Registry
from tertulia.store.database import Database
from tertulia.store.journal import Journal

# It counts within the deleting transaction, so no crash can come between the two.
TABLES = """
CREATE TABLE erased_events (count INTEGER NOT NULL);
INSERT INTO erased_events VALUES (0);
CREATE TRIGGER count_erased_events AFTER DELETE ON events
BEGIN UPDATE erased_events SET count = count + 1; END;
"""


class Erasures:
    def __init__(self, registry: Registry) -> None:
        registry.get(Journal)
        self._database = registry.get(Database)
        self._database.declare("erased_events", TABLES)

    @property
    def count(self) -> int:
        count: int = self._database.sql.execute("SELECT count FROM erased_events").fetchone()[0]
        return count
