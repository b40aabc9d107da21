"""Functions that components compute. The executor asks for their results, and calls nobody."""

import re
from collections import defaultdict
from collections.abc import Sequence
from copy import copy
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from typing import Any

from google.protobuf.any_pb2 import Any as Packed

from tertulia.dataflow.checking import check
from tertulia.dataflow.context import Context
from tertulia.dataflow.graph import Node
from tertulia.dataflow.library import Example, Function, Library, Parameter
from tertulia.dataflow.lispress import LispressError, Type, read
from tertulia.dataflow.problems import Problem, Question, Refusal, Unavailable, Unsupported
from tertulia.dataflow.types import UNIT, fits, type_of, type_of_value
from tertulia.dataflow.values import Writer, read_values
from tertulia_client import v1
from tertulia_client.rpc import invalid

ACTION = "action"  # the topic of the event that a committed call leaves
TYPES = {
    str(kind): kind
    for kind in map(type_of, (str, int, float, bool, date, time, datetime, timedelta))
}
PROBLEMS: dict[int, type[Problem]] = {
    v1.OUTCOME_QUESTION: Question,
    v1.OUTCOME_REFUSED: Refusal,
    v1.OUTCOME_UNSUPPORTED: Unsupported,
}


class Unevaluated(Exception):
    """The plan stops here, and is made again once the caller has this call's result."""

    def __init__(self, call: v1.FunctionCall) -> None:
        self.call = call


def with_offers(library: Library, offered: Sequence[v1.OfferedFunction]) -> Library:
    """The same offers give the same object. Raises a Fault that says what is wrong with them."""
    if not offered:
        return library
    return _extended(library, tuple(each.SerializeToString() for each in offered))


@lru_cache(maxsize=16)
def _extended(base: Library, offered: tuple[bytes, ...]) -> Library:
    library = copy(base)
    library.functions = dict(base.functions)
    library.tables = defaultdict(list, {key: [*rules] for key, rules in base.tables.items()})
    offers = [v1.OfferedFunction.FromString(each) for each in offered]
    for offer in offers:
        if offer.name in library.functions:
            raise invalid(f"{offer.name} is already a function")
        library.functions[offer.name] = _function(offer)
        library.tables["reply", offer.name].append(_reply)
    for example in (example for offer in offers for example in offer.examples):
        if not (any(map(str.isalnum, example.text)) and len(example.text) <= 200):
            raise invalid("an example has words, of at most 200 characters in all")
        try:
            check(read(example.program), library)
        except LispressError as error:
            raise invalid(f"the program of the example {example.text!r}: {error}") from None
        library.tables["example", None].append(Example(example.text, example.program, ""))
    return library


def _function(offer: v1.OfferedFunction) -> Function:
    names = [parameter.name for parameter in offer.parameters]
    for name in (offer.name, *names):
        if not re.fullmatch(r"[A-Za-z][A-Za-z0-9.]{0,63}", name):
            raise invalid(f"{name[:80]!r} is not a name of up to 64 letters, digits and dots")
    if len(set(names)) < len(names):
        raise invalid(f"{offer.name} has two parameters with one name")
    parameters = {
        p.name: Parameter(p.name, _type(offer, p.type), p.optional, p.name)
        for p in offer.parameters
    }
    gives = _type(offer, offer.result) if offer.result else UNIT

    def call(context: Context, /, **arguments: Any) -> Any:
        return _run(context, offer, gives, arguments)

    call.__module__ = "offered"  # by which the parser tells it from a built-in function
    return Function(offer.name, parameters, gives, call, takes_context=True)


def _type(offer: v1.OfferedFunction, name: str) -> Type:
    if name not in TYPES:
        raise invalid(f"{offer.name}: {name[:80]!r} is not one of {', '.join(TYPES)}")
    return TYPES[name]


def _run(
    context: Context, offer: v1.OfferedFunction, gives: Type, arguments: dict[str, Any]
) -> Any:
    call = _call(context, offer.name, arguments)
    result = next((known.result for known in context.evaluations if known.call == call), None)
    if result is None:
        raise Unevaluated(call)
    if result.outcome not in (v1.OUTCOME_UNSPECIFIED, v1.OUTCOME_DONE):
        raise PROBLEMS.get(result.outcome, Unavailable)(result.reply)
    value = value_of(result, gives)
    if result.confirmation:
        context.confirm(call, result.confirmation)
    if result.reply:
        context.worded[context.node] = result.reply
    if offer.action:
        packed = Packed()
        packed.Pack(call)
        context.record(topic=ACTION, other=packed)
        if not result.confirmation and context.node is not context.exchange.root:
            context.untold.append(context.node)
    return value


def value_of(result: v1.FunctionResult, gives: Type) -> Any:
    """Raises TypeError if the component did not give the type that it declared."""
    if gives == UNIT:
        return None
    plain = result.value.WhichOneof("kind") not in ("compound", "node", "message", "opaque")
    value = read_values(v1.GraphExtension(values=[result.value]), {})[0] if plain else None
    if type(value) is object or not fits(type_of_value(value), gives):
        raise TypeError(f"its value is not a {gives}")
    return value


def _call(context: Context, function: str, arguments: dict[str, Any]) -> v1.FunctionCall:
    stored = v1.GraphExtension()
    writer = Writer(stored, lambda node: node.id)
    return v1.FunctionCall(
        function=function,
        arguments={name: stored.values[writer.add(value)] for name, value in arguments.items()},
        conversation_id=context.conversation_id,
        speaker=context.speaker,
    )


def _reply(context: Context, node: Node) -> str | None:
    return context.worded.get(node)
