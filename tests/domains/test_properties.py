"""What must hold for any constraint, checked against brute force."""

import random
import re
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tertulia.dataflow import And, Compare, Field, Not, Or, resembles
from tertulia.dataflow.library import Library
from tertulia.dataflow.rehearsal import Rehearsal
from tertulia.domains.agenda.calendars import Agenda
from tertulia.domains.agenda.events import Attendee, Event
from tertulia.domains.time.spans import spans
from tertulia.domains.time.values import DateRange, TimeRange, local
from tertulia.store.database import Database
from tertulia.store.people import People
from tertulia_client import v1
from tests.domains.scripts import Script, Site, expand

ZONE = ZoneInfo("Europe/Amsterdam")
START = datetime(2027, 3, 1, tzinfo=UTC)
HALF_HOUR = timedelta(minutes=30)

OPS = st.sampled_from(["=", "<", ">", "<=", ">="])
DAYS = st.dates(date(2027, 3, 1), date(2027, 3, 4))
TIMES = st.times().map(lambda t: t.replace(minute=0, second=0, microsecond=0, fold=0))
MOMENTS = st.integers(0, 190).map(lambda n: local(START + n * HALF_HOUR, ZONE))


def combined(leaves):
    def grow(parts):
        pairs = st.tuples(parts, parts)
        return pairs.map(And) | pairs.map(Or) | parts.map(Not)

    return st.recursive(leaves, grow, max_leaves=3)


ON_DAYS = combined(st.builds(Compare, OPS, DAYS) | st.builds(DateRange, DAYS, DAYS))
AT_TIMES = combined(st.builds(Compare, OPS, TIMES) | st.builds(TimeRange, TIMES, TIMES))
WHEN = combined(
    st.builds(Field, st.just("date"), ON_DAYS)
    | st.builds(Field, st.just("time"), AT_TIMES)
    | st.builds(Compare, OPS, MOMENTS)
)


@pytest.fixture(scope="module", autouse=True)
def fields_of_dates():
    Library()


@given(WHEN)
def test_spans_hold_exactly_the_moments_that_are_allowed(when):
    found = list(spans(when, START, START + 192 * HALF_HOUR, ZONE))
    for moment in (local(START + n * HALF_HOUR, ZONE) for n in range(192)):
        assert when.allows(moment) == any(start <= moment < end for start, end in found)


WISHES = """(called "swim")
(where "the lake") | (invite "Bob") | (invite "Megan") | (like "")
(uninvite "Bob") | (days (Future))
(day (Today)) | (day (next Friday)) | (day (Yesterday)) | (day (MD 28L (March))) | (on (Tomorrow))
(days (NextWeekList)) | (days (ThisWeekend)) | (days (Date.dayOfWeek_? (Weekdays)))
(days (?< (Tomorrow))) | (days (negate (ThisWeek))) | (during (LastWeekNew)) | (clock (Midnight))
(clock (pm 3L)) | (clock (am 2L)) | (hours (Morning)) | (hours (Night)) | (hours (?> (pm 11L)))
(hours (?< (am 8L))) | (hours (TimeAround (Midnight))) | (at (Tomorrow) (am 10L)) | (starts (Now))
(Event.start_? (Later)) | (until (pm 5L)) | (until (Midnight)) | (ends (NextTime (Noon)))
(Event.end_? (DateTime.time_? (Evening))) | (Event.end_? (DateTime.date_? (?= (next Friday))))
(Event.end_? (?< (NextTime (pm 4L)))) | (lasts (toHours 2)) | (lasts (toHours 48)) | any
(lasts (toHours 9000)) | (Event.duration_? (?> (toHours 1))) | (Event.isAllDay_? (?= true))
(Event.isAllDay_? (?= false)) | (EventRescheduled any) | (Event.location_? (roomRequest))
(EventAllDayForDateRange any (NextWeekList)) | (Event.showAs_? (negate (?= (ShowAsStatus.Busy))))
(Event.subject_? (negate (?= "hike"))) | (Event.isOneOnOne_? (?= true))"""
REQUESTS = [
    "(create {})",
    '(change (event "design sync") {})',
    '(change (event "retreat") {})',
    "(IsFree (free {}))",
    "(exists {})",
    "(FindNumNextEvent {} 1L)",
    "(Event.end (FindLastEvent {}))",
    "(delete (the {}))",
]


@pytest.mark.parametrize("request_", REQUESTS)
def test_any_wish_and_revision_gets_a_sentence_and_writes_nothing(request_, registry, mock):
    site, talk = Site(registry, Script(""), mock), Rehearsal(registry)
    chance, wishes = random.Random(request_), re.split(r" \| |\n", WISHES)
    for number in range(30):
        wish = f"(& {' '.join(chance.sample(wishes, chance.randint(1, 3)))})"
        program = f"(revise {wish})" if number % 3 else request_.format(wish)
        reply = talk.run(f"(Yield {expand(program)})")
        assert reply.outcome in (v1.OUTCOME_DONE, v1.OUTCOME_QUESTION, v1.OUTCOME_REFUSED), program
        assert re.fullmatch(r'["A-Z0-9](?!.*(  | [.,?]|None))[^\n]*[.?]', reply.text), program
    site.check_calendars()


@pytest.fixture
def crowded(registry):
    """Ann's 600 events and Bob's, at random half hours of eight weeks."""
    chance, people = random.Random(1), registry.get(People)
    ann, bob = (people.save(v1.Person(name=name)) for name in ("Ann", "Bob Stone"))
    words = ["tennis", "Café", "review", "budget", "choir", "3", "30"]
    events = {ann.id: [], bob.id: []}
    with registry.get(Database).transaction():
        for n in range(1200):
            start = START + chance.randrange(20, 56 * 48) * HALF_HOUR
            owner = ann if n % 2 else bob
            subject = "violin lesson" if n == 601 else " ".join(chance.sample(words, 2))
            guests = (Attendee(bob.id, bob.name),) if n % 199 == 0 else ()
            end = start + chance.randint(1, 3) * HALF_HOUR
            event = Event(str(n), subject, start, end, ZONE.key, attendees=guests)
            registry.get(Agenda).put(owner.id, event.uid, [event])
            events[owner.id].append(event)
    return ann, events[ann.id], events[bob.id]


@pytest.mark.parametrize("title", ["tennis", "cafe reviews", "budget 3", "violin"])
def test_a_search_counts_what_a_scan_would(title, crowded, registry):
    expected = sum(resembles(event.subject, title) for event in crowded[1])
    search = f'(size (all (EventDuringRange (like "{title}") (NextPeriod (toWeeks 9)))))'
    reply = Rehearsal(registry).run(f"(Yield {expand(search)})")
    assert f"You have {'one' if expected == 1 else expected} event" in reply.text


def test_a_rare_guest_is_found_among_many_events(crowded, registry):
    expected = sum(bool(event.attendees) for event in crowded[1])
    reply = Rehearsal(registry).run(f"""(Yield {expand('(size (all (with "bob")))')})""")
    assert f"You have {expected} events with" in reply.text


def test_what_is_booked_on_an_offer_is_free_for_both(crowded, registry):
    ann, own, others = crowded
    talk = Rehearsal(registry)
    for day in range(0, 56, 4):
        when = f"(days (?> (adjustByPeriod (Today) (toDays {day}))))"
        wish = f'(create (& (called "new") (invite "Bob") {when} (lasts (toMinutes 45))))'
        talk.run(f"(Yield {expand(wish)})")
        talk.run(f"(Yield {expand('yes')})")
    timeline = registry.get(Agenda).timeline(ann.id, ZONE)
    booked = [event for event in timeline.occurrences(START) if event.subject == "new"]
    assert len(booked) == 14
    for new in booked:
        assert new.end - new.start == timedelta(minutes=45)
        assert 9 <= new.start.astimezone(ZONE).hour < 17
        everything = own + others + booked
        assert [e for e in everything if e.start < new.end and new.start < e.end] == [new]
