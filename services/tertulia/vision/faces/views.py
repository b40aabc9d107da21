"""One view of a face, and whether it is good enough to go by."""

from dataclasses import dataclass
from typing import Protocol

import cv2
import numpy as np
from numpy.typing import NDArray

from tertulia.mesh.descriptors import Scale
from tertulia.vision.pictures import Box, Picture, bounds

MAX_DESCRIBED = 8  # faces in one picture; a crowd would cost too much

# Where ArcFace and SFace want the eyes, the nose and the corners of the mouth in 112 x 112 pixels.
ARCFACE = (
    (38.2946, 51.6963),
    (73.5318, 51.5014),
    (56.0252, 71.7366),
    (41.5493, 92.3655),
    (70.7299, 92.2041),
)

_FACING, _PROFILE = 0.3, 0.6  # the nose's offset from between the eyes, in distances of the eyes
_LEAST_EYE_DISTANCE = 18  # pixels
_LEAST_IN_FRAME = 0.9
_LEAST_CONTRAST = 3  # grey levels
_LEAST_SHARPNESS = 0.33


@dataclass
class View:
    box: Box
    landmarks: NDArray[np.float32]  # 5 x 2, in the order of ARCFACE
    confidence: float
    vector: NDArray[np.float32] | None = None
    age: int | None = None
    gender: str = ""

    @property
    def facing(self) -> bool:
        return self._turn() < _FACING

    def is_poor(self, picture: Picture) -> bool:
        return bool(
            np.linalg.norm(self.landmarks[1] - self.landmarks[0]) < _LEAST_EYE_DISTANCE
            or self._turn() > _PROFILE
            or self.box.within(bounds(picture)).area < _LEAST_IN_FRAME * self.box.area
            or self._sharpness(picture) < _LEAST_SHARPNESS
        )

    def _turn(self) -> float:
        left, right, nose = self.landmarks[:3]
        across = right - left
        return float(abs((nose - (left + right) / 2) @ across) / (across @ across + 1e-6))

    def _sharpness(self, picture: Picture) -> float:
        """Fine detail as a share of all contrast, from the brows to the mouth."""
        chip = aligned(picture, self.landmarks, np.array(ARCFACE) * 0.6 - (13, 22), 42)
        grey = cv2.cvtColor(chip, cv2.COLOR_RGB2GRAY).astype(np.float32)
        contrast = float(grey.std())
        detail = float(cv2.Laplacian(grey, -1)[1:-1, 1:-1].std())
        return detail / contrast if contrast >= _LEAST_CONTRAST else 0


class FaceModel(Protocol):
    name: str
    scale: Scale

    def __call__(self, picture: Picture) -> list[View]:
        """Largest first."""


def aligned(
    picture: Picture, landmarks: NDArray[np.float32], template: NDArray[np.float64], size: int
) -> Picture:
    """The square in which the landmarks come closest to the template, by turning and scaling."""
    found, wanted = landmarks @ [1, 1j], template @ [1, 1j]
    spread = found - found.mean()
    factor = np.vdot(spread, wanted) / (np.vdot(spread, spread) + 1e-6)
    shift = wanted.mean() - factor * found.mean()
    matrix = np.array(
        [[factor.real, -factor.imag, shift.real], [factor.imag, factor.real, shift.imag]]
    )
    # Warping samples single points, so a large face is drawn large and then averaged down.
    times = int(np.clip(1 / (abs(factor) + 1e-6), 1, 8))
    chip = cv2.warpAffine(picture, matrix * times, (size * times, size * times))
    return np.asarray(cv2.resize(chip, (size, size), interpolation=cv2.INTER_AREA), np.uint8)
