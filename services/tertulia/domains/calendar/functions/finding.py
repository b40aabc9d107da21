"""Searches, and how what they find is told."""

from collections.abc import Sequence

from tertulia.dataflow import (
    Choice,
    Constraint,
    Context,
    Node,
    NoMatch,
    Not,
    Wordings,
    conversion,
    counted,
    function,
    listed,
    ordinal,
    phrase,
    reply,
    resolver,
)
from tertulia.dataflow.functions.basics import LAST
from tertulia.domains.calendar import search, wording
from tertulia.domains.calendar.desk import Desk
from tertulia.domains.calendar.functions.writing import open_proposals
from tertulia.domains.calendar.values import Event, QueryEventResponse
from tertulia.domains.calendar.wishes import Wish
from tertulia.domains.calendar.wording import is_or_was, opening, sought, span, title
from tertulia.domains.time.spans import bounds
from tertulia.domains.time.wording import say_date

FIND = "FindEventWrapperWithDefaults"
RESULTS = "QueryEventResponse.results"
# A list of this many is read out whole, and of a longer one the first few.
READ_OUT, FIRST_FEW = 5, 3


@function
def FindEventWrapperWithDefaults(
    context: Context, constraint: Constraint[Event]
) -> QueryEventResponse:
    return search.find(Desk(context), constraint)


@function(RESULTS)
def results(obj: QueryEventResponse) -> Sequence[Event]:
    return obj.results


@function
def FindNumNextEvent(context: Context, constraint: Constraint[Event], number: int) -> Event:
    if number == LAST:
        return FindLastEvent(context, constraint)
    if number > 0 and (event := search.nth_next(Desk(context), constraint, number)):
        return event
    wish = Wish.of(constraint, context.zone)
    what = "anything" if number == 1 else f"a {ordinal(number)} event"
    words = filter(None, [what, sought(context, wish), "" if wish.start else "coming up"])
    raise NoMatch(f"I don't see {' '.join(words)}.")


@function
def FindLastEvent(context: Context, constraint: Constraint[Event]) -> Event:
    if event := search.last(Desk(context), constraint):
        return event
    raise NoMatch(_none(context, constraint))


@resolver(Event)
def from_calendar(context: Context, constraint: Constraint[Event]) -> Sequence[Event]:
    """ "That lunch" may never have been mentioned. A bare "it" must have been."""
    if Wish.of(constraint, context.zone) == Wish():
        raise NoMatch(["Which event do you mean?", "I'm not sure which event you mean. Which one?"])
    if found := search.find(Desk(context), constraint).results:
        return found
    raise NoMatch(f"{_none(context, constraint)} Which event do you mean?")


@conversion
def as_it_is_now(context: Context, event: Event) -> Event:
    """Since it was mentioned, someone may have moved it, or the speaker said no to moving it."""
    desk = Desk(context)
    if event.proposed and any(each.item.id == event.id for each in open_proposals(context)):
        return desk.staged.get(event.id) or event
    latest = desk.calendar.get(event.id)
    return desk.staged.get(event.id) or (desk.seen(latest) if latest else event)


@phrase(Event)
def event_words(context: Context, event: Event) -> str:
    return f"{title(event)} {wording.start(context, event)}"


@reply(QueryEventResponse, RESULTS)
def tell_found(context: Context, node: Node) -> Wordings | None:
    return _listing(context, found) if (found := _found(node)) else None


@reply("size")
def tell_count(context: Context, node: Node) -> Wordings | None:
    found = _found(node.inputs[0])
    return _listing(context, found, count_first=True) if found else None


@reply(">", ">=", "==", "<", "<=")
def tell_whether_any(context: Context, node: Node) -> Wordings | None:
    size = node.inputs[0]
    if size.function != "size" or not (found := _found(size.inputs[0])):
        return None
    if found.looked_back:
        return _listing(context, found)
    told = _listing(context, found, count_first=node.inputs[1].value != 0)
    answer = "Yes" if node.value else "No"
    return [
        f"{answer}, {each[0].lower() if each[1] != ' ' else each[0]}{each[1:]}" for each in told
    ]


@reply("take")
def tell_first(context: Context, node: Node) -> Wordings | None:
    if not (found := _found(node.inputs[0])):
        return None
    if not node.value:
        return _listing(context, found)
    first = listed(wording.agenda(context, node.value[:READ_OUT]))
    return f"The first {'is' if len(node.value) == 1 else 'ones are'} {first}."


@reply(Event)
def tell_event(context: Context, node: Node) -> Wordings:
    return f"{stated(context, node, span(context, node.value))}."


@reply(NoMatch)
def tell_no_match(context: Context, node: Node) -> Wordings | None:
    found = _found(node.inputs[0]) if node.function == "singleton" else None
    if found is None:
        return None
    none, root = _none(context, found.asked), context.exchange.root
    # "When is Mira's recital?" may have been told, and never booked.
    if root and not root.find("Event.id"):
        for remark in context.names_for("remark", context.turn.signal.text):
            return f"{none} {remark}"
    return [f"{none} Which event do you mean?", f"{none} Can you describe it another way?"]


@reply(Choice)
def ask_which(context: Context, node: Node) -> Wordings | None:
    assert isinstance(node.problem, Choice)
    events = node.problem.options
    if not isinstance(events[0], Event):
        return None
    found = _found(node.inputs[0]) if node.function == "singleton" else None
    shown = events[:FIRST_FEW]
    if len({event_words(context, event).casefold() for event in shown}) < len(shown):
        return _tell_apart(context, shown)
    if len({event.subject.casefold() for event in events}) == 1:
        options = f"{title(shown[0])} {wording.starts_listed(context, shown, 'or')}"
    else:
        options = listed(wording.agenda(context, shown), "or")
    if len(shown) == len(events):
        return [f"Do you mean {options}?", f"Which one do you mean: {options}?"]
    return f"I found {_amount(found) if found else 'several'}. Do you mean {options}, or another?"


def stated(context: Context, node: Node, fact: str, verb: str = "") -> str:
    """A fact about the event that a node gave. One that was found by its rank is introduced."""
    event: Event = node.value
    be = is_or_was(context, event)
    if event.proposed:
        return f"As proposed, {title(event)} {verb or be} {fact}"
    if node.function not in ("FindNumNextEvent", "FindLastEvent"):
        return opening(f"{title(event)} {verb or be} {fact}")
    wish = Wish.of(node.inputs[0].value, context.zone)
    number = int(node.inputs[1].value) if node.function == "FindNumNextEvent" else LAST
    low, high = bounds(wish.start.constraint, context.zone)
    from_now = event.start >= context.now and (not low or low <= context.now)
    rank = "last" if number == LAST else "next" if number == 1 and from_now else ordinal(number)
    if wish.value("subject") is not None:
        head = f"Your {rank} {title(event)}"
        return f"{head} {verb or be} {fact}"
    words = sought(context, wish if low and high else Wish(fields=wish.fields))
    head = " ".join(filter(None, [f"Your {rank} event", words]))
    if wish.start.day == event.start.date():
        fact = fact.removeprefix(f"{say_date(event.start.date(), context.now.date())} ")
    return (
        f"{head}, {title(event)}, {verb} {fact}" if verb else f"{head} {be} {title(event)}, {fact}"
    )


def _tell_apart(context: Context, events: Sequence[Event]) -> str:
    """For those that sound the same by title and start."""
    options = [wording.in_full(context, event) for event in events]
    if len(set(options)) > 1:
        return f"Do you mean {listed(options, 'or')}?"
    places = listed((f"the {ordinal(n + 1)}" for n in range(len(events))), "or")
    return f"You have {options[0]} more than once. Which one: {places}?"


def _found(node: Node) -> QueryEventResponse | None:
    while node.function in (RESULTS, "take"):
        node = node.inputs[0]
    return node.value if isinstance(node.value, QueryEventResponse) else None


def _none(context: Context, constraint: Constraint[Event]) -> str:
    wish = Wish.of(constraint, context.zone)
    what = "anything else" if _excludes(wish) else "anything"
    where = "" if wish.start else "on your calendar" if wish.fields else "coming up"
    words = filter(None, [what, sought(context, wish), where])
    return f"I don't see {' '.join(words)}."


def _excludes(wish: Wish) -> bool:
    return any(isinstance(part, Not) for part in wish.parts("id") + wish.parts("subject"))


def _amount(found: QueryEventResponse, noun: str = "event") -> str:
    return ("more than " if found.more else "") + counted(found.total, noun)


def _listing(context: Context, found: QueryEventResponse, count_first: bool = False) -> list[str]:
    wish, events = Wish.of(found.asked, context.zone), found.results
    words, other = sought(context, wish), _excludes(wish)
    high = bounds(wish.start.constraint, context.zone)[1]
    over = found.total == 1 and events[0].end <= context.now
    have = "had" if over or (high and high <= context.now) else "have"
    if not events:
        if wish.start and not wish.fields.keys() - {"id"}:
            nothing = "nothing else" if other else "nothing"
            return [f"You {have} {nothing} {words}."]
        return [_none(context, found.asked)]
    context.offer(events)
    first = events[0]
    if found.looked_back:
        latest = f"The last one was {event_words(context, first)}."
        return [" ".join(filter(None, ["There's nothing", words, "coming up.", latest]))]
    if len(events) == 1 and not count_first:
        one = f"{title(first)} {span(context, first)}"
        return [f"You {'also ' if other else ''}{have} {one}."]
    amount = _amount(found, "other event" if other else "event")
    head = f"You {have} {amount} {words or 'coming up'}"
    day_known = wish.start.day == first.start.date()
    shown = events if found.total <= READ_OUT else events[:FIRST_FEW]
    if len(shown) > 1 and len({event.subject.casefold() for event in shown}) == 1:
        items = wording.starts_listed(context, shown, "and", day_known)
        items = items if wish.value("subject") else f"{title(first)} {items}"
    else:
        items = listed(wording.agenda(context, shown, day_known))
    if len(shown) == found.total:
        return [f"{head}: {items}."]
    return [f"{head}. The first ones {'are' if have == 'have' else 'were'} {items}."]
