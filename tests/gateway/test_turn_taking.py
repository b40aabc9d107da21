from hypothesis import given
from hypothesis import strategies as st

from tertulia_client import v1
from tertulia_gateway.conversation import address
from tertulia_gateway.conversation.turn_taking import FRAME_MS, Cue, Timing, TurnTaking


def cues(taking, timeline):
    """A timeline has a character a frame: # is speech."""
    heard = (taking.hear(float(frame == "#")) for frame in timeline)
    return [cue for cue in heard if cue and cue is not Cue.PROGRESSED]


def silence(ms):
    return "." * (int(ms) // FRAME_MS + 1)


def test_a_word_of_150_ms_is_a_turn():
    assert cues(TurnTaking(), "..####" + silence(Timing().end - 1)) == [
        Cue.STARTED,
        Cue.PAUSED,
        Cue.ENDED,
    ]


def test_a_click_is_not():
    assert cues(TurnTaking(), "..#....#....") == []


def test_the_release_of_a_last_consonant_is_part_of_the_word_and_a_later_click_is_not():
    assert cues(TurnTaking(), "####...#..") == [Cue.STARTED, Cue.PAUSED, Cue.RESUMED, Cue.PAUSED]
    assert cues(TurnTaking(), "####......#..") == [Cue.STARTED, Cue.PAUSED]


def test_words_after_a_pause_join_the_turn():
    assert cues(TurnTaking(), "####" + silence(600) + "####") == [
        Cue.STARTED,
        Cue.PAUSED,
        Cue.RESUMED,
    ]


def test_complete_words_are_answered_sooner():
    whole, cut = TurnTaking(), TurnTaking()
    for taking, completeness in ((whole, 1), (cut, 0)):
        cues(taking, "####" + silence(Timing().wait(1)))
        taking.judge(completeness)
    assert whole.may_answer
    assert not cut.may_answer


@given(st.lists(st.sampled_from(["#", "##", ".", "#" * 50, "." * 9]), min_size=1))
def test_no_turn_outlasts_the_limit(pattern):
    taking = TurnTaking()
    for frame in ("".join(pattern) * 1500)[:1500]:
        if taking.hear(float(frame == "#")) is Cue.ENDED:
            taking.reset()
        assert taking.length_ms <= Timing().longest_turn + 2 * FRAME_MS


def test_a_nod_is_an_answer_only_over_a_question():
    assert address.is_backchannel("Mm-hmm.", "Shall I book it?")
    assert address.is_backchannel("Yeah, okay.", "It will rain.")
    assert not address.is_backchannel("Yeah.", "Shall I book it?")
    assert not address.is_backchannel("Stop.", "It will rain.")


def test_a_misheard_murmur_is_an_aside_and_a_misheard_stop_is_not():
    def aside(text, program="(SmallTalk)"):
        return address.is_aside(v1.Turn(signal=v1.Signal(text=text), program=program))

    assert aside("and them on.")
    assert not aside("Wait.")
    assert not aside("Stock.")
    assert not aside("Goodbye.", "(Goodbye)")


def test_the_wake_name_is_found_however_it_is_spelt():
    assert address.without_wake_name("Hey, Tortulia, will it rain?", "Tertulia") == "will it rain?"
    assert address.without_wake_name("Will it rain, Ter Tulia?", "Tertulia") == "Will it rain?"
    assert address.without_wake_name("Will it rain, Julian?", "Tertulia") is None
