from zoneinfo import ZoneInfo

import pytest

from tertulia.domains.agenda.calendars import Agenda
from tertulia.domains.agenda.service import Calendars
from tertulia.store.people import People
from tertulia_client import v1


@pytest.fixture
def site(registry):
    registry.config.tables.setdefault("caldav", {"automatic": False})
    return Site(registry)


class Site:
    def __init__(self, registry):
        self.registry = registry
        self.service = registry.get(Calendars)
        self.agenda = registry.get(Agenda)
        self.people = registry.get(People)

    def calendar(self, name, zone="Europe/Amsterdam"):
        person = self.people.find(name) or self.people.save(v1.Person(name=name))
        return self.agenda.calendar(person, ZoneInfo(zone))

    async def load(self, text, person="Ann"):
        async def parts():
            data = text if isinstance(text, bytes) else text.encode()
            yield v1.ImportCalendarRequest(person=person, file_name="my.ics", data=data)

        return await self.service.import_calendar(parts())

    async def export(self, person="Ann"):
        parts = self.service.export_calendar(v1.ExportCalendarRequest(person=person))
        return "".join([part.text async for part in parts])
