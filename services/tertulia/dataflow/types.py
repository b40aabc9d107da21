"""How Python's types appear in Lispress, and which of them fit together."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import cache
from types import NoneType, UnionType
from typing import Any, TypeVar, Union, get_args, get_origin

from tertulia.dataflow.lispress import Type

DYNAMIC = Type("Dynamic")
LONG = Type("Long")
NUMBER = Type("Number")
UNIT = Type("Unit")
VARIABLE = "'"  # starts the name of a type variable

_names: dict[object, str] = {
    str: "String",
    bool: "Boolean",
    int: "Long",
    float: "Number",
    NoneType: "Unit",
    date: "Date",
    time: "Time",
    datetime: "DateTime",
    timedelta: "Duration",
    list: "List",
    tuple: "List",
    Sequence: "List",
    object: "Dynamic",
    Any: "Dynamic",
}
# The other types that may stand for each.
_subtypes: dict[str, set[str]] = {"Long": {"Number"}, "Number": {"Long"}}


@dataclass(frozen=True, slots=True)
class Getter:
    read: Callable[[Any], Any]
    type: Type


# The fields that Lispress can read, by class and name.
getters: dict[type, dict[str, Getter]] = {}


def name_type(kind: object, name: str) -> None:
    """Gives a class another name in Lispress than it has in Python."""
    _names[kind] = name


def type_of(annotation: Any) -> Type:
    if isinstance(annotation, TypeVar):
        return Type(VARIABLE + annotation.__name__)
    origin = get_origin(annotation) or annotation or NoneType
    args = [type_of(arg) for arg in get_args(annotation) if arg is not ...]
    if origin in (Union, UnionType):
        members = tuple(dict.fromkeys(arg for arg in args if arg != UNIT))
        return members[0] if len(members) == 1 else Type("Either", members)
    name = _names.get(origin) or origin.__name__
    if isinstance(origin, type) and origin not in (bool, datetime):
        # Python's own classes aside: an IntEnum is no Long.
        for base in origin.__mro__[1:]:
            if base.__module__ != "builtins":
                _subtypes.setdefault(_names.get(base, base.__name__), set()).add(name)
    return Type(name, tuple(args[:1] if name == "List" else args))


def type_of_value(value: object) -> Type:
    """All that a value tells of its type: a list of nothing is a list of Dynamic."""
    if isinstance(value, list | tuple):
        return Type("List", (type_of_value(value[0]) if value else DYNAMIC,))
    kind: Any = type(value)
    return _type_of_class(kind)


@cache
def _type_of_class(kind: Any) -> Type:
    return type_of(kind)


def fits(actual: Type, wanted: Type, bound: dict[str, Type] | None = None) -> bool:
    """Whether an `actual` may be given for a `wanted`. Binds the variables of the latter."""
    if bound is not None and wanted.name.startswith(VARIABLE):
        known = bound.get(wanted.name, DYNAMIC)
        if known.name == "Dynamic":
            bound[wanted.name] = actual
            return True
        return fits(actual, known) or fits(known, actual)
    if "Dynamic" in (actual.name, wanted.name):
        return True
    if actual.name == "Either":
        return any(fits(member, wanted, bound) for member in actual.args)
    if wanted.name == "Either":
        return any(fits(actual, member, bound) for member in wanted.args)
    if actual.name != wanted.name:
        return actual.name in _subtypes.get(wanted.name, ())
    return all(fits(a, w, bound) for a, w in zip(actual.args, wanted.args, strict=False))


def subtypes(name: str) -> set[str]:
    """The names of the types that may stand for this one, with its own."""
    return {name, *_subtypes.get(name, ())}


def substitute(kind: Type, bound: dict[str, Type]) -> Type:
    """A variable that nothing has bound is left open."""
    if kind.name.startswith(VARIABLE):
        return bound.get(kind.name, DYNAMIC)
    return (
        Type(kind.name, tuple(substitute(arg, bound) for arg in kind.args)) if kind.args else kind
    )


def variables(kind: Type) -> Iterator[str]:
    if kind.name.startswith(VARIABLE):
        yield kind.name
    for arg in kind.args:
        yield from variables(arg)


def inner(kind: Type) -> Type:
    """The T of a (Constraint T), a (List T) and the like."""
    return kind.args[0] if kind.args else DYNAMIC


def read_field(value: object, name: str) -> Any:
    """A field by its name in Lispress, such as "dayOfWeek"."""
    known = getters.get(type(value), {}).get(name)
    return known.read(value) if known else getattr(value, snake_case(name))


def camel_case(name: str) -> str:
    first, *rest = name.strip("_").split("_")
    return first + "".join(word.capitalize() for word in rest)


@cache
def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()
