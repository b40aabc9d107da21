"""Open-Meteo, Nominatim and Overpass on loopback, with invented data in their documented shapes.

    with MockProviders() as mock:
        tables = {"providers": mock.settings}     # or os.environ.update(mock.environment)
        mock.weather = lambda time, latitude: {"rain": 2.0} if time.hour == 15 else {}

Unless told otherwise it is dry and clear, from 8 °C at 03:00 to 20 °C at 15:00 local time.
"""

import json
import re
import threading
import zlib
from datetime import UTC, date, datetime, time, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit
from zoneinfo import ZoneInfo

PATHS = {
    "forecast_url": "/v1/forecast",
    "geocoding_url": "/v1/search",
    "nominatim_url": "/search",
    "overpass_url": "/api/interpreter",
}
TOWN_FIELDS = ("name", "latitude", "longitude", "timezone", "admin1", "country", "population")
TOWNS = [
    ("Utrecht", 52.09, 5.12, "Europe/Amsterdam", "Utrecht", "The Netherlands", 360_000),
    ("Delft", 52.01, 4.36, "Europe/Amsterdam", "South Holland", "The Netherlands", 100_000),
    ("Paris", 48.85, 2.35, "Europe/Paris", "Île-de-France", "France", 2_100_000),
    ("Paris", 33.66, -95.56, "America/Chicago", "Texas", "United States", 25_000),
    ("Seattle", 47.61, -122.33, "America/Los_Angeles", "Washington", "United States", 740_000),
    ("Portland", 45.52, -122.68, "America/Los_Angeles", "Oregon", "United States", 650_000),
    ("Portland", 43.66, -70.26, "America/New_York", "Maine", "United States", 80_000),
    ("Tokyo", 35.69, 139.69, "Asia/Tokyo", "Tokyo", "Japan", 9_700_000),
]
# Name, latitude, longitude, house number, street, town, tags.
VENUES = [
    (
        *("Blue Heron", 52.091, 5.121, "12", "Canal Street", "Utrecht"),
        {"amenity": "restaurant", "cuisine": "thai", "takeaway": "yes", "outdoor_seating": "no"}
        | {"phone": "+31 30 555 0100", "website": "https://www.blueheron.example/"},
    ),
    ("Copper Pot", 52.095, 5.125, "3", "Mill Lane", "Utrecht", {"amenity": "restaurant"}),
    ("Bean There", 52.092, 5.119, "7", "Station Road", "Utrecht", {"amenity": "cafe"}),
    (
        *("Bean There", 52.099, 5.13, "40", "Park Avenue", "Utrecht"),
        {"amenity": "cafe", "contact:phone": "+31 30 555 0140"},
    ),
    (
        "Tile Museum",
        52.012,
        4.361,
        "1",
        "Market Square",
        "Delft",
        {"tourism": "museum", "charge": "12 EUR"},
    ),
]
FAIR = {
    "relative_humidity_2m": 60,
    "cloud_cover": 10,
    "wind_speed_10m": 12.0,
    "pressure_msl": 1015.0,
    "uv_index": 2.0,
    "weather_code": 0,
}
DRY = {"precipitation_probability": 0, "rain": 0.0, "showers": 0.0, "snowfall": 0.0}


class MockProviders:
    def __init__(self, knows_everywhere=False):
        """With `knows_everywhere`, any name is a place, as a replay of real dialogues needs."""
        self.knows_everywhere = knows_everywhere
        self.towns = [dict(zip(TOWN_FIELDS, town, strict=True)) for town in TOWNS]
        self.venues = list(VENUES)
        # What differs from fair weather in the hour that starts at a local time.
        self.weather = lambda time, latitude: {}
        # Set it to a function of the path to answer (status, body, headers) instead.
        self.fault = lambda path: None
        self.requests = []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.mock = self
        base = f"http://127.0.0.1:{self._server.server_port}"
        self.settings = {key: base + path for key, path in PATHS.items()} | {"throttle": False}
        self.environment = {
            f"TERTULIA_PROVIDERS__{key.upper()}": str(value) for key, value in self.settings.items()
        }

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *error):
        self._server.shutdown()
        self._server.server_close()

    def answer(self, path, query):
        answers = self._forecast, self._geocode, self._nominatim, self._overpass
        return dict(zip(PATHS.values(), answers, strict=True))[path](query)

    def _forecast(self, query):
        latitude, longitude = float(query["latitude"]), float(query["longitude"])
        town = min(
            self.towns,
            key=lambda t: abs(t["latitude"] - latitude) + abs(t["longitude"] - longitude),
        )
        zone = ZoneInfo(town["timezone"])
        first, last = (date.fromisoformat(query[key]) for key in ("start_date", "end_date"))
        days = [first + timedelta(days=n) for n in range((last - first).days + 1)]
        start = datetime.combine(first, time(), zone).astimezone(UTC)
        times = [start + timedelta(hours=n) for n in range(-1, 24 * len(days))]
        rows = []
        for local in (each.astimezone(zone) for each in times):
            degrees = 20.0 - min((local.hour - 15) % 24, (15 - local.hour) % 24)
            row = FAIR | DRY | {"temperature_2m": degrees, "apparent_temperature": degrees - 1}
            rows.append(row | self.weather(local, latitude))
        # Sums and chances are stamped with the end of their hour.
        hourly = {
            name: [row[name] for row in (rows[:-1] if name in DRY else rows[1:])]
            for name in query["hourly"].split(",")
        }
        daily = {
            name: [int(datetime.combine(day, at, zone).timestamp()) for day in days]
            for name, at in {"time": time(), "sunrise": time(7, 10), "sunset": time(18, 40)}.items()
        }
        hourly["time"] = [int(each.timestamp()) for each in times[1:]]
        return {"timezone": zone.key, "hourly": hourly, "daily": daily}

    def _geocode(self, query):
        name = query["name"].casefold()
        found = [t for t in self.towns if len(name) > 1 and t["name"].casefold().startswith(name)]
        return {"generationtime_ms": 0.5} | ({"results": found} if found else {})

    def _nominatim(self, query):
        west, south, east, north = map(float, query.get("viewbox", "-180,-90,180,90").split(","))
        wanted = set(re.findall(r"\w+", query["q"].casefold()))
        towns = [
            (t["name"], t["latitude"], t["longitude"], "", "", t["admin1"], {}) for t in self.towns
        ]
        found = [
            each
            for each in self.venues + towns
            if set(each[0].casefold().split()) & wanted
            and wanted <= set(" ".join([each[0], *each[3:6]]).casefold().split())
            and south <= each[1] <= north
            and west <= each[2] <= east
        ]
        if not found and self.knows_everywhere:
            number = str(zlib.crc32(query["q"].encode()) % 90 + 1)
            centre = (south + north) / 2, (west + east) / 2
            found = [(query["q"], *centre, number, *VENUES[0][4:])]
        return [
            {
                "name": name,
                "display_name": f"{name}, {town}",
                "lat": str(latitude),
                "lon": str(longitude),
                "category": next(iter(tags), "place"),
                "type": next(iter(tags.values()), "town"),
                "address": {"house_number": number, "road": road, "city": town}
                if road
                else {"state": town},
                "extratags": dict(list(tags.items())[1:]) or None,
            }
            for name, latitude, longitude, number, road, town, tags in found
        ]

    def _overpass(self, query):
        filters = re.findall(r'\["(\w+)"[=~]"([^"]*)"\]', query["data"])
        radius, *centre = map(float, re.search(r"around:(.*?)\)", query["data"])[1].split(","))
        elements = [
            {"type": "way", "center": {"lat": latitude, "lon": longitude}}
            | {"tags": tags | {"name": name, "addr:housenumber": number, "addr:street": road}}
            for name, latitude, longitude, number, road, _, tags in self.venues
            if all(re.search(value, tags.get(key, "")) for key, value in filters)
            and max(abs(latitude - centre[0]), abs(longitude - centre[1])) * 111_000 < radius
        ]
        if not elements and self.knows_everywhere:
            elements = [{"lat": centre[0], "lon": centre[1], "tags": {"name": "The Corner"}}]
        return {"version": 0.6, "elements": elements}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        mock, url = self.server.mock, urlsplit(self.path)
        query = dict(parse_qsl(url.query, keep_blank_values=True))
        mock.requests.append((url.path, query, self.headers["User-Agent"]))
        status, body, headers = mock.fault(url.path) or (200, mock.answer(url.path, query), {})
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(data), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *arguments):
        pass
