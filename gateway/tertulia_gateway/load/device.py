"""A simulated device, which keeps to its plan whether or not the replies keep up."""

import asyncio
import time
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count, cycle
from typing import Any

import numpy as np

from tertulia_client import v1
from tertulia_client.bundling import Bundler
from tertulia_client.conversation import Conversation
from tertulia_client.recordings import BLOCK_BYTES, BYTES_A_SECOND, MICROPHONE
from tertulia_client.rpc import Fault, Remote
from tertulia_gateway.load.plan import Turn

BLOCK_SECONDS = BLOCK_BYTES / BYTES_A_SECOND
LEAD_SECONDS = 1  # a conversation opens this long before its first turn
PATIENCE_SECONDS = 20  # for the last reply
# A real microphone is never silent, and the gateway would skip digital silence.
HISS = np.random.default_rng(0).normal(0, 10, 64 * BLOCK_BYTES // 2).astype("<i2").tobytes()


@dataclass(frozen=True)
class Rig:
    """What all the devices of a test share."""

    zero: float  # on the clock of time.monotonic
    seconds: float
    spoken: bool
    frames: Sequence[v1.Image] = ()
    frames_a_second: float = 1

    @property
    def options(self) -> dict[str, Any]:
        spoken = {"microphone": MICROPHONE, "output": v1.OUTPUT_SPEECH, "check_speakers": True}
        return spoken if self.spoken else {"output": v1.OUTPUT_TEXT}

    def now(self) -> float:
        return time.monotonic() - self.zero

    async def until(self, moment: float) -> None:
        await asyncio.sleep(moment - self.now())


class Device:
    def __init__(self, rig: Rig, remote: Remote, turns: list[Turn]) -> None:
        self._rig = rig
        self._remote = remote
        self._turns = turns
        self._coming = deque(turns)

    async def run(self) -> None:
        try:
            while self._coming:  # a clip may say goodbye, and the next then opens a new one
                await self._rig.until(self._coming[0].start - LEAD_SECONDS)
                await self._converse()
        except (Fault, TimeoutError) as error:
            for turn in self._turns:
                if not turn.trace_id:
                    turn.failure = str(error) or turn.failure

    async def _converse(self) -> None:
        rig, last = self._rig, self._turns[-1]
        self._sent: list[Turn] = []
        self._waiting: Turn | None = None  # has its answer, but none of its speech yet
        self._speech_began: float | None = None  # of a reply whose answer has yet to come
        self._playing = False
        self._all_answered = False
        speaker = f"Load test {last.conversation + 1}"
        conversation = Conversation(self._remote, speaker, consent_given=True, **rig.options)
        limit = max(rig.seconds, last.end) + PATIENCE_SECONDS - rig.now()
        async with asyncio.timeout(limit), conversation:
            senders = [self._speak(conversation), self._film(conversation)]
            tasks = [asyncio.create_task(sender) for sender in senders]
            try:
                async for response in conversation:
                    self._hear(response)
            finally:
                for task in tasks:
                    task.cancel()
                await asyncio.gather(*tasks, return_exceptions=True)

    async def _speak(self, conversation: Conversation) -> None:
        """Sends the turns, and between them the sound of the room."""
        rig, bundler, captured = self._rig, Bundler(MICROPHONE), self._rig.now()
        clip, room = memoryview(b""), cycle(range(0, len(HISS), BLOCK_BYTES))
        while self._coming or clip or captured < rig.seconds or not self._all_answered:
            if not clip and self._coming and self._coming[0].start <= captured:
                turn = self._coming.popleft()
                turn.start, clip = captured, memoryview(turn.remark.pcm)
                turn.sequence = conversation.sequence + 1
                self._sent.append(turn)
                if turn.remark.text:
                    await conversation.send(text=turn.remark.text)
            captured += BLOCK_SECONDS  # a microphone has a block once its last sample is spoken
            if rig.spoken:
                at, block, clip = next(room), bytes(clip[:BLOCK_BYTES]), clip[BLOCK_BYTES:]
                if audio := bundler.add(
                    block + HISS[at + len(block) : at + BLOCK_BYTES], self._playing
                ):
                    await rig.until(captured)
                    await conversation.send(audio=audio)
            else:
                await rig.until(captured)
        await conversation.finish()

    async def _film(self, conversation: Conversation) -> None:
        rig, start = self._rig, self._rig.now()
        for number, frame in zip(count(), cycle(rig.frames)):
            await rig.until(start + number / rig.frames_a_second)
            await conversation.send(image=frame)

    def _hear(self, response: v1.ConverseResponse) -> None:
        """Speech may come before its answer, and may be taken back if the person goes on."""
        now = self._rig.now()
        if response.HasField("speech") and not self._playing:
            self._playing, self._speech_began = True, now
        elif response.playback in (v1.PLAYBACK_FINISH, v1.PLAYBACK_CANCEL):
            self._playing = False
            if response.playback == v1.PLAYBACK_CANCEL:
                self._speech_began = None
        elif response.HasField("answer"):
            self._waiting = self._answered(response)
            if self._waiting is None:
                self._speech_began = None
            elif not self._rig.spoken:
                self._speech_began = now
        if (turn := self._waiting) and self._speech_began is not None:
            turn.replied, self._waiting, self._speech_began = self._speech_began, None, None
            turn.failure = "" if turn.failure == "no speech" else turn.failure
            if turn is self._turns[-1] and now >= turn.end:
                self._all_answered = True

    def _answered(self, response: v1.ConverseResponse) -> Turn | None:
        """The acknowledgement tells which turn an answer belongs to, however late it comes."""
        answer = response.answer
        heard = [turn for turn in self._sent if turn.sequence <= response.acknowledged_sequence]
        if not heard or not answer.HasField("turn"):
            return None
        turn = heard[-1]
        turn.trace_id = answer.trace_id
        failed = answer.reply.outcome == v1.OUTCOME_ERROR
        turn.failure = answer.reply.text if failed else "no speech"
        return turn
