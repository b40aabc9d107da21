"""The shared objects of one process, each built once, when it is first asked for."""

import threading
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, cast

from tertulia.mesh import telemetry
from tertulia.mesh.config import Config


class Registry:
    """`registry.get(Journal)` gives the one `Journal(registry)`.

    A protocol, such as `v1.ParsingService`, gives whatever was provided for it: the
    implementation in this process, or a proxy of one elsewhere.
    """

    def __init__(self, config: Config) -> None:
        self.config = config
        self._builders: dict[object, Callable[[Registry], Any]] = {}
        self._built: dict[object, Any] = {}
        self._locks: dict[object, threading.RLock] = {}
        self._cleanups = ExitStack()

    def provide[T](self, kind: Callable[..., T], build: Callable[[Registry], T]) -> None:
        self._builders[kind] = build

    def get[T](self, kind: Callable[..., T]) -> T:
        if kind not in self._built:
            with self._locks.setdefault(kind, threading.RLock()):
                if kind not in self._built:
                    build: Callable[[Registry], Any] = self._builders.get(kind, kind)
                    self._built[kind] = build(self)
        return cast(T, self._built[kind])

    def on_close(self, cleanup: Callable[[], object]) -> None:
        """Cleanups run newest first. One that raises does not keep the others from running."""

        def guarded() -> None:
            try:
                cleanup()
            except Exception as error:
                telemetry.log_failure("a cleanup", error)

        self._cleanups.callback(guarded)

    def close(self) -> None:
        self._cleanups.close()
