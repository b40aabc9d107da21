import numpy as np
import pytest
import soxr

from benchmarks.acoustics import fan, mix, silence
from benchmarks.hearing import FRAME_MS, speech_frames
from tertulia.speech.hearing import FRAME, SAMPLE_RATE, VoiceActivity
from tertulia.speech.hearing.steadiness import Steadiness
from tests.voices import spoken

VOICES = pytest.mark.parametrize("voice", ["john", "ljspeech"])
QUESTION = "Where does my sister live?"


@VOICES
@pytest.mark.parametrize("start", [0, 2])
def test_a_no_of_150_ms_is_speech(model, voice, start):
    no = soxr.resample(spoken(voice, "No.")[:3200], 3200, 2400)
    frames = speech_frames(model, mix(3, (start, no)))
    assert len(frames) >= 3
    assert frames[0] * FRAME_MS - 1000 * start < 70


def test_silence_and_noise_are_not_speech(model):
    faint = np.random.default_rng(0).normal(scale=0.002, size=10 * SAMPLE_RATE)
    assert not speech_frames(model, mix(20, (0, silence(10)), (10, faint))).size


@VOICES
def test_speech_is_over_as_soon_as_the_voice_has_faded(model, voice):
    speech = spoken(voice, QUESTION)
    end = (speech_frames(model, mix(4, (0.5, speech)))[-1] + 1) * FRAME_MS
    assert -70 < end - 500 - len(speech) / 16 <= FRAME_MS


@VOICES
def test_a_fan_does_not_hold_the_turn_open(model, voice):
    speech = spoken(voice, QUESTION)
    noise = fan(23 * SAMPLE_RATE, np.random.default_rng(1)) * speech.std() / 10**0.5
    frames = speech_frames(model, mix(23, (0, noise), (1, speech))) * FRAME_MS - 1000
    assert -FRAME_MS <= frames[0] < 130
    assert abs(frames[-1] - len(speech) / 16) < 200


@pytest.mark.parametrize("hum", [0, 0.3])
def test_steady_noise_is_skipped_but_never_a_voice_in_it(hum):
    speech, is_steady = spoken("john", QUESTION), Steadiness()
    noise = np.random.default_rng(0).normal(scale=0.005, size=4 * SAMPLE_RATE)
    noise += hum * np.sin(2 * np.pi * 125 / SAMPLE_RATE * np.arange(len(noise)))
    steady = list(map(is_steady, mix(4, (0, noise), (2.048, speech / 2)).reshape(-1, FRAME)))
    assert all(steady[16:64])
    assert not any(steady[66 : 64 + len(speech) // FRAME])


def test_many_frames_at_once_give_the_same_as_one_by_one(model):
    frames = mix(3, (0, spoken("john", "No.")), (2, spoken("john", "Stop."))).reshape(-1, FRAME)
    one_by_one = list(map(VoiceActivity(model), frames))
    assert VoiceActivity(model).many(frames) == pytest.approx(one_by_one, abs=1e-4)


def test_a_quiet_voice_is_heard_after_a_loud_one(model):
    loud, quiet = 2 * spoken("john", "Stop."), spoken("ljspeech", QUESTION) / 15
    frames = speech_frames(model, mix(4, (0, loud), (1.5, quiet)))
    assert np.count_nonzero(frames * FRAME_MS > 1500) * FRAME_MS > 0.7 * len(quiet) / 16
