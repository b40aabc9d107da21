"""A program as the sequence of symbols that the model writes, and back.

A call is written before its arguments, as Lispress with holes: `(NumberPM _)`. Two things are
rewritten so that the model need not plan ahead. A chain of `&` becomes a list that ends when
nothing is left to say. And there is no `let`: the second use of a value refers back to the first.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache

from tertulia.dataflow.lispress import Call, Expression, Literal, read, write

ALL, AND, END = "<all _ _>", "<and _ _>", "<end>"
STRING, LONG, NUMBER = COPIES = "<string>", "<long>", "<number>"
SAME, HOLE = "<same ", "_"
# The arguments that are so often conjunctions that they are always written as lists.
LISTS = {
    ("CreatePreflightEventWrapper", 0),
    ("UpdatePreflightEventWrapper", 1),
    ("ReviseConstraint", 2),
    ("Event.attendees_?", 0),
}

# A symbol, with the value that it stands for if it is one of COPIES.
Step = tuple[str, str | float | None]


class MalformedError(ValueError):
    """Symbols that no program starts with."""


def arity(symbol: str) -> int:
    return symbol.count(" _")


def flatten(program: Expression) -> list[Step]:
    finished: list[Expression] = []

    def steps(node: Expression, parent: str = "", index: int = 0) -> Iterator[Step]:
        if _is_and(node) or (parent, index) in LISTS:
            for position, part in enumerate(_conjuncts(node)):
                yield AND if position else ALL, None
                yield from steps(part)
            yield END, None
        elif node in finished:
            yield f"{SAME}{_head(node)} {_alike(_head(node), finished).index(node)}>", None
        else:
            yield _step(node, parent)
            if isinstance(node, Call):
                for position, arg in enumerate(node.args):
                    yield from steps(arg, node.name, position)
            finished.append(node)

    return list(steps(program))


def build(steps: Iterable[Step]) -> Expression:
    """The program, with a call of HOLE wherever the steps have run out."""
    remaining = iter(steps)
    finished: list[Expression] = []

    def expression() -> Expression:
        symbol, value = next(remaining, (HOLE, None))
        if symbol in (AND, END):
            raise MalformedError
        if symbol == ALL:
            node = expression()
            while (symbol := next(remaining, (END, None))[0]) == AND:
                node = Call("&", [node, expression()])
            if symbol != END:
                raise MalformedError
            return node
        if symbol.startswith(SAME):
            _, name, back = symbol[:-1].split()
            alike = _alike(name, finished)
            if int(back) >= len(alike):
                raise MalformedError
            return alike[int(back)]
        if value is not None:
            node = Literal({STRING: str, LONG: int, NUMBER: float}[symbol](value))
        elif isinstance(node := _template(symbol), Call):
            node = replace(node, args=[expression() for _ in node.args])
        else:
            node = replace(node)
        finished.append(node)
        return node

    program = expression()
    if next(remaining, None):
        raise MalformedError
    return program


def _step(node: Expression, parent: str) -> Step:
    if isinstance(node, Call):
        return write(replace(node, args=[Call(HOLE) for _ in node.args])).replace("(_)", HOLE), None
    if isinstance(node.value, str) and node.value.strip() and parent != "Path.apply":
        return STRING, node.value.strip()
    if isinstance(node.value, str | bool):
        return write(node), None
    return LONG if isinstance(node.value, int) else NUMBER, node.value


def _is_and(node: Expression) -> bool:
    return isinstance(node, Call) and node.name == "&" and not node.type_args


def _conjuncts(node: Expression) -> list[Expression]:
    if isinstance(node, Call) and _is_and(node):
        return [*_conjuncts(node.args[0]), node.args[1]]
    return [node]


@cache
def _template(symbol: str) -> Expression:
    return read(symbol)


def _head(node: Expression) -> str:
    return node.name if isinstance(node, Call) else type(node.value).__name__


def _alike(head: str, finished: list[Expression]) -> list[Expression]:
    """Latest first: `<same NextDOW 0>` is the last call of NextDOW that has all its arguments."""
    return [node for node in reversed(finished) if _head(node) == head]
