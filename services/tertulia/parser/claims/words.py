"""Splits a turn into words, in the same way for training and for use."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from tertulia.parser.claims.tags import Kind, Role, Start

CLITIC = r"'(?:s|m|re|ve|ll|d)\b"
WORD = re.compile(
    rf"{CLITIC}|\w+(?:(?!{CLITIC})(?:[-'/&@+]|[.:,](?=\d)|\.(?=(?-i:[a-z])))\w+)*|\S", re.I
)
# People type "dont" and "my sisters name".
UNMARKED = re.compile(
    r"\b(?:(?:do|does|did|is|are|was|were|has|have|ca|wo|could|would|should)n(?=t\b)|i(?=(?:m|ve)\b)"
    r"|(?:what|that|where|who|she|he)(?=s\b)|(?:you|they)(?=(?:re|ve)\b))"
    r"|(?<=\bmy )\w+[^\Ws](?=s (?:name|birthday|favou?rite)\b)",
    re.IGNORECASE,
)


@dataclass(slots=True, eq=False)
class Word:
    text: str
    # Whether a space came before it.
    spaced: bool = True
    role: Role = Role.NONE
    kind: Kind = Kind.THING
    start: Start = Start.NOTHING
    # That these tags are right.
    chance: float = 1.0

    @property
    def key(self) -> str:
        return self.text.lower()


def split(text: str) -> list[Word]:
    text = re.sub("[’‘`]", "'", unicodedata.normalize("NFC", text))
    text = UNMARKED.sub(r"\g<0>'", re.sub(r"(?i)\b(can)(not)\b", r"\1 \2", text))
    return [
        Word(found[0], found.start() == 0 or text[found.start() - 1].isspace())
        for found in WORD.finditer(text)
    ]


def spell(words: Sequence[Word]) -> str:
    return "".join(" " * word.spaced + word.text for word in words).strip()
