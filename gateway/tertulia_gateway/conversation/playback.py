"""Sends a reply's speech at the pace at which it is played, and knows how far that has got."""

import asyncio
import time

import numpy as np

from tertulia.mesh.session import Session
from tertulia.speech.hearing import EchoCanceller
from tertulia_client import v1
from tertulia_gateway.conversation.link import Link
from tertulia_gateway.conversation.speech import Speech

BLOCK_BYTES = 6400
UNPLAYED_BLOCK_BYTES = 256 * 1024
LEAD_SECONDS = 0.25  # what the device holds in hand against a stumbling network


class Playback:
    def __init__(
        self, session: Session, link: Link, speech: Speech, echo: EchoCanceller | None, paced: bool
    ) -> None:
        self.speech = speech
        self.paced = paced
        self.done = asyncio.Event()
        self.paused = self.interrupted = False
        self.started_at: float | None = None
        self._session = session
        self._link = link
        self._echo = echo if paced else None
        self._sent = 0  # bytes
        self._silent_at = 0.0  # when the device will have played all of those
        self._task = session.spawn(self._play())

    @property
    def played_text(self) -> str:
        cut_short = self.interrupted or self.speech.failed
        return self.speech.words_within(self._sent) if cut_short else self.speech.text

    def pause(self) -> None:
        if not self.paused and not self.done.is_set():
            self.paused = True
            self._stop(v1.PLAYBACK_PAUSE)

    def resume(self) -> None:
        if self.paused and not self.done.is_set():
            self.paused = False
            self._task = self._session.spawn(self._play())

    def cancel(self) -> None:
        if not self.done.is_set():
            self.interrupted = True
            self.speech.cancel()
            self._stop(v1.PLAYBACK_CANCEL)
            self.done.set()

    def _stop(self, order: v1.Playback) -> None:
        self._task.cancel()
        unplayed = max(0.0, self._silent_at - time.monotonic())
        self._sent = max(0, self._sent - 2 * round(unplayed * self.speech.sample_rate))
        self._silent_at = 0.0
        if self._echo:
            self._echo.stop()
        self._link.send(playback=order)

    async def _play(self) -> None:
        size = BLOCK_BYTES if self.paced else UNPLAYED_BLOCK_BYTES
        while pcm := await self.speech.read(self._sent, size):
            rate, now = self.speech.sample_rate, time.monotonic()
            self._link.send(speech=v1.Audio(pcm=pcm, sample_rate=rate))
            self._sent += len(pcm)
            self.started_at = self.started_at or now
            if self._echo:
                self._echo.play(np.frombuffer(pcm, "<i2"), rate)
            if self.paced:
                self._silent_at = max(self._silent_at, now) + len(pcm) / 2 / rate
            await asyncio.sleep(self._silent_at - now - LEAD_SECONDS)
        await asyncio.sleep(self._silent_at - time.monotonic())
        self._link.send(playback=v1.PLAYBACK_FINISH)
        self.done.set()
        self._link.wake.set()
