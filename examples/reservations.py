"""Table reservations: a whole domain in one file. docs/domains.md walks through it.

To use it, copy it into the site's data folder and name it in tertulia.toml:

    [dataflow]
    domains = ["reservations.py"]
"""

from dataclasses import dataclass
from datetime import datetime, time, timedelta

from tertulia.dataflow import (
    Choice,
    Compare,
    Constraint,
    Context,
    Field,
    Node,
    NoMatch,
    Question,
    Stale,
    Wordings,
    at_start,
    conjuncts,
    example,
    function,
    listed,
    phrase,
    record,
    reply,
)
from tertulia.mesh.registry import Registry
from tertulia.store.database import Database

# With the cascade, a person who is forgotten takes their reservations along.
TABLES = """
CREATE TABLE reservations (
    person_id TEXT NOT NULL REFERENCES people (id) ON DELETE CASCADE,
    start INTEGER NOT NULL,
    party INTEGER NOT NULL
);
"""
SEATS = 12
SITTINGS = [time(hour) for hour in range(12, 22)]
DAYS_AHEAD = 30


@record
@dataclass(frozen=True)
class Table:
    start: datetime
    party: int


@at_start
def create_tables(registry: Registry) -> None:
    registry.get(Database).declare("reservations", TABLES)


@function
def FindTable(context: Context, constraint: Constraint[Table]) -> Table:
    party = _party(constraint)
    days = [context.now.date() + timedelta(days) for days in range(DAYS_AHEAD)]
    starts = [datetime.combine(day, sitting, context.zone) for day in days for sitting in SITTINGS]
    wanted = [Table(start, party) for start in starts if start > context.now]
    free = [table for table in wanted if constraint.allows(table) and _is_free(context, table)]
    if not free:
        raise NoMatch("I have no such table. Would another time do?")
    if len(free) > 1:
        words = listed(map(context.say, free[:2]), "or")
        raise Choice(f"Shall I book {words}?", free[:2], confirms=True)
    return free[0]


@function
def BookTable(context: Context, table: Table) -> Table:
    context.confirm(table, f"I have {context.say(table)}. Shall I book it?")
    if not _is_free(context, table):
        raise NoMatch("That table has just gone. Would another time do?")

    def book() -> None:
        if not _is_free(context, table):  # taken since the plan, which is then made again
            raise Stale
        row = context.person_id, table.start.timestamp(), table.party
        context.registry.get(Database).sql.execute("INSERT INTO reservations VALUES (?, ?, ?)", row)

    context.write(book)
    return table


@phrase(Table)
def say_table(context: Context, table: Table) -> str:
    return f"a table for {table.party} {context.say(table.start)}"


@reply("BookTable")
def booked(context: Context, node: Node) -> Wordings:
    table = context.say(node.value)
    return [f"I've booked {table}.", f"Done, you have {table}."]


def _party(constraint: Constraint[Table]) -> int:
    for condition in conjuncts(constraint):
        match condition:
            case Field("party", Compare("=", party)) if party >= 1:
                return int(party)
    raise Question("For how many people?")


def _is_free(context: Context, table: Table) -> bool:
    query = "SELECT total(party) FROM reservations WHERE start = ?"
    (taken,) = (
        context.registry.get(Database).sql.execute(query, [table.start.timestamp()]).fetchone()
    )
    return bool(taken + table.party <= SEATS)


example(
    "Book a table for two tomorrow at 7 pm",
    "(Yield (BookTable (FindTable (& (Table.party_? (?= 2L))"
    " (Table.start_? (?= (DateAtTimeWithDefaults (Tomorrow) (NumberPM 7L))))))))",
)
example("I'd like a table for four", "(Yield (BookTable (FindTable (Table.party_? (?= 4L)))))")
example(
    "How about three?",
    '(Yield (Execute (ReviseConstraint (refer (^(Dynamic) roleConstraint (Path.apply "output")))'
    " (^(Table) ConstraintTypeIntension) (Table.party_? (?= 3L)))))",
    after="BookTable",
)
