"""The gateway's tables of the configuration."""

from pathlib import Path
from zoneinfo import ZoneInfo

import tzlocal
from pydantic import Field, PositiveFloat, PositiveInt, field_validator

from tertulia.mesh.config import Config, Section
from tertulia_client.rpc import invalid

DEFAULTS = Path(__file__).with_name("defaults.toml")


def load_config(data: Path, file: Path | None = None) -> Config:
    return Config.load(data, file, DEFAULTS.read_text("utf-8"))


def check_zone(zone: str) -> str:
    try:
        return ZoneInfo(zone).key
    except (KeyError, ValueError, OSError):
        raise invalid(f"{zone!r} is not a time zone, such as Europe/Amsterdam") from None


class SiteSettings(Section):
    zone: str = Field(default_factory=lambda: tzlocal.get_localzone_name() or "UTC")
    place: str = ""

    _known_zone = field_validator("zone")(check_zone)


class ServerSettings(Section):
    listen: str = "127.0.0.1:7600"
    certificate: Path | None = None  # PEM files, in place of the pair that the site makes itself
    key: Path | None = None


class Limits(Section):
    conversations: PositiveInt = 50
    requests_a_second: PositiveFloat = 1000  # in one conversation, averaged over five seconds
    text_characters: int = Field(default=2000, gt=0, le=2000)
    program_characters: PositiveInt = 20_000
    resume_seconds: PositiveFloat = 60  # how long a conversation waits for its device to come back


class Understanding(Section):
    """Below these confidences the agent asks again, and neither acts nor stores."""

    min_confidence: float = Field(default=0.25, ge=0, le=1)
    min_claim_confidence: float = Field(default=0.5, ge=0, le=1)
