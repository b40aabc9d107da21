"""What a turn says, before its words are tied to anyone or anything."""

import re
from dataclasses import dataclass, replace

from tertulia.knowledge.facts import SAME_AS, UNREAL, Node
from tertulia.knowledge.ontology import Ontology
from tertulia.knowledge.talk.english import auxiliary_in
from tertulia.knowledge.words import NUMBERS, PREPOSITIONS, SPELLINGS, fold, occurrences, words
from tertulia_client import v1


class Referent:
    """A way of pointing at someone or something."""


@dataclass(frozen=True)
class Speaker(Referent):
    pass


@dataclass(frozen=True)
class Agent(Referent):
    pass


@dataclass(frozen=True)
class Phrase(Referent):
    """`proper` is the parser's guess that it is a name."""

    text: str
    proper: bool = False


@dataclass(frozen=True)
class Pronoun(Referent):
    word: str


@dataclass(frozen=True)
class Related(Referent):
    owner: Referent
    noun: str


@dataclass(frozen=True)
class Called(Referent):
    described: Referent
    name: str


@dataclass(frozen=True)
class Wh(Referent):
    word: str


@dataclass(frozen=True)
class Known(Referent):
    node: Node


@dataclass(frozen=True)
class Statement:
    subject: Referent
    predicate: str
    object: Referent | None = None
    positive: bool = True
    certainty: v1.Certainty = v1.CERTAINTY_CERTAIN
    sentiment: v1.Sentiment = v1.SENTIMENT_UNSPECIFIED
    former: bool = False
    auxiliary: str = ""
    according_to: Referent | None = None
    confidential: bool = False


FIRST_PERSON = ("i", "me", "my", "myself", "mine", "we", "us", "our")
SECOND_PERSON = ("you", "your", "yourself")
PRONOUNS = {
    **dict.fromkeys(("she", "her", "herself"), "she"),
    **dict.fromkeys(("he", "him", "his", "himself"), "he"),
    **dict.fromkeys(("they", "them", "their"), "they"),
    **dict.fromkeys(("it", "its", "this", "that"), "it"),
    "there": "there",
    "here": "here",
}
OWNED = re.compile(r"(?i)(?:(.+)['’]s|(my|our|your|his|her|their)) (.+)")
YEARS = re.compile(r"(?i)(.+?)[ -]years?[ -]old|(\d{1,3})")
# "Where do you work?" "For Acme."
ANSWER_OPENERS = ("in", "at", "from", "for", "as")
ANSWER_ENDINGS = tuple(f"-{word}" for word in ANSWER_OPENERS)
EMPLOYER = re.compile(r" (at|as) [^,.;!?]+?(?= (?:and|but|now|since|so)\b|[,.;!?]|$)")
USED_TO = re.compile(r"(?i)\bused? to\b")
IS_CALLED = re.compile(r"(?i)(\b(is|are|am|was)|['’](s|m|re))\b.*\bcalled\b|\bcall me\b")


def spoken(referent: Referent) -> str:
    """The words in which a referent may have been said."""
    match referent:
        case Phrase(text) | Pronoun(text) | Related(_, text) | Called(_, text):
            return text
    return ""


def read_phrase(text: str, ontology: Ontology, proper: bool = False) -> Referent:
    """Reads "my sister", "Mom" and "him" as such, even if they came as a name or a thing."""
    text = " ".join(text.split()).strip(".,!?")
    lower = text.lower()
    if lower in FIRST_PERSON and text != "US":
        return Speaker()
    if lower in SECOND_PERSON:
        return Agent()
    if lower in PRONOUNS and text != "IT":
        return Pronoun(lower)
    if lower in ("mom", "mum", "dad", "grandma", "grandpa", "granny"):
        return Related(Speaker(), lower)
    if owned := OWNED.fullmatch(text):
        name, pronoun, noun = owned.groups()
        described, _, last = noun.rpartition(" ")
        is_link = not ontology.possession(ontology.link(noun)[0])
        owner = read_phrase(name or pronoun, ontology, proper=True)
        if described and not is_link and ontology.role(ontology.link(described)[0]):
            return Called(Related(owner, described), last)
        if is_link or (pronoun and len(noun.split()) < 3):  # but not "Luigi's Pizza"
            return Related(owner, noun)
    return Phrase(text, proper)


def normalise(statement: Statement, text: str, ontology: Ontology) -> list[Statement]:
    """One form for each way of saying a thing, so that "a job at Acme" meets "work at"."""
    predicate = "-".join(SPELLINGS.get(word, word) for word in words(statement.predicate))
    auxiliary = statement.auxiliary or auxiliary_in(text, predicate.partition("-")[0])
    subject, object_ = statement.subject, statement.object
    if isinstance(object_, Phrase):
        object_ = _with_employer(object_, text, ontology)
        predicate, object_ = _move_boundary(predicate, object_, ontology)
        if predicate == "age" and _is_a_thing(subject, ontology) and "old" not in words(text):
            predicate = "be"  # "My locker is 214."
    if predicate == SAME_AS:  # saying so merges nobody
        predicate = f"be-{SAME_AS}"
    if predicate == "call" and IS_CALLED.search(text):
        predicate = "name"
    is_plan = auxiliary in UNREAL or auxiliary == "be"  # "I am moving to Delft" is not yet so
    is_no_move = "-to" in predicate and is_plan
    is_no_move |= predicate == "move-to" and _is_no_home(object_, ontology)
    if (canonical := ontology.canonical(predicate)) and not is_no_move:
        predicate, auxiliary = canonical, auxiliary * (auxiliary in UNREAL)
    if ontology.attribute(predicate) or predicate.startswith("born-"):
        auxiliary = ""
    is_over = statement.former and not predicate.startswith("born-")
    if (is_over and auxiliary != "did") or (is_over and USED_TO.search(text)):
        auxiliary = ""
    statement = replace(
        statement,
        subject=_reread(subject, ontology),
        predicate=predicate,
        object=object_ and _reread(object_, ontology),
        auxiliary=auxiliary,
        former=is_over,
    )
    if predicate in ("be", "work-as") and isinstance(object_, Phrase):
        job, at, employer = object_.text.partition(" at ")
        if at and "profession" in ontology.kinds(job):
            workplace = replace(statement, predicate="work-at", object=Phrase(employer))
            return [replace(statement, object=Phrase(job)), workplace]
    return [statement]


def _is_a_thing(referent: Referent, ontology: Ontology) -> bool:
    if not isinstance(referent, Related):
        return False
    head = referent.noun.rpartition(" ")[2]
    is_alive = ontology.with_superclasses(ontology.kinds(head)) & {
        "agent",
        "profession",
        "female",
        "male",
    }
    return not is_alive and not ontology.role(ontology.link(head)[0])


def _is_no_home(place: Referent | None, ontology: Ontology) -> bool:
    """Whoever moves to the sofa or to the sales team lives where they did."""
    text = spoken(place) if place else ""
    return text.startswith("the ") and text.islower() and not ontology.kinds(text)


def _reread(referent: Referent, ontology: Ontology) -> Referent:
    if isinstance(referent, Phrase):
        return read_phrase(referent.text, ontology, referent.proper)
    return read_phrase(referent.word, ontology) if isinstance(referent, Pronoun) else referent


def _with_employer(phrase: Phrase, text: str, ontology: Ontology) -> Phrase:
    """A parser may end its triple at "a job" or "a nurse", before the "at Acme" that follows."""
    is_job = phrase.text.endswith(("job", "position")) or "profession" in ontology.kinds(
        phrase.text
    )
    for at in occurrences(phrase.text, text) if is_job else ():
        if employer := EMPLOYER.match(text, at.stop):
            return Phrase(phrase.text + employer[0])
    return phrase


def _move_boundary(predicate: str, phrase: Phrase, ontology: Ontology) -> tuple[str, Phrase]:
    """Gives the predicate the object's first words, where they belong to it."""
    if predicate in ("be", "age", "turn") and (years := YEARS.fullmatch(phrase.text)):
        return "age", Phrase(years[1] or years[2])
    if predicate == "turn" and phrase.text.lower() in NUMBERS:
        return "age", phrase
    parts = phrase.text.split()
    if parts[1:] and parts[0].lower() in ANSWER_OPENERS and predicate.endswith(ANSWER_ENDINGS):
        return predicate, Phrase(" ".join(parts[1:]), phrase.proper)
    for count in range(min(4, len(parts) - 1), 0, -1):
        longer = f"{predicate}-{fold(' '.join(parts[:count]))}"
        last = parts[count - 1].lower()
        is_preposition = count == 1 and last in PREPOSITIONS - {"to"}
        is_wording = last in (*PREPOSITIONS, "as") and (
            ontology.canonical(longer) or ontology.describes(longer)
        )
        if is_wording or (is_preposition and "-" not in predicate):
            return longer, Phrase(" ".join(parts[count:]), phrase.proper)
    return predicate, phrase
