"""Spectra of the last 64 ms of a stream, taken once a frame."""

import numpy as np
from numpy.typing import NDArray

from tertulia.speech.hearing.frames import FRAME, Samples

Spectrum = NDArray[np.complex64]
Power = NDArray[np.float32]

WINDOW = 2 * FRAME
BINS = WINDOW // 2 + 1
LAG = 224  # samples after the flat part of the window; WebRTC's output is late by as many
FLAT = slice(WINDOW - LAG - FRAME, WINDOW - LAG)

_BAND = 16
_BAND_OF_BIN = np.maximum(np.arange(BINS) - 1, 0) // _BAND
_TAPER = np.concatenate(
    [np.hanning(2 * FLAT.start)[: FLAT.start], np.ones(FRAME), np.hanning(2 * LAG)[LAG:]]
).astype(np.float32)


def spectrum(window: Samples) -> Spectrum:
    return np.asarray(np.fft.rfft(window * _TAPER), np.complex64)


def flat_part(sound: Spectrum) -> Samples:
    """The frame that the taper left as it was."""
    return np.asarray(np.fft.irfft(sound)[FLAT], np.float32)


def whitened(sound: Spectrum) -> Spectrum:
    """Mostly the phases, which say when a sound came, and not how loud it was."""
    size = np.abs(sound)
    return np.asarray(sound / (size + 0.03 * size.mean() + 1e-3), np.complex64)


def banded(power: Power) -> Power:
    """Each bin gets the mean of its band of 250 Hz."""
    bands = power[1:].reshape(-1, _BAND).sum(axis=1) / _BAND
    return np.asarray(bands[_BAND_OF_BIN], np.float32)


def push(history: NDArray[np.generic], newest: NDArray[np.generic]) -> None:
    """Moves the oldest out at the front, to make room at the end."""
    history[: -len(newest)] = history[len(newest) :]
    history[-len(newest) :] = newest
