"""Joins a microphone's blocks where nobody waits for them: a message costs more than its bytes.

The gateway needs the start of a sound and the pause after it at once. It can wait for the middle
of a word, and for a silence that has lasted.
"""

from collections import deque

from tertulia_client import v1

SILENCE_BUNDLE_SECONDS = 0.25
SPEECH_BUNDLE_SECONDS = 0.16
SETTLED_SECONDS = 1.2  # after the last sound; until then, or a reply, the gateway times a pause
ONSET_SECONDS = 0.1
RECENT_BLOCKS = 64  # whose lowest peak is the room's level, and whose highest is the voice's
FAINTEST = 40  # of 32768


class Bundler:
    """`if audio := bundler.add(block): await conversation.send(audio=audio)`, for 16-bit audio."""

    def __init__(self, format: v1.AudioFormat) -> None:
        self._bytes_a_second = 2 * format.sample_rate * (format.channels or 1)
        self._held = b""
        self._peaks: deque[int] = deque(maxlen=RECENT_BLOCKS)
        self._quiet_seconds = self._loud_seconds = 0.0

    def add(self, block: bytes, playing: bool = False) -> bytes:
        """What to send now: all that it holds, or nothing.

        While the loudspeaker is `playing`, a sound may be an interruption, and is never held.
        """
        seconds = len(block) / self._bytes_a_second
        self._peaks.append(peak := max(memoryview(block).cast("h"), default=0))
        room, voice = max(FAINTEST, min(self._peaks)), max(self._peaks)
        loud = peak > max(3 * room, voice / 16) and not playing
        self._loud_seconds = self._loud_seconds + seconds if loud else 0
        self._quiet_seconds = self._quiet_seconds + seconds if peak < 2 * room else 0
        self._held += block
        held_seconds = len(self._held) / self._bytes_a_second
        settled = self._quiet_seconds > (ONSET_SECONDS if playing else SETTLED_SECONDS)
        if settled and held_seconds < SILENCE_BUNDLE_SECONDS:
            return b""
        if self._loud_seconds > ONSET_SECONDS and held_seconds < SPEECH_BUNDLE_SECONDS:
            return b""
        return self.flush()

    def flush(self) -> bytes:
        held, self._held = self._held, b""
        return held
