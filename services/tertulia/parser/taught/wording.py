"""Sets an utterance's times and numbers apart from the words that say what is wanted."""

import calendar
import re
from dataclasses import dataclass

from tertulia.parser.smcalflow.utterance import Word, read_words

_DAYS = "|".join(calendar.day_name)
_MONTHS = "|".join(calendar.month_name[1:])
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
    | (?:(?:for|in)\ )?(?:\#|an?|half\ an)\ (?:-\ )?(?:minute|hour)s?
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
        masked = " ".join(word.text if word.number is None else "#" for word in words)
        kept: list[Word | None] = []
        times, done = [], 0
        for found in WHEN.finditer(masked):
            first, last = (masked.count(" ", 0, place) for place in found.span())
            times.append(text[words[first].start : words[last].end])
            kept += [*words[done:first], None]
            done = last + 1
        return cls(text, " ".join(times), [*kept, *words[done:]])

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
