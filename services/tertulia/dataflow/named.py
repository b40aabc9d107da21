"""People and places by name alone, as capabilities that know nothing of each other share them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Someone:
    name: str
    # Empty unless they are one of the site's people.
    person_id: str = ""


@dataclass(frozen=True)
class Somewhere:
    name: str
