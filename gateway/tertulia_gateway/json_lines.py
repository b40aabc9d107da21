"""Reads users' JSON Lines, and names the line of whatever is wrong."""

import json
from collections.abc import Iterator
from functools import partial
from typing import BinaryIO

from pydantic import BaseModel, ValidationError

from tertulia_client.rpc import invalid

MAX_LINE_BYTES = 2**20


def read_lines[M: BaseModel](
    file: BinaryIO, name: object, model: type[M]
) -> Iterator[tuple[int, M]]:
    """Each line that is not blank, with its number, as soon as it has arrived."""
    for number, line in enumerate(iter(partial(file.readline, MAX_LINE_BYTES + 1), b""), 1):
        try:
            if len(line) > MAX_LINE_BYTES:
                raise ValueError("a line has at most 1 MiB")
            if text := line.decode("utf-8-sig").strip():
                yield number, model.model_validate(json.loads(text))
        except (RecursionError, ValueError) as error:
            raise invalid(f"{name}:{number}: {_cause(error)}") from None


def _cause(error: Exception) -> str:
    if isinstance(error, UnicodeDecodeError):
        return "this is not UTF-8 text; save it as UTF-8"
    if isinstance(error, json.JSONDecodeError):
        return f"not JSON: {error.msg}, column {error.colno}"
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        return ": ".join([*map(str, first["loc"]), first["msg"].removeprefix("Value error, ")])
    return str(error)
