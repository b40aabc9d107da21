"""An NVIDIA Riva server as the recogniser or the voice. It needs the `riva` extra."""

import re
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import grpc

from tertulia.mesh.config import Section
from tertulia.mesh.registry import Registry
from tertulia_client import v1
from tertulia_client.pairing import is_loopback
from tertulia_client.rpc import Fault

DEADLINE_SECONDS = 30
NAME_BOOST = 20
SPEECH_RATE = 22_050
# Riva does not say how finished the words are, but for the mark that it ends them with.
COMPLETENESS = {"?": 0.9, ".": 0.6, "!": 0.6}


class RivaSettings(Section):
    address: str = "localhost:50051"
    tls: bool | None = None  # default: for any address but loopback
    certificate: Path | None = None
    metadata: dict[str, str] = {}  # such as an authorization  # noqa: RUF012
    language: str = "en-US"
    model: str = ""
    voice: str = ""


class _Riva:
    def __init__(self, registry: Registry) -> None:
        self._settings = registry.config.section("riva", RivaSettings)
        try:
            import riva.client
        except ImportError:
            raise Fault(grpc.StatusCode.FAILED_PRECONDITION, "Riva needs the riva extra") from None
        self._client: Any = riva.client

    @cached_property
    def _auth(self) -> Any:
        """Made on first use, since its channel belongs to the running event loop."""
        settings = self._settings
        tls = not is_loopback(settings.address) if settings.tls is None else settings.tls
        return self._client.Auth(settings.certificate, tls, settings.address, use_aio=True)

    @contextmanager
    def _call(self, method: Any, request: Any, timeout: float | None) -> Iterator[Any]:
        call = method(request, metadata=tuple(self._settings.metadata.items()), timeout=timeout)
        try:
            yield call
        except grpc.aio.AioRpcError as error:
            raise Fault(
                error.code(), f"Riva at {self._settings.address}: {error.details()}"
            ) from None
        finally:
            call.cancel()


class Recognizer(_Riva):
    async def recognize(self, request: v1.RecognizeRequest) -> v1.RecognizeResponse:
        config = self._config(request.audio)
        if request.names:
            self._client.add_word_boosting_to_config(config, list(request.names), NAME_BOOST)
        asked = self._client.proto.riva_asr_pb2.RecognizeRequest(
            config=config, audio=request.audio.pcm
        )
        with self._call(self._stub.Recognize, asked, DEADLINE_SECONDS) as call:
            best = [each.alternatives[0] for each in (await call).results if each.alternatives]
        text = " ".join(each.transcript.strip() for each in best).strip()
        confidence = min((each.confidence for each in best), default=0)
        return v1.RecognizeResponse(
            text=text,
            confidence=min(1, max(0, confidence)),  # some of its models give a logarithm
            completeness=COMPLETENESS.get(text[-1:], 0.2),
        )

    async def transcribe(
        self, requests: AsyncIterator[v1.TranscribeRequest]
    ) -> AsyncIterator[v1.TranscribeResponse]:
        with self._call(self._stub.StreamingRecognize, self._streamed(requests), None) as call:
            start = 0.0
            async for response in call:
                for result in response.results:
                    if result.is_final and result.alternatives:
                        text, end = (
                            result.alternatives[0].transcript.strip(),
                            result.audio_processed,
                        )
                        yield v1.TranscribeResponse(text=text, start=start, end=end)
                        start = end

    async def _streamed(self, requests: AsyncIterator[v1.TranscribeRequest]) -> AsyncIterator[Any]:
        streaming, first = self._client.proto.riva_asr_pb2.StreamingRecognizeRequest, True
        async for request in requests:
            if first:
                yield streaming(streaming_config={"config": self._config(request.audio)})
            first = False
            yield streaming(audio_content=request.audio.pcm)

    @cached_property
    def _stub(self) -> Any:
        return self._client.ASRService(self._auth).stub

    def _config(self, audio: v1.Audio) -> Any:
        return self._client.RecognitionConfig(
            encoding=self._client.AudioEncoding.LINEAR_PCM,
            sample_rate_hertz=audio.sample_rate or 16_000,
            audio_channel_count=1,
            language_code=self._settings.language,
            model=self._settings.model,
            max_alternatives=1,
            enable_automatic_punctuation=True,
        )


class Synthesizer(_Riva):
    async def synthesize(
        self, request: v1.SynthesizeRequest
    ) -> AsyncIterator[v1.SynthesizeResponse]:
        """A sentence a call, which is as closely as Riva lets the audio be tied to the text."""
        for sentence in re.finditer(r"\S.*?(?:[.!?](?=\s)|$)", request.text, re.DOTALL):
            asked = self._client.proto.riva_tts_pb2.SynthesizeSpeechRequest(
                text=re.sub("[<>]", " ", sentence[0]),  # or it could be read as SSML
                language_code=self._settings.language,
                voice_name=self._settings.voice,
                encoding=self._client.AudioEncoding.LINEAR_PCM,
                sample_rate_hz=SPEECH_RATE,
            )
            with self._call(self._stub.SynthesizeOnline, iter([asked]), DEADLINE_SECONDS) as call:
                async for response in call:
                    audio = v1.Audio(pcm=response.audio, sample_rate=SPEECH_RATE)
                    yield v1.SynthesizeResponse(audio=audio, text_end=sentence.start())
            silence = v1.Audio(pcm=bytes(2), sample_rate=SPEECH_RATE)
            yield v1.SynthesizeResponse(audio=silence, text_end=sentence.end())

    @cached_property
    def _stub(self) -> Any:
        return self._client.SpeechSynthesisService(self._auth).stub
