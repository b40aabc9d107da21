"""The part of a recording that holds a voice, and whether that is enough to go by."""

import numpy as np

from tertulia.identity.voices.features import FRAMES_A_SECOND, HOP, WINDOW, Floats, mel_power

ENOUGH_SECONDS = 0.75
LEAST_SECONDS = 0.2

_SPEECH_RANGE = 10**2.5  # from the loud frames down to the faintest that count
_LEAST_CONTRAST = 6  # of the loud frames over the noise, which is about 3 dB SNR
_MOST_CLIPPED = 0.1


class VoiceSample:
    def __init__(self, samples: Floats, longest_seconds: float) -> None:
        power = mel_power(samples)
        noise = np.percentile(power, 10, axis=0).astype(np.float32)
        voice = np.maximum(power - 2.5 * noise, 0.02 * power)
        energy = voice.sum(axis=1)
        loud = np.percentile(energy, 95)
        spoken = np.convolve(energy > loud / _SPEECH_RANGE, np.ones(11))[5:-5] > 0
        frames = np.flatnonzero(spoken)[: round(longest_seconds * FRAMES_A_SECOND)]

        self.seconds = len(frames) / FRAMES_A_SECOND
        # Without steady noise and without pauses.
        self.mel_power: Floats = voice[frames]
        # As recorded, from the first of those frames to the last.
        self.samples = (
            samples[frames[0] * HOP : frames[-1] * HOP + WINDOW] if frames.size else samples
        )
        stands_out = loud > _LEAST_CONTRAST * noise.sum()
        clipped = bool(self.samples.size) and np.mean(np.abs(self.samples) > 0.99) > _MOST_CLIPPED
        self.poor = bool(self.seconds < ENOUGH_SECONDS or clipped or not stands_out)
