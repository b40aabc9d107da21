"""How well a name as heard fits a name as written."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from enum import IntEnum
from functools import cached_property, lru_cache

import jellyfish
from rapidfuzz import process
from rapidfuzz.distance import OSA

TITLES = frozenset({"mr", "mrs", "ms", "miss", "dr", "doctor", "prof", "professor", "sir"})
# Each group is a given name and what it is shortened to.
SHORT_FORMS = """
    abigail abby abbie; alexander alex sasha; alexandra alex lexi sasha; amanda mandy; andrew andy
    drew; anthony tony; barbara barb; benjamin ben benny; catherine cathy kate katie; charles
    charlie chuck; christina chris tina; christine chris; christopher chris; cynthia cindy; daniel
    dan danny; david dave; deborah deb debbie; donald don; douglas doug; edward ed eddie ted;
    elizabeth liz lizzie beth betty eliza; frederick fred; gabriel gabe; gregory greg; henry hank
    harry; jacob jake; james jim jimmy jamie; jeffrey jeff; jennifer jen jenny; jessica jess jessie;
    john johnny jack; jonathan jon; joseph joe joey; joshua josh; katherine kathy kate katie kat;
    kenneth ken kenny; kimberly kim; lawrence larry; margaret maggie meg peggy; matthew matt; megan
    meg; michael mike mikey mick; nathan nate; nicholas nick; pamela pam; patricia pat patty trish;
    patrick pat; peter pete; philip phil; raymond ray; rebecca becky becca; richard rick rich dick;
    robert rob bob bobby robbie; ronald ron; samantha sam; samuel sam; stephanie steph; stephen
    steve; steven steve; susan sue susie; theodore theo ted; thomas tom tommy; timothy tim;
    victoria vicky tori; william will bill billy liam; zachary zach zack
"""
OTHER_FORMS: dict[str, set[str]] = defaultdict(set)
for _full, *_short in map(str.split, SHORT_FORMS.split(";")):
    OTHER_FORMS[_full].update(_short)
    for _each in _short:
        OTHER_FORMS[_each].add(_full)


class Fit(IntEnum):
    """Closest first."""

    SPELLED = 0
    SHORTENED = 1
    SOUNDED = 2
    NONE = 3


@lru_cache(maxsize=16384)
def words(name: str) -> tuple[str, ...]:
    """Without case, accents, titles or a possessive. Of an address, only the mailbox counts."""
    plain = unicodedata.normalize("NFKD", name.partition("@")[0].casefold())
    plain = re.sub(r"['’]s\b|['’\u0300-\u036f]", "", plain)
    found = re.findall(r"[^\W_]+", plain)
    return tuple([word for word in found if word not in TITLES] or found)


@lru_cache(maxsize=16384)
def fit(heard: str, name: str, nickname: str = "") -> Fit:
    """Each word that was heard must be some word of the name."""
    wanted, given = words(heard), words(name) + words(nickname)
    if not wanted or not given:
        return Fit.NONE
    by_word = max(min(_word_fit(word, other) for other in given) for word in wanted)
    if by_word == Fit.NONE and "".join(wanted) in _run_together(words(name)):
        return Fit.SOUNDED  # "Mary Ann" for Maryann, and the other way round
    return by_word


def _word_fit(heard: str, word: str) -> Fit:
    if heard == word:
        return Fit.SPELLED
    if word in OTHER_FORMS.get(heard, ()) or (len(heard) == 1 and word.startswith(heard)):
        return Fit.SHORTENED
    if _sound(heard) and _sound(heard) == _sound(word):
        # Metaphone drops vowels, which are all that tells Tim from Tom.
        vowels = {_first_vowel(heard), _first_vowel(word)}
        if len(vowels) == 1 or (vowels == {"a", "e"} and min(len(heard), len(word)) > 3):
            return Fit.SOUNDED
    long = min(len(heard), len(word)) >= 6
    return Fit.SOUNDED if long and OSA.distance(heard, word) <= 1 else Fit.NONE


@lru_cache(maxsize=16384)
def _sound(word: str) -> str:
    for spelling, sound in (
        ("gh(?=[aeiou])", "g"),
        ("chr", "kr"),
        ("^geo", "je"),
        ("^sean", "shawn"),
    ):
        word = re.sub(spelling, sound, word)
    return jellyfish.metaphone(word)


def _first_vowel(word: str) -> str:
    word = re.sub("^sean", "shawn", word)
    found = re.search("ee|[aeiou]|(?<=.)y", word)
    return {"y": "i", "ee": "i"}.get(found[0], found[0]) if found else ""


def _run_together(parts: tuple[str, ...]) -> set[str]:
    return {*parts, "".join(parts), "".join(parts[:2])}


class NameIndex:
    """Finds the best fits among many names without trying each."""

    def __init__(self, people: Iterable[tuple[str, str, str]]) -> None:
        self._names = {key: (name, nickname) for key, name, nickname in people}

    @cached_property
    def _by_word(self) -> dict[str, list[str]]:
        index = defaultdict(list)
        for key, (name, nickname) in self._names.items():
            for word in _run_together(words(name)).union(words(nickname)):
                index[word].append(key)
        return dict(index)

    @cached_property
    def _by_sound(self) -> dict[str, list[str]]:
        index = defaultdict(list)
        for word in self._by_word:
            index[_sound(word)].append(word)
        return dict(index)

    @cached_property
    def _by_end(self) -> dict[str, list[str]]:
        index = defaultdict(list)
        for word in self._by_word:
            index[word[:2]].append(word)
            index[f"-{word[-2:]}"].append(word)
        return dict(index)

    def spelled(self, heard: str) -> list[str]:
        keys = min((self._by_word.get(word, []) for word in words(heard)), key=len, default=[])
        return [key for key in keys if fit(heard, *self._names[key]) == Fit.SPELLED]

    def best(self, heard: str) -> tuple[Fit, list[str]]:
        if keys := self.spelled(heard):
            return Fit.SPELLED, keys
        word = max(words(heard), key=len, default="")
        # One slip leaves one end of a word as it was.
        alike = [*self._by_end.get(word[:2], ()), *self._by_end.get(f"-{word[-2:]}", ())]
        close = process.extract(word, alike, scorer=OSA.distance, score_cutoff=1, limit=None)
        near = [word, "".join(words(heard)), *sorted(OTHER_FORMS.get(word, ()))]
        near += self._by_sound.get(_sound(word), []) + [match[0] for match in close]
        keys = [key for each in near for key in self._by_word.get(each, ())]
        fits = {key: fit(heard, *self._names[key]) for key in keys}
        best = min(fits.values(), default=Fit.NONE)
        return best, [key for key in fits if fits[key] == best != Fit.NONE]
