"""Whom a name may mean."""

import string

from tertulia.knowledge.facts import Node
from tertulia.knowledge.talk.scene import Scene
from tertulia.knowledge.words import key, sound, words


def bearers(scene: Scene, name: str, by_sound: bool) -> list[Node]:
    """Those with this whole name, or else this first name, or else one that sounds the same."""
    view, acquaintances = scene.view, scene.memory.people
    nodes = [
        n for n in view.find("sound", name) if n.is_named and (n.may_be_person or n.is_individual)
    ]
    listed = acquaintances.sounding_like(name) if view.listener.hears_shared else []
    listed = [person for person in listed if all(n.person_id != person.id for n in nodes)]
    said = words(name)
    for form in (str, sound) if by_sound else (str,):
        wanted = list(map(form, said))
        for length in (None, 1):

            def fits(other: str) -> bool:
                return list(map(form, words(other)[:length])) == wanted  # noqa: B023

            found = [node for node in nodes if fits(node.name)]
            found += [acquaintances.node(view, p.id, p.name) for p in listed if fits(p.name)]
            if found:
                return list({node.iri: node for node in found}.values())
    return []


def things_called(scene: Scene, text: str) -> list[Node]:
    """Things and places, those with exactly these words first."""
    found = (node for node in scene.view.find("key", text) if not node.is_individual)
    same = [node for node in found if key(node.label) == key(text) and "name" not in node.types]
    return sorted(same, key=lambda node: words(node.name) != words(text))


def capitalised(name: str) -> str:
    """A recogniser may give no capitals. A name that has any is left as it is."""
    if not name.islower():
        return name
    article, rest = ("the ", name[4:]) if name.startswith("the ") else ("", name)
    return article + string.capwords(rest)
