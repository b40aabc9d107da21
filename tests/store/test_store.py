import pytest

from tertulia.mesh.registry import Registry
from tertulia.store.database import Database
from tertulia.store.journal import PAGE, Journal
from tertulia.store.people import People
from tertulia_client import v1
from tertulia_client.rpc import Fault


def test_a_transaction_is_all_or_nothing_and_followers_hear_of_commits_only(registry):
    database, journal, seen = registry.get(Database), registry.get(Journal), []
    journal.follow(lambda: seen.append([event.id for _, event in journal.read()]))
    with pytest.raises(ZeroDivisionError), database.transaction():
        journal.append(v1.Event(id="lost"))
        raise ZeroDivisionError
    with database.transaction():
        assert [journal.append(v1.Event(id=name)) for name in "aba"] == [True, True, False]
    assert seen == [["a", "b"]]


def test_reading_goes_past_a_page(registry):
    journal = registry.get(Journal)
    with registry.get(Database).transaction():
        for number in range(2 * PAGE + 2):
            journal.append(v1.Event(id=str(number), topic="odd" if number % 2 else "even"))
    assert len(list(journal.read(topic="odd"))) == PAGE + 1


def test_tables_are_migrated_and_newer_ones_are_refused(registry):
    database, first = registry.get(Database), "CREATE TABLE pots (a);"
    database.declare("pots", first)
    database.declare("pots", first, "ALTER TABLE pots ADD b;")
    assert database.sql.execute("SELECT a, b FROM pots").fetchall() == []
    with pytest.raises(Fault, match="newer Tertulia"):
        database.declare("pots", first)


def test_one_process_owns_a_site(registry):
    registry.get(Database)
    with pytest.raises(Fault, match="another process"):
        Registry(registry.config).get(Database)


def test_a_name_is_found_however_it_is_typed_unless_two_share_it(registry):
    people = registry.get(People)
    zoe = people.save(v1.Person(name="Zoë  Adler"))
    assert people.find("ZOE\u0308 adler") == zoe
    people.save(v1.Person(name="Zoë Adler"))
    with pytest.raises(Fault, match=zoe.id):
        people.find("Zoë Adler")
    assert people.find(zoe.id) == zoe
