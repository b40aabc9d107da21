"""The person or the place that a phrase in another domain's request stands for."""

import re

from tertulia.dataflow import Context
from tertulia.knowledge.facts import AGENT, Fact, Node, Pattern
from tertulia.knowledge.talk.meaning import Phrase, Referent, read_phrase
from tertulia.knowledge.talk.phrasing import Phrasing
from tertulia.knowledge.talk.referents import Doubt, Resolver
from tertulia.knowledge.talk.scene import Scene
from tertulia.knowledge.words import head_noun

WHOSE = r"(?:at )?(?:(.+)['’]s |(my|our|his|her) )?"
# Ways to name a place by a person, and the relations that lead from one to the other.
PLACES = [
    (re.compile(wording, re.IGNORECASE), relations)
    for wording, relations in [
        (
            rf"(?:.* )?where (.+) (?:lives?|is living)|{WHOSE}(?:home|house|place|city|town)",
            ["live-in"],
        ),
        (rf"(?:.* )?where (.+) works?|{WHOSE}(?:work|office|workplace)", ["work-in", "work-at"]),
        (r"(?:.* )?where (.+) stud(?:y|ies)", ["study-at"]),
        (r"(?:.* )?where (.+) (?:is|am|are|comes?) from", ["be-from"]),
        (r"(?:.* )?where (.+) (?:was|were) born", ["born-in"]),
    ]
]
MAX_CHARACTERS = 200


def people_meant(context: Context, words: str) -> list[str]:
    """For "my sister", "Mira's manager", "him" or a known name."""
    if not (words := _trimmed(words)):
        return []
    scene = Scene(context)
    nodes = _known(scene, read_phrase(words, scene.ontology, proper=True))
    return _names(scene, [node for node in nodes if node.may_be_person])


def places_meant(context: Context, words: str) -> list[str]:
    """For "where Mira lives", "my sister's place", "home", "my hometown" or "there"."""
    if not (words := _trimmed(words)):
        return []
    scene = Scene(context)
    for wording, relations in PLACES:
        if match := wording.fullmatch(words):
            who = read_phrase(next(filter(None, match.groups()), "me"), scene.ontology, proper=True)
            return _names(
                scene, [p for one in _known(scene, who) for p in _place(scene, one, relations)]
            )
    if isinstance(referent := read_phrase(words, scene.ontology), Phrase):
        return []
    return _names(scene, [node for node in _known(scene, referent) if "location" in node.types])


def last_seen(context: Context, words: str) -> list[str]:
    """When a thing of this kind was last in view, in any conversation."""
    scene, kind = Scene(context), head_noun(words)
    for fact in scene.view.facts(Pattern([AGENT.iri], ["see"])):
        if head_noun(fact.object_name) == kind and not _is_someone(scene, fact):
            scene.draw_on([fact])
            return [Phrasing(scene).when(fact)]
    return []


def _is_someone(scene: Scene, fact: Fact) -> bool:
    return any(node.is_person for node in scene.view.nodes([fact.object]))


def _place(scene: Scene, person: Node, relations: list[str]) -> list[Node]:
    """The most exact of a person's places, if any: a town before a country or a firm."""
    view = scene.view
    facts = view.affirmed(Pattern(view.same(person.iri), relations))
    found = [(fact, node) for fact in facts if (node := view.node(fact.object)) and node.is_named]
    found.sort(key=lambda one: bool(one[1].types & {"country", "institution"}))
    scene.draw_on(fact for fact, _ in found[:1])
    return [node for _, node in found[:1]]


def _known(scene: Scene, referent: Referent) -> list[Node]:
    """Where several fit, the domain asks which."""
    try:
        node = Resolver(scene, False, {}).resolve(referent)
        nodes = [node] if node.iri not in scene.view.minted or node.person_id else []
    except Doubt as doubt:
        nodes = list(doubt.candidates)
    scene.context.names(person for node in nodes for person in node.lineage)
    return nodes


def _names(scene: Scene, nodes: list[Node]) -> list[str]:
    if scene.tells_secret:
        scene.confide([])
    return list(dict.fromkeys(node.name for node in nodes if node.is_named))


def _trimmed(words: str) -> str:
    return " ".join(words.split()).strip(" .,!?") * (len(words) <= MAX_CHARACTERS)
