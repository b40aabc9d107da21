"""Runs inference off the event loop: a long job a core, and the most urgent work first."""

import asyncio
import contextvars
import itertools
import math
import os
import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from enum import IntEnum
from functools import partial
from typing import Any

from tertulia.mesh import telemetry

MEMORY_SECONDS = 5
BUSY_SHARE = 0.12  # a few conversations stay below it
STRAINED_SECONDS = 0.4  # the mean wait of a finished turn for its recognition


class Priority(IntEnum):
    REPLY = 0  # a brief step, for which someone is waiting in silence
    RECOGNITION = 1  # the long one
    PLAYBACK = 2  # the rest of a reply that has started
    PARTIAL = 3  # a transcript of someone who is still speaking
    BACKGROUND = 4  # vision, indexing


class Workers:
    """The queue is bounded by its callers, who each await their work before adding more."""

    def __init__(self, threads: int = os.cpu_count() or 1) -> None:
        self._order = itertools.count()
        self._threads = threads
        self._reply_wait = self._share = self._measured_at = 0.0
        self._long = self._start(threads, self._work)
        # Work cannot be put aside, so brief steps would each wait for another turn's recognition.
        self._brief = self._start(threads, self._work)
        # Background work has a thread of its own that the kernel runs only on an idle core.
        self._idle = self._start(1, self._work_when_idle)

    @property
    def loaded(self) -> bool:
        """Whether more speech work is likely at any moment."""
        return self._share_used() > BUSY_SHARE

    @property
    def busy(self) -> bool:
        """Whether optional work should be skipped, because speech work is under way."""
        return self._long.unfinished_tasks + self._brief.unfinished_tasks > 0

    @property
    def strained(self) -> bool:
        """Whether replies have lately had to queue for so long that people notice."""
        return self._reply_wait > STRAINED_SECONDS and self.loaded

    async def run[T](self, priority: Priority, work: Callable[..., T], *arguments: Any) -> T:
        """Work that is cancelled before it starts never runs."""
        result: Future[T] = Future()
        job = partial(contextvars.copy_context().run, work, *arguments)
        lanes = {Priority.REPLY: self._brief, Priority.BACKGROUND: self._idle}
        jobs = lanes.get(priority, self._long)
        jobs.put((priority, next(self._order), time.monotonic(), job, result))
        return await asyncio.wrap_future(result)

    def _start(self, threads: int, loop: Callable[[Any], None]) -> queue.PriorityQueue[Any]:
        jobs: queue.PriorityQueue[Any] = queue.PriorityQueue()
        for _ in range(threads):
            threading.Thread(target=loop, args=(jobs,), name="inference", daemon=True).start()
        return jobs

    def _work_when_idle(self, jobs: queue.PriorityQueue[Any]) -> None:
        if hasattr(os, "SCHED_IDLE"):  # Linux, where a priority belongs to one thread
            os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), 19)
        self._work(jobs)

    def _work(self, jobs: queue.PriorityQueue[Any]) -> None:
        while True:
            self._do(*jobs.get())
            jobs.task_done()

    def _do[T](
        self, priority: Priority, _: int, queued: float, job: Callable[[], T], result: Future[T]
    ) -> None:
        if result.set_running_or_notify_cancel():
            now = time.monotonic()
            telemetry.queue_wait.record(now - queued, {"queue": priority.name.lower()})
            if priority is Priority.RECOGNITION:
                self._reply_wait += (now - queued - self._reply_wait) / 8
            spent = time.thread_time()
            try:
                result.set_result(job())
            except Exception as error:
                result.set_exception(error)
            if priority <= Priority.PLAYBACK:
                share = (time.thread_time() - spent) / self._threads / MEMORY_SECONDS
                self._share, self._measured_at = self._share_used() + share, time.monotonic()

    def _share_used(self) -> float:
        """Of the cores, by replies, over the last few seconds."""
        return self._share * math.exp((self._measured_at - time.monotonic()) / MEMORY_SECONDS)


workers = Workers()
