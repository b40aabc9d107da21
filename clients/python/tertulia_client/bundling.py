"""Sends longer blocks while a microphone hears nothing: a message costs more than its bytes."""

from tertulia_client import v1

LONGEST_SECONDS = 0.256
SETTLED_SECONDS = 1.2  # after the last sound; until then the gateway is timing a pause
ABOVE_THE_ROOM = 2  # times the room's peak level, from which a block is a sound
FAINTEST = 40  # of 32768
RISE_A_SECOND = 0.1  # by which the room's level may grow, so that speech is not taken for it


class Bundler:
    """`if audio := bundler.add(block): await conversation.send(audio=audio)`, for 16-bit audio."""

    def __init__(self, format: v1.AudioFormat) -> None:
        self._bytes_a_second = 2 * format.sample_rate * (format.channels or 1)
        self._held = b""
        self._room = float(FAINTEST)
        self._quiet_seconds = 0.0

    def add(self, block: bytes) -> bytes:
        """What to send now: everything so far, or nothing. A sound is never held back."""
        seconds = len(block) / self._bytes_a_second
        peak = max(memoryview(block).cast("h"), default=0)
        self._room = max(FAINTEST, min(peak, self._room * (1 + RISE_A_SECOND * seconds)))
        sound = peak > ABOVE_THE_ROOM * self._room
        self._quiet_seconds = 0 if sound else self._quiet_seconds + seconds
        self._held += block
        full = len(self._held) >= LONGEST_SECONDS * self._bytes_a_second
        return self.flush() if full or self._quiet_seconds < SETTLED_SECONDS else b""

    def flush(self) -> bytes:
        held, self._held = self._held, b""
        return held
