"""Functions and rules register themselves here. A signature exists once, as annotations."""

import dataclasses
import importlib
import importlib.util
import inspect
import pkgutil
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Enum, IntEnum
from operator import attrgetter
from pathlib import Path
from types import NoneType
from typing import Any, TypeVar, get_args, get_type_hints, overload

from tertulia.dataflow import types
from tertulia.dataflow.constraints import Field
from tertulia.dataflow.lispress import Type
from tertulia.dataflow.types import camel_case, type_of
from tertulia.mesh.config import Section
from tertulia.mesh.registry import Registry
from tertulia_client.rpc import invalid

# The capabilities whose `functions` are loaded, besides each of the domains.
CAPABILITIES = ["dataflow", "knowledge", "vision", "identity"]


class DataflowSettings(Section):
    # The user's own: names of modules, or paths of Python files from the data folder.
    domains: list[str] = []  # noqa: RUF012


class Source(IntEnum):
    """Where `refer` looks after the dialogue, in order."""

    PRESENT = 1
    KNOWLEDGE = 2
    CONTACTS = 3


@dataclass(frozen=True, slots=True)
class Parameter:
    name: str
    type: Type
    optional: bool = False
    python_name: str = ""
    # Otherwise an argument that is None becomes a question.
    takes_unknown: bool = False


@dataclass(frozen=True, slots=True)
class Function:
    name: str
    parameters: dict[str, Parameter]
    result: Type
    call: Callable[..., Any]
    takes_context: bool = False
    # In the order in which a program's type arguments bind them. Each starts with an apostrophe.
    variables: tuple[str, ...] = ()

    def __str__(self) -> str:
        parameters = ", ".join(f"{p.name}: {p.type}" for p in self.parameters.values())
        return f"{self.name}({parameters}) -> {self.result}"


@dataclass(frozen=True, slots=True)
class Example:
    text: str
    program: str
    after: str


@dataclass(frozen=True, slots=True)
class _Declaration:
    module: str
    table: str
    key: object
    entry: Any
    order: int = 0


_declarations: list[_Declaration] = []


class Library:
    """All that a site's programs can call. `registry.get(Library)` opens no store and no model."""

    def __init__(self, registry: Registry | None = None) -> None:
        modules = ["tertulia"]
        _import_built_in()
        if registry:
            domains = registry.config.section("dataflow", DataflowSettings).domains
            modules += [_import_domain(name, registry.config.path(name)) for name in domains]
        prefixes = tuple(f"{module}." for module in modules)
        self.functions: dict[str, Function] = {}
        self.tables: dict[tuple[str, object], list[Any]] = defaultdict(list)
        for declared in sorted(_declarations, key=attrgetter("order")):
            if not f"{declared.module}.".startswith(prefixes):
                continue
            if declared.table != "function":
                self.tables[declared.table, declared.key].append(declared.entry)
            elif declared.order == 0 and declared.key in self.functions:
                raise invalid(f"{declared.module}: {declared.key} is already a function")
            else:
                self.functions.setdefault(declared.entry.name, declared.entry)

    @property
    def examples(self) -> list[Example]:
        return self.rules("example", None)

    def rules(self, table: str, *keys: object) -> list[Any]:
        return [rule for key in keys for rule in self.tables.get((table, key), ())]


def _import_built_in() -> None:
    domains = importlib.import_module("tertulia.domains")
    packages = [f"tertulia.{name}" for name in CAPABILITIES]
    for domain in pkgutil.iter_modules(domains.__path__, "tertulia.domains."):
        if domain.ispkg:
            packages.append(domain.name)
        else:
            importlib.import_module(domain.name)
    for package in packages:
        if importlib.util.find_spec(package) and importlib.util.find_spec(f"{package}.functions"):
            _import_with_children(f"{package}.functions")


def _import_with_children(name: str) -> None:
    module = importlib.import_module(name)
    for child in pkgutil.iter_modules(getattr(module, "__path__", []), f"{name}."):
        importlib.import_module(child.name)


def _import_domain(name: str, path: Path) -> str:
    module_name = f"tertulia_domain_{Path(name).stem}" if name.endswith(".py") else name
    try:
        if module_name == name:
            _import_with_children(name)
        elif module_name not in sys.modules:
            spec = importlib.util.spec_from_file_location(module_name, path)
            assert spec
            assert spec.loader
            sys.modules[module_name] = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(sys.modules[module_name])
    except Exception as error:
        sys.modules.pop(module_name, None)
        _declarations[:] = [known for known in _declarations if known.module != module_name]
        raise invalid(f"dataflow.domains: cannot load {name}: {error}") from None
    return module_name


def _add(module: str, made: Function, derived: bool = False) -> None:
    """A function that is written out wins over one derived from a class."""
    _declarations.append(_Declaration(module, "function", made.name, made, derived))


@overload
def function[F: Callable[..., Any]](name: str, /, *aliases: str) -> Callable[[F], F]: ...
@overload
def function[F: Callable[..., Any]](call: F, /) -> F: ...
def function[F: Callable[..., Any]](first: Any, /, *aliases: str) -> Any:
    """Offers a function to programs, under its own name or those given.

    A first parameter named `context` gets the turn's Context. One with a default is optional.
    """

    def register(call: F, names: Iterable[str]) -> F:
        hints = get_type_hints(call)
        declared = inspect.signature(call).parameters
        if missing := {*declared, "return"} - {*hints, "context"}:
            raise TypeError(f"{call.__name__} lacks an annotation for {min(missing)}")
        parameters = {
            camel_case(name): Parameter(
                camel_case(name),
                type_of(hints[name]),
                found.default is not found.empty,
                name,
                _takes_unknown(hints[name]),
            )
            for name, found in declared.items()
            if name != "context"
        }
        result = type_of(hints["return"])
        kinds = [*(parameter.type for parameter in parameters.values()), result]
        variables = tuple(dict.fromkeys(name for kind in kinds for name in types.variables(kind)))
        for name in names:
            made = Function(name, parameters, result, call, "context" in declared, variables)
            _add(call.__module__, made)
        return call

    if isinstance(first, str):
        return lambda call: register(call, [first, *aliases])
    return register(first, [first.__name__])


def _takes_unknown(hint: object) -> bool:
    return isinstance(hint, TypeVar) or hint in (Any, object) or NoneType in get_args(hint)


def record[C: type](kind: C) -> C:
    """Gives `T.field` and `T.field_?` for each field and property of a dataclass.

    When the agent has spoken of a T, its fields can be referred to.
    """
    hints = get_type_hints(kind)
    fields = {field.name: hints[field.name] for field in dataclasses.fields(kind)}
    for name, member in inspect.getmembers(kind, lambda member: isinstance(member, property)):
        fields[name] = get_type_hints(member.fget)["return"]
    for name, annotation in fields.items():
        if not name.startswith("_"):
            _add_field(kind.__module__, kind, camel_case(name), attrgetter(name), annotation)
    return kind


def getter[F: Callable[..., Any]](name: str) -> Callable[[F], F]:
    """Adds a field to the class of the function's one parameter, with `T.name` and `T.name_?`."""

    def register(read: F) -> F:
        owner, result = get_type_hints(read).values()
        _add_field(read.__module__, owner, name, read, result)
        return read

    return register


def _add_field(module: str, kind: type, name: str, read: Callable[..., Any], hint: Any) -> None:
    owner, value = type_of(kind), type_of(hint)
    types.getters.setdefault(kind, {})[name] = types.Getter(read, value)

    def add(suffix: str, given: Type, result: Type, call: Callable[..., Any]) -> None:
        parameters = {"obj": Parameter("obj", given, python_name="obj")}
        _add(module, Function(f"{owner}.{name}{suffix}", parameters, result, call), derived=True)

    add("", owner, value, lambda obj: read(obj))
    add(
        "_?",
        Type("Constraint", (value,)),
        Type("Constraint", (owner,)),
        lambda obj: Field(name, obj),
    )


def constants(kind: type[Enum], *, qualified: bool = True) -> None:
    """Offers each member: OUT_OF_OFFICE as `(ShowAsStatus.OutOfOffice)`, or else `(OutOfOffice)`.

    A name that is not all capitals, such as MLKDay, is kept as it is.
    """
    result = type_of(kind)
    for name, member in kind.__members__.items():
        name = name.title().replace("_", "") if name.isupper() else name
        name = f"{result}.{name}" if qualified else name
        _add(kind.__module__, Function(name, {}, result, lambda m=member: m), derived=True)


def _rule[F: Callable[..., Any]](
    table: str, keys: Iterable[object], order: int = 0
) -> Callable[[F], F]:
    def register(rule: F) -> F:
        for key in keys:
            _declarations.append(_Declaration(rule.__module__, table, key, rule, order))
        return rule

    return register


def reply[F: Callable[..., Any]](*subjects: str | type) -> Callable[[F], F]:
    """`rule(context, node) -> Wordings | None` tells a result, or passes with None.

    A subject is the name of the function that gave the result, which is tried first, or the class
    of the value, or of the Problem that the node raised.
    """
    return _rule("reply", subjects)


def phrase[F: Callable[..., Any]](*kinds: type) -> Callable[[F], F]:
    """`rule(context, value) -> str` words a value within a sentence, for `context.say`."""
    return _rule("phrase", kinds)


def merger[F: Callable[..., Any]](kind: object) -> Callable[[F], F]:
    """`rule(context, old, new) -> Constraint` takes the place of `merge` when a T is revised."""
    return _rule("merger", [type_of(kind)])


def resolver[F: Callable[..., Any]](
    kind: object, source: Source = Source.CONTACTS
) -> Callable[[F], F]:
    """`rule(context, constraint) -> Sequence[T]` finds what the dialogue has not mentioned.

    The first that finds any decides. If it finds several, the speaker is asked which.
    """
    return _rule("resolver", [type_of(kind)], source)


def phrase_resolver[F: Callable[..., Any]](
    kind: str, source: Source = Source.KNOWLEDGE
) -> Callable[[F], F]:
    """`rule(context, words) -> Sequence[str]` gives the names that "my sister" may stand for.

    `kind` is "person" or "place". Domains ask through `context.names_for`. The kind "detail" gives
    the value of "Ann's phone number", and "profile" what can be said of a name after it. For a
    question, "remark" gives a sentence that quotes what was said of it. For a thing, "sighting"
    gives the day on which it was last seen.
    """
    return _rule("phrase_resolver", [kind], source)


def conversion[F: Callable[..., Any]](convert: F) -> F:
    """`convert(context, value: A) -> B | None` lets `refer` take a mentioned A for a B."""
    *_, given, result = map(type_of, get_type_hints(convert).values())
    _declarations.append(_Declaration(convert.__module__, "conversion", result, (given, convert)))
    return convert


def when_chosen[F: Callable[..., Any]](kind: type) -> Callable[[F], F]:
    """`rule(context, value) -> Node` is what "the second one" asks for, after a list of these."""
    return _rule("when_chosen", [kind])


def undoer[F: Callable[..., Any]](source: Source) -> Callable[[F], F]:
    """`rule(context) -> Node | None` takes back the speaker's last act, or passes with None."""
    return _rule("undoer", [None], source)


def every_turn[F: Callable[..., Any]](note: F) -> F:
    """`note(context)` runs as any turn is committed, even one that a component answered."""
    return _rule("every_turn", [None])(note)


def example(text: str, program: str, *, after: str = "") -> None:
    """Shows the parser how a domain is asked for: anywhere, or only `after` a certain function."""
    module = sys._getframe(1).f_globals["__name__"]
    _declarations.append(_Declaration(module, "example", None, Example(text, program, after)))


def at_start[F: Callable[..., Any]](prepare: F) -> F:
    """`prepare(registry)` runs when the executor starts: open stores and warm up there."""
    return _rule("at_start", [None])(prepare)
