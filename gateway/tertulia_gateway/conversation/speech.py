"""The audio of one reply, made only a little ahead of its playback."""

import asyncio
from bisect import bisect_right

from tertulia.mesh.session import Session
from tertulia_client import v1
from tertulia_client.rpc import Fault, closing

AHEAD_BYTES = 66_000  # about a second and a half


class Speech:
    """Starts with the first block alone, which is all that a wrong guess will have cost."""

    def __init__(self, session: Session, reply: v1.Reply) -> None:
        self.text = ""
        self.sample_rate = 0
        self.failed = False
        self._emotion = reply.emotion
        self._synthesis = session.registry.get(v1.SynthesisService)
        self._parts: asyncio.Queue[tuple[int, str] | None] = asyncio.Queue()
        self._pcm = bytearray()
        self._marks = [(0, 0)]  # (bytes of audio, characters of text) at the end of each block
        self._wanted = 1
        self._complete = False
        self._changed = asyncio.Condition()
        self.add(reply.text)
        self._task = session.spawn(self._synthesize())

    def add(self, text: str) -> None:
        if text:
            self.text += " " if self.text else ""
            self._parts.put_nowait((len(self.text), text))
            self.text += text

    def finish(self) -> None:
        """No more text will be added."""
        self._parts.put_nowait(None)

    def cancel(self) -> None:
        self._task.cancel()

    async def ready(self) -> None:
        async with self._changed:
            await self._changed.wait_for(lambda: self._pcm or self._complete or not self.text)

    async def read(self, start: int, size: int) -> bytes:
        """Up to `size` bytes. Empty only at the end."""
        async with self._changed:
            self._wanted = start + AHEAD_BYTES
            self._changed.notify_all()
            await self._changed.wait_for(lambda: len(self._pcm) > start or self._complete)
            return bytes(self._pcm[start : start + size])

    def words_within(self, played: int) -> str:
        """The whole words in the first `played` bytes."""
        after = bisect_right(self._marks, (played, len(self.text)))
        byte, character = self._marks[after - 1]
        if after < len(self._marks):
            next_byte, next_character = self._marks[after]
            character += (next_character - character) * (played - byte) // (next_byte - byte)
        return (self.text + " ")[: character + 1].rpartition(" ")[0]

    async def _synthesize(self) -> None:
        try:
            while part := await self._parts.get():
                offset, text = part
                request = v1.SynthesizeRequest(text=text, emotion=self._emotion)
                async with closing(self._synthesis.synthesize(request)) as blocks:
                    async for block in blocks:
                        await self._keep(block.audio, offset + block.text_end)
        except Fault:
            self.failed = True  # the device still gets the text
        finally:
            self._complete = True
            async with self._changed:
                self._changed.notify_all()

    async def _keep(self, audio: v1.Audio, text_end: int) -> None:
        async with self._changed:
            self.sample_rate = audio.sample_rate or 16_000
            self._pcm += audio.pcm
            self._marks.append((len(self._pcm), text_end))
            self._changed.notify_all()
            await self._changed.wait_for(lambda: len(self._pcm) < self._wanted)
