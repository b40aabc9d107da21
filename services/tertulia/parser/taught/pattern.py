"""An example's program, with the values that its utterance gave taken as slots to fill anew."""

from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass, replace
from itertools import groupby

from tertulia.dataflow.checking import check
from tertulia.dataflow.library import Example, Library
from tertulia.dataflow.lispress import Call, Expression, LispressError, Literal, Type, read, walk
from tertulia.parser.smcalflow.utterance import Word, read_words
from tertulia.parser.taught.wording import SECONDS, Wording

TIMES = ("(Constraint DateTime)", "(Constraint Date)", "DateTime", "Date", "Time", "Duration")
# No string starts or ends with one of these.
_LITTLE = """a an the some my me us i we you it to of for at in on and please can could would d ll s
    like want need now thanks add put get set make take give turn start
    calendar schedule meeting event appointment"""
LITTLE_WORDS = frozenset(_LITTLE.split())
# Words that may be in the middle of a name or a title, even if an example has them too.
WITHIN = ("a", "the", "of", "and", "s", "'", "-")

# Picks the text that is most like the first.
Nearest = Callable[[str, list[str]], str]


@dataclass(frozen=True, slots=True)
class Slot:
    node: Expression
    # The words on either side of a string or a number.
    before: str = ""
    after: str = ""
    # Of a number that is part of a time or a duration, the word that follows: "minute", "pm".
    unit: str | None = None


@dataclass(frozen=True, slots=True)
class Filled:
    program: Expression
    given: int
    missing: int
    # The utterance, with the example's strings in place of its own.
    likeness: str


class Pattern:
    def __init__(self, example: Example, library: Library) -> None:
        """Raises LispressError."""
        self._library, self._program = library, read(example.program)
        check(self._program, library)
        self.after, self.wording = example.after, Wording.of(example.text)
        self._slots: list[Slot] = []
        # Its own words, without those of its strings.
        self.words = {word.text for word in self.wording.words if word}
        # Examples that differ only in their slots and constraints ask for the same thing.
        self.intent = frozenset(self._explore(self._program))

    def overlap(self, said: Wording) -> float:
        """The share of its own words that were said."""
        return len(self.words & {word.text for word in said.words if word}) / (len(self.words) or 1)

    def fill(
        self, said: Wording, times: dict[str, Expression], known: Container[str], nearest: Nearest
    ) -> Filled | None:
        """What was not said is left out. None if that leaves no program."""
        free, values = list(said.words), dict[Expression, Expression | None]()
        # A slot with its neighbouring word in the utterance chooses first.
        heard = {word.text for word in said.words if word}
        for slot in sorted(self._slots, key=lambda slot: slot.before not in heard):
            if isinstance(slot.node, Call):
                values[slot.node] = times.get(str(self._type(slot.node)))
            elif slot.unit is not None:
                number, kind = _measures(said).get(slot.unit), type(slot.node.value)
                fits = number is not None and kind(number) == number
                values[slot.node] = Literal(kind(number)) if fits and number is not None else None
            elif isinstance(slot.node.value, str):
                values[slot.node] = _take_string(slot, slot.node.value, said, free, known, nearest)
            else:
                values[slot.node] = _take_number(slot, type(slot.node.value), said, free)
        given = sum(value is not None for value in values.values())
        program = self._rebuild(self._program, values)
        likeness = said.text
        for old, new in values.items():
            if isinstance(old, Literal) and isinstance(new, Literal) and isinstance(new.value, str):
                likeness = likeness.replace(new.value, str(old.value))
        return Filled(program, given, len(self._slots) - given, likeness) if program else None

    def _type(self, node: Expression) -> Type:
        return check(node, self._library).type

    def _is_a_time(self, node: Expression) -> bool:
        """A user's own function is none, even if it gives one."""
        calls = (
            self._library.functions[each.name] for each in walk(node) if isinstance(each, Call)
        )
        built_in = all(function.call.__module__.startswith("tertulia.") for function in calls)
        return built_in and str(self._type(node)) in TIMES

    def _explore(self, node: Expression) -> Iterator[str]:
        """Notes the slots, and gives the functions that are neither slots nor constraints."""
        if isinstance(node, Literal):
            units: dict[object, str] = {n: unit for unit, n in _measures(self.wording).items()}
            if place := _place(node.value, self.wording):
                first, last = place
                self._slots.append(Slot(node, self.wording.before(first), self.wording.after(last)))
                said = self.wording.words[first : last + 1] if isinstance(node.value, str) else []
                self.words -= {word.text for word in said if word}
            elif node.value is not True and node.value in units:
                self._slots.append(Slot(node, unit=units[node.value]))
            else:
                yield repr(node.value)
        elif self.wording.when and self._is_a_time(node):
            self._slots.append(Slot(node))
        else:
            if self._type(node).name != "Constraint":
                yield node.name
            for arg in node.args:
                yield from self._explore(arg)

    def _rebuild(
        self, node: Expression, values: dict[Expression, Expression | None]
    ) -> Expression | None:
        if node in values or isinstance(node, Literal):
            return values.get(node, node)
        args = [self._rebuild(arg, values) for arg in node.args]
        if node.name == "&" and None in args:
            return args[0] or args[1]
        if self._type(node).name != "Constraint":
            args = [new or self._anything(old) for new, old in zip(args, node.args, strict=True)]
        kept = [(node.keywords.get(i), arg) for i, arg in enumerate(args) if arg]
        keywords = {index: name for index, (name, _) in enumerate(kept) if name}
        made = replace(node, args=[arg for _, arg in kept], keywords=keywords)
        try:
            check(made, self._library)
        except LispressError:
            return None
        values[node] = made
        return made

    def _anything(self, node: Expression) -> Expression | None:
        kind = self._type(node)
        return Call("EmptyStructConstraint", [], kind.args) if kind.name == "Constraint" else None


def _place(value: str | float, wording: Wording) -> tuple[int, int] | None:
    """The first and the last word of a value that was said."""
    if isinstance(value, str):
        wanted = [word.text for word in read_words(value)]
        texts = [word and word.text for word in wording.words]
        starts = (i for i in range(len(texts)) if wanted and texts[i : i + len(wanted)] == wanted)
        return next(((start, start + len(wanted) - 1) for start in starts), None)
    numbers = (i for i, word in enumerate(wording.words) if word and word.number == value)
    return None if isinstance(value, bool) else next(((i, i) for i in numbers), None)


def _measures(wording: Wording) -> dict[str, float]:
    """The numbers in its times, by their unit. A length of time is given in each of its units."""
    words = list(read_words(wording.when))
    units = [word.text.removesuffix("s") for word in words[1:]] + [""]
    pairs, seconds = zip(words, units, strict=False), wording.seconds()
    numbers = {unit: word.number for word, unit in pairs if word.number is not None}
    lengths = {unit: seconds / size for unit, size in SECONDS.items() if seconds}
    return numbers | lengths


def _take_number(slot: Slot, kind: type, said: Wording, free: list[Word | None]) -> Literal | None:
    numbers = {i: word.number for i, word in enumerate(free) if word and word.number is not None}
    if not numbers:
        return None
    at = max(numbers, key=lambda i: (said.before(i) == slot.before) + (said.after(i) == slot.after))
    free[at] = None
    return Literal(kind(numbers[at]))


def _take_string(
    slot: Slot,
    old: str,
    said: Wording,
    free: list[Word | None],
    known: Container[str],
    nearest: Nearest,
) -> Literal | None:
    """Words that no example has: after the slot's neighbour, or else the most like `old`."""

    def is_new(word: Word) -> bool:
        return word.text not in known and word.text not in LITTLE_WORDS and word.text.isalnum()

    def may_be_within(word: Word | None) -> bool:
        stops = (slot.before, slot.after, *",?!")
        return bool(
            word and word.text not in stops and (word.text not in known or word.text in WITHIN)
        )

    stretches: dict[str, list[int]] = {}
    anchored = []
    for inside, group in groupby(range(len(free)), lambda i: may_be_within(free[i])):
        places = list(group)
        new = [(i, word) for i in places if (word := free[i]) and is_new(word)]
        if inside and new:
            text = said.text[new[0][1].start : new[-1][1].end]
            stretches[text] = places
            anchored += [text] if slot.before and said.before(places[0]) == slot.before else []
    if not stretches:
        return None
    text = nearest(old, anchored or list(stretches))
    for place in stretches[text]:
        free[place] = None
    return Literal(text)
