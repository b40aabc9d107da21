"""Finds the events of the speaker's calendar that a constraint describes."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from functools import cache
from itertools import chain, islice, takewhile
from typing import Any

from tertulia.dataflow import Compare, Constraint, resembles
from tertulia.domains.agenda import events as stored
from tertulia.domains.agenda.timeline import START, Guest, Timeline
from tertulia.domains.calendar.conditions import HasAttendee
from tertulia.domains.calendar.desk import Desk, recipient
from tertulia.domains.calendar.titles import telling_words, titles_of
from tertulia.domains.calendar.values import Event, QueryEventResponse
from tertulia.domains.calendar.wishes import OPEN, When, Wish, pinned
from tertulia.domains.contacts.functions import directory
from tertulia.domains.contacts.recipients import NamedLike, Recipient
from tertulia.domains.time.spans import TICK, bounds
from tertulia.domains.time.values import DAY, DateRange, Interval

KEPT = 20
COUNTED = 500
# With no match among this many events, it pays to set the matching ones apart first.
PROBED = 200
# How far "my two o'clock" looks ahead.
NEAR = 14 * DAY


class Search:
    """One reading of a wish. What a title, a name or a span of days rules out is never built."""

    def __init__(self, desk: Desk, wish: Wish, titles: set[str] | None) -> None:
        self._desk, self._titles = desk, titles
        self._tests: list[Callable[[stored.Event], bool]] = []
        self._guests: Callable[[stored.Attendee], bool] | None = None
        self._is_there: Callable[[str], bool] | None = None
        zone, fields = desk.context.zone, dict(wish.fields)
        self.low, self.high = bounds(wish.start.constraint, zone)
        if wish.end and not wish.start.has_date:
            self.low, self.high = bounds(wish.end.constraint, zone)
            self.low = self.low and self.low - TICK  # what ends then is no longer on
        if titles is not None:
            self._tests.append(lambda event: event.subject in titles)
        if wish.value("subject") is not None:
            del fields["subject"]
        if place := wish.value("location"):
            del fields["location"]
            is_there = self._is_there = cache(lambda text: resembles(text, place))
            self._tests.append(lambda event: is_there(event.location))
        if guests := [part.who for part in wish.parts("attendees") if type(part) is HasAttendee]:
            fits = self._guests = _guest_test(desk, guests[0])
            self._tests.append(lambda event: any(map(fits, event.people)))
        if wish.value("isAllDay"):
            self._tests.append(lambda event: event.all_day)
        start = When() if wish.overlap and _is_one_span(wish.start) else wish.start
        self._rest = replace(wish, start=start, fields=fields).constraint(zone)

    def forwards(self, start: datetime, end: datetime | None) -> Iterator[stored.Event]:
        return self._matches(lambda timeline: timeline.occurrences(start, end))

    def backwards(self, start: datetime | None, end: datetime) -> Iterator[stored.Event]:
        if start:
            return reversed(list(self.forwards(start, end)))
        return self._matches(lambda timeline: timeline.before(end))

    def _matches(
        self, scan: Callable[[Timeline], Iterator[stored.Event]]
    ) -> Iterator[stored.Event]:
        if self._titles is not None and not self._titles:
            return iter(())
        timeline = self._desk.calendar.timeline
        if self._titles or self._guests or self._is_there:
            probed = list(islice(scan(timeline), PROBED))
            if len(probed) == PROBED and len(list(self._tested(probed))) < 2:
                places = [*filter(self._is_there, timeline.places())] if self._is_there else None
                guests = self._wanted(timeline)
                timeline = timeline.only(subjects=self._titles, places=places, guests=guests)
        events = self._tested(scan(timeline))
        if self._rest == OPEN:
            return events
        return (event for event in events if self._rest.allows(self._desk.seen(event)))

    def _tested(self, events: Iterable[stored.Event]) -> Iterator[stored.Event]:
        for test in self._tests:
            events = filter(test, events)
        return iter(events)

    def _wanted(self, timeline: Timeline) -> list[Guest] | None:
        if self._titles or not (fits := self._guests):
            return None
        # The list of guests has no addresses, by which those without an id are told apart.
        known = timeline.guests()
        return [guest for guest in known if not guest[0] or fits(stored.Attendee(*guest))]


def find(desk: Desk, constraint: Constraint[Event]) -> QueryEventResponse:
    """As the calendar will be once this turn's writes are done."""
    found, staged = _find_stored(desk, constraint), desk.staged
    if not staged:
        return found
    new = [event for event in staged.values() if event and constraint.allows(event)]
    if found.looked_back and new:
        found = QueryEventResponse(constraint, (), 0)
    events = sorted([*(e for e in found.results if e.id not in staged), *new], key=START)
    total = found.total + len(events) - len(found.results)
    return replace(found, results=tuple(events), total=total)


def _find_stored(desk: Desk, constraint: Constraint[Event]) -> QueryEventResponse:
    """With no date, what is coming up, or else the latest match that is over."""
    wish, now = Wish.of(constraint, desk.context.zone), desk.context.now
    described = bool(wish.fields or wish.rest)
    searches = []
    for search in _readings(desk, wish):
        searches.append(search)
        low, high = search.low, search.high
        if low or not high or high > now:
            near = not described and not low and not high and bool(wish.start)
            events = search.forwards(low or now, now + NEAR if near else high)
            if described and not high:
                events = _once_per_series(events)
            if near:
                events = _first_day(desk, events)
            found = _counted(desk, constraint, events, COUNTED if high else KEPT)
        else:
            latest = list(islice(search.backwards(None, high), KEPT + 1))
            found = _counted(desk, constraint, reversed(latest[:KEPT]), KEPT)
            found = replace(found, more=len(latest) > KEPT)
        if found.results:
            return found
    for search in searches:
        if described and not search.low and not search.high:
            for event in search.backwards(None, now):
                return QueryEventResponse(constraint, (desk.seen(event),), 1, looked_back=True)
    return QueryEventResponse(constraint, (), 0)


def nth_next(desk: Desk, constraint: Constraint[Event], number: int) -> Event | None:
    """Counted from now. If those days have too few left, from their beginning."""
    now = desk.context.now
    for search in _readings(desk, Wish.of(constraint, desk.context.zone)):
        low, high = search.low, search.high
        coming = search.forwards(max(now, low or now), high)
        runs: list[Iterator[stored.Event]] = [(event for event in coming if event.start >= now)]
        if low and high and low < now:
            runs.append(search.forwards(low, high))
        for run in runs:
            for event in islice(run, number - 1, number):
                return desk.seen(event)
    return None


def last(desk: Desk, constraint: Constraint[Event]) -> Event | None:
    """The last of those days. With no end to them, the latest so far, or else the last to come."""
    now = desk.context.now
    for search in _readings(desk, Wish.of(constraint, desk.context.zone)):
        for event in search.backwards(search.low, search.high or now):
            return desk.seen(event)
        if not search.high:
            coming = list(islice(_once_per_series(search.forwards(search.low or now, None)), KEPT))
            if coming:
                return desk.seen(coming[-1])
    return None


def _readings(desk: Desk, wish: Wish) -> Iterator[Search]:
    """The wish as it was put, and then as it may have been meant."""
    desk.require_readable()
    subject, titles = wish.value("subject"), None
    if subject is not None:
        titles = titles_of(desk.calendar.timeline).having(subject)
    yield Search(desk, wish, titles)
    if subject is not None:
        akin = titles_of(desk.calendar.timeline).akin_to(subject)
        generic = not telling_words(subject) and any(map(str.isalpha, subject))
        titles = None if generic else akin
        yield Search(desk, wish, titles)
    # "Lunch with Bob" often has no attendees, and "Dinner at Rosa's" no location.
    guests = wish.parts("attendees")
    names = list(filter(None, map(_name_in, guests)))
    hints = [*names, *filter(None, [wish.value("location")])]
    if hints and len(names) == len(guests):
        hinted = titles_of(desk.calendar.timeline).having(" ".join(hints))
        fields = {k: v for k, v in wish.fields.items() if k not in ("attendees", "location")}
        yield Search(
            desk, replace(wish, fields=fields), hinted if titles is None else hinted & titles
        )


def _guest_test(desk: Desk, who: Constraint[Recipient]) -> Callable[[stored.Attendee], bool]:
    """Contacts are told by their ids, since comparing hundreds of names would take longest."""
    by_name = cache(lambda guest: who.allows(recipient(guest)))
    if not isinstance(who, NamedLike) or not desk.context.person_id:
        return by_name
    names = directory(desk.context).names
    ids = {key for name in who.meant or [who.said] for key in names.best(name)[1]}
    return lambda guest: guest.person_id in ids if guest.person_id else by_name(guest)


def _name_in(part: Constraint[Any]) -> str:
    match part:
        case HasAttendee(NamedLike(said=said, meant=meant)):
            return meant[0] if meant else said
        case HasAttendee(who) if person := pinned(who):
            return str(person.name)
    return ""


def _is_one_span(when: When) -> bool:
    if when.times != OPEN:
        return False
    days = isinstance(when.dates, DateRange | Compare) or when.dates == OPEN
    return days and (isinstance(when.moments, Interval) or when.moments == OPEN)


def _once_per_series(events: Iterator[stored.Event]) -> Iterator[stored.Event]:
    """ "The standup" is the next one."""
    seen = set()
    for event in events:
        if event.uid not in seen:
            seen.add(event.uid)
            yield event


def _first_day(desk: Desk, events: Iterator[stored.Event]) -> Iterator[stored.Event]:
    for first in events:
        day = desk.seen(first).start.date()
        rest = takewhile(lambda event: desk.seen(event).start.date() <= day, events)  # noqa: B023
        return chain([first], rest)
    return events


def _counted(
    desk: Desk, constraint: Constraint[Event], events: Iterator[stored.Event], limit: int
) -> QueryEventResponse:
    found = list(islice(events, limit + 1))
    kept = tuple(map(desk.seen, found[:KEPT]))
    return QueryEventResponse(constraint, kept, min(limit, len(found)), len(found) > limit)
