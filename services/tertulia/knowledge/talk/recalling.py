"""Quotes what was said, where no claim answers the question."""

import re
from datetime import datetime

from tertulia.knowledge.recall.index import Recalled
from tertulia.knowledge.recall.terms import keywords
from tertulia.knowledge.talk import english
from tertulia.knowledge.talk.scene import Scene
from tertulia.knowledge.talk.ties import members
from tertulia.mesh.events import instant
from tertulia_client.rpc import Fault

CANDIDATES = 10
MIN_SIMILARITY = 0.35
MAX_QUOTED_WORDS = 40
NAMES_ITSELF = re.compile(r"(?i)\b(i|we)\b.*\b(say|said|tell|told|mention|talk)")


def recollect(scene: Scene, text: str, strictly: bool = False) -> bool:
    """`strictly` takes only a turn that has every keyword of the question."""
    context, listener = scene.context, scene.view.listener
    wanted = set(keywords(text))
    if not wanted and strictly:
        return False
    if not listener.hears_shared:
        for event in reversed(scene.thread.unstored):
            if _covers(wanted, event.assertion.utterance, strictly):
                _quote(scene, "you", event.assertion.utterance, wanted, instant(event.time))
                return True
        return False
    index, query = scene.memory.index, _with_names(scene, text)
    hidden = index.confidential_turns(listener)
    try:
        found = scene.memory.recall.search(
            query, context.now, CANDIDATES, hidden, questions=False, is_urgent=True
        )
    except Fault:  # there is no embedder
        if strictly:
            return False
        raise
    is_personal = strictly and re.search(r"(?i)\b(i|my|me)\b", text)
    for hit in found:
        is_own = hit.speaker_id == context.person_id
        topic = wanted - set(keywords(hit.turn.speaker))
        if (is_own or not is_personal) and _is_relevant(hit, topic, strictly):
            context.concerns(event_ids=[hit.event_id])
            scene.confidential |= index.is_confided(hit.turn.turn_id)
            _quote(
                scene,
                "you" if is_own else hit.turn.speaker,
                hit.turn.text,
                topic,
                instant(hit.turn.time),
            )
            return True
    return False


def _is_relevant(hit: Recalled, topic: set[str], strictly: bool) -> bool:
    topic = topic - set(keywords("yesterday today last week month morning earlier"))
    if strictly:
        return (
            bool(topic) and _covers(topic, hit.turn.text, True) and not hit.turn.text.endswith("?")
        )
    return not topic or hit.similarity >= MIN_SIMILARITY or _covers(topic, hit.turn.text, False)


def _covers(wanted: set[str], text: str, wholly: bool) -> bool:
    shared = wanted & set(keywords(text))
    return shared == wanted if wholly else bool(shared)


def _with_names(scene: Scene, text: str) -> str:
    """Adds the names behind "I" and "my sister", since turns are searched by speaker."""
    names = [scene.speaker.name] if NAMES_ITSELF.search(text) else []
    for noun in re.findall(r"(?i)\bmy (\w+)", text)[:3]:
        names += [
            node.name for node, _ in members(scene.view, scene.speaker, noun) if node.is_named
        ]
    return " ".join([text, *names])


def _quote(scene: Scene, speaker: str, text: str, topic: set[str], time: datetime) -> None:
    if len(text.split()) > MAX_QUOTED_WORDS:
        sentences = re.split(r"(?<=[.!?])\s+", text)
        text = max(sentences, key=lambda one: len(topic & set(keywords(one))))
        text = " ".join(text.split()[:MAX_QUOTED_WORDS])
    when = english.when(time, scene.context.now)
    scene.context.tell(
        f'{speaker[:1].upper()}{speaker[1:]} said {when}: "{english.sentence(text)}"'
    )
