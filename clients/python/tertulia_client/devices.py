"""A desktop's or a robot's own microphone and loudspeaker, through PortAudio."""

import asyncio
import threading
from collections.abc import AsyncIterator
from typing import Any

from grpc import StatusCode

from tertulia_client import v1
from tertulia_client.rpc import Fault

BLOCK_SECONDS = 0.016
MAX_WAITING_BLOCKS = 500


def _portaudio() -> Any:
    try:
        import sounddevice
    except OSError:
        message = "PortAudio is not installed (on Debian and Ubuntu: libportaudio2)"
        raise Fault(StatusCode.FAILED_PRECONDITION, message) from None
    return sounddevice


def _describe(device: str | None, kind: str) -> dict[str, Any]:
    portaudio = _portaudio()
    try:
        return dict(portaudio.query_devices(device, kind))
    except (portaudio.PortAudioError, ValueError) as error:
        raise Fault(StatusCode.FAILED_PRECONDITION, f"no audio {kind} device: {error}") from None


class Microphone:
    """Blocks of 16-bit audio, at the device's own rate."""

    def __init__(self, device: str | None = None) -> None:
        self._device = device
        rate = int(_describe(device, "input")["default_samplerate"])
        self.format = v1.AudioFormat(sample_rate=rate, channels=1)
        self.dropped = 0  # blocks that the reader was too slow for

    async def __aiter__(self) -> AsyncIterator[bytes]:
        loop = asyncio.get_running_loop()
        blocks: asyncio.Queue[bytes] = asyncio.Queue(MAX_WAITING_BLOCKS)

        def keep(block: bytes) -> None:
            if blocks.full():
                self.dropped += 1
            else:
                blocks.put_nowait(block)

        def captured(block: Any, *_: object) -> None:
            loop.call_soon_threadsafe(keep, bytes(block))

        rate = self.format.sample_rate
        with _portaudio().RawInputStream(
            rate, int(rate * BLOCK_SECONDS), self._device, 1, "int16", "low", callback=captured
        ):
            while True:
                yield await blocks.get()


class Loudspeaker:
    """Plays the agent's speech, and falls silent when the gateway says so."""

    def __init__(self, device: str | None = None) -> None:
        _describe(device, "output")
        self._device = device
        self._stream: Any = None
        self._unplayed = bytearray()
        self._lock = threading.Lock()

    def follow(self, response: v1.ConverseResponse) -> None:
        """Give it every response."""
        with self._lock:
            self._unplayed += response.speech.pcm
            if response.playback in (v1.PLAYBACK_PAUSE, v1.PLAYBACK_CANCEL):
                self._unplayed.clear()
        if response.speech.pcm and self._stream is None:
            rate = response.speech.sample_rate
            self._stream = _portaudio().RawOutputStream(
                rate, 0, self._device, 1, "int16", "low", callback=self._fill
            )
            self._stream.start()

    def close(self) -> None:
        if self._stream:
            self._stream.close()

    def _fill(self, block: Any, *_: object) -> None:
        with self._lock:
            block[:] = self._unplayed[: len(block)].ljust(len(block), b"\0")
            del self._unplayed[: len(block)]
