"""Speaker identification, on people whom training/voices has not heard.

python -m benchmarks.voices [EVALUATION_DATA]
"""

import asyncio
import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.acoustics import with_noise
from benchmarks.open_set import Tally, gallery
from tertulia.identity.voices.features import SAMPLE_RATE, Floats
from tertulia.identity.voices.room import in_room
from tertulia.identity.voices.service import Speakers
from tertulia.mesh.config import Config
from tertulia.mesh.registry import Registry
from tertulia_client import v1

ENROLMENTS = (
    [0, 1, 2],
    [3, 4, 5],
    [6, 7, 8],
)  # of each known speaker's ten clips; the rest are probes

Condition = Callable[[Floats], Floats]


def read(path: Path) -> Floats:
    return soundfile.read(path, dtype="float32")[0]


def request(sound: Floats, recording: bool) -> v1.EmbedVoiceRequest:
    pcm = (sound * 32768).clip(-32768, 32767).astype("<i2").tobytes()
    return v1.EmbedVoiceRequest(audio=v1.Audio(pcm=pcm), recording=recording, enrolling=recording)


async def measure(speakers: Speakers, folder: Path, enrol: Condition, probe: Condition) -> Tally:
    async def embedded(sound: Floats, recording: bool = False) -> v1.Embedding:
        return (await speakers.embed_voice(request(sound, recording))).embedding

    async def probed(path: Path) -> v1.Embedding:
        return await embedded(probe(read(path))[: 3 * SAMPLE_RATE])

    known = {each.name: sorted(each.iterdir()) for each in sorted((folder / "known").iterdir())}
    wholes = {n: [await embedded(enrol(read(p)), True) for p in ps[:9]] for n, ps in known.items()}
    probes = {name: [await probed(path) for path in paths] for name, paths in known.items()}
    strangers = [await probed(path) for path in sorted((folder / "strangers").iterdir())[1::2]]
    tally = Tally()
    for chosen in ENROLMENTS:
        enrolled = gallery({name: [clips[i] for i in chosen] for name, clips in wholes.items()})
        for name, clips in probes.items():
            for index, clip in enumerate(clips):
                if index not in chosen:
                    tally.add(enrolled, clip, name)
        for stranger in strangers:
            tally.add(enrolled, stranger, "")
    return tally


async def main(data: Path) -> None:
    with tempfile.TemporaryDirectory() as site:
        speakers = Speakers(Registry(Config.load(Path(site))))
    random, kitchen = np.random.default_rng(1), read(data / "speech/noise-kitchen.flac")

    def clean(sound: Floats) -> Floats:
        return sound

    def room(sound: Floats) -> Floats:
        return in_room(sound, 0.4, random)

    def hiss(sound: Floats) -> Floats:
        return with_noise(sound, random.normal(size=len(sound)), 15)

    def clatter(sound: Floats) -> Floats:
        return with_noise(sound, kitchen[random.integers(len(kitchen) - len(sound)) :], 15)

    pairs = [
        (clean, clean),
        (room, room),
        (hiss, hiss),
        (clatter, clatter),
        (clean, room),
        (clean, hiss),
    ]
    for enrol, probe in pairs:
        tally = await measure(speakers, data / "voices", enrol, probe)
        print(f"enrolled {enrol.__name__}, probed {probe.__name__}: {tally}")
    for seconds in (3, 8):
        times = []
        for path in sorted(data.glob("voices/known/*/*")):
            turn, started = request(read(path)[: seconds * SAMPLE_RATE], False), time.process_time()
            await speakers.embed_voice(turn)
            times.append(1000 * (time.process_time() - started))
        print(f"turns of up to {seconds} s: {np.median(times):.1f} ms of CPU (p50)")


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1] if sys.argv[1:] else os.environ["TERTULIA_EVAL_DATA"])))
