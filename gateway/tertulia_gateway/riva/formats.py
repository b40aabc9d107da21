"""What Riva's requests may ask for, and audio as its clients send it."""

import io
import wave
from typing import Any

import soundfile
from riva.client import AudioEncoding

from tertulia.speech.hearing import Microphone, Samples
from tertulia_client import v1
from tertulia_client.rpc import invalid

PLAIN = (AudioEncoding.ENCODING_UNSPECIFIED, AudioEncoding.LINEAR_PCM)
FILES = (b"RIFF", b"fLaC", b"OggS", b"ID3")
MAX_FILE_SAMPLES = 32_000_000
MAX_HEADER_BYTES = 64 * 1024
NOT_A_STREAM = "a stream holds 16-bit samples, bare or as WAV; send other files to Recognize"


def check_language(code: str) -> None:
    if code and not code.lower().startswith("en"):
        raise invalid(f"this server speaks English only, and not {code[:20]}")


def whole_recording(config: Any, audio: bytes) -> list[Samples]:
    """A WAV, FLAC or Ogg file, whose header counts for more than `config`, or else bare samples."""
    format = _declared(config) if not audio.startswith(FILES) else None
    if format is None:
        try:
            with soundfile.SoundFile(io.BytesIO(audio)) as file:
                if file.frames * file.channels > MAX_FILE_SAMPLES:
                    raise invalid("the recording is too long for one request; stream it")
                audio = file.read(dtype="float32").tobytes()
        except soundfile.LibsndfileError as error:
            raise invalid(f"the audio cannot be read: {error.error_string}") from None
        format = v1.AudioFormat(
            sample_rate=file.samplerate, channels=file.channels, encoding=v1.ENCODING_F32LE
        )
    microphone = Microphone(format)
    return microphone.frames(audio) + microphone.flush()


class AudioStream:
    """Bare samples, or a 16-bit WAV file in pieces, as Riva's own client sends one."""

    def __init__(self, config: Any) -> None:
        self._format = _declared(config)
        self._microphone: Microphone | None = None
        self._start = b""

    def frames(self, block: bytes) -> list[Samples]:
        if self._microphone is None:
            self._start += block
            if (samples := self._after_header()) is None:
                return []
            self._microphone, block = Microphone(self._format), samples
        return self._microphone.frames(block)

    def flush(self) -> list[Samples]:
        if self._microphone is None and self._start.startswith(b"RIFF"):
            raise invalid(NOT_A_STREAM)
        return self._microphone.flush() if self._microphone else []

    def _after_header(self) -> bytes | None:
        if len(self._start) < len(b"RIFF"):
            return None
        if not self._start.startswith(FILES):
            return self._start
        file = io.BytesIO(self._start)
        try:
            with wave.open(file) as header:
                if header.getsampwidth() == 2:
                    self._format.sample_rate = header.getframerate()
                    self._format.channels = header.getnchannels()
                    return file.read()
        except EOFError, RuntimeError, wave.Error:  # the second is for a chunk that is too long
            if self._start.startswith(b"RIFF") and len(self._start) < MAX_HEADER_BYTES:
                return None
        raise invalid(NOT_A_STREAM)


def _declared(config: Any) -> v1.AudioFormat:
    if config.encoding not in PLAIN:
        raise invalid("bare audio must be LINEAR_PCM")
    if min(config.sample_rate_hertz, config.audio_channel_count) < 0:
        raise invalid("a sample rate or a channel count cannot be negative")
    rate = config.sample_rate_hertz or 16_000
    return v1.AudioFormat(sample_rate=rate, channels=config.audio_channel_count)
