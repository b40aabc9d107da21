from datetime import timedelta

import icalendar
import pytest
import recurring_ical_events

from tertulia.domains.agenda.events import Response, ShowAs
from tertulia_client.rpc import Fault
from tests.agenda.samples import APPLE, GOOGLE, OUTLOOK, at, ics, listed

EXPECTED = {
    GOOGLE: [
        "03-02 12:00 Lunch, café; C:\\new",
        "03-15 09:30 Stand-up",
        "03-27 00:00 Trip",
        "03-29 09:30 Stand-up",
        "04-06 11:00 Late stand-up",
        "04-12 09:30 Stand-up",
    ],
    OUTLOOK: [
        "03-08 15:00 Call",
        "03-10 00:00 Day off",
        "03-11 00:00 Day off",
        "03-15 14:00 Call",  # America has changed its clocks, and Europe has not
        "03-31 16:00 Review",
        "04-30 16:00 Review",
    ],
    APPLE: ["03-20 00:00 Birthday", "03-27 07:00 Run", "03-28 07:00 Run"],
}
DIALECTS = pytest.mark.parametrize("text", EXPECTED, ids=["google", "outlook", "apple"])
START = "UID:x|DTSTART:20270301T090000Z"


@DIALECTS
async def test_a_file_is_read_once_however_often_it_is_imported(site, text):
    first, again = await site.load(text), await site.load(text)
    assert listed(site.calendar("Ann")) == EXPECTED[text]
    assert (again.added, again.changed, again.unchanged) == (0, 0, first.added)


@DIALECTS
async def test_an_export_means_the_same_to_us_and_to_another_reader(site, text):
    await site.load(text)
    exported = await site.export()
    assert (await site.load(exported)).changed == 0
    assert max(len(line.encode()) for line in exported.split("\r\n")) <= 75
    parsed = icalendar.Calendar.from_ical(exported)
    others = recurring_ical_events.of(parsed).between(at("2027-03-01"), at("2027-05-01"))
    seen = [
        (
            e.start.astimezone(at("2027-01-01").tzinfo)
            if getattr(e.start, "tzinfo", None)
            else e.start,
            e,
        )
        for e in others
    ]
    assert sorted(f"{start:%m-%d %H:%M} {e['SUMMARY']}" for start, e in seen) == EXPECTED[text]


@pytest.mark.parametrize(
    "data",
    [
        GOOGLE.encode("utf-8-sig"),
        GOOGLE.replace("\r\n", "\n\n").replace("\n\n ", "\n ").encode(),
        GOOGLE.encode().replace(b"\xc3\xa9", b"\xc3\r\n \xa9"),
    ],
    ids=["bom", "blank lines", "folded inside a letter"],
)
async def test_how_a_file_was_saved_makes_no_difference(site, data):
    await site.load(data)
    assert listed(site.calendar("Ann")) == EXPECTED[GOOGLE]


async def test_guests_are_tied_to_people_and_reminders_are_kept(site):
    megan = site.calendar("Megan Bowen")
    await site.load(GOOGLE)
    ann = site.calendar("Ann")
    event = next(ann.timeline.occurrences(at("2027-03-15")))
    assert ann.organizes(event)
    assert event.attendees[1][:5] == (
        megan.owner.id,
        "Megan Bowen",
        "megan@example.org",
        Response.TENTATIVE,
        True,
    )
    assert listed(megan) == []
    assert "TRIGGER:-PT10M" in await site.export()


async def test_all_day_and_floating_events_follow_the_viewer(site):
    await site.load(APPLE)
    await site.load(GOOGLE)
    assert set(EXPECTED[APPLE]) <= set(listed(site.calendar("Ann", "Pacific/Auckland")))
    trip = site.calendar("Ann").get("trip@google.com")
    assert (trip.end - trip.start, trip.show_as) == (timedelta(hours=47), ShowAs.FREE)


async def test_a_file_about_one_occurrence_leaves_the_series(site):
    await site.load(GOOGLE)
    one = "UID:standup@google.com|RECURRENCE-ID:20270329T073000Z|DTSTART:20270329T073000Z"
    await site.load(ics(one, head="METHOD:CANCEL"))
    assert listed(site.calendar("Ann")) == [x for x in EXPECTED[GOOGLE] if "03-29" not in x]


@pytest.mark.parametrize(
    ("event", "message"),
    [
        ("UID:x|SUMMARY:When?", "line 8: this event has no DTSTART"),
        ("UID:x|DTSTART:20270231T090000", "line 10: DTSTART: day"),
        ("UID:x|DTSTART;TZID=Mars/Olympus:20270301T090000", "line 10: .*Mars/Olympus.* is unknown"),
        ("UID:x|DTSTART;TZID=../../etc/passwd:20270301T090000", "line 10: .* is unknown"),
        (f"{START}|DTEND:20270301T080000Z", "line 11: the event ends before it starts"),
        (f"{START}|DURATION:P9999999W", "line 11: DURATION"),
        (f"{START}|RRULE:FREQ=SECONDLY", "line 11: RRULE: FREQ=SECONDLY"),
        (f"{START}|RRULE:FREQ=DAILY;INTERVAL=0", "line 11: RRULE: INTERVAL"),
        (f"{START}|RRULE:FREQ=DAILY;COUNT=999999999", "line 11: RRULE: COUNT"),
        (f"{START}|RRULE:FREQ=DAILY;BYHOUR=1,2,3,4,5;BYMINUTE=1,2,3,4,5", "24 times a day"),
        (f"{START}|RRULE:FREQ=DAILY;BYMONTH=2;BYMONTHDAY=30;COUNT=5", "does not reach COUNT=5"),
        (f"{START}|DURATION:P900D|RRULE:FREQ=DAILY", "line 8: .* lasts at most a year"),
        (f"{START}|just some words", "line 11: expected NAME:value"),
        (f"{START}|BEGIN:VALARM", "line 11: BEGIN:VALARM has no END"),
        ("UID:good|DTSTART:20270309T090000Z", "line 8: another event, on line 4, has the same UID"),
    ],
)
async def test_a_broken_file_names_its_line_and_changes_nothing(site, event, message):
    with pytest.raises(Fault, match=f"my.ics, .*{message}"):
        await site.load(ics("UID:good|DTSTART:20270302T090000Z", event))
    assert site.people.everyone() == []


@pytest.mark.parametrize("text", ["", "name,email\n", GOOGLE[:600]], ids=["empty", "csv", "cut"])
async def test_what_is_not_a_whole_calendar_is_refused(site, text):
    with pytest.raises(Fault, match=r"my.ics, line \d"):
        await site.load(text)


async def test_series_that_are_too_much_together_are_refused(site):
    hours = ",".join(map(str, range(24)))
    events = [
        f"UID:{n}|DTSTART:20270301T090000Z|RRULE:FREQ=DAILY;BYHOUR={hours}" for n in range(300)
    ]
    with pytest.raises(Fault, match="repeat too much"):
        await site.load(ics(*events))


async def test_a_search_ends_though_a_rule_never_matches(site):
    await site.load(ics(f"{START}|RRULE:FREQ=DAILY;BYMONTH=2;BYMONTHDAY=30"))
    assert len(list(site.calendar("Ann").timeline.occurrences(at("2027-01-01")))) == 1
