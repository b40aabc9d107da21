"""From an act and its tagged words to a program."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from tertulia.dataflow import lispress
from tertulia.dataflow.lispress import Expression
from tertulia.parser.claims import clauses, dialogue
from tertulia.parser.claims.statements import (
    AGENT,
    ATTRIBUTE,
    SPEAKER,
    Referent,
    Statement,
    call,
    conjunction,
)
from tertulia.parser.claims.tagger import Tagger
from tertulia.parser.claims.tags import Act, Role, Setting
from tertulia.parser.claims.words import Word, spell, split
from tertulia_client import v1

SMALL_TALK = "(SmallTalk)"
CUES = {
    Act.SMALL_TALK: SMALL_TALK,
    Act.YES: dialogue.YES,
    Act.NO: dialogue.NO,
    Act.GREET: "(Greet)",
    Act.GOODBYE: "(Goodbye)",
    Act.STOP: "(Stop)",
    Act.SEE: "(WhatDoYouSee)",
    Act.IDENTITY: '(AboutAgent "identity")',
    Act.ABILITIES: '(AboutAgent "abilities")',
    Act.MAKER: '(AboutAgent "maker")',
    Act.PRIVACY: '(AboutAgent "privacy")',
    Act.WELLBEING: '(AboutAgent "wellbeing")',
    Act.WHO_AM_I: "(WhoAmI)",
    Act.FORGET_ME: "(ForgetMe)",
    Act.KEEP_PRIVATE: "(KeepPrivate)",
    Act.REQUEST: "(FenceOther)",
    Act.TAKE_BACK: "(TakeBack)",
    Act.REMEMBER_ME: "(RememberMe)",
    Act.WAS_DONE: "(WasThatDone)",
    Act.REPEAT: "(RepeatAgent)",
}
# Cues that are questions too, and so have a triple.
ASKING_CUES = (Act.SEE, Act.IDENTITY, Act.ABILITIES, Act.MAKER, Act.WHO_AM_I)
FOLLOWS_UP = re.compile(r"((ok|okay|so|and|what about|how about)\b\W*)+", re.IGNORECASE)
# What a question may leave open and still fit one triple.
GAP = re.compile(r"who|what|where|when|how many .+")
MISTAKEN = re.compile(r"((no|wait|sorry) )*that( 's| is)( wrong| false| not (true|right|correct))")
RECTIFIED = re.compile(
    r"(?i)(?:(?:no|sorry|actually)\W+)+it(?: ?['’]s| is) "
    r"(?!(?:not|no|a secret|secret|private|fine|ok|okay|all ?right|true|wrong|just|still)\b)"
    r"(\w+(?: \w+){0,3})[.!]?"
)
# In a turn of several clauses, one that is less likely than this is left out.
SURE_CLAUSE = 0.5


@dataclass(frozen=True, slots=True)
class Meaning:
    program: str
    # That the words' tags are right, as far as the program rests on them.
    chance: float = 1.0
    statements: Sequence[Statement] = ()
    asked: bool = False


def meaning_of(
    act: Act, words: Sequence[Word], context: Sequence[v1.Exchange], tagger: Tagger
) -> Meaning:
    if act in CUES:
        return Meaning(CUES[act], 1, _questions(words) if act in ASKING_CUES else [], asked=True)
    if act == Act.TELL:
        return _told(words)
    if act == Act.ASK:
        return _asked(words)
    if act == Act.RECALL:
        return _recall(words)
    if act == Act.DESCRIBE:
        return _described(words, dialogue.last_claim(context, "Ask"))
    if act == Act.MORE:
        whom = next(iter(dialogue.pronouns(context).values()), None)
        return Meaning(_yield("Describe", whom.program()) if whom else SMALL_TALK)

    values = clauses.phrases(words, Role.OBJECT)
    if not values or not values[0].text:
        return Meaning(SMALL_TALK, 0)
    if act == Act.CORRECT:
        return _corrected(words, values[0], dialogue.last_claim(context, "Tell"))
    if act == Act.SEEN:
        seen = call("HaveYouSeen", re.sub(r"(?i)^(an?|the|some) ", "", values[0].text))
        said = Statement(AGENT, "see", values[0])
        return Meaning(lispress.write(seen), _chance(words), [said], asked=True)
    if act == Act.INTRODUCE or dialogue.setting(context) == Setting.NAME_QUESTION:
        return _introduction(values[0].text, _chance(words))
    if question := split(dialogue.last_question(context)):
        tagger.tag(question, Setting.PLAIN)
        return _answer(words, values[: clauses.MAX_STATEMENTS], _questions(question))
    return Meaning(SMALL_TALK)


def repair_of(words: Sequence[Word], context: Sequence[v1.Exchange]) -> Meaning | None:
    """The set phrases that mend a statement: "that's wrong", and "no, it's blue", for two."""
    said = " ".join(word.key for word in words if word.text[-1].isalpha())
    is_answer = dialogue.setting(context) == Setting.YES_NO_QUESTION
    if (
        MISTAKEN.fullmatch(said)
        and not is_answer
        and (told := dialogue.last_claim(context, "Tell"))
    ):
        denial = replace(told, denied=True)
        return Meaning(_yield("Tell", denial.program()), 1, [denial])
    return None if is_answer else _rectified(words, context)


def _rectified(words: Sequence[Word], context: Sequence[v1.Exchange]) -> Meaning | None:
    """Reads "No, it's blue", after a turn about someone's favourite colour."""
    value = RECTIFIED.fullmatch(spell(words))
    last = value and (dialogue.last_claim(context, "Ask") or dialogue.last_claim(context, "Tell"))
    if not (value and last and last.subject.of and ATTRIBUTE.fullmatch(last.subject.text)):
        return None
    said = replace(last, object=Referent("Thing", value[1]))
    return Meaning(_yield("Tell", said.program()), 1, [said])


def _corrected(words: Sequence[Word], meant: Referent, last: Statement | None) -> Meaning:
    """Reads "I meant Porto". It replaces the part that it names, or the only one of its kind."""
    if not last or not last.object:
        return Meaning(SMALL_TALK, 0)
    rest = spell([word for word in words if not word.role]).lower()
    parts = [part for part in last.referents if part.text]
    named = [part for part in parts if re.search(rf"\b{re.escape(part.text.lower())}\b", rest)]
    wrong = named or [part for part in parts if part.kind == meant.kind]
    if len(wrong) != 1 or wrong[0] == meant:
        return Meaning(SMALL_TALK, 0)
    right = (
        replace(last, subject=meant) if wrong[0] is last.subject else replace(last, object=meant)
    )
    said = [replace(last, denied=True), right]
    return Meaning(_yield("Tell", conjunction(said)), _chance(words), said)


def _chance(words: Sequence[Word]) -> float:
    return math.prod(word.chance for word in words)


def _yield(function: str, argument: Expression | str) -> str:
    return lispress.write(call("Yield", call(function, argument)))


def _questions(words: Sequence[Word]) -> list[Statement]:
    return [each for each, _ in clauses.statements(words, asked=True)]


def _recall(words: Sequence[Word]) -> Meaning:
    return Meaning(_yield("Recall", spell(words)))


def _introduction(name: str, chance: float) -> Meaning:
    said = Statement(SPEAKER, "name", Referent("Named", name))
    return Meaning(lispress.write(call("Introduce", name)), chance, [said])


def _told(words: Sequence[Word]) -> Meaning:
    found = clauses.statements(words, asked=False)
    private = any(word.role == Role.PRIVATELY for word in words)
    if not found:
        return Meaning(CUES[Act.KEEP_PRIVATE] if private else SMALL_TALK)
    kept = [each for each in found if each[1] >= SURE_CLAUSE] or found
    said, chance = [each for each, _ in kept], min(chance for _, chance in kept)
    if (name := said[0].object) and said == [Statement(SPEAKER, "name", name)] and name.text:
        return _introduction(name.text, chance)
    program = call("Privately", conjunction(said)) if private else conjunction(said)
    return Meaning(_yield("Tell", program), chance, said)


def _asked(words: Sequence[Word]) -> Meaning:
    """A question that does not fit one triple is looked up in what people said."""
    found, subjects = _questions(words), clauses.phrases(words, Role.SUBJECT)
    if not found and len(subjects) == 1 and subjects[0].kind == "Related":  # tell me my address
        found = list(clauses.plain(Statement(subjects[0], "be", Referent("Wh", "what"))))
    if len(found) == 1 and re.fullmatch("(?i)favou?rite", found[0].subject.text):
        kind = [word.text for word in words if word.role == Role.OBJECT][1:]  # which *band* is
        text = " ".join([found[0].subject.text, *kind])
        found = [replace(found[0], subject=replace(found[0].subject, text=text))]
    gaps = [each.text for said in found for each in said.referents if each.kind == "Wh"]
    fits = len(found) == 1 and all(map(GAP.fullmatch, gaps))
    if not fits or (chance := clauses.chance(words)) < SURE_CLAUSE:
        return _recall(words)
    match found[0]:
        case Statement(Referent("Named" | "Pronoun") as whom, "be", Referent("Wh", "who")):
            program = _yield("Describe", whom.program())
        case Statement(Referent("Agent"), "know" | "remember", Referent() as whom) if not gaps:
            program = _yield("Describe", whom.program())
        case question:
            program = _yield("Ask", question.program())
    return Meaning(program, chance, found, asked=True)


def _described(words: Sequence[Word], last: Statement | None) -> Meaning:
    """After a question, "and Bob?" asks the same of him."""
    subjects = clauses.phrases(words, Role.SUBJECT)
    if len(subjects) != 1:
        return _recall(words)
    (subject,) = subjects
    follows_up = FOLLOWS_UP.fullmatch(spell([word for word in words if not word.role]))
    if not follows_up or not last or last.subject.kind == "Wh":
        return Meaning(_yield("Describe", subject.program()), _chance(words))
    if last.subject.kind == "Related" and ATTRIBUTE.fullmatch(last.subject.text):
        subject = replace(last.subject, of=subject)
    again = replace(last, subject=subject)
    return Meaning(_yield("Ask", again.program()), _chance(words), [again], asked=True)


def _answer(
    words: Sequence[Word], values: Sequence[Referent], questions: Sequence[Statement]
) -> Meaning:
    """Fills in what the agent's question asks for."""
    view = clauses.perspective(words)
    filled = [
        replace(
            view,
            subject=_fill(gap.subject, value),
            predicate=gap.full_predicate,
            object=gap.object and _fill(gap.object, value),
        )
        for gap in questions[:1]
        if any(each.kind == "Wh" for each in gap.referents)
        for value in values
    ]
    if filled and (len(values) > 1 or view.hedge or view.denied):
        return Meaning(_yield("Tell", conjunction(filled)), _chance(words), filled)
    if view.denied:
        return Meaning(SMALL_TALK)
    return Meaning(_yield("ShortAnswer", values[0].program()), _chance(words), filled)


def _fill(slot: Referent, answer: Referent) -> Referent:
    """The agent's "you" is the speaker."""
    if slot.of:
        return replace(slot, of=_fill(slot.of, answer))
    return {"Wh": answer, "Agent": SPEAKER, "Speaker": AGENT}.get(slot.kind, slot)
