"""What the protos ask of each service that can be replaced. Accuracy is not tested here."""

import io
import math
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from typing import Any

from grpc import StatusCode
from PIL import Image

from tertulia.dataflow import lispress
from tertulia_client import v1
from tertulia_client.rpc import Fault, Remote, descriptor, python_name
from tertulia_gateway.conformance import Breach, expect
from tertulia_gateway.media_files import audio_blocks

RATE = 16_000
TOO_LONG = "word " * 401


class ServiceChecks:
    """Each public coroutine of a subclass is a check."""

    protocol: Any

    def __init__(self, remote: Remote) -> None:
        self._service, self._pairing = remote.service(self.protocol), remote.pairing

    def in_order(self) -> list[Callable[[], Awaitable[None]]]:
        own = [name for name in vars(type(self)) if not name.startswith(("_", "protocol"))]
        return [*(getattr(self, name) for name in own), self.guards]

    async def guards(self) -> None:
        """refuses a wrong token in each method"""
        async with Remote(replace(self._pairing, token="wrong")) as remote:
            for method in descriptor(self.protocol).methods:
                request = getattr(v1, method.input_type.name)()
                call = getattr(remote.service(self.protocol), python_name(method))
                started = call(_stream() if method.client_streaming else request)
                answered = _all(started) if method.server_streaming else started
                await _refused(answered, StatusCode.UNAUTHENTICATED)


class Recognition(ServiceChecks):
    protocol = v1.RecognitionService

    async def speech(self) -> None:
        """gives words for speech, with scores from 0 to 1"""
        heard = await self._service.recognize(v1.RecognizeRequest(audio=_speech()))
        expect(heard.text, "it heard nothing")
        expect(0 <= heard.confidence <= 1 and 0 <= heard.completeness <= 1, "a score is beyond")

    async def silence(self) -> None:
        """gives no words for silence, or for no audio"""
        for audio in (_silence(2), v1.Audio()):
            heard = await self._service.recognize(v1.RecognizeRequest(audio=audio))
            expect(not heard.text, "it made up words")

    async def limits(self) -> None:
        """refuses over 30 s, and an impossible rate"""
        for audio in (_silence(31), v1.Audio(pcm=bytes(200), sample_rate=100)):
            await _refused(self._service.recognize(v1.RecognizeRequest(audio=audio)))

    async def stream(self) -> None:
        """transcribes a stream into utterances with their times"""
        requests = _stream(v1.TranscribeRequest(audio=_speech()))
        found = await _all(self._service.transcribe(requests))
        times = [time for each in found for time in (each.start, each.end)]
        expect(found and times[0] >= 0 and times[0] < times[-1], "no utterance, or wrong times")


class Synthesis(ServiceChecks):
    protocol = v1.SynthesisService

    async def speaks(self) -> None:
        """streams 16-bit sound, and says how far it has come"""
        text = "Good morning. How are you?"
        blocks = await _all(self._service.synthesize(v1.SynthesizeRequest(text=text)))
        expect(blocks and any(blocks[0].audio.pcm), "its first block has no sound")
        expect(all(len(block.audio.pcm) % 2 == 0 for block in blocks), "a block has half a sample")
        ends = [block.text_end for block in blocks]
        expect(ends == sorted(ends) and 0 < ends[-1] <= len(text), "text_end is out of order")

    async def nothing(self) -> None:
        """says nothing for a text without words"""
        blocks = await _all(self._service.synthesize(v1.SynthesizeRequest(text="...")))
        expect(not blocks, "it gave audio")

    async def limits(self) -> None:
        """refuses over 2,000 characters"""
        await _refused(_all(self._service.synthesize(v1.SynthesizeRequest(text=TOO_LONG))))


class Parsing(ServiceChecks):
    protocol = v1.ParsingService

    async def programs(self) -> None:
        """gives canonical Lispress and a confidence, even for nonsense"""
        for text in ("What is on tomorrow?", 'Zoë said "blorp" \\ (((', "👋"):
            parse = await self._service.parse(v1.ParseRequest(text=text))
            try:
                canonical = lispress.write(lispress.read(parse.program))
            except lispress.LispressError as error:
                raise Breach(f"its program for {text!r}: {error}") from None
            expect(parse.program == canonical, f"its program for {text!r} is not canonical")
            expect(0 <= parse.confidence <= 1, "its confidence is not from 0 to 1")

    async def limits(self) -> None:
        """refuses an empty text, and over 2,000 characters"""
        for text in ("", TOO_LONG):
            await _refused(self._service.parse(v1.ParseRequest(text=text)))


class Vision(ServiceChecks):
    protocol = v1.VisionService

    async def frames(self) -> None:
        """answers for a JPEG and for a PNG, and finds no face on a blank wall"""
        for kind in ("JPEG", "PNG"):
            seen = await self._look(_wall(kind))
            expect(not seen.faces, "it found a face")

    async def broken(self) -> None:
        """looks for nothing in a frame that it cannot decode"""
        seen = await self._look(v1.Image(data=b"no picture"))
        expect(not seen.looked_for_faces and seen.search != v1.SEARCH_DONE, "it claims to have")

    async def photos(self) -> None:
        """finds no face in a blank photo and refuses a broken one, unless faces are off"""
        with _unless_off():
            found = await self._service.find_faces(v1.FindFacesRequest(image=_wall("PNG")))
            expect(not found.faces, "it found a face")
            await _refused(self._service.find_faces(v1.FindFacesRequest(image={"data": b"no"})))

    async def _look(self, image: v1.Image) -> Any:
        frames = _stream(v1.WatchRequest(signal_id="frame", image=image))
        seen = await _all(self._service.watch(frames))
        expect([each.signal_id for each in seen] == ["frame"], "the frame did not get one response")
        return seen[0]


class Speaker(ServiceChecks):
    protocol = v1.SpeakerService

    async def embeds(self) -> None:
        """describes a voice by a vector of length 1, with its model and thresholds"""
        voice = (await self._service.embed_voice(v1.EmbedVoiceRequest(audio=_speech()))).embedding
        expect(voice.model, "it gave no embedding, or no model's name")
        expect(math.isclose(math.hypot(*voice.values), 1, abs_tol=1e-3), "its length is not 1")
        expect(0 < voice.doubt <= voice.threshold <= 1, "its thresholds are out of order")

    async def silence(self) -> None:
        """finds no voice in silence"""
        found = await self._service.embed_voice(v1.EmbedVoiceRequest(audio=_silence(2)))
        expect(not found.HasField("embedding"), "it gave an embedding")

    async def limits(self) -> None:
        """refuses over 120 s"""
        await _refused(self._service.embed_voice(v1.EmbedVoiceRequest(audio=_silence(121))))


CHECKS: dict[str, type[ServiceChecks]] = {
    "recognition": Recognition,
    "synthesis": Synthesis,
    "parser": Parsing,
    "vision": Vision,
    "speaker": Speaker,
}


async def _refused(call: Awaitable[Any], code: StatusCode = StatusCode.INVALID_ARGUMENT) -> None:
    try:
        await call
    except Fault as fault:
        expect(fault.code is code, f"it gave {fault.code.name} and not {code.name}: {fault}")
    else:
        raise Breach(f"it answered, where {code.name} was due")


@contextmanager
def _unless_off() -> Iterator[None]:
    try:
        yield
    except Fault as fault:
        if fault.code is not StatusCode.FAILED_PRECONDITION:
            raise


async def _stream[T](*requests: T) -> AsyncIterator[T]:
    for request in requests:
        yield request


async def _all[T](responses: AsyncIterator[T]) -> list[T]:
    return [response async for response in responses]


def _silence(seconds: int) -> v1.Audio:
    return v1.Audio(pcm=bytes(2 * RATE * seconds), sample_rate=RATE)


def _speech() -> v1.Audio:
    blocks = list(audio_blocks(Path(str(files("tertulia") / "speech/recognition/calibration.ogg"))))
    rate = blocks[0].sample_rate
    return v1.Audio(pcm=b"".join(block.pcm for block in blocks)[: 2 * rate * 4], sample_rate=rate)


def _wall(kind: str) -> v1.Image:
    file = io.BytesIO()
    Image.new("RGB", (320, 240), "beige").save(file, kind)
    return v1.Image(data=file.getvalue())
