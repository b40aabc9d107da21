import pytest

from tertulia_gateway.conversation.turn_taking import FRAME_MS, Timing, TurnTaking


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
