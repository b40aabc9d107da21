"""Who is invited, how they answered, and the speaker's own answers."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NewType

from tertulia.dataflow import (
    Context,
    Node,
    Question,
    Refusal,
    Wordings,
    constants,
    counted,
    function,
    getter,
    phrase,
    reply,
)
from tertulia.domains.agenda.events import Response
from tertulia.domains.calendar import wording
from tertulia.domains.calendar.conditions import HasAttendee
from tertulia.domains.calendar.desk import Desk
from tertulia.domains.calendar.values import (
    AttendanceResponse,
    Attendee,
    Event,
    Forwarding,
    ResponseStatus,
    UpdateEventResponse,
)
from tertulia.domains.calendar.wording import ANSWERED, names, opening, title
from tertulia.domains.contacts.recipients import Recipient

RespondComment = NewType("RespondComment", str)
RespondShouldSend = NewType("RespondShouldSend", int)

TO_ANSWER = {
    Response.ACCEPTED: "accept",
    Response.TENTATIVE: "tentatively accept",
    Response.DECLINED: "decline",
}
FILTERS = "AttendeesWithResponse", "AttendeesWithNotResponse"

constants(Response)


@function("ResponseStatusType.TentativelyAccepted")
def tentatively_accepted() -> Response:
    return Response.TENTATIVE


@function("ResponseStatusType.NotResponded")
def not_responded() -> Response:
    return Response.NONE


@function("RespondComment.apply")
def comment_of(inner: str) -> RespondComment:
    return RespondComment(inner)


@function("RespondShouldSend.apply")
def should_send(inner: bool) -> RespondShouldSend:
    return RespondShouldSend(inner)


@function
def AttendeesWithResponse(attendees: Sequence[Attendee], response: Response) -> Sequence[Attendee]:
    return tuple(each for each in attendees if each.response == response)


@function
def AttendeesWithNotResponse(
    attendees: Sequence[Attendee], response: Response
) -> Sequence[Attendee]:
    return tuple(each for each in attendees if each.response != response)


@function
def AttendeeFromEvent(context: Context, event: Event, recipient: Recipient) -> Attendee:
    """Someone who is not invited has not responded."""
    if recipient.person_id == context.person_id:
        return Attendee(recipient, event.response)
    return next((a for a in event.attendees if a.recipient == recipient), Attendee(recipient))


@function
def AttendeeResponseStatus(attendee: Attendee) -> ResponseStatus:
    return ResponseStatus(attendee.response)


@function("Event.responseStatus")
def own_status(obj: Event) -> ResponseStatus:
    return ResponseStatus(obj.response)


@getter("response")
def response_of(status: ResponseStatus) -> Response:
    return status.response


@getter("item")
def answered_event(answer: AttendanceResponse) -> Event:
    return answer.item


@function
def EventAttendance(
    context: Context,
    *,
    comment: RespondComment | None = None,
    event: Event,
    response: Response,
    send_response: RespondShouldSend | None = None,
) -> AttendanceResponse:
    desk = Desk(context)
    event = desk.current(event.id)
    if response == Response.NONE:
        raise Question(f"Would you like to accept or decline {title(event)}?")
    send = send_response is None or bool(send_response)
    answer = AttendanceResponse(
        replace(event, response=response), event.id, response, comment or "", send
    )
    words = f"{TO_ANSWER[response]} {context.say(event)}{_manner(answer)}"
    context.confirm(answer, [f"Shall I {words}?", f"Do you want me to {words}?"])
    desk.respond(event.id, response, answer.comment, send)
    return answer


@function
def ForwardEventWrapper(
    context: Context, event: Event, recipients: Sequence[Recipient]
) -> UpdateEventResponse:
    desk = Desk(context)
    event = desk.current(event.id)
    if event.host:
        raise Refusal(f"Only {event.host.name}, who organizes {title(event)}, can invite others.")
    if not recipients:
        raise Question("Who should I forward it to?")
    wanted = list(dict.fromkeys(recipients))
    new = [p for p in wanted if p not in event.people and p.person_id != context.person_id]
    after = replace(event, attendees=(*event.attendees, *map(Attendee, new)))
    if new:
        question = f"Shall I invite {names(new)} to {context.say(event)}?"
        context.confirm(Forwarding(after, event.id, tuple(wanted)), question)
        desk.change(event, after)
    return UpdateEventResponse(after, event)


@phrase(Attendee)
def attendee_words(context: Context, attendee: Attendee) -> str:
    return attendee.recipient.name


@phrase(Response)
def response_words(context: Context, response: Response) -> str:
    return ANSWERED.get(response, "not answered")


@reply(AttendanceResponse)
def tell_answered(context: Context, node: Node) -> Wordings:
    answer = node.value
    return f"I've {ANSWERED[answer.response]} {title(answer.item)}{_manner(answer)}."


@reply("Event.attendees", *FILTERS)
def tell_attendees(context: Context, node: Node) -> Wordings | None:
    said = _attendance(context, node)
    return f"{opening(said)}." if said else None


@reply("size")
def tell_headcount(context: Context, node: Node) -> Wordings | None:
    people = node.inputs[0]
    if not (said := _attendance(context, people)):
        return None
    count = f"{opening(counted(node.value, 'person', 'people'))}: " if node.value else ""
    return opening(f"{count}{said}.")


@reply(ResponseStatus, "ResponseStatus.response", "AttendeeFromEvent")
def tell_status(context: Context, node: Node) -> Wordings | None:
    said = _status(context, node)
    return f"{opening(said)}." if said else None


@reply("==", ">", ">=", "<", "<=")
def tell_whether_answered(context: Context, node: Node) -> Wordings | None:
    left = node.inputs[0]
    said = _attendance(context, left.inputs[0]) if left.function == "size" else ""
    said = said or (_status(context, left) if left.function == "ResponseStatus.response" else "")
    return f"{'Yes' if node.value else 'No'}, {said}." if said else None


@reply("allows")
def tell_whether_invited(context: Context, node: Node) -> Wordings | None:
    wanted, attendees = node.inputs
    if attendees.function != "Event.attendees":
        return None
    event, answer = attendees.inputs[0].value, "Yes" if node.value else "No"
    if not isinstance(wanted.value, HasAttendee):
        return f"{answer}, {_attendance(context, attendees)}."
    if found := [each for each in event.people if wanted.value.who.allows(each)]:
        return f"Yes, {wording.subject_and_verb(found, False)} invited to {title(event)}."
    who = wording.who_is(context, wanted.value.who) or "that person"
    return f"No, {who} isn't invited to {title(event)}."


def _manner(answer: AttendanceResponse) -> str:
    if not answer.send:
        return ", without telling the organizer"
    return f', with the note "{answer.comment}"' if answer.comment else ""


def _attendance(context: Context, node: Node) -> str:
    listing = node.inputs[0] if node.function in FILTERS else node
    if listing.function != "Event.attendees":
        return ""
    event: Event = listing.inputs[0].value
    people, name = [each.recipient for each in node.value], title(event)
    if not event.attendees:
        return f"nobody else is invited to {name}"
    if node is listing:
        return f"{wording.subject_and_verb(people, False)} invited to {name}"
    response = node.inputs[1].value
    verb = ANSWERED.get(response, "responded to")
    did = (node.function == FILTERS[0]) != (response == Response.NONE)
    if not people and did and all(each.response == Response.NONE for each in event.attendees):
        asked = wording.subject_and_verb(event.people, False)
        return f"{asked} invited, but nobody has {verb} {name} yet"
    if not people:
        return f"{'nobody' if did else 'everyone'} has {verb} {name}"
    has = ("has" if len(people) == 1 else "have") + ("" if did else "n't")
    return f"{names(people)} {has} {verb} {name}"


def _status(context: Context, node: Node) -> str:
    source = node.find("AttendeeFromEvent", "Event.responseStatus")
    if source is None:
        return ""
    name, response = title(source.inputs[0].value), source.value.response
    person = source.inputs[1].value if source.function == "AttendeeFromEvent" else None
    mine = person is None or person.person_id == context.person_id
    if person and not mine and person not in source.inputs[0].value.people:
        return f"{person.name} isn't invited to {name}"
    who = f"{person.name} has" if person and not mine else "you have"
    if response == Response.NONE:
        return f"{who}n't responded to {name} yet"
    return f"{who} {ANSWERED[response]} {name}"
