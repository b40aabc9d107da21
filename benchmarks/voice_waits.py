"""How long the agent waits at the end of a clip and how often it cuts in, on audio time.

python -m benchmarks.voice_waits --help

It is `benchmarks.voice` as if computing took no time: the same on any machine, and quick enough
to run on every clip. A real reply can only come later, and cut in less often.
"""

import asyncio
import tempfile
from pathlib import Path
from typing import Literal

import numpy as np
import typer

from benchmarks.voice_clips import SAMPLE_RATE, Clip, DataArgument, Half, clips
from benchmarks.voice_peers import site
from benchmarks.voice_questions import TEXTS, spoken
from tertulia.mesh.registry import Registry
from tertulia.parser.service import Parser
from tertulia.speech.hearing import FRAME
from tertulia.speech.recognition.service import Recognizer
from tertulia_client import v1
from tertulia_client.recordings import MICROPHONE
from tertulia_gateway.conversation.listener import Listener
from tertulia_gateway.conversation.turn_taking import Cue, given_parse


async def replies(registry: Registry, clip: Clip) -> list[float]:
    """When each reply would start, in milliseconds after the end of speech."""
    listener = Listener(registry, v1.Open(microphone=MICROPHONE))
    taking, times = listener.turn_taking, []
    samples = np.pad(clip.samples(), (0, 2 * SAMPLE_RATE))
    request, heard = None, None
    for count, frame in enumerate(samples[: len(samples) // FRAME * FRAME].reshape(-1, FRAME), 1):
        cue = next(listener.hear([frame], count, muted=False), None)
        if cue is Cue.PAUSED:
            request = v1.RecognizeRequest(audio=listener.audio())
        elif cue is Cue.RESUMED:
            request = heard = None
        if request and taking.silence_ms >= taking.timing.shortest_wait:
            request, heard = None, await registry.get(Recognizer).recognize(request)
            parse = await registry.get(Parser).parse(v1.ParseRequest(text=heard.text or "-"))
            turn = v1.Turn(program=parse.program, confidence=parse.confidence)
            turn.signal.text = heard.text
            taking.judge(given_parse(heard.completeness, turn))
        if heard and heard.text and (taking.may_answer or cue is Cue.ENDED):
            times.append((count * FRAME / SAMPLE_RATE - clip.end) * 1000)
            heard = None
        if cue is Cue.ENDED:
            listener.end_turn()
    return times


def main(
    data: DataArgument,
    half: Half = "held-out",
    whisper: Literal["tiny", "base", "small"] = "base",
) -> None:
    registry = site(whisper=whisper, second_core=False)
    with tempfile.TemporaryDirectory() as scratch:
        groups = [clips(data, "command", half), clips(data, "read", half)]
        if half != "tuning":
            groups += [spoken(Path(scratch), kind) for kind in TEXTS]
        for group in groups:
            found = [asyncio.run(replies(registry, clip)) for clip in group]
            waits = [next((ms for ms in times if ms > 0), np.inf) for times in found]
            p50, p90 = np.percentile(waits, [50, 90], method="inverted_cdf")
            cut_ins = sum(any(ms <= 0 for ms in times) for times in found)
            print(
                f"{group[0].kind:10}p50 {p50:4.0f} ms, p90 {p90:4.0f} ms,"
                f" cut in {cut_ins} of {len(group)}"
            )


if __name__ == "__main__":
    typer.run(main)
