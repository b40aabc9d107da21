"""Answers about one event: when, where, how long, and who organizes it."""

import re
from dataclasses import dataclass
from datetime import timedelta

from tertulia.dataflow import Context, Node, Wordings, function, phrase, reply
from tertulia.domains.agenda.events import ShowAs
from tertulia.domains.calendar import wording
from tertulia.domains.calendar.desk import Desk
from tertulia.domains.calendar.functions.finding import stated
from tertulia.domains.calendar.values import Event, EventId
from tertulia.domains.calendar.wording import STATUS, opening, place, title
from tertulia.domains.time.functions.clock import Now
from tertulia.domains.time.values import DAY, Period, PeriodDuration
from tertulia.domains.time.wording import say_date, say_duration, say_moment

CALL_LINK = re.compile(
    r"https://((?:[\w-]+\.)*(?:zoom\.us|teams\.(?:microsoft|live)\.com|meet\.google\.com|webex\.com"
    r"|whereby\.com|meet\.jit\.si))/[^\s<>\"]*"
)
PARTS_OF_A_TIME = "DateTime.date", "DateTime.time", "Date.dayOfWeek", "Date.month", "Date.year"


@dataclass(frozen=True)
class ClientCommand:
    """A call to join. The link is empty if the event has none."""

    item: Event
    link: str


@function
def TimeSinceEvent(context: Context, event: Event) -> PeriodDuration:
    """Negative for one that is yet to start. Beyond a day, it is counted in days."""
    now = Now(context)
    if event.all_day or abs(now - event.start) >= DAY:
        return PeriodDuration(Period((now.date() - event.start.date()).days), timedelta())
    return PeriodDuration(Period(), now - event.start)


@function
def joinEventCommand(context: Context, id: EventId) -> ClientCommand:
    desk = Desk(context)
    event = desk.require(id)
    link = CALL_LINK.search(f"{event.location} {event.description} {event.extras}")
    return ClientCommand(desk.seen(event), link[0] if link else "")


@function
def IsTeamsMeeting(context: Context, event: Event) -> bool:
    link = joinEventCommand(context, event.id).link
    return link.startswith("https://teams.") or "microsoft teams" in event.location.casefold()


@phrase(ShowAs)
def status_words(context: Context, status: ShowAs) -> str:
    return STATUS[status]


@reply(ClientCommand)
def tell_link(context: Context, node: Node) -> Wordings:
    event = node.value.item
    context.offer(event)
    if link := CALL_LINK.match(node.value.link):
        return f"I can't join calls myself. The link to {link[1]} is in {title(event)}."
    return opening(f"{title(event)} has no link to a call.")


@reply("IsTeamsMeeting")
def tell_teams(context: Context, node: Node) -> Wordings:
    name = title(node.inputs[0].value)
    return f"Yes, {name} is on Teams." if node.value else f"No, {name} has no Teams link."


@reply("TimeSinceEvent")
def tell_time_until(context: Context, node: Node) -> Wordings:
    event: Event = node.inputs[0].value
    when = wording.start(context, event)
    if node.value == PeriodDuration(Period(), timedelta()):
        return opening(f"{title(event)} is {when}.")
    days = abs(node.value.period.days)
    length = say_duration(days * DAY) if days else context.say(node.value)
    if event.start > context.now:
        return opening(f"{title(event)} is in {length}, {when}.")
    return opening(f"{title(event)} started {length} ago, {when}.")


@reply(
    "Event.start",
    "Event.end",
    "Event.duration",
    "Event.location",
    "Event.organizer",
    "Event.showAs",
    "Event.subject",
    *PARTS_OF_A_TIME,
)
def tell_field(context: Context, node: Node) -> Wordings | None:
    fact = _fact(context, node)
    return f"{fact}." if fact else None


@reply("==", "<", ">", "<=", ">=", "allows")
def tell_comparison(context: Context, node: Node) -> Wordings | None:
    """ "Has it started?" gets a yes or a no, and the fact that it rests on."""
    for side in node.inputs:
        if fact := _fact(context, side):
            fact = fact if fact.startswith(('"', *_names(side))) else fact[0].lower() + fact[1:]
            return f"{'Yes' if node.value else 'No'}, {fact}."
    return None


def _names(node: Node) -> list[str]:
    host = node.inputs[0].value.host if node.function == "Event.organizer" else None
    return [host.name] if host else []


def _fact(context: Context, node: Node) -> str:
    while node.function in PARTS_OF_A_TIME:
        node = node.inputs[0]
    if not node.function.startswith("Event.") or node.function.endswith("_?"):
        return ""
    source, today = node.inputs[0], context.now.date()
    event: Event = source.value
    over = event.end <= context.now
    match node.function.removeprefix("Event."):
        case "start":
            under_way = event.start <= context.now < event.end and not event.all_day
            return stated(
                context, source, wording.start(context, event), "started" if under_way else ""
            )
        case "end":
            end = say_date(event.last_day, today) if event.all_day else say_moment(event.end, today)
            return stated(context, source, end, "ended" if over else "ends")
        case "duration":
            length = (
                "all day"
                if event.all_day and event.duration == DAY
                else say_duration(event.duration)
            )
            return stated(context, source, length, "lasted" if over else "lasts")
        case "location" if event.location:
            return stated(context, source, place(event.location))
        case "location":
            return stated(context, source, "no location", "has")
        case "organizer":
            who = f"{event.host.name} is" if event.host else "You're"
            return f"{who} the organizer of {title(event)}"
        case "showAs":
            return stated(context, source, f"as {STATUS[event.show_as]}", "shows")
        case "subject":
            return f"It's called {title(event)}" if event.subject else "It has no title"
    return ""
