"""A desktop's or a robot's own camera, through OpenCV. It needs the `camera` extra."""

import asyncio
import time
from collections.abc import AsyncIterator

import cv2
from grpc import StatusCode

from tertulia_client import v1
from tertulia_client.rpc import Fault

JPEG_QUALITY = 80


class Camera:
    """JPEG frames from a camera's number, or from any source that OpenCV can open."""

    def __init__(self, source: str = "0", frames_a_second: float = 5) -> None:
        self._source = source
        self._interval = 1 / frames_a_second
        self._capture = cv2.VideoCapture(int(source) if source.isdigit() else source)
        if not self._capture.isOpened():
            raise Fault(StatusCode.FAILED_PRECONDITION, f"camera {source} cannot be opened")
        self._capture.set(cv2.CAP_PROP_BUFFERSIZE, 1)  # or frames would be old when they are read

    async def __aiter__(self) -> AsyncIterator[v1.Image]:
        while True:
            due = time.monotonic() + self._interval
            yield await asyncio.to_thread(self._frame)
            await asyncio.sleep(due - time.monotonic())

    def _frame(self) -> v1.Image:
        captured, pixels = self._capture.read()
        if not captured:
            raise Fault(StatusCode.UNAVAILABLE, f"camera {self._source} has stopped")
        _, jpeg = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])
        return v1.Image(data=jpeg.tobytes())
