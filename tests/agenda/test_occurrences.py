from datetime import UTC, datetime, timedelta

import pytest

from tertulia_client import v1
from tertulia_client.rpc import Fault
from tests.agenda.samples import ics


async def test_a_period_lists_each_occurrence_in_the_zone_that_is_asked_for(mesh):
    calendars, start = mesh.service(v1.CalendarService), datetime(2027, 3, 1, tzinfo=UTC)
    text = ics(*(f"UID:{n}|SUMMARY:Tea|DTSTART:20270101T160000|RRULE:FREQ=DAILY" for n in "abc"))
    await calendars.import_calendar([v1.ImportCalendarRequest(person="Ann", data=text.encode())])

    async def listed(days, zone="Europe/Amsterdam"):
        period = {"start": start, "end": start + timedelta(days), "zone": zone}
        return await calendars.list_occurrences(v1.ListOccurrencesRequest(person="Ann", **period))

    week, year = await listed(7), await listed(365)
    assert (len(week.occurrences), week.more) == (21, False)
    assert week.occurrences[0].start.ToJsonString() == "2027-03-01T15:00:00Z"
    assert (len(year.occurrences), year.more) == (1000, True)
    for wrong in ((-1,), (400,), (7, "Nowhere")):
        with pytest.raises(Fault, match="a period"):
            await listed(*wrong)
