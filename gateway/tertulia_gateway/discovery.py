"""How a command finds the servers that are running on its data folder."""

import json
import uuid
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path

from filelock import FileLock, Timeout

from tertulia_client.pairing import Pairing
from tertulia_gateway.access.files import write_private


@contextmanager
def announce(data: Path, pairing: Pairing, parts: Collection[str]) -> Iterator[None]:
    notice = data / "servers" / f"{uuid.uuid4().hex}.json"
    try:
        # The system releases the lock however the process ends, so a stale notice can be told.
        with FileLock(notice.with_suffix(".lock")):
            write_private(notice, json.dumps({"parts": sorted(parts), "pairing": asdict(pairing)}))
            yield
    finally:
        _remove(notice)


def find(data: Path, part: str) -> Pairing | None:
    for notice in sorted(data.glob("servers/*.json")):
        try:
            with FileLock(notice.with_suffix(".lock"), blocking=False):
                _remove(notice)
        except Timeout:
            with suppress(FileNotFoundError):
                server = json.loads(notice.read_bytes())
                if part in server["parts"]:
                    return Pairing(**server["pairing"])
    return None


def _remove(notice: Path) -> None:
    notice.unlink(missing_ok=True)
    notice.with_suffix(".lock").unlink(missing_ok=True)
