"""Varies a turn each time it is seen: other names and dates, and the ways of a recogniser."""

import random
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from tertulia.parser.smcalflow import context
from tertulia.parser.smcalflow.symbols import STRING, Step
from training.programs import phrases
from training.programs.examples import Draft

PERSON, PLACE = "(PersonName.apply _)", "(LocationKeyphrase.apply _)"
FILLERS = ("um", "uh", "er", "hmm", "um,", "uh,", "like,", "you know,")
OPENERS = ("um", "uh,", "so", "well,", "hey,", "hey Tertulia,", "Tertulia,", "please")
REPAIRS = (", no, ", " no ", ", I mean ", " I mean ", ", sorry, ", " no wait ", ", uh, no, ")
OPENING = re.compile(r"(?i)(schedule|wh\w+|how|create|can|cancel|does|will|please|make|book)\b")
LONG_WORD = re.compile(r"\b[a-z]{6,}\b")
ORDINAL_ENDING = re.compile(r"(?<=\d)(st|nd|rd|th)\b")
TIMES = re.compile(r"\((Number[AP]M|HourMinute[AP]m) ")
HALF_OF_DAY = re.compile(r"\d ?[ap]\.?m", re.IGNORECASE)
# Words for which SMCalFlow has a function, in groups whose members can stand in for each other.
GROUPS = [
    {name: f"({name})" for name in phrases.WEEKDAYS},
    {name: f"({name})" for name in phrases.MONTHS},
    {name: f"(Holiday.{symbol})" for name, symbol in phrases.HOLIDAYS.items()},
]


class Variation:
    def __init__(self, drafts: Sequence[Draft], chance: random.Random) -> None:
        self._chance = chance
        found = defaultdict(set)
        for draft in drafts:
            for kind, value in _strings(draft.steps):
                if len(_mentions(value, draft.text)) == 1:
                    found[kind].add(value)
        found[PERSON] = {name for name in found[PERSON] if not name.lower().startswith("my ")}
        self._values = {kind: sorted(values) for kind, values in found.items()}

    def vary(self, draft: Draft) -> Draft:
        for kind, value in _strings(draft.steps):
            draft = self._swap_string(draft, kind, value)
        for group in GROUPS:
            draft = self._swap_function(draft, group)
        if not draft.context and self._happens(0.12):
            reply = self._chance.choice(("Noted.", "Noted. And you?", "Sorry, I can't say."))
            draft = replace(draft, context=[("(Yield (Tell))", reply)])
        return replace(draft, text=self._as_heard(draft))

    def thin(self, features: list[str]) -> list[str]:
        """Drops some of the context, so that the model leans on no single feature."""
        loss = {"last": 0.04, "older": 0.15, "reply": 0.1}
        if self._happens(0.1):
            loss["reply"] = 1
        if self._happens(0.15):
            loss["older"] = 1
        kept = [name for name in features if not self._happens(loss.get(name.split(":")[0], 0))]
        return kept or [context.UNKNOWN]

    def _happens(self, probability: float) -> bool:
        return self._chance.random() < probability

    def _swap_string(self, draft: Draft, kind: str, value: str) -> Draft:
        mentions = _mentions(value, draft.text)
        if len(mentions) != 1 or kind not in self._values:
            return draft
        before, after = draft.text[: mentions[0].start()], draft.text[mentions[0].end() :]
        if kind == PERSON and self._happens(0.035) and not re.search(r"(?i)\bmy \w+,? $", before):
            other = phrases.relative(self._chance)
        elif self._happens(0.5 if kind == PERSON else 0 if _hints_at_time(draft) else 0.25):
            other = self._chance.choice(self._values[kind])
            other = self._garbled(other) if len(other) > 3 and self._happens(0.05) else other
        else:
            return draft
        steps = [(STRING, other) if step == (STRING, value) else step for step in draft.steps]
        return replace(draft, text=before + other + after, steps=steps)

    def _swap_function(self, draft: Draft, group: dict[str, str]) -> Draft:
        present = [name for name, symbol in group.items() if (symbol, None) in draft.steps]
        if len(present) != 1 or not self._happens(0.6):
            return draft
        name, other = present[0], self._chance.choice(list(group))
        mentions = _mentions(name, draft.text, re.IGNORECASE)
        quoted = any(name.lower() in value.lower() for _, value in _strings(draft.steps))
        if len(mentions) != 1 or quoted:
            return draft
        said = other.lower() if mentions[0][0].islower() else other
        if self._happens(0.04):
            said = mentions[0][0] + self._chance.choice(REPAIRS) + said
        text = draft.text[: mentions[0].start()] + said + draft.text[mentions[0].end() :]
        steps = [(group[other], None) if s[0] == group[name] else s for s in draft.steps]
        return replace(draft, text=text, steps=steps)

    def _as_heard(self, draft: Draft) -> str:
        """Changes what lies between the strings, and case, which finding a string ignores."""
        strings = sorted({value for _, value in _strings(draft.steps)}, key=len, reverse=True)
        parts = re.split(f"({'|'.join(map(re.escape, strings)) or '(?!)'})", draft.text)
        bare, separator = self._happens(0.15), self._chance.choice("::::::::. ")
        for index in range(0, len(parts), 2):
            part = re.sub(r"(?<=\d):(?=\d\d)", separator, parts[index])
            if self._happens(0.06) and any(month in part for month in phrases.MONTHS):
                part = ORDINAL_ENDING.sub("", part)
            if self._happens(0.03):
                part = re.sub(r"(?<=\d)[:.](?=[0-5]\d\b)", "", part)
            part = LONG_WORD.sub(
                lambda w: self._garbled(w[0]) if self._happens(0.01) else w[0], part
            )
            if self._happens(0.025):
                words = part.split(" ")
                if len(words) > 2:
                    at = self._chance.randrange(1, len(words) - 1)
                    words.insert(at, self._chance.choice((*FILLERS, words[at])))
                part = " ".join(words)
            if self._happens(0.02):
                wrong = f"at {self._chance.randint(1, 12)}{self._chance.choice(REPAIRS)}"
                part = re.sub(
                    r"\bat (?=\d)", wrong + self._chance.choice(("", "at ")), part, count=1
                )
            parts[index] = re.sub(r'[,!?"]|\.(?!\d)', "", part) if bare else part
        text = "".join([self._misheard(parts[0]), *parts[1:]]).strip() or draft.text
        if self._happens(0.02):
            text = f"{self._chance.choice(OPENERS)} {text}"
        if bare or self._happens(0.05):
            return text.lower()
        if self._happens(0.1):
            return text[0].upper() + text[1:] + ("." if text[-1].isalnum() else "")
        return text

    def _misheard(self, opening: str) -> str:
        """A recogniser most often gets the first word wrong, having nothing to go on."""
        if self._happens(0.06):
            return re.sub(
                r"(?i)\badd\b", self._chance.choice(("at", "and", "ad")), opening, count=1
            )
        if self._happens(0.08) and (first := OPENING.match(opening)):
            return self._garbled(self._garbled(first[0])) + opening[first.end() :]
        return opening

    def _garbled(self, word: str) -> str:
        at = self._chance.randrange(1, len(word))
        return word[:at] + self._chance.choice("adefilosty") + word[at + 1 :]


def _strings(steps: list[Step]) -> list[tuple[str, str]]:
    """Each string, with the function that takes it."""
    return [
        (steps[i - 1][0], value) for i, (_, value) in enumerate(steps) if isinstance(value, str)
    ]


def _mentions(value: str, text: str, flags: int = 0) -> list[re.Match[str]]:
    return list(re.finditer(rf"(?<!\w){re.escape(value)}(?!\w)", text, flags))


def _hints_at_time(draft: Draft) -> bool:
    """In "dinner at 7", only the subject says that it is the evening."""
    return any(TIMES.match(s) for s, _ in draft.steps) and not HALF_OF_DAY.search(draft.text)
