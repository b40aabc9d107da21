"""What a function can know and do during one turn. Running a turn changes nothing."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, cast
from zoneinfo import ZoneInfo

from tertulia.dataflow import replies
from tertulia.dataflow.graph import Node, constant, rebuild
from tertulia.dataflow.history import ASIDE, Exchange, History, Pending
from tertulia.dataflow.library import Library, Parameter
from tertulia.dataflow.problems import FollowUp, Problem, Puzzled, Question, Refusal, Unconfirmed
from tertulia.dataflow.types import DYNAMIC, LONG, NUMBER, fits, snake_case
from tertulia.dataflow.wording import Wordings, alternatives
from tertulia.mesh.events import new_event
from tertulia.mesh.registry import Registry
from tertulia_client import v1

SOURCE = "executor"


@dataclass(eq=False)
class Context:
    registry: Registry
    library: Library
    conversation_id: str
    turn: v1.Turn
    # Whether anything of this turn may reach the disk.
    consented: bool
    # When the speaker spoke, in the device's zone.
    now: datetime
    zone: ZoneInfo
    # What "here" means. Empty if unknown.
    place: str
    history: History
    exchange: Exchange
    scratch: dict[object, Any]
    # Functions may add claims, thoughts and an emotion. Its text comes from `tell`.
    reply: v1.Reply = field(default_factory=lambda: v1.Reply(source=SOURCE))
    # The call that is running.
    node: Node = field(default_factory=lambda: Node("", DYNAMIC))

    # The rest is the executor's.
    sentences: list[tuple[str, ...]] = field(default_factory=list)
    person_ids: set[str] = field(default_factory=set)
    named_ids: set[str] = field(default_factory=set)
    source_event_ids: set[str] = field(default_factory=set)
    # Events to journal and writes to run, in order.
    effects: list[v1.Event | Callable[[], object]] = field(default_factory=list)
    afterwards: list[Callable[[], object]] = field(default_factory=list)
    # Whether this turn has answered the open question, which it can do only once.
    answered: bool = False
    # The proposals that this turn said yes to, until they are spent.
    confirmed: list[object] = field(default_factory=list)
    # The calls that spent one, until the speaker has been told.
    untold: list[Node] = field(default_factory=list)
    # What components have made of this turn's calls to their functions, and their words for each.
    evaluations: Sequence[v1.Evaluation] = ()
    worded: dict[Node, str] = field(default_factory=dict)

    @property
    def speaker(self) -> v1.Identity:
        return self.turn.speaker

    @property
    def person_id(self) -> str:
        """Empty for a stranger, and for someone who merely gave a name."""
        return self.speaker.person_id if self.speaker.assurance >= v1.ASSURANCE_RECOGNIZED else ""

    def question(self) -> Pending:
        """What the agent asked this speaker in their last turn, which may be nothing."""
        if (last := self.history.last) and last.pending:
            self.draws_on(last)
            return last.pending
        return Pending()

    def state[T](self, kind: Callable[[], T]) -> T:
        """The conversation's one `kind()`, shared by its speakers and dropped at its end.

        Change it only in `after_commit`.
        """
        if kind not in self.scratch:
            self.scratch.setdefault(kind, kind())
        return cast(T, self.scratch[kind])

    def names_for(self, kind: str, words: str) -> Sequence[str]:
        """The names of the "person" or "place" that a phrase such as "my sister" stands for."""
        found = (rule(self, words) for rule in self.library.rules("phrase_resolver", kind))
        return next(filter(None, found), ())

    def mentioned(self, *type_names: str) -> Iterator[Any]:
        """The values of these types in this speaker's earlier turns, most salient first."""
        for exchange in self.history.exchanges:
            for mention in exchange.mentions(type_names):
                self.draws_on(exchange)
                yield mention.node.value

    def draws_on(self, earlier: Exchange) -> None:
        """This turn is then as secret as that one, and is erased with it."""
        self.exchange.confidential |= earlier.confidential
        if earlier.turn_id != self.exchange.turn_id:
            self.source_event_ids.add(earlier.event_id)

    def say(self, value: object) -> str:
        """A value in words, to go within a sentence."""
        return replies.say(self, value)

    def tell(self, wordings: Wordings) -> None:
        """Adds to the reply."""
        if options := alternatives(wordings):
            self.sentences.append(options)

    def offer(self, value: object, role: str = "") -> None:
        """Adds a node for something the reply says, as the most salient. A list's items count."""
        self.exchange.offers.append(constant(value, role=role))

    def cite(self, value: object) -> None:
        """Adds a node for something the reply says in passing, as the least salient."""
        self.offer(value, ASIDE)

    def ask(self, wordings: Wordings, follow_up: FollowUp) -> None:
        """Adds a question to the reply of a turn that is otherwise done."""
        self.tell(wordings)
        self.exchange.pending = Pending(follow_up=follow_up)

    def keep_question(self) -> None:
        """Leaves open what the agent asked last. Otherwise any turn closes it."""
        if not self.answered:
            self.exchange.pending = self.question()

    def confirm(self, proposal: object, wordings: Wordings = ()) -> None:
        """Returns only if the speaker has just said yes to an equal proposal. Otherwise asks."""
        if proposal not in self.confirmed:
            raise Unconfirmed(wordings, proposal)
        self.confirmed.remove(proposal)
        self.untold.append(self.node)

    def concerns(self, person_ids: Iterable[str] = (), event_ids: Iterable[str] = ()) -> None:
        """Notes whom the reply speaks of and which events it draws on, for erasure to follow.

        A value with a field named `person_id` is noted without this.
        """
        self.person_ids.update(filter(None, person_ids))
        self.source_event_ids.update(event_ids)

    def names(self, person_ids: Iterable[str]) -> None:
        """Notes whom the speaker's own words mention. Erasing any of them erases the whole turn."""
        self.named_ids.update(filter(None, person_ids))

    def keep_confidential(self) -> None:
        """Only a vouched speaker, or one known by face and voice, may come back to this turn."""
        self.exchange.confidential = True

    def record(self, **fields: Any) -> v1.Event:
        """An event to publish at commit, and to journal if the speaker has consented."""
        event = new_event(self.conversation_id, self.now, SOURCE, **fields)
        event.turn_id = self.turn.signal.id
        event.source_event_ids.append(event.turn_id)
        if self.person_id and self.person_id not in event.person_ids:
            event.person_ids.append(self.person_id)
        self.effects.append(event)
        return event

    def write(self, effect: Callable[[], object]) -> None:
        """Runs at commit, within the turn's transaction. It may raise Stale."""
        if not self.consented:
            raise Refusal("I can't save that, because you haven't agreed to be remembered.")
        self.effects.append(effect)

    def after_commit(self, effect: Callable[[], object]) -> None:
        """Runs once the turn counts, with or without consent: for changes in memory."""
        self.afterwards.append(effect)

    def run(self, node: Node) -> Any:
        """Runs a computation in the place of the current call."""
        if node.done:
            node = node.resolved  # or each "it" would lengthen the way to the value
        elif node.id:
            node = rebuild(node, {})
        self.node.result = node
        return self.evaluate(node)

    def evaluate(self, node: Node) -> Any:
        if node.done:
            return node.value
        function = self.library.functions[node.function]
        caller, staged = self.node, None
        try:
            args = {}
            for name, arg in node.args.items():
                self.evaluate(arg)
                args[function.parameters[name].python_name] = _given(arg, function.parameters[name])
            self.node, staged = node, (len(self.effects), len(self.afterwards))
            try:
                value = (
                    function.call(self, **args) if function.takes_context else function.call(**args)
                )
            except OverflowError:
                raise Question("That is too far out of range for me. Can you rephrase?") from None
        except Problem as problem:
            node.problem = problem.with_traceback(None)
            if staged and not node.result:  # a call that fails has no effects
                del self.effects[staged[0] :], self.afterwards[staged[1] :]
            raise
        finally:
            self.node = caller
        node.value, node.done = value, True
        if isinstance(person_id := getattr(value, "person_id", None), str):
            self.concerns([person_id])
        return value


def _given(arg: Node, parameter: Parameter) -> Any:
    """An argument's value, with the checks that had to wait until it was known."""
    value = arg.value
    if value is None:
        if parameter.takes_unknown:
            return None
        what = snake_case(arg.resolved.function.partition(".")[2]).replace("_", " ")
        raise Question(f"I don't know {f'the {what}' if what else 'that'}. Can you tell me?")
    if arg.type == DYNAMIC and not fits(arg.resolved.type, parameter.type, {}):
        raise Puzzled("I'm not sure what you're referring to. Which one do you mean?")
    if parameter.type == LONG and value != int(value):
        raise Question("That needs a whole number. Which one do you mean?")
    return (
        int(value)
        if parameter.type == LONG
        else float(value)
        if parameter.type == NUMBER
        else value
    )
