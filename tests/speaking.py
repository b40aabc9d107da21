"""Synthesised speech for tests, and a device that speaks it."""

import asyncio
import tempfile
import time
from pathlib import Path

import numpy as np
import soxr

from tertulia.mesh.config import Config
from tertulia.mesh.registry import Registry
from tertulia_client import v1
from tertulia_client.recordings import MICROPHONE

RATE = MICROPHONE.sample_rate
BLOCK = 512
_said = {}
_voices = []


async def spoken(text):
    """16 kHz floats, in a voice that is not the agent's."""
    from tertulia.speech.synthesis.service import Synthesizer

    if not _voices:
        config = Config(Path(tempfile.gettempdir()), {"speech": {"voice": "en_US-john-medium"}})
        _voices.append(Synthesizer(Registry(config)))
    if text not in _said:
        blocks = [b.audio async for b in _voices[0].synthesize(v1.SynthesizeRequest(text=text))]
        samples = to_floats(blocks)
        loud = np.flatnonzero(np.abs(samples) > 0.01)
        _said[text] = samples[loud[0] : loud[-1]]
    return _said[text]


def to_floats(blocks):
    samples = np.frombuffer(b"".join(block.pcm for block in blocks), "<i2") / np.float32(32768)
    return soxr.resample(samples, blocks[0].sample_rate, RATE)


def silence(seconds):
    return np.zeros(int(seconds * RATE), np.float32)


def pcm(*pieces):
    return (np.concatenate(pieces) * 32767).clip(-32768, 32767).astype("<i2").tobytes()


async def hear(conversation, audio, block=2 * BLOCK):
    """Sends audio at full speed, and gives all the responses to it."""
    for start in range(0, len(audio), block):
        await conversation.send(audio=audio[start : start + block])
    return [response async for response in conversation.settling()]


def answers(responses):
    return [response.answer for response in responses if response.HasField("answer")]


def words(answer):
    return "".join(c for c in answer.turn.signal.text.lower() if c.isalpha() or c == " ")


class Room:
    """A device in real time: its loudspeaker plays the replies, and its microphone hears them."""

    def __init__(self, conversation, echo=0.0, delay=0.15):
        self.conversation = conversation
        self.responses = []
        self.paused_at = None
        self._echo, self._delay = echo, int(delay * RATE)
        self._air = silence(120)  # what the microphone hears, by sample
        self._person = silence(120)
        self._now = self._played_until = 0
        self._resampler = None

    async def __aenter__(self):
        self._started = time.monotonic()
        self._tasks = [asyncio.create_task(work) for work in (self._capture(), self._receive())]
        return self

    async def __aexit__(self, *error):
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def say(self, samples, after=0.0):
        """Gives the moment at which they will start."""
        start = self._now + int(after * RATE)
        self._person[start : start + len(samples)] += samples
        return self._started + start / RATE

    def count(self, order):
        return sum(response.playback == order for response in self.responses)

    async def until(self, condition):
        async with asyncio.timeout(60):
            while not condition():
                await asyncio.sleep(0.01)

    async def _capture(self):
        while True:
            await asyncio.sleep(self._started + (self._now + BLOCK) / RATE - time.monotonic())
            block = slice(self._now, self._now + BLOCK)
            self._now += BLOCK
            await self.conversation.send(audio=pcm(self._air[block] + self._person[block]))

    async def _receive(self):
        async for response in self.conversation:
            self.responses.append(response)
            if response.playback in (v1.PLAYBACK_PAUSE, v1.PLAYBACK_CANCEL):
                self._air[self._now + self._delay :] = 0
                self._played_until = 0
                self.paused_at = self.paused_at or time.monotonic()
            elif response.HasField("speech"):
                self._play(response.speech)

    def _play(self, speech):
        self._resampler = self._resampler or soxr.ResampleStream(speech.sample_rate, RATE, 1)
        samples = self._resampler.resample_chunk(
            np.frombuffer(speech.pcm, "<i2") / np.float32(32768)
        )
        start = max(self._now, self._played_until)
        self._played_until = start + len(samples)
        self._air[start + self._delay : self._played_until + self._delay] += self._echo * samples
