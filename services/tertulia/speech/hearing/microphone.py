"""Turns a device's stream of bytes into frames."""

import numpy as np

from tertulia.speech.channels import Mixer
from tertulia.speech.hearing.frames import FRAME, Samples
from tertulia.speech.hearing.resampling import Resampler
from tertulia_client import v1
from tertulia_client.rpc import invalid

# Each encoding's type, and the value of full scale in it.
_ENCODINGS = {
    v1.ENCODING_UNSPECIFIED: ("<i2", 32768),
    v1.ENCODING_S16LE: ("<i2", 32768),
    v1.ENCODING_F32LE: ("<f4", 1),
}


class Microphone:
    """Gives the same frames however the stream is cut into blocks, each as soon as it is whole."""

    def __init__(self, format: v1.AudioFormat) -> None:
        if not 8_000 <= format.sample_rate <= 192_000:
            raise invalid(f"the sample rate must be 8000 to 192000 Hz, not {format.sample_rate}")
        if format.channels > 8:
            raise invalid(f"audio must have 1 to 8 channels, not {format.channels}")
        if format.encoding not in _ENCODINGS:
            raise invalid(f"the audio encoding must be S16LE or F32LE, not {format.encoding}")
        sample_type, self._full_scale = _ENCODINGS[format.encoding]
        self._instant = np.dtype((sample_type, (format.channels or 1,)))
        self._mix = Mixer()
        self._resampler = Resampler(format.sample_rate)
        self._split_sample = b""

    def frames(self, data: bytes) -> list[Samples]:
        data = self._split_sample + data
        count = len(data) // self._instant.itemsize
        self._split_sample = data[count * self._instant.itemsize :]
        samples = np.frombuffer(data, self._instant, count).astype(np.float32) / self._full_scale
        # One NaN would stay in the state of the voice detector for good.
        samples[np.isnan(samples)] = 0
        self._resampler.write(self._mix(samples.clip(-1, 1)))
        return [self._resampler.read(FRAME) for _ in range(self._resampler.available // FRAME)]

    def flush(self) -> list[Samples]:
        """What is left when the device stops sending, filled up with silence to whole frames."""
        rest, self._resampler = self._resampler, Resampler(self._resampler.rate)
        self._split_sample = b""
        rest.finish()
        return [rest.read(FRAME) for _ in range(0, rest.available, FRAME)]
