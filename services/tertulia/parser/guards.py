"""A few turns that the training data has no example of, and that would go badly wrong."""

import calendar
import re

from tertulia.dataflow.lispress import Call, Literal, write
from tertulia_client import v1

# The recogniser may write a lone "no" as "now", which would pass for "do it now".
LIKE_NO = re.compile(r"\W*k?now\W*", re.IGNORECASE)
YES_OR_NO = re.compile(r"(^|[.?!] )(?!wh)[^.?!]+\?\s*$", re.IGNORECASE)
PLAIN_NO = re.compile(r"\W*(no|nope)\b\W*(thanks|thank you)?\W*", re.IGNORECASE)
WHICH_NAME = re.compile(r"\bmean ([^?\"\d]{1,300} or [^?\"\d]{1,300})\?\s*$")
OTHER_DAY = re.compile(r"(?i)(?!.*\b(?:today|after|before)\b).*\b(tomorrow|yesterday)\b.*")
ELSEWHERE = re.compile(r"\btime\b.* in [A-Z]")
WHOSE = re.compile(r"\b(\w+)['’]s (calendar|schedule|agenda)\b", re.IGNORECASE)
NOBODY = {"today", "tomorrow", "tonight", "yesterday", "day", "week", "weekend", "month", "year"}
NOBODY |= {"let", "what", "it", "that", *map(str.lower, [*calendar.day_name, *calendar.month_name])}


def as_meant(text: str, reply: str) -> str:
    return "No." if LIKE_NO.fullmatch(text) and YES_OR_NO.search(reply) else text


def correct(parse: v1.ParseResponse, text: str, reply: str) -> None:
    """Changes a program that overlooks a name, a day, a place or a no."""
    words, offered = re.findall(r"\w+", text.title()), WHICH_NAME.search(reply)
    unused = words and words[-1] not in parse.program.title()
    if offered and unused and set(words) <= set(re.findall(r"\w+", offered[1])):
        name = Call("Named", [Literal(" ".join(words))])
        parse.program, parse.confidence = write(Call("Yield", [Call("ShortAnswer", [name])])), 0.9
    if parse.program == "(Yield (Today))" and (day := OTHER_DAY.fullmatch(text)):
        parse.program = f"(Yield ({day[1].title()}))"
    if parse.program == "(Yield (Now))" and ELSEWHERE.search(text):
        parse.program = "(FenceDateTime)"
    declined = PLAIN_NO.fullmatch(text) and YES_OR_NO.search(reply) and "else" not in reply
    if declined and "Pleasantry" in parse.program:  # which would leave the proposal open
        parse.program, parse.confidence = "(DoNotConfirm)", 0.9
    owner = WHOSE.search(text)
    overlooked = owner and owner[1].lower() not in NOBODY and owner[1] not in parse.program
    if overlooked and "FindEventWrapperWithDefaults" in parse.program:
        # It would read out the speaker's own calendar as if it were the other's.
        parse.program = "(FencePeopleQa)"
