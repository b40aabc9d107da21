"""Yes, no and "the second one": the answers to what the agent asked this speaker last."""

import re
from collections.abc import Sequence
from typing import Any, NewType

from tertulia.dataflow.constraints import Anything, Constraint, resembles
from tertulia.dataflow.context import Context
from tertulia.dataflow.functions.basics import LAST
from tertulia.dataflow.functions.revision import Event, revise
from tertulia.dataflow.graph import Intension, Node, constant, rebuild
from tertulia.dataflow.history import ASIDE, Pending
from tertulia.dataflow.library import function
from tertulia.dataflow.problems import Choice, Puzzled, Unavailable, Unconfirmed
from tertulia.dataflow.types import inner
from tertulia.dataflow.wording import Wordings, counted, listed

Recipient = NewType("Recipient", object)

NOTHING_PENDING = [
    "There's nothing waiting for a yes. What would you like me to do?",
    "I don't have anything to confirm right now. What can I do for you?",
]
NOTHING_OFFERED = "I haven't offered anything to choose from. What would you like me to do?"
NO_SENTENCE = "I'm not sure what you mean by that. Can you say it in a whole sentence?"
MOST_REPEATED = 3
LIST_IN_MIND = 2  # requests
SURE = 0.6
# "Did that work?" is no yes, however sure the parser is. "Do it" is one, and so is "Can you?".
ASKS = re.compile(r"\W*(did|does|is|was|has|have) (that|this|it|you)\b", re.I)
PLAIN_YES = re.compile(r"\W*(yes|yeah|yep|sure|ok|okay)\W*(please|thanks|thank you)?\W*$", re.I)


@function
def ConfirmAndReturnAction[T](context: Context) -> Intension[T]:
    pending = _unanswered(context)
    if pending.follow_up:
        return Intension(constant(_answered(context, pending.follow_up.yes(context))))
    if pending.request and isinstance(pending.request.problem, Unavailable):
        return Intension(rebuild(pending.request, {}))
    request, options = _open_options(context)
    suggested = isinstance(request.problem, Choice) and request.problem.suggests_first
    return Intension(_pick(context, request, options[:1] if suggested else options))


@function
def DoNotConfirm(context: Context) -> object:
    pending = _unanswered(context)
    if pending.follow_up:
        return _answered(context, pending.follow_up.no(context))
    if pending.request:
        context.tell(["Okay, I won't do anything for now.", "All right, I'll leave it."])
    else:
        context.tell(["Okay.", "Okay. Let me know what else I can do."])
    return _answered(context, None)


@function("Choose", "ChooseCreateEvent", "ChooseUpdateEvent")
def choose[T](context: Context, index: int, intension: Intension[T]) -> Intension[T]:
    pending = _unanswered(context)
    if pending.follow_up:
        return Intension(constant(_answered(context, pending.follow_up.pick(context, index))))
    if not pending.request and not context.answered and (items := _read_out(context)):
        chosen = nth(items, index)
        for rule in context.library.rules("when_chosen", type(chosen)):
            return Intension(rule(context, chosen))
        return Intension(constant(chosen))
    request, options = _open_options(context, NOTHING_OFFERED)
    return Intension(_pick(context, request, [nth(options, index)]))


@function
def TakeBack(context: Context) -> object:
    """Undoes the speaker's last act: a proposal, a write or a statement."""
    request = _unanswered(context).request
    if request and isinstance(request.problem, Unconfirmed | Choice):
        return DoNotConfirm(context)
    for rule in context.library.rules("undoer", None):
        if undoing := rule(context):
            return context.run(undoing)
    raise Puzzled("I'm not sure what to take back. What would you like me to change?")


@function("ChooseCreateEventFromConstraint", "ChooseUpdateEventFromConstraint")
def choose_event[T](
    context: Context, constraint: Constraint[Event], intension: Intension[T]
) -> Intension[T]:
    return Intension(_pick_by_description(context, constraint))


@function
def ChoosePersonFromConstraint[T](
    context: Context, constraint: Constraint[Recipient], intension: Intension[T]
) -> Intension[T]:
    return Intension(_pick_by_description(context, constraint))


@function(
    "ConfirmCreateAndReturnAction",
    "ConfirmUpdateAndReturnActionIntension",
    "ConfirmDeleteAndReturnAction",
)
def confirm_restated[T](context: Context, constraint: Constraint[Event]) -> Intension[T]:
    _check_action(context.node.function, _open_options(context)[0].resolved.function)
    return Intension(_pick_by_description(context, constraint))


@function
def item[T](t: T) -> Event:
    """The event that an action wrote."""
    if getattr(t, "item", None) is None:
        raise Puzzled("I'm not sure which event you mean. Can you describe it?")
    return Event(t.item)  # type: ignore[attr-defined]


def answer(context: Context, value: object, words: str) -> object:
    """Gives a bare phrase to the open question: to its follow-up, or as one of its options."""
    pending = _unanswered(context)
    if pending.follow_up:
        return _answered(context, pending.follow_up.answer(context, value))
    if not (pending.request and isinstance(pending.request.problem, Choice)):
        raise Puzzled(NO_SENTENCE)
    request, options = _open_options(context)
    named = [option for option in options if resembles(context.say(option), words)]
    if not named:
        raise Puzzled(which(context, options))
    return context.run(_pick(context, request, named))


def repeat(context: Context) -> None:
    """Says the last reply again. If that was a question, it stays open."""
    last = context.history.last
    if not last or not last.reply:
        raise Puzzled("I have nothing to repeat. What can I do for you?")
    context.keep_question()
    context.draws_on(last)
    context.cite(last.reply)
    context.tell(last.reply)


def nth[T](options: Sequence[T], index: int) -> T:
    if index != LAST and not 1 <= index <= len(options):
        raise Puzzled(f"I only offered {counted(len(options), 'option')}. Which would you like?")
    return options[index if index == LAST else index - 1]


def _read_out(context: Context) -> Sequence[Any]:
    """The list that one of the last few replies gave, if any did."""
    for exchange in context.history.exchanges[:LIST_IN_MIND]:
        for offer in reversed(exchange.offers):
            if offer.role != ASIDE and type(offer.value) in (list, tuple):  # not a named tuple
                context.draws_on(exchange)
                return list(offer.value)
    return ()


def _unanswered(context: Context) -> Pending:
    return Pending() if context.answered else context.question()


def _answered[T](context: Context, result: T) -> T:
    context.answered = True
    return result


def _open_options(
    context: Context, otherwise: Wordings = NOTHING_PENDING
) -> tuple[Node, Sequence[Any]]:
    request = _unanswered(context).request
    match request and request.problem:
        case Unconfirmed(proposal=proposal) if request:
            return request, [proposal]
        case Choice(options=options) if request:
            return request, options
    raise Puzzled(otherwise)


def _pick_by_description(context: Context, constraint: Constraint[Any]) -> Node:
    request, options = _open_options(context)
    described = context.node.args["constraint"]
    if _is_about(request, described):
        fitting = [each for each in options if constraint.allows(getattr(each, "item", each))]
        if fitting:
            either = isinstance(constraint, Anything) and _confirms(request)
            return _pick(context, request, fitting[:1] if either else fitting)
    # What was described was not on offer, so it is a new wish, and gets a proposal of its own.
    return revise(context, request, Anything(), described)


def _is_about(request: Node, described: Node) -> bool:
    """Whether the options are people or not, as the description is."""
    origin = request.origin
    offered = inner(origin.type) if origin.function == "refer" else origin.type
    return (offered.name == "Recipient") == (inner(described.type).name == "Recipient")


def _check_action(answer: str, action: str) -> None:
    """A yes to deleting is no yes to booking, nor the other way round."""
    if re.search("Create|Update|Delete", answer) and ("Delete" in answer) != ("Delete" in action):
        raise Puzzled("That's not what I asked about. Shall I go ahead with what I proposed?")


def _is_clear(context: Context) -> bool:
    """A doubtful parse never writes: "how about one?" may be taken for "book that one"."""
    turn = context.turn
    plain = context.node.function == "ConfirmAndReturnAction" and PLAIN_YES.match(turn.signal.text)
    return bool(plain) or not (0 < turn.confidence < SURE or ASKS.match(turn.signal.text))


def _confirms(request: Node) -> bool:
    return not isinstance(request.problem, Choice) or request.problem.confirms


def _pick(context: Context, request: Node, options: Sequence[Any]) -> Node:
    """The request again, with the one option as the answer to its question."""
    if len(options) > 1:
        raise Puzzled(which(context, options))
    option, origin = options[0], request.origin
    if _confirms(request):
        _check_action(context.node.function, request.resolved.function)
        if _is_clear(context):  # or else the write asks again, about this one option
            context.confirmed.append(option)
    context.answered = True
    if isinstance(request.problem, Unconfirmed):
        return rebuild(request, {})
    if origin.function == "refer":
        option = Intension(constant(option, inner(origin.type)))
    # The arguments stay, so that a later revision can still change the search.
    picked = Node(origin.function, origin.type, dict(origin.args), done=True, value=option)
    return rebuild(request, {origin: picked})


def which(context: Context, options: Sequence[Any]) -> str:
    if len(options) > MOST_REPEATED:
        return "Which one would you like?"
    context.cite(options)
    return f"Which one: {listed(map(context.say, options), 'or')}?"
