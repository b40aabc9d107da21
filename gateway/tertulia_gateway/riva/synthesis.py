"""Riva's RivaSpeechSynthesis."""

from collections.abc import AsyncIterator
from typing import Any

import numpy as np
import soxr
from riva.client.proto import riva_tts_pb2 as riva

from tertulia.mesh.registry import Registry
from tertulia_client import v1
from tertulia_client.rpc import closing, invalid
from tertulia_gateway.riva.formats import PLAIN, check_language

DEFAULT_RATE = 22_050


class RivaSpeechSynthesis:
    full_name = "nvidia.riva.tts.RivaSpeechSynthesis"

    def __init__(self, registry: Registry) -> None:
        self._synthesis = registry.get(v1.SynthesisService)

    async def synthesize(self, request: Any) -> Any:
        audio = b"".join([pcm async for pcm in self._speak(request)])
        return riva.SynthesizeSpeechResponse(audio=audio, id=request.id)

    async def synthesize_online(self, requests: AsyncIterator[Any]) -> AsyncIterator[Any]:
        async for request in requests:
            async with closing(self._speak(request)) as blocks:
                async for pcm in blocks:
                    yield riva.SynthesizeSpeechResponse(audio=pcm, id=request.id)

    async def get_riva_synthesis_config(self, request: Any) -> Any:
        voice = {"language_code": "en-US", "voice_name": "Tertulia", "subvoices": "default:0"}
        model = {"model_name": "tertulia", "parameters": voice | {"sample_rate": str(DEFAULT_RATE)}}
        return riva.RivaSynthesisConfigResponse(model_config=[model])

    async def _speak(self, request: Any) -> AsyncIterator[bytes]:
        check_language(request.language_code)
        rate = request.sample_rate_hz or DEFAULT_RATE
        if request.encoding not in PLAIN or not 8_000 <= rate <= 192_000:
            raise invalid("speech comes as LINEAR_PCM, at 8,000 to 192,000 Hz")
        if request.zero_shot_data.audio_prompt:
            raise invalid("this server has one voice, and cannot imitate another")
        resampler = None
        async with closing(
            self._synthesis.synthesize(v1.SynthesizeRequest(text=request.text))
        ) as blocks:
            async for block in blocks:
                resampler = resampler or soxr.ResampleStream(
                    block.audio.sample_rate, rate, 1, "int16"
                )
                yield resampler.resample_chunk(np.frombuffer(block.audio.pcm, "<i2")).tobytes()
        if resampler:
            yield resampler.resample_chunk(np.zeros(0, "<i2"), last=True).tobytes()
