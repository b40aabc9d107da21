"""Keeps the agent from hearing itself, and lets a person be heard over it.

WebRTC's canceller is made for calls: it plays safe for its first seconds, and whenever both sides
talk, by muting the near side too. So it is engaged only once an echo has been found, is given the
reply already lined up with that echo, and whatever clearly stands above the echo is put back.
"""

from typing import Any

import numpy as np
import pywebrtc_audio
from numpy.typing import NDArray

from tertulia.speech.hearing.echo_path import DELAYS, EchoPath
from tertulia.speech.hearing.frames import FRAME, SAMPLE_RATE, Samples
from tertulia.speech.hearing.resampling import Resampler
from tertulia.speech.hearing.spectra import (
    BINS,
    LAG,
    WINDOW,
    Power,
    Spectrum,
    banded,
    flat_part,
    push,
    spectrum,
)
from tertulia.speech.hearing.steadiness import Steadiness

_LISTENING = DELAYS + 16  # frames after the last sound in which it may still be ringing
_HEAD_START = 320  # samples by which WebRTC gets the reply before its echo
_MARGIN = 8  # times the expected power, above which a bin is not echo
_VOICE_BINS = 12  # so many such bins are a voice
_SPEAKING = 4  # frames unlike the reply, after which a sound is a person, suspicion or not
_HOLD = 8  # frames for which a voice keeps the gate open


class EchoCanceller:
    """Time is counted in microphone frames: each call of `clean` plays one frame of the reply."""

    def __init__(self) -> None:
        self._unplayed = Resampler(SAMPLE_RATE)
        self._heard = np.zeros(WINDOW, np.float32)
        self._idle_frames = _LISTENING
        self._path = EchoPath()
        self._webrtc: _WebRtc | None = None
        self._noise = np.full(BINS, np.inf, np.float32)
        self._open_frames = 0
        self._passed = 0  # frames of the present sound, while no echo is known
        self._is_steady = Steadiness()

    @property
    def found(self) -> bool:
        """Whether there is an echo. If not, any frame that was muted on suspicion held none."""
        return self._path.delay is not None

    def play(self, pcm: NDArray[Any], sample_rate: int) -> None:
        """Adds reply audio, as 16-bit integers or floats, after any that is still unplayed."""
        if sample_rate != self._unplayed.rate:
            self._unplayed = Resampler(sample_rate)
        full_scale = 32768 if pcm.dtype == np.int16 else 1
        self._unplayed.write(np.divide(pcm, full_scale, dtype=np.float32))

    def stop(self) -> None:
        """The device drops what it has not played."""
        self._unplayed = Resampler(self._unplayed.rate)

    def clean(self, frame: Samples) -> Samples:
        """The frame without echo. While echo is being removed, the result is 14 ms late."""
        push(self._heard, frame)
        if self._unplayed.available:
            if self._idle_frames > DELAYS // 2:
                self._path.start_reply()
            self._idle_frames = 0
        elif self._idle_frames == _LISTENING:
            return frame
        self._idle_frames += 1
        if self._path.absent and self._is_steady(frame):
            self._path.skip(self._unplayed.read(FRAME, roughly=True))
            return frame
        heard = spectrum(self._heard)
        power = np.abs(heard) ** 2
        sound = np.where(power > 4 * _MARGIN * np.nan_to_num(self._noise, posinf=0), power, 0)
        self._noise = np.minimum(banded(power), 1.03 * self._noise + 1e-5)
        was_known = self.found
        self._path.observe(self._unplayed.read(FRAME), heard)
        if not self.found:
            self._open_frames = max(self._open_frames - 1, 0)
            self._passed *= bool(self._open_frames)
            if self._path.suspects(sound) and self._passed < _SPEAKING:
                return np.zeros_like(frame)
            if np.count_nonzero(sound) >= _VOICE_BINS:
                self._open_frames = _HOLD
                self._passed += 1
            return frame
        if not was_known and not self._open_frames:  # else a person was already speaking
            self._path.learn(power)
        self._webrtc = self._webrtc or _WebRtc()
        return self._gate(heard, power, self._webrtc(frame, self._path.played(FRAME, _HEAD_START)))

    def _gate(self, heard: Spectrum, power: Power, cancelled: Samples) -> Samples:
        echo = self._path.expected()
        voice = power > _MARGIN * (echo + 4 * self._noise) + 1e-4 * power.max()
        if voice.sum() >= _VOICE_BINS:
            self._open_frames = 0 if self._path.explains(voice) else _HOLD
        elif self._open_frames:
            self._open_frames -= 1
        if self._open_frames < _HOLD - 2:
            self._path.learn(power)
        if not self._open_frames:
            return np.zeros(FRAME, np.float32)
        kept = np.clip(power / (_MARGIN / 2 * echo + 1e-9) - 0.5, 0, 1)
        return flat_part(kept * heard + (1 - kept) * spectrum(cancelled))


class _WebRtc:
    """Feeds frames of 32 ms to a canceller that takes 10 ms at a time."""

    _STEP = 160
    _OWN_DELAY = 128

    def __init__(self) -> None:
        self._canceller = pywebrtc_audio.EchoCanceller(SAMPLE_RATE)
        self._waiting = np.zeros((2, 0), np.float32)
        self._output = np.zeros(WINDOW + LAG, np.float32)

    def __call__(self, heard: Samples, played: Samples) -> Samples:
        """The last window of the microphone, cancelled, with silence for what is not yet out."""
        both = np.hstack([self._waiting, [heard, played]])
        whole = both.shape[1] // self._STEP * self._STEP
        self._waiting = both[:, whole:]
        push(self._output, self._canceller.process(both[0, :whole], both[1, :whole]))
        missing = self._waiting.shape[1] + self._OWN_DELAY
        return np.concatenate([self._output[missing - WINDOW :], np.zeros(missing, np.float32)])
