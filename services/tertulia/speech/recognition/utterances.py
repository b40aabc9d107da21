"""Cuts audio of any length into stretches of speech that Whisper can take whole."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tertulia.speech.hearing import FRAME, SAMPLE_RATE, Samples

# All in frames of 32 ms.
_MARGIN = 8  # kept on each side of the speech
_PAUSE = 32  # ends an utterance
_LONGEST = 780


@dataclass(frozen=True)
class Utterance:
    samples: Samples
    start: float  # of the speech, in seconds
    end: float


class Cutter:
    def __init__(self) -> None:
        self._frames: list[Samples] = []
        self._speech: list[int] = []  # which of those frames hold speech
        self._passed = 0

    def add(self, frame: Samples, is_speech: bool) -> Iterator[Utterance]:
        if is_speech:
            self._speech.append(len(self._frames))
        self._frames.append(frame)
        if not self._speech:
            self._drop(max(0, len(self._frames) - _MARGIN))
        elif len(self._frames) - self._speech[-1] > _PAUSE:
            yield from self.finish()
        elif len(self._frames) >= _LONGEST:
            # In the longest pause of the second half, or if there is none, here.
            marks = np.array([*self._speech, len(self._frames)])
            late = marks[1:] > _LONGEST // 2
            _, before, after = max(zip(np.diff(marks) * late, marks[:-1], marks[1:], strict=True))
            yield self._take(int(before + after + 1) // 2)

    def so_far(self) -> Samples | None:
        """The utterance that is still going on, if any."""
        return np.concatenate(self._frames) if self._speech else None

    def finish(self) -> Iterator[Utterance]:
        if self._speech:
            yield self._take(self._speech[-1] + 1 + _MARGIN)

    def _take(self, count: int) -> Utterance:
        speech = [self._passed + index for index in self._speech if index < count]
        samples = np.concatenate(self._frames[:count])
        self._drop(min(count, len(self._frames)))
        return Utterance(
            samples, speech[0] * FRAME / SAMPLE_RATE, (speech[-1] + 1) * FRAME / SAMPLE_RATE
        )

    def _drop(self, count: int) -> None:
        del self._frames[:count]
        self._speech = [index - count for index in self._speech if index >= count]
        self._passed += count
