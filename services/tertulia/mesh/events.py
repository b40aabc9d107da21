"""Making events, and the times in them."""

import uuid
from datetime import UTC, datetime
from typing import Any

from google.protobuf.timestamp_pb2 import Timestamp

from tertulia.mesh import telemetry
from tertulia_client import v1


def new_id() -> str:
    return str(uuid.uuid4())


def instant(time: Timestamp) -> datetime:
    return time.ToDatetime(UTC)


def new_event(conversation_id: str, time: datetime, source: str, **fields: Any) -> v1.Event:
    """An event in the current trace. Its topic is the name of its payload, unless one is given."""
    event = v1.Event(conversation_id=conversation_id, time=time, source=source, **fields)
    event.id = event.id or new_id()
    event.topic = event.topic or event.WhichOneof("payload") or ""
    event.traceparent = telemetry.traceparent()
    return event
