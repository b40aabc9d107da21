"""Whom or what a name or a phrase may mean."""

import re
from collections.abc import Callable
from dataclasses import replace

from tertulia.knowledge.facts import Node
from tertulia.knowledge.ontology import Names, Ontology
from tertulia.knowledge.talk.meaning import Phrase
from tertulia.knowledge.talk.scene import Scene
from tertulia.knowledge.words import capitalised, fold, is_plural, is_time, key, sound, words
from tertulia_client import v1

ACTORS = frozenset({"person", "agent"})
PLACES = frozenset({"location", "institution"})
INDEFINITE = re.compile(r"(?i)^an? (?=.)")


def bearers(scene: Scene, name: str, by_sound: bool) -> list[Node]:
    """Those with this whole name, or else this first name, or else one that sounds the same."""
    view, people = scene.view, scene.memory.people
    named = (node for node in view.find("sound", name) if node.is_named)
    nodes = [node for node in named if node.may_be_person or node.is_individual]
    listed = people.sounding_like(name) if view.listener.hears_shared else []
    listed = [person for person in listed if all(node.person_id != person.id for node in nodes)]
    forms = (key, sound) if by_sound else (key,)
    for test in ((form, whole) for form in forms for whole in (True, False) if nodes or listed):
        found = [node for node in nodes if _fits(name, node.name, *test)]
        found += [people.node(view, p.id, p.name) for p in listed if _fits(name, p.name, *test)]
        if found:
            return list({node.iri: node for node in found}.values())
    return []


def _fits(said: str, name: str, form: Callable[[str], str], whole: bool) -> bool:
    parts, wanted = words(name)[: None if whole else 1], words(said)
    same_number = list(map(is_plural, parts)) == list(map(is_plural, wanted))  # Luca and Lucas
    return same_number and list(map(form, parts)) == list(map(form, wanted))


def is_name(scene: Scene, phrase: Phrase, expected: Names) -> bool:
    """The parser's guess, mended where the relation or the capitals say otherwise."""
    text, (first, *rest) = phrase.text, words(phrase.text)
    kinds = scene.ontology.kinds(text)
    if phrase.proper and expected & ACTORS:
        return True
    if is_time(text):
        return False
    if phrase.proper:
        return not text.islower() or kinds <= {"country"}
    if kinds - {"country"} or first in ("a", "an", "home", "school", "university", "town"):
        return False
    if expected & PLACES:
        return bool(kinds) or text[0].isupper() or (first != "the" and len(rest) < 2)
    is_uncased = scene.said.text.islower()
    return is_uncased and bool(expected & ACTORS) and not rest and not is_plural(text)


def is_profession(ontology: Ontology, text: str) -> bool:
    kinds = ontology.kinds(text)
    sounds_like_one = INDEFINITE.match(text) and text.endswith(("er", "or", "ist", "ian", "ant"))
    return "profession" in kinds or bool(sounds_like_one and not kinds)


def thing(scene: Scene, text: str, proper: bool, expected: Names) -> Node:
    """The thing or place with these words, or a new entity. "Dogs" and "a dog" are the same."""
    is_actor = proper and bool(expected & ACTORS)  # then Olive and Florence are people
    kinds = frozenset() if is_actor else scene.ontology.kinds(text)
    if not proper and scene.said.text.startswith(text) and text[1:].islower():
        text = text.lower()  # its capital is only that of the sentence
    node = Node("", fold(INDEFINITE.sub("", text)), text, kinds)
    node = named(node, text) if proper else node
    for known in scene.view.find("key", text):
        is_unfit = known.is_individual or "name" in known.types or (is_actor and known.types)
        if not is_unfit and key(known.label) == key(text):
            types = known.types | kinds
            return known if known.is_named else replace(node, iri=known.iri, types=types)
    return scene.view.mint(node, is_shared=not proper or bool(expected & PLACES))


def named(node: Node, name: str) -> Node:
    return replace(node, label=fold(name), name=capitalised(name), naming=v1.NAMING_PROPER)
