"""Reads users' JSON Lines, and names the line of whatever is wrong."""

import json
from collections.abc import Iterator
from functools import partial
from typing import BinaryIO

from pydantic import BaseModel

from tertulia.mesh.reading import MIB, cause
from tertulia_client.rpc import Fault, invalid


def read_lines[M: BaseModel](
    file: BinaryIO, name: object, model: type[M], most_lines: int | None = None
) -> Iterator[tuple[int, M]]:
    """Each line that is not blank, with its number, as soon as it has arrived."""
    blocks = iter(partial(file.readline, MIB + 1), b"")
    for number, line in enumerate((line for block in blocks for line in block.splitlines()), 1):
        try:
            if len(line) > MIB:
                raise ValueError("a line has at most 1 MiB")
            if most_lines and number > most_lines:
                raise ValueError(f"the file has more than {most_lines:,} lines")
            if text := line.decode("utf-8-sig").strip():
                if not (text.startswith("{") and text.endswith("}")):
                    raise ValueError("not JSON Lines: each line holds one whole {...} object")
                yield number, model.model_validate(json.loads(text))
        except (Fault, RecursionError, ValueError) as error:
            raise invalid(f"{name}:{number}: {cause(error)}") from None
