"""The journal's assertions, indexed for thoughts and answers.

Each row goes when its event does, in the same transaction, so erasure needs no help from here.
"""

from dataclasses import dataclass
from typing import Any, Literal

from tertulia.knowledge.facts import SAME_AS, Fact, Node, Pattern, nodes_in
from tertulia.knowledge.words import fold, key, sound
from tertulia.mesh.registry import Registry
from tertulia.store.database import Database
from tertulia.store.journal import Journal
from tertulia.store.people import People
from tertulia_client import v1

TABLES = """
CREATE TABLE facts (
    position INTEGER PRIMARY KEY REFERENCES events ON DELETE CASCADE,
    rank INT, event_id TEXT, conversation_id TEXT, turn_id TEXT, time INT,
    source TEXT, speaker_id TEXT, according_to TEXT, confidential INT,
    subject TEXT, relation TEXT, object TEXT, subject_name TEXT, object_name TEXT,
    positive INT, certainty INT, former INT, auxiliary TEXT, wondered TEXT
);
CREATE INDEX facts_by_subject ON facts (subject, relation, rank) WHERE relation != '';
CREATE INDEX facts_by_object ON facts (object, relation, rank) WHERE relation != '';
CREATE INDEX facts_by_pair ON facts (subject, object, rank) WHERE relation != '';
CREATE INDEX facts_by_relation ON facts (relation, rank) WHERE relation != '';
CREATE INDEX facts_by_rank ON facts (rank) WHERE relation != '';
CREATE INDEX facts_by_source ON facts (source, rank) WHERE relation != '';
CREATE INDEX facts_by_turn ON facts (turn_id);
CREATE INDEX facts_by_question ON facts (wondered) WHERE wondered != '';
CREATE TABLE mentions (
    position INTEGER NOT NULL REFERENCES facts ON DELETE CASCADE,
    iri TEXT, label TEXT, name TEXT, types TEXT, naming INT, person_id TEXT, key TEXT, sound TEXT,
    PRIMARY KEY (position, iri)
) WITHOUT ROWID;
CREATE INDEX mentions_by_iri ON mentions (iri, position);
CREATE INDEX mentions_by_key ON mentions (key, iri);
CREATE INDEX mentions_by_sound ON mentions (sound, iri) WHERE sound != '';
CREATE INDEX mentions_by_person ON mentions (person_id, iri) WHERE person_id != '';
CREATE TABLE confidences (
    position INTEGER NOT NULL REFERENCES events ON DELETE CASCADE,
    turn_id TEXT, withdrawn INT,
    PRIMARY KEY (position, turn_id)
) WITHOUT ROWID;
CREATE INDEX confidences_by_turn ON confidences (turn_id);
"""
LAST_ROW = """SELECT max(
    coalesce((SELECT max(position) FROM facts), 0),
    coalesce((SELECT max(position) FROM confidences), 0))"""
MERGING = f"""SELECT subject, object FROM facts WHERE relation = '{SAME_AS}' AND relation != ''
UNION SELECT iri, iri FROM mentions WHERE person_id != '' AND person_id IN (
    SELECT person_id FROM mentions WHERE person_id != '' GROUP BY 1 HAVING min(iri) != max(iri))"""
CONFIDENCE = "confidence"  # the topic of an event that carries a v1.Confidence
IMPORTED = -(2**48)  # moves an import's rank below that of anything said here
RECENT_NAMES = 1500  # mentions
LATEST = 2**62
COLUMNS = ", ".join(Fact._fields)


@dataclass(frozen=True)
class Listener:
    """Who is asking, and so what they may hear. The default is an admin."""

    person_id: str = ""
    hears_shared: bool = True
    hears_own_secrets: bool = True
    hears_all: bool = True

    @classmethod
    def of(cls, speaker: v1.Identity, consented: bool) -> Listener:
        known = consented and speaker.assurance >= v1.ASSURANCE_RECOGNIZED
        proven = known and speaker.assurance >= v1.ASSURANCE_FACE_AND_VOICE
        return cls(speaker.person_id, known, proven, hears_all=False)

    def clause(self) -> tuple[str, list[Any]]:
        """The rule, as SQL over a row with `confidential` and `speaker_id`."""
        if self.hears_all or not self.hears_shared:
            return str(int(self.hears_all)), []
        owner = self.person_id if self.hears_own_secrets else None
        return "(NOT confidential OR speaker_id = ?)", [owner]


ADMIN = Listener()


class Index:
    def __init__(self, registry: Registry) -> None:
        self._database = registry.get(Database)
        self._journal = registry.get(Journal)
        registry.get(People)
        self._database.declare("facts", TABLES)
        # The entities that may have several IRIs. Looking for those of any other is wasted time.
        self.merging = {iri for row in self._rows(MERGING) for iri in row}
        self._position = 0
        self._catch_up()
        self._journal.follow(self._catch_up)

    def add_missing(self) -> int:
        """Indexes the journal to its end, within the open transaction, and gives that position."""
        # Nothing past the last row was indexed, so that row says where to go on after a crash.
        position: int = max(self._position, self._rows(LAST_ROW)[0][0])
        for position, event in self._journal.read(position):  # noqa: B020
            if event.HasField("assertion"):
                self._add(position, event)
            elif event.topic == CONFIDENCE:
                self._confide(position, event)
        return position

    def _catch_up(self) -> None:
        with self._database.transaction():
            position = self.add_missing()
        self._position = position

    def rebuild(self) -> int:
        """Starts afresh, and counts the claims."""
        with self._database.transaction() as sql:
            for table in ("mentions", "facts", "confidences"):
                sql.execute(f"DELETE FROM {table}")
            self._position = 0
            self._catch_up()
        count: int = self._rows("SELECT count(*) FROM facts WHERE relation != ''")[0][0]
        return count

    def facts(
        self, pattern: Pattern, listener: Listener, limit: int, after: int, before: int
    ) -> list[Fact]:
        """Newest first, between two ranks."""
        visible, values = listener.clause()
        parts = {name: part for name, part in pattern._asdict().items() if part is not None}
        tests = "".join(f"{name} IN ({','.join('?' * len(parts[name]))}) AND " for name in parts)
        # Without statistics, SQLite cannot tell that a relation is far commoner than an entity.
        by = next((name for name in ("subject", "object", "relation") if name in parts), "rank")
        by = "pair" if by == "subject" and "object" in parts else by
        rows = self._rows(
            f"SELECT {COLUMNS} FROM facts INDEXED BY facts_by_{by} WHERE {tests}"
            f"{visible} AND relation != '' AND rank > ? AND rank < ? ORDER BY rank DESC LIMIT ?",
            *(value for part in parts.values() for value in part),
            *values,
            *(after, before, limit),
        )
        return list(map(Fact._make, rows))

    def said_by(self, source: str, limit: int) -> list[Fact]:
        query = f"SELECT {COLUMNS} FROM facts WHERE source = ? AND relation != ''"
        rows = self._rows(f"{query} ORDER BY rank DESC LIMIT ?", source, limit)
        return list(map(Fact._make, rows))

    def node(self, iri: str, listener: Listener) -> Node | None:
        """As it was last mentioned within the listener's hearing, or as `People` now has it."""
        visible, values = listener.clause()
        rows = self._rows(
            "SELECT label, name, types, naming, person_id,"
            " (SELECT name FROM people WHERE id = person_id)"
            f" FROM mentions CROSS JOIN facts USING (position) WHERE iri = ? AND {visible}"
            " ORDER BY mentions.position DESC LIMIT 1",
            *(iri, *values),
        )
        for label, name, types, naming, person_id, listed in rows:
            label = fold(listed) if listed not in (None, name) else label
            return Node(iri, label, listed or name, frozenset(types.split()), naming, person_id)
        return None

    def iris(self, by: Literal["key", "sound", "person_id"], value: str) -> list[str]:
        """The entities that were ever mentioned with this key, sound or person."""
        return self._distinct("iri", f"mentions WHERE {by} = ?1 AND {by} != ''", value)

    def everyone(self) -> list[str]:
        """The IRIs of all that have a proper name."""
        query = (
            "SELECT DISTINCT sound, iri FROM mentions WHERE sound != ''"  # as its index has them
        )
        return list(dict.fromkeys(iri for _, iri in self._rows(query)))

    def recent_names(self) -> list[str]:
        """The proper names in the latest claims that are no secret, latest first."""
        rows = self._rows(
            "SELECT name FROM facts CROSS JOIN mentions USING (position) WHERE relation != ''"
            f" AND NOT confidential AND sound != '' ORDER BY rank DESC LIMIT {RECENT_NAMES}"
        )
        return list(dict.fromkeys(row[0] for row in rows))

    def sources(self) -> list[str]:
        return self._distinct("source", "facts WHERE relation != ?1 AND relation != ''", "")

    def relations(self, side: Literal["subject", "object"], iri: str) -> list[str]:
        return self._distinct(
            "relation",
            f"facts INDEXED BY facts_by_{side} WHERE {side} = ?1 AND relation != ''",
            iri,
        )

    def has_wondered(self, question: str) -> bool:
        query = "SELECT 1 FROM facts WHERE wondered = ? AND wondered != '' LIMIT 1"
        return bool(self._rows(query, question))

    def is_confided(self, turn_id: str) -> bool:
        return bool(self._rows("SELECT 1 FROM confidences WHERE turn_id = ?", turn_id))

    def confidential_turns(self, listener: Listener) -> set[str]:
        """Those that were withdrawn, or confided by anyone the listener has not proven to be."""
        visible, values = listener.clause()
        query = (
            "SELECT turn_id FROM (SELECT turn_id, 1 AS confidential,"
            " iif(withdrawn, '', person_id) AS speaker_id"
            f" FROM confidences LEFT JOIN event_people USING (position)) WHERE {visible} IS NOT 1"
        )
        return {row[0] for row in self._rows(query, *values)}

    def _add(self, position: int, event: v1.Event) -> None:
        fact = Fact.of(event, position + IMPORTED * event.assertion.imported)
        if self.is_confided(fact.turn_id):
            fact = fact._replace(confidential=True)
        sql = self._database.sql
        sql.execute(f"INSERT INTO facts VALUES (?{', ?' * len(fact)})", (position, *fact))
        for node in nodes_in(event.assertion):
            described = node.iri, node.label, node.name, " ".join(node.types), node.naming
            found_by = node.person_id, key(node.label), sound(node.label) if node.is_named else ""
            row = position, *described, *found_by
            sql.execute("INSERT INTO mentions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
            if node.person_id and len(iris := self.iris("person_id", node.person_id)) > 1:
                self.merging.update(iris)
        if fact.relation == SAME_AS:
            self.merging.update([fact.subject, fact.object])

    def _confide(self, position: int, event: v1.Event) -> None:
        sql = self._database.sql
        wish = v1.Confidence.FromString(event.other.value)
        for turn_id in set(wish.turn_ids):
            sql.execute(
                "INSERT INTO confidences VALUES (?, ?, ?)", [position, turn_id, wish.withdrawn]
            )
            sql.execute(  # what was withdrawn is nobody's secret, so nobody hears it
                "UPDATE facts SET confidential = 1, speaker_id = iif(?, '', speaker_id)"
                " WHERE turn_id = ?",
                [wish.withdrawn, turn_id],
            )

    def _distinct(self, column: str, among: str, value: str) -> list[str]:
        """Hops from value to value in an index, where DISTINCT would read thousands of rows."""
        query = (
            "WITH RECURSIVE found(last) AS (SELECT '' UNION ALL"
            f" SELECT (SELECT min({column}) FROM {among} AND {column} > last)"
            " FROM found WHERE last IS NOT NULL) SELECT last FROM found WHERE last != ''"
        )
        return [row[0] for row in self._rows(query, value)]

    def _rows(self, query: str, *values: Any) -> list[Any]:
        return self._database.sql.execute(query, values).fetchall()
