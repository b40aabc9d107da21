"""Opus for weak networks: about 24 kbit/s in place of 256 and more. It needs libopus."""

from typing import Any

from grpc import StatusCode

from tertulia_client.rpc import MAX_MESSAGE_BYTES, Fault, invalid

RATES = (8_000, 12_000, 16_000, 24_000, 48_000)
SPEECH_RATE = 24_000  # of the agent's speech
BITS_A_SECOND = 24_000
PACKETS_A_SECOND = 50
LONGEST_PACKET_SECONDS = 0.12
MAX_PACKETS = 10_000  # in one message; each costs the same however short it is


def _library(sample_rate: int, channels: int) -> Any:
    if sample_rate not in RATES or channels > 2:
        raise invalid("compressed audio has 1 or 2 channels at 8, 12, 16, 24 or 48 kHz")
    try:
        import opuslib_next
    except Exception:  # it raises nothing more specific when libopus is missing
        message = "compressed audio needs libopus (on Debian and Ubuntu: libopus0)"
        raise Fault(StatusCode.FAILED_PRECONDITION, message) from None
    return opuslib_next


class Encoder:
    """From 16-bit audio in blocks of any size to packets, each after its length in two bytes."""

    def __init__(self, sample_rate: int, channels: int = 1) -> None:
        self._opus = _library(sample_rate, channels).Encoder(sample_rate, channels, "voip")
        self._opus.bitrate = BITS_A_SECOND
        self._samples = sample_rate // PACKETS_A_SECOND
        self._frame_bytes = 2 * channels * self._samples
        self._rest = b""

    def encode(self, pcm: bytes) -> bytes:
        pcm, size = self._rest + pcm, self._frame_bytes
        whole = len(pcm) - len(pcm) % size
        self._rest = pcm[whole:]
        packets = (
            self._opus.encode(pcm[at : at + size], self._samples) for at in range(0, whole, size)
        )
        return b"".join(len(packet).to_bytes(2, "big") + packet for packet in packets)


class Decoder:
    def __init__(self, sample_rate: int, channels: int = 1) -> None:
        self._library = _library(sample_rate, channels)
        self._opus = self._library.Decoder(sample_rate, channels)
        self._longest = int(sample_rate * LONGEST_PACKET_SECONDS)

    def decode(self, packets: bytes) -> bytes:
        pcm, at, count = bytearray(), 0, 0
        while at < len(packets):
            if (count := count + 1) > MAX_PACKETS:
                raise invalid(f"a message holds at most {MAX_PACKETS:,} Opus packets")
            start, at = at + 2, at + 2 + int.from_bytes(packets[at : at + 2], "big")
            if not start < at <= len(packets):
                raise invalid("an Opus packet is empty or cut short")
            try:
                pcm += self._opus.decode(packets[start:at], self._longest)
            except self._library.OpusError:
                raise invalid("the audio is not Opus") from None
            if len(pcm) > MAX_MESSAGE_BYTES:
                raise Fault(StatusCode.RESOURCE_EXHAUSTED, "a message decodes to more than 4 MiB")
        return bytes(pcm)
