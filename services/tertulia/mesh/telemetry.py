"""Traces and metrics. They hold ids, sizes and times, and never a name or a word."""

import logging
import os
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from opentelemetry import metrics, propagate, trace
from opentelemetry.context import Context

tracer = trace.get_tracer("tertulia")
_meter = metrics.get_meter("tertulia")
_SECONDS = [0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.6, 1, 2, 5]


def _histogram(name: str, description: str) -> metrics.Histogram:
    return _meter.create_histogram(
        name, "s", description, explicit_bucket_boundaries_advisory=_SECONDS
    )


turn_latency = _histogram("tertulia.turn.latency", "From the end of a turn to its reply")
call_duration = _histogram("tertulia.call.duration", "The time that a service took over a call")
queue_wait = _histogram("tertulia.queue.wait", "The time that work waited for a thread")
queue_depth = _meter.create_up_down_counter("tertulia.queue.depth", description="Items waiting")
queue_drops = _meter.create_counter("tertulia.queue.dropped", description="Items dropped")
vote_agreement = _meter.create_histogram(
    "tertulia.vote.agreement",
    description="How near a member's answer was to the chosen one, from 0 to 1",
    explicit_bucket_boundaries_advisory=[0.5, 0.75, 0.9, 0.999],
)
conversations = _meter.create_up_down_counter("tertulia.conversations", description="Open now")


@contextmanager
def span(name: str, parent: Context | None = None) -> Iterator[trace.Span]:
    """A span that notes the type of an exception, but not its message, which may quote someone."""
    with tracer.start_as_current_span(
        name, parent, record_exception=False, set_status_on_exception=False
    ) as current:
        try:
            yield current
        except Exception as error:
            current.set_status(trace.StatusCode.ERROR, type(error).__name__)
            raise


def log_failure(what: str, error: BaseException) -> None:
    """Logs where an exception came from, without its message, which may quote someone."""
    frames = "".join(traceback.format_tb(error.__traceback__))
    logging.getLogger("tertulia").error("%s raised %s\n%s", what, type(error).__name__, frames)


def traceparent() -> str:
    headers: dict[str, str] = {}
    propagate.inject(headers)
    return headers.get("traceparent", "")


def parent(traceparent: str) -> Context:
    return propagate.extract({"traceparent": traceparent}, Context())


def start() -> None:
    """Starts tracing. Nothing is exported unless an OTEL_* variable says where to."""
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    if isinstance(trace.get_tracer_provider(), TracerProvider):
        return
    resource = Resource.create({"service.name": os.environ.get("OTEL_SERVICE_NAME", "tertulia")})
    traces = TracerProvider(resource=resource)
    trace.set_tracer_provider(traces)
    if exporter := _exporter("traces"):
        traces.add_span_processor(BatchSpanProcessor(exporter()))
    if exporter := _exporter("metrics"):
        from opentelemetry.sdk.metrics import MeterProvider
        from opentelemetry.sdk.metrics.export import PeriodicExportingMetricReader

        reader = PeriodicExportingMetricReader(exporter())
        metrics.set_meter_provider(MeterProvider([reader], resource))


def _exporter(signal: str) -> type | None:
    from importlib.metadata import entry_points

    def setting(name: str) -> str | None:
        specific = os.environ.get(f"OTEL_EXPORTER_OTLP_{signal.upper()}_{name}")
        return specific or os.environ.get(f"OTEL_EXPORTER_OTLP_{name}")

    default = "otlp" if setting("ENDPOINT") else "none"
    name = os.environ.get(f"OTEL_{signal.upper()}_EXPORTER", default)
    if name == "otlp" and setting("PROTOCOL") == "http/protobuf":
        name = "otlp_proto_http"
    if name == "none":  # looking through the entry points takes longer than most commands
        return None
    found = entry_points(group=f"opentelemetry_{signal}_exporter", name=name)
    return next((entry.load() for entry in found), None)
