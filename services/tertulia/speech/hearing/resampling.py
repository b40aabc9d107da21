"""Streaming conversion to 16 kHz that looks only a millisecond or two ahead.

soxr's streams hold back 20 ms of 48 kHz audio and 60 ms of 8 kHz audio, which every reply would
have to wait for.
"""

import math
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tertulia.speech.hearing.frames import SAMPLE_RATE, Samples

_REACH = 16  # periods of the lower rate, on each side of a sample
_MAX_PHASES = 640  # enough for 11,025 Hz and its multiples to be exact


@lru_cache(maxsize=8)
def _filters(rate: int) -> Samples:
    """A windowed sinc for each fraction of an input sample at which an output sample can fall."""
    phases = min(SAMPLE_RATE // math.gcd(rate, SAMPLE_RATE), _MAX_PHASES)
    band = min(1, SAMPLE_RATE / rate)
    reach = math.ceil(_REACH / band)
    distance = np.arange(1 - reach, reach + 1) - np.arange(phases)[:, None] / phases
    kaiser = np.i0(7 * np.sqrt(1 - (distance / reach) ** 2))
    filters: Samples = (np.sinc(0.93 * band * distance) * kaiser).astype(np.float32)
    filters /= filters.sum(axis=1, keepdims=True)
    return filters


class Resampler:
    """Output sample n lies at time n / 16,000 of the input, however the input is cut up."""

    def __init__(self, rate: int) -> None:
        self.rate = rate
        self._filters = np.ones((1, 1), np.float32) if rate == SAMPLE_RATE else _filters(rate)
        self._lookahead = self._filters.shape[1] // 2
        self._input = np.zeros(max(self._lookahead - 1, 0), np.float32)
        self._position = 0  # of the next output sample, in 1/16,000 of an input sample

    @property
    def available(self) -> int:
        """How many samples can be read."""
        windows = len(self._input) - self._filters.shape[1] + 1
        return max(0, -((self._position - windows * SAMPLE_RATE) // self.rate))

    def write(self, samples: Samples) -> None:
        self._input = np.concatenate([self._input, samples])

    def finish(self) -> None:
        """Makes the last samples available, as if silence followed."""
        self.write(np.zeros(self._lookahead, np.float32))

    def read(self, count: int, *, roughly: bool = False) -> Samples:
        """The next `count` samples, with silence for those that are not available.

        `roughly` takes the nearest samples unfiltered, in a tenth of the time.
        """
        output = np.zeros(count, np.float32)
        count = min(count, self.available)
        if self.rate == SAMPLE_RATE:
            output[:count] = self._input[:count]
        elif roughly:
            nearest = (self._position + self.rate * np.arange(count)) / SAMPLE_RATE - 0.5
            output[:count] = self._input[(nearest + self._lookahead).astype(np.intp)]
        elif count:
            phases, taps = self._filters.shape
            start, fraction = np.divmod(self._position + self.rate * np.arange(count), SAMPLE_RATE)
            windows = sliding_window_view(self._input, taps)[start]
            filters = self._filters[fraction * phases // SAMPLE_RATE]
            output[:count] = np.einsum("ij,ij->i", windows, filters)
        used, self._position = divmod(self._position + self.rate * count, SAMPLE_RATE)
        self._input = self._input[used:]
        return output
