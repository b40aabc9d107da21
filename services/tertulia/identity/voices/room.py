"""A simulated room."""

import numpy as np

from tertulia.identity.voices.features import SAMPLE_RATE, Floats


def in_room(sound: Floats, seconds: float, random: np.random.Generator) -> Floats:
    """With reverberation that takes `seconds` to fall by 60 dB, as strong as the direct sound."""
    if not seconds:
        return sound
    length = round(seconds * SAMPLE_RATE)
    response = random.normal(size=length) * 10 ** (-3 * np.arange(length) / length)
    response[:40] = 0
    response[0] = np.linalg.norm(response)
    size = 1 << (len(sound) + length).bit_length()
    heard = np.fft.irfft(np.fft.rfft(sound, size) * np.fft.rfft(response, size))
    return np.asarray(heard[: len(sound) + length] / np.linalg.norm(response), np.float32)
