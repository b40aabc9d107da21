"""TracingService: keeps the latest traces of this process in memory."""

import threading
from collections import OrderedDict
from functools import cache

from grpc import StatusCode
from opentelemetry import trace
from opentelemetry.sdk.trace import ReadableSpan, SpanProcessor, TracerProvider

from tertulia.mesh.registry import Registry
from tertulia_client import v1
from tertulia_client.rpc import invalid

MAX_TRACES = 1000
MAX_SPANS = 256  # of one trace


class RecentTraces(SpanProcessor):
    def __init__(self) -> None:
        self._traces: OrderedDict[int, v1.ReadTraceResponse] = OrderedDict()
        self._lock = threading.Lock()

    def on_end(self, span: ReadableSpan) -> None:
        trace_id, status = (
            span.context.trace_id,
            (span.attributes or {}).get("rpc.grpc.status_code"),
        )
        with self._lock:
            if trace_id not in self._traces:
                self._traces[trace_id] = v1.ReadTraceResponse()
                if len(self._traces) > MAX_TRACES:
                    self._traces.popitem(last=False)
            if len(spans := self._traces[trace_id].spans) < MAX_SPANS:
                spans.add(
                    name=span.name,
                    id=span.context.span_id,
                    parent_id=span.parent.span_id if span.parent else 0,
                    start=span.start_time,
                    end=span.end_time,
                    abandoned=status == StatusCode.CANCELLED.value[0],
                )

    def read(self, trace_id: int) -> v1.ReadTraceResponse:
        with self._lock:
            return v1.ReadTraceResponse(
                spans=self._traces.get(trace_id, v1.ReadTraceResponse()).spans
            )


@cache
def recent_traces() -> RecentTraces:
    """One a process, as the provider of traces is."""
    traces = RecentTraces()
    if isinstance(provider := trace.get_tracer_provider(), TracerProvider):
        provider.add_span_processor(traces)
    return traces


class Tracing:
    def __init__(self, registry: Registry) -> None:
        self._traces = recent_traces()

    async def read_trace(self, request: v1.ReadTraceRequest) -> v1.ReadTraceResponse:
        try:
            return self._traces.read(int(request.trace_id, 16))
        except ValueError:
            raise invalid("a trace's id has 32 hexadecimal digits") from None
