from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from dateutil.rrule import rrulestr
from hypothesis import given, settings
from hypothesis import strategies as st

from tertulia.domains.agenda.recurrence import Recurrence, parse

RULES = [
    "FREQ=DAILY",
    "FREQ=DAILY;BYDAY=MO,TU,WE,TH,FR",
    "FREQ=DAILY;BYMONTH=3,10;BYHOUR=8,20",
    "FREQ=DAILY;BYMONTHDAY=-1,15",
    "FREQ=WEEKLY",
    "FREQ=WEEKLY;BYDAY=SU,TU;WKST=SU",
    "FREQ=WEEKLY;BYDAY=SU,TU",
    "FREQ=MONTHLY",
    "FREQ=MONTHLY;BYDAY=-1FR,2MO",
    "FREQ=MONTHLY;BYMONTHDAY=31",
    "FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-1,1",
    "FREQ=YEARLY",
    "FREQ=YEARLY;BYMONTH=11;BYDAY=4TH",
    "FREQ=YEARLY;BYMONTH=1,6",
    "FREQ=YEARLY;BYWEEKNO=20;BYDAY=MO",
    "FREQ=YEARLY;BYYEARDAY=100,-1",
]
FIRSTS = st.builds(
    lambda day, zone: datetime(2026, 1, 1, 9, 30, tzinfo=ZoneInfo(zone)) + timedelta(days=day),
    st.integers(0, 800),
    st.sampled_from(["UTC", "Europe/Amsterdam", "America/Los_Angeles", "Pacific/Auckland"]),
)


@settings(max_examples=200)
@given(st.sampled_from(RULES), st.sampled_from([1, 2, 5]), FIRSTS, st.integers(-30, 700))
def test_any_window_agrees_with_walking_the_rule_from_its_start(rule, interval, first, offset):
    rule += f";INTERVAL={interval}"
    start = first.astimezone(UTC) + timedelta(days=offset)
    end = start + timedelta(days=400)
    walked = {*rrulestr(rule, dtstart=first).between(start, end, inc=True), first}
    expected = sorted(each.astimezone(UTC) for each in walked if each >= start)
    assert Recurrence(rule).starts(first, start, end) == expected


def test_the_first_event_counts_even_if_it_is_off_the_rule():
    sunday = datetime(2027, 3, 7, 9, tzinfo=UTC)
    assert parse("FREQ=WEEKLY;BYDAY=MO;COUNT=3").last(sunday) == datetime(
        2027, 3, 15, 9, tzinfo=UTC
    )
