"""Small files in the dialects of the three big calendar programs."""

from datetime import datetime
from zoneinfo import ZoneInfo


def at(text, zone="Europe/Amsterdam"):
    return datetime.fromisoformat(text).replace(tzinfo=ZoneInfo(zone))


def listed(calendar, start="2027-03-01", end="2027-05-01"):
    found = calendar.timeline.occurrences(
        at(start, str(calendar.zone)), at(end, str(calendar.zone))
    )
    return [
        f"{event.start.astimezone(calendar.zone):%m-%d %H:%M} {event.subject}" for event in found
    ]


def ics(*events, head=""):
    """Each event is its lines, with "|" between them."""
    lines = ["BEGIN:VCALENDAR", "VERSION:2.0", "PRODID:-//Test//EN", *filter(None, head.split("|"))]
    for event in events:
        lines += ["BEGIN:VEVENT", *event.split("|"), "END:VEVENT"]
    return "\r\n".join([*lines, "END:VCALENDAR", ""])


GOOGLE = ics(
    "UID:standup@google.com|SUMMARY:Stand-up|DTSTART;TZID=Europe/Amsterdam:20270315T093000"
    "|DTEND;TZID=Europe/Amsterdam:20270315T094500"
    "|RRULE:FREQ=WEEKLY;WKST=SU;UNTIL=20270412T215959Z;BYDAY=MO"
    "|EXDATE;TZID=Europe/Amsterdam:20270322T093000"
    "|ORGANIZER;CN=ann@example.org:mailto:ann@example.org"
    "|ATTENDEE;CUTYPE=INDIVIDUAL;PARTSTAT=ACCEPTED;CN=ann@example.org:mailto:ann@example.org"
    "|ATTENDEE;ROLE=OPT-PARTICIPANT;PARTSTAT=TENTATIVE;CN=Megan Bowen;X-NUM-GUES"
    "| TS=0:mailto:Megan@example.org"
    "|BEGIN:VALARM|ACTION:DISPLAY|DESCRIPTION:Soon|TRIGGER:-PT10M|END:VALARM",
    "UID:standup@google.com|SUMMARY:Late stand-up"
    "|RECURRENCE-ID;TZID=Europe/Amsterdam:20270405T093000"
    "|DTSTART;TZID=Europe/Amsterdam:20270406T110000|DTEND;TZID=Europe/Amsterdam:20270406T111500",
    "UID:lunch@google.com|SUMMARY:Lunch\\, café\\; C:\\\\new"
    "|DTSTART:20270302T110000Z|DTEND:20270302T120000Z",
    "UID:trip@google.com|SUMMARY:Trip|DTSTART;VALUE=DATE:20270327"
    "|DTEND;VALUE=DATE:20270329|TRANSP:TRANSPARENT",
    head="X-WR-CALNAME:ann@example.org|X-WR-TIMEZONE:Europe/Amsterdam",
)
OUTLOOK = ics(
    'UID:040000008200E0|SUMMARY;LANGUAGE=en-us:Review|DTSTART;TZID="W. '
    'Europe Standard Time":20270226T160000'
    '|DTEND;TZID="W. Europe Standard Time":20270226T170000|X-MICROSOFT-CDO-BUSYSTATUS:OOF'
    "|RRULE:FREQ=MONTHLY;COUNT=3;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-1"
    '|ATTENDEE;CN="Lax, David":invalid:nomail',
    "UID:040000008200E1|SUMMARY:Call|DTSTART;TZID=Customized Time Zone:20270308T090000"
    "|DTEND;TZID=Customized Time Zone:20270308T093000|RRULE:FREQ=WEEKLY;COUNT=2",
    "UID:040000008200E2|SUMMARY:Day off|DTSTART;TZID=W. Europe Standard Time:20270310T000000"
    "|DTEND;TZID=W. Europe Standard Time:20270311T000000|X-MICROSOFT-CDO-ALLDAYEVENT:TRUE"
    "|RRULE:FREQ=DAILY;UNTIL=20270310T230000Z",
    head="BEGIN:VTIMEZONE|TZID:Customized Time Zone|BEGIN:STANDARD|DTSTART:16011104T020000"
    "|RRULE:FREQ=YEARLY;BYDAY=1SU;BYMONTH=11|TZOFFSETFROM:-0400|TZOFFSETTO:-0500|END:STANDARD"
    "|BEGIN:DAYLIGHT|DTSTART:16010311T020000|RRULE:FREQ=YEARLY;BYDAY=2SU;BYMONTH=3"
    "|TZOFFSETFROM:-0500|TZOFFSETTO:-0400|END:DAYLIGHT|END:VTIMEZONE",
)
APPLE = ics(
    "UID:A1|SUMMARY:Birthday|DTSTART;VALUE=DATE:16040320|RRULE:FREQ=YEARLY",
    "UID:A2|SUMMARY:Run|DTSTART:20270327T070000|DURATION:PT45M|RRULE:FREQ=DAILY;COUNT=3"
    '|X-APPLE-STRUCTURED-LOCATION;VALUE=URI;X-TITLE="Park: east":geo:52.1,5.1',
    "UID:A2|SUMMARY:Run|RECURRENCE-ID:20270329T070000|DTSTART:20270329T070000|STATUS:CANCELLED",
)
