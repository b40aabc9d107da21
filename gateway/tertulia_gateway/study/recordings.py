"""A recorded conversation, read back from the recorder."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property

from grpc import StatusCode

from tertulia.knowledge.index import CONFIDENCE
from tertulia_client import v1
from tertulia_client.rpc import Fault, invalid


@dataclass
class RecordedTurn:
    turn: v1.Turn
    utterance: v1.Utterance = field(default_factory=v1.Utterance)
    claims: list[v1.Claim] = field(default_factory=list)
    held: bool = False  # until consent was given; its reply is the end of the one to that answer
    released_others: bool = False  # this is that answer


@dataclass
class Recording:
    recorder: v1.RecordingService
    events: list[v1.Event]

    @classmethod
    async def read(cls, recorder: v1.RecordingService, conversation_id: str) -> Recording:
        if not conversation_id:  # which the recorder takes to mean all of them
            raise invalid("a scenario's id is not empty")
        stream = recorder.read_events(v1.ReadEventsRequest(conversation_id=conversation_id))
        events = [event async for page in stream for event in page.events]
        if not any(event.HasField("scenario") for event in events):
            raise Fault(StatusCode.NOT_FOUND, f"there is no scenario {conversation_id}")
        return cls(recorder, events)

    @cached_property
    def scenario(self) -> v1.Scenario:
        return [event.scenario for event in self.events if event.HasField("scenario")][-1]

    async def media(self, signal_id: str) -> bytes:
        return await read_media(self.recorder, signal_id)

    def turns(self) -> dict[str, RecordedTurn]:
        turns = {e.id: RecordedTurn(e.turn) for e in self.events if e.HasField("turn")}
        for event in self.events:
            if (own := turns.get(event.turn_id)) is None:
                continue
            if event.assertion.claim.predicate:
                own.claims.append(event.assertion.claim)
            if event.HasField("utterance"):
                own.utterance = event.utterance
                for source in map(turns.get, event.source_event_ids):
                    if source and not source.utterance.HasField("signal"):
                        source.utterance, source.held, own.released_others = (
                            event.utterance,
                            True,
                            True,
                        )
        return turns

    def for_research(self, agreed: set[str], secret_turns: set[str]) -> Recording:
        """Without what concerns anyone else, was said in confidence, or was made from those."""
        made_from = defaultdict(list)
        for event in self.events:
            for source in event.source_event_ids:
                made_from[source].append(event.id)
        barred = {e.id for e in self.events if not agreed.issuperset(e.person_ids)} | secret_turns
        waiting = list(barred)
        while waiting:
            found = set(made_from[waiting.pop()]) - barred
            barred |= found
            waiting += found
        return Recording(self.recorder, [e for e in self.events if e.id not in barred])

    def secret_turns(self) -> set[str]:
        secret = {event.turn_id for event in self.events if event.assertion.confidential}
        for event in self.events:
            if event.topic == CONFIDENCE and event.other.Unpack(confidence := v1.Confidence()):
                secret.update(confidence.turn_ids)
        return secret


async def read_media(recorder: v1.RecordingService, signal_id: str) -> bytes:
    """Empty if it has expired, or was imported without its file."""
    parts = recorder.read_media(v1.ReadMediaRequest(signal_id=signal_id))
    try:
        return b"".join([part.data async for part in parts])
    except Fault as fault:
        if fault.code is not StatusCode.NOT_FOUND:
            raise
        return b""
