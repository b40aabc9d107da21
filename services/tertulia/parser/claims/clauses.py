"""From tagged words to statements."""

import gzip
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import groupby, islice, product, zip_longest
from pathlib import Path

from tertulia.parser.claims.phrases import OWNED, referent
from tertulia.parser.claims.statements import ATTRIBUTE, PLACING, Referent, Statement
from tertulia.parser.claims.tags import PHRASE_ROLES, Kind, Role, Start
from tertulia.parser.claims.words import Word

VERBS = Path(__file__).with_name("verbs.txt.gz")
# Lists multiply: "Ann and Bob like tea and jazz" is four. This also keeps programs shallow.
MAX_STATEMENTS = 24
TORN = 0.2
FILLERS = ("um", "uh", "er", "erm", "like")
RELATIVES = ("who", "which", "that")
# In the plain past, these say that it is over.
ENDED = ("was", "were", "lived", "worked", "owned")
PERFECT = ("have", "has", "'ve", "'s", "haven't", "hasn't")
JOBS = ("job", "position", "post", "internship")
TAKING = ("have", "get", "land", "find", "start", "begin", "take", "accept")
HAVING = ("have", "own", "get")
LIKING = ("like", "love", "enjoy", "adore", "prefer", "be-fond-of", "be-into")
LOATHING = ("hate", "dislike", "detest", "loathe", "despise")
SYNONYMS = {"be-called": "name", "be-named": "name", "have-got": "have", "be-got": "have"}
MANY = re.compile(r"([^s]s|children|family)$")
AGE = re.compile(
    r"((?:\d{1,3}|(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen"
    r"|(?:twen|thir|for|fif|six|seven|eigh|nine)ty)[- ]?){1,2}?)( years?( old)?)?",
    re.IGNORECASE,
)


@cache
def lemmas() -> dict[str, str]:
    """Inflected verbs, with their dictionary forms."""
    with gzip.open(VERBS, "rt", encoding="utf-8") as lines:
        return {form: forms[0] for forms in map(str.split, lines) for form in forms[1:]}


@dataclass
class _Complement:
    """Such as "at the hospital"."""

    links: list[str] = field(default_factory=list)
    phrases: list[list[Word]] = field(default_factory=list)


def split_clauses(words: Sequence[Word]) -> list[list[Word]]:
    clauses: list[list[Word]] = [[]]
    for word in words:
        if word.start == Start.CLAUSE and any(each.role for each in clauses[-1]):
            clauses.append([])
        clauses[-1].append(word)
    return clauses


def phrases(words: Sequence[Word], role: Role, *, asked: bool = False) -> list[Referent]:
    found: list[list[Word]] = []
    for word in words:
        if word.role == role:
            _extend(found, word)
    return [referent(phrase, asked=asked) for phrase in found]


def statements(words: Sequence[Word], *, asked: bool) -> list[tuple[Statement, float]]:
    """Each with the chance that its clause was tagged right."""
    return list(islice(_statements(words, asked), MAX_STATEMENTS))


def _statements(words: Sequence[Word], asked: bool) -> Iterator[tuple[Statement, float]]:
    """A clause borrows what it lacks from the one before: "I like tea, but not coffee"."""
    topic: list[Referent] = []
    latest: list[Referent] = []
    pronouns: dict[str, Referent] = {}
    verb, links, view = "", list[str](), Statement(Referent(""), "")
    for clause in split_clauses(words):
        subjects = phrases(clause, Role.SUBJECT, asked=asked)
        complements = _complements(clause)
        own_verb = next((word.key for word in clause if word.role == Role.VERB), "")
        view = perspective(clause, own_verb, None if subjects else view)
        if latest and len(subjects) == 1 and subjects[0].text.lower() in RELATIVES:
            subjects = latest
        elif subjects:
            if view.source:
                pronouns |= antecedents(view.source)
            # "Bob and his wife"
            pronouns = antecedents(subjects[0]) | pronouns if subjects[1:] else pronouns
            topic = subjects = [each.resolved(pronouns) for each in subjects]
            if not own_verb:  # it waits for its verb: "my sister, who ..."
                latest = subjects
                continue
        if _is_duty(clause) or (not own_verb and not complements[0].phrases):
            continue
        if own_verb or complements[0].links:
            links = complements[0].links
        verb, complements[0].links = own_verb or verb, links
        sure = chance(clause)
        for subject, complement in product(subjects or topic, complements if verb else []):
            pronouns |= antecedents(subject)
            values = [referent(each, asked=asked).resolved(pronouns) for each in complement.phrases]
            predicate = _predicate(verb, complement.links)
            if complement is not complements[0]:
                predicate = _occupation(predicate, complements[0])
            for phrase, value in zip_longest(complement.phrases or [[]], values):
                said = replace(view, subject=subject, predicate=predicate, object=value)
                if value and predicate in HAVING and all(w.kind == Kind.ALIAS for w in phrase):
                    said = _one_of(said, value, complement.phrases[0][-1].key)
                for statement in plain(said):
                    yield _with_sentiment(statement), sure
                    latest = [_mentioned(statement)]
                    if not PLACING.search(statement.predicate):
                        pronouns = antecedents(latest[0]) | pronouns
        if latest and latest[0].kind != "Pronoun":
            pronouns["it"] = latest[0]


def _one_of(had: Statement, name: Referent, plural: str) -> Statement:
    """That Lotte is my kid, from "I have two kids, Lotte and Sem"."""
    if not MANY.search(plural) or name.text.lower() == plural:
        return had
    noun = re.sub(r"(?<=child)ren$|s$", "", re.sub(r"(?<=[bpn])ies$", "y", plural))
    return replace(had, subject=name, predicate="be", object=Referent("Related", noun, had.subject))


def antecedents(mentioned: Referent) -> dict[str, Referent]:
    """The pronouns that may stand for it from now on."""
    vague = mentioned.kind == "Related" and mentioned.of and mentioned.of.kind == "Pronoun"
    if vague or mentioned.kind not in ("Named", "Related", "Called"):
        return {}
    many = mentioned.kind == "Related" and MANY.search(mentioned.text)
    return dict.fromkeys(("they",) if many else ("he", "she"), mentioned)


def chance(clause: Sequence[Word]) -> float:
    """Each tag may be likely and the whole still be wrong: two verbs, or a phrase in pieces."""
    said = [word for word in clause if word.text[-1].isalnum() and word.key not in FILLERS]
    runs = [(role, list(run)) for role, run in groupby(said, lambda word: word.role)]
    torn = sum(word.role == Role.VERB for word in said) > 1
    for (role, before), (_, between), (again, after) in zip(runs, runs[1:], runs[2:], strict=False):
        if role == again and role in PHRASE_ROLES and between[0].role != Role.LINK:
            named = Kind.ALIAS in (before[-1].kind, after[0].kind)
            stutter = [word.key for word in between] == [after[0].key]
            torn |= not (after[0].start or named or stutter)
    return math.prod(word.chance for word in clause) * (TORN if torn else 1)


def _is_duty(clause: Sequence[Word]) -> bool:
    """What someone has to do, they have not done."""
    return any(
        first.key in ("have", "has") and second.key == "to" and third.role == Role.VERB
        for first, second, third in zip(clause, clause[1:], clause[2:], strict=False)
    )


def _extend(found: list[list[Word]], word: Word) -> None:
    if not found or word.start == Start.PHRASE:
        found.append([])
    found[-1].append(word)


def _complements(clause: Sequence[Word]) -> list[_Complement]:
    found = [_Complement()]
    for word in clause:
        if word.role == Role.LINK:
            if found[-1].phrases:
                found.append(_Complement(["born"] if "born" in found[0].links else []))
            found[-1].links.append(word.key)
        elif word.role == Role.OBJECT:
            _extend(found[-1].phrases, word)
    if len(found) > 1 and not found[-1].phrases:  # "where are you from"
        stranded = found.pop()
        found[0].links += [link for link in stranded.links if link not in found[0].links]
    return found


def perspective(
    clause: Sequence[Word], verb: str = "", shared: Statement | None = None
) -> Statement:
    """A statement without its triple. Clauses that share a subject share a hedge and a source."""
    roles = {word.role for word in clause}
    perfect = any(word.key in PERFECT and not word.role for word in clause)
    hedge = "Possibly" if Role.POSSIBLY in roles else "Probably" * (Role.PROBABLY in roles)
    born = any(word.key == "born" for word in clause)
    return Statement(
        Referent(""),
        "",
        denied=Role.DENIED in roles or verb.endswith("n't"),
        formerly=Role.FORMERLY in roles or (verb in ENDED and not perfect and not born),
        hedge=hedge or (shared.hedge if shared else ""),
        sentiment="Gladly" if Role.GLADLY in roles else "Sadly" * (Role.SADLY in roles),
        source=next(iter(phrases(clause, Role.SOURCE)), shared.source if shared else None),
    )


def _predicate(verb: str, links: Sequence[str]) -> str:
    verb = verb.removesuffix("n't")
    if verb in ("come", "comes") and links == ["from"]:
        return "be-from"
    predicate = "-".join(re.findall(r"\w+", " ".join([lemmas().get(verb, verb), *links])))
    return SYNONYMS.get(predicate, predicate).replace("be-born", "born")


def _occupation(predicate: str, first: _Complement) -> str:
    """Both "a job at Acme" and "a nurse at Acme" say where someone works."""
    verb, _, link = predicate.partition("-")
    noun = first.phrases[-1][-1].key
    if (
        first.links
        or link not in ("at", "for", "with", "as")
        or (verb != "be" and not (noun in JOBS and verb in TAKING))
    ):
        return predicate
    return "study-at" if noun == "student" else "work-as" if link == "as" else "work-at"


def plain(said: Statement) -> Iterator[Statement]:
    """One form for each of the things that people word in several ways."""
    subject, predicate, value = said.subject, said.predicate, said.object
    if not value:
        if predicate.partition("-")[0] != "be":
            yield said
    elif predicate == "be" and subject.of and subject.text.lower() == "name":
        yield from plain(replace(said, subject=subject.of, predicate="name"))
    elif predicate == "name" and value.kind == "Thing":
        yield replace(said, object=Referent("Named", value.text))
    elif predicate == "be" and subject.kind == "Speaker" and value.kind == "Named":
        yield replace(said, predicate="name")
    elif predicate == "be" and subject.kind == "Pronoun" and value.kind == "Called" and value.of:
        yield replace(said, subject=Referent("Named", value.text), object=value.of)
    elif predicate == "be" and value.text.lower() in OWNED:
        yield replace(said, subject=OWNED[value.text.lower()], predicate="own", object=subject)
    elif predicate == "be" and value == Referent("Wh", "how old"):
        yield replace(said, predicate="age", object=Referent("Wh", "what"))
    elif predicate == "be" and (age := _age(subject, value)):
        yield replace(said, predicate="age", object=Referent("Thing", age))
    elif predicate == "do" and value.kind == "Wh":
        yield replace(said, predicate="work-as")
    elif predicate == "stand" and said.denied:
        yield replace(said, predicate="hate", denied=False)
    elif predicate in ("have", "own") and value.kind == "Called" and value.of:
        yield (had := replace(said, object=value.of))
        name = Referent("Named", value.text)
        yield replace(said, subject=_mentioned(had), predicate="name", object=name)
    else:
        yield said


def _age(subject: Referent, value: Referent) -> str:
    found = AGE.fullmatch(value.text)
    counts_else = subject.kind == "Thing" or ATTRIBUTE.fullmatch(subject.text)
    return found[1].strip() if found and (found[2] or not counts_else) else ""


def _mentioned(said: Statement) -> Referent:
    """What a following "who" or "it" means. After "I have a dog", that is my dog."""
    if not said.object or (said.predicate == "be" and said.object.kind == "Thing"):
        return said.subject
    article, _, noun = said.object.text.partition(" ")
    if said.predicate in ("have", "own") and article.lower() in ("a", "an", "one") and noun:
        return Referent("Related", noun, said.subject)
    return said.object


def _with_sentiment(said: Statement) -> Statement:
    if said.predicate in LIKING:
        return replace(said, sentiment="Sadly" if said.denied else "Gladly")
    if said.predicate in LOATHING and not said.denied:
        return replace(said, sentiment="Sadly")
    return said
