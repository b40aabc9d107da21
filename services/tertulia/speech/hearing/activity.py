"""Tells speech from silence and noise, a frame at a time."""

import numpy as np

from tertulia.mesh.inference import session
from tertulia.mesh.models import Models
from tertulia.mesh.registry import Registry
from tertulia.speech.hearing.frames import FRAME, Samples

_CONTEXT = 64  # samples of the previous frame that Silero reads again
_FADED = 10 ** (-32 / 10)  # the power, relative to the speaker's loudest, at which speech is over
_FORGETTING = 10 ** (-0.15 / 10)  # a frame, so that a quiet voice can follow a loud one
_SETTLED = 16  # frames of digital silence, after which more of it tells Silero nothing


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
        self._window = np.zeros((1, _CONTEXT + FRAME), np.float32)
        self._hidden = self._cell = np.zeros((1, 1, 128), np.float32)
        self._loudest = 0.0
        self._silent_frames = 0

    def __call__(self, frame: Samples) -> float:
        power = float(frame @ frame)
        self._loudest *= _FORGETTING
        self._silent_frames = 0 if power else self._silent_frames + 1
        if self._silent_frames > _SETTLED:
            return 0.0
        probability = self._silero(frame)
        if probability > 0.5:
            self._loudest = max(self._loudest, power)
        # Silero stays high for a frame or two after the voice has faded, and a reply would wait.
        return probability if power > self._loudest * _FADED else 0.0

    def _silero(self, frame: Samples) -> float:
        self._window[0, :_CONTEXT] = self._window[0, -_CONTEXT:]
        self._window[0, _CONTEXT:] = frame
        inputs = {"input": self._window, "h": self._hidden, "c": self._cell}
        probability, self._hidden, self._cell = self._session.run(None, inputs)
        return float(probability[0])
