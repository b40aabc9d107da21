"""Keeps the agent from hearing itself."""

import numpy as np
import pywebrtc_audio

from tertulia.speech.hearing.frames import FRAME, SAMPLE_RATE, Samples
from tertulia.speech.hearing.resampling import Resampler

_STEP = 160  # WebRTC works on 10 ms at a time
_ECHO_FRAMES = 32  # how long after it was played a sound may still come back


class EchoCanceller:
    """Time is counted in microphone frames: each call of `clean` plays one frame of the reply."""

    def __init__(self) -> None:
        self._unplayed = Resampler(SAMPLE_RATE)
        self._frames_left = 0
        self._webrtc = pywebrtc_audio.EchoCanceller(SAMPLE_RATE)
        self._waiting = np.zeros((2, 0), np.float32)
        self._cleaned = np.zeros(_STEP - 32, np.float32)

    def play(self, pcm: np.ndarray, sample_rate: int) -> None:
        """Adds reply audio, as 16-bit integers or floats, after any that is still unplayed."""
        if sample_rate != self._unplayed.rate:
            self._unplayed = Resampler(sample_rate)
        self._unplayed.write(pcm.astype(np.float32) / (32768 if pcm.dtype == np.int16 else 1))

    def stop(self) -> None:
        """The device has dropped what it had not played."""
        self._unplayed = Resampler(self._unplayed.rate)

    def clean(self, frame: Samples) -> Samples:
        if self._unplayed.available:
            self._frames_left = _ECHO_FRAMES
        if not self._frames_left:
            return frame
        self._frames_left -= 1
        both = np.hstack([self._waiting, [frame, self._unplayed.read(FRAME)]])
        whole = both.shape[1] // _STEP * _STEP
        self._waiting = both[:, whole:]
        cleaned = np.concatenate([self._cleaned, self._webrtc.process(*both[:, :whole])])
        self._cleaned = cleaned[FRAME:]
        return cleaned[:FRAME]
