"""Statements that undo an earlier one without being its plain denial."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice

from tertulia.knowledge.facts import Node, Pattern
from tertulia.knowledge.talk.meaning import (
    Known,
    Phrase,
    Pronoun,
    Referent,
    Related,
    Speaker,
    Statement,
)
from tertulia.knowledge.talk.names import named
from tertulia.knowledge.talk.referents import Resolver
from tertulia.knowledge.talk.scene import Scene
from tertulia.knowledge.talk.ties import members
from tertulia.knowledge.words import is_plural, key, word_set, words
from tertulia_client import v1

PARTING = ("sell", "give-away")
LEAVING = ("quit", "leave", "lose", "resign-from", "retire-from")
HAS_HAPPENED = ("", "did", "have")
# It did not happen, or so long ago that it was another bike or job.
NOT_NOW = re.compile(r"(?i)\b(almost|nearly|once|years ago|when I was|(in|of) \d{4})\b")
AFTER_JOB = re.compile(r"(?i)\bjob\b(.*?)(?:[,.;!?]|\b(?:and|but|so|because|to)\b|$)")
LATELY = word_set("at with today yesterday recently last this week month morning")


def corrected(
    scene: Scene, statements: Sequence[Statement], chosen: Mapping[Referent, Node]
) -> Sequence[Statement]:
    """After "Her name is Alma, not Alba", all that was said of Alba is about Alma."""
    match sorted(statements, key=lambda one: one.positive):
        case [
            Statement(Pronoun() | Related() as who, "name", Phrase(wrong), False),
            Statement(same, "name", Phrase(right), True) as naming,
        ] if who == same and not scene.is_secret:
            for node in _meant(scene, Resolver(scene, False, chosen), who):
                # Nobody may rename one of the site's people.
                if key(node.name) == key(wrong) and not node.person_id:
                    renamed = scene.view.introduce(named(node, right))
                    return [replace(naming, subject=Known(renamed))]
    return statements


def _meant(scene: Scene, resolver: Resolver, who: Referent) -> list[Node]:
    if isinstance(who := resolver.expand(who), Related):
        return [node for node, _ in members(scene.view, resolver.resolve(who.owner), who.noun)]
    return [resolver.resolve(who)]


def ended(scene: Scene, statement: Statement) -> list[Statement]:
    """The denials that "I sold my bike" and "I quit my job" amount to."""
    is_sure = statement.positive and statement.certainty == v1.CERTAINTY_CERTAIN
    text = scene.said.text
    if not is_sure or statement.auxiliary not in HAS_HAPPENED or NOT_NOW.search(text):
        return []
    denial = replace(statement, positive=False, auxiliary="", former=False)
    match statement:
        case Statement(Speaker(), verb, Related(Speaker(), noun)) if verb in PARTING:
            # Who sells their company may still work there, and a number given away is still theirs.
            if not scene.ontology.possession(scene.ontology.link(noun)[0]):
                return []
            things = [node.iri for node in scene.view.find("key", noun)]
            having = scene.ontology.narrower("have")
            had = scene.view.affirmed(Pattern([scene.speaker.iri], having, things))
            # Of "two bikes", one is left.
            only = [Phrase(f.object_name) for f in islice(had, 1) if not is_plural(f.object_name)]
            gone = replace(denial, predicate=scene.ontology.link(noun)[0])
            return [gone, *(replace(denial, predicate="have", object=one) for one in only)]
        case Statement(Speaker(), verb, Related(Speaker(), "job")) if verb in LEAVING:
            jobs = scene.view.affirmed(Pattern([scene.speaker.iri], ["work-at"]))
            employers = scene.view.nodes([fact.object for fact in islice(jobs, 2)])
            if len(employers) == 1 and _is_all_it_says(text, employers[0]):
                return [replace(denial, predicate="work-at", object=Known(employers[0]))]
    return []


def _is_all_it_says(text: str, employer: Node) -> bool:
    """ "I left my job early" ends nothing, and "my job at Shell" not the one at Acme."""
    rest = words(" ".join(AFTER_JOB.findall(text)))
    return {*rest} <= {*LATELY, *words(employer.name), "the"}
