"""Components extend a conversation over the bus: they watch, annotate and propose replies."""

import asyncio
from collections.abc import AsyncIterator, Collection, Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

from tertulia.mesh import telemetry
from tertulia.mesh.registry import Registry
from tertulia.mesh.session import Session
from tertulia_client import v1
from tertulia_client.rpc import closing

GUESS = "guess"  # a turn that may not be over yet, published to ask for proposals
PICKED = "picked"  # the proposal that was spoken, once its turn is committed


class Component:
    """Each conversation gets an instance. Its methods share the event loop, and must not block."""

    topics: ClassVar[Collection[str]] = ()
    patience: ClassVar[float] = 0.25  # seconds that a turn waits for `reply`

    def __init__(self, name: str, session: Session) -> None:
        self.name = name
        self.session = session

    @classmethod
    def prepare(cls, registry: Registry) -> object:
        """Called on a thread when the gateway starts, to check settings and to load models."""
        return None

    async def handle(self, event: v1.Event) -> None:
        """Called with each event on `topics`, in order."""

    async def reply(self, turn: v1.Turn) -> v1.Proposal | None:
        """Bids for a turn. It is also called during pauses, so it must change nothing."""
        return None

    async def replies(self, turn: v1.Turn) -> AsyncIterator[v1.Proposal]:
        """Override this in place of `reply` to stream a reply in `unfinished` parts."""
        if proposal := await self.reply(turn):
            yield proposal

    async def picked(self, proposal: v1.Proposal) -> None:
        """Called when its proposal was the one spoken. This is the place to act."""

    def propose(self, proposal: v1.Proposal) -> None:
        """Speaks first. The proposal is dropped if a turn or a reply is under way."""
        self.session.publish(self.name, proposal=proposal)

    async def annotate(self, event: v1.Event, *mentions: v1.Mention) -> None:
        """Publishes mentions of the signal in `event`, and records them along with it."""
        annotated = self.session.publish(
            self.name,
            mentions=v1.Mentions(mentions=mentions),
            turn_id=event.turn_id,
            person_ids=event.person_ids,
            source_event_ids=[event.id],
        )
        recorder = self.session.registry.get(v1.RecordingService)
        await recorder.record(v1.RecordRequest(event=annotated))

    @classmethod
    def bids(cls) -> bool:
        return cls.reply is not Component.reply or cls.replies is not Component.replies


def say(text: str, outcome: v1.Outcome = v1.OUTCOME_DONE, **fields: Any) -> v1.Proposal:
    """A proposal. Keywords are its other fields, such as `achieved`."""
    return v1.Proposal(reply=v1.Reply(text=text, outcome=outcome), **fields)


class Runner:
    """Feeds one component, and keeps its failures to itself."""

    def __init__(self, component: Component, topics: Collection[str]) -> None:
        self._component = component
        self._topics = topics
        self._bidding: asyncio.Task[None] | None = None
        session = component.session
        self.events = session.subscribe(component.name, {*topics, GUESS, PICKED})
        session.spawn(self._run())

    def stop(self) -> None:
        """The component still handles what was published before."""
        self.events.end()

    async def _run(self) -> None:
        component = self._component
        async for event in self.events:
            if event.topic == GUESS and component.bids():
                if self._bidding:
                    self._bidding.cancel()
                self._bidding = component.session.spawn(self._bid(event))
            if event.topic == PICKED and event.proposal.reply.source == component.name:
                with self._guarded(event):
                    await component.picked(event.proposal)
            if event.topic in self._topics:
                with self._guarded(event):
                    await component.handle(event)

    async def _bid(self, guess: v1.Event) -> None:
        def publish(proposal: v1.Proposal) -> None:
            self._component.session.publish(
                self._component.name,
                proposal=proposal,
                turn_id=guess.turn_id,
                source_event_ids=[guess.id],
            )

        unfinished = True
        try:
            with self._guarded(guess):
                async with closing(self._component.replies(guess.turn)) as proposals:
                    async for proposal in proposals:
                        publish(proposal)
                        unfinished = proposal.unfinished
        finally:
            if unfinished:  # so that the turn does not wait for more
                publish(v1.Proposal())

    @contextmanager
    def _guarded(self, event: v1.Event) -> Iterator[None]:
        name = f"component {self._component.name}"
        try:
            with telemetry.span(name, telemetry.parent(event.traceparent)):
                yield
        except (Exception, SystemExit) as error:
            telemetry.log_failure(name, error)
