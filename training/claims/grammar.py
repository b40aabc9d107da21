"""Generates tagged turns from the rules in grammar/.

    name: one, two          a rule of short alternatives
    name =                  a rule with an alternative on each line below; "3*" weighs one
    {name}  (one|two|)      a rule, and a choice
    [s ...]                 a role (ROLES) or a kind (KINDS); [- ...] takes the roles away
    +  //                   a further phrase starts, and a further clause
    live~                   a verb that agrees with its subject, or follows the last <base>,
                            <past>, <ing> or <done>
    <gap> ...               leaves out the object and what follows it, for a question to ask

A rule in capitals gives whole turns of the act of that name.
"""

import random
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate
from pathlib import Path

from lemminflect import getInflection

from tertulia.parser.claims.tags import Kind, Role, Start
from tertulia.parser.claims.words import Word, split

ROLES = {
    "s": Role.SUBJECT,
    "o": Role.OBJECT,
    "by": Role.SOURCE,
    "v": Role.VERB,
    "p": Role.LINK,
    "not": Role.DENIED,
    "may": Role.POSSIBLY,
    "prob": Role.PROBABLY,
    "was": Role.FORMERLY,
    "glad": Role.GLADLY,
    "sad": Role.SADLY,
    "private": Role.PRIVATELY,
}
KINDS = {"name": Kind.NAME, "alias": Kind.ALIAS}
STARTS = {"+": Start.PHRASE, "//": Start.CLAUSE}
FORMS = {"<base>": "VB", "<past>": "VBD", "<ing>": "VBG", "<done>": "VBN"}
SYNTAX = re.compile(r"\[\S+|[\]()|~]|\{\w+\}|<\w+>|//|\+|[^\s\[\](){}|~]+")
PLURALS = ("you", "we", "they", "people", "children", "men", "women", "mice", "these", "those")


@dataclass(slots=True)
class _Token:
    text: str
    role: Role = Role.NONE
    kind: Kind = Kind.THING
    muted: bool = False
    inflects: bool = False


@dataclass(frozen=True, slots=True)
class _Choice:
    options: Sequence[Sequence[str | _Choice]]
    weights: Sequence[float] | None = None  # cumulative
    tag: str = ""


class Grammar:
    def __init__(self, vocabulary: Mapping[str, Sequence[str]], chance: random.Random) -> None:
        """`vocabulary` has further rules, each a list of alternatives."""
        self._chance = chance
        written = (
            rule for file in Path(__file__).with_suffix("").iterdir() for rule in _read(file)
        )
        self._rules = {name: _rule(lines) for name, lines in (*vocabulary.items(), *written)}

    def generate(self, rule: str) -> list[Word]:
        return _words(self._expand(self._rules[rule]))

    def _expand(self, choice: _Choice) -> list[_Token]:
        tokens: list[_Token] = []
        (option,) = self._chance.choices(choice.options, cum_weights=choice.weights)
        for part in option:
            if isinstance(part, _Choice):
                tokens += self._expand(part)
            elif part.startswith("{"):
                tokens += self._expand(self._rules[part[1:-1]])
            elif part == "~":
                tokens[-1].inflects = True
            elif part != "<gap>":
                tokens.append(_Token(part))
        if option and option[0] == "<gap>":
            del tokens[next((n for n, t in enumerate(tokens) if t.role == Role.OBJECT), 99) :]
        for token in tokens if choice.tag else ():
            token.muted |= choice.tag == "-"
            token.role = ROLES.get(choice.tag, token.role)
            token.kind = KINDS.get(choice.tag, token.kind)
        return tokens


def _read(file: Path) -> Iterator[tuple[str, list[str]]]:
    text = re.sub(r"(?m)^#.*\n", "", file.read_text(encoding="utf-8"))
    for name, mark, body in re.findall(r"(?m)^(\w+) ?([:=])(.*(?:\n    .*)*)", text):
        yield name, body.split(",") if mark == ":" else body.strip().splitlines()


def _rule(lines: Sequence[str]) -> _Choice:
    options, weights = [], []
    for line in lines:
        weight, _, body = line.rpartition("*")
        options.append([_choice(iter(SYNTAX.findall(body)))])
        weights.append(float(weight or 1))
    return _Choice(options, list(accumulate(weights)))


def _choice(symbols: Iterator[str], tag: str = "") -> _Choice:
    options: list[list[str | _Choice]] = [[]]
    for symbol in symbols:
        if symbol in ")]":
            break
        if symbol == "|":
            options.append([])
        else:
            options[-1].append(_choice(symbols, symbol[1:]) if symbol[0] in "([" else symbol)
    return _Choice(options, tag=tag)


def _words(tokens: Sequence[_Token]) -> list[Word]:
    words: list[Word] = []
    form, start = "", Start.NOTHING
    for at, token in enumerate(tokens):
        text = token.text
        if text in FORMS:
            form = FORMS[text]
        elif text in STARTS:
            start = STARTS[text]
        else:
            if token.inflects:
                text, form = _inflect(text, form, _person(tokens, at)), ""
            for word in split(text):
                if not token.muted and token.role:
                    word.role, word.kind, word.start = token.role, token.kind, start
                    start = Start.NOTHING
                words.append(word)
    return words


def _person(tokens: Sequence[_Token], verb: int) -> str:
    """Of the subject before the verb, or after it in a question: "I", "one" or "many"."""
    places = [at for at, token in enumerate(tokens) if token.role == Role.SUBJECT]
    if not places:
        return "one"
    first = last = max((at for at in places if at < verb), default=places[0])
    while first - 1 in places:
        first -= 1
    while last + 1 in places:
        last += 1
    texts, head = [token.text for token in tokens[first : last + 1]], tokens[last]
    if texts == ["I"]:
        return "I"
    counted = head.kind == Kind.THING and re.search(r"[^sui]s$", head.text)
    return "many" if "+" in texts or head.text in PLURALS or counted else "one"


@cache
def _inflect(verb: str, form: str, person: str) -> str:
    if verb == "be" and form in ("", "VBD"):
        past = "were" if person == "many" else "was"
        return past if form else {"I": "am", "one": "is", "many": "are"}[person]
    inflected: str = getInflection(verb, form or ("VBZ" if person == "one" else "VB"))[0]
    return inflected
