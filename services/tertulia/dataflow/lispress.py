"""Reads Lispress 2.0 and prints it in canonical form.

A program is a graph of expressions: whatever `let` names is one object, used in several places.
"""

import json
import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal

MAX_CHARACTERS = 32_000
MAX_DEPTH = 64
MAX_EXPRESSIONS = 1_000
MAX_DIGITS = 15

TOKEN = re.compile(r'[()^]|"(?:[^"\\]|\\.)*+"?|[^\s()"^#]+|\S', re.DOTALL)
LONG = re.compile(r"[0-9]+L")
NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?")
VARIABLE = re.compile(r"x[0-9]+")


class LispressError(ValueError):
    """A program that cannot be read or checked. `position` counts characters from 0."""

    def __init__(self, reason: str, position: int) -> None:
        super().__init__(f"{reason} at character {position + 1}")
        self.reason = reason
        self.position = position


@dataclass(frozen=True, slots=True)
class Type:
    """Such as `Date` or `(Constraint (List Attendee))`."""

    name: str
    args: tuple[Type, ...] = ()

    def __str__(self) -> str:
        return f"({self.name} {' '.join(map(str, self.args))})" if self.args else self.name


@dataclass(slots=True, eq=False)
class Literal:
    """A Long is an int, and a Number is a float."""

    value: str | bool | int | float
    stated: Type | None = None
    position: int = 0


@dataclass(slots=True, eq=False)
class Call:
    name: str
    args: list[Expression] = field(default_factory=list)
    type_args: tuple[Type, ...] = ()
    # The names of the arguments that have one, by their index.
    keywords: dict[int, str] = field(default_factory=dict)
    stated: Type | None = None
    position: int = 0


Expression = Call | Literal


def read(text: str) -> Expression:
    """Raises LispressError, also for a program past the limits above."""
    if len(text) > MAX_CHARACTERS:
        raise LispressError(f"a program has at most {MAX_CHARACTERS} characters", MAX_CHARACTERS)
    return _Reader(text).program()


def write(program: Expression, *, rounded: bool = False) -> str:
    """The canonical form.

    SMCalFlow's scorer rounds every Number to one decimal, which would turn a quarter of an hour
    into twelve minutes. So further decimals are kept, unless `rounded`.
    """
    order = list(walk(program))
    uses = Counter(arg for call in order if isinstance(call, Call) for arg in call.args)
    texts: dict[Expression, str] = {}
    bindings: list[str] = []
    for expression in order:
        if isinstance(expression, Literal):
            text = _write_literal(expression.value, rounded)
        else:
            text = expression.name
            if expression.type_args:
                text = f"^({' '.join(map(str, expression.type_args))}) {text}"
            for keyword, arg in _in_order(expression):
                text += f" :{keyword} {texts[arg]}" if keyword else f" {texts[arg]}"
            text = f"({text})"
        if expression.stated:
            text = f"^{expression.stated} {text}"
        if uses[expression] > 1:
            variable = f"x{len(bindings)}"
            bindings.append(f"{variable} {text}")
            text = variable
        texts[expression] = text
    return f"(let ({' '.join(bindings)}) {texts[program]})" if bindings else texts[program]


def canonical(text: str) -> str:
    """What SMCalFlow's scorer compares. Text that cannot be read stays as it is."""
    try:
        return write(read(text), rounded=True)
    except LispressError:
        return text


def walk(program: Expression) -> Iterator[Expression]:
    """Each expression once, after its arguments."""
    seen: dict[Expression, None] = {}

    def visit(expression: Expression) -> None:
        if expression not in seen:
            if isinstance(expression, Call):
                for _, arg in _in_order(expression):
                    visit(arg)
            seen[expression] = None

    visit(program)
    return iter(seen)


def _in_order(call: Call) -> list[tuple[str, Expression]]:
    pairs = [(call.keywords.get(index, ""), arg) for index, arg in enumerate(call.args)]
    return sorted(pairs, key=lambda pair: pair[0]) if len(call.keywords) == len(pairs) else pairs


def _write_literal(value: str | bool | int | float, rounded: bool) -> str:
    if isinstance(value, str):
        return json.dumps(value.strip(" "), ensure_ascii=False)
    if isinstance(value, bool):
        return json.dumps(value)
    if isinstance(value, int):
        return f"{value}L"
    short = f"{value:.1f}"
    return short if rounded or float(short) == value else f"{Decimal(repr(value)):f}"


class _Reader:
    def __init__(self, text: str) -> None:
        self._tokens = [(found[0], found.start()) for found in TOKEN.finditer(text)][::-1]
        self._end = len(text)
        self._scope: dict[str, Expression] = {}
        self._unused: set[Expression] = set()
        # Height and size, with variables written out: a short text can stand for a vast program.
        self._extents: dict[Expression, tuple[int, int]] = {}

    def program(self) -> Expression:
        program = self._expression(0)
        if self._tokens:
            raise LispressError("unexpected text after the program", self._tokens[-1][1])
        return program

    def _next(self, depth: int = 0) -> tuple[str, int]:
        if not self._tokens:
            raise LispressError("the program ends too soon", self._end)
        if depth > MAX_DEPTH:
            raise LispressError(f"a program is at most {MAX_DEPTH} deep", self._tokens[-1][1])
        return self._tokens.pop()

    def _skip(self, token: str) -> bool:
        found = bool(self._tokens) and self._tokens[-1][0] == token
        if found:
            self._tokens.pop()
        return found

    def _expect(self, wanted: str) -> None:
        token, position = self._next()
        if token != wanted:
            raise LispressError(f"expected {wanted}", position)

    def _symbol(self, what: str, depth: int = 0) -> str:
        token, position = self._next(depth)
        if token[0] in '()^"#:' or LONG.fullmatch(token) or NUMBER.fullmatch(token):
            raise LispressError(f"expected {what}", position)
        return token

    def _type(self, depth: int) -> Type:
        if not self._skip("("):
            return Type(self._symbol("a type"))
        return Type(self._symbol("a type", depth), self._types(depth + 1))

    def _types(self, depth: int) -> tuple[Type, ...]:
        types = []
        while not self._skip(")"):
            types.append(self._type(depth))
        return tuple(types)

    def _expression(self, depth: int) -> Expression:
        token, position = self._next(depth)
        if token == "^":
            stated = self._type(depth)
            expression = self._expression(depth + 1)
            expression.stated = stated
            return expression
        if token == "(":
            return self._let(depth) if self._skip("let") else self._call(depth, position)
        if token in self._scope:
            self._unused.discard(self._scope[token])
            return self._scope[token]
        return self._made(_atom(token, position))

    def _call(self, depth: int, position: int) -> Expression:
        type_args: tuple[Type, ...] = ()
        if self._skip("^"):
            self._expect("(")
            type_args = self._types(depth)
        call = Call(self._symbol("the name of a function"), [], type_args, position=position)
        while not self._skip(")"):
            if self._tokens and self._tokens[-1][0].startswith(":"):
                call.keywords[len(call.args)] = self._next()[0][1:]
            call.args.append(self._expression(depth + 1))
        return self._made(call)

    def _let(self, depth: int) -> Expression:
        outer, bound = dict(self._scope), []
        self._expect("(")
        while not self._skip(")"):
            name = self._symbol("the name of a variable")
            self._scope[name] = value = self._expression(depth + 1)
            self._unused.add(value)
            bound.append(value)
        body = self._expression(depth + 1)
        self._expect(")")
        self._scope = outer
        for value in reversed(bound):
            if value in self._unused:  # it must still be computed
                body = self._made(Call("do", [value, body], position=value.position))
        return body

    def _made(self, expression: Expression) -> Expression:
        args = expression.args if isinstance(expression, Call) else []
        height = 1 + max((self._extents[arg][0] for arg in args), default=0)
        size = 1 + sum(self._extents[arg][1] for arg in args)
        self._extents[expression] = height, size
        if height > MAX_DEPTH:
            raise LispressError(f"a program is at most {MAX_DEPTH} deep", expression.position)
        if max(size, len(self._extents)) > MAX_EXPRESSIONS:
            reason = f"a program has at most {MAX_EXPRESSIONS} expressions"
            raise LispressError(reason, expression.position)
        return expression


def _atom(token: str, position: int) -> Expression:
    if token.startswith('"'):
        try:
            text: str = json.loads(token, strict=False)
            text.encode()  # half of a surrogate pair could never be stored
        except ValueError:
            raise LispressError("a string is not closed, or badly escaped", position) from None
        return Literal(text, position=position)
    if token in ("true", "false"):
        return Literal(token == "true", position=position)
    if LONG.fullmatch(token) or NUMBER.fullmatch(token):
        number = float(token.removesuffix("L"))
        if not math.isfinite(number) or abs(number) >= 10**MAX_DIGITS:
            raise LispressError(f"a number has at most {MAX_DIGITS} digits", position)
        return Literal(int(number) if token.endswith("L") else number, position=position)
    if token[0] in ")#:":
        raise LispressError(f"unexpected {token[0]}", position)
    if VARIABLE.fullmatch(token):
        raise LispressError(f"{token} is not bound by a let", position)
    return Call(token, position=position)
