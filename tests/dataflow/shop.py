"""A small domain with every kind of question in it, to test the executor by itself."""

from dataclasses import dataclass

from tertulia.dataflow import (
    Choice,
    Constraint,
    Context,
    FollowUp,
    Someone,
    Stale,
    Unavailable,
    at_start,
    conversion,
    function,
    phrase,
    record,
    reply,
    resolver,
)
from tertulia.dataflow.functions.answers import answer
from tertulia.store.database import Database


@record
@dataclass(frozen=True)
class Ware:
    label: str
    colour: str
    price: int


@dataclass(frozen=True)
class Wrapping(FollowUp):
    ware: Ware

    def yes(self, context: Context) -> object:
        return context.tell(f"The {self.ware.label} will be wrapped.")

    def no(self, context: Context) -> object:
        return context.tell("No wrapping.")

    def answer(self, context: Context, value: str) -> object:
        return context.tell(f"Wrapped in {value}.")


class Stock:
    def __init__(self, registry):
        self.wares = [Ware("kettle", "red", 30), Ware("kettle", "blue", 25), Ware("mug", "red", 5)]
        self.down = False


@at_start
def prepare(registry):
    registry.get(Database).declare("orders", "CREATE TABLE orders (buyer TEXT, ware TEXT);")


@resolver(Ware)
@function
def Wares(context: Context, constraint: Constraint[Ware]) -> list[Ware]:
    stock = context.registry.get(Stock)
    if stock.down:
        raise Unavailable
    return [ware for ware in stock.wares if constraint.allows(ware)]


@function
def Suggest(context: Context, constraint: Constraint[Ware]) -> Ware:
    raise Choice(options=Wares(context, constraint), confirms=True)


@function
def Buy(context: Context, ware: Ware, note: str = "") -> Ware:
    context.confirm(ware)

    def order():
        row = context.speaker.name, f"{ware.colour} {ware.label} {note}".strip()
        context.registry.get(Database).sql.execute("INSERT INTO orders VALUES (?, ?)", row)
        if ware not in context.registry.get(Stock).wares:
            raise Stale

    context.write(order)
    return ware


@function
def OfferWrapping(context: Context, ware: Ware) -> None:
    context.ask("Shall I wrap it?", Wrapping(ware))


@function
def Just(context: Context, words: str) -> object:
    return answer(context, words, words)


@function
def Secret(context: Context, ware: Ware) -> Ware:
    context.keep_confidential()
    return ware


@function
def Mention(context: Context, name: str, person: str) -> None:
    context.offer(Someone(name, person))


@function
def Break() -> int:
    raise KeyError


@conversion
def favourite(context: Context, someone: Someone) -> Ware | None:
    return Ware(f"mug of {someone.name}", "white", 1)


@phrase(Ware)
def say_ware(context, ware):
    return f"the {ware.colour} {ware.label}"


@reply("Buy")
def bought(context, node):
    return f"I've ordered {context.say(node.value)}."
