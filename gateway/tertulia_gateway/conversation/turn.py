"""One turn, from its first word until it is committed: its trace, and its latest guess."""

import asyncio
import time
import uuid
from collections.abc import Callable, Coroutine, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from opentelemetry import trace

from tertulia.mesh import telemetry
from tertulia.mesh.session import Session
from tertulia_client import v1
from tertulia_client.rpc import Fault
from tertulia_gateway.conversation.mind import Decision, Mind, apology
from tertulia_gateway.conversation.presence import Presence
from tertulia_gateway.conversation.speech import Speech
from tertulia_gateway.conversation.turn_taking import given_parse


@dataclass
class Guess:
    decision: Decision
    speech: Speech | None = None
    completeness: float = 1
    dropped: bool = False  # the speech had waited too long to be recognised


class OpenTurn:
    def __init__(
        self, session: Session, request: v1.ConverseRequest, index: int, traceparent: str
    ) -> None:
        # The same request gives the same id, so a turn that is sent again is committed once.
        self.id = str(uuid.uuid5(uuid.NAMESPACE_OID, f"{session.id}/{request.sequence}/{index}"))
        self.traceparent = traceparent
        self.first_sequence = request.sequence
        self.ended_at = time.monotonic()  # when the person last spoke
        self.audio: v1.Audio | None = None
        self.guess: asyncio.Task[Guess | Fault | None] | None = None
        self.span = telemetry.tracer.start_span(
            "turn", telemetry.parent(traceparent), attributes={"conversation.id": session.id}
        )
        self._session = session
        self._vouched = request.speaker
        self._draft = ""
        self._speech: Speech | None = None
        self._partial: asyncio.Task[None] | None = None
        self._recognition = session.registry.get(v1.RecognitionService)
        self._names: Sequence[str] = ()
        if not (request.text or request.program):
            self._spawn(self._expect_names())

    def traced(self) -> AbstractContextManager[trace.Span]:
        return trace.use_span(self.span, record_exception=False, set_status_on_exception=False)

    def transcribe_so_far(self, audio: v1.Audio, show: Callable[[str], None]) -> None:
        async def transcribe() -> None:
            request = v1.RecognizeRequest(
                audio=audio, draft=self._draft, partial=True, names=self._names
            )
            with suppress(Fault):
                self._drafted((await self._recognition.recognize(request)).text, show)

        if self._partial is None or self._partial.done():
            self._partial = self._spawn(transcribe())

    def start_guess(self, work: Coroutine[Any, Any, Guess | None], aloud: bool) -> None:
        """The guess is done when the start of its reply is ready to play."""

        async def guess() -> Guess | Fault | None:
            try:
                with telemetry.span("guess"):
                    if (guessed := await work) and aloud:
                        guessed.speech = self._speech = Speech(
                            self._session, guessed.decision.reply
                        )
                        with telemetry.span("first audio"):
                            await guessed.speech.ready()
                    return guessed
            except Fault as fault:
                return fault

        self.abandon_guess()
        self.guess = self._spawn(guess())
        self.guess.add_done_callback(lambda _: work.close())  # in case it never started

    def abandon_guess(self) -> None:
        for work in (self.guess, self._partial, self._speech):
            if work:
                work.cancel()
        self.guess = self._speech = None

    async def hear(
        self,
        audio: v1.Audio,
        presence: Presence,
        mind: Mind,
        meant: Callable[[str], str],
        show: Callable[[str], None],
    ) -> Guess | None:
        """None if the audio is no turn. `meant` gives the words that are for the agent."""
        self.audio = audio
        speaker = asyncio.ensure_future(presence.speaker(self._vouched, audio))
        try:
            try:
                request = v1.RecognizeRequest(audio=audio, draft=self._draft, names=self._names)
                heard = await self._recognition.recognize(request)
            except Fault:
                return Guess(apology(self._turn("", 0), "Sorry, I can't hear at the moment."))
            self._drafted(heard.text, show)
            if not (text := meant(heard.text)):
                return None
            turn = self._turn(text, len(audio.pcm) / 2 / audio.sample_rate)
            turn.audio_signal_id = str(uuid.uuid5(uuid.NAMESPACE_OID, f"{self.id}/audio"))
            identity, turn.consent = await speaker
        finally:
            speaker.cancel()
            speaker.add_done_callback(lambda done: done.cancelled() or done.exception())
        turn.speaker.CopyFrom(identity)
        decision = await mind.decide(turn)
        return Guess(decision, completeness=given_parse(heard.completeness, turn))

    async def skip(self) -> Guess:
        sorry = apology(self._turn("", 0), "Sorry, I fell behind and missed that.")
        return Guess(sorry, dropped=True)

    async def read(self, request: v1.ConverseRequest, presence: Presence, mind: Mind) -> Guess:
        turn = self._turn(request.text.strip(), 0)
        turn.program = request.program
        identity, turn.consent = await presence.speaker(self._vouched, None)
        turn.speaker.CopyFrom(identity)
        return Guess(await mind.decide(turn))

    async def _expect_names(self) -> None:
        """Recognition never waits for them: they come while the first word is being spoken."""
        with suppress(Fault):
            knowledge = self._session.registry.get(v1.KnowledgeService)
            self._names = (await knowledge.expect_names(v1.ExpectNamesRequest())).names

    def _turn(self, text: str, seconds: float) -> v1.Turn:
        end = self._session.now() - timedelta(seconds=time.monotonic() - self.ended_at)
        start = end - timedelta(seconds=seconds)
        return v1.Turn(signal=self._session.signal(self.id, start, end, text=text))

    def _drafted(self, text: str, show: Callable[[str], None]) -> None:
        if text and text != self._draft:
            self._draft = text
            show(text)

    def _spawn[T](self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        with self.traced():
            return self._session.spawn(work)
