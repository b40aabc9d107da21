"""Scripts: JSON Lines, one step a line."""

import json
from datetime import datetime
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from tertulia.store.people import MAX_NAME_CHARACTERS
from tertulia_client.rpc import Fault, invalid
from tertulia_gateway.settings import Limits, check_zone
from tertulia_gateway.study.expectations import Expectations

MAX_SCRIPT_BYTES = 50 * 1024 * 1024


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True, allow_inf_nan=False)


class Start(Strict):
    time: datetime | None = None  # without an offset, it is in `zone`
    zone: str | None = None
    place: str | None = None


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
        if self.start and self.start.zone:
            check_zone(self.start.zone)
        return self


def read_script(path: Path) -> list[tuple[int, Step]]:
    """The steps with their line numbers. All are checked before the first is played."""
    if path.stat().st_size > MAX_SCRIPT_BYTES:
        raise invalid(f"{path}: a script has at most {MAX_SCRIPT_BYTES // 2**20} MiB")
    try:
        lines = path.read_text("utf-8-sig").split("\n")
    except UnicodeDecodeError:
        raise invalid(f"{path}: this is not UTF-8 text; save it as UTF-8") from None
    steps = []
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                steps.append((number, _step(line, path.parent)))
        except json.JSONDecodeError as error:
            raise invalid(f"{path}:{number}: not JSON: {error.msg}, column {error.colno}") from None
        except ValidationError as error:
            first = error.errors()[0]
            cause = ": ".join([*map(str, first["loc"]), first["msg"].removeprefix("Value error, ")])
            raise invalid(f"{path}:{number}: {cause}") from None
        except (Fault, RecursionError, ValueError) as error:
            raise invalid(f"{path}:{number}: {error}") from None
    return steps


def _step(line: str, folder: Path) -> Step:
    step = Step.model_validate(json.loads(line.strip()))
    step.audio = step.audio and folder / step.audio
    step.image = step.image and folder / step.image
    for file in (step.audio, step.image):
        if file and not file.is_file():
            raise invalid(f"there is no file {file}")
    return step
