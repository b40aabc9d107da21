"""Open-Meteo's forecast, hour by hour, in its default units."""

from bisect import bisect_left, bisect_right
from datetime import UTC, date, datetime, timedelta
from operator import itemgetter
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from tertulia.domains.places.values import Point
from tertulia.domains.places.web import Provider, Rejected, Web
from tertulia.mesh.registry import Registry

DAYS_AHEAD = 15  # sixteen days, with today
DAYS_BACK = 90
LIFETIME_SECONDS = 15 * 60
HOUR = timedelta(hours=1)


class Hour(NamedTuple):
    """None is what the forecast does not say."""

    start: datetime
    temperature: float  # °C
    apparent_temperature: float | None
    humidity: float | None  # %
    cloud_cover: float | None  # %
    wind_speed: float | None  # km/h
    pressure: float | None  # hPa at sea level
    uv_index: float | None
    code: float | None  # WMO
    chance: float | None  # % of any precipitation
    snow: float | None  # cm
    rain: float | None  # mm


INSTANT = (
    "temperature_2m",
    "apparent_temperature",
    "relative_humidity_2m",
    "cloud_cover",
    "wind_speed_10m",
    "pressure_msl",
    "uv_index",
    "weather_code",
)
# These describe the hour before their timestamp.
PRECEDING = ("precipitation_probability", "snowfall", "rain", "showers")


class Forecast(NamedTuple):
    zone: str  # the place's own
    hours: list[Hour]
    sunrises: list[datetime]
    sunsets: list[datetime]

    def between(self, start: datetime, end: datetime) -> list[Hour]:
        """The hours that overlap a span."""
        first = bisect_right(self.hours, start.astimezone(UTC) - HOUR, key=itemgetter(0))
        return self.hours[first : bisect_left(self.hours, end, key=itemgetter(0))]


class Forecasts:
    def __init__(self, registry: Registry) -> None:
        web = registry.get(Web)
        key, url = web.settings.open_meteo_key, web.settings.forecast_url
        self._key = {"apikey": key} if key else {}
        self._provider = Provider(web, url, _read, gap=0.2, lifetime=LIFETIME_SECONDS)

    def at(self, point: Point, earliest: datetime, now: datetime) -> Forecast | None:
        """From `earliest` to as far as forecasts go, so that follow-up questions cost nothing."""
        today = now.astimezone(UTC).date()
        first: date = min(earliest.astimezone(UTC).date() + timedelta(days=1), today)
        query: dict[str, str | int | float] = {
            # A kilometre is as fine as the models are, and tells the provider less.
            "latitude": round(point.latitude, 2),
            "longitude": round(point.longitude, 2),
            "hourly": ",".join(INSTANT + PRECEDING),
            "daily": "sunrise,sunset",
            "timezone": "auto",
            "timeformat": "unixtime",
            "start_date": str(max(first - timedelta(days=2), today - timedelta(days=DAYS_BACK))),
            "end_date": str(today + timedelta(days=DAYS_AHEAD)),
        }
        try:
            return self._provider.get(query | self._key)
        except Rejected:  # dates out of its range, as when the conversation's clock is not today's
            return None


def _read(reply: Any) -> Forecast:
    hourly, daily = reply["hourly"], reply["daily"]
    instants = zip(*(hourly[name] for name in INSTANT), strict=True)
    following = zip(*([*hourly[name][1:], None] for name in PRECEDING), strict=True)
    hours = []
    for seconds, now, sums in zip(hourly["time"], instants, following, strict=True):
        values: list[Any] = [None if value is None else float(value) for value in (*now, *sums)]
        *known, rain, showers = values
        if known[0] is not None:  # some models end before the sixteenth day
            total = None if rain is None else rain + (showers or 0)
            hours.append(Hour._make([datetime.fromtimestamp(seconds, UTC), *known, total]))
    # In polar day and night the two are a whole day, or no time, apart.
    days = [
        (datetime.fromtimestamp(rise, UTC), datetime.fromtimestamp(fall, UTC))
        for rise, fall in zip(daily["sunrise"], daily["sunset"], strict=True)
        if rise and fall and 0 < fall - rise < 24 * 3600
    ]
    zone = ZoneInfo(reply["timezone"])
    return Forecast(zone.key, hours, [day[0] for day in days], [day[1] for day in days])
