"""Spots, for next to nothing, the long stretches in which a microphone hears only its room."""

from collections import deque

from tertulia.speech.hearing.frames import Samples

_FRAMES = 16
_SPREAD = 1.6  # of the power within those frames; a voice as loud as the noise is well above it


class Steadiness:
    def __init__(self) -> None:
        self._whole: deque[float] = deque(maxlen=_FRAMES)
        self._treble: deque[float] = deque(maxlen=_FRAMES)  # in which a hum cannot hide a voice

    def __call__(self, frame: Samples) -> bool:
        """Whether the sound has stayed the same for half a second, up to and with this frame."""
        change = frame[1:] - frame[:-1]
        self._whole.append(float(frame @ frame))
        self._treble.append(float(change @ change))
        return len(self._whole) == _FRAMES and all(
            max(powers) <= _SPREAD * min(powers) for powers in (self._whole, self._treble)
        )
