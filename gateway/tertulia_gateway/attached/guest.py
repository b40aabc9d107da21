"""An attached component, and the Component that stands for it in each conversation."""

import asyncio
import re
from collections.abc import AsyncIterator
from typing import ClassVar

from tertulia.mesh import telemetry
from tertulia.mesh.agenda import Installed, Intention
from tertulia.mesh.components import Component
from tertulia.mesh.events import new_event
from tertulia.mesh.session import Session
from tertulia_client import v1
from tertulia_client.rpc import Fault, closing, invalid
from tertulia_gateway.attached.mailbox import Mailbox

NAME = r"[A-Za-z0-9_-]{1,64}"
ENDED = "ended"
MAX_PRIORITY = 79  # greeting, consent, erasure and goodbye stay above it
MAX_PATIENCE_MS = 5000
MAX_LISTED = 64  # topics, intentions or functions
MAX_EXAMPLES = 256
MAX_ANNOTATABLE = 1024


class Guest:
    def __init__(self, name: str, owner: str) -> None:
        self.name, self.owner = name, owner
        self.mailbox = Mailbox(name)
        self.declaration = v1.Declaration()  # without its position
        self.call: object | None = None
        self.giving_up: asyncio.TimerHandle | None = None
        self.stand_ins: dict[str, StandIn] = {}  # by conversation
        self._annotatable: dict[str, tuple[StandIn, v1.Event]] = {}

    @property
    def patience(self) -> float:
        return self.declaration.patience_ms / 1000 or Component.patience

    def installation(self) -> tuple[Installed, dict[str, Intention]]:
        declared = self.declaration
        priority = declared.priority or Intention().priority
        kind = type("StandIn", (Bidder if declared.bids else StandIn,), {"guest": self})
        installed = Installed(kind, frozenset(declared.topics), self.patience, priority)
        return installed, dict.fromkeys(declared.intentions, Intention(priority=priority))

    def forward(self, stand_in: StandIn, event: v1.Event) -> None:
        lineage = v1.Event(id=event.id, turn_id=event.turn_id, person_ids=event.person_ids)
        self._annotatable[event.id] = stand_in, lineage
        if len(self._annotatable) > MAX_ANNOTATABLE:
            del self._annotatable[next(iter(self._annotatable))]
        self.mailbox.deliver(event=event)

    async def evaluate(self, call: v1.FunctionCall) -> v1.FunctionResult:
        with telemetry.span(f"component {self.name}"):
            asked = self.mailbox.ask(self.patience, conversation_id=call.conversation_id, call=call)
            async with closing(asked) as answers:
                answer = await anext(answers, v1.QuestionAnswer())
        failure = v1.FunctionResult(outcome=v1.OUTCOME_ERROR)
        return answer.result if answer.HasField("result") else failure

    async def receive(self, request: v1.AttachRequest) -> None:
        match request.WhichOneof("kind"):
            case "acknowledged_sequence":
                self.mailbox.acknowledge(request.acknowledged_sequence)
            case "answer":
                self.mailbox.answered(request.answer)
            case "annotate":
                with telemetry.span("annotate", telemetry.parent(request.traceparent)):
                    await self._annotate(request.annotate)
            case "initiative":
                if stand_in := self.stand_ins.get(request.initiative.conversation_id):
                    stand_in.propose(self.allowed(request.initiative.proposal))
            case "publication":
                with telemetry.span("publish", telemetry.parent(request.traceparent)):
                    self._publish(request.publication)
            case _:
                raise invalid("a request after the first is an acknowledgement or the like")

    def allowed(self, proposal: v1.Proposal) -> v1.Proposal:
        """It cannot answer for a person, or end an intention that is not its own."""
        return v1.Proposal(
            reply=proposal.reply if proposal.HasField("reply") else None,
            priority=min(proposal.priority, MAX_PRIORITY),
            achieved=[name for name in proposal.achieved if name in self.declaration.intentions],
            farewell=proposal.farewell,
            unfinished=proposal.unfinished,
            person_ids=proposal.person_ids,
            source_event_ids=proposal.source_event_ids,
        )

    async def _annotate(self, request: v1.Annotate) -> None:
        if request.event_id in self._annotatable:
            stand_in, event = self._annotatable[request.event_id]
            try:
                await stand_in.annotate(event, *request.mentions)
            except Fault as fault:  # the store's, and no reason to end the stream
                telemetry.log_failure(f"an annotation by {self.name}", fault)

    def _publish(self, publication: v1.Publication) -> None:
        if not re.fullmatch(rf"{self.name}\.{NAME}", publication.topic):
            raise invalid(f"this component publishes on topics such as {self.name}.news")
        if stand_in := self.stand_ins.get(publication.conversation_id):
            stand_in.session.publish(self.name, topic=publication.topic, other=publication.payload)


class StandIn(Component):
    guest: ClassVar[Guest]

    def __init__(self, name: str, session: Session) -> None:
        super().__init__(name, session)
        self.guest.stand_ins[session.id] = self
        session.on_close(self._ended)

    async def handle(self, event: v1.Event) -> None:
        self.guest.forward(self, event)

    async def picked(self, proposal: v1.Proposal) -> None:
        self.guest.mailbox.deliver(picked=self._event(topic="picked", proposal=proposal))

    def _ended(self) -> None:
        if self.guest.stand_ins.get(self.session.id) is self:
            del self.guest.stand_ins[self.session.id]
            if ENDED in self.guest.declaration.topics:
                self.guest.mailbox.deliver(event=self._event(topic=ENDED))

    def _event(self, **fields: object) -> v1.Event:
        return new_event(self.session.id, self.session.now(), "gateway", **fields)


class Bidder(StandIn):
    async def replies(self, turn: v1.Turn) -> AsyncIterator[v1.Proposal]:
        guest = self.guest
        asked = guest.mailbox.ask(guest.patience, conversation_id=self.session.id, turn=turn)
        async with closing(asked) as answers:
            async for answer in answers:
                yield guest.allowed(answer.proposal)


def check(declaration: v1.Declaration) -> None:
    """What is wrong with a declaration on any site. Its functions are checked with the library."""
    for name in (declaration.name, *declaration.intentions):
        if not re.fullmatch(NAME, name):
            raise invalid(f"{name[:80]!r} is not a name of 1 to 64 letters, digits, - and _")
    if declaration.priority > MAX_PRIORITY:
        raise invalid(f"a component's priority is at most {MAX_PRIORITY}")
    if declaration.patience_ms > MAX_PATIENCE_MS:
        raise invalid(f"a turn waits at most {MAX_PATIENCE_MS} ms for a component")
    lists = declaration.topics, declaration.intentions, declaration.functions
    if max(map(len, lists)) > MAX_LISTED:
        raise invalid(f"a component has at most {MAX_LISTED} topics, intentions and functions")
    if sum(len(function.examples) for function in declaration.functions) > MAX_EXAMPLES:
        raise invalid(f"a component has at most {MAX_EXAMPLES} examples")
