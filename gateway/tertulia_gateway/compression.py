"""Opus on one call of the conversation stream, so that the conversation itself sees plain audio."""

from collections.abc import AsyncIterator, Callable

import numpy as np
import soxr

from tertulia_client import opus, v1
from tertulia_client.rpc import Fault, invalid


class Compression:
    def __init__(self, microphone: v1.AudioFormat) -> None:
        if microphone.encoding == v1.ENCODING_F32LE:
            raise invalid("compressed audio decodes to 16-bit samples")
        rate = microphone.sample_rate or opus.SPEECH_RATE
        self._decoder = opus.Decoder(rate, microphone.channels or 1)
        self._encoder = opus.Encoder(opus.SPEECH_RATE)
        self._resampler: soxr.ResampleStream | None = None

    async def decoded(
        self, requests: AsyncIterator[v1.ConverseRequest], fail: Callable[[Fault], None]
    ) -> AsyncIterator[v1.ConverseRequest]:
        async for request in requests:
            try:
                if request.HasField("audio"):
                    request.audio = self._decoder.decode(request.audio)
            except Fault as fault:
                fail(fault)
                return
            yield request

    def encoded(self, response: v1.ConverseResponse) -> v1.ConverseResponse:
        if response.playback:
            self._resampler = None  # with what it still held of the last reply
        if not response.HasField("speech"):
            return response
        self._resampler = self._resampler or soxr.ResampleStream(
            response.speech.sample_rate, opus.SPEECH_RATE, 1, "int16", "LQ"
        )
        samples = self._resampler.resample_chunk(np.frombuffer(response.speech.pcm, "<i2"))
        return v1.ConverseResponse(
            sequence=response.sequence,
            acknowledged_sequence=response.acknowledged_sequence,
            speech=v1.Audio(
                pcm=self._encoder.encode(samples.tobytes()), sample_rate=opus.SPEECH_RATE
            ),
        )
