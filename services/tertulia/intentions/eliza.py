"""A listener in the manner of Weizenbaum's ELIZA. It stores no claims and takes no actions."""

import re

from tertulia.intentions import cues
from tertulia.mesh.components import Component, say
from tertulia.mesh.session import Session
from tertulia_client import v1

# The first pattern that is found answers. {} is the rest of the clause, seen from the other side.
RULES = {
    r"sorry|i apologi[sz]e": ["There is nothing to make up for. What is on your mind?"],
    r"i (?:feel|am feeling|have been feeling) (.+)": [
        "When did you start to feel {}?",
        "What is it like for you to feel {}?",
    ],
    r"i am (?:afraid of|scared of|worried about) (.+)": ["What troubles you most about {}?"],
    r"i (?:cannot|can not) (.+)": ["What gets in the way when you try to {}?"],
    r"i do not (?:know|care)$": ["If you had to guess, what would you say?"],
    r"i do not (.+)": ["Was there a time when you did {}?"],
    r"i (?:want|need|would like) to (.+)": ["What would be the first step, if you were to {}?"],
    r"i (?:want|need|would like) (.+)": ["What would change if you had {}?"],
    r"i miss (.+)": ["What do you miss most about {}?"],
    r"i wish (.+)": ["How would life be different if {}?"],
    r"i (?:think|believe|guess) (?:that )?(.+)": ["What gives you the idea that {}?"],
    r"i (?:remember|keep thinking about) (.+)": ["What brings {} to mind today?"],
    r"i am (.+)": ["What does it mean to you that you are {}?", "Since when have you been {}?"],
    r"my (mother|m[uo]m|father|dad|parents|sister|brother|wife|husband|son|daughter|friend|boss)": [
        "How do you get on with your {}?",
        "What would you most like your {} to understand?",
    ],
    r"because (.+)": ["Suppose it were not so that {}. What then?"],
    r"always|never|everyone|everybody|nobody|no one": ["Was there ever an exception?"],
    r"dream|dreams|dreamt|dreamed": ["Which part of the dream has stayed with you?"],
    r"^(?:are|do|can|will|would) you|you are": ["Let us stay with you. What made you think of me?"],
    r"^(?:what|why|how|who|should)": ["What answer are you hoping for?", "What is your own view?"],
    r"^": ["Say a little more about that.", "How did that affect you?", "And what happened next?"],
}
CONTRACTIONS = {"can't": "cannot", "won't": "will not", "n't": " not", "'m": " am", "'re": " are"}
CONTRACTIONS |= {"'ve": " have", "'d": " would", "'ll": " will"}
OTHER_SIDE = {"i am": "you are", "i was": "you were", "you are": "I am", "you were": "I was"}
OTHER_SIDE |= {"i": "you", "me": "you", "my": "your", "mine": "yours", "myself": "yourself"}
OTHER_SIDE |= {"your": "my", "yours": "mine", "yourself": "myself", "you": "me"}


class Eliza(Component):
    def __init__(self, name: str, session: Session) -> None:
        super().__init__(name, session)
        self._replies = 0

    async def reply(self, turn: v1.Turn) -> v1.Proposal | None:
        if not turn.signal.text or turn.program in (cues.STOP, cues.KEEP_PRIVATE):
            return None
        proposal = say(respond(turn.signal.text, self._replies))
        proposal.reply.ungrounded = True
        return proposal

    async def picked(self, proposal: v1.Proposal) -> None:
        self._replies += 1


def respond(text: str, variation: int) -> str:
    words = text.lower().replace("’", "'")
    for short, long in CONTRACTIONS.items():
        words = words.replace(short, long)
    clauses = [clause.strip() for clause in re.split(r"[.,;:!?]| but ", words)]
    return next(
        answers[variation % len(answers)].format(*map(_from_the_other_side, found.groups()))
        for pattern, answers in RULES.items()
        for clause in clauses
        if (found := re.search(rf"(?<!\w)(?:{pattern})" + r"\b" * (pattern != "^"), clause))
    )


def _from_the_other_side(clause: str) -> str:
    swapped = re.sub(rf"\b({'|'.join(OTHER_SIDE)})\b", lambda word: OTHER_SIDE[word[0]], clause)
    return re.sub(r"^me (?=\w)", "I ", swapped)
