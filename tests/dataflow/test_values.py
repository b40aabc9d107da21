"""Constraints, the functions on plain values, and how values are stored."""

from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest

from tertulia.dataflow import Anything, Compare, Field, Source, both, merge, ordinal, resembles
from tertulia.dataflow.ranker import Situation, trained
from tertulia.dataflow.rehearsal import Rehearsal
from tertulia.dataflow.values import LOST, Writer, read_values
from tertulia_client import v1

THREE = "(append (append (append (^(Long) List.Nil) 4L) 5L) 6L)"


@pytest.mark.parametrize(
    ("program", "said"),
    [
        (f"(size (take {THREE} (Acouple)))", "2"),
        (THREE, "4, 5 and 6"),
        ("(+ 1.5 (longToNum (Afew)))", "4.5"),
        ("(- 9L 2L)", "7"),
        ("(and (> 2L 1L) (not (== 1L 1L)))", "No"),
        ("(or (<= 2L 1L) true)", "Yes"),
        ("(allows (orConstraint (?< 2L) (negate (?<= 5L))) 6L)", "Yes"),
        ("(allows (^(Long) AlwaysFalseConstraint) 6L)", "No"),
        (f"(allows (listSize (?>= 3) (^((List Long)) AlwaysTrueConstraint)) {THREE})", "Yes"),
    ],
)
def test_lists_numbers_and_logic(registry, program, said):
    reply = Rehearsal(registry).run(f"(Yield {program})")
    assert reply.outcome == v1.OUTCOME_DONE
    assert said in reply.text


@pytest.mark.parametrize(
    ("text", "wanted", "expected"),
    [
        ("Doctor's appointment", "the doctors appointment", True),
        ("Café with Zoë", "cafe zoe", True),
        ("Company retreat", "retreat", True),
        ("Team dinner", "team lunch", False),
        ("Room 1024", "room 1025", False),
        ("Party", "art", False),
        ("Anything", "?!", False),
    ],
)
def test_resembles(text, wanted, expected):
    assert resembles(text, wanted) == expected


def test_merge_keeps_the_day_when_the_time_changes():
    old = both(
        Field("party", Compare("=", 2)),
        Field("start", Compare("=", datetime(2027, 3, 2, 19, tzinfo=UTC))),
    )
    at_three = Field("time", Compare("=", time(15)))
    assert merge(old, Field("start", at_three)) == both(
        Field("party", Compare("=", 2)),
        Field("start", both(Field("date", Compare("=", date(2027, 3, 2))), at_three)),
    )
    assert merge(old, Anything()) == old


def test_ordinals():
    assert list(map(ordinal, [2, 11, 21, 112, 123])) == ["second", "11th", "21st", "112th", "123rd"]


class Label(str):
    def __repr__(self):
        return f"Label({self})"


def stored(*values):
    extension = v1.GraphExtension()
    indexes = list(map(Writer(extension, id).add, values))
    return extension, indexes


def test_values_are_stored_exactly():
    repeated_hour = datetime(2027, 10, 31, 2, 30, fold=1, tzinfo=ZoneInfo("Europe/Amsterdam"))
    values = [repeated_hour, None, True, 1, 1.0, time(9), timedelta(minutes=-5), Source.PRESENT]
    values += [
        {"a": (1, [2])},
        frozenset("a"),
        Label("a"),
        Field("x", Compare("<", date.min)),
        v1.Entity(label="x"),
    ]
    extension, indexes = stored(*values)
    loaded = read_values(extension, {})
    assert [repr(loaded[index]) for index in indexes] == list(map(repr, values))


@pytest.mark.parametrize("kind", ["os:system", "pathlib:Path", "no.such.module:Thing", "list:x"])
def test_loading_builds_nothing_but_records(kind):
    extension, (index,) = stored(Compare("=", 1))
    extension.values[index].compound.kind = kind
    assert read_values(extension, {})[index] is LOST


def test_the_ranker_suits_a_wording_to_the_turn():
    wordings = ["Is this good?", "How about now?"]
    first = Situation("book lunch on Friday", "(CreateCommitEventWrapper)", "")
    revised = Situation("make it later", "(ReviseConstraint)", "Is this good?")
    assert [trained().best(wordings, each) for each in (first, revised)] == wordings
