"""Sets an utterance's times and numbers apart from the words that say what is wanted."""

import calendar
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from tertulia.parser.smcalflow.utterance import Word, read_words

_DAYS = "|".join(calendar.day_name)
_MONTHS = "|".join(calendar.month_name[1:])
SECONDS = {"hour": 3600, "hr": 3600, "minute": 60, "min": 60, "second": 1, "sec": 1}
_HALF = r"\ and\ a\ half"
_LENGTH = rf"(?:\#(?:{_HALF})?|an?|half\ an?)\ (?:-\ )?(?:{'|'.join(SECONDS)})s?(?:{_HALF})?"
LENGTH = re.compile(
    rf"(?<!\S)(?:(?P<number>[\d.]+)|an?|(?P<half>half\ an?))(?P<more>{_HALF})?\ (?:-\ )?"
    rf"(?P<unit>{'|'.join(SECONDS)})s?\b(?P<after>{_HALF})?"
)
# Over words that are joined by spaces, with every number as "#".
WHEN = re.compile(
    rf"""(?<!\S)(?:
      (?:(?:on|for|this|next|in|the)\ )*
      (?: {_DAYS} | today | tonight | tomorrow | yesterday | weekend | week
        | morning | afternoon | evening | night
        | (?:{_MONTHS})\ (?:the\ )?\#(?:\ (?:st|nd|rd|th))?
        | \#\ (?:st|nd|rd|th)(?:\ of\ (?:{_MONTHS}))?(?!\ \#|\ option) )
    | (?:(?:at|around|by|for)\ )?
      (?: noon | midnight | \#(?:\ [:.]?\ ?\#)?\ (?:am|pm|o\ '\ clock) | \#\ :\ \# )
    | (?:at|around|by)\ (?:half\ past\ )?\#(?:\ \.?\ ?\#)?
    | (?:(?:for|in)\ )?{_LENGTH}(?:\ (?:and\ )?{_LENGTH})?
    )(?!\S)""",
    re.VERBOSE | re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Wording:
    text: str
    # All that is said of dates, times and durations.
    when: str
    # The other words. Each stretch of `when` leaves a None.
    words: list[Word | None]

    @classmethod
    def of(cls, text: str) -> Wording:
        words = list(read_words(text))
        masked = " ".join(text if number is None else "#" for text, number in _counted(words))
        kept: list[Word | None] = []
        times, done = [], 0
        for found in WHEN.finditer(masked):
            first, last = (masked.count(" ", 0, place) for place in found.span())
            times.append(text[words[first].start : words[last].end])
            kept += [*words[done:first], None]
            done = last + 1
        return cls(text, " ".join(times), [*kept, *words[done:]])

    def seconds(self) -> float:
        """The sum of the lengths of time in it: "an hour and a half", "2 minutes 30 seconds"."""
        words = _counted(list(read_words(self.when)))
        spelled = " ".join(text if number is None else str(number) for text, number in words)
        return sum(
            SECONDS[found["unit"]]
            * (float(found["number"] or 1) + bool(found["more"] or found["after"]) / 2)
            / (2 if found["half"] else 1)
            for found in LENGTH.finditer(spelled)
        )

    def gist(self) -> str:
        """The same for any time and any number, so that those have no say in what is similar."""
        words = [word.text if word.number is None else "2" for word in self.words if word]
        return " ".join(word for word in words if word not in ".,?!")

    def before(self, index: int) -> str:
        word = self.words[index - 1] if index else None
        return word.text if word else ""

    def after(self, index: int) -> str:
        word = self.words[index + 1] if index + 1 < len(self.words) else None
        return word.text if word else ""


def _counted(words: list[Word]) -> Iterator[tuple[str, float | None]]:
    """After a number, "second" is a unit and no number itself."""
    for before, word in pairwise([Word("", 0, 0), *words]):
        is_unit = word.text == "second" and before.number is not None
        yield word.text, None if is_unit else word.number
