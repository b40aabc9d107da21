"""The one way to calendars: the speaker's own in full, and of other people's only busy times."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from itertools import chain, islice
from typing import Any

from tertulia.dataflow import Context, NoMatch, Refusal, Stale
from tertulia.domains.agenda import events as stored
from tertulia.domains.agenda.calendars import Agenda, Calendar
from tertulia.domains.calendar.values import Attendee, DeleteEventResponse, Event, EventId, Written
from tertulia.domains.contacts.recipients import Recipient
from tertulia.domains.time.spans import Span, unite
from tertulia.domains.time.values import local
from tertulia_client import v1

UNRECOGNIZED = "I can't tell who you are, so I can't look at anyone's calendar."


class PassingCalendars(dict[tuple[str, str], Calendar]):
    """A conversation's calendars of those who have not consented, or are not recognized."""


class Desk:
    def __init__(self, context: Context) -> None:
        self.context = context
        self._agenda = context.registry.get(Agenda)
        # A name that was only claimed must not open what is stored under its id.
        owner = v1.Person(id=context.person_id or "unrecognized", name=context.speaker.name)
        self._me = owner.id
        if context.consented:
            self.calendar = self._agenda.calendar(owner, context.zone)
            return
        passing, key = context.state(PassingCalendars), (owner.id, context.speaker.person_id)
        if key not in passing:
            passing.setdefault(key, self._agenda.in_memory(owner, context.zone))
        self.calendar = passing[key]

    def require_readable(self) -> None:
        """To tell someone unrecognized "you have nothing on" might well be false."""
        if not self.context.person_id and not self.calendar.timeline.entries:
            raise Refusal(UNRECOGNIZED)

    def seen(self, event: stored.Event) -> Event:
        zone, me = self.context.zone, self._me
        host = None if self.calendar.organizes(event) else event.organizer
        return Event(
            EventId(event.id),
            event.subject,
            local(event.start, zone),
            local(event.end, zone),
            event.all_day,
            event.location,
            tuple(
                Attendee(recipient(each), each.response, each.optional)
                for each in event.people
                if each.person_id != me
            ),
            recipient(host) if host else None,
            event.show_as,
            event.response_of(me),
            event.instance is not None,
        )

    def require(self, event_id: str) -> stored.Event:
        if event := self.calendar.get(event_id):
            return event
        raise NoMatch("That event isn't on your calendar now. Which one do you mean?")

    def current(self, event_id: str) -> Event:
        return self.staged.get(event_id) or self.seen(self.require(event_id))

    @cached_property
    def staged(self) -> dict[str, Event | None]:
        """What this turn will have written, as in "yes, and then...". None is deleted."""
        nodes = *self.context.exchange.requests, *self.context.untold
        return {
            done.item.id: None if isinstance(done, DeleteEventResponse) else done.item
            for done in (node.value for node in nodes)
            if isinstance(done, Written)
        }

    def visible(self, people: Sequence[Recipient]) -> list[Recipient]:
        """Those whose busy times are known here, and may be told to this speaker."""
        return [
            each
            for each in people
            if self.context.person_id
            and each.person_id
            and self._agenda.timeline(each.person_id, self.context.zone).entries
        ]

    def busy(
        self, start: datetime, end: datetime, others: Sequence[Recipient], ignoring: str = ""
    ) -> list[Span]:
        own = self.calendar.busy(start, end, ignoring)
        own += [(e.start, e.end) for e in self._staged_in(start, end) if e.id != ignoring]
        return unite(own + self.others_busy(start, end, others, ignoring))

    def others_busy(
        self, start: datetime, end: datetime, others: Sequence[Recipient], ignoring: str = ""
    ) -> list[Span]:
        zone = self.context.zone
        each = (
            self._agenda.busy(o.person_id, start, end, zone, ignoring) for o in self.visible(others)
        )
        return unite([span for spans in each for span in spans])

    def clashes(self, event: Event) -> list[Event]:
        """The first few of the speaker's own events that are in its way."""
        blocking = (
            self.seen(other)
            for other in self.calendar.timeline.occurrences(event.start, event.end)
            if other.end > other.start and other.blocks(self._me) and other.id not in self.staged
        )
        found = chain(self._staged_in(event.start, event.end), blocking)
        return list(islice((other for other in found if other.id != event.id), 3))

    def _staged_in(self, start: datetime, end: datetime) -> list[Event]:
        return [e for e in self.staged.values() if e and e.start < end and start < e.end]

    def create(self, event: Event) -> None:
        new = edited(stored.Event(event.id, "", event.start, event.end), None, event)
        self._write(lambda turn_id: self.calendar.create(new, turn_id))

    def change(self, before: Event, after: Event) -> None:
        self._write_over(
            before.id,
            lambda now, turn_id: self.calendar.change(edited(now, before, after), turn_id),
        )

    def delete(self, event_id: str) -> None:
        self._write(lambda turn_id: self.calendar.delete(event_id, turn_id))

    def respond(self, event_id: str, response: stored.Response, comment: str, send: bool) -> None:
        def answer(event: stored.Event, turn_id: str) -> None:
            if send or self.calendar.organizes(event):
                self.calendar.respond(event_id, response, turn_id, comment)
                return
            me = stored.Attendee(self._me, self.context.speaker.name)
            me = next((each for each in event.attendees if each.person_id == self._me), me)
            others = (each for each in event.attendees if each is not me)
            attendees = *others, me._replace(response=response)
            self.calendar.change(replace(event, attendees=attendees), turn_id)

        self._write_over(event_id, answer)

    def _write_over(self, event_id: str, write: Callable[[stored.Event, str], None]) -> None:
        def on_latest(turn_id: str) -> None:
            if (event := self.calendar.get(event_id)) is None:
                raise Stale
            write(event, turn_id)

        self._write(on_latest)

    def _write(self, write: Callable[[str], None]) -> None:
        context, turn_id = self.context, self.context.turn.signal.id
        (context.write if context.consented else context.after_commit)(lambda: write(turn_id))


def recipient(attendee: stored.Attendee) -> Recipient:
    return Recipient(attendee.person_id, attendee.name or attendee.email, attendee.email)


def edited(event: stored.Event, before: Event | None, after: Event) -> stored.Event:
    """With only what differs between the two, so that others' changes meanwhile are kept."""
    changes: dict[str, Any] = {
        name: getattr(after, name)
        for name in ("subject", "location", "show_as")
        if not before or getattr(after, name) != getattr(before, name)
    }
    if not before or times(before) != times(after):
        changes |= {"start": after.start, "end": after.end, "all_day": after.all_day}
    was = {each.recipient: each.optional for each in before.attendees} if before else {}
    wanted = {each.recipient: each.optional for each in after.attendees}
    if was != wanted:
        present = {recipient(each): each for each in event.attendees}
        for person in was.keys() - wanted.keys():
            present.pop(person, None)
        for person, optional in wanted.items():
            if was.get(person) != optional:
                invited = stored.Attendee(person.person_id, person.name, person.email)
                present[person] = present.get(person, invited)._replace(optional=optional)
        changes["attendees"] = tuple(present.values())
    return replace(event, **changes)


def times(event: Event) -> tuple[datetime, datetime, bool]:
    return event.start, event.end, event.all_day
