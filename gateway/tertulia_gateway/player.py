"""Plays the steps of a script as an edge client."""

import time
from contextlib import AsyncExitStack
from datetime import timedelta
from typing import Any
from zoneinfo import ZoneInfo

from tertulia_client import recordings, v1
from tertulia_client.conversation import Conversation
from tertulia_client.rpc import Remote
from tertulia_gateway.media_files import read_audio, read_image
from tertulia_gateway.rows import step_row
from tertulia_gateway.script import Start, Step
from tertulia_gateway.settings import SiteSettings


class Player:
    def __init__(self, remote: Remote, *, spoken: bool, consent_given: bool) -> None:
        self.conversation: Conversation | None = None
        self.speech: list[v1.Audio] = []  # of the last spoken reply
        self._remote = remote
        self._options: dict[str, Any] = {"output": v1.OUTPUT_TEXT, "consent_given": consent_given}
        if spoken:
            self._options |= {
                "microphone": recordings.MICROPHONE,
                "output": v1.OUTPUT_UNPLAYED_SPEECH,
            }
        self._start, self._started = Start(), time.monotonic()
        self._open = AsyncExitStack()

    async def __aenter__(self) -> Player:
        return self

    async def __aexit__(self, *error: Any) -> None:
        await self._open.__aexit__(*error)

    async def play(self, step: Step) -> dict[str, Any]:
        if step.start:
            self._start, self._started = step.start, time.monotonic()
        if step.start or self.conversation is None or self.conversation.over:
            self.conversation = await self._converse()
        conversation = self.conversation
        conversation.speaker = step.speaker or ""
        answers = []
        if step.image:
            await conversation.send(image=read_image(step.image))
            answers = [r.answer async for r in conversation.settling() if r.HasField("answer")]
        if step.audio:
            heard = await recordings.play(conversation, read_audio(step.audio).pcm, step.speech_end)
            self.speech = heard.speech
            return step_row(answers + heard.answers, heard.latency_ms, heard.cut_in)
        if not (step.program or step.text):
            return step_row(answers)
        sent, latency_ms = time.perf_counter(), None
        await conversation.send(
            **({"program": step.program} if step.program else {"text": step.text})
        )
        async for response in conversation.settling():
            if response.HasField("answer"):
                answers.append(response.answer)
                latency_ms = (time.perf_counter() - sent) * 1000
        return step_row(answers, latency_ms)

    async def _converse(self) -> Conversation:
        await self._open.aclose()
        start, options = self._start, dict(self._options)
        if start.time:
            zone = start.time.tzinfo or ZoneInfo(start.zone or SiteSettings().zone)
            elapsed = timedelta(seconds=time.monotonic() - self._started)
            options["time"] = start.time.replace(tzinfo=zone) + elapsed
        conversation = Conversation(self._remote, zone=start.zone, place=start.place, **options)
        return await self._open.enter_async_context(conversation)
