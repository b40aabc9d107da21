"""Tells speech from silence and noise, a frame at a time."""

from collections.abc import Iterable

import numpy as np

from tertulia.mesh.inference import session
from tertulia.mesh.models import Models
from tertulia.mesh.registry import Registry
from tertulia.speech.hearing.frames import FRAME, Samples
from tertulia.speech.hearing.steadiness import Steadiness

_CONTEXT = 64  # samples of the previous frame that Silero reads again
_FADED = 10 ** (-32 / 10)  # the power, relative to the speaker's loudest, at which speech is over
_FORGETTING = 10 ** (-0.15 / 10)  # a frame, so that a quiet voice can follow a loud one


class VoiceModel:
    """Silero, shared by all conversations."""

    def __init__(self, registry: Registry) -> None:
        folder = registry.get(Models).folder("silero-vad")
        self.session = session(folder / "silero_vad_16k_sequence.onnx")
        VoiceActivity(self)(np.zeros(FRAME, np.float32))


class VoiceActivity:
    """Call it on each frame of one stream, in order, for the probability that it holds speech."""

    def __init__(self, model: VoiceModel) -> None:
        self._session = model.session
        self._context = np.zeros(_CONTEXT, np.float32)
        self._hidden = self._cell = np.zeros((1, 1, 128), np.float32)
        self._loudest = 0.0
        self._is_steady = Steadiness()

    def __call__(self, frame: Samples) -> float:
        return self.many([frame])[0]

    def many(self, frames: Iterable[Samples]) -> list[float]:
        """The same as a call on each, but faster."""
        powers, windows = [], {}
        for index, frame in enumerate(frames):
            powers.append(float(frame @ frame))
            if not self._is_steady(frame):  # more of the same noise tells Silero nothing
                windows[index] = np.concatenate([self._context, frame])
            self._context = frame[-_CONTEXT:]
        found = dict(zip(windows, self._silero(list(windows.values())), strict=True))
        return [self._unless_faded(found.get(i, 0.0), power) for i, power in enumerate(powers)]

    def _silero(self, windows: list[Samples]) -> list[float]:
        if not windows:
            return []
        inputs = {"input": np.array(windows), "h": self._hidden, "c": self._cell}
        probabilities, self._hidden, self._cell = self._session.run(None, inputs)
        return list(probabilities.tolist())

    def _unless_faded(self, probability: float, power: float) -> float:
        """Silero stays high for a frame or two after a voice has faded, and a reply would wait."""
        self._loudest = max(self._loudest * _FORGETTING, power if probability > 0.5 else 0)
        return probability if power > self._loudest * _FADED else 0.0
