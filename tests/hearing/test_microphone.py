import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tertulia.speech.hearing import FRAME, Microphone
from tertulia_client import v1
from tertulia_client.rpc import Fault


def tone(hertz, rate, seconds=0.25):
    return 0.5 * np.sin(2 * np.pi * hertz / rate * np.arange(round(seconds * rate)))


def encoded(sound, channels=1, encoding=v1.ENCODING_S16LE):
    sound = np.repeat(sound, channels)
    is_float = encoding == v1.ENCODING_F32LE
    return (sound.astype("<f4") if is_float else (sound * 32768).astype("<i2")).tobytes()


def heard(data, block=None, **format):
    microphone = Microphone(v1.AudioFormat(**format))
    block = block or len(data)
    blocks = (data[start : start + block] for start in range(0, len(data), block))
    frames = [frame for each in blocks for frame in microphone.frames(each)] + microphone.flush()
    assert all(frame.shape == (FRAME,) and frame.dtype == np.float32 for frame in frames)
    return np.concatenate(frames)


@pytest.mark.parametrize("rate", [8000, 11025, 16000, 22050, 44100, 44101, 48000, 192000])
@pytest.mark.parametrize("channels", [1, 2, 4])
@pytest.mark.parametrize("encoding", [v1.ENCODING_S16LE, v1.ENCODING_F32LE])
def test_every_format_gives_the_same_sound_at_the_same_time(rate, channels, encoding):
    data = encoded(tone(1000, rate), channels, encoding)
    sound = heard(data, sample_rate=rate, channels=channels, encoding=encoding)
    assert len(sound) == 8 * FRAME
    assert sound[50:3950] == pytest.approx(tone(1000, 16000)[50:3950], abs=1e-3)


@given(st.integers(7, 70_000), st.sampled_from([8000, 16000, 44100, 48000]))
def test_frames_do_not_depend_on_the_block_size(block, rate):
    data = encoded(np.random.default_rng(0).uniform(-1, 1, rate // 10), channels=4)
    format = {"sample_rate": rate, "channels": 4}
    assert np.array_equal(heard(data, block, **format), heard(data, **format))


@pytest.mark.parametrize("rate", [8000, 16000, 44100, 48000])
def test_a_frame_comes_within_two_milliseconds_of_its_end(rate):
    microphone = Microphone(v1.AudioFormat(sample_rate=rate))
    assert len(microphone.frames(encoded(tone(440, rate, 0.034)))) == 1


def test_a_channel_in_opposite_phase_does_not_cancel_the_other():
    sound = tone(440, 16000)
    data = encoded(np.column_stack([sound, -sound]).ravel())
    mixed = heard(data, 100, sample_rate=16000, channels=2)
    assert mixed[: len(sound)] == pytest.approx(sound, abs=1e-3)


def test_sound_above_the_new_rate_does_not_fold_back():
    sound = heard(encoded(tone(10_000, 48000)), sample_rate=48000)
    assert np.abs(sound[50:3950]).max() < 1e-3


def test_floats_that_are_not_sound_are_made_harmless():
    data = np.array([np.nan, np.inf, -7, 0.25], "<f4").tobytes()
    sound = heard(data, sample_rate=16000, encoding=v1.ENCODING_F32LE)
    assert list(sound[:4]) == [0, 1, -1, 0.25]


@pytest.mark.parametrize(
    ("format", "cause"),
    [
        ({}, "sample rate"),
        ({"sample_rate": 400_000}, "sample rate"),
        ({"sample_rate": 16000, "channels": 9}, "channels"),
        ({"sample_rate": 16000, "encoding": 9}, "encoding"),
    ],
)
def test_an_unsupported_format_is_refused(format, cause):
    with pytest.raises(Fault, match=cause):
        Microphone(v1.AudioFormat(**format))
