"""The weather at one place over some stretch of time, summed up so that the graph stays small."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple
from zoneinfo import ZoneInfo

from tertulia.domains.places.values import Place
from tertulia.domains.time.spans import Span
from tertulia.domains.weather.forecast import HOUR, Forecast, Hour

WAKING_HOURS = range(7, 22)
# WMO weather codes.
STORM = range(95, 100)
FOG = (45, 48)
SNOW = (*range(71, 78), 85, 86)
RAIN = (*range(51, 68), 80, 81, 82, *STORM)


class Reading(NamedTuple):
    """In metric units. The times are the first hours with the lowest and the highest value."""

    low: float
    high: float
    mean: float
    total: float
    lowest_at: datetime
    highest_at: datetime


@dataclass(frozen=True)
class WeatherTable:
    place: Place
    when: str  # as it is said: "tomorrow", "for the hike"
    start: datetime
    end: datetime
    # By the names of the properties. What the forecast does not say is left out.
    readings: dict[str, Reading] = field(default_factory=dict)
    sky: str = ""
    thunder: bool | None = None
    # The first of each, on the place's own clock.
    sunrise: datetime | None = None
    sunset: datetime | None = None


def _snows(hour: Hour) -> bool:
    """The forecast has one chance for both rain and snow."""
    return bool(hour.snow) or hour.code in SNOW or (not hour.rain and hour.temperature <= 0)


def _chance(hour: Hour, applies: bool) -> float | None:
    return hour.chance if applies or hour.chance is None else 0


# A day's high and its rainfall are the whole day's.
THROUGHOUT: dict[str, Callable[[Hour], float | None]] = {
    "temperature": lambda hour: hour.temperature,
    "apparentTemperature": lambda hour: hour.apparent_temperature,
    "rainPrecipIntensity": lambda hour: hour.rain,
    "snowPrecipIntensity": lambda hour: hour.snow,
    "humidity": lambda hour: hour.humidity,
    "pressure": lambda hour: hour.pressure,
    "windSpeed": lambda hour: hour.wind_speed,
}
# Whether it will rain today is about what is left of the day.
AHEAD: dict[str, Callable[[Hour], float | None]] = {
    "rainPrecipProbability": lambda hour: _chance(hour, bool(hour.rain) or not _snows(hour)),
    "snowPrecipProbability": lambda hour: _chance(hour, _snows(hour)),
    "uvIndex": lambda hour: hour.uv_index,
}
# And what to wear is about the hours in which people are out.
OUTDOORS: dict[str, Callable[[Hour], float | None]] = {
    "cloudCover": lambda hour: hour.cloud_cover,
    "felt": lambda hour: hour.apparent_temperature,
}


def summarize(
    forecast: Forecast, place: Place, when: str, spans: Sequence[Span], now: datetime
) -> WeatherTable:
    zone = ZoneInfo(forecast.zone)
    hours = [hour for start, end in spans for hour in forecast.between(start, end)]
    if not hours:
        return WeatherTable(place, when, spans[0][0], spans[-1][1])
    ahead = [hour for hour in hours if hour.start + HOUR > now] or hours
    outdoors = ahead
    if len(hours) > len(WAKING_HOURS):
        outdoors = [h for h in ahead if h.start.astimezone(zone).hour in WAKING_HOURS] or ahead
    readings = {}
    for columns, rows in ((THROUGHOUT, hours), (AHEAD, ahead), (OUTDOORS, outdoors)):
        for name, read in columns.items():
            if known := [(value, h.start) for h in rows if (value := read(h)) is not None]:
                values, times = zip(*known, strict=True)
                low, high, total = min(values), max(values), sum(values)
                when_low, when_high = (times[values.index(x)].astimezone(zone) for x in (low, high))
                readings[name] = Reading(low, high, total / len(values), total, when_low, when_high)
    first_day = spans[0][0].astimezone(zone).date()
    sunrise, sunset = (
        next((t.astimezone(zone) for t in times if t.astimezone(zone).date() == first_day), None)
        for times in (forecast.sunrises, forecast.sunsets)
    )
    codes = [hour.code for hour in ahead if hour.code is not None]
    thunder = any(code in STORM for code in codes) if codes else None
    sky = _sky(outdoors, readings.get("cloudCover"))
    return WeatherTable(
        place, when, spans[0][0], spans[-1][1], readings, sky, thunder, sunrise, sunset
    )


def _sky(hours: Sequence[Hour], clouds: Reading | None) -> str:
    shares = (("stormy", STORM, 8), ("snowy", SNOW, 4), ("rainy", RAIN, 4), ("foggy", FOG, 2))
    for word, codes, one_in in shares:
        if sum(hour.code in codes for hour in hours) * one_in >= len(hours):
            return word
    if clouds is None:
        return ""
    return "clear" if clouds.mean < 30 else "partly cloudy" if clouds.mean < 70 else "cloudy"
