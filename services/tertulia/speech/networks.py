"""Runs the speech models so that unwanted work stops at once, and awaited work gets two cores."""

import os
import threading
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from tertulia.mesh.inference import RunOptions, session
from tertulia.mesh.workers import Priority, workers

T = TypeVar("T")


@dataclass
class _Job:
    awaited: bool = False
    options: RunOptions = field(default_factory=RunOptions)


_job: ContextVar[_Job | None] = ContextVar("job", default=None)
_second_core = threading.Lock()


async def compute(priority: Priority, work: Callable[[], T], awaited: bool) -> T:
    """Runs `work` on the mesh's workers. Cancelling this ends it within one layer of a network."""
    job = _Job(awaited)
    job.options.log_severity_level = 4  # onnxruntime would log each cancellation as an error

    def start() -> T:
        _job.set(job)  # each piece of work has a context of its own
        return work()

    try:
        return await workers.run(priority, start)
    finally:
        job.options.terminate = True


class Network:
    """A second thread cuts the time by a third and adds a quarter to the work, so one job at a
    time may have it, and none while others are queueing. It also doubles the memory."""

    def __init__(self, file: Path, second_core: bool = False) -> None:
        self._alone = session(file)
        self._helped = session(file, threads=2) if second_core and os.cpu_count() != 1 else None
        self.outputs: list[str] = [output.name for output in self._alone.get_outputs()]

    def run(self, inputs: dict[str, Any]) -> Any:
        job = _job.get() or _Job()
        if self._helped and job.awaited and not workers.busy and _second_core.acquire(False):
            try:
                return self._helped.run(self.outputs, inputs, job.options)
            finally:
                _second_core.release()
        return self._alone.run(self.outputs, inputs, job.options)
