"""One calendar in memory, cut into pages of four weeks that are laid out when first read."""

import threading
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Iterator
from datetime import UTC, datetime, timedelta, tzinfo
from itertools import accumulate
from operator import attrgetter
from typing import Any, NamedTuple

from tertulia.domains.agenda.events import Entry, Event, repeats, series_of

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
PAGE = timedelta(weeks=4)
DAY = timedelta(days=1)
SERIES_HORIZON = 66  # pages, or five years: how far one search follows an endless series
MAX_PAGES = 160
MAX_SELECTIONS = 64
ORDER = attrgetter("start", "end", "uid")
START = attrgetter("start")

# Someone on an event: their person id, which may be empty, and their name.
Guest = tuple[str, str]


class Page(NamedTuple):
    events: list[Event]  # by start
    reach: list[datetime]  # the latest end so far


def page_of(time: datetime) -> int:
    return (time - EPOCH) // PAGE


class Timeline:
    """Any thread may read while another writes: a page is replaced, never changed."""

    def __init__(self, zone: tzinfo, entries: Iterable[Entry] = ()) -> None:
        self.zone = zone
        self.entries: dict[str, Entry] = {}
        self._lock = threading.RLock()
        self._placed: dict[int, set[str]] = {}
        self._spanning: set[str] = set()  # series and very long events: they may be on any page
        self._by_subject: dict[str, set[str]] = {}
        self._by_place: dict[str, set[str]] = {}
        self._by_guest: dict[Guest, set[str]] = {}
        self._pages: dict[int, Page] = {}
        self._selections: dict[object, Timeline] = {}
        for entry in entries:
            self._add(entry)

    def subjects(self) -> list[str]:
        return list(self._by_subject)

    def places(self) -> list[str]:
        return list(self._by_place)

    def guests(self) -> list[Guest]:
        return list(self._by_guest)

    def only(
        self,
        *,
        subjects: Collection[str] | None = None,
        places: Collection[str] | None = None,
        guests: Collection[Guest] | None = None,
    ) -> Timeline:
        """Leaves out what has none of these subjects, places or guests, at any time.

        A changed occurrence keeps its whole series in, so the caller still checks each one.
        """
        key = tuple(
            None if each is None else frozenset(each) for each in (subjects, places, guests)
        )
        indexes: list[dict[Any, set[str]]] = [self._by_subject, self._by_place, self._by_guest]
        with self._lock:
            if key not in self._selections:
                sets = [
                    {uid for each in wanted for uid in index.get(each, ())}
                    for wanted, index in zip(key, indexes, strict=True)
                    if wanted is not None
                ]
                if not sets:
                    return self
                if len(self._selections) >= MAX_SELECTIONS:
                    del self._selections[next(iter(self._selections))]
                chosen = (self.entries[uid] for uid in set.intersection(*sets))
                self._selections[key] = Timeline(self.zone, chosen)
            return self._selections[key]

    def occurrences(self, start: datetime, end: datetime | None = None) -> Iterator[Event]:
        """Those that overlap the span, by start, lazily. One of no length counts at its start."""
        start = start.astimezone(UTC)
        first = page_of(start)
        for number in self._numbers(first, page_of(end) if end else None, 1):
            events, reach = self._page(number)
            if number == first:
                low = bisect_left(reach, start)
            else:
                low = bisect_left(events, EPOCH + number * PAGE, key=START)
            high = bisect_left(events, end, key=START) if end else len(events)
            for index in range(low, high):
                event = events[index]
                if event.end > start or event.start == start:
                    yield event

    def before(self, instant: datetime) -> Iterator[Event]:
        """Those that start before an instant, latest first, lazily."""
        for number in self._numbers(page_of(instant), None, -1):
            events = self._page(number).events
            low = bisect_left(events, EPOCH + number * PAGE, key=START)
            yield from reversed(events[low : bisect_left(events, instant, key=START)])

    def put(self, uid: str, entry: Entry) -> None:
        """Replaces an entry. An empty one removes it."""
        with self._lock:
            self._selections = {}
            if old := self.entries.pop(uid, None):
                self._spanning.discard(uid)
                for event in old:
                    _unlist(self._placed, self._pages_of(event), uid)
                    _unlist(self._by_subject, [event.subject], uid)
                    _unlist(self._by_place, [event.location], uid)
                    _unlist(self._by_guest, (each[:2] for each in event.people), uid)
            if entry:
                self._add(entry)
            for number, page in self._pages.items():
                gained = self._lay_out([entry], number)
                if gained or (old and self._lay_out([old], number)):
                    self._pages[number] = _bind([e for e in page.events if e.uid != uid] + gained)

    def _add(self, entry: Entry) -> None:
        uid = entry[0].uid
        self.entries[uid] = entry
        for event in entry:
            if (event.recurrence and not event.instance) or event.end - event.start > PAGE:
                self._spanning.add(uid)
            for number in self._pages_of(event):
                self._placed.setdefault(number, set()).add(uid)
            self._by_subject.setdefault(event.subject, set()).add(uid)
            self._by_place.setdefault(event.location, set()).add(uid)
            for each in event.people:
                self._by_guest.setdefault(each[:2], set()).add(uid)

    def _pages_of(self, event: Event) -> set[int]:
        seen = event.seen_from(self.zone)
        return {page_of(seen.start), page_of(seen.end)}

    def _numbers(self, first: int, last: int | None, step: int) -> Iterator[int]:
        """The pages worth reading, from `first` on, forwards or backwards."""
        near = SERIES_HORIZON if last is None else min(SERIES_HORIZON, last - first + 1)
        for number in range(first, first + near * step, step):
            if self._spanning or number in self._placed:
                yield number
        if near == SERIES_HORIZON:
            far = sorted(number * step for number in list(self._placed))
            stop = len(far) if last is None else bisect_right(far, last)
            yield from (n * step for n in far[bisect_left(far, first * step + near) : stop])

    def _page(self, number: int) -> Page:
        with self._lock:
            if number not in self._pages:
                if len(self._pages) >= MAX_PAGES:
                    del self._pages[next(iter(self._pages))]
                uids = self._spanning.union(self._placed.get(number, ()))
                self._pages[number] = _bind(self._lay_out((self.entries[u] for u in uids), number))
            return self._pages[number]

    def _lay_out(self, entries: Iterable[Entry], number: int) -> list[Event]:
        start = EPOCH + number * PAGE
        end = start + PAGE
        found: list[Event] = []
        for entry in entries:
            series = series_of(entry)
            found += (event for event in entry if event is not series)
            if series:
                slack = timedelta() if series.zone else DAY  # floating times shift with the zone
                found += repeats(entry, start - slack, end + slack)
        seen = (event.seen_from(self.zone) for event in found)
        return [event for event in seen if event.start < end and event.end >= start]


def _bind(events: list[Event]) -> Page:
    events.sort(key=ORDER)
    return Page(events, list(accumulate((event.end for event in events), max)))


def _unlist[K](index: dict[K, set[str]], keys: Iterable[K], uid: str) -> None:
    for key in keys:
        if key in index:
            index[key].discard(uid)
            if not index[key]:
                del index[key]
