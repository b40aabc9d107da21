"""PrivacyService."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import asdict

from tertulia.domains.contacts.book import AddressBook
from tertulia.knowledge.index import CONFIDENCE
from tertulia.mesh.registry import Registry
from tertulia.store.journal import Journal
from tertulia_client import v1
from tertulia_gateway.privacy.erasure import Eraser
from tertulia_gateway.privacy.subjects import Subject, find_subject


class Privacy:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._eraser = registry.get(Eraser)
        self._journal = registry.get(Journal)

    async def forget(self, request: v1.ForgetRequest) -> v1.ForgetResponse:
        return await asyncio.to_thread(self._eraser.forget, request.name)

    async def export_person(
        self, request: v1.ExportPersonRequest
    ) -> AsyncIterator[v1.ExportPersonResponse]:
        subject = await asyncio.to_thread(find_subject, self._registry, request.name)
        yield v1.ExportPersonResponse(person=subject.person)
        if subject.stored:
            async for item in self._records(subject.person.id):
                yield item
        events, withheld = await asyncio.to_thread(self._events, subject)
        for event in events:
            yield v1.ExportPersonResponse(event=event)
        yield v1.ExportPersonResponse(withheld=withheld)

    async def _records(self, person_id: str) -> AsyncIterator[v1.ExportPersonResponse]:
        book = await asyncio.to_thread(lambda: self._registry.get(AddressBook).read())
        details = {name: value for name, value in asdict(book.contacts[person_id]).items() if value}
        fields = {n: ", ".join(v) if isinstance(v, tuple) else str(v) for n, v in details.items()}
        yield v1.ExportPersonResponse(contact=v1.ContactDetails(fields=fields))
        identities = self._registry.get(v1.IdentityService)
        stored = await identities.read_templates(v1.ReadTemplatesRequest(name=person_id))
        for template in stored.templates:
            yield v1.ExportPersonResponse(template=template)
        calendars = self._registry.get(v1.CalendarService)
        async for part in calendars.export_calendar(v1.ExportCalendarRequest(person=person_id)):
            yield v1.ExportPersonResponse(calendar=part.text)

    def _events(self, subject: Subject) -> tuple[list[v1.Event], int]:
        """Their own turns with all that belongs to them, and what others have said about them."""
        concerning = self._journal.made_from(subject.events(self._journal))
        events = [event for _, event in self._journal.read() if event.id in concerning]
        turns = [event for event in events if event.HasField("turn")]
        own = {turn.id for turn in turns if turn.turn.speaker.person_id in subject.ids}
        secret: set[str] = set()
        for _, marker in self._journal.read(topic=CONFIDENCE):
            confidence = v1.Confidence()
            marker.other.Unpack(confidence)
            secret.update(confidence.turn_ids)

        def theirs_to_see(event: v1.Event) -> bool:
            if not event.turn_id or event.turn_id in own:
                return True
            told = event.HasField("turn") or event.HasField("assertion")
            return told and event.turn_id not in secret

        shown = list(filter(theirs_to_see, events))
        return shown, len(events) - len(shown)
