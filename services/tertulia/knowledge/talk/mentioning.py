"""Whoever and whatever a turn names gets an IRI, a mention, and a place in the turn's lineage."""

import re
from collections.abc import Iterator

from tertulia.dataflow import Context
from tertulia.knowledge.facts import AGENT, Node
from tertulia.knowledge.talk.meaning import Phrase
from tertulia.knowledge.talk.names import bearers
from tertulia.knowledge.talk.referents import Doubt, Resolver
from tertulia.knowledge.talk.scene import Attention, Scene
from tertulia.knowledge.talk.ties import members
from tertulia.knowledge.words import is_time, word_set
from tertulia_client import v1

MAX_MENTIONS = 20
WORD = re.compile(r"[^\W\d_]+")
# Without capitals, these are far more often words than the names that they also are.
COMMON = word_set(
    "a am an art bill can do faith grace he hope i in is joy mark may me my no on pat ray rob "
    "rose so sue will"
)


def note_mentions(context: Context) -> None:
    """Runs for every turn as it is committed, whatever its program was."""
    offered = [node.value for node in context.exchange.offers if isinstance(node.value, Attention)]
    if not offered and not context.consented:
        return
    scene = Scene(context)
    for effect in context.effects:
        if isinstance(effect, v1.Event) and effect.HasField("assertion"):
            scene.view.add(effect)
    scene.confidential = context.exchange.confidential
    found: list[tuple[Node, re.Match[str]]] = []
    if context.consented:
        claimed = scene.view.introduced()
        found = list(_asked_about(scene, offered, claimed))
        found += _spotted(
            scene, taken={at for _, match in found for at in range(*match.span())}, claimed=claimed
        )
    for node, match in list({node.iri: (node, match) for node, match in found}.values())[
        :MAX_MENTIONS
    ]:
        said = v1.Assertion(denotations=[node.denotation()], confidential=scene.confidential)
        said.segment.index.CopyFrom(
            v1.Index(container_id=scene.said.id, start=match.start(), stop=match.end())
        )
        scene.record(said)
    named = [Attention(node) for node, _ in found if node.may_be_person]
    scene.shift_focus(offered or named)


def _asked_about(
    scene: Scene, offered: list[Attention], claimed: set[str]
) -> Iterator[tuple[Node, re.Match[str]]]:
    for node, noun in offered:
        match = re.search(rf"(?i)(?<!\w){re.escape(node.name)}(?!\w)", scene.said.text)
        is_plain = not noun and node.naming != v1.NAMING_RELATIVE
        if match and is_plain and node.iri not in claimed:
            yield (scene.view.node(node.iri) and node) or scene.view.mint(node), match


def _spotted(
    scene: Scene, taken: set[int], claimed: set[str]
) -> Iterator[tuple[Node, re.Match[str]]]:
    """Known people, in any letter case or as "my sister", and new names by their capitals."""
    text, resolver = scene.said.text, Resolver(scene, True, {})
    claimed_words = {w.lower() for n in scene.view.nodes(claimed) for w in WORD.findall(n.name)}
    previous = ""
    for match in list(WORD.finditer(text))[:400]:
        word, before = match[0], text[: match.start()].rstrip()
        is_capital = (
            word.istitle() and bool(before) and before[-1] not in '.!?:"“' and len(word) > 1
        )
        people = [] if word.lower() in COMMON and not is_capital else bearers(scene, word, False)
        if previous == "my" and not people:
            people = [
                node for node, _ in members(scene.view, scene.speaker, word) if node.is_person
            ]
        previous = word.lower()
        if match.start() in taken or word.lower() in claimed_words:
            continue
        # Where a name fits several people, the turn may concern any of them.
        scene.context.concerns(person for node in people for person in node.lineage)
        if len(people) == 1 and people[0].iri not in claimed:
            yield people[0], match
        elif is_capital and not people and not is_time(word) and word != AGENT.name:
            try:
                yield resolver.resolve(Phrase(word, proper=True)), match
            except Doubt:
                continue
