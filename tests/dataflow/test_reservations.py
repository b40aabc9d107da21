"""The worked example of docs/domains.md."""

from pathlib import Path

import pytest

from tertulia.dataflow.library import Library
from tertulia.dataflow.rehearsal import Rehearsal
from tertulia.store.database import Database
from tertulia_client import v1

EXAMPLE = Path(__file__).parents[2] / "examples/reservations.py"
YES = "(Yield (Execute (^(Dynamic) ConfirmAndReturnAction)))"


@pytest.fixture
def talk(registry):
    registry.config.tables["dataflow"] = {"domains": [str(EXAMPLE)]}
    return Rehearsal(registry, "2027-03-01T09:00", "Europe/Amsterdam")


@pytest.fixture
def examples(registry, talk):
    return {each.text: each.program for each in registry.get(Library).examples}


def booked(registry):
    query = "SELECT datetime(start, 'unixepoch'), party FROM reservations"
    return registry.get(Database).sql.execute(query).fetchall()


def test_how_about_three_after_a_table_for_two(registry, talk, examples):
    assert "table for 2" in talk.run(examples["Book a table for two tomorrow at 7 pm"]).text
    assert "table for 3 tomorrow at 7" in talk.run(examples["How about three?"]).text
    talk.restart()
    assert talk.run(YES).outcome == v1.OUTCOME_DONE
    assert booked(registry) == [("2027-03-02 18:00:00", 3)]


def test_another_time_keeps_the_day_and_the_party(registry, talk, examples):
    talk.run(examples["Book a table for two tomorrow at 7 pm"])
    at_three = "(Table.start_? (DateTime.time_? (?= (NumberPM 3L))))"
    talk.run(examples["How about three?"].replace("(Table.party_? (?= 3L))", at_three))
    talk.run(YES)
    assert booked(registry) == [("2027-03-02 14:00:00", 2)]


def test_a_missing_detail_is_asked_for_and_a_choice_books(registry, talk, examples):
    asked = talk.run("(Yield (BookTable (FindTable (^(Table) EmptyStructConstraint))))")
    assert asked.text == "For how many people?"
    assert " or " in talk.run(examples["How about three?"]).text
    talk.run("(Yield (Execute (Choose 2L (refer (^(Dynamic) ActionIntensionConstraint)))))")
    assert booked(registry) == [("2027-03-01 12:00:00", 3)]


def test_a_table_that_went_between_the_offer_and_the_yes(registry, talk, examples):
    for speaker in "Ann", "Bob":
        talk.run(examples["Book a table for two tomorrow at 7 pm"].replace("2L", "8L"), speaker)
    assert talk.run(YES, "Bob").outcome == v1.OUTCOME_DONE
    assert talk.run(YES, "Ann").outcome == v1.OUTCOME_QUESTION
    assert len(booked(registry)) == 1
