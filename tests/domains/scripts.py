"""Reads the scripted dialogues in dialogues/, sets up their site and checks what they expect.

    == A title                               starts a dialogue; each has the site of _site.txt
    now 2027-03-27T23:30 Europe/Amsterdam    the clock; between turns it moves on
    contact Megan Ruiz                       someone more in the address book
    weather 03-06 10 rain=2.0                in that hour
    event Ann, Bob:ACCEPTED | 03-02 10:00-11:00 | Title | at Place | as FREE | every FREQ=WEEKLY
    cancel Title                             someone else deletes it
    restart                                  the conversation resumes from the journal
    Ann: What they say => (program)          with the shorthands of _shorthand.txt
      question: a fact; another; !not this   the outcome, and what the reply holds, in this order
    - Title                                  afterwards, all calendars are as before, but for
    + Ann | 03-02..03-04 | Title             these. "- Title for Ann" is from one calendar only.

The first person on an event organizes it. A time that ends in Z is in UTC. A speaker may be
"Ann (claimed)", "Ann (unconsented)" or "(stranger)".
"""

import re
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

from tertulia.domains.agenda.calendars import Agenda
from tertulia.domains.agenda.events import Attendee, Event, Response, ShowAs
from tertulia.domains.agenda.recurrence import Recurrence
from tertulia.domains.contacts.book import AddressBook
from tertulia.domains.contacts.cards import read_cards
from tertulia.mesh.events import new_id
from tertulia.store.database import Database
from tertulia.store.people import People
from tertulia_client import v1

FOLDER = Path(__file__).with_name("dialogues")
CONTACTS = b"""name,email,phone,office,manager
Ann,ann@example.org,555 0101,,David Lax
Megan Bowen,megan@example.org,555 0102,Room 12,David Lax
Bob Stone,bob@example.org,555 0103,,David Lax
David Lax,david@example.org,,,
Priya Shah,priya@example.org,555 0105,,Megan Bowen
Tom Reed,,,,
"""
TOKEN = re.compile(r'"(?:\\.|[^"\\])*"|[()]|\^|[^\s()]+')
YEARS = datetime(2026, 1, 1, tzinfo=UTC), datetime(2029, 1, 1, tzinfo=UTC)


@dataclass
class Script:
    title: str
    lines: list[str] = field(default_factory=list)


def lines_of(path):
    lines = (line.rstrip() for line in path.read_text(encoding="utf-8").splitlines())
    return [line for line in lines if line and not line.startswith("#")]


def read_scripts(pattern="[!_]*"):
    scripts = []
    for path in sorted(FOLDER.glob(f"{pattern}.txt")):
        for line in lines_of(path):
            if line.startswith("== "):
                scripts.append(Script(f"{path.stem}: {line[3:]}"))
            elif line.startswith(" "):
                scripts[-1].lines[-1] += f"\n{line.strip()}"
            else:
                scripts[-1].lines.append(line)
    return scripts


SHORTHAND = dict(line.split(" = ") for line in lines_of(FOLDER / "_shorthand.txt"))


def expand(program):
    """Writes out the shorthands. `&` may take any number of parts."""
    stack = [[]]
    for token in TOKEN.findall(program):
        if token == "(":
            stack.append([])
        elif token != ")":
            stack[-1].append(expand(SHORTHAND[token]) if stack[-1] and token in BARE else token)
        else:
            head, *args = parts = stack.pop()
            if head in SHORTHAND:
                template = SHORTHAND[head]
                stack[-1].append(
                    re.sub(r"\$(\d)", lambda m, a=args: a[int(m[1]) - 1], expand(template))
                )
            elif head == "&":
                while len(args) > 1:
                    args[:2] = [f"(& {args[0]} {args[1]})"]
                stack[-1] += args
            else:
                stack[-1].append(f"({' '.join(parts)})".replace("^ ", "^"))
    (whole,) = stack[0]
    return expand(SHORTHAND[whole]) if whole in BARE else whole


BARE = {name for name, template in SHORTHAND.items() if "$" not in template}


class Site:
    """The people and calendars of one script."""

    def __init__(self, registry, script, mock):
        self._agenda, self._people = registry.get(Agenda), registry.get(People)
        clock = next((line for line in script.lines if line.startswith("now ")), "")
        self.time, zone = clock.split()[1:] or ("2027-03-01T09:00", "Europe/Amsterdam")
        self.zone = ZoneInfo(zone)
        self._hours = {}
        mock.weather = lambda time, latitude: self._hours.get(f"{time:%m-%d %H}", {})
        self._expected = set()
        registry.get(AddressBook).add(read_cards(CONTACTS))
        with registry.get(Database).transaction():
            for line in lines_of(FOLDER / "_site.txt"):
                self.apply(line)

    def apply(self, line):
        """Carries out a line that is not a turn."""
        word, _, rest = line.partition(" ")
        if word == "contact":
            self._people.save(v1.Person(name=rest))
        elif word == "weather":
            day, hour, *values = rest.split()
            pairs = (value.split("=") for value in values)
            self._hours[f"{day} {hour}"] = {name: float(number) for name, number in pairs}
        elif word == "event":
            owner, event = self._event(rest)
            before = self._snapshot() if event.recurrence else None
            self._agenda.calendar(owner, self.zone).create(event, "")
            self._expected |= self._snapshot() - before if before else self._copies(owner, event)
        elif word == "cancel":
            for person in self._people.everyone():
                for uid, entry in self._agenda.entries(person.id).items():
                    if entry[0].subject == rest:
                        self._agenda.put(person.id, uid, [])
            self.apply(f"- {rest}")
        elif word == "+":
            self._expected |= self._copies(*self._event(rest))
        else:
            assert word == "-", line
            title, day, holder = re.fullmatch(r"(.+?)(?: on (\S+))?(?: for (Ann))?", rest).groups()
            gone = {
                copy
                for copy in self._expected
                if copy[1] == title and holder in (None, copy[0]) and (day or "") in copy[2]
            }
            assert gone, line
            self._expected -= gone

    def check_calendars(self):
        assert self._snapshot() == self._expected

    def _event(self, line):
        people, when, title, *details = line.split(" | ")
        guests = []
        for name, _, answer in (each.partition(":") for each in people.split(", ")):
            person = self._people.require(name.removesuffix("?"))
            response = Response[answer or "NONE"]
            guests.append(Attendee(person.id, person.name, "", response, name.endswith("?")))
        more = dict(detail.split(" ", 1) for detail in details)
        event = Event(
            new_id(),
            title,
            *self._times(when),
            all_day=":" not in when,
            location=more.get("at", ""),
            attendees=tuple(guests[1:]),
            show_as=ShowAs[more.get("as", "BUSY")],
            recurrence=Recurrence(more["every"]) if "every" in more else None,
        )
        if guests[1:]:
            event = replace(event, organizer=guests[0]._replace(response=Response.ACCEPTED))
        return self._people.get(guests[0].person_id), event

    def _times(self, when):
        zone = UTC if when.endswith("Z") else self.zone
        short = re.fullmatch(r"(\S+) (\d\d:\d\d)-(\d\d:\d\d)Z?", when)
        ends = [f"{short[1]} {short[2]}", f"{short[1]} {short[3]}"] if short else when.split("..")
        start, end = (
            datetime.fromisoformat(text if text[2] != "-" else f"2027-{text}").replace(tzinfo=zone)
            for text in (ends[0], ends[-1])
        )
        end += timedelta(days=":" not in when or end < start)
        return start.astimezone(UTC), end.astimezone(UTC)

    def _copies(self, owner, event):
        return {_copy(name, event) for name in [owner.name, *(a.name for a in event.attendees)]}

    def _snapshot(self):
        copies = [
            _copy(person.name, event)
            for person in self._people.everyone()
            for event in self._agenda.timeline(person.id, self.zone).occurrences(*YEARS)
        ]
        assert len(copies) == len(set(copies)), "an event was written twice"
        return set(copies)


def _copy(holder, event):
    guests = sorted((each.name, each.response.name, each.optional) for each in event.attendees)
    times = f"{event.start:%Y-%m-%d %H:%M} to {event.end:%H:%M}", (event.end - event.start).days
    details = event.all_day, event.location, event.show_as.name, *guests
    return holder, event.subject, *times, *details


@dataclass
class Turn:
    speaker: str
    standing: str
    text: str
    program: str
    outcome: str
    facts: list[str]

    @classmethod
    def read(cls, line):
        """None for a line that is not a turn."""
        pattern = r"(?s)([\w ]*?) ?(?:\((\w+)\))?: ([^\n]*?)\s=> (.*)\n(\w+):? ?([^\n]*)"
        if not (match := re.fullmatch(pattern, line)):
            return None
        speaker, standing, text, program, outcome, facts = match.groups()
        program = expand(program)
        bare = re.match(r"\((Yield|do|let|Fence\w+|DoNotConfirm|\w*Pleasantry\w*)\b", program)
        program = program if bare else f"(Yield {program})"
        return cls(speaker, standing, text, program, outcome, facts.split("; ") if facts else [])

    def check(self, reply):
        heard = f"{self.text!r} got {reply.text!r}"
        assert reply.outcome == getattr(v1, f"OUTCOME_{self.outcome.upper()}"), heard
        assert self.speaker != "Ann" or "Secret" not in reply.text, heard
        rest = reply.text.casefold()
        for fact in map(str.casefold, self.facts):
            if fact.startswith("!"):
                assert fact[1:] not in reply.text.casefold(), heard
            else:
                found = re.search(rf"(?<![\w:]){re.escape(fact)}(?!\w|:\d)", rest)
                assert found, f"{heard}, without {fact!r}"
                rest = rest[found.end() :]
