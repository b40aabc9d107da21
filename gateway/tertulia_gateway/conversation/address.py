"""Whether some words were meant as a turn for the agent."""

import re

from rapidfuzz import fuzz

from tertulia.intentions.cues import EMPTY
from tertulia_client import v1

WORD = re.compile(r"[\w']+")
MURMUR = re.compile(r"[mh]+|u+[hm]+|a+h+a?|o+h+|huh|er+m?|(uh|um|mm)?h?u[hm]")
NODS = {"yeah", "yep", "okay", "ok", "right", "sure", "i", "see"}
HALTS = {"stop", "wait", "hold", "hang", "hey", "no", "sorry", "excuse", "actually", "quiet"}
HAILS = {"hey", "hi", "hello", "ok", "okay"}


def is_murmur(text: str) -> bool:
    """Such as "mhm" or "uh"."""
    return all(MURMUR.fullmatch(word) for word in WORD.findall(text.lower()))


def is_backchannel(text: str, reply: str) -> bool:
    """What a listener says to let a speaker go on. Over a question, "yeah" is an answer."""
    words = [word for word in WORD.findall(text.lower()) if not MURMUR.fullmatch(word)]
    return not words or (len(words) <= 2 and NODS.issuperset(words) and not reply.endswith("?"))


def is_aside(turn: v1.Turn) -> bool:
    """A few words that ask for nothing, which is what a recogniser often makes of "mhm"."""
    words = WORD.findall(turn.signal.text.lower())
    halts = any(fuzz.ratio(word, halt) > 65 for word in words for halt in HALTS)
    return len(words) <= 3 and turn.program in EMPTY and not halts


def without_wake_name(text: str, name: str) -> str | None:
    """The request in these words, or None if they do not hold the name, however it is spelt."""
    words = list(WORD.finditer(text))
    sound = "".join(WORD.findall(name.lower()))
    spans = [
        (fuzz.ratio("".join(word[0] for word in words[first:last]).lower(), sound), first, last)
        for first in range(len(words))
        for last in range(first + 1, min(first + len(name.split()) + 2, len(words)) + 1)
    ]
    likeness, first, last = max(spans, default=(0, 0, 0))
    if likeness < 75:
        return None
    hailed = all(word[0].lower() in HAILS for word in words[:first])
    if hailed:
        return text[words[last].start() :] if last < len(words) else "Hello."
    if last == len(words):
        return text[: words[first - 1].end()] + text[words[-1].end() :]
    return text
