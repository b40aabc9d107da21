"""Questions about the last write: "Did that work?" and "Undo that"."""

from dataclasses import replace
from itertools import islice

from tertulia.dataflow import (
    Choice,
    Context,
    Node,
    Puzzled,
    Refusal,
    Source,
    Unconfirmed,
    function,
    undoer,
)
from tertulia.dataflow.functions.reference import requests
from tertulia.dataflow.graph import constant
from tertulia.dataflow.replies import describe
from tertulia.dataflow.types import type_of
from tertulia.dataflow.wording import alternatives
from tertulia.domains.calendar.desk import Desk
from tertulia.domains.calendar.functions.writing import LOOK_BACK
from tertulia.domains.calendar.values import (
    CreateCommitEvent,
    CreateEventResponse,
    DeleteCommitEvent,
    DeleteEventResponse,
    EventId,
    Proposal,
    UpdateCommitEvent,
    UpdateEventResponse,
    Written,
)
from tertulia.mesh.events import new_id

RESPONSES: dict[type, type] = {
    CreateCommitEvent: CreateEventResponse,
    UpdateCommitEvent: UpdateEventResponse,
    DeleteCommitEvent: DeleteEventResponse,
}


def commit(proposal: Proposal | DeleteCommitEvent) -> Node:
    """The call that asks for a yes to it, and then writes it."""
    kind = type(proposal)
    return Node(f"{kind.__name__}Wrapper", type_of(RESPONSES[kind]), {"event": constant(proposal)})


@function
def WasThatDone(context: Context) -> None:
    if (waiting := context.question().request) and _wants_a_yes(waiting):
        raise Puzzled("Not yet: I need a yes first. Shall I go ahead?")
    for request in islice(requests(context), LOOK_BACK):
        if isinstance(request.value, Written):
            context.offer(request.value.item)
            context.tell(f"Yes. {alternatives(describe(context, request))[0]}")
            return
        if request.resolved.function.endswith("CommitEventWrapper"):  # it never got its yes
            break
        if request.find("Tell") and request.done:
            context.tell("Yes, I've got that.")
            return
    context.tell("No, I haven't changed anything just now.")


def _wants_a_yes(request: Node) -> bool:
    problem = request.problem
    return isinstance(problem, Unconfirmed) or (isinstance(problem, Choice) and problem.confirms)


@undoer(Source.PRESENT)
def undo_write(context: Context) -> Node | None:
    """It proposes the opposite, which needs a yes like any other write."""
    last = next(requests(context), None)
    if last and isinstance(last.value, Written):
        return commit(_opposite(Desk(context), last.value))
    return None


def _opposite(desk: Desk, written: Written) -> Proposal | DeleteCommitEvent:
    event = written.item
    if isinstance(written, DeleteEventResponse):
        if event.host:
            raise Refusal(f"Only {event.host.name} can invite you again.")
        return CreateCommitEvent(replace(event, id=EventId(new_id()), repeats=False, proposed=True))
    if written.before:
        return UpdateCommitEvent(replace(written.before, proposed=True), desk.current(event.id))
    return DeleteCommitEvent(desk.current(event.id))
