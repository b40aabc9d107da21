"""Records the audio of committed turns."""

from contextlib import suppress

from tertulia.mesh.session import Session
from tertulia_client import v1
from tertulia_client.rpc import Fault
from tertulia_gateway.conversation.listener import as_wav
from tertulia_gateway.conversation.mind import Decision

MAX_HELD = 8


class Clips:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._held: dict[str, v1.Audio] = {}  # of turns that may yet be run, after consent

    async def record(self, decision: Decision, audio: v1.Audio | None) -> None:
        turn = decision.turn
        if turn is None or decision.failed:
            return
        for old_id, resumed in decision.resumed.items():
            if held := self._held.pop(old_id, None):
                await self._record(resumed, held)
        if audio:
            await self._record(turn, audio)
            if not turn.consent:
                self._held[turn.signal.id] = audio
                if len(self._held) > MAX_HELD:
                    del self._held[next(iter(self._held))]

    async def _record(self, turn: v1.Turn, audio: v1.Audio) -> None:
        extent = v1.AudioExtent(samples=len(audio.pcm) // 2, sample_rate=audio.sample_rate)
        event = self._session.publish(
            "gateway",
            id=turn.audio_signal_id,
            topic="audio",
            signal=v1.Signal(id=turn.audio_signal_id, time=turn.signal.time, audio=extent),
            turn_id=turn.signal.id,
            person_ids=[turn.speaker.person_id] if turn.consent == v1.CONSENT_GIVEN else [],
            source_event_ids=[turn.signal.id],  # so that it is erased along with its words
        )
        recorder = self._session.registry.get(v1.RecordingService)
        with suppress(Fault):  # the turn itself is safe, and the recorder has logged why
            await recorder.record(v1.RecordRequest(event=event, media=as_wav(audio)))
