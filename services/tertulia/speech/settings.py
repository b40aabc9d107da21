"""The `[speech]` table of the configuration."""

from typing import Literal

from pydantic import NonNegativeInt

from tertulia.mesh.config import Section


class SpeechSettings(Section):
    whisper: Literal["tiny", "base", "small"] = "base"
    voice: str = "en_US-ljspeech-medium"  # one of the table's, or a folder under models.folder
    second_core: bool = True  # whether a reply may use two cores when they are free
    cache_megabytes: NonNegativeInt = 48  # for recent sentences and their openings; never on disk
