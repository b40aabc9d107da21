"""The files of audio and image signals."""

import hashlib
import os
import time
from collections import OrderedDict
from collections.abc import Iterable
from pathlib import Path

from tertulia.mesh.registry import Registry
from tertulia_client import v1

RECENT_BYTES = 32 * 1024 * 1024
RECENT_SECONDS = 30


class MediaFiles:
    """One file a signal, in the site's media folder."""

    def __init__(self, registry: Registry) -> None:
        self.folder = registry.config.data / "media"

    def path(self, signal: v1.Signal) -> Path:
        # An id comes from outside, so it is never used as a file name.
        name = hashlib.sha256(signal.id.encode()).hexdigest()[:32]
        return self.folder / name[:2] / (name + (".wav" if signal.HasField("audio") else ".image"))

    def write(self, signal: v1.Signal, media: bytes) -> None:
        path = self.path(signal)
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            file.write(media)
            file.flush()
            os.fsync(file.fileno())

    def keep_only(self, signals: Iterable[v1.Signal]) -> int:
        """Deletes all other files, and counts them."""
        orphans = set(self.folder.glob("*/*")).difference(map(self.path, signals))
        for path in orphans:
            path.unlink()
        return len(orphans)


class RecentMedia:
    """Media that may not be stored, kept in memory just long enough for components to read it."""

    def __init__(self) -> None:
        self._held: OrderedDict[str, tuple[float, bytes]] = OrderedDict()
        self._bytes = 0

    def put(self, signal_id: str, media: bytes) -> None:
        if signal_id not in self._held:
            self._held[signal_id] = time.monotonic(), media
            self._bytes += len(media)
        self._expire()

    def get(self, signal_id: str) -> bytes | None:
        self._expire()
        return self._held[signal_id][1] if signal_id in self._held else None

    def _expire(self) -> None:
        cutoff = time.monotonic() - RECENT_SECONDS
        while self._held and (
            self._bytes > RECENT_BYTES or next(iter(self._held.values()))[0] < cutoff
        ):
            self._bytes -= len(self._held.popitem(last=False)[1][1])
