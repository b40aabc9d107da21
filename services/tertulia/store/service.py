"""PeopleService."""

import asyncio
import uuid
from collections.abc import AsyncIterator

from tertulia.mesh.registry import Registry
from tertulia.store.database import Database
from tertulia.store.people import People, check_name, name_key
from tertulia_client import v1


class Directory:
    def __init__(self, registry: Registry) -> None:
        self._database = registry.get(Database)
        self._people = registry.get(People)
        # A new name gets the same id in every conversation, without being remembered anywhere.
        self._secret = uuid.uuid4()

    async def find_speaker(self, request: v1.FindSpeakerRequest) -> v1.FindSpeakerResponse:
        name = check_name(request.name)
        new = v1.Person(id=str(uuid.uuid5(self._secret, name_key(name))), name=name)
        stored = self._people.find(name)
        return v1.FindSpeakerResponse(person=stored or new, stored=stored is not None)

    async def set_consent(self, request: v1.SetConsentRequest) -> v1.SetConsentResponse:
        return v1.SetConsentResponse(person=await asyncio.to_thread(self._set, request.person))

    async def list_people(
        self, request: v1.ListPeopleRequest
    ) -> AsyncIterator[v1.ListPeopleResponse]:
        everyone = await asyncio.to_thread(self._people.everyone)
        for start in range(0, len(everyone), 1000):
            yield v1.ListPeopleResponse(people=everyone[start : start + 1000])

    def _set(self, answer: v1.Person) -> v1.Person:
        with self._database.transaction():
            stored = self._people.get(answer.id)
            if stored is None:
                return self._people.save(answer) if answer.consent == v1.CONSENT_GIVEN else answer
            stored.consent = answer.consent or stored.consent
            stored.research_consent = answer.research_consent or stored.research_consent
            return self._people.save(stored)
