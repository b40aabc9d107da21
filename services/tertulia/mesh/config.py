"""One TOML file, with overrides such as TERTULIA_SPEECH__WHISPER=tiny in the environment."""

import os
import tomllib
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from tertulia_client.rpc import invalid

PREFIX = "TERTULIA_"
NEAR_MISS = 0.82


class Section(BaseModel):
    """A table of the file. Each capability declares its own, with its defaults."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class Config:
    def __init__(self, data: Path, tables: dict[str, Any], origin: str = "configuration") -> None:
        self.data = data
        self.tables = tables
        self.origin = origin

    @classmethod
    def load(cls, data: Path, file: Path | None = None, defaults: str = "") -> Config:
        """Reads `file`, or else tertulia.toml in the data folder if there is one, over defaults."""
        path = file or data / "tertulia.toml"
        try:
            text = path.read_text("utf-8-sig") if file or path.exists() else ""
            tables = _merge(tomllib.loads(defaults), tomllib.loads(text))
        except (OSError, ValueError) as error:
            raise invalid(f"{path}: {error}") from None
        for variable, value in os.environ.items():
            if variable.startswith(PREFIX) and "__" in variable:
                *parents, key = variable.removeprefix(PREFIX).lower().split("__")
                table = tables
                for parent in parents:
                    table = table.setdefault(parent, {})
                table[key] = _from_environment(value)
        return cls(data, tables, str(path))

    def section[S: BaseModel](self, name: str, model: type[S]) -> S:
        for other in self.tables.keys() - {name}:
            # Each capability declares its own table, so only a near miss can be told from one.
            if SequenceMatcher(None, name, other.lower()).ratio() > NEAR_MISS:
                raise invalid(f"{self.origin}: there is no table [{other}]; did you mean [{name}]?")
        try:
            return model.model_validate(self.tables.get(name, {}))
        except ValidationError as error:
            first = error.errors()[0]
            key = ".".join([name, *map(str, first["loc"])])
            reason = "no such setting" if first["type"] == "extra_forbidden" else first["msg"]
            raise invalid(f"{self.origin}: {key}: {reason}") from None


def _merge(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    for key, value in changes.items():
        both_tables = isinstance(value, dict) and isinstance(base.get(key), dict)
        base[key] = _merge(base[key], value) if both_tables else value
    return base


def _from_environment(value: str) -> object:
    """Lists and tables are written as in TOML. Each setting converts anything else itself."""
    if not value.startswith(("[", "{")):
        return value
    try:
        return tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        return value  # such as the address [::1]:7600
