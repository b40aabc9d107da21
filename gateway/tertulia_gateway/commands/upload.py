"""Sending a file to a service, in parts that fit a message."""

from collections.abc import AsyncIterator, Callable
from typing import BinaryIO

from tertulia_gateway.commands.site import printable

PART_BYTES = 1024 * 1024


async def upload[R](
    file: BinaryIO, request: Callable[..., R], name_field: str = "file_name", **first: object
) -> AsyncIterator[R]:
    yield request(**{name_field: printable(str(file.name))}, **first)
    while data := file.read(PART_BYTES):
        yield request(data=data)
