"""What speaker models read: the power in bands of frequency, every 10 ms."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Floats = NDArray[np.float32]

SAMPLE_RATE = 16_000
WINDOW, HOP = 400, 160
FRAMES_A_SECOND = SAMPLE_RATE // HOP


def _triangles(edges: NDArray[np.floating], bins: NDArray[np.floating]) -> Floats:
    bands = [np.interp(bins, corners, [0, 1, 0]) for corners in sliding_window_view(edges, 3)]
    return np.array(bands, np.float32).T


def _slaney_bands() -> Floats:
    """librosa's default filters, on which Resemblyzer was trained."""
    mels = np.linspace(0, 15 + 27 * np.log(8) / np.log(6.4), 42)
    hertz = np.where(mels < 15, mels * 200 / 3, 1000 * 6.4 ** ((mels - 15) / 27))
    bands = _triangles(hertz, np.fft.rfftfreq(WINDOW, 1 / SAMPLE_RATE))
    return np.asarray(bands * 2 / (hertz[2:] - hertz[:-2]), np.float32)


def _kaldi_bands() -> Floats:
    low, high = np.log1p(np.array([20, SAMPLE_RATE / 2]) / 700)
    bins = np.log1p(np.fft.rfftfreq(512, 1 / SAMPLE_RATE) / 700)
    return _triangles(np.linspace(low, high, 82), bins)


_SLANEY, _KALDI = _slaney_bands(), _kaldi_bands()
_HANN = np.hanning(WINDOW + 1)[:-1].astype(np.float32)
KALDI_WINDOWS = {"povey": np.hanning(WINDOW) ** 0.85, "hamming": np.hamming(WINDOW)}


def _frames(samples: Floats) -> Floats:
    return sliding_window_view(np.pad(samples, (0, max(WINDOW - len(samples), 0))), WINDOW)[::HOP]


def mel_power(samples: Floats) -> Floats:
    """Frames x 40 bands."""
    spectrum = np.fft.rfft(_frames(samples) * _HANN)
    return np.asarray((spectrum.real**2 + spectrum.imag**2) @ _SLANEY, np.float32)


def filterbank(samples: Floats, window: str) -> Floats:
    """Frames x 80 bands, as Kaldi's `fbank` without dither, less their mean over time."""
    frames = _frames(samples * 32768)
    frames = frames - frames.mean(axis=1, keepdims=True)
    frames = frames - 0.97 * np.pad(frames[:, :-1], [(0, 0), (1, 0)], "edge")
    power = np.abs(np.fft.rfft(frames * KALDI_WINDOWS[window], 512)) ** 2
    bands = np.log(np.maximum(power @ _KALDI, np.finfo(np.float32).eps))
    return np.asarray(bands - bands.mean(axis=0), np.float32)
