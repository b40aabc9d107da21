"""The agent's side of the conversation: gives each reply to the device, and records it."""

import asyncio
import time
from contextlib import suppress
from datetime import timedelta

from opentelemetry import trace

from tertulia.mesh import telemetry
from tertulia.mesh.events import new_id
from tertulia.mesh.session import Session
from tertulia.speech.hearing import EchoCanceller
from tertulia_client import v1
from tertulia_client.rpc import Fault
from tertulia_gateway.conversation.link import Link
from tertulia_gateway.conversation.mind import Decision
from tertulia_gateway.conversation.playback import Playback
from tertulia_gateway.conversation.speech import Speech

SLOWEST_CHARACTERS_A_SECOND = 6  # a device that never reports Played does not stay deaf


class Voice:
    def __init__(
        self, session: Session, link: Link, opening: v1.Open, echo: EchoCanceller | None
    ) -> None:
        self.aloud = opening.output not in (v1.OUTPUT_TEXT, v1.OUTPUT_DEVICE_SPEECH)
        self.playback: Playback | None = None
        self.last_reply = ""
        self.quiet_since = float("-inf")
        self.said_farewell = False
        self._session = session
        self._link = link
        self._opening = opening
        self._echo = echo
        self._delivery: asyncio.Task[None] | None = None
        self._streaming: asyncio.Task[None] | None = None
        self._device_speaks_until = 0.0

    @property
    def busy(self) -> bool:
        return self._delivery is not None and not self._delivery.done()

    @property
    def audible(self) -> bool:
        return self.playback is not None and self.playback.paced and not self.playback.done.is_set()

    @property
    def mutes_microphone(self) -> bool:
        half_duplex = self._opening.listening == v1.LISTENING_HALF_DUPLEX
        return (half_duplex and self.audible) or time.monotonic() < self._device_speaks_until

    def device_finished(self) -> None:
        self._device_speaks_until, self.quiet_since = 0.0, time.monotonic()

    def play(self, speech: Speech) -> Playback:
        """Starts on a reply whose turn need not be committed yet."""
        if self.playback is None or self.playback.speech is not speech:
            if self.playback:
                self.playback.cancel()
            paced = self._opening.output != v1.OUTPUT_UNPLAYED_SPEECH
            self.playback = Playback(self._session, self._link, speech, self._echo, paced)
        return self.playback

    async def make_way(self, *, abruptly: bool = False) -> None:
        """Ends the reply that is under way: one that can be heard is cut, and others finish."""
        if self._delivery and self.busy:
            if abruptly or self.audible:
                for work in (self._streaming, self.playback):
                    if work:
                        work.cancel()
            await self._delivery

    def deliver(self, decision: Decision, speech: Speech | None, ended_at: float) -> None:
        """Gives the reply to a committed turn. The current span, the turn's, ends with it."""
        playback = self.play(self._matching(speech, decision.reply)) if self.aloud else None
        self.last_reply = decision.reply.text
        self._streaming = self._session.spawn(self._stream(decision, playback))
        self._delivery = self._session.spawn(self._deliver(decision, playback, ended_at))
        self._delivery.add_done_callback(lambda _: self._link.wake.set())

    def _matching(self, speech: Speech | None, reply: v1.Reply) -> Speech:
        """The speech that was made on a guess, if the reply still starts as it did."""
        if speech and reply.text.startswith(speech.text):
            speech.add(reply.text.removeprefix(speech.text).strip())
            return speech
        if speech:
            speech.cancel()
        return Speech(self._session, reply)

    async def _stream(self, decision: Decision, playback: Playback | None) -> None:
        if decision.bid:
            async for text in decision.bid.rest():
                decision.reply.text = decision.exchange.reply = f"{decision.reply.text} {text}"
                if playback:
                    playback.speech.add(text)
        if playback:
            playback.speech.finish()

    async def _deliver(
        self, decision: Decision, playback: Playback | None, ended_at: float
    ) -> None:
        span = trace.get_current_span()
        assert self._streaming is not None
        await asyncio.wait([self._streaming])
        reply, started_at = decision.reply, time.monotonic()
        trace_id = trace.format_trace_id(span.get_span_context().trace_id)
        self._link.send(answer=v1.Answer(turn=decision.turn, reply=reply, trace_id=trace_id))
        if self._opening.output == v1.OUTPUT_DEVICE_SPEECH and reply.text:
            longest = 2 + len(reply.text) / SLOWEST_CHARACTERS_A_SECOND
            self._device_speaks_until = started_at + longest
        if playback:
            await playback.done.wait()
            started_at = playback.started_at or started_at
        self.quiet_since = time.monotonic()
        latency = started_at - ended_at
        if decision.turn is not None:
            telemetry.turn_latency.record(latency)
        span.set_attributes({"outcome": v1.Outcome.Name(reply.outcome), "latency": latency})
        await self._record(decision, playback, started_at, latency)
        if decision.bid and decision.bid.proposal.farewell:
            self.said_farewell = not (playback and playback.interrupted)
        span.end()

    async def _record(
        self, decision: Decision, playback: Playback | None, started_at: float, latency: float
    ) -> None:
        reply, turn, end = decision.reply, decision.turn or v1.Turn(), self._session.now()
        start = end - timedelta(seconds=time.monotonic() - started_at)
        text = playback.played_text if playback else reply.text
        utterance = v1.Utterance(
            signal=self._session.signal(new_id(), start, end, text=text),
            outcome=reply.outcome,
            source=reply.source,
            emotion=reply.emotion,
            ungrounded=reply.ungrounded,
            interrupted=bool(playback and playback.interrupted),
            latency_ms=latency * 1000,
        )
        turns = [each.signal.id for each in (turn, *decision.resumed.values())]
        event = self._session.publish(
            "gateway",
            id=utterance.signal.id,
            utterance=utterance,
            turn_id=turn.signal.id,
            person_ids=[turn.speaker.person_id] if turn.consent == v1.CONSENT_GIVEN else [],
            source_event_ids=[*filter(None, turns), *decision.plan.source_event_ids],
        )
        request = v1.RecordRequest(event=event, mentioned_person_ids=decision.plan.person_ids)
        with suppress(Fault):  # the turn itself is safe, and the recorder has logged why
            await self._session.registry.get(v1.RecordingService).record(request)
