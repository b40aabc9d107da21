"""RecordingService."""

import asyncio
from collections.abc import AsyncIterator
from itertools import islice

from grpc import StatusCode

from tertulia.mesh.registry import Registry
from tertulia.recording.media import MediaFiles, RecentMedia
from tertulia.store.database import Database
from tertulia.store.journal import PAGE, Journal
from tertulia.store.people import People
from tertulia_client import v1
from tertulia_client.rpc import Fault, invalid

PART_BYTES = 1024 * 1024
MAX_IMPORT_BYTES = 1024**3


class Recorder:
    def __init__(self, registry: Registry) -> None:
        self._database = registry.get(Database)
        self._journal = registry.get(Journal)
        self._people = registry.get(People)
        self._files = registry.get(MediaFiles)
        self._recent = RecentMedia()

    async def record(self, request: v1.RecordRequest) -> v1.RecordResponse:
        event = request.event
        if not (event.id and event.conversation_id):
            raise invalid("an event needs an id and a conversation")
        if request.media:
            self._recent.put(event.id, request.media)
        stored = bool(event.person_ids) and await asyncio.to_thread(self._store, request)
        return v1.RecordResponse(stored=stored)

    async def read_media(self, request: v1.ReadMediaRequest) -> AsyncIterator[v1.ReadMediaResponse]:
        signal_id = request.signal_id
        media = self._recent.get(signal_id) or await asyncio.to_thread(self._read, signal_id)
        for start in range(0, len(media), PART_BYTES):
            yield v1.ReadMediaResponse(data=media[start : start + PART_BYTES])

    async def list_scenarios(
        self, request: v1.ListScenariosRequest
    ) -> AsyncIterator[v1.ListScenariosResponse]:
        latest = {
            event.scenario.id: event.scenario async for event in self._events(topic="scenario")
        }
        for scenario in latest.values():
            yield v1.ListScenariosResponse(scenario=scenario)

    async def read_events(
        self, request: v1.ReadEventsRequest
    ) -> AsyncIterator[v1.ReadEventsResponse]:
        page: list[v1.Event] = []
        size = 0
        async for event in self._events(conversation_id=request.conversation_id):
            if (size := size + event.ByteSize()) > PART_BYTES and page:
                yield v1.ReadEventsResponse(events=page)
                page, size = [], event.ByteSize()
            page.append(event)
        if page:
            yield v1.ReadEventsResponse(events=page)

    async def import_events(
        self, requests: AsyncIterator[v1.ImportEventsRequest]
    ) -> v1.ImportEventsResponse:
        received, size = [], 0
        async for request in requests:
            if (size := size + request.ByteSize()) > MAX_IMPORT_BYTES:
                raise Fault(StatusCode.RESOURCE_EXHAUSTED, "a recording holds at most 1 GiB")
            received.append(request)
        if received:
            await asyncio.to_thread(self._import, received)
        return v1.ImportEventsResponse()

    def forget(self) -> int:
        """Drops the media of events that have been erased, and counts the files."""
        self._recent = RecentMedia()
        with self._database.transaction():  # so that no file is written meanwhile
            events = (event for _, event in self._journal.read())
            return self._files.keep_only(e.signal for e in events if e.HasField("signal"))

    def _store(self, request: v1.RecordRequest) -> bool:
        event = request.event
        with self._database.transaction():
            if not all(map(self._people.consented, event.person_ids)):
                return False
            if not all(map(self._journal.has, event.source_event_ids)):
                return False  # it draws on something that was never stored, or has been erased
            event.person_ids.extend(set(request.mentioned_person_ids) - set(event.person_ids))
            if self._journal.append(event) and request.media:
                self._files.write(event.signal, request.media)
        return True

    def _import(self, requests: list[v1.ImportEventsRequest]) -> None:
        events: dict[str, tuple[v1.Event, bytearray]] = {}
        media = bytearray()
        with self._database.transaction():
            for request in requests:
                if request.HasField("event"):
                    event, media = request.event, bytearray()
                    if event.id in events or self._journal.has(event.id):
                        message = f"the site or the recording has {event.id} already"
                        raise Fault(StatusCode.ALREADY_EXISTS, message)
                    events[event.id] = event, media
                media += request.media
            if requests[0].dry_run:
                return
            for person in requests[0].people:
                if not self._people.get(person.id):
                    self._people.save(v1.Person(id=person.id, name=person.name))
            for event, media in events.values():
                self._journal.append(event)
                if media:
                    self._files.write(event.signal, bytes(media))

    def _read(self, signal_id: str) -> bytes:
        event = self._journal.get(signal_id)
        if event is None or not (path := self._files.path(event.signal)).exists():
            raise Fault(StatusCode.NOT_FOUND, "this signal has no stored media")
        return path.read_bytes()

    async def _events(self, **wanted: str) -> AsyncIterator[v1.Event]:
        events = self._journal.read(0, **wanted)
        while page := await asyncio.to_thread(list, islice(events, PAGE)):
            for _, event in page:
                yield event
