"""The [vision] table."""

import os
from pathlib import Path

from pydantic import Field, NonNegativeFloat, PositiveFloat

from tertulia.mesh.config import Section


def _default_faces() -> str:
    folder = os.environ.get("TERTULIA_FACE_MODEL")
    return str(Path(folder).expanduser().resolve()) if folder else "sface"


class VisionSettings(Section):
    # "sface", "off", "insightface:" and a pack, or a folder with a face.toml.
    faces: str = Field(default_factory=_default_faces)
    age_and_gender: bool = False  # insightface only
    things: bool = True
    search_seconds: NonNegativeFloat = 5  # the least time between unasked searches for things
    recent_seconds: PositiveFloat = 60  # how far "What do you see?" looks back
    facing_only: bool = False  # answer speech only while someone faces the camera
