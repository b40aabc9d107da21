"""Quotes what was said, where no claim answers the question."""

import re
from contextlib import suppress
from datetime import datetime
from itertools import islice

from tertulia.dataflow.functions.answers import repeat
from tertulia.knowledge.facts import Pattern
from tertulia.knowledge.recall.index import Recalled
from tertulia.knowledge.recall.periods import WEEKDAYS, period_in
from tertulia.knowledge.recall.terms import keywords
from tertulia.knowledge.talk import english
from tertulia.knowledge.talk.names import bearers
from tertulia.knowledge.talk.phrasing import Phrasing
from tertulia.knowledge.talk.scene import Scene
from tertulia.knowledge.talk.ties import members
from tertulia.knowledge.words import is_time, sound, words
from tertulia.mesh.events import instant
from tertulia_client.rpc import Fault

CANDIDATES = 10
# Cosines. Among the turns of one speaker, a weaker likeness is less often chance.
NEAR, NEAR_FOR_SPEAKER = 0.3, 0.2
MAX_QUOTED_WORDS = 40
# A shorter turn, such as "The second one", is quoted only for a word that it has.
MIN_TELLING_WORDS = 4
FIRST_PERSON = re.compile(r"(?i)\b(i|me|my)\b")
SAYER = re.compile(r"(?i)\b(\w+) (?:just |ever )?(?:say|said|tell|told|mention|talk)")
ABOUT_THAT = re.compile(r"(?i)\b(that|this|so)\W*$")
WHERE_IT_IS = re.compile(r"(?i)\b(?:in|on|under|behind|near|to|at (?:the|my|a)) (\w+)")
EXCUSES = frozenset(keywords("sorry pardon excuse please wait now"))
DOUBTS = frozenset(keywords("sure certain know really"))
TIMES = frozenset(
    keywords(f"yesterday today last week month morning earlier time {' '.join(WEEKDAYS)}")
)
NAME = re.compile(r"(?<=\w )[A-Z]\w+")
TOLD_BY_AGENT = re.compile(r"(?i)\bdid you (just )?(say|tell)\b")
WHAT_TIME = re.compile(r"(?i)\b(what|which) (time|day|date)\b")


def recall(scene: Scene, question: str) -> bool:
    """Answers "What did Mira say about her trip?" with the best turn, if it is near enough."""
    wanted = set(keywords(question)) - TIMES
    sayer = "".join(SAYER.findall(question)[:1]).lower()
    if wanted <= DOUBTS and (wanted or ABOUT_THAT.search(question)):
        return _say_the_source(scene)
    if sayer == "you" and set(keywords(question)) <= EXCUSES:
        repeat(scene.context)
        return True
    if not scene.view.listener.hears_shared:
        for event in reversed(scene.thread.unstored):
            if wanted & set(keywords(event.assertion.utterance)):
                said = event.assertion.utterance
                scene.context.tell(_quote(scene, "you", said, wanted, instant(event.time)))
                return True
        return False
    is_by_name = any(node.is_named for node in bearers(scene, sayer, by_sound=True))
    # Its own words are not searched, and someone whom it has never heard of has said nothing.
    if TOLD_BY_AGENT.search(question) or (
        sayer.title() in NAME.findall(question) and not is_by_name
    ):
        return False
    hidden = scene.memory.index.confidential_turns(scene.view.listener)
    query = _with_names(scene, question)
    hits = scene.memory.recall.search(query, scene.context.now, CANDIDATES, hidden)
    if sayer in ("i", "we"):
        hits = [hit for hit in hits if hit.speaker_id == scene.context.person_id]
    else:
        hits = [hit for hit in hits if not hit.is_request]
    if is_by_name:  # what someone else said of it is no answer
        hits = [hit for hit in hits if sound(sayer) == sound(hit.turn.speaker)]
    names = set(keywords(" ".join(NAME.findall(question))))
    period = period_in(question, scene.context.now)
    for hit in hits:
        topic = wanted - set(keywords(f"{sayer} {hit.turn.speaker}"))
        shared = topic & set(keywords(hit.turn.text))
        if not topic:
            is_apt = not period or period[0] <= instant(hit.turn.time) < period[1]
        else:  # likeness says nothing of names: "Philips" is near to any turn that has one
            is_apt = hit.similarity >= (NEAR_FOR_SPEAKER if is_by_name else NEAR)
            is_apt &= not topic & names
        is_apt &= len(words(hit.turn.text)) >= MIN_TELLING_WORDS
        if (shared or is_apt) and (not hit.turn.text.endswith("?") or "ask" in wanted):
            if 2 * len(shared) < len(topic):
                scene.context.tell("This is the closest that I can find.")
            scene.context.tell(_quote_stored(scene, hit, topic))
            return True
    return False


def recall_instead(scene: Scene) -> bool:
    if quote := remark_on(scene, scene.said.text):
        scene.context.tell(quote)
    return bool(quote)


def remark_on(scene: Scene, question: str) -> str:
    """For a question that claims do not answer, only a turn with all of its keywords will do."""
    question, listener = WHAT_TIME.sub("when", question), scene.view.listener
    if not listener.hears_shared:
        return ""
    hits = []
    with suppress(Fault):  # there is no embedder
        hidden = scene.memory.index.confidential_turns(listener)
        hits = scene.memory.recall.containing(question, CANDIDATES, hidden)
    wanted = set(keywords(question))
    for hit in hits:
        is_theirs = hit.speaker_id == scene.context.person_id or not FIRST_PERSON.search(question)
        is_whole = wanted <= set(keywords(f"{hit.turn.speaker} {hit.turn.text}"))
        # Not every turn about my glasses says where they are.
        places = WHERE_IT_IS.findall(hit.turn.text)
        is_whole &= "where" not in question.lower() or not all(map(is_time, places))
        if is_theirs and is_whole and not hit.is_request and not hit.turn.text.endswith("?"):
            return _quote_stored(scene, hit, wanted)
    return ""


def _say_the_source(scene: Scene) -> bool:
    """Of the last answer, as far as the listener may still hear it."""
    thread, latest = scene.thread, scene.context.history.exchanges[:1]
    cited = thread.cited if any(each.turn_id == thread.cited_in for each in latest) else ()
    ends = (Pattern([f.subject], [f.relation], [f.object], [f.source]) for f in cited)
    if facts := [fact for pattern in ends for fact in islice(scene.view.facts(pattern), 1)]:
        scene.context.tell(english.sentence(Phrasing(scene).told(*facts)))
        scene.update(cited_in=scene.context.turn.signal.id)
    return bool(facts)


def _with_names(scene: Scene, question: str) -> str:
    """Adds the names behind "I" and "my sister", since turns are searched by speaker."""
    names = [scene.speaker.name] if FIRST_PERSON.search(question) else []
    for noun in re.findall(r"(?i)\bmy (\w+)", question)[:3]:
        related = members(scene.view, scene.speaker, noun)
        names += [node.name for node, _ in related if node.is_named]
    return " ".join([question, *names])


def _quote_stored(scene: Scene, hit: Recalled, topic: set[str]) -> str:
    scene.context.concerns(event_ids=[hit.event_id])
    scene.tells_secret |= scene.memory.index.is_confided(hit.turn.turn_id)
    speaker = "you" if hit.speaker_id == scene.context.person_id else hit.turn.speaker
    return _quote(scene, speaker, hit.turn.text, topic, instant(hit.turn.time))


def _quote(scene: Scene, speaker: str, text: str, topic: set[str], time: datetime) -> str:
    if len(text.split()) > MAX_QUOTED_WORDS:
        sentences = re.split(r"(?<=[.!?])\s+", text)
        text = max(sentences, key=lambda one: len(topic & set(keywords(one))))
        text = " ".join(text.split()[:MAX_QUOTED_WORDS])
    said = english.sentence(f"{speaker} said {english.when(time, scene.context.now)}")
    return f'{said[:-1]}: "{english.sentence(text)}"'
