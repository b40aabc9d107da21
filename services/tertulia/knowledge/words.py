"""When two wordings are the same: labels, keys, and the sound of a name."""

import re
import string
import unicodedata
from collections.abc import Iterator
from functools import lru_cache


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


CACHED = 8192
ARTICLES = frozenset({"a", "an", "the", "some", "any"})
PREPOSITIONS = word_set(
    "about above at behind by for from in inside into near of on out over to under up with"
)
NUMBERS = "none one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
# Names that are far more often ordinary words.
EVERYDAY_NAMES = word_set("art bill faith grace hope joy mark may pat ray rob rose sue will")
SPELLINGS = {"favourite": "favorite", "colour": "color", "neighbour": "neighbor", "gray": "grey"}
PLURALS = {"children": "child", "people": "person", "men": "man", "women": "woman", "wives": "wife"}
TIME = re.compile(
    r"(?i)^\d{4}$|\d ?[ap]m\b|\d:\d|\b(january|february|march|april|may|june|july|august|september"
    r"|october|november|december|(mon|tues|wednes|thurs|fri|satur|sun|to|yester)days?|tomorrow"
    r"|(to)?nights?|mornings?|afternoons?|evenings?|noon|week(end)?s?|months?|years?|o.clock"
    r"|summer|winter|autumn)\b"
)
DEATH = re.compile(r"(die|pass-away)\b")  # as a relation
# Spellings of one sound, in the order in which they are applied. Vowels stay apart, unlike in
# Soundex or Metaphone, which would make one person of Mira, Mary and Mario.
SOUNDS = [
    (re.compile(spelling), sound)
    for spelling, sound in [
        ("ph", "f"),
        ("ch(?=[rl])|ck|q|c(?![eiyh])", "k"),
        ("c(?=[eiy])|z", "s"),
        ("x", "ks"),
        ("(?<=[^cs])h", ""),
        ("ee|ea|ie$|ey$|y", "i"),
        ("oo|ou", "u"),
        (r"(?<=([^aeiou]))\1e$", ""),
        (r"(.)\1", r"\1"),
    ]
]


def words(text: str) -> list[str]:
    """In lower case, without punctuation. Text that has nothing else keeps its symbols."""
    if text.isascii():
        return re.findall("[a-z0-9]+", text.lower()) or text.split()
    text = unicodedata.normalize("NFKC", text).casefold()
    spaced = "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in text)
    return spaced.split() or text.split()


def fold(text: str) -> str:
    """A label, as Leolani writes them: "Green tea!" is "green-tea"."""
    return "-".join(words(text))


def singular(word: str) -> str:
    if word in PLURALS:
        return PLURALS[word]
    if len(word) < 4 or not word.endswith("s") or word.endswith(("ss", "us", "is")):
        return word
    if word.endswith("ies") and word not in ("cookies", "movies", "pies", "ties", "aunties"):
        return word[:-3] + "y"
    return (
        word[:-2] if word.endswith(("ches", "shes", "sses", "xes", "atoes", "goes")) else word[:-1]
    )


@lru_cache(CACHED)
def key(text: str) -> str:
    """The same for "the Cafés" and "a cafe"."""
    found = words(_unaccented(text))
    kept = [word for word in found if word not in ARTICLES] or found
    return " ".join(SPELLINGS.get(word, word) for word in map(singular, kept))


def head_noun(text: str) -> str:
    """The last word of its key: "cat", for "the black cats"."""
    return key(text).rpartition(" ")[2]


def is_plural(noun: str) -> bool:
    return any(singular(word) != word for word in words(noun)[-1:])


def occurrences(phrase: str, text: str) -> Iterator[range]:
    """Where a text has these whole words, in any letter case."""
    lower, phrase, at = text.replace("İ", "I").lower(), phrase.lower(), -1  # keeps its length
    while phrase and (at := lower.find(phrase, at + 1)) >= 0:
        end = at + len(phrase)
        if not (lower[max(0, at - 1) : at].isalnum() or lower[end : end + 1].isalnum()):
            yield range(at, end)


def is_time(text: str) -> bool:
    return bool(TIME.search(text))


@lru_cache(CACHED)
def sound(name: str) -> str:
    """The same for first names that a recogniser cannot tell apart, such as Mira and Meera."""
    first = "".join(words(_unaccented(name))[:1])
    for spelling, replacement in SOUNDS:
        first = spelling.sub(replacement, first)
    return first


def _unaccented(text: str) -> str:
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))


def capitalised(name: str) -> str:
    """A recogniser may give no capitals. A name that has any, or a digit, is left as it is."""
    if not name.islower() or any(map(str.isdigit, name)):
        return name
    article, rest = ("the ", name[4:]) if name.startswith("the ") else ("", name)
    return article + string.capwords(rest)
