import numpy as np
import pytest
import soxr

from benchmarks.acoustics import mix
from benchmarks.hearing import FRAME_MS, cleaned, speech_frames
from tertulia.identity.voices.room import in_room
from tertulia.speech.hearing import FRAME, SAMPLE_RATE, EchoCanceller
from tests.voices import spoken

REPLY = "You have lunch with Megan on Tuesday, and a meeting at three."
QUESTION = "Where does my sister live?"
VOICES = pytest.mark.parametrize(("agent", "person"), [("ljspeech", "john"), ("john", "ljspeech")])
LEVELS = pytest.mark.parametrize("decibels", [-12, 0])
ROOMS = pytest.mark.parametrize(
    ("delay", "ringing"), [(0.15, 0), (0.15, 0.4), (0.01, 0.2), (0.48, 0.6)]
)
NOISE = 0, np.random.default_rng(0).normal(scale=0.001, size=8 * SAMPLE_RATE)


def echo(reply, decibels, ringing):
    return in_room(reply, ringing, np.random.default_rng(1)) * 10 ** (decibels / 20)


def listen(canceller, microphone):
    return np.concatenate([canceller.clean(frame) for frame in microphone.reshape(-1, FRAME)])


def seconds(sound):
    return len(sound) / SAMPLE_RATE


@VOICES
@LEVELS
@ROOMS
def test_echo_is_never_speech(model, agent, person, decibels, delay, ringing):
    canceller = EchoCanceller()
    for text, lateness in [(REPLY, delay), (QUESTION, abs(delay - 0.093))]:
        reply = spoken(agent, text)
        microphone = mix(seconds(reply) + 1.5, NOISE, (lateness, echo(reply, decibels, ringing)))
        assert speech_frames(model, microphone).size > 20
        canceller.play((soxr.resample(reply, 16000, 22050) * 32768).astype(np.int16), 22050)
        assert not speech_frames(model, listen(canceller, microphone)).size


@VOICES
@LEVELS
@ROOMS
@pytest.mark.parametrize("start", [0.7, 1.7])
def test_a_stop_is_heard_over_echo(model, agent, person, decibels, delay, ringing, start):
    reply, stop = spoken(agent, REPLY), (start, spoken(person, "Stop."))
    microphone = mix(start + 0.6, NOISE, (delay, echo(reply, decibels, ringing)), stop)
    frames = speech_frames(model, cleaned(reply, microphone))
    assert len(frames) >= 5
    assert 0 < (frames[0] + 1) * FRAME_MS - 1000 * start <= 200


def test_turning_the_volume_up_costs_a_frame_at_most(model):
    reply = spoken("ljspeech", REPLY)
    louder = reply * np.where(np.arange(len(reply)) < 24_000, 0.2, 1)
    microphone = mix(5, NOISE, (0.15, echo(louder, 0, 0.3)))
    assert speech_frames(model, cleaned(reply, microphone)).size <= 1


def test_echo_that_is_under_way_when_the_reply_is_stopped_is_not_speech(model):
    reply, canceller = spoken("ljspeech", REPLY), EchoCanceller()
    microphone = mix(3, NOISE, (0.3, echo(reply[: 40 * FRAME], -6, 0.4)))
    canceller.play(reply, SAMPLE_RATE)
    before = listen(canceller, microphone[: 40 * FRAME])
    canceller.stop()
    after = listen(canceller, microphone[40 * FRAME :])
    assert not speech_frames(model, np.concatenate([before, after])).size
    assert np.array_equal(after[-FRAME:], microphone[-FRAME:])


@VOICES
@pytest.mark.parametrize(("start", "most_altered"), [(0.1, 4), (2, 1)])
def test_with_a_headset_speech_is_left_as_it_is(agent, person, start, most_altered):
    microphone = mix(5, NOISE, (start, spoken(person, QUESTION)))
    altered = cleaned(spoken(agent, REPLY), microphone) != microphone
    assert altered.reshape(-1, FRAME).any(axis=1).sum() <= most_altered


@VOICES
@pytest.mark.parametrize("text", [QUESTION, "Tea with milk and sugar, please."])
def test_someone_who_goes_on_after_a_reply_began_is_left_alone(agent, person, text):
    canceller, microphone = EchoCanceller(), mix(3, NOISE, (0.35, spoken(person, text)))
    canceller.play(spoken(agent, REPLY), SAMPLE_RATE)
    listen(canceller, microphone[: 16 * FRAME])
    canceller.stop()
    assert np.array_equal(listen(canceller, microphone[16 * FRAME :]), microphone[16 * FRAME :])


@pytest.mark.parametrize("start", [0.04, 0.25, 0.33])
def test_a_voice_that_starts_like_the_reply_is_not_taken_for_its_echo(start):
    canceller = EchoCanceller()
    canceller.play(spoken("ljspeech", "Right."), SAMPLE_RATE)
    listen(canceller, mix(0.8, (start, spoken("john", "With milk and sugar."))))
    assert not canceller.found


def test_an_echo_that_starts_when_a_headset_is_unplugged_is_found(model):
    reply = spoken("ljspeech", REPLY)
    unplugged = echo(reply, -6, 0.3)
    unplugged[: 75 * FRAME] = 0
    canceller = EchoCanceller()
    canceller.play(soxr.resample(reply, 16000, 22050), 22050)
    frames = speech_frames(model, listen(canceller, mix(5, NOISE, (0.15, unplugged))))
    assert not np.any(frames > 90)


@VOICES
@LEVELS
def test_the_first_word_after_a_reply_is_kept(agent, person, decibels):
    reply = spoken(agent, REPLY)
    start = seconds(reply) + 0.15 + 0.05
    answer = start, spoken(person, "No.")
    microphone = mix(start + 0.5, NOISE, (0.15, echo(reply, decibels, 0.4)), answer)
    said = mix(start + 0.5, (start + 0.014, answer[1]))
    assert np.sum((cleaned(reply, microphone) - said) ** 2) < 0.1 * np.sum(said**2)


def test_without_playback_frames_pass_untouched():
    frame = np.ones(FRAME, np.float32)
    assert EchoCanceller().clean(frame) is frame
