"""Puts results and problems into words, by the domains' rules or else by plain ones."""

from enum import Enum
from typing import TYPE_CHECKING

from tertulia.dataflow.graph import Node
from tertulia.dataflow.problems import Choice, NoMatch, Unavailable, Unconfirmed, Unsupported
from tertulia.dataflow.types import snake_case
from tertulia.dataflow.wording import Wordings, listed

if TYPE_CHECKING:
    from tertulia.dataflow.context import Context

# More than this is too much for the ear.
SPOKEN_ITEMS = 5


def say(context: Context, value: object) -> str:
    for rule in context.library.rules("phrase", *type(value).__mro__):
        return str(rule(context, value))
    match value:
        case bool():
            return "yes" if value else "no"
        case Enum():
            return snake_case(value.name).replace("_", " ")
        case str() | int():
            return str(value)
        case float():
            return f"{value:.2f}".rstrip("0").rstrip(".")
        case list() | tuple():
            return listed(_some(context, value)) or "nothing"
    raise Unsupported("I have no way to put that into words.")


def describe(context: Context, node: Node) -> Wordings:
    """What to say of a node's value."""
    node = node.resolved
    for rule in context.library.rules("reply", node.function, *type(node.value).__mro__):
        if (wordings := rule(context, node)) is not None:
            return wordings  # type: ignore[no-any-return]
    match node.value:
        case None:
            return () if node.type.name in ("Unit", "Dynamic") else "I don't know that."
        case bool():
            return "Yes." if node.value else "No."
        case [] | "":
            return "There is none."
    words = say(context, node.value)
    return [f"It's {words}.", f"That's {words}."]


def explain(context: Context, node: Node) -> Wordings:
    """What to say of the problem that a node raised."""
    problem = node.problem
    assert problem
    if problem.wordings:
        return problem.wordings
    for rule in context.library.rules("reply", *type(problem).__mro__):
        if (wordings := rule(context, node)) is not None:
            return wordings  # type: ignore[no-any-return]
    match problem:
        case Unconfirmed():
            words = say(context, problem.proposal)
            return [f"Shall I go ahead with {words}?", f"I have {words}. Does that look right?"]
        case Choice() if len(problem.options) > SPOKEN_ITEMS:
            first = say(context, problem.options[0])
            return f"I found {len(problem.options)}, starting with {first}. Which one do you mean?"
        case Choice():
            words = listed(_some(context, problem.options), "or")
            return [f"Do you mean {words}?", f"Which one do you mean: {words}?"]
        case Unavailable():
            return "I can't reach that service right now. Shall I try again?"
        case NoMatch():
            return "I didn't find a match. Can you tell me more?"
    return "I can't do that."


def _some(context: Context, values: object) -> list[str]:
    items = list(values)  # type: ignore[call-overload]
    words = [say(context, item) for item in items[:SPOKEN_ITEMS]]
    return [*words, "more"] if len(items) > SPOKEN_ITEMS else words
