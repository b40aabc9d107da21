"""How long this process's latest spans of each name took."""

import threading
from collections import defaultdict, deque
from functools import cache
from typing import Any

from opentelemetry import trace
from opentelemetry.sdk.trace import ReadableSpan, SpanProcessor, TracerProvider

KEPT = 200  # of each name


class RecentLatency(SpanProcessor):
    def __init__(self) -> None:
        self._taken: dict[str, deque[float]] = defaultdict(lambda: deque(maxlen=KEPT))
        self._lock = threading.Lock()

    def on_end(self, span: ReadableSpan) -> None:
        with self._lock:
            self._taken[span.name].append(((span.end_time or 0) - (span.start_time or 0)) / 1e6)

    def summary(self) -> list[dict[str, Any]]:
        """In milliseconds."""
        with self._lock:
            taken = {name: sorted(times) for name, times in self._taken.items()}
        return [
            {"name": name, "count": len(t), "p50": t[len(t) // 2], "p95": t[len(t) * 95 // 100]}
            for name, t in sorted(taken.items())
        ]


@cache
def recent_latency() -> RecentLatency:
    latency = RecentLatency()
    if isinstance(provider := trace.get_tracer_provider(), TracerProvider):
        provider.add_span_processor(latency)
    return latency
