"""Finds a calendar's titles by their words, without comparing each of thousands."""

import threading
from collections import defaultdict
from weakref import WeakKeyDictionary

from tertulia.dataflow import resembles
from tertulia.dataflow.constraints import FILLERS, words_of
from tertulia.domains.agenda.timeline import Timeline

# People add these to a title, or leave them out, as they please.
GENERIC = frozenset(
    ["appointment", "appt", "meeting", "event", "session", "invite", "invitation", "date", "plan"]
)


class Titles:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._listed: list[str] = []
        self._telling: dict[str, frozenset[str]] = {}
        # By first letter, which two words that resemble each other share, and then by word.
        self._index: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))

    def update(self, titles: list[str]) -> None:
        with self._lock:
            if titles == self._listed:
                return
            self._listed = titles
            for title in titles:
                if title not in self._telling:
                    self._telling[title] = frozenset(telling_words(title))
                    for word in words_of(title):
                        self._index[word[0]][word].add(title)

    def having(self, text: str) -> set[str]:
        """Those with every word of the text."""
        sought = [word for word in words_of(text) if word not in FILLERS] or words_of(text)
        if not sought:
            return {title for title in self._listed if title.strip() == text}
        return set.intersection(*(self._with(word)[1] for word in sought))

    def akin_to(self, text: str) -> set[str]:
        """ "Dentist" for "dentist appointment", and for "trip to the dentist"."""
        found = [self._with(word) for word in telling_words(text)]
        if not found:
            return set()
        said = set[str]().union(*(spellings for spellings, _ in found))
        each = [titles for _, titles in found]
        within = {title for title in set.union(*each) if self._telling[title] <= said}
        return set.intersection(*each) | within

    def _with(self, sought: str) -> tuple[set[str], set[str]]:
        """The words that resemble this one, and the titles that have any of them."""
        with self._lock:
            entries = self._index.get(sought[0], {})
            near = entries if sought.isalpha() else entries.keys() & {sought}
            alike = {word for word in near if resembles(word, sought)}
            return alike, set[str]().union(*(entries[word] for word in alike))


_indexes: WeakKeyDictionary[Timeline, Titles] = WeakKeyDictionary()


def titles_of(timeline: Timeline) -> Titles:
    titles = _indexes.setdefault(timeline, Titles())
    titles.update(timeline.subjects())
    return titles


def telling_words(text: str) -> list[str]:
    return [w for w in words_of(text) if w not in FILLERS and w.removesuffix("s") not in GENERIC]
