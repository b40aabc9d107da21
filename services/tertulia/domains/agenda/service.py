"""The calendar service."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import closing
from datetime import UTC, datetime, timedelta
from itertools import islice
from zoneinfo import ZoneInfo

from tertulia.domains.agenda.calendars import Agenda
from tertulia.domains.agenda.dav import Collection
from tertulia.domains.agenda.ical.reader import read_calendar
from tertulia.domains.agenda.ical.writer import write_calendar
from tertulia.domains.agenda.importing import import_contents
from tertulia.domains.agenda.sync import CalDav
from tertulia.domains.contacts.book import AddressBook
from tertulia.domains.contacts.files import reading, receive
from tertulia.mesh.events import instant
from tertulia.mesh.registry import Registry
from tertulia.store.database import Database
from tertulia.store.people import People
from tertulia_client import v1
from tertulia_client.rpc import invalid

PART_CHARACTERS = 256 * 1024
MAX_OCCURRENCES, MAX_PERIOD = 1000, timedelta(days=366)


class Calendars:
    def __init__(self, registry: Registry) -> None:
        self._database = registry.get(Database)
        self._people = registry.get(People)
        self._book = registry.get(AddressBook)
        self._agenda = registry.get(Agenda)
        self._caldav = registry.get(CalDav)

    async def import_calendar(
        self, requests: AsyncIterator[v1.ImportCalendarRequest]
    ) -> v1.ImportCalendarResponse:
        first, data = await receive(requests)

        def store() -> v1.ImportCalendarResponse:
            with reading(first.file_name):
                contents = read_calendar(data)
            with self._database.transaction():
                owner = self._find_or_add(first.person)
                return import_contents(self._agenda, self._book.read(), owner, contents)

        return await asyncio.to_thread(store)

    async def export_calendar(
        self, request: v1.ExportCalendarRequest
    ) -> AsyncIterator[v1.ExportCalendarResponse]:
        def write() -> str:
            entries = self._agenda.entries(self._people.require(request.person).id).values()
            in_order = sorted(entries, key=lambda entry: min(event.start for event in entry))
            return "".join(write_calendar(in_order, datetime.now(UTC)))

        text = await asyncio.to_thread(write)
        for start in range(0, len(text), PART_CHARACTERS):
            yield v1.ExportCalendarResponse(text=text[start : start + PART_CHARACTERS])

    async def list_occurrences(
        self, request: v1.ListOccurrencesRequest
    ) -> v1.ListOccurrencesResponse:
        try:
            zone = ZoneInfo(request.zone or "UTC")
            start, end = instant(request.start), instant(request.end)
        except KeyError, ValueError, OSError:
            raise invalid("a period needs two times, and a zone such as Europe/Amsterdam") from None
        if not timedelta() < end - start <= MAX_PERIOD:
            raise invalid("a period ends after its start, and within 366 days")

        def read() -> v1.ListOccurrencesResponse:
            owner = self._people.require(request.person).id
            events = self._agenda.timeline(owner, zone).occurrences(start, end)
            found = [
                v1.Occurrence(
                    subject=event.subject,
                    start=event.start,
                    end=event.end,
                    all_day=event.all_day,
                    location=event.location,
                    attendees=[p.name or p.email for p in event.people if p.person_id != owner],
                )
                for event in islice(events, MAX_OCCURRENCES)
            ]
            return v1.ListOccurrencesResponse(occurrences=found, more=any(events))

        return await asyncio.to_thread(read)

    async def link_calendar(self, request: v1.LinkCalendarRequest) -> v1.LinkCalendarResponse:
        def link() -> str:
            with closing(Collection(request.url, request.username, request.password)) as server:
                url = server.discover()
            owner = self._find_or_add(request.person)
            self._caldav.link(owner.id, url, request.username, request.password)
            return url

        return v1.LinkCalendarResponse(url=await asyncio.to_thread(link))

    async def unlink_calendar(self, request: v1.UnlinkCalendarRequest) -> v1.UnlinkCalendarResponse:
        await asyncio.to_thread(self._caldav.unlink, self._people.require(request.person).id)
        return v1.UnlinkCalendarResponse()

    async def sync_calendar(self, request: v1.SyncCalendarRequest) -> v1.SyncCalendarResponse:
        return await asyncio.to_thread(self._caldav.sync, self._people.require(request.person))

    def _find_or_add(self, name: str) -> v1.Person:
        return self._people.find(name) or self._people.save(v1.Person(name=name))
