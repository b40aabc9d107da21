"""The recognition service."""

from collections.abc import AsyncIterable, AsyncIterator
from functools import partial

import numpy as np

from tertulia.mesh.models import Models
from tertulia.mesh.registry import Registry
from tertulia.mesh.workers import Priority, workers
from tertulia.speech.hearing import (
    FRAME,
    SAMPLE_RATE,
    Microphone,
    Samples,
    VoiceActivity,
    VoiceModel,
)
from tertulia.speech.networks import compute
from tertulia.speech.recognition.endings import Endings
from tertulia.speech.recognition.utterances import Cutter, Utterance
from tertulia.speech.recognition.whisper import Whisper
from tertulia.speech.settings import SpeechSettings
from tertulia_client import v1
from tertulia_client.rpc import invalid

MAX_SECONDS = 30
MAX_NAMES = 200
RECIPE = [f"{__package__}.{module}" for module in ("convert", "layers", "features")]

_DOUBT = 0.2  # Whisper's chance of no speech, above which Silero is asked too
_FRAMES_A_JOB = 250  # so that a reply never waits long behind a file


class Recognizer:
    def __init__(self, registry: Registry) -> None:
        settings = registry.config.section("speech", SpeechSettings)
        folder = registry.get(Models).derived(f"whisper-{settings.whisper}", *RECIPE)
        self._whisper = Whisper(folder, settings.second_core)
        self._endings = Endings()
        self._silero = registry.get(VoiceModel)
        self._whisper.transcribe(np.zeros(FRAME, np.float32))

    async def recognize(self, request: v1.RecognizeRequest) -> v1.RecognizeResponse:
        priority = Priority.PARTIAL if request.partial else Priority.RECOGNITION
        return await compute(priority, partial(self._recognize, request), not request.partial)

    async def transcribe(
        self, requests: AsyncIterable[v1.TranscribeRequest]
    ) -> AsyncIterator[v1.TranscribeResponse]:
        async for utterance in self._utterances(requests):
            hear = partial(self._hear, utterance.samples, draft="", names=())
            heard = await compute(Priority.PARTIAL, hear, awaited=True)
            if heard.text:
                yield v1.TranscribeResponse(
                    text=heard.text, start=utterance.start, end=utterance.end
                )

    def _recognize(self, request: v1.RecognizeRequest) -> v1.RecognizeResponse:
        microphone = Microphone(_format(request.audio))
        if len(request.audio.pcm) > 2 * MAX_SECONDS * _format(request.audio).sample_rate:
            raise invalid(f"an utterance may last at most {MAX_SECONDS} s; Transcribe takes more")
        frames = microphone.frames(request.audio.pcm) + microphone.flush()
        return self._hear(np.ravel(frames), request.draft, tuple(request.names[:MAX_NAMES]))

    def _hear(self, samples: Samples, draft: str, names: tuple[str, ...]) -> v1.RecognizeResponse:
        if not samples.any():
            return v1.RecognizeResponse()
        heard = self._whisper.transcribe(samples, draft, names)
        if not any(map(str.isalnum, heard.text)):
            return v1.RecognizeResponse()
        # Whisper makes up words for noise, and is only half aware that it does.
        if heard.no_speech > _DOUBT and not self._has_voice(samples):
            return v1.RecognizeResponse()
        return v1.RecognizeResponse(
            text=heard.text,
            confidence=heard.confidence,
            completeness=self._endings.completeness(heard, samples),
        )

    def _has_voice(self, samples: Samples) -> bool:
        return max(VoiceActivity(self._silero).many(samples.reshape(-1, FRAME))) > 0.5

    async def _utterances(
        self, requests: AsyncIterable[v1.TranscribeRequest]
    ) -> AsyncIterator[Utterance]:
        activity, cutter = VoiceActivity(self._silero), Cutter()

        def cut(frames: list[Samples]) -> list[Utterance]:
            judged = zip(frames, activity.many(frames), strict=True)
            return [found for frame, chance in judged for found in cutter.add(frame, chance > 0.5)]

        async for frames in _frames(requests):
            for start in range(0, len(frames), _FRAMES_A_JOB):
                part = frames[start : start + _FRAMES_A_JOB]
                for utterance in await workers.run(Priority.PARTIAL, cut, part):
                    yield utterance
        for utterance in cutter.finish():
            yield utterance


async def _frames(requests: AsyncIterable[v1.TranscribeRequest]) -> AsyncIterator[list[Samples]]:
    microphone, first = None, None
    async for request in requests:
        if microphone is None:
            first = _format(request.audio)
            microphone = Microphone(first)
        elif _format(request.audio) != first:
            raise invalid("the sample rate may not change within a call")
        yield await workers.run(Priority.PARTIAL, microphone.frames, request.audio.pcm)
    if microphone:
        yield microphone.flush()


def _format(audio: v1.Audio) -> v1.AudioFormat:
    return v1.AudioFormat(sample_rate=audio.sample_rate or SAMPLE_RATE)
