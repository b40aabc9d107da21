"""Times faster-whisper at its fastest: int8, greedy, no timestamps and no second attempts."""

import json
import sys
import time

import soundfile
from faster_whisper import WhisperModel

job = json.load(sys.stdin)
model = WhisperModel(job["model"], device="cpu", compute_type="int8", cpu_threads=job["threads"])
results = []
for path, start, stop in job["clips"][:1] + job["clips"]:  # the first warms it up
    samples, _ = soundfile.read(path, start=start, stop=stop, dtype="float32")
    started = time.perf_counter()
    segments, _ = model.transcribe(
        samples, language="en", beam_size=1, temperature=0, without_timestamps=True
    )
    text = "".join(segment.text for segment in segments)
    results.append([text, (time.perf_counter() - started) * 1000])
json.dump(results[1:], sys.stdout)
