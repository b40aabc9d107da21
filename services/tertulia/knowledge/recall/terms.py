"""The keywords of a text."""

import zlib

from Stemmer import Stemmer  # type: ignore[import-not-found]

from tertulia.knowledge.talk.english import IRREGULAR
from tertulia.knowledge.words import word_set, words

STOP_WORDS = word_set(
    "a about after again all also am an and any anything are as at be been before being both "
    "but by can could d did do does doing for from had has have having he her here hers him "
    "his how i if in into is it its just kind ll m me more most my no not of on once or other "
    "our out over re s said say she so some something such t tell than that the their them "
    "then there these they this those to told too type up us ve very was we were what when "
    "where which while who whom why will with would you your mention mentioned talk talked "
    "remember recall"
)
LEMMAS = {form: verb for verb, forms in IRREGULAR.items() for form in forms} | {"goes": "go"}


def keywords(text: str) -> list[str]:
    stemmer = Stemmer("english", 0)  # it has state, so threads cannot share one
    kept = [LEMMAS.get(word, word) for word in words(text) if word not in STOP_WORDS]
    return list(stemmer.stemWords(kept))


def terms(text: str) -> list[int]:
    """Keywords as numbers, which makes a search one comparison of arrays."""
    return [zlib.crc32(keyword.encode()) for keyword in keywords(text)]
