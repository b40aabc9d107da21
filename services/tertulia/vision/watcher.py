"""What is done with each frame of one camera. Importing this loads OpenCV."""

import time
from concurrent.futures import Future
from contextlib import suppress

import cv2

from tertulia.vision.faces.tracking import FaceTracker
from tertulia.vision.faces.views import FaceModel
from tertulia.vision.pictures import Picture, decode
from tertulia.vision.things.detr import Detr
from tertulia.vision.things.tracking import ThingTracker
from tertulia_client import v1
from tertulia_client.rpc import Fault

cv2.setNumThreads(0)  # its own threads would not give way to speech


def loaded[T](model: Future[T]) -> T | None:
    return model.result() if model.done() and not model.exception() else None


class Watcher:
    """It uses whichever models have loaded by then."""

    def __init__(
        self, faces: Future[FaceModel], things: Future[Detr], search_seconds: float
    ) -> None:
        self._face_model, self._detr = faces, things
        self._search_seconds = search_seconds
        self._faces: FaceTracker | None = None
        self._things = ThingTracker()
        self._next_search = 0.0

    def __call__(self, request: v1.WatchRequest) -> v1.WatchResponse:
        response = v1.WatchResponse(signal_id=request.signal_id)
        with suppress(Fault):  # one damaged frame does not end the stream
            picture = decode(request.image)
            if model := loaded(self._face_model):
                self._faces = self._faces or FaceTracker(model)
                response.faces.extend(self._faces(picture, request.signal_id, time.monotonic()))
                response.looked_for_faces = True
            response.search = self._search(picture, request.urgent, response)
        return response

    def _search(self, picture: Picture, urgent: bool, response: v1.WatchResponse) -> v1.Search:
        detr = loaded(self._detr)
        if not self._face_model.done() or not self._detr.done():
            return v1.SEARCH_DUE
        if detr is None:
            return v1.SEARCH_UNSPECIFIED
        if not self._things.has_changed(picture):
            return v1.SEARCH_NOT_NEEDED
        if not urgent and time.monotonic() < self._next_search:
            return v1.SEARCH_DUE
        found = detr(picture)
        self._next_search = time.monotonic() + self._search_seconds
        response.things.extend(self._things.follow(picture, found, response.signal_id))
        response.bodies = sum(thing.label == "person" for thing in found)
        return v1.SEARCH_DONE
