"""Features of a turn's words, as slots in the weights of two linear models."""

import re
from collections.abc import Iterable
from zlib import crc32

SLOTS = 2**17


def words(text: str) -> list[str]:
    """Without case or punctuation, which Whisper adds to unfinished sentences as well."""
    return re.findall(r"\w+(?:'\w+)?", re.sub(r"\d+", "0", text.lower().replace("’", "'")))


def closing(said: list[str]) -> list[int]:
    """For whether the words can end here."""
    fourth, third, second, last = ["", "", "", "", *said][-4:]
    first, next_, *_ = [*said, "", ""]
    length = len(said) if len(said) < 8 else min(6 + len(said) // 4, 12)
    singles = length, last, last[-2:], last[-3:], second, third
    pairs = (second, last), (third, second), (fourth, third), (last, min(length, 4))
    with_start = (first, length), (first, last), (first, next_, min(length, 7))
    return _slots([*singles, *pairs, (third, second, last), *with_start])


def opening(said: list[str]) -> list[int]:
    """For whether they ask for something. People stop after a request, and go on with a story."""
    return _slots([*(said[:count] for count in range(4)), said[1:2], said[1:3]])


def _slots(features: Iterable[object]) -> list[int]:
    return [crc32(f"{kind} {each}".encode()) % SLOTS for kind, each in enumerate(features)]
