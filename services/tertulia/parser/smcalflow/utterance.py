"""What the model reads of an utterance: the same pieces for "3:30pm" and "three thirty p.m."."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from tertulia.parser.wordpieces import CLS, SEP, WordPieces

MAX_PIECES = 96
SHAPES = 16

_CARDINALS = """zero one two three four five six seven eight nine ten eleven twelve thirteen
    fourteen fifteen sixteen seventeen eighteen nineteen"""
_ORDINALS = """first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth
    thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
TENS = {word: 20 + 10 * index for index, word in enumerate(_TENS.split())}
CARDINALS = {word: index for index, word in enumerate(_CARDINALS.split())} | TENS
ORDINALS = {word: index for index, word in enumerate(_ORDINALS.split(), 1)} | {"thirtieth": 30}
# "The second one" says more as words than as digits.
KEPT_AS_WORDS = ("one", "first", "second")

MINUTES = {"half": 30, "quarter": 15, "five": 5, "ten": 10, "twenty": 20, "twenty five": 25}

# "Ten to six" may be a working day, and "five to six" is likelier an hour than a time.
_HOUR_OR_TWO = (
    r"(?:ten|10)\ to\ (?:eleven|twelve|one|1[12]?)\b|(?:five|5)\ to\ (?:six|seven|eight|[678])\b"
)
_BEFORE_A_TIME = "|".join(rf"(?<=\b{word}\ )" for word in ("it", "about", "to", "by", "until"))

WORD = re.compile(
    rf"""(?:(?:a\ )?(?=quarter\ to\ |(?:twenty.)?\w+\ past\ )
        |(?<=\bat\ )(?:(?=[a-z])|(?!{_HOUR_OR_TWO}))
        |(?:^|{_BEFORE_A_TIME})(?=[a-z])(?!{_HOUR_OR_TWO}))
      (?P<offset>half|quarter|twenty[ -]five|five|ten|twenty|25|20|10|5)
      \ (?P<way>past|to)\ (?P<hour>{"|".join(list(CARDINALS)[1:13])}|1[0-2]|[1-9])\b(?![:.]\d)
    | (?P<half>(?<![^\W\d])[ap]\.\ ?m\b\.?)
    | (?P<tens>{"|".join(TENS)})[ -]
      (?P<units>{"|".join([*list(CARDINALS)[1:10], *list(ORDINALS)[:9]])})\b
    | (?P<hours>(?!19[5-9]\d|20[12]\d)(?:[01]?\d|2[0-3]))(?P<minutes>[0-5]\d)(?!\d)
    | (?P<digits>[0-9]+(?:\.[0-9](?![0-9]))?)
    | [^\W\d_]+ | \S""",
    re.VERBOSE | re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Word:
    text: str
    start: int
    end: int
    number: float | None = None


@dataclass(frozen=True, slots=True)
class Utterance:
    """One entry a piece, from [CLS] to [SEP]. `words` has the word that each is a part of."""

    text: str
    ids: list[int]
    shapes: list[int]
    words: list[Word]
    # False if the text has more than MAX_PIECES, and its end was left out.
    whole: bool

    def copy(self, first: int, last: int) -> str:
        return self.text[self.words[first].start : self.words[last].end]

    def starts(self) -> list[int]:
        return [i for i in range(1, len(self.ids) - 1) if self.words[i] is not self.words[i - 1]]

    def ends(self) -> list[int]:
        return [i for i in range(1, len(self.ids) - 1) if self.words[i] is not self.words[i + 1]]

    def numbers(self) -> dict[int, float]:
        return {i: n for i in self.starts() if (n := self.words[i].number) is not None}


def split(text: str, pieces: WordPieces) -> Utterance:
    ids, shapes, words = [CLS], [0], [Word("", 0, 0)]
    whole = True
    for word in read_words(text):
        parts = pieces.split(word.text)
        if len(ids) + len(parts) >= MAX_PIECES:
            whole = False
            break
        ids += parts
        shapes += [_shape(word, text)] * len(parts)
        words += [word] * len(parts)
    return Utterance(text, [*ids, SEP], [*shapes, 0], [*words, Word("", 0, 0)], whole)


def read_words(text: str) -> Iterator[Word]:
    for found in WORD.finditer(text):
        word = Word(found[0].lower().replace("\u2019", "'"), *found.span())
        if found["offset"]:
            yield from (replace(word, text=str(n), number=n) for n in _clock(found))
        elif found["half"]:
            yield replace(word, text=f"{word.text[0]}m")
        elif found["hours"]:
            for part in ("hours", "minutes"):
                yield Word(found[part], *found.span(part), int(found[part]))
        elif found["digits"]:
            yield replace(word, number=float(word.text) if len(word.text) < 10 else None)
        else:
            yield from _spelled(word)


def _clock(found: re.Match[str]) -> tuple[int, int]:
    """The hours and minutes of "a quarter to four"."""
    offset, hour = found["offset"].lower().replace("-", " "), found["hour"].lower()
    minutes, hours = MINUTES.get(offset) or int(offset), CARDINALS.get(hour) or int(hour)
    return (hours, minutes) if found["way"].lower() == "past" else (hours - 1 or 12, 60 - minutes)


def _spelled(word: Word) -> Iterator[Word]:
    """A number in words becomes digits, and an ordinal keeps its ending as in "23 rd"."""
    parts = re.split("[ -]", word.text)
    if not all(part in CARDINALS or part in ORDINALS for part in parts):
        yield word
        return
    number = sum(ORDINALS.get(part) or CARDINALS[part] for part in parts)
    if word.text in KEPT_AS_WORDS:
        yield replace(word, number=number)
        return
    yield replace(word, text=str(number), number=number)
    if parts[-1] in ORDINALS:
        yield replace(word, text=word.text[-2:])


def _shape(word: Word, text: str) -> int:
    """What the uncased pieces lose: capitals and spaces. Also whether a number can be a time."""
    written = text[word.start : word.end]
    if word.number is not None:
        kind = 4 + (word.number > 12) + (word.number > 31)
    else:
        kind = 3 if len(written) > 1 and written.isupper() else 1 + written[0].isupper()
    joined = word.start > 0 and not text[word.start - 1].isspace()
    return kind + SHAPES // 2 * joined
