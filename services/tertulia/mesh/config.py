"""One TOML file, with overrides such as TERTULIA_SPEECH__WHISPER=tiny in the environment."""

import os
import tomllib
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError, ValidationInfo, field_validator

from tertulia.mesh.reading import cause, read_text
from tertulia_client.rpc import Fault, invalid

FILE = "tertulia.toml"
PREFIX = "TERTULIA_"
NEAR_MISS = 0.82


class Section(BaseModel):
    """A table of the file. Each capability declares its own, with its defaults."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    @field_validator("*")
    @classmethod
    def _whole_paths(cls, value: Any, info: ValidationInfo) -> Any:
        if isinstance(value, tuple):
            return tuple(cls._whole_paths(each, info) for each in value)
        return info.context.path(value) if info.context and isinstance(value, Path) else value


class Config:
    def __init__(self, data: Path, tables: dict[str, Any], origin: Path | None = None) -> None:
        self.data = data
        self.tables = tables
        self.origin = origin or data / FILE

    @classmethod
    def load(cls, data: Path, file: Path | None = None, defaults: str = "") -> Config:
        """Reads `file`, or else tertulia.toml in the data folder if there is one, over defaults."""
        if data.exists() and not data.is_dir():
            raise invalid(f"{data} is a file, and the data folder must be a folder")
        path = file or data / FILE
        try:
            own = tomllib.loads(read_text(path)) if file or path.exists() else {}
        except (OSError, RecursionError, ValueError) as error:
            raise invalid(f"{path}: {cause(error)}") from None
        for name, table in own.items():
            if not isinstance(table, dict):
                raise invalid(f"{path}: {name}: a setting belongs in a table, such as [site]")
        tables = _merge(tomllib.loads(defaults), own)
        for variable, value in sorted(os.environ.items()):
            if variable.startswith(PREFIX) and "__" in variable:
                _override(tables, variable, value)
        return cls(data, tables, path)

    def path(self, setting: str | Path) -> Path:
        """A relative path starts from the folder of the file, wherever the command is run."""
        return self.origin.absolute().parent / Path(setting).expanduser()

    def section[S: BaseModel](self, name: str, model: type[S]) -> S:
        for other in self.tables.keys() - {name}:
            # Each capability declares its own table, so only a near miss can be told from one.
            if SequenceMatcher(None, name, other.lower()).ratio() > NEAR_MISS:
                source = self._source([other])
                raise invalid(f"{source}: there is no table [{other}]; did you mean [{name}]?")
        try:
            return model.model_validate(self.tables.get(name, {}), context=self)
        except ValidationError as error:
            first = error.errors()[0]
            keys = [name, *map(str, first["loc"])]
            reason = "no such setting" if first["type"] == "extra_forbidden" else first["msg"]
            raise invalid(f"{self._source(keys)}: {'.'.join(keys)}: {reason}") from None
        except Fault as fault:
            raise invalid(f"{self._source([name])}: {name}: {fault}") from None

    def _source(self, keys: list[str]) -> str:
        """The variable that may have set this, or else the file."""
        start = f"{PREFIX}{'__'.join(keys[:2]).upper()}__"
        named = " or ".join(name for name in os.environ if f"{name}__".startswith(start))
        if named and len(keys) == 1:
            return f"{self.origin} or {named}"
        return named or str(self.origin)


def _override(table: dict[str, Any], variable: str, value: str) -> None:
    *parents, key = variable.removeprefix(PREFIX).lower().split("__")
    for parent in parents:
        table = table.setdefault(parent, {})
        if not isinstance(table, dict):
            raise invalid(f"{variable}: {parent} is a setting, and has no keys of its own")
    table[key] = _from_environment(value)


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
    except RecursionError, ValueError:
        return value  # such as the address [::1]:7600
