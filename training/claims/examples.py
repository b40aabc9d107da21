"""An endless stream of tagged turns, as people type them and as the recogniser writes them."""

import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from tertulia.parser.claims.clauses import FILLERS
from tertulia.parser.claims.tags import Act, Role, Setting, Start
from tertulia.parser.claims.words import Word, split
from training.claims.grammar import Grammar
from training.claims.teacher import Tagged
from training.programs.corpus import Turn

PLAIN, CALENDAR, YES_NO, OPEN, NAME = Setting
ANYWHERE = (PLAIN,) * 9 + (CALENDAR,) * 4 + (YES_NO,) * 3 + (OPEN,) * 3 + (NAME,)
AFTER_YES_NO = (YES_NO,) * 4 + (PLAIN,)
# For each rule of the grammar: its share, its act, and what it may follow.
RULES: dict[str, tuple[float, Act, Sequence[Setting]]] = {
    "TELL": (36, Act.TELL, ANYWHERE),
    "ASK": (16, Act.ASK, ANYWHERE),
    "RECALL": (3, Act.RECALL, ANYWHERE),
    "DESCRIBE": (1, Act.DESCRIBE, ANYWHERE),
    "FOLLOW_UP": (0.4, Act.DESCRIBE, (PLAIN,)),
    "REQUEST": (2.5, Act.REQUEST, ANYWHERE),
    "SMALL_TALK": (7, Act.SMALL_TALK, ANYWHERE),
    "OTHER": (2.5, Act.OTHER, ANYWHERE),
    "ANSWER": (2, Act.ANSWER, (OPEN,)),
    "NO_ANSWER": (0.6, Act.SMALL_TALK, (OPEN, OPEN, NAME)),
    "INTRODUCE": (1.5, Act.INTRODUCE, (*ANYWHERE, *(NAME,) * 8)),
    "NAME_ANSWER": (0.8, Act.INTRODUCE, (NAME,)),
    "YES": (3.5, Act.YES, AFTER_YES_NO),
    "NO": (3, Act.NO, AFTER_YES_NO),
    "UNSURE": (2, Act.UNSURE, (YES_NO,)),
    "FORGET_ME": (0.9, Act.FORGET_ME, ANYWHERE),
    "KEEP_PRIVATE": (0.9, Act.KEEP_PRIVATE, ANYWHERE),
    "STOP": (0.8, Act.STOP, (PLAIN, PLAIN, PLAIN, PLAIN, OPEN, OPEN, YES_NO, CALENDAR)),
    "PRIVACY": (0.8, Act.PRIVACY, ANYWHERE),
    "IDIOM": (1.2, Act.SMALL_TALK, ANYWHERE),
    "TAKE_BACK": (1.1, Act.TAKE_BACK, ANYWHERE),
    "REMEMBER_ME": (0.4, Act.REMEMBER_ME, (PLAIN, PLAIN, CALENDAR, OPEN)),
    "MORE": (0.25, Act.MORE, (PLAIN, PLAIN, OPEN, YES_NO)),
    "DOUBT": (0.25, Act.RECALL, (PLAIN, PLAIN, OPEN, YES_NO)),
    "DECLINE": (0.3, Act.NO, (OPEN, OPEN, NAME)),
    "CORRECT": (0.6, Act.CORRECT, (PLAIN, PLAIN, PLAIN, YES_NO)),
}
CUES = "GREET GOODBYE SEE SEEN IDENTITY ABILITIES MAKER WELLBEING WHO_AM_I WAS_DONE REPEAT"
RULES |= {name: (0.55, Act[name], ANYWHERE) for name in CUES.split()}
SMCALFLOW_SHARE, TAUGHT_SHARE = 0.24, 0.06
# SMCalFlow's labels for greetings, for "who am I" and for questions on people: all ours.
OVERRULED = ("(GenericPleasantry)", "(Yield (CurrentUser))", "(FencePeopleQa)")
# So are its farewells, its bare calls to wait, and its news of a journey.
OUR_CUES = re.compile(
    r"(?i).{0,20}\b(good ?)?bye\W*|\W*(wait|hold on|hang on)\W*"
    r"|I(.m| am) going to (?-i:[A-Z])\D*"
)
# Most of its turns give themselves away by one word. The others come up more often.
OBVIOUS = re.compile(
    r"(?i)meeting|appointment|event|calend|schedul|weather|\d|^(yes|ok|thank)\W*\w*\W*$"
)

CLITICS = {"am": "'m", "is": "'s", "are": "'re", "have": "'ve", "has": "'s", "will": "'ll"}
HOSTS = ("i", "you", "we", "they", "he", "she", "it", "that", "what", "who", "where", "when")
NEGATED = re.compile(r"do|does|did|is|are|was|were|have|has|could|must|should")


@dataclass(frozen=True, slots=True)
class Example:
    words: list[Word]
    act: Act
    setting: Setting


def stream(
    grammar: Grammar, taught: Sequence[Tagged], turns: Sequence[Turn], chance: random.Random
) -> Iterator[Example]:
    turns = [
        turn
        for turn in turns
        if turn.program not in OVERRULED and not OUR_CUES.fullmatch(turn.text)
    ]
    turns += 4 * [turn for turn in turns if not OBVIOUS.search(turn.text)]
    by_act = [[each for each in taught if each[0] == act] for act in (Act.TELL, Act.SMALL_TALK)]
    shares = [share for share, _, _ in RULES.values()]
    while True:
        draw = chance.random()
        if draw < SMCALFLOW_SHARE:
            example = _theirs(chance.choice(turns), chance)
        elif draw < SMCALFLOW_SHARE + TAUGHT_SHARE:
            act, words = chance.choice(chance.choice(by_act))
            example = Example(words, act, chance.choice(ANYWHERE if act == Act.TELL else (PLAIN,)))
        else:
            (rule,) = chance.choices(list(RULES), shares)
            _, act, settings = RULES[rule]
            words, setting = _written(grammar.generate(rule), chance), chance.choice(settings)
            # After a question, "great" is an answer.
            brief = rule == "SMALL_TALK" and len(words) < 7
            # Unasked, "remember me" is no answer.
            consents = act == Act.YES and any(word.key == "remember" for word in words)
            example = Example(words, act, PLAIN if brief else YES_NO if consents else setting)
        if words := _heard(example.words, chance):
            yield replace(example, words=words)


def _theirs(turn: Turn, chance: random.Random) -> Example:
    words, setting = split(turn.text), CALENDAR if turn.context else PLAIN
    leans = re.search("Confirm|Revise|Choose|Fence|Pleasantry", turn.program)
    if len(words) > 4 and not leans and chance.random() < 0.4:
        setting = chance.choice(ANYWHERE)
    return Example(words, Act.OTHER, setting)


def _written(generated: Sequence[Word], chance: random.Random) -> list[Word]:
    """With contractions, capitals, "an", and no doubled punctuation."""
    words: list[Word] = []
    for word, after in pairwise([*generated, Word(".")]):
        last = words[-1] if words else Word(".")
        if word.text in ",.?!" and last.text in ",.?!":
            if last.text == "," and word.text != ",":
                last.text = word.text
            continue
        if word.text == "not" and NEGATED.fullmatch(last.key) and chance.random() < 0.75:
            last.text += "n't"
            if not last.role:
                last.role, last.start = word.role, word.start
            continue
        hosted = last.key in HOSTS or (word.text == "is" and chance.random() < 0.15)
        owns = word.text in ("have", "has") and word.role == Role.VERB and after.text != "got"
        if word.text in CLITICS and hosted and not owns and after.text.isalnum():
            word.text = chance.choice([CLITICS[word.text], word.text])
        if word.text == "a" and after.key[0] in "aeio":
            word.text = "an"
        if last.text in ".?!":
            word.text = word.text[0].upper() + word.text[1:]
        words.append(word)
    return words


def _heard(written: Sequence[Word], chance: random.Random) -> list[Word]:
    words, draw = list(written), chance.random()
    if draw < 0.35:
        words = [word for word in words if word.text not in ",.?!:;"]
    elif draw < 0.5 and words and words[-1].text in ".?!":
        words.pop()
    if draw < 0.28 or 0.45 < draw < 0.52:
        words = [replace(word, text=word.key) for word in words]
    if len(words) > 2 and chance.random() < 0.08:
        at = chance.randrange(len(words))
        if words[at].text.isalpha():
            stutters = len(words[at].text) < 4 and chance.random() < 0.4
            pause = words[at].text if stutters else chance.choice(FILLERS[: 4 + (at > 2)])
            commas = [Word(",")] * (draw > 0.6)
            words[at:at] = [*commas * (at > 0 and not stutters), Word(pause), *commas]
    if first := next((word for word in words if word.role), None):
        first.start = Start.NOTHING
    return words
