"""The person or the place that a phrase in another domain's request stands for."""

import re

from tertulia.dataflow import Context
from tertulia.knowledge.facts import Node, Pattern
from tertulia.knowledge.talk.meaning import Phrase, Referent, read_phrase
from tertulia.knowledge.talk.referents import Doubt, Resolver
from tertulia.knowledge.talk.scene import Scene
from tertulia.knowledge.words import is_time

WHERE = re.compile(
    r"(?i)(?:.* )?where (.+?) "
    r"(lives?|works?|stud(?:y|ies)|(?:is|am|are|comes?) from|(?:was|were) born)"
)
VERBS = {
    "live": "live-in",
    "work": "work-at",
    "stud": "study-at",
    "from": "be-from",
    "born": "born-in",
}
DWELLINGS = ("home", "house", "place", "city", "town")
WORKPLACES = ("work", "office", "workplace")


def people_meant(context: Context, words: str) -> list[str]:
    """For "my sister", "Mira's manager", "him" or a known name."""
    scene = Scene(context)
    nodes = _candidates(scene, read_phrase(words, scene.ontology, proper=True))
    people = [node for node in nodes if node.may_be_person and node.is_named]
    context.names(person for node in people for person in node.lineage)
    return _names(scene, people)


def places_meant(context: Context, words: str) -> list[str]:
    """For "where Mira lives", "my sister's place", "home" or "there"."""
    scene = Scene(context)
    view, referent = scene.view, read_phrase(words, scene.ontology)
    if match := WHERE.fullmatch(words.strip(" .?")):
        who = read_phrase(match[1], scene.ontology, proper=True)
        relation = next(relation for verb, relation in VERBS.items() if verb in match[2].lower())
    elif (
        match := re.fullmatch(r"(?i)(?:at )?(?:(.+)['’]s |(my|our|his|her) )?(\w+)", words)
    ) and match[3].lower() in DWELLINGS + WORKPLACES:
        who = read_phrase(match[1] or match[2] or "me", scene.ontology, proper=True)
        relation = "live-in" if match[3].lower() in DWELLINGS else "work-at"
    elif isinstance(referent, Phrase):
        return []
    else:
        return _names(
            scene, [n for n in _candidates(scene, referent) if "location" in n.types and n.is_named]
        )
    places: list[Node] = []
    for person in _candidates(scene, who):
        relations = [relation, *["work-in"] * (relation == "work-at")]
        facts = [
            f
            for f in view.affirmed(Pattern(view.same(person.iri), relations))
            if not is_time(f.object_name)
        ]
        named = [(f, node) for f in facts if (node := view.node(f.object)) and node.is_named]
        # A town says more than its country.
        for fact, node in sorted(named, key=lambda one: "country" in one[1].types)[:1]:
            scene.draw_on([fact])
            context.names(person.lineage)
            places.append(node)
    return _names(scene, places)


def _candidates(scene: Scene, referent: Referent) -> list[Node]:
    """Those who are known. Where several fit, the domain asks which."""
    try:
        node = Resolver(scene, False, {}).resolve(referent)
    except Doubt as doubt:
        return list(doubt.candidates)
    return [node] if node.iri not in scene.view.minted or node.person_id else []


def _names(scene: Scene, nodes: list[Node]) -> list[str]:
    if scene.confidential:
        scene.confide([])
    return list(dict.fromkeys(node.name for node in nodes))
