"""The site's one SQLite file. Each capability keeps its own tables in it."""

import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout
from grpc import StatusCode

from tertulia.mesh import telemetry
from tertulia.mesh.registry import Registry
from tertulia_client.rpc import Fault

FILE = "site.db"


class Database:
    """Any thread may read. Writers take turns, and a commit is on disk when it returns."""

    def __init__(self, registry: Registry) -> None:
        folder = registry.config.data
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._owner = FileLock(folder / "store.lock", blocking=False, thread_local=False)
        try:
            self._owner.acquire()
        except Timeout:
            message = f"another process has the site in {folder} open"
            raise Fault(StatusCode.FAILED_PRECONDITION, message) from None
        self.path = folder / FILE
        self._local = threading.local()
        self._connections: list[sqlite3.Connection] = []
        self._writing = threading.RLock()
        self._after_commit: list[Callable[[], object]] = []
        registry.on_close(self._close)
        self.sql.execute("CREATE TABLE IF NOT EXISTS formats (name TEXT PRIMARY KEY, version INT)")

    @property
    def sql(self) -> sqlite3.Connection:
        """This thread's connection."""
        connection: sqlite3.Connection | None = getattr(self._local, "connection", None)
        if connection is None:
            connection = sqlite3.connect(self.path, isolation_level=None, check_same_thread=False)
            connection.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                "PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY;"
            )
            self._local.connection = connection
            self._connections.append(connection)
        return connection

    def declare(self, name: str, *migrations: str) -> None:
        """Brings a group of tables up to date. Its format version is the number of migrations."""
        with self._writing:
            row = self.sql.execute("SELECT version FROM formats WHERE name = ?", [name]).fetchone()
            stored = row[0] if row else 0
            if stored > len(migrations):
                message = f"{self.path} was written by a newer Tertulia ({name} format {stored})"
                raise Fault(StatusCode.FAILED_PRECONDITION, message)
            for version, script in enumerate(migrations[stored:], stored + 1):
                with self.sql:
                    self.sql.executescript(f"BEGIN IMMEDIATE; {script}")
                    self.sql.execute("REPLACE INTO formats VALUES (?, ?)", [name, version])

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """All or nothing. One that is opened inside another becomes part of it."""
        with self._writing:
            if self.sql.in_transaction:
                yield self.sql
                return
            self._after_commit = []
            callbacks = self._after_commit
            with self.sql:
                self.sql.execute("BEGIN IMMEDIATE")
                yield self.sql
            for callback in callbacks:
                try:
                    callback()
                except Exception as error:  # the commit stands; what is derived catches up later
                    telemetry.log_failure("a follower of the journal", error)

    def after_commit(self, callback: Callable[[], object]) -> None:
        """Runs once the open transaction is on disk, before any other writer starts."""
        if callback not in self._after_commit:
            self._after_commit.append(callback)

    def scrub(self) -> None:
        """Leaves no byte of a deleted row in the files, not even in a page's unused space."""
        with self._writing:
            self.sql.execute("VACUUM")
            busy, _, _ = self.sql.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
            if busy:
                message = f"another program is reading {self.path}; close it and start again"
                raise Fault(StatusCode.FAILED_PRECONDITION, message)

    def _close(self) -> None:
        with self._writing:
            for connection in self._connections:
                connection.close()
            self._owner.release()
