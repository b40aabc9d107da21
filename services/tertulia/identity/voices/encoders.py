"""The speaker models: Resemblyzer's, a filterbank model from a folder, and pyannote.audio's."""

import importlib.util
from pathlib import Path
from typing import Literal, Protocol

import numpy as np
from grpc import StatusCode

from tertulia.identity.voices.features import SAMPLE_RATE, Floats, filterbank
from tertulia.identity.voices.sample import VoiceSample
from tertulia.mesh.descriptors import Scale, fingerprint, load_model, read_descriptor
from tertulia.mesh.inference import session
from tertulia.mesh.models import Models
from tertulia_client.rpc import Fault

PROJECTION = Path(__file__).with_name("projection.npz")  # from training/voices


class Encoder(Protocol):
    name: str
    scale: Scale

    def __call__(self, sample: VoiceSample) -> Floats: ...


class RawResemblyzer:
    _WINDOW = 160  # frames, as in its training
    _LEVEL = 0.376  # the power of a frame at -26 dB of full scale

    def __init__(self, models: Models) -> None:
        self._session = session(
            models.derived("resemblyzer", f"{__package__}.convert") / "encoder.onnx"
        )

    def __call__(self, sample: VoiceSample) -> Floats:
        power = sample.mel_power * (self._LEVEL / sample.mel_power.sum(axis=1).mean())
        count = -(-len(power) // self._WINDOW)
        windows = power[: len(power) // count * count].reshape(count, -1, power.shape[1])
        (voices,) = self._session.run(None, {"mel": np.ascontiguousarray(windows.swapaxes(0, 1))})
        voice = (voices / (np.linalg.norm(voices, axis=1, keepdims=True) + 1e-9)).sum(axis=0)
        return np.asarray(voice / (np.linalg.norm(voice) + 1e-9), np.float32)


class Resemblyzer:
    """Its vectors, centred, and shrunk in the directions in which a room or noise moves them."""

    def __init__(self, models: Models) -> None:
        self._raw = RawResemblyzer(models)
        with np.load(PROJECTION) as trained:
            self._centre, self._matrix = trained["centre"], trained["matrix"].astype(np.float32)
            self.scale = Scale(threshold=float(trained["threshold"]), doubt=float(trained["doubt"]))
        self.name = fingerprint("resemblyzer", self._matrix.tobytes())

    def __call__(self, sample: VoiceSample) -> Floats:
        return np.asarray((self._raw(sample) - self._centre) @ self._matrix, np.float32)


class FilterbankDescriptor(Scale):
    """voice.toml"""

    name: str
    embedder: Path
    window: Literal["povey", "hamming"] = "povey"


class Filterbank:
    """An ONNX model that takes 1 x frames x 80, as those of WeSpeaker and 3D-Speaker do."""

    def __init__(self, folder: Path) -> None:
        descriptor = read_descriptor(folder / "voice.toml", FilterbankDescriptor)
        self.scale: Scale = descriptor
        weights, self._session = load_model(folder / descriptor.embedder)
        self._window = descriptor.window
        self.name = fingerprint(descriptor.name, weights, self._window.encode())

    def __call__(self, sample: VoiceSample) -> Floats:
        bands = filterbank(sample.samples, self._window)[None]
        return np.ravel(self._session.run(None, {self._session.get_inputs()[0].name: bands})[-1])


class Pyannote:
    # Not measured: `tertulia people calibrate` finds the threshold for a site.
    scale = Scale(threshold=0.5, doubt=0.35)

    def __init__(self, checkpoint: str) -> None:
        if not importlib.util.find_spec("pyannote"):
            reason = "speaker.model needs the pyannote extra: pip install '.[pyannote]'"
            raise Fault(StatusCode.FAILED_PRECONDITION, reason)
        import torch
        from pyannote.audio import Inference, Model

        torch.set_num_threads(1)
        try:
            model = Model.from_pretrained(checkpoint)
            weights = [tensor.numpy().tobytes() for tensor in model.state_dict().values()]
        except Exception as error:  # the hub, the disk and PyTorch each have their own kinds
            reason = f"the model {checkpoint} cannot be had: {error}".partition("\n")[0]
            raise Fault(StatusCode.FAILED_PRECONDITION, reason) from error
        self._inference = Inference(model, window="whole")
        self._tensor = torch.tensor
        self.name = fingerprint("pyannote", *weights)

    def __call__(self, sample: VoiceSample) -> Floats:
        audio = {"waveform": self._tensor(sample.samples)[None], "sample_rate": SAMPLE_RATE}
        return np.asarray(self._inference(audio), np.float32)
