import gzip
import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tertulia.dataflow.checking import check
from tertulia.dataflow.library import Library
from tertulia.dataflow.lispress import (
    MAX_CHARACTERS,
    MAX_DEPTH,
    Call,
    LispressError,
    Literal,
    canonical,
    read,
    write,
)


@pytest.fixture(scope="module")
def library():
    return Library()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("( Yield\r\n\tNow )", "(Yield (Now))"),
        ('(f 2 0.25 -3 7L true " a \\" b ")', '(f 2.0 0.2 -3.0 7L true "a \\" b")'),
        ("(F :b 1L :a 2L)", "(F :a 2L :b 1L)"),
        ("(F 3L :b 1L :a 2L)", "(F 3L :b 1L :a 2L)"),
        ("(let (x5 (A)) (f x5))", "(f (A))"),
        ("(f (A) (A))", "(f (A) (A))"),
        ("(g (let (b (B) a (A b b)) (f a a)))", "(let (x0 (B) x1 (A x0 x0)) (g (f x1 x1)))"),
        ("(let (x0 (A)) (B))", "(do (A) (B))"),
        ("(^((List  Attendee) Date)f ^Date(Today))", "(^((List Attendee) Date) f ^Date (Today))"),
        ("(not closed", "(not closed"),
    ],
)
def test_canonical_form(text, expected):
    assert canonical(text) == expected
    assert canonical(expected) == expected


def test_a_quarter_of_an_hour_is_not_rounded_for_running():
    assert write(read("(toHours 0.25)")) == "(toHours 0.25)"


@pytest.mark.parametrize(
    ("text", "culprit", "reason"),
    [
        ("(Yield 1L))", 10, "after the program"),
        ("(Yield (size", 12, "ends too soon"),
        ('(Yield "open)', 7, "not closed"),
        ('(Yield "\\ud800")', 7, "badly escaped"),
        ('(Yield #(String "x"))', 7, "unexpected #"),
        ("(Yield x0)", 7, "not bound"),
        ("(Yield ())", 8, "name of a function"),
        ("(Yield 1e999)", 7, "digits"),
        ("(Yield (Teleport))", 7, "no function Teleport"),
        ('(Yield (size "x"))', 13, "expects (List Dynamic) but got String"),
        ('(& (?= 1L) (?= "x"))', 11, "expects (Constraint Long)"),
        ("(Yield 1L 2L)", 10, "too many"),
        ("(do 1L (size))", 7, "lacks its argument list"),
        ("(Yield :input 1L)", 14, ":input"),
        ("(Yield ^String 1L)", 15, "expected String"),
    ],
)
def test_errors_give_their_position(library, text, culprit, reason):
    with pytest.raises(LispressError) as raised:
        check(read(text), library)
    assert reason in raised.value.reason
    assert raised.value.position == culprit


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("(f " * 5000, "deep"),
        ("(^" + "(T " * 5000, "deep"),
        ("^T " * 5000, "deep"),
        ("(let (a " * 3000, "deep"),
        ("(let (a 1L " + "a (f a) " * MAX_DEPTH + ") a)", "deep"),
        ("(let (a 1L " + "a (f a a) " * 40 + ") a)", "expressions"),
        ("(f" + " 1L" * 2000 + ")", "expressions"),
        ('"' + "x" * MAX_CHARACTERS + '"', "characters"),
        ('"' + '\\"' * 15_000, "not closed"),
    ],
    ids=lambda text: text[:12],
)
def test_limits(text, reason):
    with pytest.raises(LispressError, match=reason):
        read(text)


literals = st.one_of(
    st.text().map(lambda text: text.strip(" ")),
    st.booleans(),
    st.integers(0, 10**12),
    st.floats(-1e9, 1e9),
).map(Literal)
programs = st.recursive(
    literals, lambda inner: st.builds(Call, st.sampled_from(["f", "?~=", "A.b_?"]), st.lists(inner))
)


@given(programs)
def test_what_is_written_reads_back(program):
    assert write(read(write(program))) == write(program)


@given(st.lists(st.sampled_from([*'()^"#\\', "let", "x0", ":a", "1L", "Yield", "size", "&"])))
def test_any_text_is_read_or_refused(library, tokens):
    with suppress(LispressError):
        assert check(read(" ".join(tokens)), library).type.name


def test_every_gold_program_checks_and_round_trips(library, eval_data):
    with gzip.open(eval_data / "smcalflow/dialogues.jsonl.gz", "rt", encoding="utf-8") as lines:
        texts = {turn["lispress"] for line in lines for turn in json.loads(line)["turns"]}
    assert texts
    for text in texts:
        program = read(text)
        check(program, library)
        # The data writes a whole Number without its decimal.
        assert write(program).replace(".0", "") == text.replace(".0", "")
