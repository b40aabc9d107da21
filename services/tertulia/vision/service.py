"""VisionService. Nothing heavy is imported or loaded until the first picture comes."""

import asyncio
import logging
import threading
from collections.abc import AsyncIterable, AsyncIterator, Callable
from concurrent.futures import Future
from functools import cached_property, partial
from typing import TYPE_CHECKING

from tertulia.mesh import telemetry
from tertulia.mesh.descriptors import unusable
from tertulia.mesh.models import Models
from tertulia.mesh.registry import Registry
from tertulia.mesh.workers import Priority, workers
from tertulia.vision.pictures import decode
from tertulia.vision.settings import VisionSettings
from tertulia_client import v1
from tertulia_client.rpc import Fault, closing

if TYPE_CHECKING:
    from tertulia.vision.faces.views import FaceModel
    from tertulia.vision.things.detr import Detr
    from tertulia.vision.watcher import Watcher


log = logging.getLogger(__name__)


class Vision:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._settings = registry.config.section("vision", VisionSettings)

    async def watch(
        self, requests: AsyncIterable[v1.WatchRequest]
    ) -> AsyncIterator[v1.WatchResponse]:
        faces, things = self._watched_models
        watcher = await asyncio.to_thread(self._new_watcher)
        async with closing(_newest(requests)) as frames:
            async for request in frames:
                if request.urgent:
                    loading = asyncio.wrap_future(faces), asyncio.wrap_future(things)
                    await asyncio.gather(*loading, return_exceptions=True)
                priority = Priority.PARTIAL if request.urgent else Priority.BACKGROUND
                yield await workers.run(priority, watcher, request)

    async def find_faces(self, request: v1.FindFacesRequest) -> v1.FindFacesResponse:
        def find(model: FaceModel) -> v1.FindFacesResponse:
            from tertulia.vision.faces.tracking import FaceTracker

            return v1.FindFacesResponse(faces=FaceTracker(model)(decode(request.image), "", 0))

        return await workers.run(Priority.PARTIAL, find, await asyncio.wrap_future(self._faces))

    @cached_property
    def _faces(self) -> Future[FaceModel]:
        def load() -> FaceModel:
            from tertulia.vision.faces.models import load_face_model

            return load_face_model(self._registry, self._settings)

        return _in_background(load)

    @cached_property
    def _watched_models(self) -> tuple[Future[FaceModel], Future[Detr]]:
        def load() -> Detr:
            from tertulia.vision.things.detr import Detr

            if not self._settings.things:
                raise unusable("vision.things", "it is false")
            return Detr(self._registry.get(Models))

        faces, things = self._faces, _in_background(load)
        if self._settings.faces != "off":
            faces.add_done_callback(partial(_report, "face recognition"))
        if self._settings.things:
            things.add_done_callback(partial(_report, "object recognition"))
        return faces, things

    def _new_watcher(self) -> Watcher:
        from tertulia.vision.watcher import Watcher

        return Watcher(*self._watched_models, self._settings.search_seconds)


def _in_background[T](load: Callable[[], T]) -> Future[T]:
    """On a thread that a download cannot make the process wait for at its exit."""
    model: Future[T] = Future()
    model.set_running_or_notify_cancel()  # a caller who gives up must not cancel it for the others

    def run() -> None:
        try:
            model.set_result(load())
        except Exception as error:
            model.set_exception(error)

    threading.Thread(target=run, name="loading", daemon=True).start()
    return model


def _report[T](capability: str, model: Future[T]) -> None:
    if isinstance(error := model.exception(), Fault):
        log.warning("%s is off: %s", capability, error)
    elif error:
        telemetry.log_failure(f"loading {capability}", error)


async def _newest(requests: AsyncIterable[v1.WatchRequest]) -> AsyncIterator[v1.WatchRequest]:
    """Keeps reading while its caller works, and drops all but the latest."""
    waiting: list[v1.WatchRequest] = []
    arrived = asyncio.Event()

    async def read() -> None:
        async for request in requests:
            if waiting:
                request.urgent |= waiting.pop().urgent
                telemetry.queue_drops.add(1, {"queue": "frames"})
            waiting.append(request)
            arrived.set()

    reader = asyncio.create_task(read())
    reader.add_done_callback(lambda _: arrived.set())
    try:
        while waiting or not reader.done():
            if waiting:
                yield waiting.pop()
            else:
                arrived.clear()
                await arrived.wait()
        await reader
    finally:
        reader.cancel()
