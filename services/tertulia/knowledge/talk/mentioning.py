"""Whoever and whatever a turn names gets an IRI, a mention, and a place in the turn's lineage."""

import re
from collections.abc import Iterator
from itertools import islice

from tertulia.dataflow import Context, Someone
from tertulia.knowledge.facts import AGENT, Node, nodes_in
from tertulia.knowledge.recall.terms import STOP_WORDS
from tertulia.knowledge.talk.names import bearers, thing
from tertulia.knowledge.talk.scene import Attention, Scene
from tertulia.knowledge.talk.ties import members
from tertulia.knowledge.words import EVERYDAY_NAMES, is_time, occurrences, words
from tertulia_client import v1

MAX_MENTIONS, MAX_WORDS = 20, 1000
WORD = re.compile(r"[^\W\d_]+")
COMMON = STOP_WORDS | EVERYDAY_NAMES  # no names, unless they have a capital
Found = Iterator[tuple[Node, range]]


def note_mentions(context: Context) -> None:
    """Runs for every turn as it is committed, whatever its program was."""
    attended = [node.value for node in context.exchange.offers if isinstance(node.value, Attention)]
    if not attended and not context.consented:
        return
    scene = Scene(context)
    if context.consented:
        events = (effect for effect in context.effects if isinstance(effect, v1.Event))
        claims = [event.assertion for event in events if event.HasField("assertion")]
        claimed = [scene.view.introduce(node) for said in claims for node in nodes_in(said)]
        found = list(_asked_about(scene, attended, claimed))
        found += _spotted(scene, [*claimed, *(node for node, _ in found)])
        for node, at in islice({node.iri: (node, at) for node, at in found}.values(), MAX_MENTIONS):
            span = v1.Index(container_id=scene.said.id, start=at.start, stop=at.stop)
            said = v1.Assertion(denotations=[node.denotation()], segment=v1.Ruler(index=span))
            said.confidential = context.exchange.confidential
            scene.record(said)
        spoken_of = [*_in_reply(scene), *(node for node, _ in found)]
        attended = attended or [Attention(node) for node in spoken_of if node.may_be_person]
        context.write(scene.memory.index.add_missing)  # which saves a second sync to disk
    scene.shift_focus(attended)


def _in_reply(scene: Scene) -> Iterator[Node]:
    """After "Her manager is Oscar", "he" is Oscar, whichever domain said so."""
    for offer in scene.context.exchange.offers:
        if isinstance(offer.value, Someone):
            people = bearers(scene, offer.value.name, by_sound=False)
            yield from people * (len(people) == 1)


def _asked_about(scene: Scene, attended: list[Attention], claimed: list[Node]) -> Found:
    for node, noun in attended:
        if noun or node.naming == v1.NAMING_RELATIVE or any(node.iri == c.iri for c in claimed):
            continue
        if at := next(occurrences(node.name, scene.said.text), None):
            is_new = scene.view.node(node.iri) is None
            yield scene.view.mint(node, not node.may_be_person) if is_new else node, at


def _spotted(scene: Scene, noted: list[Node]) -> Found:
    """Known people, in any letter case or as "my sister", and new names by their capitals."""
    text, previous = scene.said.text, ""
    skipped = {word for node in (*noted, AGENT) for word in words(node.name)}
    for match in islice(WORD.finditer(text), MAX_WORDS):
        word, owned, previous = match[0], previous == "my", match[0].lower()
        opens = text[max(0, match.start() - 3) : match.start()].rstrip()[-1:] in '.!?:"“'
        is_capital = word.istitle() and len(word) > 1 and not opens
        if word.lower() in skipped or (word.lower() in COMMON and not is_capital):
            continue
        people = bearers(scene, word, by_sound=False)
        if owned and not people:
            people = [
                node for node, _ in members(scene.view, scene.speaker, word) if node.is_person
            ]
        # Where a name fits several people, the turn may concern any of them.
        scene.context.names(person for node in people for person in node.lineage)
        if len(people) == 1 and all(people[0].iri != node.iri for node in noted):
            yield people[0], range(*match.span())
        elif is_capital and not people and not is_time(word):
            yield thing(scene, word, True, frozenset()), range(*match.span())
