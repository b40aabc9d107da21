"""Places as the dialogue holds them."""

import math
from dataclasses import dataclass

EARTH_RADIUS_KM = 6371


class LocationKeyphrase(str):
    """What someone called a place, before it is looked up."""


@dataclass(frozen=True)
class Point:
    latitude: float
    longitude: float

    def kilometres_to(self, other: Point) -> float:
        here, there = math.radians(self.latitude), math.radians(other.latitude)
        across = math.radians(other.longitude - self.longitude)
        chord = math.sin((there - here) / 2) ** 2
        chord += math.cos(here) * math.cos(there) * math.sin(across / 2) ** 2
        return 2 * EARTH_RADIUS_KM * math.asin(min(1, math.sqrt(chord)))


@dataclass(frozen=True)
class Place:
    name: str
    # None for a place that is known by name only, such as where the device stands.
    point: Point | None = None
    street: str = ""  # with the house number
    town: str = ""
    region: str = ""
    # The OpenStreetMap tags that questions are answered from.
    tags: tuple[tuple[str, str], ...] = ()

    def tag(self, *keys: str) -> str:
        """The first value of the first of these tags that it has."""
        tags = dict(self.tags)
        return next((tags[key].split(";")[0].strip() for key in keys if key in tags), "")
