"""Getting the weather for a place and a time, and telling it in a sentence or two."""

import re
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from typing import Literal
from zoneinfo import ZoneInfo

from tertulia.dataflow import (
    Anything,
    Compare,
    Constraint,
    Context,
    Field,
    Node,
    NoMatch,
    Wordings,
    conjuncts,
    function,
    phrase,
    reply,
    resolver,
)
from tertulia.domains.agenda.events import Event
from tertulia.domains.places.functions import At, FindPlace, asking, credited, pinned
from tertulia.domains.places.values import LocationKeyphrase, Point
from tertulia.domains.time.spans import TICK, bounds, spans
from tertulia.domains.time.values import Interval
from tertulia.domains.time.wording import say_days, say_span, say_when
from tertulia.domains.weather.forecast import DAYS_AHEAD, DAYS_BACK, Forecasts
from tertulia.domains.weather.measures import (
    IMPERIAL,
    Dimensionless,
    Measure,
    Temperature,
    imperial_zones,
)
from tertulia.domains.weather.table import WeatherTable, summarize
from tertulia.mesh.config import Section

DAY = timedelta(days=1)
WORTH_MENTIONING = 30  # percent
# Locations that say nothing of where on earth an event is.
INDOORS = re.compile(
    r"(?i)://|\b(room|office|desk|floor|lobby|cafeteria|kitchen|online|phone|zoom|teams|skype|webex"
    r"|google meet|tbd)\b"
)


class WeatherSettings(Section):
    # "auto" is imperial for a device in the United States.
    units: Literal["auto", "metric", "imperial"] = "auto"


def local_unit(context: Context, metric: str) -> str:
    units = context.registry.config.section("weather", WeatherSettings).units
    imperial = units == "imperial" or (units == "auto" and context.zone.key in imperial_zones())
    return IMPERIAL.get(metric, metric) if imperial else metric


@function
def WeatherQueryApi(
    context: Context, place: Constraint[Point], time: Constraint[datetime]
) -> WeatherTable:
    time = time if conjuncts(time) else Compare("=", context.now)
    low, high = bounds(time, context.zone)
    just_now = (
        low and high and high - low <= TICK and abs(low - context.now) < timedelta(minutes=10)
    )
    return _table(
        context, place, time, "right now" if just_now else say_when(time, context.now.date())
    )


@function
def WeatherForEvent(
    context: Context, event: Event, place: Constraint[Point] | None = None
) -> WeatherTable:
    """At its location if that is on the map, and else here. The reply says which."""
    if place is None and event.location and not INDOORS.search(event.location):
        try:
            place = At(FindPlace(context, LocationKeyphrase(event.location)))
        except NoMatch:
            place = None
    start, end = (each.astimezone(context.zone) for each in (event.start, event.end))
    today = context.now.date()
    when = (
        say_days(start.date(), (end - TICK).date(), today)
        if event.all_day
        else say_span(start, end, today)
    )
    time = Interval(start, max(end, start + TICK))
    return _table(context, place or Anything(), time, f"for {event.subject or 'that'} {when}")


@resolver(WeatherTable)
def here_today(context: Context, constraint: Constraint[WeatherTable]) -> list[WeatherTable]:
    """For "how about the wind?", when no forecast has been asked for."""
    return [WeatherQueryApi(context, Anything(), Field("date", Compare("=", context.now.date())))]


def _table(
    context: Context, where: Constraint[Point], time: Constraint[datetime], when: str
) -> WeatherTable:
    now = context.now
    place, point = pinned(context, where)
    low, high = bounds(time, context.zone)
    unknown = WeatherTable(place, when, low or now, high or low or now)
    earliest, latest = now - DAYS_BACK * DAY, now + (DAYS_AHEAD + 1) * DAY
    if unknown.start >= latest or unknown.end <= earliest:
        return unknown
    # Of a stretch that began before today, such as this week, it is the rest that is meant.
    today = now.replace(hour=0, minute=0, second=0, microsecond=0)
    start = max(low, earliest if high and high <= now else today) if low else now
    with asking("weather"):
        forecast = context.registry.get(Forecasts).at(point, start, now)
    if not (forecast and forecast.hours):
        return unknown
    # Days and times of day are the place's own, which may be up to a day from ours.
    zone = ZoneInfo(forecast.zone)
    start = start - DAY if low == start else start
    end = forecast.hours[-1].start + timedelta(hours=1)
    found = list(spans(time, start.astimezone(UTC), end, zone))
    if not high:  # "in the afternoon" is the next one
        gaps = (n for n, (one, other) in enumerate(pairwise(found), 1) if other[0] != one[1])
        found = found[: next(gaps, len(found))]
    if not found:
        return unknown
    if (high and high > end + DAY) or (low and low < start - 7 * DAY):  # it covers only a part
        first, last = (t.astimezone(zone).date() for t in (found[0][0], found[-1][1] - TICK))
        when = say_days(first, last, now.date())
    return summarize(forecast, place, when, found, now)


def setting(table: WeatherTable) -> str:
    """Such as "in Utrecht tomorrow"."""
    return f"{'at' if table.place.street else 'in'} {table.place.name} {table.when}".strip()


def tense(context: Context, table: WeatherTable, past: str, present: str, future: str) -> str:
    if table.when == "right now":
        return present
    return past if table.end <= context.now else future


def told(context: Context, table: WeatherTable, text: str) -> str:
    context.offer(table)
    return credited(context, text, "Open-Meteo")


def not_known(context: Context, table: WeatherTable) -> str:
    if table.readings:
        return f"The forecast doesn't say that {setting(table)}."
    if table.start > context.now:
        return f"I don't know the weather {setting(table)} yet. The forecast doesn't go that far."
    return f"I don't know the weather {setting(table)}."


def spoken(context: Context, measure: Measure) -> str:
    """In the local unit. What is said can then be referred to."""
    measure = measure.to(local_unit(context, measure.unit))
    context.offer(measure)
    return context.say(measure)


@phrase(Measure)
def say_measure(context: Context, measure: Measure) -> str:
    if measure.value is None:
        return "unknown"
    usual = measure.unit == local_unit(context, "degrees Celsius")
    unit = "degrees" if usual else measure.unit
    if abs(measure.value) == 1:
        unit = re.sub(r"(?<=ch)es\b|s\b", "", unit, count=1)
    return f"{'minus ' if measure.value < 0 else ''}{abs(measure.value):g} {unit}"


@reply(WeatherTable)
def tell_weather(context: Context, node: Node) -> Wordings:
    table: WeatherTable = node.value
    if not table.readings:
        return not_known(context, table)
    chances = []
    for kind in ("rain", "snow"):
        chance = table.readings.get(f"{kind}PrecipProbability")
        if chance and chance.high >= WORTH_MENTIONING and table.end > context.now:
            percent = spoken(context, Dimensionless(chance.high, "percent"))
            chances.append(f"The chance of {kind} is {percent}.")
    reading, verb = (
        table.readings["temperature"],
        tense(context, table, "It was", "It's", "It'll be"),
    )
    high, low = (
        spoken(context, Temperature(t, "degrees Celsius")) for t in (reading.high, reading.low)
    )
    sky = f"{table.sky} and " if table.sky else ""
    if low == high:
        text = f"{verb} {sky}{high} {setting(table)}."
    elif table.sky and table.end - table.start > DAY / 2:
        text = f"{verb} {table.sky} {setting(table)}, with a high of {high} and a low of {low}."
    else:
        text = f"{verb} {sky}{low.rpartition(' ')[0]} to {high} {setting(table)}."
    return told(context, table, " ".join([text, *chances]))
