"""Ties words to entities: from the dialogue, from who is present, and from earlier encounters."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from tertulia.knowledge.acquaintances import PERSON
from tertulia.knowledge.facts import AGENT, SAME_AS, Node, Pattern
from tertulia.knowledge.ontology import QUALIFIER, Names
from tertulia.knowledge.talk.meaning import (
    PRONOUNS,
    Agent,
    Called,
    Known,
    Phrase,
    Pronoun,
    Referent,
    Related,
    Speaker,
)
from tertulia.knowledge.talk.names import ACTORS, PLACES, bearers, is_name, named, thing
from tertulia.knowledge.talk.scene import Scene
from tertulia.knowledge.talk.ties import GENDERS, is_group, is_human, linked, members, ties, unnamed
from tertulia.knowledge.words import capitalised, fold, is_plural, is_time, key
from tertulia_client import v1

ANYTHING: Names = frozenset()
DEFINITE = re.compile(r"(?i)(the|this|that) .")


@dataclass
class Doubt(Exception):
    """A referent fits several entities, or it is a pronoun that fits none."""

    referent: Referent
    candidates: Sequence[Node] = ()


@dataclass(frozen=True)
class Link:
    """A claim that a wording implies, as "my sister Mira" does."""

    subject: Node
    relation: str
    object: Node


class Resolver:
    """Whatever is not known yet gets a new entity, which lasts only if the turn records it."""

    def __init__(self, scene: Scene, telling: bool, chosen: Mapping[Referent, Node]) -> None:
        self._scene = scene
        self._view = scene.view
        self._ontology = scene.ontology
        self._chosen = chosen
        # Karl and Carl are two people to someone who types a statement.
        self._by_sound = not telling or bool(scene.context.turn.audio_signal_id)
        # Until the statement is recorded, a second look for "my sister" would make a second one.
        self._settled: dict[Related, Node] = {}
        self.links: list[Link] = []
        self.mentioned: list[Node] = []

    def resolve(self, referent: Referent, expected: Names = ANYTHING) -> Node:
        """`expected` is the domain or the range of the relation in which it stands."""
        match self.expand(referent):
            case Speaker():
                node = self._scene.speaker
            case Agent():
                node = AGENT
            case Known(known):
                node = self._view.node(known.iri) or self._view.introduce(known)
            case Phrase() as phrase:
                node = self._phrase(phrase, expected)
            case Related() as related:
                node = self._settled[related] = self._settled.get(related) or self._related(related)
            case Called(described, name):
                node = self.called(described, name)
            case _:
                raise Doubt(referent)
        node = self._typed(node, expected)
        self.mentioned.append(node)
        return node

    def expand(self, referent: Referent) -> Referent:
        """Puts what it stands for in the place of a pronoun."""
        if referent in self._chosen:
            return Known(self._chosen[referent])
        if not isinstance(referent, Pronoun):
            return referent
        word = PRONOUNS.get(referent.word.lower(), "they")
        if word == "here":
            return Phrase(self._scene.context.place or word, bool(self._scene.context.place))
        present = [node for node in self._scene.present if _suits(word, node)]
        if referent.word.lower() != "this" or not present:
            for node, noun, *_ in self._scene.focus:
                if _suits(word, unnamed(self._ontology, node, noun) if noun else node):
                    return Related(Known(node), noun) if noun else Known(node)
        if len(present) > 1 and word != "it":
            raise Doubt(referent, present)
        return Known(present[-1]) if present else referent

    def called(self, described: Referent, name: str) -> Node:
        """The one whom "my sister Mira" or "the waiter Carl" names."""
        described = self.expand(described)
        if not isinstance(described, Related):
            bearer = self.resolve(described)
            return bearer if bearer.is_named else self._christen(bearer, name, None)
        owner, noun = self.resolve(described.owner), described.noun
        blank = unnamed(self._ontology, owner, noun)
        known = [node for node, _ in members(self._view, owner, noun, loosely=True)]
        namesakes = bearers(self._scene, name, self._by_sound)
        already = [node for node in namesakes if node.iri in {one.iri for one in known}]
        # Ann's brother Carl is not also her colleague Carl, nor anyone's, unless he speaks here.
        free = [
            node
            for node in namesakes
            if (node.may_be_person or not blank.is_person)
            and (not node.is_person or "pet" not in blank.types)
            and node.iri != owner.iri
            and all(node.person_id and whose != owner.iri for whose, *_ in ties(self._view, node))
        ]
        fitting = already or free
        node = self._choose(Phrase(name, True), fitting) if fitting else None
        slots = [n for n in known if n.naming == v1.NAMING_RELATIVE and not is_plural(n.name)]
        if slots and not already:
            node = self._christen(slots[0], name, node)
        node = node or self._view.mint(named(blank, name))
        node = self._view.introduce(replace(node, types=node.types | blank.types))
        self._link(owner, noun, node)
        return node

    def fill(self, owner: Node, noun: str, member: Node) -> None:
        """After "Mira is my sister", all that was said of "my sister" is about Mira."""
        known = [node for node, _ in members(self._view, owner, noun)]
        slots = [node for node in known if node.naming == v1.NAMING_RELATIVE and not is_group(node)]
        if slots and member.is_named and member.iri not in {node.iri for node in known}:
            self.links.append(Link(slots[0], SAME_AS, member))

    def _christen(self, nameless: Node, name: str, known: Node | None) -> Node:
        if known:
            self.links.append(Link(nameless, SAME_AS, known))
        return known or self._view.introduce(named(nameless, name))

    def _related(self, related: Related) -> Node:
        owner, noun = self.resolve(related.owner), related.noun
        found = members(self._view, owner, noun)
        is_attribute = self._ontology.is_attribute(noun)
        if is_attribute:  # "my company" is Acme, but "my job" is no nurse and "my home" no town
            found = [one for one in found if one[0].is_named and noun != "home"]
            found = found or list(linked(self._view, owner, self._ontology.having(noun), True))
        found = [one for one in found if is_plural(noun) == is_group(one[0])]
        if QUALIFIER.match(key(noun)):  # "my big sister" is not the little one
            exact = [one for one in found if fold(key(noun)) in one[0].types]
            found = exact or [one for one in found if not any("-" in t for t in one[0].types)]
        if self._ontology.one_subject(self._ontology.link(noun)[0]):  # Ann knows her own boss best
            found = [one for one in found if one[1].source == owner.iri] or found
        if found:
            node = self._choose(related, [node for node, _ in found])
            self._scene.draw_on(fact for member, fact in found if member.iri == node.iri)
        else:
            node = self._view.mint(unnamed(self._ontology, owner, noun))
            if is_attribute:
                self.links.append(Link(owner, self._ontology.having(noun), node))
            else:
                self._link(owner, noun, node)
        self._scene.owners[node.iri] = owner, noun
        return node

    def _link(self, owner: Node, noun: str, node: Node) -> None:
        relation, owner_first = self._ontology.link(noun)
        self.links.append(
            Link(owner, relation, node) if owner_first else Link(node, relation, owner)
        )

    def _phrase(self, phrase: Phrase, expected: Names) -> Node:
        text, scene = phrase.text, self._scene
        if "name" in expected:  # the word "Annie", and nobody who bears it
            return self._view.mint(Node("", fold(text), capitalised(text)), is_shared=True)
        if DEFINITE.match(text) and (node := self._described(phrase, expected)):
            return node
        proper = is_name(scene, phrase, expected)
        may_be_person = not expected & PLACES and (proper or not self._ontology.kinds(text))
        if may_be_person and (people := bearers(scene, text, proper and self._by_sound)):
            return self._choose(Phrase(text, True), people)
        return thing(scene, text, proper, expected)

    def _described(self, phrase: Phrase, expected: Names) -> Node | None:
        """Whom "the waiter" means, or what "that cup" does, if there is one that it could be."""
        scene, view = self._scene, self._view
        noun = phrase.text.split(maxsplit=1)[-1]
        kind = fold(key(noun))
        nearby = [focus.node for focus in scene.focus if not focus.noun] + scene.present
        for node in nearby:
            if kind in node.types and key(node.label) != key(noun):
                return view.node(node.iri) or view.introduce(node)
        if own := [node for node, _ in members(view, scene.speaker, noun) if node.is_individual]:
            return self._choose(phrase, own)
        if not is_human(self._ontology, noun) or "profession" in expected:
            seen = islice(view.facts(Pattern([AGENT.iri], ["see"])), 12)
            return next((n for n in view.nodes([f.object for f in seen]) if kind in n.types), None)
        namesakes = view.find("key", noun)
        said = view.affirmed(Pattern(None, ["be", "work-as"], [node.iri for node in namesakes]))
        people = view.nodes([fact.subject for fact in islice(said, 5)]) + namesakes
        if people := [node for node in people if node.is_person and node.iri != scene.speaker.iri]:
            return self._choose(phrase, people)
        types = PERSON | {kind} | (self._ontology.kinds(noun) & GENDERS)
        return view.mint(Node("", f"the-{kind}", f"the {noun}", types))

    def _choose(self, referent: Referent, candidates: Sequence[Node]) -> Node:
        """The only one, or the only one who was picked before, spoken of, present, or theirs."""
        scene = self._scene
        by_iri = {node.iri: node for node in candidates}
        if referent in self._chosen:
            return self._chosen[referent]
        if len(by_iri) == 1:
            return candidates[0]
        if picked := [iri for iri in scene.thread.chosen if iri in by_iri]:
            return by_iri[picked[0]]
        theirs = (
            n for n in candidates for tie in ties(self._view, n) if tie[0] == scene.speaker.iri
        )
        for near in ([focus.node for focus in scene.focus], scene.present, theirs):
            if narrowed := by_iri.keys() & {node.iri for node in near}:
                if len(narrowed) == 1:
                    return by_iri[narrowed.pop()]
                break
        raise Doubt(referent, list(by_iri.values()))

    def _typed(self, node: Node, expected: Names) -> Node:
        """What a relation says of its subject or object, where that fits with what is known."""
        if node.may_be_person and expected & ACTORS:
            types = PERSON | (expected & GENDERS if not node.types & GENDERS else ANYTHING)
        elif node.is_person or node.iri == AGENT.iri or is_time(node.name):
            types = ANYTHING
        else:
            types = expected - {*ACTORS, "object", *GENDERS}
        return self._view.introduce(replace(node, types=node.types | types))


def _suits(pronoun: str, node: Node) -> bool:
    is_animate = node.may_be_person or (node.is_individual and "pet" in node.types)
    match pronoun:
        case "she" | "he":
            other = "male" if pronoun == "she" else "female"
            return is_animate and other not in node.types and not is_group(node)
        case "there":
            return bool(node.types & PLACES)
        case "it":
            return not node.is_person
    return is_group(node) or (node.is_person and not node.types & GENDERS)
