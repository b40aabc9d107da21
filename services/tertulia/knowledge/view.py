"""What one listener may know, and which of it still holds."""

from bisect import bisect_left
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import chain, count
from typing import Literal

from tertulia.knowledge.facts import (
    AGENT,
    SAME_AS,
    UNREAL,
    Fact,
    Node,
    Pattern,
    nodes_in,
    world_iri,
)
from tertulia.knowledge.index import ADMIN, LATEST, Index, Listener
from tertulia.knowledge.ontology import Ontology
from tertulia.knowledge.words import is_time, key, sound, words
from tertulia_client import v1

# A search reads this many of the newest mentions, so that its cost does not grow with the graph.
PAGES = (12, 150)
TRUST_SAMPLE = 12
UNSTORED = LATEST // 2  # the first rank of what is held in memory


class View:
    """The index, overlaid with assertions that are not in it. It serves one turn."""

    def __init__(self, index: Index, ontology: Ontology, listener: Listener = ADMIN) -> None:
        self.index = index
        self.ontology = ontology
        self.listener = listener
        self._facts: list[Fact] = []
        self._added = {AGENT.iri: AGENT}
        # IRIs that were free, and now stand for one individual.
        self.minted: set[str] = set()
        self._nodes: dict[str, Node | None] = {}
        self._merging: set[str] = set()
        self._same: dict[str, list[str]] = {}

    def add(self, event: v1.Event) -> Fact:
        fact = Fact.of(event, UNSTORED + len(self._facts))
        self._facts.append(fact)
        for node in nodes_in(event.assertion):
            self.introduce(node)
        if fact.relation == SAME_AS:
            self._merging |= {fact.subject, fact.object}
            self._same.clear()
        return fact

    def introduce(self, node: Node) -> Node:
        self._added[node.iri] = node
        return node

    def node(self, iri: str) -> Node | None:
        """The entity, or the one that it was merged into."""
        iri = self.same(iri)[0]
        return self._added.get(iri) or self._stored(iri)

    def mint(self, node: Node, is_shared: bool = False) -> Node:
        """Gives a new entity an IRI of its own. A shared one, such as tea, is the same for all."""
        base = world_iri(node.label)
        numbers = count(2) if is_shared else self._past_the_namesakes(base)
        for iri in chain([base], (f"{base}-{number}" for number in numbers)):
            holder = self._added.get(iri)
            if self.listener.hears_shared:  # or else nothing of this turn is stored
                holder = holder or self.index.node(iri, ADMIN)
            is_free = not holder or (is_shared and not holder.is_individual)
            if is_free and iri != AGENT.iri:
                break
        if not holder and not is_shared:
            self.minted.add(iri)
        return self.introduce(replace(node, iri=iri))

    def find(self, by: Literal["key", "sound"], text: str) -> list[Node]:
        """The entities whose label has the same key, or whose first name has the same sound."""
        form = key if by == "key" else sound
        wanted = form(text)
        added = (iri for iri, node in self._added.items() if form(node.label) == wanted)
        return self.nodes([*self.index.iris(by, wanted), *added])

    def has_namesake(self, person: Node) -> bool:
        others = (self.node(iri) for iri in self.index.iris("key", key(person.label)))
        return any(other and other.is_person and other.iri != person.iri for other in others)

    def nodes(self, iris: Collection[str]) -> list[Node]:
        return list(dict.fromkeys(node for iri in iris if (node := self.node(iri))))

    def same(self, iri: str) -> list[str]:
        """An entity's IRIs, with the one that the others were merged into first."""
        if iri not in self._same:
            found, merged = [iri], set[str]()
            for known in found if iri in self._merging or iri in self.index.merging else ():
                merges = [
                    *self.facts(Pattern([known], [SAME_AS])),
                    *self.facts(Pattern(None, [SAME_AS], [known])),
                ]
                others = {end for merge in merges for end in (merge.subject, merge.object)}
                if (node := self._stored(known)) and node.person_id:  # two people were merged
                    others.update(self.index.iris("person_id", node.person_id))
                found += others - {*found}
                merged.update(merge.subject for merge in merges)
            found.sort(key=lambda one: (one in merged, one))
            self._same.update(dict.fromkeys(found, found))
        return self._same[iri]

    def relations(self, side: Literal["subject", "object"], iris: Collection[str]) -> set[str]:
        """Where to look for facts. It may name relations whose facts the listener may not hear."""
        stored = (relation for iri in iris for relation in self.index.relations(side, iri))
        added = (fact.relation for fact in self._facts if getattr(fact, side) in iris)
        return {*stored, *added} - {"", SAME_AS}

    def facts(self, pattern: Pattern, after: int = -LATEST) -> Iterator[Fact]:
        """Mentions of claims, newest first, whether or not they still hold."""
        if any(part is not None and not part for part in pattern):
            return
        yield from (f for f in reversed(self._facts) if f.rank > after and pattern.matches(f))
        before = LATEST
        for size in PAGES if self.listener.hears_shared else ():
            page = self.index.facts(pattern, self.listener, size, after, before)
            yield from page
            if len(page) < size:
                return
            before = page[-1].rank

    def has(self, pattern: Pattern) -> bool:
        return next(self.facts(pattern), None) is not None

    def current(self, pattern: Pattern) -> Iterator[Fact]:
        """Each source's last word on each claim, denials included."""
        standing: list[Fact] = []
        for fact in _last_mentions(self.facts(pattern)):
            if not any(self._retires(later, fact) for later in standing[:3]) and self.holds(fact):
                standing.append(fact)
                yield fact

    def affirmed(self, pattern: Pattern) -> Iterator[Fact]:
        return (fact for fact in self.current(pattern) if fact.positive)

    def past(self, pattern: Pattern) -> Iterator[Fact]:
        """What was once said to hold, and no longer does."""
        affirmed = _last_mentions(fact for fact in self.facts(pattern) if fact.positive)
        return (fact for fact in affirmed if not self.holds(fact))

    def holds(self, fact: Fact) -> bool:
        later = self.bearing_on(fact, later_by=self.same(fact.source))
        return not fact.former and not any(self._retires(other, fact) for other in later)

    def bearing_on(self, fact: Fact, later_by: list[str] | None = None) -> Iterator[Fact]:
        """The mentions that could repeat, deny or replace it: all, or a source's later ones."""
        ontology, relation = self.ontology, fact.relation
        subjects, objects = self.same(fact.subject), self.same(fact.object)
        patterns = [Pattern(subjects, ontology.kindred(relation), objects, later_by)]
        if ontology.role(relation):
            patterns.append(Pattern(objects, None, subjects, later_by))
        if fact.positive and (single := ontology.one_object(relation)):
            patterns.append(Pattern(subjects, single, None, later_by))
        if fact.positive and (single := ontology.one_subject(relation)):
            patterns.append(Pattern(None, single, objects, later_by))
        after = fact.rank if later_by else -LATEST
        return chain.from_iterable(self.facts(pattern, after) for pattern in patterns)

    def clashes(self, one: Fact, other: Fact) -> bool:
        return self.denies(one, other) or self.excludes(one, other)

    def denies(self, one: Fact, other: Fact) -> bool:
        """Whether one of them says that the other is not so."""
        ontology = self.ontology
        affirmed, rest = (one, other) if one.positive else (other, one)
        if not affirmed.positive or one.former != other.former:
            return False
        if self._same_pair(one, other):
            ruled_out = ontology.opposites if rest.positive else ontology.narrower
            return affirmed.relation in ruled_out(rest.relation)
        if rest.positive or not ontology.role(rest.relation):
            return False
        is_reversed = self._same_pair(
            one, other._replace(subject=other.object, object=other.subject)
        )
        return is_reversed and affirmed.relation in ontology.converses(rest.relation)

    def excludes(self, one: Fact, other: Fact) -> bool:
        """Whether they give two values where there can be only one."""
        if not all(f.positive and not f.former and f.auxiliary not in UNREAL for f in (one, other)):
            return False
        same_subject = one.subject in self.same(other.subject)
        if same_subject and other.relation in self.ontology.one_object(one.relation):
            return not self._same_pair(one, other) and self._grain(one) == self._grain(other)
        is_single = other.relation in self.ontology.one_subject(one.relation)
        return is_single and not same_subject and one.object in self.same(other.object)

    def agrees(self, one: Fact, other: Fact) -> bool:
        same_stance = (one.positive, one.former) == (other.positive, other.former)
        implied = other.relation in self.ontology.narrower(one.relation)
        return same_stance and implied and self._same_pair(one, other)

    def trust(self, source: str) -> float:
        """How often most others bore out its latest claims, with a prior of one in two."""
        borne_out = disputed = 0
        for fact in _last_mentions(iter(self.index.said_by(source, TRUST_SAMPLE))):
            others = [other for other in self.bearing_on(fact) if other.source != source]
            support = {other.source for other in others if self.agrees(fact, other)}
            against = {o.source for o in others if self.clashes(fact, o)}
            # The source has a vote too, so one against one decides nothing.
            borne_out += bool(support) and 1 + len(support) > len(against)
            disputed += 1 + len(support) < len(against) or fact.subject in against
        return (1 + borne_out) / (2 + borne_out + disputed)

    def _past_the_namesakes(self, base: str) -> Iterator[int]:
        """The numbers from a free one on. Bisecting finds it without reading each that is taken."""

        def is_free(number: int) -> bool:
            return not (self.listener.hears_shared and self.index.node(f"{base}-{number}", ADMIN))

        free = next(2**power for power in count(1) if is_free(2**power))
        yield from count(bisect_left(range(free), True, free // 2 + 1, key=is_free))

    def _stored(self, iri: str) -> Node | None:
        if iri not in self._nodes and self.listener.hears_shared:
            self._nodes[iri] = self.index.node(iri, self.listener)
        return self._nodes.get(iri)

    def _retires(self, later: Fact, earlier: Fact) -> bool:
        """Only a speaker's own later word does, and a mere "maybe" does not undo a certainty."""
        is_guess = later.certainty == v1.CERTAINTY_POSSIBLE < earlier.certainty
        is_unreal = later.auxiliary in UNREAL and later.auxiliary != earlier.auxiliary
        is_own = (
            later.source in self.same(earlier.source) and later.according_to == earlier.according_to
        )
        if not is_own or is_guess or is_unreal:
            return False
        if later.former:
            return self.agrees(later._replace(former=False, positive=earlier.positive), earlier)
        return self.clashes(later, earlier)

    def _same_pair(self, one: Fact, other: Fact) -> bool:
        return other.subject in self.same(one.subject) and other.object in self.same(one.object)

    def _grain(self, fact: Fact) -> str:
        """One can live in a flat, in Delft and in Holland, and work both at Acme and at home."""
        if not self.ontology.range(fact.relation) & {"location", "institution"}:
            return ""
        first = "".join(words(fact.object_name)[:1])
        if is_time(fact.object_name):
            return "time"
        if first == "home":
            return first
        if first in ("a", "an") and "location" in self.ontology.range(fact.relation):
            return "dwelling"
        return "country" * ("country" in self.ontology.kinds(fact.object_name))


def _last_mentions(facts: Iterator[Fact]) -> Iterator[Fact]:
    seen = set()
    for fact in facts:
        claim = fact.voice, fact.subject, fact.relation, fact.object, fact.auxiliary in UNREAL
        if claim not in seen:
            seen.add(claim)
            yield fact
