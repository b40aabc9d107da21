"""The one task that owns a conversation. It alone decides when the agent speaks."""

import asyncio
import time
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

from grpc import StatusCode
from opentelemetry import trace

from tertulia.mesh import telemetry
from tertulia.mesh.agenda import Bid
from tertulia.mesh.session import Session
from tertulia.mesh.workers import workers
from tertulia.speech.hearing import Samples
from tertulia_client import v1
from tertulia_client.rpc import Fault, invalid
from tertulia_gateway.conversation import address
from tertulia_gateway.conversation.clips import Clips
from tertulia_gateway.conversation.link import Link
from tertulia_gateway.conversation.listener import Listener
from tertulia_gateway.conversation.mind import Decision, Mind
from tertulia_gateway.conversation.playback import Playback
from tertulia_gateway.conversation.presence import Presence
from tertulia_gateway.conversation.turn import Guess, OpenTurn
from tertulia_gateway.conversation.turn_taking import FRAME_MS, Cue
from tertulia_gateway.conversation.voice import Voice
from tertulia_gateway.settings import Limits

AWAKE_SECONDS = 10  # after a reply, in which no wake name is needed
TEXT_WAIT_MS = 480  # a reply in text cannot be taken back, so it waits longer than one in speech
FRAMES_AT_A_STRETCH = 16  # before other conversations get the event loop


class Actor:
    def __init__(self, session: Session, link: Link, opening: v1.Open) -> None:
        self._session = session
        self._link = link
        self._opening = opening
        self._limits = session.registry.config.section("limits", Limits)
        hears = opening.HasField("microphone")
        self._listener = Listener(session.registry, opening) if hears else None
        self._voice = Voice(session, link, opening, self._listener.echo if self._listener else None)
        self._presence = Presence(session, opening)
        self._mind = Mind(session, self._presence)
        self._clips = Clips(session)
        self._request = v1.ConverseRequest()  # the latest
        self._turns_in_request = 0
        self._used_traceparent = ""
        self._turn: OpenTurn | None = None
        self._early: Playback | None = None  # a reply that started before its turn's commit
        self._initiative: v1.Proposal | None = None
        self._settles: list[int] = []
        self._spoken_at = 0.0

    async def run(self) -> None:
        link = self._link
        try:
            self._session.spawn(self._take_initiatives())
            if self._opening.topics:
                self._session.spawn(self._forward_events())
            link.open(await self._mind.begin())
            self._session.publish("gateway", scenario=self._session.scenario)
            while not (link.failure or self._voice.said_farewell):
                if request := link.take():
                    await self._receive(request)
                    self._acknowledge()
                    if request.sequence % FRAMES_AT_A_STRETCH == 0:
                        await asyncio.sleep(0)
                    continue
                link.wake.clear()
                if link.finished:
                    await self._end_turn()
                await self._attend()
                if link.finished and not (self._voice.busy or link.backlog):
                    break
                if link.draining and not (self._turn or self._voice.busy):
                    raise Fault(StatusCode.UNAVAILABLE, "the gateway is stopping")
                if not self._voice.said_farewell:
                    await link.wake.wait()
        except Fault as fault:
            link.fail(fault)
        finally:
            await self._close()

    async def _close(self) -> None:
        self._drop_turn()
        await self._voice.make_way(abruptly=True)
        await self._session.close()
        await self._presence.close()
        with suppress(Fault):
            await self._mind.end(for_good=not self._link.suspended)

    async def _receive(self, request: v1.ConverseRequest) -> None:
        self._request, self._turns_in_request = request, 0
        match request.WhichOneof("kind"):
            case "audio":
                await self._hear(self._ear().microphone.frames(request.audio))
            case "text" | "program":
                await self._read(request)
            case "image":
                self._presence.see(request.image)
            case "talking":
                self._ear().button_down = request.talking
                if not request.talking:
                    await self._end_turn()
            case "played":
                self._voice.device_finished()
            case "settle":
                await self._end_turn()
                await self._presence.settle()
                await self._mind.agenda.settle()
                self._settles.append(request.sequence)
            case _:
                raise invalid("a request after the first holds audio, text or the like")

    def _ear(self) -> Listener:
        if self._listener is None:
            raise invalid("audio needs a microphone's format in the Open")
        return self._listener

    def _acknowledge(self) -> None:
        needed = self._listener.first_needed_sequence if self._listener and self._turn else None
        needed = min(self._settles, default=needed)  # a new gateway would have to answer it
        self._link.acknowledge(self._request.sequence if needed is None else needed - 1)

    async def _read(self, request: v1.ConverseRequest) -> None:
        typed, limits = request.HasField("text"), self._limits
        limit = limits.text_characters if typed else limits.program_characters
        if len(words := request.text or request.program) > limit:
            kind = "turn" if typed else "program"
            raise Fault(StatusCode.RESOURCE_EXHAUSTED, f"a {kind} has at most {limit} characters")
        if words.strip():
            await self._end_turn()
            await self._voice.make_way()
            turn = self._new_turn()
            self._guess(turn, turn.read(request, self._presence, self._mind))
            await self._conclude(turn, request.sequence)

    async def _hear(self, frames: list[Samples]) -> None:
        # Audio that is sent faster than it could be spoken is not late until it would have been.
        self._spoken_at = max(
            self._link.arrived_at, self._spoken_at + len(frames) * FRAME_MS / 1000
        )
        for start in range(0, len(frames), FRAMES_AT_A_STRETCH):
            if start:
                await asyncio.sleep(0)
            some, muted = frames[start : start + FRAMES_AT_A_STRETCH], self._voice.mutes_microphone
            for cue in self._ear().hear(some, self._request.sequence, muted):
                if cue is Cue.STARTED:
                    self._turn = self._new_turn()
                    if self._voice.playback and self._voice.audible:
                        self._voice.playback.pause()
                elif self._turn:
                    await self._follow(cue, self._turn)

    async def _follow(self, cue: Cue, turn: OpenTurn) -> None:
        match cue:
            case Cue.PROGRESSED if not workers.busy:
                turn.transcribe_so_far(self._ear().audio(), self._show)
            case Cue.PAUSED:
                self._guess_speech(turn)
            case Cue.RESUMED:
                self._take_back_early_reply()
                turn.abandon_guess()
            case Cue.ENDED:
                await self._end_turn()

    async def _attend(self) -> None:
        """Looks at all that may have changed by itself. It runs only when no input is waiting."""
        if self._turn and self._turn.guess and self._turn.guess.done():
            await self._weigh(self._turn, self._turn.guess.result())
        if self._voice.busy:
            self._initiative = None
            return
        if self._initiative and not self._turn:
            await self._speak_first(self._initiative)
        else:
            for sequence in self._settles if not self._voice.said_farewell else ():
                self._link.send(settled=v1.Settled(sequence=sequence))
            self._settles.clear()
        self._initiative = None

    async def _weigh(self, turn: OpenTurn, guess: Guess | Fault | None) -> None:
        """Decides whether the pause has lasted long enough for this guess."""
        taking = self._ear().turn_taking
        prompted = self._voice.last_reply.endswith("?") or self._voice.audible
        taking.judge(guess.completeness if isinstance(guess, Guess) else 1, prompted=prompted)
        if self._early:
            # A microphone that has stopped cannot end the turn, but the clock can.
            overdue = time.monotonic() - turn.ended_at > 1.5 * taking.timing.end / 1000
            if overdue or (self._early.paced and self._early.done.is_set()):
                await self._end_turn()
        elif not taking.may_answer:
            return
        elif not isinstance(guess, Guess):
            if guess or self._voice.audible:
                await self._end_turn()
        elif guess.speech:
            await self._voice.make_way()
            with turn.traced():
                self._early = self._voice.play(guess.speech)
            asyncio.get_running_loop().call_later(
                1.5 * taking.timing.end / 1000, self._link.wake.set
            )
        elif taking.silence_ms >= TEXT_WAIT_MS:
            await self._end_turn()

    def _new_turn(self) -> OpenTurn:
        sent = self._request.traceparent
        traceparent = "" if sent == self._used_traceparent else sent
        self._turns_in_request += 1
        return OpenTurn(self._session, self._request, self._turns_in_request, traceparent)

    def _guess_speech(self, turn: OpenTurn) -> None:
        turn.ended_at = time.monotonic() - self._ear().turn_taking.silence_ms / 1000
        lag = time.monotonic() - max(self._spoken_at, self._link.arrived_at)
        if lag > self._limits.lag_seconds and self._link.backlog:
            self._guess(turn, turn.skip())  # or the lag would only grow
        else:
            self._guess(turn, self._hear_out(turn, self._ear().audio()))

    async def _hear_out(self, turn: OpenTurn, audio: v1.Audio) -> Guess | None:
        guess = await turn.hear(audio, self._presence, self._mind, self._meant, self._show)
        heard = guess.decision.turn if guess else None
        return None if heard and self._voice.audible and address.is_aside(heard) else guess

    def _guess(self, turn: OpenTurn, work: Coroutine[Any, Any, Guess | None]) -> None:
        turn.start_guess(work, aloud=self._voice.aloud)
        assert turn.guess is not None
        turn.guess.add_done_callback(lambda _: self._link.wake.set())

    def _show(self, words: str) -> None:
        if self._meant(words):
            self._link.send(partial=words)

    def _meant(self, words: str) -> str:
        voice, name = self._voice, self._opening.wake_name
        if voice.audible and address.is_backchannel(words, voice.last_reply):
            return ""
        if not voice.last_reply.endswith("?") and address.is_murmur(words):
            return ""
        if name and (request := address.without_wake_name(words, name)) is not None:
            return request
        awake = voice.audible or time.monotonic() - voice.quiet_since < AWAKE_SECONDS
        return words if (awake or not name) and self._presence.addressed() else ""

    async def _end_turn(self) -> None:
        if turn := self._turn:
            if turn.guess is None:
                self._guess_speech(turn)
            # If it all lies in one request, the rest of that may hold another turn.
            last = self._ear().last_spoken_sequence
            await self._conclude(turn, last if last > turn.first_sequence else last - 1)

    async def _conclude(self, turn: OpenTurn, sequence: int) -> None:
        assert turn.guess is not None
        guess = await turn.guess
        if isinstance(guess, Fault):
            raise guess
        if guess is None:
            self._drop_turn()
            if self._voice.playback:
                self._voice.playback.resume()
            return
        if guess.dropped:
            telemetry.queue_drops.add(1, {"queue": "turns"})
        await self._voice.make_way()
        with turn.traced():
            decision = await self._mind.commit(guess.decision, sequence)
            await self._clips.record(decision, turn.audio)
            self._forget_turn()
            self._link.acknowledge(sequence)
            self._voice.deliver(decision, guess.speech, turn.ended_at)
        self._used_traceparent = turn.traceparent or self._used_traceparent

    def _take_back_early_reply(self) -> None:
        if self._early:
            self._early.cancel()
            self._early = None

    def _drop_turn(self) -> None:
        if self._turn:
            self._take_back_early_reply()
            self._turn.abandon_guess()
            self._turn.span.end()
            self._forget_turn()

    def _forget_turn(self) -> None:
        if self._turn:
            self._ear().end_turn()
        self._turn = self._early = None

    async def _speak_first(self, proposal: v1.Proposal) -> None:
        proposal.unfinished = False
        decision = Decision(None, proposal.reply, bid=Bid(proposal, asyncio.Queue(), 0))
        with trace.use_span(telemetry.tracer.start_span("initiative", telemetry.parent(""))):
            self._voice.deliver(await self._mind.commit(decision, 0), None, time.monotonic())

    async def _take_initiatives(self) -> None:
        async for proposal in self._mind.agenda.initiatives():
            if not proposal.reply.text and not proposal.farewell:
                self._mind.agenda.pick(proposal, "")  # a goal that was met in silence
            elif not self._initiative or proposal.priority > self._initiative.priority:
                self._initiative = proposal
                self._link.wake.set()

    async def _forward_events(self) -> None:
        async for event in self._session.subscribe("device", set(self._opening.topics)):
            self._link.send(event=event)
