"""Facts in words, from the listener's point of view."""

import re
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Any

from tertulia.dataflow.wording import listed
from tertulia.knowledge.facts import AGENT, Fact, Node
from tertulia.knowledge.talk import english
from tertulia.knowledge.talk.scene import Scene
from tertulia.knowledge.talk.ties import ties
from tertulia.knowledge.words import is_plural, is_time
from tertulia_client import v1

HEDGES: dict[int, Any] = {v1.CERTAINTY_POSSIBLE: "possibly", v1.CERTAINTY_PROBABLE: "probably"}
ECHOED = {"i": "you", "me": "you", "my": "your", "our": "your", "myself": "yourself", "us": "you"}
REPORTED = {"i": "they", "me": "them", "my": "their", "our": "their", "myself": "themselves"}
ADDRESSED = {"you": "me", "your": "my"}
SAID_AS = {"be-spouse-of": "be-married-to", "locate-in": "be-in"}
NAMING = re.compile(r"(?i)\b(called|named?)\b")
MAX_OWNERS = 3


class Phrasing:
    """It notes each fact that it puts into words, as the lineage of the reply."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._view = scene.view
        self._ontology = scene.ontology
        self._last_subject = self._reporter = ""

    def name(self, iri: str, owners: int = MAX_OWNERS) -> str:
        """Such as "you", "me", "Mira", or "your sister" while she has no name."""
        node = self._view.node(iri)
        if node is None:
            return "someone"
        if node.iri in (self._scene.speaker.iri, AGENT.iri):
            return "me" if node.iri == AGENT.iri else "you"
        if node.naming == v1.NAMING_RELATIVE:
            return self.description(node, owners) or f"the {node.name}"
        return node.name

    def description(self, node: Node, owners: int = MAX_OWNERS) -> str:
        """Such as "your sister". Empty if the entity is nobody's."""
        if not owners:
            return ""
        if node.iri in self._scene.owners and not node.is_named:
            owner, noun = self._scene.owners[node.iri]
            return f"{self.possessive(owner.iri, owners - 1)} {noun}"
        found = sorted(ties(self._view, node), key=lambda tie: tie[0] != self._scene.speaker.iri)
        for whose, noun, fact in found:
            self._scene.draw_on([fact])
            return f"{self.possessive(whose, owners - 1)} {noun if node.is_named else node.name}"
        return ""

    def possessive(self, iri: str, owners: int = MAX_OWNERS) -> str:
        name = self.name(iri, owners)
        return {"you": "your", "me": "my"}.get(name) or name + (
            "'" if is_plural(name) and name.islower() else "'s"
        )

    def subject(self, iris: Sequence[str], said: str = "") -> tuple[str, english.Person]:
        """One who was the subject of the last clause too becomes "she" or "he"."""
        names = list(dict.fromkeys(self._worded(iri, said) for iri in iris))
        node = self._view.node(iris[0])
        again, self._last_subject = self._last_subject == iris[0], iris[0] * (len(names) == 1)
        if names == ["me"]:
            return "I", "first"
        if (
            len(names) > 1
            or names == ["you"]
            or (node and not node.is_named and is_plural(names[0]))
        ):
            names.sort(key=lambda name: (name != "you", name == "me"))
            return listed("I" if name == "me" else name for name in names), "plural"
        if again and node and node.types & {"female", "male"}:
            return "she" if "female" in node.types else "he", "singular"
        if again and self._reporter == iris[0]:
            self._reporter = ""
            return "they", "plural"
        return names[0], "singular"

    def clause(self, *facts: Fact) -> str:
        """Facts that differ in their subjects only, or in their objects only."""
        self._scene.draw_on(facts)
        first, ontology = facts[0], self._ontology
        subjects = list(dict.fromkeys(fact.subject for fact in facts))
        objects = list(dict.fromkeys(fact.object for fact in facts))
        relation = SAID_AS.get(first.relation, first.relation)
        values = listed(dict.fromkeys(self.value(fact) for fact in facts))
        if role := ontology.role(relation):
            return self._tie(first, subjects, objects, role)
        if noun := ontology.possession(relation):
            return self._tie(first, objects, subjects, noun)
        named = self._view.node(first.subject) if relation == "name" and first.positive else None
        if named and named.name == values and (who := self.description(named)):
            return f"{who} {self._verb(first, 'be', 'singular')} called {values}"
        if relation == "age":
            relation, values = "be", f"{values} years old"
        elif noun := ontology.attribute(relation):
            owners = listed(map(self.possessive, subjects))
            return f"{owners} {noun} {self._verb(first, 'be', 'singular')} {values}"
        subject, person = self.subject(subjects, first.subject_name * (len(subjects) == 1))
        subject = self._unmistakable(first.subject, subject)
        return f"{subject} {self._verb(first, relation, person)} {values}".rstrip()

    def value(self, fact: Fact) -> str:
        """The object as its source worded it, with "my" turned into "your" or "their"."""
        if not fact.object:
            return ""
        name = self._worded(fact.object, fact.object_name)
        node = self._view.node(fact.object)
        if not node or node.is_named or name != fact.object_name:
            return name
        swaps = {**(ECHOED if fact.source == self._scene.speaker.iri else REPORTED), **ADDRESSED}
        return re.sub(r"[\w'’]+", lambda word: swaps.get(word[0].lower(), word[0]), name)

    def told(self, *facts: Fact) -> str:
        """Who said so and when, such as "Bob told me yesterday"."""
        self._scene.draw_on(facts)
        latest = max(facts)
        when = self.when(latest)
        if latest.relation in ("see", "hear") and latest.subject == AGENT.iri:
            return f"that was {when}"
        sources = list(dict.fromkeys(self.name(fact.source) for fact in facts))[:3][::-1]
        who = listed(sorted(sources, key=lambda name: name != "you"))
        if len(sources) > 1 and self.when(min(facts)) != when:
            return f"{who} told me, most recently {when}"
        return f"{who} told me {when}"

    def reported(self, *facts: Fact) -> str:
        """A clause, with whose word it is if the speaker only passed it on."""
        if whose := facts[0].according_to:
            return f"{self.clause(*facts)}, according to {self.name(whose)}"
        return self.clause(*facts)

    def attributed(self, *facts: Fact) -> str:
        """Such as "Bob told me yesterday that he lives in Delft"."""
        if {fact.source for fact in facts} == {facts[0].subject}:
            self._last_subject = self._reporter = facts[0].subject
        return f"{self.told(*facts)} that {self.reported(*facts)}"

    def fill(self, question: str, iri: str) -> str:
        """Puts one of the ontology's questions about someone."""
        who, person = self.subject([iri])
        whose = {"she": "her", "he": "his"}.get(who) or self.possessive(iri)
        verbs = {verb: english.present(verb, person) for verb in ("do", "be")}
        for slot, word in {**verbs, "who": who, "whose": whose}.items():
            question = question.replace(f"{{{slot}}}", word)
        return question

    def when(self, fact: Fact) -> str:
        return english.when(datetime.fromtimestamp(fact.time / 1000, UTC), self._scene.context.now)

    def _unmistakable(self, iri: str, name: str) -> str:
        """One of two Carls is "your brother Carl"."""
        node = self._view.node(iri)
        if not node or not node.is_person or name != node.name or not self._view.has_namesake(node):
            return name
        return f"{self.description(node)} {name}".lstrip()

    def _worded(self, iri: str, said: str) -> str:
        node = self._view.node(iri)
        is_common = node and node.naming == v1.NAMING_UNSPECIFIED and not node.is_person
        return said if said and is_common else self.name(iri)

    def _tie(self, fact: Fact, members: list[str], owners: list[str], noun: str) -> str:
        nodes = self._view.nodes(members)
        named = [node.iri for node in nodes if node.naming != v1.NAMING_RELATIVE]
        if not named:
            subject, person = self.subject(owners)
            what = nodes[0].name if is_plural(nodes[0].name) else english.indefinite(noun)
            return f"{subject} {self._verb(fact, 'have', person)} {what}"
        whose = listed(map(self.possessive, owners))
        is_naming = NAMING.search(self._scene.said.text) and all(node.is_named for node in nodes)
        if is_naming and len(named) == 1 and named != [self._scene.speaker.iri]:
            self._last_subject = named[0]
            return (
                f"{whose} {noun} {self._verb(fact, 'be-called', 'singular')} {self.name(named[0])}"
            )
        subject, person = self.subject(named)
        plural = {"child": "children", "grandchild": "grandchildren"}.get(noun, f"{noun}s")
        noun = plural if len(named) > 1 else noun
        return f"{subject} {self._verb(fact, 'be', person)} {whose} {noun}"

    def _verb(self, fact: Fact, predicate: str, person: english.Person) -> str:
        return english.verb_phrase(
            predicate,
            person,
            positive=fact.positive,
            auxiliary=fact.auxiliary,
            former=fact.former,
            hedge=HEDGES.get(fact.certainty, ""),
        )


def grouped(facts: Iterable[Fact]) -> list[list[Fact]]:
    """Facts that one clause can say: those with one stance, and one subject or one object."""

    def fit(facts: list[Fact]) -> bool:
        stances = {
            (f.relation, f.positive, f.certainty, f.former, f.auxiliary, f.according_to)
            for f in facts
        }
        if facts[0].relation == "born-in" and len({is_time(f.object_name) for f in facts}) > 1:
            return False  # "in 1990 and Braga"
        return len(stances) == 1 and 1 in (
            len({f.subject for f in facts}),
            len({f.object for f in facts}),
        )

    groups: list[list[Fact]] = []
    for fact in facts:
        if group := next((group for group in groups if fit([*group, fact])), None):
            group.append(fact)
        else:
            groups.append([fact])
    return groups
