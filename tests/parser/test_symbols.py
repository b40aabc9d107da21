"""What the SMCalFlow model reads and writes, without the model."""

import pytest

from tertulia.dataflow.library import Library
from tertulia.dataflow.lispress import read, write
from tertulia.parser.smcalflow import context
from tertulia.parser.smcalflow.grammar import Grammar
from tertulia.parser.smcalflow.symbols import ALL, AND, END, build, flatten
from tertulia.parser.smcalflow.utterance import MAX_PIECES, split
from tertulia.parser.wordpieces import WEIGHTS, WordPieces
from training.programs import corpus


@pytest.fixture(scope="module")
def pieces():
    return WordPieces(WEIGHTS)


@pytest.mark.parametrize(
    "program",
    [
        '(Yield (& (& (A "x _ y") (B 2L)) (& (C 0.5) (D true))))',
        "(let (x0 (F (G)) x1 (F (H))) (Yield (K x0 x1 (F (G)) x0 x1)))",
        '(Yield (Answer (Comment "no") :event (^(Event) Any) :response (Path.apply "output")))',
        "(CreatePreflightEventWrapper (Alone))",
    ],
)
def test_a_program_survives_as_symbols(program):
    assert write(build(flatten(read(program)))) == program


def test_every_dev_program_survives_as_symbols(eval_data):
    for turn in corpus.held_out(eval_data, "dev"):
        assert write(build(flatten(read(turn.program)))) == write(read(turn.program))


@pytest.mark.parametrize(
    ("symbols", "allowed"),
    [
        (("(Yield _)", "(NextDOW _)"), True),
        (("(Yield _)", "(NextDOW _)", "(Friday)"), True),
        (("(Yield _)", "(NextDOW _)", "(April)"), False),
        (("(Event.start_? _)", "(?= _)", "(Now)"), True),
        (("(Event.start_? _)", "(?= _)", "<string>"), False),
        ((ALL, "(Event.subject_? _)", "(?= _)", "<string>", AND, "(Morning)"), False),
        ((ALL, "(Morning)", "(Morning)"), False),
        (("(Yield _)", END), False),
        (("(Yield _)", "<same Today 0>"), False),
        (("(Today)", "(Today)"), False),
        (("(Yield _)", "(NoSuchFunction)"), False),
    ],
)
def test_the_grammar_is_the_executors(symbols, allowed):
    assert Grammar(Library()).allows(symbols) == allowed


@pytest.mark.parametrize(
    ("spoken", "typed"),
    [
        ("at three thirty p.m.", "At 330PM"),
        ("at half past two", "at 230"),
        ("by a quarter to one", "by 1245"),
        ("at ten to six", "at 550"),
        ("make it ten to six", "make it 550"),
        ("how about five to six", "how about 5 to 6"),
        ("from ten to six", "from 10 to 6"),
        ("the twenty-third", "the 23rd"),
        ("forty five minutes", "45 minutes"),
        ("Mira’s", "mira's"),
    ],
)
def test_speech_and_typing_give_the_same_pieces(pieces, spoken, typed):
    assert split(spoken, pieces).ids == split(typed, pieces).ids


def test_a_copy_is_the_text_as_written(pieces):
    utterance = split("Meet Zoë at Café Twenty-One", pieces)
    assert utterance.copy(utterance.starts()[1], utterance.ends()[-1]) == "Zoë at Café Twenty-One"


def test_a_long_text_is_cut_and_marked(pieces):
    utterance = split("again " * 300, pieces)
    assert len(utterance.ids) <= MAX_PIECES
    assert not utterance.whole


def test_context_is_functions_and_the_gist_of_the_reply():
    known = {"Yield", "Today", "Event", "Any"}
    past = [
        ("(Yield (Today))", "Monday."),
        ('(Yield (^(Event) Any "(Today)"))', "At 9 AM or at noon?"),
    ]
    assert set(context.describe(past, known)) == {
        *("last: Yield", "last: Event", "last: Any", "older: Yield", "older: Today"),
        *("reply: asks", "reply: offers several"),
    }
    assert context.describe([("(Yield (Tell (Today)))", "")], known) == [context.FOREIGN]
