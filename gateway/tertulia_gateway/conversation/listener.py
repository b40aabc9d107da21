"""From a device's microphone to cues for the actor, and the audio of the open turn."""

import io
import wave
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tertulia.mesh.registry import Registry
from tertulia.speech.hearing import (
    SAMPLE_RATE,
    EchoCanceller,
    Microphone,
    Samples,
    VoiceActivity,
    VoiceModel,
)
from tertulia_client import v1
from tertulia_gateway.conversation.turn_taking import FRAME_MS, Cue, TurnTaking

LEAD_IN_FRAMES = 10  # kept from before speech is detected, so that no first word is lost
LEAD_OUT_MS = 96


class _Frame(NamedTuple):
    sequence: int  # of its request
    heard: Samples
    cleaned: Samples


class Listener:
    def __init__(self, registry: Registry, opening: v1.Open) -> None:
        self.turn_taking = TurnTaking()
        self.echo = EchoCanceller()
        self.microphone = Microphone(opening.microphone)
        self._activity = VoiceActivity(registry.get(VoiceModel))
        self._push_to_talk = opening.listening == v1.LISTENING_PUSH_TO_TALK
        self._frames: list[_Frame] = []
        self.button_down = False

    def hear(self, frames: list[Samples], sequence: int, muted: bool) -> Iterator[Cue]:
        """Act on each cue before taking the next. Several frames cost little more than one."""
        cleaned = [self.echo.clean(frame) for frame in frames]
        if muted:
            frames = cleaned = [np.zeros_like(frame) for frame in frames]
        by_button = [float(self.button_down)] * len(frames)
        probabilities = by_button if self._push_to_talk else self._activity.many(cleaned)
        for heard, clean, probability in zip(frames, cleaned, probabilities, strict=True):
            self._frames.append(_Frame(sequence, heard, clean))
            cue = self.turn_taking.hear(probability)
            if not self.turn_taking.open:
                del self._frames[:-LEAD_IN_FRAMES]
            if cue:
                yield cue

    @property
    def first_needed_sequence(self) -> int | None:
        """The request from which the device must send again, should this gateway be lost."""
        return self._frames[0].sequence if self._frames else None

    @property
    def last_spoken_sequence(self) -> int:
        return self._frames[-1 - self.turn_taking.silence_ms // FRAME_MS].sequence

    def audio(self) -> v1.Audio:
        """The open turn so far, without most of the silence at its end."""
        silent = max(0, self.turn_taking.silence_ms - LEAD_OUT_MS) // FRAME_MS
        frames = self._frames[: len(self._frames) - silent]
        samples = np.concatenate([f.cleaned if self.echo.found else f.heard for f in frames])
        pcm = (samples * 32768).clip(-32768, 32767).astype("<i2")
        return v1.Audio(pcm=pcm.tobytes(), sample_rate=SAMPLE_RATE)

    def end_turn(self) -> None:
        silent = min(self.turn_taking.silence_ms // FRAME_MS, LEAD_IN_FRAMES)
        del self._frames[: len(self._frames) - silent]
        self.turn_taking.reset()


def as_wav(audio: v1.Audio) -> bytes:
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((1, 2, audio.sample_rate, 0, "NONE", ""))
        writer.writeframes(audio.pcm)
    return file.getvalue()
