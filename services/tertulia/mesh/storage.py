"""Trouble with the disk, told apart from a bug, so that its owner gets one line about it."""

import errno
import logging
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from grpc import StatusCode

from tertulia_client.rpc import Fault

OF_THE_DISK = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EIO}
OF_A_PATH = {errno.EACCES, errno.EEXIST, errno.ENOTDIR, errno.EISDIR}
DAMAGED = "is damaged; move it away, or restore a backup"
OF_THE_DATABASE = {
    sqlite3.SQLITE_CORRUPT: DAMAGED,
    sqlite3.SQLITE_NOTADB: DAMAGED,
    sqlite3.SQLITE_FULL: "cannot grow: the disk is full",
    sqlite3.SQLITE_IOERR: "cannot be read or written: the disk is full or failing",
    sqlite3.SQLITE_READONLY: "is read-only",
    sqlite3.SQLITE_CANTOPEN: "cannot be opened: it or its folder may be read-only",
    sqlite3.SQLITE_BUSY: "is locked by another program",
}

log = logging.getLogger(__name__)  # a server turns it on; a command prints the Fault itself


@contextmanager
def storage_faults() -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        primary_code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if primary_code not in OF_THE_DATABASE:
            raise
        raise _noted(f"site.db {OF_THE_DATABASE[primary_code]}") from error
    except OSError as error:
        if error.errno not in OF_THE_DISK | OF_A_PATH:
            raise
        raise _noted(f"{error.filename or 'the data folder'}: {error.strerror}") from error


def _noted(reason: str) -> Fault:
    log.info("%s", reason)
    return Fault(StatusCode.INTERNAL, reason)
