"""Takes a conversation's frames to the vision service, one at a time and the newest first."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass

from tertulia.mesh import telemetry
from tertulia.mesh.events import new_id
from tertulia.mesh.session import Session
from tertulia.vision.pictures import upright_size
from tertulia_client import v1
from tertulia_client.rpc import Fault, closing


@dataclass
class Frame:
    signal: v1.Signal
    image: v1.Image
    seen: v1.WatchResponse | None = None  # the latest response


class Camera:
    """All its work is done in a task of its own, so that a frame never holds up speech."""

    def __init__(self, session: Session, take: Callable[[Frame], Awaitable[None]]) -> None:
        self._session = session
        self._take = take
        self._frame: Frame | None = None
        self._urgent = False
        self._wanted = asyncio.Event()
        self._next_pass = asyncio.Event()  # set once a pass that has not started yet is over
        self._requests: asyncio.Queue[v1.WatchRequest] = asyncio.Queue(1)
        self._responses: AsyncIterator[v1.WatchResponse] | None = None

    def show(self, image: v1.Image) -> None:
        width, height = upright_size(image)
        now = self._session.now()
        extent = v1.ImageExtent(width=width, height=height)
        if self._frame is None:
            self._session.spawn(self._run())
        elif self._wanted.is_set() and not self._frame.seen:
            telemetry.queue_drops.add(1, {"queue": "frames"})
        self._frame = Frame(self._session.signal(new_id(), now, now, image=extent), image)
        self._wanted.set()

    def reconsider(self) -> None:
        """Has the latest frame taken again, because it may mean something else now."""
        if self._frame:
            self._wanted.set()

    async def catch_up(self) -> None:
        """Returns once the latest frame has been searched in full, and taken."""
        if self._frame:
            self._urgent = True
            self._wanted.set()
            await self._next_pass.wait()

    async def _run(self) -> None:
        async with AsyncExitStack() as self._call:
            while await self._wanted.wait():
                self._wanted.clear()
                frame, urgent, over = self._frame, self._urgent, self._next_pass
                self._urgent, self._next_pass = False, asyncio.Event()
                assert frame
                try:
                    if not frame.seen or (urgent and frame.seen.search == v1.SEARCH_DUE):
                        frame.seen = await self._look(frame, urgent)
                    with suppress(Fault):  # the store is away; the next frame tries again
                        await self._take(frame)
                except Exception as error:
                    telemetry.log_failure("a camera's frame", error)
                finally:
                    over.set()

    async def _look(self, frame: Frame, urgent: bool) -> v1.WatchResponse:
        if self._responses is None:
            self._requests = asyncio.Queue(1)
            vision = self._session.registry.get(v1.VisionService)
            responses = closing(vision.watch(_drained(self._requests)))
            self._responses = await self._call.enter_async_context(responses)
        request = v1.WatchRequest(signal_id=frame.signal.id, image=frame.image, urgent=urgent)
        self._requests.put_nowait(request)
        try:
            return await anext(self._responses)
        except Fault, StopAsyncIteration:  # the service is away; the next frame calls it again
            self._responses = None
            await self._call.aclose()
            return v1.WatchResponse()


async def _drained(requests: asyncio.Queue[v1.WatchRequest]) -> AsyncIterator[v1.WatchRequest]:
    while True:
        yield await requests.get()
