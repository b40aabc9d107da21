"""Makes one person of two, in every table of the store."""

import sqlite3

from tertulia_client import v1
from tertulia_client.rpc import invalid


def merged(kept: v1.Person, duplicate: v1.Person) -> v1.Person:
    if kept.id == duplicate.id:
        raise invalid(f"both are the same {kept.name}")
    # A no is the greatest value, and no answer the least.
    research = max(kept.research_consent, duplicate.research_consent)
    if research == v1.CONSENT_GIVEN and any(
        person.consent and not person.research_consent for person in (kept, duplicate)
    ):
        research = v1.CONSENT_UNSPECIFIED  # some of the recordings were never offered for research
    consent = max(kept.consent, duplicate.consent)
    return v1.Person(id=kept.id, name=kept.name, consent=consent, research_consent=research)


def move_rows(sql: sqlite3.Connection, old_id: str, new_id: str) -> None:
    """Ids are UUIDs, which nothing else looks like, so they are replaced wherever they stand.

    Being of one length, they can be replaced within a serialised message too. Where a row would
    then clash with one that the kept person has, theirs stays.
    """
    if len(old_id) != len(new_id):
        raise invalid("these two cannot be merged, because their ids are of different kinds")
    old, new = old_id.encode(), new_id.encode()

    def replaced(value: str | bytes) -> str | bytes:
        return value.replace(old_id, new_id) if isinstance(value, str) else value.replace(old, new)

    sql.create_function("replaced", 1, replaced, deterministic=True)
    sql.execute("PRAGMA defer_foreign_keys = ON")
    columns = sql.execute(
        "SELECT t.name, c.name FROM pragma_table_list t, pragma_table_info(t.name) c"
        " WHERE t.schema = 'main' AND t.type = 'table' AND t.name NOT LIKE 'sqlite%'"
        " AND t.name != 'people' AND c.type IN ('TEXT', 'BLOB')"
    ).fetchall()
    for table, column in columns:
        holds_it = f'instr(CAST("{column}" AS BLOB), ?)'
        update = (
            f'UPDATE OR IGNORE "{table}" SET "{column}" = replaced("{column}") WHERE {holds_it}'
        )
        sql.execute(update, [old])
        sql.execute(f'DELETE FROM "{table}" WHERE {holds_it}', [old])
