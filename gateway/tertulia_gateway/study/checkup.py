"""The checks of `tertulia doctor`. Each says what it found, or raises a Fault that says why not."""

import io
import socket
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import closing
from datetime import UTC, datetime

from cryptography import x509
from grpc import StatusCode
from PIL import Image

from tertulia.mesh.registry import Registry
from tertulia_client import devices, v1
from tertulia_client.rpc import Fault
from tertulia_gateway.access.certificate import Certificate
from tertulia_gateway.commands.site import Site
from tertulia_gateway.settings import ServerSettings

SAMPLE = "The weather is lovely today, and I would like to go for a long walk."


def _wrong(message: str) -> Fault:
    return Fault(StatusCode.FAILED_PRECONDITION, message)


def _picture() -> v1.Image:
    Image.radial_gradient("L").convert("RGB").save(jpeg := io.BytesIO(), "JPEG")
    return v1.Image(data=jpeg.getvalue())


class Checkup:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._config = site.settings()
        self._speech = v1.Audio()
        self._served = site.running("gateway")  # before a check starts one of its own

    def checks(self) -> dict[Callable[[], Awaitable[str]], bool]:
        """Each with whether a site needs it. One without a camera or a sound card can still run."""
        needed = self.synthesis, self.recognition, self.parser, self.memory, self.port
        optional = self.speaker, self.faces, self.objects, self.microphone, self.loudspeaker
        return dict.fromkeys([*needed, self.certificate], True) | dict.fromkeys(optional, False)

    async def synthesis(self) -> str:
        service = await self._site.service(v1.SynthesisService)
        async for block in service.synthesize(v1.SynthesizeRequest(text=SAMPLE)):
            self._speech.pcm += block.audio.pcm
            self._speech.sample_rate = block.audio.sample_rate
        return f"made {len(self._sample().pcm) / 2 / self._speech.sample_rate:.1f} s of speech"

    async def recognition(self) -> str:
        service = await self._site.service(v1.RecognitionService)
        text = (await service.recognize(v1.RecognizeRequest(audio=self._sample()))).text
        if "lovely" not in text.lower():
            raise _wrong(f"heard {text!r} for {SAMPLE!r}")
        return f"heard {text!r}"

    async def parser(self) -> str:
        service = await self._site.service(v1.ParsingService)
        return (await service.parse(v1.ParseRequest(text="I like tea."))).program

    async def memory(self) -> str:
        service = await self._site.service(v1.KnowledgeService)
        await service.recall(v1.RecallRequest(text=SAMPLE))
        return "the store opens, and can be searched"

    async def speaker(self) -> str:
        service = await self._site.service(v1.SpeakerService)
        voice = await service.embed_voice(v1.EmbedVoiceRequest(audio=self._sample()))
        if not voice.embedding.values:
            raise _wrong("it made nothing of a clean sample")
        return f"described a voice with {voice.embedding.model}"

    async def faces(self) -> str:
        service = await self._site.service(v1.VisionService)
        await service.find_faces(v1.FindFacesRequest(image=_picture()))
        return "searched a picture"

    async def objects(self) -> str:
        async def frames() -> AsyncIterator[v1.WatchRequest]:
            yield v1.WatchRequest(signal_id="sample", image=_picture(), urgent=True)

        service = await self._site.service(v1.VisionService)
        if v1.SEARCH_DONE not in [response.search async for response in service.watch(frames())]:
            raise _wrong("there is no model for objects")
        return "searched a picture"

    async def microphone(self) -> str:
        return f"the default one records at {devices.Microphone().format.sample_rate} Hz"

    async def loudspeaker(self) -> str:
        devices.Loudspeaker().close()
        return "there is a default one"

    async def port(self) -> str:
        if self._served:
            return f"a server is running on {self._served.address}"
        listen = self._config.section("server", ServerSettings).listen
        host, _, port = listen.rpartition(":")
        family = socket.AF_INET6 if host.startswith("[") else socket.AF_INET
        try:
            socket.create_server((host.strip("[]"), int(port)), family=family).close()
        except (OSError, ValueError, OverflowError) as error:
            raise _wrong(f"cannot listen on {listen}: {error}") from None
        return f"{listen} is free"

    async def certificate(self) -> str:
        with closing(Registry(self._config)) as registry:
            own = registry.get(Certificate)
            try:
                own.context()  # which fails unless the key belongs to it
                expiry = x509.load_pem_x509_certificate(own.pem.encode()).not_valid_after_utc
            except (ValueError, OSError) as error:
                raise _wrong(f"it cannot be used: {error}") from None
        if expiry < datetime.now(UTC):
            raise _wrong(f"it expired on {expiry:%Y-%m-%d}")
        return f"valid until {expiry:%Y-%m-%d}"

    def _sample(self) -> v1.Audio:
        if not self._speech.pcm:
            raise _wrong("there is no speech to try it on, since synthesis failed")
        return self._speech
