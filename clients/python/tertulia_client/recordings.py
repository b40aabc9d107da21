"""Plays a recording into a conversation as a microphone would, and times the reply."""

import asyncio
import time
from dataclasses import dataclass, field

from tertulia_client import v1
from tertulia_client.conversation import Conversation

MICROPHONE = v1.AudioFormat(sample_rate=16_000, channels=1)
BYTES_A_SECOND = 2 * MICROPHONE.sample_rate
BLOCK_BYTES = 1024  # 32 ms
NO_TURN_SECONDS = 3


@dataclass
class Heard:
    """What came back for one recording."""

    answers: list[v1.Answer] = field(default_factory=list)
    speech: list[v1.Audio] = field(default_factory=list)  # of the last reply
    latency_ms: float | None = None  # from the end of speech to the first audio of that reply
    cut_in: bool = False  # whether any reply audio came before the end of speech


async def play(conversation: Conversation, pcm: bytes, speech_end: float | None = None) -> Heard:
    """Streams MICROPHONE audio in real time, and then silence until the reply has come.

    `speech_end` is in seconds from the start, and by default the last sample.
    """
    heard = Heard()
    start = time.perf_counter()
    end = start + (len(pcm) / BYTES_A_SECOND if speech_end is None else speech_end)
    answered = asyncio.Event()
    settle = 0

    async def speak() -> None:
        nonlocal settle
        for offset in range(0, len(pcm) + NO_TURN_SECONDS * BYTES_A_SECOND, BLOCK_BYTES):
            if offset >= len(pcm) and answered.is_set():
                break
            # A microphone has a block only once its last sample has been spoken.
            captured = start + (offset + BLOCK_BYTES) / BYTES_A_SECOND
            await asyncio.sleep(captured - time.perf_counter())
            block = pcm[offset : offset + BLOCK_BYTES]
            await conversation.send(audio=block.ljust(BLOCK_BYTES, b"\0"))
        settle = await conversation.send(settle=v1.Settle())

    speaking = asyncio.create_task(speak())
    try:
        new_reply = True
        async for response in conversation:
            now = time.perf_counter()
            if response.HasField("speech"):
                if new_reply:
                    heard.speech, heard.latency_ms = [], (now - end) * 1000
                heard.speech.append(response.speech)
                heard.cut_in |= now < end
                new_reply = False
            elif response.playback in (v1.PLAYBACK_FINISH, v1.PLAYBACK_CANCEL):
                new_reply = True
            elif response.HasField("answer"):
                heard.answers.append(response.answer)
                if now >= end and response.answer.HasField("turn"):
                    answered.set()
            elif settle and response.settled.sequence == settle:
                break
    finally:
        speaking.cancel()
        await asyncio.gather(speaking, return_exceptions=True)
    return heard
