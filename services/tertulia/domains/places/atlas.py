"""Finding places: towns through Open-Meteo, names through Nominatim, kinds through Overpass."""

import math
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from tertulia.domains.contacts.names import words
from tertulia.domains.places.kinds import KEPT_TAGS, overpass_filter
from tertulia.domains.places.values import Place, Point
from tertulia.domains.places.web import Down, Provider, Web
from tertulia.mesh.registry import Registry

DAY_SECONDS = 24 * 3600
MAX_PHRASE_CHARACTERS = 200
MAX_RESULTS = 10
NEAR_KM = 25
SAME_PLACE_KM = 0.1
KIND_RADII_METRES = (1500, 8000)
# The geocoder lists towns but not states, so a smaller match may be a namesake: Florida in Cuba.
SURE_POPULATION = 75_000
HOME_ADVANTAGE = 10


class Town(NamedTuple):
    place: Place
    population: int
    zone: str
    within: frozenset[tuple[str, ...]]  # its regions and its country
    postcodes: tuple[str, ...]


class Atlas:
    def __init__(self, registry: Registry) -> None:
        web = registry.get(Web)
        settings = web.settings
        self._key = {"apikey": settings.open_meteo_key} if settings.open_meteo_key else {}
        self._towns = Provider(web, settings.geocoding_url, _towns, gap=0.2, lifetime=DAY_SECONDS)
        self._names = Provider(web, settings.nominatim_url, _named, gap=1, lifetime=DAY_SECONDS)
        self._kinds = Provider(web, settings.overpass_url, _elements, gap=1, lifetime=DAY_SECONDS)

    def locate(self, phrase: str, zone: str, home: str = "") -> Place | None:
        """The one place that a phrase most likely means to someone in `home`."""
        phrase = _tidy(phrase)
        name, _, region = phrase.partition(",")
        towns = self._towns.get({"name": name, "count": 20, "language": "en", **self._key})
        towns = [
            t for t in towns if all(words(part) in t.within for part in region.split(",") if part)
        ]
        exact = [t for t in towns if words(t.place.name) == words(name) or name in t.postcodes]
        exact.sort(key=lambda t: -t.population * (HOME_ADVANTAGE if t.zone == zone else 1))
        if exact and (
            region or exact[0].population >= SURE_POPULATION or name in exact[0].postcodes
        ):
            best = exact[0].place
            rivalled = len(exact) > 1 and exact[1].population * HOME_ADVANTAGE > exact[0].population
            return (
                replace(best, name=f"{best.name}, {best.region}")
                if rivalled and best.region
                else best
            )
        try:
            near = self.locate(home, zone) if home and not exact else None
            found = self.search(phrase, zone, near.point if near else None)
        except Down:
            if not exact:
                raise
            found = []
        # What is left is the geocoder's guess at a misspelling.
        return next(iter([*found, *(town.place for town in exact or towns)]), None)

    def search(
        self, phrase: str, zone: str, near: Point | None, strictly: bool = False
    ) -> list[Place]:
        """Best first. "X in Y" looks around Y. A kind of place needs somewhere to be near."""
        phrase = _tidy(phrase)
        what, area = split_area(phrase)
        if area and (town := self.locate(area, zone)):
            near, strictly = town.point, True
        elif area:  # perhaps part of the name, as in "Hole in the Wall"
            what = phrase
        if kind := overpass_filter(what):
            return self._of_kind(kind, near) if near else []
        found = self._called(what, near) if near else []
        if not found and not strictly:
            found = self._called(what, None)
        return _distinct([each for each in found if words(each.name) == words(what)] or found)

    def _called(self, name: str, near: Point | None) -> list[Place]:
        query: dict[str, str | int | float] = {"q": name, "format": "jsonv2", "limit": MAX_RESULTS}
        query |= {"addressdetails": 1, "extratags": 1, "accept-language": "en"}
        if near:
            tall = NEAR_KM / 111
            wide = tall / max(math.cos(math.radians(near.latitude)), 0.05)
            west, east = max(near.longitude - wide, -180), min(near.longitude + wide, 180)
            south, north = max(near.latitude - tall, -90), min(near.latitude + tall, 90)
            query |= {"viewbox": f"{west:.2f},{south:.2f},{east:.2f},{north:.2f}", "bounded": 1}
        return self._names.get(query)

    def _of_kind(self, kind: str, near: Point) -> list[Place]:
        for radius in KIND_RADII_METRES:
            around = f"(around:{radius},{near.latitude:.3f},{near.longitude:.3f})"
            query = f'[out:json][timeout:10];nwr{kind}["name"]{around};out tags center 500;'
            if found := self._kinds.get({"data": query}):
                nearest = sorted(found, key=lambda each: near.kilometres_to(each.point or near))
                return _distinct(nearest[: 2 * MAX_RESULTS])[:MAX_RESULTS]
        return []


def split_area(phrase: str) -> tuple[str, str]:
    found = re.fullmatch(r"(?is)(.+) (?:in|near|around) (.+)", phrase)
    return (found[1], found[2]) if found else (phrase, "")


def _tidy(phrase: str) -> str:
    return " ".join(phrase[:MAX_PHRASE_CHARACTERS].split()).strip(" .?!")


def _distinct(places: list[Place]) -> list[Place]:
    """A venue is often mapped twice, as a point and as a building."""
    kept: list[Place] = []
    for place in places:
        points = (each.point for each in kept if each.name == place.name and each.point)
        if all(point.kilometres_to(place.point or point) > SAME_PLACE_KM for point in points):
            kept.append(place)
    return kept


def _towns(reply: Any) -> list[Town]:
    """Empty fields are left out of the reply, `results` too."""
    regions = ("admin1", "admin2", "country", "country_code")
    return [
        Town(
            Place(
                each["name"],
                Point(float(each["latitude"]), float(each["longitude"])),
                region=each.get("admin1") or each.get("country", ""),
            ),
            int(each.get("population", 0)),
            each.get("timezone", ""),
            frozenset(words(each[key]) for key in regions if key in each),
            tuple(each.get("postcodes", ())),
        )
        for each in reply.get("results", ())
    ]


def _named(reply: Any) -> list[Place]:
    places = []
    for each in reply:
        address = each.get("address") or {}
        tags = {each.get("category"): each.get("type"), **(each.get("extratags") or {})}
        town = next((address[k] for k in ("city", "town", "village", "hamlet") if k in address), "")
        street = _street(address.get("house_number"), address.get("road"))
        place = Place(
            each.get("name") or street or each["display_name"].split(",")[0],
            Point(float(each["lat"]), float(each["lon"])),
            street,
            town,
            address.get("state") or address.get("country", ""),
            _kept(tags),
        )
        places.append(place)
    return places


def _elements(reply: Any) -> list[Place]:
    if "error" in reply.get("remark", ""):  # a query that ran out of time still has status 200
        raise ValueError("the reply is incomplete")
    places = []
    for each in reply["elements"]:
        tags, centre = each["tags"], each.get("center", each)
        if "lat" in centre:
            point = Point(float(centre["lat"]), float(centre["lon"]))
            street = _street(tags.get("addr:housenumber"), tags.get("addr:street"))
            places.append(
                Place(tags["name"], point, street, tags.get("addr:city", ""), "", _kept(tags))
            )
    return places


def _street(number: str | None, road: str | None) -> str:
    return f"{number or ''} {road}".strip() if road else ""


def _kept(tags: Mapping[str, str]) -> tuple[tuple[str, str], ...]:
    return tuple(sorted((key, value) for key, value in tags.items() if key in KEPT_TAGS))
