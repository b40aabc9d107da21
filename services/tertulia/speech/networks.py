"""Runs the speech models so that unwanted work stops at once, and awaited work gets two cores."""

import os
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tertulia.mesh.inference import RunOptions, session
from tertulia.mesh.workers import Priority, workers


@dataclass(eq=False)
class _Job:
    awaited: bool = False
    options: RunOptions = field(default_factory=RunOptions)


_job: ContextVar[_Job | None] = ContextVar("job", default=None)
_wanted: set[_Job] = set()  # queued or running, and not cancelled


async def compute[T](priority: Priority, work: Callable[[], T], awaited: bool) -> T:
    """Runs `work` on the mesh's workers. Cancelling this ends it within one layer of a network."""
    job = _Job(awaited)
    job.options.log_severity_level = 4  # onnxruntime would log each cancellation as an error

    def start() -> T:
        _job.set(job)  # each piece of work has a context of its own
        return work()

    _wanted.add(job)
    try:
        return await workers.run(priority, start)
    finally:
        _wanted.remove(job)
        job.options.terminate = True


class Network:
    """A second thread nearly halves the time on a free core, and only adds work on a busy one.
    So a job has it while no other is wanted or likely. It takes a second copy of the weights."""

    def __init__(self, file: Path, second_core: bool = False) -> None:
        self._alone = session(file)
        self._helped = session(file, threads=2) if second_core and os.cpu_count() != 1 else None
        self.outputs: list[str] = [output.name for output in self._alone.get_outputs()]

    def run(self, inputs: dict[str, Any]) -> Any:
        job = _job.get() or _Job()
        helped = self._helped if job.awaited and len(_wanted) == 1 and not workers.loaded else None
        return (helped or self._alone).run(self.outputs, inputs, job.options)
