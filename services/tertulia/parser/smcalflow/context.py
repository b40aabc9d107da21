"""What the model knows of earlier turns: their functions, and the gist of the last reply.

The reply's words are left out, because Tertulia words its replies unlike the training data.
"""

import re
from collections.abc import Container, Sequence

# A program, and the reply to it.
Exchange = tuple[str, str]

TURNS = 3
FIRST, FOREIGN, UNKNOWN = "first turn", "last: another domain", "last: unknown"

STRING = re.compile(r'"(?:[^"\\]|\\.)*+"')
FUNCTION = re.compile(r"(?<=\()(?!x\d|let )[^\s()^]+|(?<=\) )(?!x\d)[A-Za-z][^\s()]+")
GISTS = {
    name: re.compile(pattern, re.IGNORECASE)
    for name, pattern in {
        "reply: asks": r"\?[\s\"]*$",
        "reply: offers several": r"one of these|some times|\bor\b[^?]{0,200}\?",
        "reply: found nothing": r"(n't|not) (find|see)\b|\bfound no|\bhave no",
        "reply: did it": r"\bI('ve| have) (put|made|set|\w+ed)\b",
        "reply: cannot": r"\bsorry\b|\bcan('t|not| only)\b",
        "reply: found several": r"\b(found|have|are) ([2-9]|\d\d|two|three|four|five)\b",
        "reply: has a time": r"\d:\d\d|\d [AP]M\b|\bnoon\b",
        "reply: has a day": r"\b(mon|tues|wednes|thurs|fri|satur|sun|to|yester)day\b|tomorrow|\dth",
    }.items()
}


def functions(program: str) -> list[str]:
    """The names of functions and types. A glance is enough, and works on any text."""
    return list(dict.fromkeys(FUNCTION.findall(STRING.sub("", program))))


def describe(context: Sequence[Exchange], known: Container[str]) -> list[str]:
    """The features of the last turns. Only names in `known` mean something to the model."""
    if not context:
        return [FIRST]
    *older, (program, reply) = context[-TURNS:]
    names = functions(program)
    if not names:
        features = [UNKNOWN]
    elif _is_foreign(names, known):
        features = [FOREIGN]
    else:
        features = [f"last: {name}" for name in names if name in known]
    gists = [name for name, pattern in GISTS.items() if pattern.search(reply)]
    # Our proposals spell out their time, where the training data asks only "Is this good?".
    asks = "reply: asks" in gists
    features += [name for name in gists if not (asks and name.startswith("reply: has"))]
    for program, _ in older:
        if not _is_foreign(names := functions(program), known):
            features += [f"older: {name}" for name in names if name in known]
    return list(dict.fromkeys(features))


def _is_foreign(names: list[str], known: Container[str]) -> bool:
    return not all(name in known for name in names[:2])
