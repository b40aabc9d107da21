"""What the earlier turns mean for this one."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from tertulia.dataflow import lispress
from tertulia.dataflow.lispress import Call, Expression, Literal
from tertulia.parser.claims.clauses import antecedents
from tertulia.parser.claims.statements import PLACING, Referent, Statement
from tertulia.parser.claims.tags import Setting
from tertulia_client import v1

YES = "(Yield (Execute (^(Dynamic) ConfirmAndReturnAction)))"
NO = "(DoNotConfirm)"
OURS = re.compile(
    r"\((Yield \()?(Tell|Ask|Describe|Recall|ShortAnswer|Greet|Introduce|Goodbye|WhatDoYouSee"
    r"|HaveYouSeen|AboutAgent|WhoAmI|ForgetMe|KeepPrivate|SmallTalk)\b"
)
# These leave the subject of the conversation as it was.
PASSING = (YES, NO, "(NotUnderstood)", "(Stop)")
ABOUT_CONSENT = re.compile(r"\b(remember|consent|forget)\b", re.IGNORECASE)
ASKS_NAME = re.compile(r"\byour name\b|\bwho (are you|am i)\b|\bcall you\b", re.IGNORECASE)
OPEN = re.compile(
    r"(^|[,:] )((and|so|but|in|at|to|for|with) )?(who|what|where|when|which|how)\b", re.I
)
TURNS_IN_MIND = 4


def last_question(context: Sequence[v1.Exchange]) -> str:
    """What the agent asked towards the end of its reply, if anything."""
    sentences = re.split(r"(?<=[.!?])\s+", context[-1].reply[-300:].strip()) if context else []
    return next((each for each in reversed(sentences) if each.endswith("?")), "")


def setting(context: Sequence[v1.Exchange]) -> Setting:
    question = last_question(context)
    if ASKS_NAME.search(question) and OPEN.search(question):
        return Setting.NAME_QUESTION
    programs = [exchange.program for exchange in reversed(context)]
    topic = next((each for each in programs if each not in PASSING), programs and programs[0])
    # Consent may be asked for in the middle of anything.
    if topic and not OURS.match(topic) and not ABOUT_CONSENT.search(question):
        return Setting.CALENDAR
    if not question:
        return Setting.PLAIN
    return Setting.OPEN_QUESTION if OPEN.search(question) else Setting.YES_NO_QUESTION


def pronouns(context: Sequence[v1.Exchange]) -> dict[str, Referent]:
    """Whom "she" may mean: the first person named in the latest statement or question."""
    for exchange in reversed(context[-TURNS_IN_MIND:]):
        if OURS.match(exchange.program):
            with suppress(lispress.LispressError):
                for mentioned in _referents(lispress.read(exchange.program)):
                    if found := antecedents(mentioned):
                        return found
    return {}


def last_claim(context: Sequence[v1.Exchange], function: str) -> Statement | None:
    """What the previous turn gave to Ask or to Tell, if that was one plain claim."""
    with suppress(lispress.LispressError):
        match lispress.read(context[-1].program) if context else None:
            case Call("Yield", [Call(name, [Call("Gladly" | "Sadly", [claim]) | claim])]) if (
                name == function
            ):
                match claim:
                    case Call("Claim", [who, Literal(str(predicate)), what]):
                        return Statement(_referent(who), predicate, _referent(what))
    return None


def _referents(program: Expression) -> Iterator[Referent]:
    for each in lispress.walk(program):
        match each:
            case Call("Claim", [subject, Literal("be" | "name"), value]):
                yield from sorted(map(_referent, (subject, value)), key=lambda r: r.kind != "Named")
            case Call("Claim", [subject, Literal(str(predicate)), value]):
                yield _referent(subject)
                if not PLACING.search(predicate):
                    yield _referent(value)
            case Call("Intransitive" | "Describe", [subject, *_]):
                yield _referent(subject)


def _referent(expression: Expression) -> Referent:
    match expression:
        case Call(kind, [Call() as owner, Literal(str(text))]):
            return Referent(kind, text, _referent(owner))
        case Call(kind, [Literal(str(text))]):
            return Referent(kind, text)
        case Call(kind):
            return Referent(kind)
    return Referent("Thing")
