"""The DETR detector, which knows COCO's 80 kinds of thing."""

import json
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from tertulia.mesh.inference import session
from tertulia.mesh.models import Models
from tertulia.vision.pictures import Box, Picture, bounds

_SIDE = 640
_CELL = 32
_MEAN, _SPREAD = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32) * 255
_LEAST_CHANCE = 0.5
_SAME_THING = 0.6


class Found(NamedTuple):
    confidence: float
    label: str
    box: Box


class Detr:
    def __init__(self, models: Models) -> None:
        folder = models.derived("detr", f"{__package__}.convert")
        self._session = session(folder / "detr.onnx")
        self._labels: list[str] = json.loads((folder / "labels.json").read_bytes())

    def __call__(self, picture: Picture) -> list[Found]:
        """The likeliest first."""
        height, width, _ = picture.shape
        columns, rows = (
            max(round(n * _SIDE / max(width, height) / _CELL), 1) for n in (width, height)
        )
        small = cv2.resize(picture, (columns * _CELL, rows * _CELL), interpolation=cv2.INTER_AREA)
        pixels = np.ascontiguousarray(((small - _MEAN) / _SPREAD).transpose(2, 0, 1)[None])
        places = np.hstack([_waves(rows).repeat(columns, 0), np.tile(_waves(columns), (rows, 1))])
        chances, boxes = self._session.run(None, {"pixels": pixels, "places": places})
        chances = chances[:, :-1]  # the last class is "nothing"
        kept: list[Found] = []
        for guess in np.argsort(-chances.max(axis=1)):
            if (confidence := float(chances[guess].max())) < _LEAST_CHANCE:
                break
            x, y, across, down = (boxes[guess] * ((width, height) * 2)).tolist()
            box = Box(x - across / 2, y - down / 2, x + across / 2, y + down / 2)
            label = self._labels[chances[guess].argmax()]
            if not any(label == k.label and box.overlap(k.box) > _SAME_THING for k in kept):
                kept.append(Found(confidence, label, box.within(bounds(picture))))
        return kept


def _waves(cells: int) -> NDArray[np.float32]:
    """The sines and cosines that tell DETR where along one side each cell lies."""
    angles = np.outer(np.arange(1, cells + 1) * 2 * np.pi / cells, 1e-4 ** (np.arange(64) / 64))
    return np.stack([np.sin(angles), np.cos(angles)], axis=2).reshape(cells, -1).astype(np.float32)
