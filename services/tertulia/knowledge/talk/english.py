"""The little English grammar that replies need."""

import re
from collections.abc import Iterable
from datetime import datetime
from typing import Literal

from tertulia.dataflow.wording import listed
from tertulia.knowledge.words import PREPOSITIONS, words

Person = Literal["first", "singular", "plural"]  # "you" counts as plural

_IRREGULAR = """
be was been, become became become, begin began begun, break broke broken, bring brought brought,
build built built, buy bought bought, catch caught caught, choose chose chosen, come came come,
cut cut cut, do did done, draw drew drawn, drink drank drunk, drive drove driven, eat ate eaten,
fall fell fallen, feed fed fed, feel felt felt, find found found, fly flew flown,
forget forgot forgotten, get got got, give gave given, go went gone, grow grew grown, have had had,
hear heard heard, hide hid hidden, hold held held, hurt hurt hurt, keep kept kept, know knew known,
lead led led, leave left left, lend lent lent, lose lost lost, make made made, meet met met,
pay paid paid, put put put, quit quit quit, read read read, ride rode ridden, run ran run,
say said said, see saw seen, sell sold sold, send sent sent, sing sang sung, sit sat sat,
sleep slept slept, speak spoke spoken, spend spent spent, steal stole stolen, swim swam swum,
take took taken, teach taught taught, tell told told, think thought thought, throw threw thrown,
understand understood understood, wake woke woken, wear wore worn, win won won, write wrote written
"""
IRREGULAR = {verb: forms for verb, *forms in map(str.split, _IRREGULAR.split(","))}
MODALS = {
    **dict.fromkeys(("will", "ll", "won", "gonna"), "will"),
    **dict.fromkeys(("can", "cannot"), "can"),
    **dict.fromkeys(("should", "shouldn"), "should"),
    "must": "must",
}
NEGATED = {
    "am": "am not",
    "will": "won't",
    "can": "can't",
    "might": "might not",
    "must": "must not",
}
STILL_SO = re.compile(r"(?i)\bbeen (?!to )(\w+ ){1,3}(since|for .*(year|month|week)s)\b")
BE = ("is", "are", "was", "were")
DOUBLES = re.compile(r"[^aeiou]*[aeiou][^aeiouwxy]|prefer|begin|forget|travel")


def past(verb: str) -> str:
    if verb in IRREGULAR:
        return IRREGULAR[verb][0]
    return re.sub(r"(?<=[^aeiou])y$", "i", _stem(verb)) + "ed"


def participle(verb: str) -> str:
    return IRREGULAR[verb][1] if verb in IRREGULAR else past(verb)


def gerund(verb: str) -> str:
    return (verb if verb in ("be", "see") else _stem(verb)) + "ing"


def present(verb: str, person: Person) -> str:
    if verb == "be":
        return {"first": "am", "singular": "is", "plural": "are"}[person]
    if person != "singular":
        return verb
    if verb == "have":
        return "has"
    if re.search(r"(s|sh|ch|x|z|o)$", verb):
        return verb + "es"
    return re.sub(r"(?<=[^aeiou])y$", "ie", verb) + "s"


def auxiliary_in(text: str, verb: str) -> str:
    """The form in which a text uses a verb, which a triple leaves out. See `v1.Assertion`."""
    said = words(text)
    forms = (verb, past(verb), participle(verb), gerund(verb), "were" * (verb == "be"))
    for at, word in enumerate(said):
        if word not in forms:
            continue
        before = said[max(0, at - 3) : at]
        is_perfect = word == forms[2] and {"have", "has", "ve", "haven", "hasn"} & {*before}
        if is_perfect:  # whoever has been a nurse since May is one
            return "" if verb == "be" and STILL_SO.search(text) else "have"
        if word == verb:
            if before[-2:] == ["going", "to"]:
                return "will"
            modals = [MODALS[one] for one in before if one in MODALS]
            return modals[-1] if modals else "did" * bool({"did", "didn"} & {*before})
        if word == forms[3]:
            return "be" * bool({"am", "is", "are", "m", "s", "re", "isn", "aren"} & {*before})
        return "did"
    return ""


def verb_phrase(
    predicate: str,
    person: Person,
    *,
    positive: bool = True,
    auxiliary: str = "",
    former: bool = False,
    hedge: Literal["", "probably", "possibly"] = "",
) -> str:
    """Words "live-in" as "lives in", "probably doesn't live in", "used to live in" and so on."""
    verb, *rest = predicate.split("-")
    if verb in ("will", "can", "should", "must", "might") and rest:  # as Leolani writes them
        auxiliary, verb, *rest = verb, *rest
    if verb == "born":
        verb, rest, auxiliary, former = "be", [verb, *rest], "did", False
    if hedge == "possibly" and not former and auxiliary in ("", "will"):
        auxiliary, hedge = "might", ""
    if former and not auxiliary:
        helper, main = "", ("used to " if positive else "didn't use to ") + verb
    elif auxiliary in ("have", "be"):
        helper = present(auxiliary, person)
        main = participle(verb) if auxiliary == "have" else gerund(verb)
    elif auxiliary not in ("", "did"):
        helper, main = auxiliary, verb
    elif verb == "be":
        was = "were" if person == "plural" else "was"
        helper, main = was if auxiliary else present(verb, person), ""
    elif positive:
        helper, main = "", past(verb) if auxiliary else present(verb, person)
    else:
        helper, main = auxiliary or present("do", person), verb
    if positive:
        parts = [helper, hedge, main]
    else:
        parts = [hedge, helper and NEGATED.get(helper, f"{helper}n't"), main]
    return " ".join(filter(None, [*parts, *rest]))


def indefinite(noun: str) -> str:
    return f"an {noun}" if re.match(r"(?i)[aeio]|u(?!ni|s)", noun) else f"a {noun}"


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:] + "." * (not text.endswith((".", "?", "!")))


def joined(clauses: Iterable[str]) -> str:
    """ "You teach music" and "you teach at a school" make "you teach music at a school"."""
    kept: list[str] = []
    for clause in clauses:
        last, parts = kept[-1].split() if kept else [], clause.split()
        shared = next((at for at, (a, b) in enumerate(zip(last, parts, strict=False)) if a != b), 0)
        if shared > 1 and parts[shared] in PREPOSITIONS and parts[shared - 1] not in BE:
            rest = " ".join(parts[shared:])
            kept[-1] += f" {rest}" * (rest not in kept[-1])
        else:
            kept.append(clause)
    return listed(kept)


def named_once(name: str, clauses: list[str]) -> list[str]:
    """Makes one clause of those that start with a name for which there is no "he" or "she"."""
    alike = [c for c in clauses if c.startswith(f"{name} ") and not re.search(",| and ", c)]
    if len(alike) < 2:
        return clauses
    merged = f"{name} {listed(clause.removeprefix(f'{name} ') for clause in alike)}"
    return [merged if c == alike[0] else c for c in clauses if c not in alike[1:]]


def when(then: datetime, now: datetime) -> str:
    then = then.astimezone(now.tzinfo)
    days = (now.date() - then.date()).days
    if abs((now - then).total_seconds()) < 120:
        return "just now"
    if days in (0, 1):
        return ("today", "yesterday")[days]
    if 0 < days < 7:
        return f"on {then:%A}"
    ending = {1: "st", 2: "nd", 3: "rd"}.get(then.day if then.day < 20 else then.day % 10, "th")
    return f"on {then:%B} {then.day}{ending}" + f", {then.year}" * (then.year != now.year)


def _stem(verb: str) -> str:
    return verb + verb[-1] if DOUBLES.fullmatch(verb) else verb.removesuffix("e")
