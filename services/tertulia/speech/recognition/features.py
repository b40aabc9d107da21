"""The spectrogram that Whisper's encoder starts from."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from tertulia.speech.hearing import SAMPLE_RATE, Samples

POSITIONS = 1500  # that the encoder has in its 30 s, each of two spectrogram frames
SAMPLES_A_POSITION = 320

_HOP = SAMPLES_A_POSITION // 2
_WINDOW = np.hanning(401)[:-1].astype(np.float32)
_BANDS = 80


def _mel_filters() -> NDArray[np.float32]:
    """Triangles of equal area on Slaney's scale, which is linear up to 1 kHz."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(SAMPLE_RATE / 2000) / step, _BANDS + 2)
    edges = np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp(step * (mels - 15)))
    bins = np.fft.rfftfreq(len(_WINDOW), 1 / SAMPLE_RATE)
    filters = [
        np.interp(bins, edges[band : band + 3], [0, 2 / (edges[band + 2] - edges[band]), 0])
        for band in range(_BANDS)
    ]
    return np.array(filters, np.float32).T


MEL_FILTERS = _mel_filters()


def spectrogram(samples: Samples, positions: int) -> NDArray[np.float32]:
    """Frames x frequencies, of the samples followed by silence."""
    padded = np.zeros(positions * SAMPLES_A_POSITION + len(_WINDOW) - _HOP, np.float32)
    start = len(_WINDOW) // 2
    padded[start : start + len(samples)] = samples[: len(padded) - start]
    spectrum = np.fft.rfft(sliding_window_view(padded, len(_WINDOW))[::_HOP] * _WINDOW)
    return np.asarray(spectrum.real**2 + spectrum.imag**2, np.float32)
