"""Creating, changing and deleting: propose exactly, then write that on a yes."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from tertulia.dataflow import (
    Choice,
    Compare,
    Constraint,
    Context,
    Field,
    Node,
    Question,
    Refusal,
    Unconfirmed,
    Wordings,
    both,
    function,
    listed,
    phrase,
    record,
    reply,
)
from tertulia.dataflow.functions.reference import requests
from tertulia.dataflow.graph import constant
from tertulia.dataflow.types import type_of
from tertulia.domains.calendar import wording
from tertulia.domains.calendar.conditions import HasAttendee, Room
from tertulia.domains.calendar.desk import Desk, times
from tertulia.domains.calendar.proposals import solve
from tertulia.domains.calendar.values import (
    CreateCommitEvent,
    CreateEventResponse,
    DeleteCommitEvent,
    DeleteEventResponse,
    Event,
    EventId,
    Proposal,
    UpdateCommitEvent,
    UpdateEventResponse,
)
from tertulia.domains.calendar.wishes import Wish, revise
from tertulia.domains.calendar.wording import changes, in_full, is_or_was, names, opening, title
from tertulia.domains.time.wording import say_date, say_duration

# How many requests back a revision may reach a finished booking.
LOOK_BACK = 8


@function
def CreatePreflightEventWrapper(
    context: Context, constraint: Constraint[Event]
) -> CreateCommitEvent:
    desk, wish = Desk(context), Wish.of(constraint, context.zone)
    if booked := _booked_before(desk):
        event, change = booked
        return _propose(desk, CreateCommitEvent, Wish.of(change, context.zone), event, event)
    return _propose(desk, CreateCommitEvent, wish, None, None)


@function
def UpdatePreflightEventWrapper(
    context: Context, id: EventId, update: Constraint[Event]
) -> UpdateCommitEvent:
    desk, wish = Desk(context), Wish.of(update, context.zone)
    # "Make that an hour longer" builds on what was proposed, which may not be written yet.
    meant = next((node.value for node in context.node.inputs[0].inputs), None)
    if isinstance(meant, Event) and meant.proposed:
        if not desk.calendar.get(id):
            return _propose(desk, UpdateCommitEvent, wish, meant, None)
        for proposal in open_proposals(context):
            if proposal.item.id == id:
                return _propose(desk, UpdateCommitEvent, wish, meant, proposal.before)
    event = desk.current(id)
    return _propose(desk, UpdateCommitEvent, wish, event, event)


@function
def DeletePreflightEventWrapper(context: Context, id: EventId) -> DeleteCommitEvent:
    return DeleteCommitEvent(Desk(context).current(id))


@function
def CreateCommitEventWrapper(context: Context, event: CreateCommitEvent) -> CreateEventResponse:
    if not event.item.id:
        booked: CreateEventResponse = context.run(_booking(context.node, event.item))
        return booked
    return CreateEventResponse(*_commit(Desk(context), event))


@function
def UpdateCommitEventWrapper(context: Context, event: UpdateCommitEvent) -> UpdateEventResponse:
    return UpdateEventResponse(*_commit(Desk(context), event))


@function
def DeleteCommitEventWrapper(context: Context, event: DeleteCommitEvent) -> DeleteEventResponse:
    item = event.item
    words = f"delete {context.say(item)}"
    if item.repeats:
        words += ", just that once"
    if item.host:
        words += f", and let {item.host.name} know that you won't come"
    elif item.attendees:
        words += f", and cancel it for {names(item.people)}"
    context.confirm(event, [f"Shall I {words}?", f"Do you want me to {words}?"])
    Desk(context).delete(item.id)
    return DeleteEventResponse(item)


# Their events can then be referred to.
for kind in (
    CreateCommitEvent,
    UpdateCommitEvent,
    DeleteCommitEvent,
    CreateEventResponse,
    UpdateEventResponse,
    DeleteEventResponse,
):
    record(kind)


@phrase(Proposal)
def proposal_words(context: Context, proposal: Proposal) -> str:
    return wording.start(context, proposal.item)


@reply(CreateEventResponse, UpdateEventResponse)
def tell_written(context: Context, node: Node) -> Wordings:
    event, before = node.value.item, node.value.before
    if event == before:
        return f"There's nothing to change: that's how {title(event)} already is."
    if before:
        words = changes(context, before, event, title(before), past=True)
        told = [f"I've {words}.", f"Done, I've {words}."]
    else:
        words = in_full(context, event)
        told = [f"I've added {words}.", f"Done, you have {words}."]
    clashes = _clashes(Desk(context), Proposal(event, before))
    note = f" It overlaps with {clashes}." if clashes else ""
    return [each + note for each in told]


@reply(DeleteEventResponse)
def tell_deleted(context: Context, node: Node) -> Wordings:
    words = context.say(node.value.item)
    return [f"I've deleted {words}.", f"Done, I've deleted {words}."]


def open_proposals(context: Context) -> Sequence[Proposal]:
    request = context.question().request
    match request and request.problem:
        case Unconfirmed(proposal=Proposal() as proposal):
            return [proposal]
        case Choice(options=options):
            return [each for each in options if isinstance(each, Proposal)]
    return []


def _booking(commit: Node, free: Event) -> Node:
    """The request that picking a free time amounts to, which can be revised like any other."""
    guests: list[Constraint[Event]] = [
        Field("attendees", HasAttendee(Compare("=", each))) for each in free.people
    ]
    wanted: Constraint[Event] = both(
        Field("start", Compare("=", free.start)),
        Field("duration", Compare("=", free.duration)),
        *guests,
    )
    args = {"constraint": constant(wanted, type_of(Constraint[Event]))}
    preflight = Node("CreatePreflightEventWrapper", type_of(CreateCommitEvent), args)
    return Node(commit.function, commit.type, {"event": preflight})


def _booked_before(desk: Desk) -> tuple[Event, Constraint[Event]] | None:
    """If this revises a booking that was made, the event and the change: never a second event."""
    context = desk.context
    revision = context.node.args["constraint"]
    if revision.function != "revised":
        return None
    booked: dict[Node | None, EventId] = {}
    for request in islice(requests(context), LOOK_BACK):
        commit = request.resolved
        if commit.done and isinstance(commit.value, CreateEventResponse):
            booked.setdefault(commit.inputs[0].args.get("constraint"), commit.value.item.id)
    news = []
    while revision not in booked:
        if revision.function != "revised":
            return None
        news.append(revision.args["new"].value)
        revision = revision.args["old"]
    if not news or not (event := desk.calendar.get(booked[revision])):
        return None
    change = Wish()
    for new in reversed(news):
        change = revise(change, Wish.of(new, context.zone), context.now.date(), context.zone)
    return desk.seen(event), change.constraint(context.zone)


def _propose[P: Proposal](
    desk: Desk, kind: type[P], wish: Wish, base: Event | None, before: Event | None
) -> P:
    context = desk.context
    if base and wish == Wish():
        raise Question(f"What would you like to change about {context.say(base)}?")
    room = Room() in wish.parts("location")
    options = [kind(event, before, room) for event in solve(desk, wish, base)]
    if len(options) == 1:
        return options[0]
    first, events = options[0], [each.item for each in options]
    if first.item.all_day:
        days = (say_date(event.start.date(), context.now.date()) for event in events)
        offer, when = f"That could be {listed(days, 'or')}.", ""
    else:
        needed = [each.recipient for each in first.item.attendees if not each.optional]
        free = wording.free_people(desk.visible(needed), with_speaker=True)
        # With a set end, only the beginning was checked to be free.
        known_free = context.person_id and first.item.end > context.now and not wish.end
        lead = opening(free) if known_free else "That could be"
        offer = f"{lead} {wording.starts_listed(context, events, 'or')}."
        same_day = events[0].start.date() == events[-1].start.date()
        when = wording.starts(context, events[:1], day_known=same_day)[0]
        when += f" for {say_duration(first.item.duration)}"
    raise Choice(_question(desk, first, offer, when), options, confirms=True, suggests_first=True)


def _commit(desk: Desk, proposal: Proposal) -> tuple[Event, Event | None]:
    event, before = proposal.item, proposal.before
    if event == before:
        if proposal.room:
            raise Refusal(
                "I can't reserve rooms. If you name one, I can put it in as the location."
            )
        return event, before
    if before:
        desk.current(before.id)  # it may have gone since it was proposed
    elif desk.calendar.get(event.id):  # another of the same options was booked
        before = desk.current(event.id)
        proposal = replace(proposal, before=before)
        if before == event:
            return event, before
    desk.context.confirm(proposal, _question(desk, proposal))
    if before:
        desk.change(before, event)
    else:
        desk.create(event)
    return replace(event, proposed=False), before


def _question(desk: Desk, proposal: Proposal, offer: str = "", when: str = "") -> Wordings:
    """Whatever the speaker should know first, and last exactly what a yes will do."""
    context, event, before = desk.context, proposal.item, proposal.before
    notes = []
    if before:
        notes.append(
            opening(
                f"{title(before)} {is_or_was(context, before)} {wording.start(context, before)}."
            )
        )
        action = changes(context, before, event)
        if before.repeats:
            action += ", just that once"
        if before.host:
            action += ", on your calendar only"
    else:
        action = f"add {in_full(context, event, when)}"
    notes.append(offer)
    if proposal.room:
        notes.append("I can't reserve a room.")
    if not context.consented:
        notes.append("I'll only remember this until the end of our conversation.")
    warnings = [] if offer else _warnings(desk, proposal)
    lead = " ".join(filter(None, [*notes, *warnings, ""]))
    still = "still " if warnings else ""
    asks = f"Shall I {still}{action}?", f"Do you {still}want me to {action}?"
    return [f"{lead} {ask}".lstrip() for ask in asks]


def _warnings(desk: Desk, proposal: Proposal) -> list[str]:
    event, before = proposal.item, proposal.before
    moved = not before or times(before) != times(event)
    that = "The new time" if before else "That"
    warnings = []
    if event.end <= desk.context.now and not (before and before.end <= desk.context.now):
        warnings.append(f"{that} is in the past.")
    if clashes := _clashes(desk, proposal):
        warnings.append(f"{that} overlaps with {clashes}.")
    asked = [each for each in event.people if moved or (before and each not in before.people)]
    if not event.all_day:
        busy = [
            each for each in asked if desk.others_busy(event.start, event.end, [each], event.id)
        ]
        if busy:
            warnings.append(f"{wording.subject_and_verb(busy, False)} busy then.")
    return warnings


def _clashes(desk: Desk, proposal: Proposal) -> str:
    event, before = proposal.item, proposal.before
    if event.all_day or (before and times(before) == times(event)):
        return ""
    clashes = desk.clashes(event)
    desk.context.cite(clashes)
    found = list(dict.fromkeys(map(title, clashes)))
    return listed(found if len(found) < 3 else [*found[:2], "more"])
