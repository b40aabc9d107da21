"""The YuNet detector, on onnxruntime."""

from pathlib import Path

import cv2
import numpy as np
import onnx

from tertulia.mesh.descriptors import unusable
from tertulia.mesh.inference import session
from tertulia.vision.faces.views import View
from tertulia.vision.pictures import Box, Picture

_SIDE = 640  # the longest that is searched
_STRIDES = 8, 16, 32
_OUTPUTS = [f"{kind}_{stride}" for stride in _STRIDES for kind in ("cls", "obj", "bbox", "kps")]
_LEAST_SCORE = 0.6
_SAME_FACE = 0.3


class YuNet:
    def __init__(self, path: Path) -> None:
        try:
            model = onnx.load(path)
            # OpenCV's file declares 640 x 640, though nothing in the network depends on that.
            del model.graph.value_info[:]
            for end in (*model.graph.input, *model.graph.output):
                end.type.tensor_type.ClearField("shape")
            self._session = session(model.SerializeToString())
            self._input = self._session.get_inputs()[0].name
            self(np.zeros((32, 32, 3), np.uint8))
        except Exception as error:  # protobuf and onnxruntime each have their own kinds
            raise unusable(path, error) from None

    def __call__(self, picture: Picture, side: int = _SIDE) -> list[View]:
        """Largest first."""
        zoom = min(1, side / max(picture.shape))
        if zoom < 1:
            size = [max(round(zoom * length), 1) for length in picture.shape[1::-1]]
            picture = np.asarray(cv2.resize(picture, size, interpolation=cv2.INTER_AREA), np.uint8)
        height, width, _ = picture.shape
        planes = np.zeros((1, 3, height + -height % 32, width + -width % 32), np.float32)
        planes[0, ::-1, :height, :width] = picture.transpose(2, 0, 1)
        outputs = iter(self._session.run(_OUTPUTS, {self._input: planes}))
        found = []
        for stride in _STRIDES:
            is_face, is_object, boxes, points = (next(outputs)[0] for _ in range(4))
            scores = np.sqrt(is_face * is_object)[:, 0]
            for cell in np.flatnonzero(scores > _LEAST_SCORE):
                corner = np.array(divmod(cell, planes.shape[3] // stride)[::-1], np.float32)
                centre, reach = corner + boxes[cell, :2], np.exp(boxes[cell, 2:]) / 2
                box = np.concatenate([centre - reach, centre + reach]) * stride / zoom
                landmarks = (corner + points[cell].reshape(5, 2)) * stride / zoom
                found.append(View(Box(*box.tolist()), landmarks, float(scores[cell])))
        kept: list[View] = []
        for view in sorted(found, key=lambda view: -view.confidence):
            if all(view.box.overlap(other.box) < _SAME_FACE for other in kept):
                kept.append(view)
        return sorted(kept, key=lambda view: -view.box.area)
