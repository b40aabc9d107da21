"""What every bridge does: it holds one conversation after another for its robot."""

import asyncio
import io
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from contextlib import contextmanager
from typing import Any

from tertulia_client import v1
from tertulia_client.conversation import Conversation
from tertulia_client.rpc import Remote, invalid

JPEG_QUALITY = 80


class Bridge:
    def __init__(self, remote: Remote, **options: Any) -> None:
        """Keywords are those of Conversation."""
        self._remote = remote
        self._options = options
        self._conversation: Conversation | None = None
        self._open = asyncio.Event()

    async def send(self, **kind: Any) -> None:
        """Between a goodbye and the next conversation, it waits for that one."""
        await self._open.wait()
        assert self._conversation is not None
        await self._conversation.send(**kind)

    async def run(
        self,
        follow: Callable[[v1.ConverseResponse], Awaitable[None]],
        *senses: Coroutine[Any, Any, None],
        **options: Any,
    ) -> None:
        """Runs until one of the robot's senses, or the gateway, ends or fails."""
        tasks = [asyncio.create_task(work) for work in (self._converse(follow, options), *senses)]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            done.pop().result()
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def _converse(
        self, follow: Callable[[v1.ConverseResponse], Awaitable[None]], options: dict[str, Any]
    ) -> None:
        while True:
            async with Conversation(self._remote, **self._options, **options) as conversation:
                self._conversation = conversation
                self._open.set()
                async for response in conversation:
                    await follow(response)
                self._open.clear()


@contextmanager
def reading(what: str) -> Iterator[None]:
    """Around the code that takes a robot's message apart."""
    try:
        yield
    except (
        ArithmeticError,
        AttributeError,
        LookupError,
        RecursionError,
        TypeError,
        ValueError,
    ) as error:
        raise invalid(f"{what} cannot be read: {error!r:.200}") from None


def as_jpeg(
    pixels: bytes, width: int, height: int, layout: str = "RGB", stride: int = 0
) -> v1.Image:
    """`layout` is "RGB", "BGR", "RGBX", "BGRX" or "L"; `stride` is the bytes in a row."""
    from PIL import Image

    mode, jpeg = "L" if layout == "L" else "RGB", io.BytesIO()
    if width * height > len(pixels):
        raise invalid(f"a frame of {width}x{height} has only {len(pixels)} bytes")
    picture = Image.frombytes(mode, (width, height), pixels, "raw", layout, stride)
    picture.save(jpeg, "JPEG", quality=JPEG_QUALITY)
    return v1.Image(data=jpeg.getvalue())
