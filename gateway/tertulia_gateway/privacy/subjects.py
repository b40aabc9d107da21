"""Whom a request to forget or to export is about."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from google.protobuf.message import Message
from grpc import StatusCode

from tertulia.knowledge.memory import Memory
from tertulia.mesh.registry import Registry
from tertulia.store.journal import Journal
from tertulia.store.people import People, name_key
from tertulia_client import v1
from tertulia_client.rpc import Fault

# First names that are also everyday words or dates. "Will it rain?" mentions nobody.
ALSO_WORDS = frozenset(
    """amber angel april art ash august autumn basil bill bob brook buck bud can chase cherry chip
    cliff crystal daisy dawn dean do don drew earl eve faith fern frank gene ginger grace grant guy
    hazel he heather holly honey hope hunter iris ivy jack jade jay joy june lance lee lily long man
    mark mason max may melody miles min my nick olive page pat pearl penny per ray reed rich river
    rob robin rod rose ruby sandy sky so son spring sue summer sun tertulia to van violet wade will
    winter you young""".split()  # noqa: SIM905
)


@dataclass(frozen=True)
class Subject:
    person: v1.Person
    stored: bool  # False for someone who has only been talked about
    ids: frozenset[str]  # under which events list them
    name: re.Pattern[str]  # the parts of their name that nobody else here has

    def events(self, journal: Journal) -> set[str]:
        """Those that list them, and those that name them though the parser did not notice."""
        found = journal.concerning(self.ids)
        for _, event in journal.read():
            if (
                event.id not in found
                and not event.HasField("scenario")
                and self._may_be_in(event)
                and any(map(self.name.search, _texts(event)))
            ):
                found.add(event.id)
        return found

    def _may_be_in(self, event: v1.Event) -> bool:
        whole = event.SerializeToString().decode(errors="ignore").lower()
        return any(part in whole for part in self.person.name.lower().split())


def find_subject(registry: Registry, name_or_id: str) -> Subject:
    people, memory = registry.get(People), registry.get(Memory)
    person = people.find(name_or_id)
    known = memory.acquaintances(person.id if person else name_or_id)
    if not person and len({each.id for each in known}) > 1:
        ids = ", ".join(each.id for each in known)
        message = f"several people are called {name_or_id}; use one of their ids: {ids}"
        raise Fault(StatusCode.FAILED_PRECONDITION, message)
    if not person and not known:
        people.require(name_or_id)
    person = person or people.get(known[0].person_id)
    subject = person or v1.Person(id=known[0].id, name=known[0].name)
    own = frozenset({subject.id}.union(*(each.ids for each in known)))
    others = [each.name for each in people.everyone() if each.id not in own]
    others += [each.name for each in memory.acquaintances() if not each.ids & own]
    return Subject(subject, person is not None, own, unique_name(subject.name, others))


def unique_name(name: str, others: list[str]) -> re.Pattern[str]:
    taken = {part for other in others for part in (name_key(other), *name_key(other).split())}
    first, *rest = name.split()
    forms = []
    if rest and name_key(name) not in taken:
        forms.append(f"(?i:{'[ _-]'.join(map(re.escape, name.split()))})")
    if name_key(first) not in taken and len(first) > 1:
        if name_key(first) not in ALSO_WORDS:
            forms.append(f"(?i:{re.escape(first)})")
        elif first not in ("April", "May", "June", "August"):
            forms.append(rf"(?<=[\w,] ){re.escape(first.title())}")
    # Many surnames are words, such as Baker and Green: they count with a capital, in mid-sentence.
    surnames = [part for part in rest if name_key(part) not in taken and len(part) > 3]
    forms += [rf"(?<=[\w,.] ){re.escape(part.title())}" for part in surnames]
    return re.compile(rf"(?<!\w)(?:{'|'.join(forms) or '(?!)'})(?!\w)")


def _texts(message: Message) -> Iterator[str]:
    for field, value in message.ListFields():
        for item in value if field.is_repeated else [value]:
            if isinstance(item, Message):
                yield from _texts(item)
            elif isinstance(item, str) and not field.name.endswith(
                ("id", "ids", "topic", "source")
            ):
                yield item
