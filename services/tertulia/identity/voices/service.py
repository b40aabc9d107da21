"""SpeakerService."""

import numpy as np
import soxr
from grpc import StatusCode
from numpy.lib.stride_tricks import sliding_window_view

from tertulia.identity.voices.encoders import Encoder, Filterbank, Pyannote, Resemblyzer
from tertulia.identity.voices.features import SAMPLE_RATE, Floats
from tertulia.identity.voices.room import in_room
from tertulia.identity.voices.sample import LEAST_SECONDS, VoiceSample
from tertulia.mesh.config import Section
from tertulia.mesh.descriptors import embedding
from tertulia.mesh.inference import session
from tertulia.mesh.models import Models
from tertulia.mesh.registry import Registry
from tertulia.mesh.workers import Priority, workers
from tertulia_client import v1
from tertulia_client.rpc import Fault, invalid

MAX_SECONDS = 120
TURN_SECONDS = 3.2  # of speech that is read in a turn, where a reply is waiting
RECORDING_SECONDS = 30
BRIEF_SECONDS = 1.1
ROOM_WEIGHT = 0.4  # more would start to cost matches in the room of the recording


class SpeakerSettings(Section):
    # "resemblyzer", "off", "pyannote:" and a checkpoint, or a folder with a voice.toml.
    model: str = "resemblyzer"


class Speakers:
    def __init__(self, registry: Registry) -> None:
        self._models = registry.get(Models)
        self._encoder: Encoder | None = None
        match registry.config.section("speaker", SpeakerSettings).model.split(":", 1):
            case ["off"]:
                return
            case ["resemblyzer"]:
                self._encoder = Resemblyzer(self._models)
            case ["pyannote", checkpoint]:
                self._encoder = Pyannote(checkpoint)
            case path:
                self._encoder = Filterbank(registry.config.path(":".join(path)))
        self._encoder(VoiceSample(np.sin(np.arange(SAMPLE_RATE // 2, dtype=np.float32)), 1))

    async def embed_voice(self, request: v1.EmbedVoiceRequest) -> v1.EmbedVoiceResponse:
        if self._encoder is None:
            raise Fault(StatusCode.FAILED_PRECONDITION, 'speaker.model is "off"')
        priority = Priority.PARTIAL if request.recording else Priority.REPLY
        return await workers.run(priority, self._embed, self._encoder, request)

    def _embed(self, encoder: Encoder, request: v1.EmbedVoiceRequest) -> v1.EmbedVoiceResponse:
        samples = _decode(request.audio)
        sample = VoiceSample(samples, RECORDING_SECONDS if request.recording else TURN_SECONDS)
        if sample.seconds < LEAST_SECONDS or (request.recording and not self._has_speech(samples)):
            return v1.EmbedVoiceResponse()
        vector = encoder(sample)
        if request.enrolling:
            ringing = in_room(sample.samples, 0.35, np.random.default_rng(0))
            vector = vector + ROOM_WEIGHT * encoder(VoiceSample(ringing, RECORDING_SECONDS))
        voice = embedding(encoder.name, vector, encoder.scale, poor=sample.poor)
        if sample.seconds < BRIEF_SECONDS:  # everyone scores lower on a word or three
            allowance = np.interp(sample.seconds, [0.4, 0.85], [1.5, 0.3])
            unit = voice.threshold - voice.doubt
            voice.doubt = max(voice.doubt - allowance * unit, voice.doubt / 10)
            voice.threshold -= 0.25 * unit
            voice.brief = True
        return v1.EmbedVoiceResponse(embedding=voice)

    def _has_speech(self, samples: Floats) -> bool:
        """A turn has been through voice detection already, but a file may hold anything."""
        silero = session(self._models.folder("silero-vad") / "silero_vad_16k_sequence.onnx")
        windows = sliding_window_view(np.pad(samples, (64, 0)), 576)[::512]
        state = np.zeros((1, 1, 128), np.float32)
        chances = silero.run(None, {"input": windows.copy(), "h": state, "c": state})[0]
        return bool(np.count_nonzero(chances > 0.5) * 512 > SAMPLE_RATE / 2)


def _decode(audio: v1.Audio) -> Floats:
    rate = audio.sample_rate or SAMPLE_RATE
    if not 8_000 <= rate <= 192_000:
        raise invalid(f"the sample rate must be 8000 to 192000 Hz, not {rate}")
    if len(audio.pcm) > 2 * rate * MAX_SECONDS:
        raise invalid(f"a sample of a voice lasts at most {MAX_SECONDS} s")
    samples = np.frombuffer(audio.pcm, "<i2", len(audio.pcm) // 2) / np.float32(32768)
    return np.asarray(samples if rate == SAMPLE_RATE else soxr.resample(samples, rate, SAMPLE_RATE))
