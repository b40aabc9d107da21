"""How the people in the graph relate to those in `People`.

Someone who is only talked about has agreed to nothing, and must not stand in the way of a
speaker who has the same name. So they are not in `People`, and have an id of their own in lineage.
"""

from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

from tertulia.knowledge.facts import AGENT, Node
from tertulia.knowledge.view import View
from tertulia.knowledge.words import EVERYDAY_NAMES, fold, sound
from tertulia.mesh.registry import Registry
from tertulia.store.people import People
from tertulia_client import v1

MAX_EXPECTED = 200
PERSON = frozenset({"person"})


@dataclass(frozen=True)
class Acquaintance:
    id: str
    name: str
    # Empty for someone who is only talked about.
    person_id: str
    # Every id under which events list them.
    ids: frozenset[str]


class _Listed(NamedTuple):
    revision: int
    by_sound: dict[str, list[v1.Person]]
    speakers: list[str]
    contacts: list[str]


class Acquaintances:
    def __init__(self, registry: Registry) -> None:
        self._people = registry.get(People)
        self._cached = _Listed(-1, {}, [], [])

    def node(self, view: View, person_id: str, name: str) -> Node:
        """A person's entity. A newcomer is the one of that name who was talked about, if any."""
        own = (
            view.nodes(view.index.iris("person_id", person_id))
            if view.listener.hears_shared
            else []
        )
        if not own:
            namesakes = (node for node in view.find("sound", name) if node.label == fold(name))
            own = [n for n in namesakes if n.may_be_person and n.person_id in ("", person_id)]
            own = own if len(own) == 1 else []
        node = Node("", fold(name), name, PERSON, v1.NAMING_PROPER, person_id)
        if not own:
            return view.mint(node)
        return view.introduce(replace(node, iri=own[0].iri, types=own[0].types | PERSON))

    def sounding_like(self, name: str) -> list[v1.Person]:
        """The speakers and contacts whose first name sounds like this one's."""
        return self._listed().by_sound.get(sound(name), [])

    def expected_names(self, view: View) -> list[str]:
        """One that is also a word is left out, since favouring it would bend other words to it."""
        listed = self._listed()
        names = dict.fromkeys([*listed.speakers, *view.index.recent_names(), *listed.contacts])
        plain = (name for name in names if fold(name) not in EVERYDAY_NAMES and name != AGENT.name)
        return sorted(islice(plain, MAX_EXPECTED))

    def _listed(self) -> _Listed:
        if self._cached.revision != (revision := self._people.revision):
            listed = _Listed(revision, {}, [], [])
            for person in self._people.everyone():
                listed.by_sound.setdefault(sound(person.name), []).append(person)
                is_speaker = person.consent == v1.CONSENT_GIVEN
                (listed.speakers if is_speaker else listed.contacts).append(person.name)
            self._cached = listed
        return self._cached

    def find(self, view: View, name_or_id: str = "") -> list[Acquaintance]:
        """Those with this whole name or this id, or else everyone."""
        nodes = [node for node in view.nodes(view.index.everyone()) if node.may_be_person]
        everyone = [
            Acquaintance(
                node.person_id or node.mention_id,
                node.name,
                node.person_id,
                frozenset(
                    {*node.lineage, *(replace(node, iri=i).mention_id for i in view.same(node.iri))}
                ),
            )
            for node in nodes
        ]
        if not name_or_id:
            return everyone
        return [
            one for one in everyone if name_or_id in one.ids or fold(one.name) == fold(name_or_id)
        ]
