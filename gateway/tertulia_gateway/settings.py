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
    except KeyError, ValueError, OSError:
        raise invalid(f"{zone!r} is not a time zone, such as Europe/Amsterdam") from None


class SiteSettings(Section):
    zone: str = Field(default_factory=lambda: tzlocal.get_localzone_name() or "UTC")
    place: str = ""

    _known_zone = field_validator("zone")(check_zone)


class ServerSettings(Section):
    listen: str = "127.0.0.1:7600"
    certificate: Path | None = None  # PEM files, in place of the pair that the site makes itself
    key: Path | None = None
    mutual_tls: bool = False  # between the processes of the mesh
    authority: Path | None = None  # which signed their certificates, if they do not share one
    access: Path | None = None  # the folder of the tokens and the certificate, if not the data's
    health: str = ""  # a second address, without TLS, that answers health checks and nothing else
    drain_seconds: float = Field(default=10, ge=0)  # for turns under way, after SIGTERM


class Calls(Section):
    """To parts that run elsewhere."""

    deadline_seconds: PositiveFloat = 5  # for a replica of a model to answer
    store_deadline_seconds: PositiveFloat = 30  # a plan may wait for a calendar server
    retry_seconds: float = Field(default=3, ge=0)


class Limits(Section):
    conversations: PositiveInt = 50
    # Default: 15 for each core, or no further limit if recognition runs elsewhere.
    spoken_conversations: PositiveInt | None = None
    requests_a_second: PositiveFloat = 1000  # in one conversation, averaged over five seconds
    text_characters: int = Field(default=2000, gt=0, le=2000)
    program_characters: PositiveInt = 20_000
    lag_seconds: PositiveFloat = 10  # speech that has waited longer gets an apology, unheard
    resume_seconds: PositiveFloat = 60  # how long a conversation waits for its device to come back


class Understanding(Section):
    """Below these confidences the agent asks again, and neither acts nor stores."""

    min_confidence: float = Field(default=0.25, ge=0, le=1)
    min_claim_confidence: float = Field(default=0.5, ge=0, le=1)
