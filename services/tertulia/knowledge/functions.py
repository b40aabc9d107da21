"""Memory's part of the language: referents, statements, and the turns that tell and ask."""

from dataclasses import dataclass, replace
from typing import Any

from tertulia.dataflow import (
    Context,
    Node,
    NoMatch,
    Refusal,
    Source,
    Unsupported,
    at_start,
    every_turn,
    function,
    phrase_resolver,
    undoer,
)
from tertulia.dataflow.functions.answers import answer
from tertulia.dataflow.graph import constant
from tertulia.knowledge.memory import Memory
from tertulia.knowledge.talk import meaning
from tertulia.knowledge.talk.answers import Asking, Describing
from tertulia.knowledge.talk.meaning import Referent, spoken
from tertulia.knowledge.talk.mentioning import note_mentions
from tertulia.knowledge.talk.phrases import last_seen, people_meant, places_meant
from tertulia.knowledge.talk.recalling import recall, remark_on
from tertulia.knowledge.talk.scene import Scene
from tertulia.knowledge.talk.secrets import guard, keep_private, withdraw
from tertulia.knowledge.talk.telling import Telling
from tertulia.mesh.registry import Registry
from tertulia_client import v1

MAX_CLAIMS = 32
MAX_PHRASE_CHARACTERS = 500


@dataclass(frozen=True)
class Statements:
    parts: tuple[meaning.Statement, ...]

    def changed(self, **changes: Any) -> Statements:
        return Statements(tuple(replace(part, **changes) for part in self.parts))


def _words(text: str) -> str:
    if not "".join(text.split()).strip(".,!?") or len(text) > MAX_PHRASE_CHARACTERS:
        raise Unsupported(f"A name or a phrase has 1 to {MAX_PHRASE_CHARACTERS} characters.")
    return text


@function
def Speaker() -> Referent:
    return meaning.Speaker()


@function
def Agent() -> Referent:
    return meaning.Agent()


@function
def Named(name: str) -> Referent:
    return meaning.Phrase(_words(name), proper=True)


@function
def Thing(words: str) -> Referent:
    return meaning.Phrase(_words(words))


@function
def Pronoun(word: str) -> Referent:
    return meaning.Pronoun(_words(word))


@function
def Related(owner: Referent, noun: str) -> Referent:
    return meaning.Related(owner, _words(noun).lower())


@function
def Called(described: Referent, name: str) -> Referent:
    return meaning.Called(described, _words(name))


@function
def Wh(word: str) -> Referent:
    return meaning.Wh(_words(word).lower())


@function
def Claim(subject: Referent, predicate: str, object: Referent) -> Statements:
    return Statements((meaning.Statement(subject, _words(predicate), object),))


@function
def Intransitive(subject: Referent, predicate: str) -> Statements:
    return Statements((meaning.Statement(subject, _words(predicate)),))


@function
def Both(first: Statements, second: Statements) -> Statements:
    if len(first.parts) + len(second.parts) > MAX_CLAIMS:
        raise Unsupported(f"I can take {MAX_CLAIMS} claims at a time.")
    return Statements(first.parts + second.parts)


@function
def Denied(statement: Statements) -> Statements:
    return Statements(tuple(replace(part, positive=not part.positive) for part in statement.parts))


@function
def Possibly(statement: Statements) -> Statements:
    return statement.changed(certainty=v1.CERTAINTY_POSSIBLE)


@function
def Probably(statement: Statements) -> Statements:
    return statement.changed(certainty=v1.CERTAINTY_PROBABLE)


@function
def Formerly(statement: Statements) -> Statements:
    return statement.changed(former=True)


@function
def Gladly(statement: Statements) -> Statements:
    return statement.changed(sentiment=v1.SENTIMENT_POSITIVE)


@function
def Sadly(statement: Statements) -> Statements:
    return statement.changed(sentiment=v1.SENTIMENT_NEGATIVE)


@function
def Privately(statement: Statements) -> Statements:
    return statement.changed(confidential=True)


@function
def AccordingTo(source: Referent, statement: Statements) -> Statements:
    return statement.changed(according_to=source)


@function
def Tell(context: Context, statement: Statements) -> None:
    Telling(statement.parts).run(context)


@function
def Ask(context: Context, statement: Statements) -> None:
    Asking(statement.parts).run(context)


@function
def Describe(context: Context, referent: Referent) -> None:
    Describing(referent).run(context)


@function
def Recall(context: Context, words: str) -> None:
    scene = Scene(context)
    if recall(scene, _words(words)):
        return scene.close()
    if scene.view.listener.hears_shared:
        raise NoMatch("I don't remember that, or can't say.")
    raise Refusal("Sorry, I only go back over conversations with people I know.")


@function
def ShortAnswer(context: Context, referent: Referent) -> object:
    return answer(context, referent, spoken(referent))


@function
def KeepPrivate(context: Context) -> None:
    keep_private(context)


@undoer(Source.KNOWLEDGE)
def take_back(context: Context) -> Node | None:
    return constant(None) if withdraw(context) else None


@at_start
def open_memory(registry: Registry) -> None:
    registry.get(Memory)


@every_turn
def note(context: Context) -> None:
    guard(context)
    note_mentions(context)


@phrase_resolver("person")
def person(context: Context, words: str) -> list[str]:
    return people_meant(context, words)


@phrase_resolver("place")
def place(context: Context, words: str) -> list[str]:
    return places_meant(context, words)


@phrase_resolver("remark")
def remark(context: Context, question: str) -> list[str]:
    scene = Scene(context)
    quote = remark_on(scene, question)
    if scene.tells_secret:
        scene.confide([])
    return [quote] if quote else []


@phrase_resolver("sighting")
def sighting(context: Context, words: str) -> list[str]:
    return last_seen(context, words)
