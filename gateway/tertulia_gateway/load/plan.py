"""What each device will say and when. It is fixed beforehand, so slow replies cannot ease it."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

import numpy as np

from tertulia.mesh.reading import read_text
from tertulia.speech.hearing import FRAME, SAMPLE_RATE, Microphone, VoiceActivity, VoiceModel
from tertulia_client.recordings import BYTES_A_SECOND, MICROPHONE
from tertulia_client.rpc import invalid
from tertulia_gateway.conversation.turn_taking import SPEECH, Timing
from tertulia_gateway.media_files import read_audio

LEAST_GAP_SECONDS = 2  # after a clip that is longer than its share of the time


@dataclass(frozen=True)
class Remark:
    """A recording, or a typed line."""

    name: str
    pcm: bytes = b""
    speech_end: float = 0
    text: str = ""


@dataclass(eq=False)
class Turn:
    """One remark of one device, and what became of it. Times are seconds into the test."""

    conversation: int
    remark: Remark
    start: float
    sequence: int = 0  # of its first request, once that has been sent
    replied: float | None = None
    trace_id: str = ""
    failure: str = "no reply"

    @property
    def end(self) -> float:
        return self.start + self.remark.speech_end

    @property
    def latency_ms(self) -> float | None:
        """None if it failed, or if its only reply came before the end of speech."""
        if self.failure or self.replied is None or self.replied < self.end:
            return None
        return (self.replied - self.end) * 1000


def read_clip(path: Path, model: VoiceModel) -> Remark:
    """Latency counts from the last speech in a clip, however much silence follows it."""
    pcm = read_audio(path).pcm
    chances = VoiceActivity(model).many(Microphone(MICROPHONE).frames(pcm))
    spoken = np.flatnonzero(np.array(chances) >= SPEECH)
    if len(spoken) < 2:
        raise invalid(f"{path}: there is no speech in it")
    if len(pcm) / BYTES_A_SECOND > (longest := Timing().longest_turn / 1000):
        raise invalid(f"{path}: a clip is one turn, of at most {longest:g} s")
    return Remark(path.name, pcm, (int(spoken[-1]) + 0.5) * FRAME / SAMPLE_RATE)


def read_lines(path: Path) -> list[Remark]:
    lines = enumerate(read_text(path).splitlines(), 1)
    return [Remark(f"{path.name}:{n}", text=line.strip()) for n, line in lines if line.strip()]


def plan(
    remarks: Sequence[Remark], conversations: int, seconds: float, every: float
) -> list[list[Turn]]:
    """The turns of each conversation. Their starts are spread evenly over one period."""

    def turns(number: int) -> Iterator[Turn]:
        start = number * min(every, seconds) / conversations
        for remark in cycle(random.Random(number).sample(remarks, len(remarks))):
            if start >= seconds:
                return
            yield Turn(number, remark, start)
            length = len(remark.pcm) / BYTES_A_SECOND
            start += max(every, length and length + LEAST_GAP_SECONDS)

    return [list(turns(number)) for number in range(conversations)]
