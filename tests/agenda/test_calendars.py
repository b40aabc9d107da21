from dataclasses import replace
from datetime import UTC, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tertulia.domains.agenda.erasure import forget
from tertulia.domains.agenda.events import Attendee, Event, Response
from tertulia.domains.agenda.ical.reader import read_calendar
from tertulia.domains.agenda.ical.writer import write_calendar
from tertulia.domains.agenda.timeline import Timeline
from tertulia.store.database import Database
from tertulia_client import v1
from tests.agenda.samples import GOOGLE, at, ics, listed

HOUR = timedelta(hours=1)


def meeting(*calendars, uid="m", subject="Plans", start="2027-03-03T10:00"):
    guests = tuple(Attendee(each.owner.id, each.owner.name) for each in calendars)
    return Event(uid, subject, at(start), at(start) + HOUR, attendees=guests)


def later(event):
    return replace(event, start=event.start + HOUR, end=event.end + HOUR)


def test_what_an_organizer_does_reaches_the_guests(site):
    ann, bob, cy = map(site.calendar, ["Ann", "Bob", "Cy"])
    assert listed(bob) == []
    for _ in range(2):
        ann.create(meeting(bob), "turn")
    assert listed(ann) == listed(bob) == ["03-03 10:00 Plans"]
    ann.change(later(ann.get("m")), "turn")
    assert listed(bob) == ["03-03 11:00 Plans"]
    ann.change(replace(ann.get("m"), attendees=meeting(cy).attendees), "turn")
    assert (listed(bob), listed(cy)) == ([], ["03-03 11:00 Plans"])
    ann.delete("m", "turn")
    assert listed(ann) == listed(cy) == []


def test_a_guest_changes_only_their_own_copy_and_their_response(site):
    ann, bob = map(site.calendar, ["Ann", "Bob"])
    ann.create(meeting(bob), "turn")
    bob.change(later(bob.get("m")), "turn")
    bob.respond("m", Response.ACCEPTED, "turn")
    assert ann.get("m").response_of(bob.owner.id) == Response.ACCEPTED
    bob.delete("m", "turn")
    assert (listed(ann), listed(bob)) == (["03-03 10:00 Plans"], [])
    assert ann.get("m").response_of(bob.owner.id) == Response.DECLINED


async def test_sharing_a_uid_gives_no_hold_on_another_calendar(site):
    ann, bob = map(site.calendar, ["Ann", "Bob"])
    bob.create(meeting(), "turn")
    await site.load(ics("UID:m|DTSTART:20270303T090000Z|ORGANIZER;CN=Ann:x|ATTENDEE;CN=Bob:x"))
    ann.change(later(ann.get("m")), "turn")
    ann.delete("m", "turn")
    assert listed(bob) == ["03-03 10:00 Plans"]


async def test_one_occurrence_changes_and_the_series_stays(site):
    await site.load(GOOGLE)
    ann = site.calendar("Ann")
    first, second, *_ = ann.timeline.only(subjects=["Stand-up"]).occurrences(at("2027-03-01"))
    ann.change(replace(later(first), subject="Moved"), "turn")
    ann.delete(second.id, "turn")
    expected = ["03-15 10:30 Moved", "04-06 11:00 Late stand-up", "04-12 09:30 Stand-up"]
    assert [each for each in listed(ann) if each[12:16] not in ("Trip", "Lunc")] == expected
    assert (ann.get(first.id).subject, ann.get(second.id)) == ("Moved", None)
    await site.load(await site.export(), "Copy")
    assert listed(site.calendar("Copy")) == listed(ann)


def test_others_see_merged_busy_times_without_what_was_declined(site):
    ann, bob = map(site.calendar, ["Ann", "Bob"])
    for uid, hour in {"a": "10:00", "b": "10:30", "c": "15:00"}.items():
        ann.create(meeting(bob, uid=uid, start=f"2027-03-03T{hour}"), "turn")
    bob.respond("c", Response.DECLINED, "turn")
    day = bob.owner.id, at("2027-03-03"), at("2027-03-04"), ann.zone
    assert site.agenda.busy(*day) == [(at("2027-03-03T10:00"), at("2027-03-03T11:30"))]
    assert site.agenda.busy(*day, ignoring="b") == [
        (at("2027-03-03T10:00"), at("2027-03-03T11:00"))
    ]


def test_a_write_that_is_rolled_back_is_seen_nowhere(site):
    ann = site.calendar("Ann")
    with pytest.raises(RuntimeError), site.registry.get(Database).transaction():
        ann.create(meeting(), "turn")
        listed(ann)
        raise RuntimeError
    assert listed(ann) == []


def test_text_cannot_add_lines_to_an_export():
    trick = 'a"\r\nEND:VEVENT\nX:;,'
    event = replace(
        meeting(subject=trick), attendees=(Attendee("", trick, f"{trick}@x", comment=trick),)
    )
    text = "".join(write_calendar([[event.as_stored(ZoneInfo("UTC"))]], event.start))
    assert text.count("\nEND:VEVENT") == 1
    assert read_calendar(text.encode()).entries["m"][0].subject == trick.replace("\r", "")


def stored_bytes(site):
    database = site.registry.get(Database)
    database.sql.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    return b"".join(file.read_bytes() for file in database.path.parent.iterdir()).lower()


def test_without_consent_nothing_is_stored_or_sent(site):
    bob = site.calendar("Bob")
    visitor = site.agenda.in_memory(v1.Person(id="passing", name="Quilliam"), bob.zone)
    visitor.create(meeting(bob, subject="Zebrawood"), "turn")
    visitor.change(later(visitor.get("m")), "turn")
    assert (listed(visitor), listed(bob)) == (["03-03 11:00 Zebrawood"], [])
    assert b"zebrawood" not in stored_bytes(site)


async def test_someone_who_is_erased_leaves_no_bytes(site):
    await site.load(
        ics(
            "UID:i|SUMMARY:Quillian's annual review|DTSTART:20270305T090000Z"
            "|DESCRIPTION:ask zq@example.org"
            "|ATTENDEE;CN=Quillian Voss:mailto:zq@example.org"
            "|ATTENDEE;CN=Bob:mailto:bob@example.org"
        )
    )
    ann, gone = site.calendar("Ann"), site.calendar("Quillian Voss")
    gone.create(meeting(ann, uid="theirs", subject="Zebrawood"), "turn")
    ann.create(meeting(gone, subject="Lunch with Quillian Voss"), "turn")
    assert len(listed(ann)) == 3
    with site.registry.get(Database).transaction():
        forget(site.registry, gone.owner.id)
        site.people.remove(gone.owner.id)
    assert listed(ann) == ["03-03 10:00 Lunch with someone", "03-05 10:00 someone's annual review"]
    assert [each.name for each in ann.get("i").attendees] == ["Bob"]
    assert not [x for x in (b"quillian", b"voss", b"zq@", b"zebrawood") if x in stored_bytes(site)]


HOURS = st.integers(0, 2000) | st.sampled_from([0, 1, 672, 60_000])


@given(st.lists(st.tuples(st.integers(0, 9), HOURS, HOURS), max_size=25), HOURS, HOURS)
def test_a_timeline_agrees_with_looking_at_every_event(writes, offset, length):
    origin = at("2027-01-14", "UTC").astimezone(UTC)
    start, end = origin + offset * HOUR, origin + (offset + length + 1) * HOUR
    timeline, events = Timeline(UTC), {}
    for uid, begins, lasts in writes:
        events[uid] = Event(
            str(uid), "", origin + begins * HOUR, origin + (begins + lasts) * HOUR, "UTC"
        )
        timeline.put(str(uid), [events[uid]])
        ordered = sorted(events.values(), key=lambda e: (e.start, e.end, e.uid))
        ahead = [e for e in ordered if e.end > start or e.start >= start]
        assert list(timeline.occurrences(start, end)) == [e for e in ahead if e.start < end]
    if writes:
        assert list(timeline.occurrences(start)) == ahead
        assert list(timeline.before(start)) == [e for e in reversed(ordered) if e.start < start]


def test_a_calendar_is_read_again_only_for_a_newcomer_who_is_on_it(site):
    ann = site.calendar("Ann")
    ann.create(replace(meeting(), attendees=(Attendee("", "Dora Lind"),)), "turn")
    timeline = ann.timeline
    site.calendar("Bob")
    assert ann.timeline is timeline
    dora = site.calendar("Dora Lind").owner
    assert (dora.id, dora.name) in ann.timeline.guests()
