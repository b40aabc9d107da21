"""Taking in a file that a user uploads."""

from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from typing import Protocol

from tertulia_client.rpc import invalid

MAX_FILE_BYTES = 64 * 1024 * 1024
MAX_LINES = 2_000_000


class Part(Protocol):
    data: bytes


class Unreadable(Exception):
    """What is wrong with a file, and on which line."""

    def __init__(self, line: int, reason: str) -> None:
        super().__init__(f"line {line}: {reason}")


async def receive[P: Part](parts: AsyncIterator[P]) -> tuple[P, bytes]:
    """The first message of an upload, and the whole file."""
    first, data = None, bytearray()
    async for part in parts:
        first = first or part
        data += part.data
        if len(data) > MAX_FILE_BYTES:
            raise invalid(f"the file is larger than {MAX_FILE_BYTES >> 20} MiB")
    if first is None:
        raise invalid("no file was sent")
    return first, bytes(data)


@contextmanager
def reading(file_name: str) -> Iterator[None]:
    try:
        yield
    except Unreadable as error:
        raise invalid(f"{file_name}, {error}") from None


def decode(data: bytes) -> str:
    if max(data.count(b"\n"), data.count(b"\r")) > MAX_LINES:
        raise Unreadable(MAX_LINES + 1, f"a file has at most {MAX_LINES:,} lines; split it")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise Unreadable(line, 'this is not UTF-8; save it as "UTF-8" or "CSV UTF-8"') from None
