"""Reads a turn: whose it is, its program, its claims and its emotion."""

import json
import math
import re
from dataclasses import dataclass
from pathlib import Path

from tertulia.parser.claims import dialogue
from tertulia.parser.claims.meanings import meaning_of, repair_of
from tertulia.parser.claims.statements import claims
from tertulia.parser.claims.tagger import Tagger
from tertulia.parser.claims.tags import Act, Setting
from tertulia.parser.claims.words import spell, split
from tertulia.parser.wordpieces import WordPieces
from tertulia_client import v1

CALIBRATION = "claims.json"
# After a SMCalFlow turn, these may answer its question, and it has its own pleasantries.
REPLIES = (Act.YES, Act.NO, Act.UNSURE, Act.ANSWER, Act.SMALL_TALK)
# A question that finds no claim falls back on recall, so in doubt it is the better guess.
WORTH_ASKING = 0.2
# These mean the same whatever the agent has just said or asked.
SET_PHRASES = {
    act: re.compile(rf"\W*((ok|okay|sorry)\W+)?({words})\W*", re.IGNORECASE)
    for act, words in {
        Act.GOODBYE: r"good\W?bye|bye(\W+bye)?",
        Act.TAKE_BACK: r"undo( that| it)?",
        Act.REPEAT: r"pardon( me)?|what did you (just )?say",
    }.items()
}

# A yes may be consent. The model must be sure of it, and the words must agree without reservation:
# neither "hm" will do, nor the "thank you" that a recogniser hears in silence.
SURE_YES = 0.8
AGREEING = re.compile(
    r"\b(ye[sa]h?|y[eu]p|aye|sure|ok|okay|okey|alright|right|correct|true|course|certainly|indeed"
    r"|absolutely|definitely|exactly|naturally|totally|affirmative|fine|good|great|perfect|cool|deal"
    r"|lovely|agreed?|accept(able)?|approve|allow(ed)?|consent|permission|blessing|gladly|pleasure"
    r"|happy|delighted|comfortable|welcome|works|remember|go (ahead|on|for it)|feel free|my guest"
    r"|all means|very well|would be nice|(like|love|want) that|me in|(i'm|on) (in|board)"
    r"|(you|i|we|he|she|they|it|please|let's) (may|can|do|does|did|am|is|have|bet)|'s me)\b",
    re.IGNORECASE,
)
WILLING = re.compile(
    r"\b((no|not a|don't have (an?|any)) (problem|issue|objection)s?|no (worries|doubt)"
    r"|(don't see )?why not\W*$|(don't|do not) (mind|object)|if you (like|want|wish))",
    re.IGNORECASE,
)
RESERVED = re.compile(
    r"\?|n't\b|\b(no|nope|nah|not|never|but|though|although|however|except|unless|only|if|provided"
    r"|long as|without|until|maybe|perhaps|probably|possibly|guess|suppose|think|might|depends"
    r"|later|wait|kidding|joking|rather|refuse|decline|disagree|doubt|unsure|or|whatever|forget"
    r"|delete|erase)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Reading:
    # The chance that the turn is for this model rather than for SMCalFlow's.
    ours: float
    program: str
    confidence: float
    claims: list[v1.Claim]
    emotion: v1.Emotion
    # False unless the turn follows one of SMCalFlow's: nothing else may then take it for a yes.
    may_confirm: bool


class Reader:
    def __init__(self, pieces: WordPieces, folder: Path) -> None:
        self._tagger = Tagger(pieces, folder)
        self._slope, self._bias = json.loads((folder / CALIBRATION).read_bytes())
        self.read(v1.ParseRequest(text="My sister lives here."))

    def read(self, request: v1.ParseRequest) -> Reading:
        words, setting = split(request.text), dialogue.setting(request.context)
        chances = self._tagger.tag(words, setting)
        for meant, phrase in SET_PHRASES.items():
            if phrase.fullmatch(request.text):
                chances[:], chances[meant] = 0, 1
        chances[[Act.OTHER, *(REPLIES if setting == Setting.CALENDAR else ())]] = 0
        chances[Act.SMALL_TALK] += chances[Act.UNSURE] + 1e-9
        chances[Act.UNSURE] = 0
        if chances[Act.ASK] > WORTH_ASKING:
            chances[Act.ASK] += chances[Act.RECALL]
            chances[Act.RECALL] = 0
        act = Act(int(chances.argmax()))
        chance = float(chances[act])
        if act == Act.YES and not (chance >= SURE_YES and _agrees(spell(words))):
            act = Act.SMALL_TALK
        meaning = meaning_of(act, words, request.context, self._tagger)
        if setting != Setting.CALENDAR and (repair := repair_of(words, request.context)):
            meaning, chance, chances[act] = repair, 1, 1

        emotion = self._tagger.emotion(words)
        pronouns = dialogue.pronouns(request.context) if meaning.statements else {}
        resolved = [each.resolved(pronouns) for each in meaning.statements]
        found = claims(resolved, request.speaker, asked=meaning.asked)
        for claim in found:
            claim.emotion = emotion
        return Reading(
            ours=min(1.0, float(chances.sum())),
            program=meaning.program,
            confidence=self._calibrated(chance * meaning.chance),
            claims=found,
            emotion=emotion,
            may_confirm=setting == Setting.CALENDAR,
        )

    def _calibrated(self, chance: float) -> float:
        chance = min(max(chance, 1e-6), 1 - 1e-6)
        return 1 / (1 + math.exp(-self._slope * math.log(chance / (1 - chance)) - self._bias))


def _agrees(text: str) -> bool:
    rest = WILLING.sub("okay", text)
    return bool(AGREEING.search(rest)) and not RESERVED.search(rest)
