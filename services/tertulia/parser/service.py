"""ParsingService, by a few patterns."""

import json
import re

from tertulia.mesh.registry import Registry
from tertulia_client import v1
from tertulia_client.rpc import invalid

MAX_CHARACTERS = 2000
CUES = {
    r"(yes|yeah|sure|of course|okay)( (please|you can|you may))?": (
        "(Yield (Execute (^(Dynamic) ConfirmAndReturnAction)))"
    ),
    r"(no|nope)( (thanks|thank you))?": "(DoNotConfirm)",
    r"(thank you )?(good ?)?bye": "(Goodbye)",
    r"hello|hi|good (morning|afternoon|evening)": "(Greet)",
    r"stop": "(Stop)",
}
VERBS = {"live": "live-in", "work": "work-at", "like": "like"}
SUBJECT = r"(?P<subject>I|my \w+(?: \w+)?|\w+)"
STATEMENT = rf"{SUBJECT} (?P<verb>live|work|like)s? (?:in |at )?(?P<object>.+)"
QUESTION = rf"(?P<wh>where|what) do(?:es)? {SUBJECT} (?P<verb>live|work|like)"


class Parser:
    def __init__(self, registry: Registry) -> None:
        pass

    async def parse(self, request: v1.ParseRequest) -> v1.ParseResponse:
        if not 0 < len(request.text) <= MAX_CHARACTERS:
            raise invalid(f"a turn has 1 to {MAX_CHARACTERS} characters")
        program = _program(" ".join(re.findall(r"[\w']+", request.text)))
        return v1.ParseResponse(program=program or "(NotUnderstood)", confidence=bool(program))


def _program(words: str) -> str | None:
    if found := re.fullmatch(QUESTION, words, re.IGNORECASE):
        return f"(Yield (Ask {_claim(found, _call('Wh', found['wh'].lower()))}))"
    if found := re.fullmatch(STATEMENT, words, re.IGNORECASE):
        return f"(Yield (Tell {_claim(found, _referent(found['object']))}))"
    return next((cue for said, cue in CUES.items() if re.fullmatch(said, words.lower())), None)


def _claim(found: re.Match[str], object_: str) -> str:
    return _call(f"Claim {_referent(found['subject'])}", VERBS[found["verb"].lower()], object_)


def _referent(phrase: str) -> str:
    match phrase.split():
        case ["I" | "i"]:
            return "(Speaker)"
        case ["My" | "my", relation]:
            return _call("Related (Speaker)", relation)
        case ["My" | "my", relation, name]:
            return _call(f"Called {_call('Related (Speaker)', relation)}", name)
    return _call("Named" if phrase.istitle() else "Thing", phrase)


def _call(head: str, text: str, *rest: str) -> str:
    return f"({' '.join([head, json.dumps(text, ensure_ascii=False), *rest])})"
