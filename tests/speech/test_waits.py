import pytest

from tertulia_client import v1
from tertulia_gateway.conversation.turn_taking import FRAME_MS, Timing, TurnTaking, given_parse


def test_the_wait_only_shrinks_as_words_sound_more_complete():
    waits = [Timing().wait(percent / 100) for percent in range(101)]
    assert waits == sorted(waits, reverse=True)
    assert (waits[0], waits[-1]) == (Timing().end, Timing().shortest_wait)


@pytest.mark.parametrize(
    ("speech_ms", "prompted", "answered"),
    [(400, True, True), (400, False, False), (2000, True, False)],
)
def test_a_brief_answer_to_a_question_is_taken_as_whole(speech_ms, prompted, answered):
    taking = TurnTaking()
    for probability in [1] * (speech_ms // FRAME_MS) + [0] * 6:
        taking.hear(probability)
    taking.judge(0.4, prompted)
    assert taking.may_answer == answered


@pytest.mark.parametrize(
    ("text", "program", "confidence", "at_once"),
    [
        ("When is lunch?", "(Yield (Event.start (Lunch)))", 0.9, True),
        ("When is lunch?", "(Yield (Event.start (Lunch)))", 0.5, False),
        ("Book lunch.", "(Yield (Create (Lunch)))", 0.9, False),
        ("I like tea.", "(Yield (Tell (Claim)))", 0.9, True),
        ("I like tea,", "(Yield (Tell (Claim)))", 0.9, False),
        ("Goodbye.", "(Goodbye)", 0.9, True),
        ("Hello.", "(Greet)", 0.9, False),
        ("Can I have a coffee?", "(SmallTalk)", 0.9, False),
    ],
)
def test_only_well_understood_words_shorten_the_wait(text, program, confidence, at_once):
    turn = v1.Turn(signal={"text": text}, program=program, confidence=confidence)
    assert (Timing().wait(given_parse(0.5, turn)) == Timing().shortest_wait) == at_once


def test_a_request_in_doubt_waits_less_than_a_story():
    request, story = (
        Timing().wait(given_parse(0.65, v1.Turn(program=program)))
        for program in ("(Yield (Create (Lunch)))", "(SmallTalk)")
    )
    assert Timing().shortest_wait < request < story
