"""Scripts: JSON Lines, one step a line."""

from datetime import datetime
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from tertulia.mesh.reading import MIB
from tertulia.store.people import MAX_NAME_CHARACTERS
from tertulia_client.rpc import invalid
from tertulia_gateway.json_lines import read_lines
from tertulia_gateway.settings import Limits, check_zone
from tertulia_gateway.study.expectations import Expectations

MAX_SCRIPT_BYTES = 50 * MIB
MAX_SCRIPT_LINES = 100_000


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True, allow_inf_nan=False)


class Start(Strict):
    time: datetime | None = None  # without an offset, it is in `zone`
    zone: str | None = None
    place: str | None = None

    @model_validator(mode="after")
    def _real(self) -> Self:
        if self.zone:
            check_zone(self.zone)
        if self.time and not 1970 <= self.time.year <= 2240:
            raise ValueError("the year must be from 1970 to 2240")
        return self


class Step(Strict):
    start: Start | None = None
    speaker: str | None = Field(default=None, max_length=MAX_NAME_CHARACTERS)
    text: str | None = Field(default=None, max_length=Limits().text_characters)
    program: str | None = Field(default=None, max_length=Limits().program_characters)
    audio: Path | None = None
    speech_end: float | None = Field(default=None, ge=0)
    image: Path | None = None
    expect: Expectations | None = None

    @model_validator(mode="after")
    def _one_thing(self) -> Self:
        typed = self.text is not None or self.program is not None
        kinds = [self.start is not None, typed, self.audio is not None]
        if sum(kinds) > 1 or not (any(kinds) or self.image):
            raise ValueError("a step has one of start, text, program, audio and image")
        return self


def read_script(path: Path) -> list[tuple[int, Step]]:
    """The steps with their line numbers. All are checked before the first is played."""
    if path.stat().st_size > MAX_SCRIPT_BYTES:
        raise invalid(f"{path}: a script has at most {MAX_SCRIPT_BYTES // MIB} MiB")
    with path.open("rb") as file:
        steps = list(read_lines(file, path, Step, MAX_SCRIPT_LINES))
    if not steps:
        raise invalid(f"{path}: the script is empty")
    for number, step in steps:
        step.audio = step.audio and _beside(path, number, step.audio)
        step.image = step.image and _beside(path, number, step.image)
    return steps


def _beside(script: Path, line: int, name: Path) -> Path:
    file = script.parent / str(name).replace("\\", "/")  # it may have been written on Windows
    if not file.is_file():
        raise invalid(f"{script}:{line}: there is no file {file!s:.300}")
    return file
