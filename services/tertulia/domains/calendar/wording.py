"""Events in words, for the ear."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from tertulia.dataflow import Compare, Constraint, Context, Not, Or, counted, listed
from tertulia.dataflow.functions.basics import Size
from tertulia.domains.agenda.events import Response, ShowAs
from tertulia.domains.calendar.conditions import HasAttendee, OrganizedBy, Room
from tertulia.domains.calendar.desk import times
from tertulia.domains.calendar.values import Event
from tertulia.domains.calendar.wishes import Wish, pinned
from tertulia.domains.contacts.recipients import NamedLike, Recipient
from tertulia.domains.time.values import DAY
from tertulia.domains.time.wording import (
    name_moment,
    say_days,
    say_duration,
    say_moment,
    say_span,
    say_time,
    say_when,
)

SPOKEN_NAMES = 5
SPOKEN_CHARACTERS = 120
STATUS = {
    ShowAs.BUSY: "busy",
    ShowAs.FREE: "free",
    ShowAs.TENTATIVE: "tentative",
    ShowAs.OUT_OF_OFFICE: "out of office",
    ShowAs.WORKING_ELSEWHERE: "working elsewhere",
}
ANSWERED = {
    Response.ACCEPTED: "accepted",
    Response.TENTATIVE: "tentatively accepted",
    Response.DECLINED: "declined",
}
PLACED = re.compile(r"(?i)(at|in|on|near|outside|online|downtown|upstairs|downstairs|here)\b")


class Change(NamedTuple):
    """A verb, its participle, and the words before and after the event."""

    verb: str
    done: str
    before: str
    after: str

    def say(self, event: str, past: bool) -> str:
        words = self.done if past else self.verb, self.before, event, self.after
        return " ".join(filter(None, words))


def opening(text: str) -> str:
    return text[:1].upper() + text[1:]


def brief(text: str) -> str:
    text = " ".join(text.split())
    if len(text) <= SPOKEN_CHARACTERS:
        return text
    return text[:SPOKEN_CHARACTERS].rsplit(" ", 1)[0]


def title(event: Event) -> str:
    return f'"{brief(event.subject)}"' if event.subject.strip() else "an event without a title"


def place(location: str) -> str:
    if link := re.match(r"https?://(?:www\.)?([^/\s]+)", location):
        return f"online, at {link[1]}"
    return brief(location) if PLACED.match(location) else f"at {brief(location)}"


def names(people: Sequence[Recipient], *first: str) -> str:
    spoken = len(people) if len(people) <= SPOKEN_NAMES else SPOKEN_NAMES - 1
    rest = [counted(len(people) - spoken, "other")] if spoken < len(people) else []
    return listed([*first, *(each.name for each in people[:spoken]), *rest])


def subject_and_verb(others: Sequence[Recipient], with_speaker: bool) -> str:
    """ "you're", "Megan is", "you and Megan are"."""
    if not others:
        return "you're"
    who = names(others, "you") if with_speaker else names(others)
    return f"{who} {'are' if with_speaker or len(others) > 1 else 'is'}"


def free_people(others: Sequence[Recipient], with_speaker: bool) -> str:
    everyone = {0: "", 1: "", 2: "both "}.get(len(others) + with_speaker, "all ")
    return f"{subject_and_verb(others, with_speaker)} {everyone}free"


def is_or_was(context: Context, event: Event) -> str:
    return "was" if event.end <= context.now else "is"


def span(context: Context, event: Event) -> str:
    """ "tomorrow from 9 to 10 AM", "all day on Friday"."""
    today = context.now.date()
    if not event.all_day:
        return say_span(event.start, event.end, today)
    days = say_days(event.start.date(), event.last_day, today)
    return f"all day {days}" if event.duration == DAY else days


def start(context: Context, event: Event) -> str:
    return span(context, event) if event.all_day else say_moment(event.start, context.now.date())


def starts(context: Context, events: Sequence[Event], day_known: bool = False) -> list[str]:
    """When each begins, without saying the same day twice running."""
    phrases = []
    day = events[0].start.date() if day_known else None
    for event in events:
        if event.start.date() != day or (event.all_day and event.duration > DAY):
            phrases.append(start(context, event))
        else:
            phrases.append("all day" if event.all_day else f"at {say_time(event.start.time())}")
        day = event.start.date()
    return phrases


def starts_listed(
    context: Context, events: Sequence[Event], conjunction: str, day_known: bool = False
) -> str:
    """ "tomorrow at 9, 10 or 11 AM"."""
    first, *rest = starts(context, events, day_known)
    phrases = [first, *(each.removeprefix("at ") for each in rest)]
    one_day = all(each.startswith("at ") for each in rest)
    if one_day and {each[-3:] for each in phrases} in ({" AM"}, {" PM"}):
        phrases[:-1] = [each[:-3] for each in phrases[:-1]]
    return listed(phrases, conjunction)


def agenda(context: Context, events: Sequence[Event], day_known: bool = False) -> list[str]:
    whens = starts(context, events, day_known)
    return [f"{title(event)} {when}" for event, when in zip(events, whens, strict=True)]


def in_full(context: Context, event: Event, when: str = "") -> str:
    """All that a new event will be."""
    required = [each.recipient for each in event.attendees if not each.optional]
    optional = [each.recipient for each in event.attendees if each.optional]
    evident = all(each.name in event.subject for each in required)
    parts = [
        title(event),
        "" if evident else f"with {names(required)}",
        place(event.location) if event.location else "",
        when or span(context, event),
    ]
    status = STATUS[event.show_as]
    usual = event.show_as == ShowAs.BUSY or event.subject.casefold() == status
    notes = [
        f"with {names(optional)} as optional" if optional else "",
        "" if usual else f"shown as {status}",
    ]
    return ", ".join(filter(None, [" ".join(filter(None, parts)), *notes]))


def changes(context: Context, old: Event, new: Event, event: str = "it", past: bool = False) -> str:
    """ "move it to Friday at 1 PM and invite Bob"."""
    found = [_new_times(context, old, new)] if times(old) != times(new) else []
    if new.subject != old.subject:
        found.append(Change("rename", "renamed", "", f"to {title(new)}"))
    if new.location != old.location and new.location:
        found.append(Change("set", "set", "the location of", f"to {brief(new.location)}"))
    elif new.location != old.location:
        found.append(Change("remove", "removed", "the location from", ""))
    if added := [each for each in new.attendees if each.recipient not in old.people]:
        note = " as optional" if all(each.optional for each in added) else ""
        found.append(Change("add", "added", f"{names([a.recipient for a in added])}{note} to", ""))
    if dropped := [each for each in old.people if each not in new.people]:
        found.append(Change("take", "taken", f"{names(dropped)} off", ""))
    was = {each.recipient: each.optional for each in old.attendees}
    for each in new.attendees:
        if was.get(each.recipient, each.optional) != each.optional:
            role = "optional" if each.optional else "required"
            found.append(Change("make", "made", f"{each.recipient.name} {role} for", ""))
    if new.show_as != old.show_as:
        found.append(Change("mark", "marked", "", f"as {STATUS[new.show_as]}"))
    said = (each.say("it" if index else event, past) for index, each in enumerate(found))
    parts = [words.replace("the location of it ", "its location ") for words in said]
    if len(parts) == 2 and ", until" in parts[0]:
        parts[0] += ","
    return listed(parts)


def _new_times(context: Context, old: Event, new: Event) -> Change:
    today = context.now.date()
    if new.all_day and old.all_day and new.duration == old.duration:
        days = say_days(new.start.date(), new.last_day, today)
        return Change("move", "moved", "", f"to {days.removeprefix('from ').removeprefix('on ')}")
    if new.all_day:
        return Change("make", "made", "", f"last {span(context, new)}")
    same_day = new.end - new.start < DAY
    end = say_time(new.end.time()) if same_day else name_moment(new.end, today)
    if new.start == old.start and not old.all_day:
        length = f"last {say_duration(new.duration)}, " if same_day else "last "
        return Change("make", "made", "", f"{length}until {end}")
    until = "" if new.duration == old.duration else f", until {end}"
    return Change("move", "moved", "", f"to {name_moment(new.start, today)}{until}")


def sought(context: Context, wish: Wish) -> str:
    """What a search asked for, to follow "events": 'called "lunch" with Bob tomorrow'."""
    today, words = context.now.date(), []
    if (subject := wish.value("subject")) is not None:
        words.append(f'called "{brief(subject)}"')
    if guests := [_guests(context, part) for part in wish.parts("attendees")]:
        with_whom = [each.removeprefix("with ") for each in guests if each.startswith("with ")]
        just = "just " if wish.value("isOneOnOne") else ""
        words += [f"with {just}{listed(with_whom)}"] if with_whom else []
        words += [each for each in guests if not each.startswith("with ")]
    elif wish.value("isOneOnOne"):
        words.append("with just one person")
    if location := wish.value("location"):
        words.append(place(location))
    elif Room() in wish.parts("location"):
        words.append("in a room")
    for host in (part.who for part in wish.rest if isinstance(part, OrganizedBy)):
        words.append(f"organized by {who_is(context, host) or 'someone else' if host else 'you'}")
    if status := wish.value("showAs"):
        words.append(f"marked as {STATUS[status]}")
    if wish.value("isAllDay"):
        words.append("lasting all day")
    for part in wish.parts("duration"):
        if isinstance(part, Compare) and not wish.value("isAllDay"):
            limit = {"<": "under ", "<=": "at most ", ">": "over ", ">=": "at least "}
            words.append(f"lasting {limit.get(part.op, '')}{say_duration(part.value)}")
    words.append(say_when(wish.start.constraint, today))
    if wish.end:
        words.append(f"ending {say_when(wish.end.constraint, today)}")
    return " ".join(filter(None, words))


def _guests(context: Context, part: Constraint[Any]) -> str:
    match part:
        case HasAttendee(who) if words := who_is(context, who):
            return f"with {words}"
        case Not(HasAttendee(who)) if words := who_is(context, who):
            return f"without {words}"
        case Or(parts):
            each = (_guests(context, one).removeprefix("with ") for one in parts[:SPOKEN_NAMES])
            return f"with {listed(each, 'or')}"
        case Size() if part.allows(()):
            return "without attendees"
        case HasAttendee() | Size() | Not(Size()) if not part.allows(()):
            return "with attendees"
    return ""


def who_is(context: Context, who: Constraint[Recipient]) -> str:
    if person := pinned(who):
        return str(person.name)
    return context.say(who) if isinstance(who, NamedLike) else ""
