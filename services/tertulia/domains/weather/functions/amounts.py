"""How warm, how wet, how windy, and when."""

from dataclasses import dataclass
from datetime import datetime
from enum import Enum, auto
from typing import Any, NamedTuple

from tertulia.dataflow import Context, Node, NoMatch, Wordings, constants, function, reply
from tertulia.domains.time.wording import say_moment, say_time
from tertulia.domains.weather.functions.queries import (
    local_unit,
    not_known,
    setting,
    spoken,
    tense,
    told,
)
from tertulia.domains.weather.measures import (
    Dimensionless,
    Length,
    Measure,
    Pressure,
    Temperature,
    Velocity,
)
from tertulia.domains.weather.table import WeatherTable


class WeatherQuantifier(Enum):
    SUMMARIZE = auto()
    MIN = auto()
    MAX = auto()
    AVERAGE = auto()
    SUM = auto()


@dataclass(frozen=True)
class Lambda[A, T]:
    """A property of the weather, by name."""

    name: str


class Property(NamedTuple):
    noun: str
    kind: type[Any]
    unit: str = ""
    summary: str = "mean"  # the field of its reading that sums it up


PROPERTIES = {
    "temperature": Property("temperature", Temperature, "degrees Celsius", "high"),
    "apparentTemperature": Property(
        "feels-like temperature", Temperature, "degrees Celsius", "high"
    ),
    "humidity": Property("humidity", Dimensionless, "percent"),
    "cloudCover": Property("cloud cover", Dimensionless, "percent"),
    "rainPrecipProbability": Property("chance of rain", Dimensionless, "percent", "high"),
    "snowPrecipProbability": Property("chance of snow", Dimensionless, "percent", "high"),
    "rainPrecipIntensity": Property("rainfall", Length, "millimeters", "total"),
    "snowPrecipIntensity": Property("snowfall", Length, "centimeters", "total"),
    "windSpeed": Property("wind speed", Velocity, "kilometers an hour"),
    "pressure": Property("air pressure", Pressure, "hectopascals"),
    "uvIndex": Property("UV index", float, summary="high"),
    "sunriseTime": Property("sunrise", datetime),
    "sunsetTime": Property("sunset", datetime),
}
FIELDS = {
    WeatherQuantifier.MIN: "low",
    WeatherQuantifier.MAX: "high",
    WeatherQuantifier.AVERAGE: "mean",
}
ADJECTIVES = {"low": "lowest ", "high": "highest ", "mean": "average ", "total": "total "}


def _offer(name: str, result: Any) -> None:
    def read() -> Any:
        return Lambda(name)

    read.__annotations__["return"] = Lambda[WeatherTable, result]
    function(name)(read)


constants(WeatherQuantifier)
for _name, _property in PROPERTIES.items():
    _offer(_name, _property.kind)


@function
def WeatherAggregate[T](
    context: Context,
    quantifier: WeatherQuantifier,
    property: Lambda[WeatherTable, T],
    table: WeatherTable,
) -> T:
    about, reading = PROPERTIES[property.name], table.readings.get(property.name)
    value: Any = getattr(reading, FIELDS.get(quantifier, about.summary), None)
    if about.kind is datetime:
        value = getattr(table, about.noun)
    elif about.unit:
        value = about.kind(value, about.unit).to(local_unit(context, about.unit))
    elif value is not None:
        value = float(round(value))
    return value  # type: ignore[no-any-return]


@function
def WhenProperty[T](
    context: Context,
    property: Lambda[WeatherTable, T],
    quantifier: WeatherQuantifier,
    wt: WeatherTable,
) -> list[datetime]:
    if PROPERTIES[property.name].kind is datetime:
        moment = getattr(wt, PROPERTIES[property.name].noun)
    else:
        field = "lowest_at" if quantifier == WeatherQuantifier.MIN else "highest_at"
        moment = getattr(wt.readings.get(property.name), field, None)
    if moment is None:
        raise NoMatch(f"{not_known(context, wt)} Is there another day I can check?")
    return [moment]


@function
def toFahrenheit(temperature: float) -> Temperature:
    return Temperature(temperature, "degrees Fahrenheit")


@function
def toCelsius(temperature: float) -> Temperature:
    return Temperature(temperature, "degrees Celsius")


@function
def NumberInDefaultTempUnits(context: Context, number: float) -> Temperature:
    return Temperature(number, local_unit(context, "degrees Celsius"))


@function
def inCelsius(temperature: Temperature) -> Temperature:
    return temperature.to("degrees Celsius")


@function
def inFahrenheit(temperature: Temperature) -> Temperature:
    return temperature.to("degrees Fahrenheit")


@function
def inKilometersPerHour(speed: Velocity) -> Velocity:
    return speed.to("kilometers an hour")


@function
def inInches(length: Length) -> Length:
    return length.to("inches")


@reply("inCelsius", "inFahrenheit")
def tell_converted(context: Context, node: Node) -> Wordings:
    if node.value.value is None:
        return "I don't know that temperature."
    words, scale = context.say(node.value), node.function.removeprefix("in")
    return f"That's {words.removesuffix(f' {scale}')} {scale}."


@reply("WeatherAggregate")
def tell_amount(context: Context, node: Node) -> Wordings:
    quantifier, chosen, table = (each.value for each in node.inputs)
    about, value = PROPERTIES[chosen.name], node.value
    if getattr(value, "value", value) is None:
        return not_known(context, table)
    if isinstance(value, datetime):
        verb = "was" if value < context.now else "is"
        where = setting(table).replace("right now", "today")
        at = say_time(value.time()) + _clock(context, value)
        return told(context, table, f"{about.noun.capitalize()} {verb} at {at} {where}.")
    reading, field = table.readings[chosen.name], FIELDS.get(quantifier, about.summary)
    plain = reading.low == reading.high or (about.noun.startswith("chance") and field == "high")
    words = context.say(value)
    if about.kind is Temperature and quantifier == WeatherQuantifier.SUMMARIZE:
        context.offer(value)
        low = spoken(context, Temperature(reading.low, about.unit))
        plain, words = True, words if low == words else f"{low.rpartition(' ')[0]} to {words}"
    noun = about.noun if plain else ADJECTIVES[field] + about.noun
    verb = tense(context, table, "was", "is", "is" if noun.startswith("chance") else "will be")
    return told(context, table, f"The {noun} {verb} {words} {setting(table)}.")


@reply("WhenProperty")
def tell_when(context: Context, node: Node) -> Wordings:
    chosen, quantifier, table = (each.value for each in node.inputs)
    about, (moment,) = PROPERTIES[chosen.name], node.value
    context.offer(moment)
    when = say_moment(moment, context.now.date()) + _clock(context, moment)
    verb = "was" if moment < context.now else "will be"
    extreme = "lowest " if quantifier == WeatherQuantifier.MIN else "highest "
    when = when if about.kind is datetime else extreme + when
    return told(context, table, f"The {about.noun} in {table.place.name} {verb} {when}.")


@reply(">", "<", ">=", "<=", "==")
def tell_comparison(context: Context, node: Node) -> Wordings | None:
    amounts = [each for each in node.inputs if each.function == "WeatherAggregate"]
    if not amounts or not isinstance(amounts[0].value, Measure):
        return None
    reasons = [str(tell_amount(context, each)) for each in amounts]
    return " ".join(["Yes." if node.value else "No.", *reasons])


def _clock(context: Context, moment: datetime) -> str:
    return (
        "" if moment.utcoffset() == moment.astimezone(context.zone).utcoffset() else " local time"
    )
