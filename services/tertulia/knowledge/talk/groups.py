"""What is said or asked of "them" or "my brothers" goes for each of them."""

from dataclasses import replace
from itertools import groupby

from tertulia.knowledge.facts import Node
from tertulia.knowledge.talk.meaning import PRONOUNS, Known, Phrase, Pronoun, Related, Statement, Wh
from tertulia.knowledge.talk.referents import Resolver
from tertulia.knowledge.talk.scene import Scene
from tertulia.knowledge.talk.ties import GENDERS, is_group, members
from tertulia.knowledge.words import is_plural


def for_each(scene: Scene, resolver: Resolver, statement: Statement) -> list[Statement]:
    """One statement for each subject. A group that was only spoken of as such stays one."""
    nodes = []
    match statement.subject:
        case Pronoun(word) if PRONOUNS.get(word.lower()) == "they":
            nodes = _spoken_of(scene)
        case Related(owner, noun) if is_plural(noun) and not _says_who(statement):
            found = (
                [] if isinstance(owner, Wh) else members(scene.view, resolver.resolve(owner), noun)
            )
            if sum(node.is_named for node, _ in found) > 1:
                scene.draw_on(fact for _, fact in found)
                nodes = [node for node, _ in reversed(found)]
                is_asked = isinstance(statement.object, Wh)
                nodes = [node for node in nodes if is_asked or not is_group(node)]
    return [replace(statement, subject=Known(node)) for node in nodes] or [statement]


def _spoken_of(scene: Scene) -> list[Node]:
    """The several people, or else the group, in the latest turn that has any."""
    for _, turn in groupby(scene.focus, lambda focus: focus.turn_id):
        nodes = [focus.node for focus in turn if not focus.noun]
        people = [node for node in nodes if node.is_person and node.iri != scene.speaker.iri]
        if len(people) > 1:
            return people
        if groups := list(filter(is_group, nodes)):
            return groups[:1]
        if people and not people[0].types & GENDERS:  # who may be called "they"
            break
    return []


def _says_who(statement: Statement) -> bool:
    """As "my brothers are Karim and Tarek" does."""
    value = statement.object
    is_name = value == Wh("who") or (isinstance(value, Phrase) and value.proper)
    return statement.predicate == "name" or (statement.predicate == "be" and is_name)
