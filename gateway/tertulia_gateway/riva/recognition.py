"""Riva's RivaSpeechRecognition."""

import re
import time
from collections.abc import AsyncIterator
from typing import Any

from riva.client.proto import riva_asr_pb2 as riva

from tertulia.mesh.registry import Registry
from tertulia.mesh.workers import Priority, workers
from tertulia.speech.hearing import FRAME, SAMPLE_RATE, Samples, VoiceActivity, VoiceModel
from tertulia.speech.recognition.utterances import Cutter
from tertulia_client import v1
from tertulia_client.rpc import invalid
from tertulia_gateway.riva.formats import AudioStream, check_language, whole_recording

INTERIM_SECONDS = 0.6  # both of new speech and of real time, so that a file is not slowed down
FRAMES_A_JOB = 250
PUNCTUATION = re.compile(r"[.,?!;:]+(?=\s|$)")


class RivaSpeechRecognition:
    full_name = "nvidia.riva.asr.RivaSpeechRecognition"

    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        registry.get(VoiceModel)

    async def recognize(self, request: Any) -> Any:
        transcript = Transcript(self._registry, request.config)
        frames = await workers.run(Priority.PARTIAL, whole_recording, request.config, request.audio)
        results = [result async for result in transcript.add(frames, last=True)]
        return riva.RecognizeResponse(results=results, id=request.id)

    async def streaming_recognize(self, requests: AsyncIterator[Any]) -> AsyncIterator[Any]:
        requests = aiter(requests)
        first = await anext(requests, None)
        if first is None or not first.HasField("streaming_config"):
            raise invalid("the first request must hold the streaming_config")
        settings = first.streaming_config
        transcript, audio = (
            Transcript(self._registry, settings.config),
            AudioStream(settings.config),
        )

        def response(result: dict[str, Any], is_final: bool) -> Any:
            results = [result | {"is_final": is_final, "stability": 0 if is_final else 0.5}]
            return riva.StreamingRecognizeResponse(results=results, id=first.id)

        async for request in requests:
            async for result in transcript.add(audio.frames(request.audio_content)):
                yield response(result, is_final=True)
            if settings.interim_results and (interim := await transcript.interim()):
                yield response(interim, is_final=False)
        async for result in transcript.add(audio.flush(), last=True):
            yield response(result, is_final=True)

    async def get_riva_speech_recognition_config(self, request: Any) -> Any:
        shared = {"language_code": "en-US", "sample_rate": str(SAMPLE_RATE)}
        models = [
            {
                "model_name": f"tertulia-{kind}",
                "parameters": shared | {"type": kind, "streaming": on},
            }
            for kind, on in (("online", "True"), ("offline", "False"))
        ]
        return riva.RivaSpeechRecognitionConfigResponse(model_config=models)


class Transcript:
    """One recording's results, an utterance at a time."""

    def __init__(self, registry: Registry, config: Any) -> None:
        check_language(config.language_code)
        self._recognition = registry.get(v1.RecognitionService)
        self._activity, self._cutter = VoiceActivity(registry.get(VoiceModel)), Cutter()
        self._punctuated = config.enable_automatic_punctuation
        self._names = [
            p for each in config.speech_contexts if each.boost >= 0 for p in each.phrases
        ]
        self._draft = ""
        self._seconds = self._interim_seconds = self._interim_at = 0.0

    async def add(self, frames: list[Samples], last: bool = False) -> AsyncIterator[dict[str, Any]]:
        for start in range(0, max(1, len(frames)), FRAMES_A_JOB):
            part = frames[start : start + FRAMES_A_JOB]
            chances = await workers.run(Priority.PARTIAL, self._activity.many, part) if part else []
            self._seconds += len(part) * FRAME / SAMPLE_RATE
            judged = zip(part, chances, strict=True)
            ended = [
                each for frame, chance in judged for each in self._cutter.add(frame, chance > 0.5)
            ]
            if last and start + FRAMES_A_JOB >= len(frames):
                ended += self._cutter.finish()
            for utterance in ended:
                result, self._draft = await self._hear(utterance.samples, utterance.end), ""
                if result:
                    yield result

    async def interim(self) -> dict[str, Any] | None:
        waited = min(self._seconds - self._interim_seconds, time.monotonic() - self._interim_at)
        if waited < INTERIM_SECONDS or (samples := self._cutter.so_far()) is None:
            return None
        self._interim_seconds, self._interim_at = self._seconds, time.monotonic()
        return await self._hear(samples, self._seconds)

    async def _hear(self, samples: Samples, processed: float) -> dict[str, Any] | None:
        audio = v1.Audio(pcm=(samples * 32767).clip(-32768, 32767).astype("<i2").tobytes())
        # As partial, so that it gives way to the gateway's own conversations.
        request = v1.RecognizeRequest(
            audio=audio, draft=self._draft, names=self._names, partial=True
        )
        heard = await self._recognition.recognize(request)
        self._draft = heard.text
        text = heard.text if self._punctuated else PUNCTUATION.sub("", heard.text).lower()
        # Riva ends each transcript with a space, and its clients join them as they are.
        best = {"transcript": f"{text} ", "confidence": heard.confidence}
        result = {"alternatives": [best], "channel_tag": 1, "audio_processed": processed}
        return result if text else None
