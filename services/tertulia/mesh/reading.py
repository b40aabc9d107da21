"""What the readers of users' files share: a limit on size, UTF-8, and one line on a mistake."""

import json
from pathlib import Path

from pydantic import ValidationError

from tertulia_client.rpc import invalid

MIB = 2**20
NOT_UTF8 = "this is not UTF-8 text; save it as UTF-8"


def read_text(path: Path, most_bytes: int = MIB) -> str:
    with path.open("rb") as file:
        data = file.read(most_bytes + 1)
    if len(data) > most_bytes:
        raise invalid(f"{path}: the file is larger than {most_bytes // MIB} MiB")
    return decode(data, path)


def decode(data: bytes, name: object) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise invalid(f"{name}:{line}: {NOT_UTF8}") from None


def cause(error: Exception) -> str:
    """What is wrong with a text, from the exception of the library that read it."""
    match error:
        case UnicodeDecodeError():
            return NOT_UTF8
        case RecursionError():
            return "it is nested too deeply"
        case json.JSONDecodeError():
            return f"not JSON: {error.msg}, column {error.colno}"
        case ValidationError():
            first = error.errors()[0]
            place = [str(part)[:80] for part in first["loc"]]
            return ": ".join([*place, first["msg"].removeprefix("Value error, ")[:300]])
        case OSError(strerror=str(reason)):
            return reason
    return str(error)[:300]
