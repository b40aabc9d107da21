"""Sending a file to a service, in parts that fit a message."""

from collections.abc import AsyncIterator, Callable
from typing import BinaryIO

from tertulia_gateway.commands.site import printable

PART_BYTES = 1024 * 1024


async def upload[R](file: BinaryIO, request: Callable[..., R], **first: str) -> AsyncIterator[R]:
    yield request(file_name=printable(str(file.name)), **first)
    while data := file.read(PART_BYTES):
        yield request(data=data)
