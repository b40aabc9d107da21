"""Amounts with their units."""

from dataclasses import dataclass, replace
from functools import cache, total_ordering
from importlib.resources import files
from typing import Self

from tertulia.dataflow import NoMatch

# How many of the metric unit one of each is, and what its zero is in that unit.
SCALES = {
    "degrees Fahrenheit": (5 / 9, -160 / 9),
    "miles an hour": (1.609344, 0.0),
    "inches": (25.4, 0.0),
    "centimeters": (10.0, 0.0),
}
IMPERIAL = {
    "degrees Celsius": "degrees Fahrenheit",
    "kilometers an hour": "miles an hour",
    "millimeters": "inches",
    "centimeters": "inches",
}
DECIMALS = {"inches": 2, "millimeters": 1, "centimeters": 1}


@total_ordering
@dataclass(frozen=True, eq=False)
class Measure:
    value: float | None  # None if the forecast does not say
    unit: str

    def to(self, unit: str) -> Self:
        """Rounded as it is said, so that a comparison agrees with what is heard."""
        if self.value is None:
            return replace(self, unit=unit)
        (size, zero), (new_size, new_zero) = (SCALES.get(u, (1, 0)) for u in (self.unit, unit))
        value = round((self.value * size + zero - new_zero) / new_size, DECIMALS.get(unit, 0))
        return replace(self, value=value + 0.0, unit=unit)  # never minus zero

    def _against(self, other: Measure) -> tuple[float, float]:
        ours, theirs = self.to(other.unit).value, other.value
        if ours is None or theirs is None:
            raise NoMatch("The forecast doesn't say. Is there another day I can check?")
        return ours, theirs

    def __lt__(self, other: Measure) -> bool:
        ours, theirs = self._against(other)
        return ours < theirs

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self.to(other.unit).value == other.value


class Temperature(Measure):
    pass


class Velocity(Measure):
    pass


class Length(Measure):
    pass


class Pressure(Measure):
    pass


class Dimensionless(Measure):
    pass


@cache
def imperial_zones() -> frozenset[str]:
    rows = (
        line.split("\t")
        for line in files("tzdata").joinpath("zoneinfo/zone.tab").read_text("utf-8").splitlines()
    )
    aliases = (
        f"US/{name}" for name in ("Eastern", "Central", "Mountain", "Pacific", "Alaska", "Hawaii")
    )
    return frozenset([*(row[2] for row in rows if row[0] in ("US", "PR")), *aliases])
