"""Noise and mixing at 16 kHz, for benchmarks and tests."""

import numpy as np

from tertulia.speech.hearing import FRAME, SAMPLE_RATE, Samples


def silence(seconds: float) -> Samples:
    return np.zeros(round(seconds * SAMPLE_RATE), np.float32)


def fan(samples: int, random: np.random.Generator) -> Samples:
    """A rush of air that falls with frequency, over a motor's hum. Its RMS is 1."""
    hertz = np.fft.rfftfreq(samples, 1 / SAMPLE_RATE)
    air = np.fft.irfft(np.fft.rfft(random.normal(size=samples)) / np.sqrt(hertz + 100), samples)
    noise = air / air.std() + 0.5 * np.sin(2 * np.pi * 120 / SAMPLE_RATE * np.arange(samples))
    return (noise / noise.std()).astype(np.float32)


def with_noise(sound: Samples, noise: Samples, decibels: float) -> Samples:
    """The sound over the start of the noise, at this signal-to-noise ratio."""
    noise = noise[: len(sound)]
    return (sound + noise * sound.std() / noise.std() / 10 ** (decibels / 20)).astype(np.float32)


def mix(seconds: float, *parts: tuple[float, Samples]) -> Samples:
    """Adds up sounds, each from its own start in seconds, and cuts the sum to whole frames."""
    total = silence(seconds)
    for start, sound in parts:
        room = total[round(start * SAMPLE_RATE) :][: len(sound)]
        room += sound[: len(room)]
    return total[: len(total) // FRAME * FRAME].clip(-1, 1)
