"""Follows faces from frame to frame, by their looks first and their place second."""

from dataclasses import dataclass, field

import numpy as np

from tertulia.mesh.descriptors import embedding
from tertulia.mesh.events import new_id
from tertulia.vision.faces.views import FaceModel, View
from tertulia.vision.pictures import Box, Picture, bounds
from tertulia_client import v1

_REMEMBERED_SECONDS = 30  # for which a face that has gone can come back as itself
_CARRIED_SECONDS = 3  # for which a good view speaks for the poor ones after it
_SAME_PLACE = 0.3
_MAX_TRACKS = 64


@dataclass
class _Track:
    box: Box
    seen: float
    id: str = field(default_factory=new_id)
    looks: v1.Embedding | None = None  # the last good view, or else the last poor one
    looks_seen: float = 0

    def fit(self, box: Box, looks: v1.Embedding | None, now: float) -> float:
        """0 if this cannot be the same face."""
        place = self.box.overlap(box) if now - self.seen < _CARRIED_SECONDS else 0
        in_place = place >= _SAME_PLACE
        if looks is None or self.looks is None:
            return place * in_place
        likeness = float(np.dot(looks.values, self.looks.values))
        poor = looks.poor or self.looks.poor
        if likeness >= (looks.doubt if in_place else looks.threshold) and (in_place or not poor):
            return 1 + likeness
        return place * (in_place and poor)


class FaceTracker:
    def __init__(self, model: FaceModel) -> None:
        self._model = model
        self._tracks: list[_Track] = []

    def __call__(self, picture: Picture, signal_id: str, now: float) -> list[v1.SeenFace]:
        model = self._model
        views = model(picture)
        looks = [
            None
            if view.vector is None
            else embedding(model.name, view.vector, model.scale, view.is_poor(picture))
            for view in views
        ]
        faces = []
        for view, own, track in zip(views, looks, self._assign(views, looks, now), strict=True):
            annotation = v1.Annotation(
                source=model.name,
                confidence=view.confidence,
                face=v1.Face(
                    track_id=track.id, facing=view.facing, age=view.age, gender=view.gender
                ),
            )
            mention = view.box.within(bounds(picture)).mention(signal_id, annotation)
            track.box, track.seen = view.box, now
            faces.append(v1.SeenFace(mention=mention, embedding=_best_looks(track, own, now)))
        return faces

    def _assign(
        self, views: list[View], looks: list[v1.Embedding | None], now: float
    ) -> list[_Track]:
        known = [track for track in self._tracks if now - track.seen < _REMEMBERED_SECONDS]
        fits = [
            (track.fit(view.box, looks[index], now), index, number)
            for index, view in enumerate(views)
            for number, track in enumerate(known)
        ]
        chosen: dict[int, int] = {}
        for fit, index, number in sorted(fits, reverse=True):
            if fit and index not in chosen and number not in chosen.values():
                chosen[index] = number
        tracks = [
            known[chosen[index]] if index in chosen else _Track(view.box, now)
            for index, view in enumerate(views)
        ]
        gone = [track for number, track in enumerate(known) if number not in chosen.values()]
        self._tracks = (tracks + gone)[:_MAX_TRACKS]
        return tracks


def _best_looks(track: _Track, own: v1.Embedding | None, now: float) -> v1.Embedding | None:
    earlier = track.looks
    if own and own.poor and earlier and not earlier.poor:
        agrees = np.dot(own.values, earlier.values) >= own.doubt
        return earlier if agrees and now - track.looks_seen < _CARRIED_SECONDS else own
    if own:
        track.looks, track.looks_seen = own, now
    return own
