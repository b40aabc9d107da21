"""Pictures, and boxes in them."""

import io
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import PIL.ExifTags
import PIL.Image
from numpy.typing import NDArray

from tertulia.mesh.events import new_id
from tertulia_client import v1
from tertulia_client.rpc import invalid

MAX_PIXELS = 16_000_000
_TURN = PIL.Image.Transpose
# By EXIF's orientation.
TURNS: dict[object, PIL.Image.Transpose] = {
    2: _TURN.FLIP_LEFT_RIGHT,
    3: _TURN.ROTATE_180,
    4: _TURN.FLIP_TOP_BOTTOM,
    5: _TURN.TRANSPOSE,
    6: _TURN.ROTATE_270,
    7: _TURN.TRANSVERSE,
    8: _TURN.ROTATE_90,
}

Picture = NDArray[np.uint8]  # rows x columns x red, green and blue


def open_image(image: v1.Image) -> PIL.Image.Image:
    """Reads no more than the header."""
    try:
        opened = PIL.Image.open(io.BytesIO(image.data), formats=["JPEG", "PNG"])
        if opened.width * opened.height <= MAX_PIXELS:
            return opened
    except OSError, ValueError, PIL.Image.DecompressionBombError:
        pass
    raise invalid(f"an image must be a JPEG or PNG file of at most {MAX_PIXELS:,} pixels")


def upright_size(image: v1.Image) -> tuple[int, int]:
    """That of `decode`, from the header alone."""
    opened = open_image(image)
    on_its_side = _orientation(opened) in (5, 6, 7, 8)
    return (opened.height, opened.width) if on_its_side else opened.size


def decode(image: v1.Image) -> Picture:
    """Turned upright, if a phone has noted that it was not."""
    try:
        opened = open_image(image)
        if (orientation := _orientation(opened)) in TURNS:
            opened = opened.transpose(TURNS[orientation])
        return np.asarray(opened if opened.mode == "RGB" else opened.convert("RGB"))
    except (OSError, SyntaxError, ValueError) as error:
        raise invalid(f"the image is damaged: {error}") from None


def _orientation(opened: PIL.Image.Image) -> object:
    tags = PIL.Image.Exif()  # `getexif` would decode a whole PNG file
    with suppress(Exception):  # broken tags fail in many ways, and the picture is still good
        tags.load(opened.info["exif"])
        return tags[PIL.ExifTags.Base.Orientation]
    return None


class Box(NamedTuple):
    x0: float
    y0: float
    x1: float
    y1: float

    @property
    def area(self) -> float:
        return max(self.x1 - self.x0, 0) * max(self.y1 - self.y0, 0)

    def within(self, other: Box) -> Box:
        return Box(
            *map(max, self[:2], other[:2], strict=True),
            *map(min, self[2:], other[2:], strict=True),
        )

    def overlap(self, other: Box) -> float:
        """Intersection over union."""
        shared = self.within(other).area
        return shared / (self.area + other.area - shared) if shared else 0.0

    def mention(self, signal_id: str, annotation: v1.Annotation) -> v1.Mention:
        x0, y0, x1, y1 = map(round, self)
        box = v1.MultiIndex(container_id=signal_id, x0=x0, y0=y0, x1=x1, y1=y1)
        return v1.Mention(id=new_id(), segments=[{"multi_index": box}], annotations=[annotation])


def bounds(picture: Picture) -> Box:
    return Box(0, 0, picture.shape[1], picture.shape[0])
