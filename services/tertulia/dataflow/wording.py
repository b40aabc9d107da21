"""Small pieces of English that every domain needs."""

from collections.abc import Iterable, Sequence

# One way to say something, or several for the ranker to pick from.
Wordings = str | Sequence[str]

ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth"


def alternatives(wordings: Wordings) -> tuple[str, ...]:
    return (wordings,) if isinstance(wordings, str) else tuple(wordings)


def listed(phrases: Iterable[str], conjunction: str = "and") -> str:
    """Such as "Ann, Bob and Mira"."""
    *most, last = list(phrases) or [""]
    return f"{', '.join(most)} {conjunction} {last}" if most else last


def counted(count: int, noun: str, plural: str = "") -> str:
    """Such as "no events", "one event" and "3 events"."""
    return f"one {noun}" if count == 1 else f"{count or 'no'} {plural or noun + 's'}"


def ordinal(number: int) -> str:
    """Such as "second" and "23rd"."""
    words = ORDINALS.split()
    if 1 <= number <= len(words):
        return words[number - 1]
    endings = {} if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}
    return f"{number}{endings.get(number % 10, 'th')}"
