"""Decides when a camera's scene is worth searching, and knows a thing again in its place."""

import cv2
import numpy as np

from tertulia.mesh.events import new_id
from tertulia.vision.pictures import Picture
from tertulia.vision.things.detr import Found
from tertulia_client import v1

_NEW, _KNOWN = 0.9, 0.6  # the confidence that a thing needs; less if it was there before
_SAME_PLACE = 0.4
_MAX_TRACKS = 200
_CHANGED_LEVELS, _CHANGED_SHARE = 20, 0.003  # a cup across the room covers about that much


class ThingTracker:
    def __init__(self) -> None:
        self._tracks: dict[str, Found] = {}  # the longest unseen first
        self._searched: np.ndarray | None = None

    def has_changed(self, picture: Picture) -> bool:
        """Since the last search."""
        if self._searched is None:
            return True
        change = _thumbnail(picture) - self._searched
        change -= np.median(change, axis=(0, 1))  # a camera adjusts its exposure all the time
        return bool(np.mean(np.abs(change).max(axis=2) > _CHANGED_LEVELS) > _CHANGED_SHARE)

    def follow(self, picture: Picture, things: list[Found], signal_id: str) -> list[v1.Mention]:
        self._searched = _thumbnail(picture)
        in_view = {}
        for thing in things:
            overlaps = [
                (thing.box.overlap(known.box), track_id)
                for track_id, known in self._tracks.items()
                if known.label == thing.label
            ]
            overlap, track_id = max(overlaps, default=(0, ""))
            if overlap >= _SAME_PLACE and thing.confidence >= _KNOWN:
                del self._tracks[track_id]
                in_view[track_id] = thing
            elif thing.confidence >= _NEW:
                in_view[new_id()] = thing
        self._tracks = dict([*self._tracks.items(), *in_view.items()][-_MAX_TRACKS:])
        return [_mention(signal_id, *each) for each in in_view.items()]


def _mention(signal_id: str, track_id: str, thing: Found) -> v1.Mention:
    seen = v1.SeenObject(label=thing.label, track_id=track_id)
    annotation = v1.Annotation(source="detr", confidence=thing.confidence, object=seen)
    return thing.box.mention(signal_id, annotation)


def _thumbnail(picture: Picture) -> np.ndarray:
    return cv2.resize(picture, (64, 48), interpolation=cv2.INTER_AREA).astype(np.float32)
