"""Stores values as plain data. Reading them back imports nothing and builds only records."""

import dataclasses
import sys
from collections.abc import Callable, Mapping
from datetime import date, datetime, time, timedelta
from enum import Enum
from functools import cache, reduce
from typing import Any, cast
from zoneinfo import ZoneInfo

from google.protobuf import descriptor_pool, message_factory
from google.protobuf.message import Message

from tertulia.dataflow.graph import Node
from tertulia_client import v1

MICROSECOND = timedelta(microseconds=1)
SCALARS = str, int, float
COLLECTIONS: dict[str, Any] = {"list": list, "tuple": tuple, "frozenset": frozenset}
# Stands for a value that could not be stored, or whose class is gone.
LOST = object()


class Writer:
    """Adds values to an extension, and notes the people in them."""

    def __init__(self, extension: v1.GraphExtension, node_id: Callable[[Node], int]) -> None:
        self._values = extension.values
        self._node_id = node_id
        # Each value is held too, so that its id is not used again.
        self._indexes: dict[int, tuple[int, object]] = {}
        self.person_ids: set[str] = set()

    def add(self, value: object) -> int:
        if id(value) not in self._indexes:
            self._values.add(**self._fields(value))
            self._indexes[id(value)] = len(self._values) - 1, value
        return self._indexes[id(value)][0]

    def _fields(self, value: Any) -> dict[str, Any]:
        match value:
            case None:
                return {}
            case Enum():
                return {"compound": {"kind": _class_name(type(value)), "names": [value.name]}}
            case str() | int() | float() if type(value) not in (bool, *SCALARS):
                plain = next(base(value) for base in SCALARS if isinstance(value, base))
                return {"compound": {"kind": _class_name(type(value)), "parts": [self.add(plain)]}}
            case str():
                return {"text": value}
            case bool():
                return {"truth": value}
            case int() if abs(value) < 2**63:
                return {"whole": value}
            case float():
                return {"number": value}
            case datetime():
                zone = f"[{value.tzinfo.key}]" if isinstance(value.tzinfo, ZoneInfo) else ""
                return {"date_time": value.isoformat() + zone}
            case date():
                return {"date": value.isoformat()}
            case time():
                return {"time": value.isoformat()}
            case timedelta() if abs(value // MICROSECOND) < 2**63:
                return {"microseconds": value // MICROSECOND}
            case Node():
                return {"node": self._node_id(value)}
            case Message():
                url = f"type.googleapis.com/{value.DESCRIPTOR.full_name}"
                return {"message": {"type_url": url, "value": value.SerializeToString()}}
        kind, names = type(value).__name__, ()
        if kind in COLLECTIONS:
            parts = value
        elif kind == "dict":
            parts = [part for pair in value.items() for part in pair]
        elif dataclasses.is_dataclass(value) or hasattr(value, "_fields"):
            kind, names = _class_name(type(value)), _field_names(cast(Any, type(value)))
            parts = [getattr(value, name) for name in names]
            if person_id := getattr(value, "person_id", None):
                self.person_ids.add(person_id)
        else:
            return {"opaque": kind}
        return {"compound": {"kind": kind, "names": names, "parts": list(map(self.add, parts))}}


def read_values(extension: v1.GraphExtension, nodes: Mapping[int, Node]) -> list[Any]:
    values: list[Any] = []
    for stored in extension.values:
        try:
            values.append(_read(stored, values, nodes))
        except LookupError, AttributeError, TypeError, ValueError:  # its domain has changed
            values.append(LOST)
    return values


def _read(stored: v1.GraphValue, values: list[Any], nodes: Mapping[int, Node]) -> Any:
    match kind := stored.WhichOneof("kind"):
        case None:
            return None
        case "date":
            return date.fromisoformat(stored.date)
        case "time":
            return time.fromisoformat(stored.time)
        case "date_time":
            text, _, zone = stored.date_time.removesuffix("]").partition("[")
            moment = datetime.fromisoformat(text)
            return moment.astimezone(ZoneInfo(zone)) if zone else moment
        case "microseconds":
            return stored.microseconds * MICROSECOND
        case "node":
            return nodes[stored.node]
        case "message":
            found = descriptor_pool.Default().FindMessageTypeByName(stored.message.TypeName())
            return message_factory.GetMessageClass(found).FromString(stored.message.value)
        case "compound":
            parts = [values[index] for index in stored.compound.parts]
            return LOST if any(part is LOST for part in parts) else _build(stored.compound, parts)
        case "opaque":
            return LOST
    return getattr(stored, kind)


def _build(compound: v1.GraphCompound, parts: list[Any]) -> Any:
    if compound.kind in COLLECTIONS:
        return COLLECTIONS[compound.kind](parts)
    if compound.kind == "dict":
        return dict(zip(parts[::2], parts[1::2], strict=True))
    module, _, path = compound.kind.partition(":")
    kind: Any = reduce(getattr, path.split("."), sys.modules[module])
    if issubclass(kind, Enum):
        return kind[compound.names[0]]
    if issubclass(kind, SCALARS):
        return type(parts[0]).__new__(kind, parts[0])
    if tuple(compound.names) != _field_names(kind):
        return LOST
    if issubclass(kind, tuple):
        return tuple.__new__(kind, parts)
    made = kind.__new__(kind)  # none of the class's own code runs
    for name, part in zip(compound.names, parts, strict=True):
        object.__setattr__(made, name, part)
    return made


def _class_name(kind: type) -> str:
    return f"{kind.__module__}:{kind.__qualname__}"


@cache
def _field_names(kind: Any) -> Any:
    if issubclass(kind, tuple):
        return kind._fields
    return tuple(field.name for field in dataclasses.fields(kind))
