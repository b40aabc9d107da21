"""Yes or no, with the figure that decides it."""

import operator
from collections.abc import Callable
from typing import NamedTuple

from tertulia.dataflow import Context, Node, Wordings, function, reply
from tertulia.domains.weather.functions.amounts import PROPERTIES
from tertulia.domains.weather.functions.queries import not_known, setting, spoken, tense, told
from tertulia.domains.weather.measures import Temperature
from tertulia.domains.weather.table import WeatherTable


class Test(NamedTuple):
    reading: str
    field: str
    holds: Callable[[float, float], bool]
    limit: float  # metric
    label: str


RAIN_LIKELY = Test("rainPrecipProbability", "high", operator.ge, 50, "chance of rain")
RAIN_FELL = Test("rainPrecipIntensity", "total", operator.ge, 0.1, "rainfall")
SNOW_LIKELY = Test("snowPrecipProbability", "high", operator.ge, 50, "chance of snow")
SNOW_FELL = Test("snowPrecipIntensity", "total", operator.ge, 0.1, "snowfall")
# The first test that the forecast has a figure for decides.
TESTS = {
    "WillRain": (RAIN_LIKELY, RAIN_FELL),
    "IsRainy": (RAIN_LIKELY, RAIN_FELL),
    "WillSnow": (SNOW_LIKELY, SNOW_FELL),
    "IsSnowy": (SNOW_LIKELY, SNOW_FELL),
    "IsSunny": (Test("cloudCover", "mean", operator.lt, 40, "cloud cover"),),
    "IsCloudy": (Test("cloudCover", "mean", operator.ge, 40, "cloud cover"),),
    "IsHot": (Test("temperature", "high", operator.ge, 27, "high"),),
    "IsCold": (Test("temperature", "mean", operator.lt, 10, "average temperature"),),
    "IsWindy": (Test("windSpeed", "high", operator.ge, 29, "top wind speed"),),  # Beaufort 5
    "IsHighUV": (Test("uvIndex", "high", operator.ge, 3, "UV index"),),  # calls for sunscreen
}
JACKET_BELOW = 16  # °C, as it feels


def _deciding(context: Context, name: str, table: WeatherTable) -> tuple[Test, float] | None:
    tests = TESTS[name]
    if table.end <= context.now:  # what fell is known by now
        tests = tests[::-1]
    usable = (test for test in tests if test.reading in table.readings)
    return next(((t, getattr(table.readings[t.reading], t.field)) for t in usable), None)


def _verdict(context: Context, name: str, table: WeatherTable) -> bool | None:
    found = _deciding(context, name, table)
    return found[0].holds(found[1], found[0].limit) if found else None


@function(*TESTS)
def passes(context: Context, table: WeatherTable) -> bool | None:
    return _verdict(context, context.node.function, table)


@function
def IsStormy(table: WeatherTable) -> bool | None:
    return table.thunder


@function
def NeedsJacket(context: Context, table: WeatherTable) -> bool | None:
    felt = table.readings.get("felt") or table.readings.get("temperature")
    return felt and (felt.low < JACKET_BELOW or bool(_verdict(context, "WillRain", table)))


@reply(*TESTS)
def tell_verdict(context: Context, node: Node) -> Wordings:
    table = node.inputs[0].value
    if node.value is None:
        return not_known(context, table)
    answer = "Yes" if node.value else "No"
    return told(context, table, f"{answer}. {_reason(context, node.function, table)}")


def _reason(context: Context, name: str, table: WeatherTable) -> str:
    found = _deciding(context, name, table)
    assert found
    test, figure = found
    about = PROPERTIES[test.reading]
    if about.unit:
        words = spoken(context, about.kind(figure, about.unit))
    else:
        context.offer(round(figure))
        words = str(round(figure))
    label = about.noun if table.when == "right now" else test.label
    verb = tense(context, table, "was", "is", "is" if label.startswith("chance") else "will be")
    return f"The {label} {verb} {words} {setting(table)}."


@reply("IsStormy")
def tell_storms(context: Context, node: Node) -> Wordings:
    table = node.inputs[0].value
    if node.value is None:
        return not_known(context, table)
    there = tense(context, table, "there were {}", "there are {}", "the forecast has {}")
    storms = there.format("thunderstorms" if node.value else "no thunderstorms")
    return told(context, table, f"{'Yes' if node.value else 'No'}, {storms} {setting(table)}.")


@reply("NeedsJacket")
def tell_jacket(context: Context, node: Node) -> Wordings:
    table = node.inputs[0].value
    if node.value is None:
        return not_known(context, table)
    answer = "Yes, take a jacket." if node.value else "No, you won't need a jacket."
    if _verdict(context, "WillRain", table):
        return told(context, table, f"{answer} {_reason(context, 'WillRain', table)}")
    felt = table.readings.get("felt") or table.readings["temperature"]
    degrees = spoken(context, Temperature(felt.low, "degrees Celsius"))
    feels = tense(context, table, "It felt", "It feels", "It'll feel")
    coldest = " at its coldest" if felt.low < felt.high else ""
    return told(context, table, f"{answer} {feels} like {degrees}{coldest} {setting(table)}.")
