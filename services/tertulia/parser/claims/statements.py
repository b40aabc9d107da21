"""What a turn says, as a program for the executor and as labelled claims."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from tertulia.dataflow.lispress import Call, Expression, Literal
from tertulia_client import v1

AGENT_LABEL = "tertulia"
STRANGER_LABEL = "speaker"

# "Where do I work?" asks for "work-at".
PLACE_LINKS = {"work": "at", "study": "at", "teach": "at", "volunteer": "at"} | dict.fromkeys(
    ("go", "move", "travel", "fly"), "to"
)
PLACING = re.compile(r"-(in|at|to|from|on|for)$")
# Nouns whose value is the point: "my hobby is chess", unlike "my car is red".
ATTRIBUTE = re.compile(
    r"(favou?rite|biggest|greatest|least) .*|(.* )?(birthday|anniversary|hobby|hobbies|job|number"
    r"|address|email|name|surname|nickname|type|size|age|hometown|profession|nationality|password)",
    re.IGNORECASE,
)
CERTAINTIES = {
    "": v1.CERTAINTY_CERTAIN,
    "Probably": v1.CERTAINTY_PROBABLE,
    "Possibly": v1.CERTAINTY_POSSIBLE,
}
SENTIMENTS = {
    "": v1.SENTIMENT_UNSPECIFIED,
    "Gladly": v1.SENTIMENT_POSITIVE,
    "Sadly": v1.SENTIMENT_NEGATIVE,
}


def call(name: str, *args: Expression | str) -> Call:
    return Call(name, [Literal(arg) if isinstance(arg, str) else arg for arg in args])


@dataclass(frozen=True, slots=True)
class Referent:
    """`kind` is its function: Speaker, Agent, Named, Thing, Pronoun, Related, Called or Wh."""

    kind: str
    text: str = ""
    of: Referent | None = None

    def program(self) -> Call:
        owner = [self.of.program()] if self.of else []
        return call(self.kind, *owner, *filter(None, [self.text]))

    def label(self, speaker: str) -> str:
        if self.kind == "Related" and self.of:
            return f"{self.of.label(speaker)}-{_fold(self.text)}"
        fixed = {"Speaker": _fold(speaker) or STRANGER_LABEL, "Agent": AGENT_LABEL, "Wh": "?"}
        return fixed.get(self.kind) or _fold(self.text)

    def resolved(self, pronouns: dict[str, Referent]) -> Referent:
        if self.of:
            return replace(self, of=self.of.resolved(pronouns))
        return pronouns.get(self.text.lower(), self) if self.kind == "Pronoun" else self

    def appositions(self) -> Iterator[Statement]:
        """That Mira is my sister, from "my sister Mira"."""
        if self.of:
            yield from self.of.appositions()
            if self.kind == "Called":
                yield Statement(Referent("Named", self.text), "be", self.of)


SPEAKER = Referent("Speaker")
AGENT = Referent("Agent")


@dataclass(frozen=True, slots=True)
class Statement:
    """`hedge` and `sentiment` name their wrapping functions, or are empty."""

    subject: Referent
    predicate: str
    object: Referent | None = None
    denied: bool = False
    formerly: bool = False
    hedge: str = ""
    sentiment: str = ""
    source: Referent | None = None

    @property
    def referents(self) -> list[Referent]:
        return [self.subject, self.object] if self.object else [self.subject]

    def resolved(self, pronouns: dict[str, Referent]) -> Statement:
        return replace(
            self,
            subject=self.subject.resolved(pronouns),
            object=self.object and self.object.resolved(pronouns),
        )

    @property
    def full_predicate(self) -> str:
        """With the word that "where" leaves unsaid."""
        if PLACING.search(self.predicate) or self.object != Referent("Wh", "where"):
            return self.predicate
        return f"{self.predicate}-{PLACE_LINKS.get(self.predicate, 'in')}"

    def program(self) -> Call:
        predicate = self.full_predicate
        program = (
            call("Claim", self.subject.program(), predicate, self.object.program())
            if self.object
            else call("Intransitive", self.subject.program(), predicate)
        )
        wrappers = ("Denied" * self.denied, "Formerly" * self.formerly, self.hedge, self.sentiment)
        for wrapper in filter(None, wrappers):
            program = call(wrapper, program)
        return call("AccordingTo", self.source.program(), program) if self.source else program

    def triple(self, speaker: str, missing: str) -> tuple[str, str, str]:
        """Its labels. Both "Mira is my sister" and "my sister is Mira" give: ann sister mira."""
        subject, predicate, value = self.subject, self.predicate, self.object
        if predicate == "be" and value:
            if value.kind == "Related" and value.of and subject.kind != "Related":
                subject, predicate, value = value.of, _fold(value.text), subject
            elif subject.kind == "Related" and subject.of and _is_value(value, subject.text):
                subject, predicate = subject.of, _fold(subject.text)
        label = re.sub(r"^an?-", "", value.label(speaker)) if value else missing
        return subject.label(speaker), predicate, label


def conjunction(statements: Sequence[Statement]) -> Call:
    first, *rest = statements
    return call("Both", first.program(), conjunction(rest)) if rest else first.program()


def claims(statements: Sequence[Statement], speaker: str, *, asked: bool) -> list[v1.Claim]:
    """Each triple once. What a question takes for granted is not claimed."""
    found: dict[tuple[str, str, str, bool], v1.Claim] = {}
    for said in statements:
        implied = [each for referent in said.referents for each in referent.appositions()]
        for statement in [said] if asked else [*implied, said]:
            subject, predicate, value = statement.triple(speaker, "?" if asked else "")
            found[subject, predicate, value, statement.denied] = v1.Claim(
                subject=v1.Entity(label=subject),
                predicate=predicate,
                object=v1.Entity(label=value),
                polarity=v1.POLARITY_NEGATIVE if statement.denied else v1.POLARITY_POSITIVE,
                certainty=CERTAINTIES[statement.hedge],
                sentiment=SENTIMENTS[statement.sentiment],
            )
    return list(found.values())


def _is_value(value: Referent, noun: str) -> bool:
    asks_for_it = value.kind == "Wh" and value.text == "who"
    return asks_for_it or value.kind in ("Named", "Agent") or bool(ATTRIBUTE.fullmatch(noun))


def _fold(text: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", text.lower().replace("'", "")))
