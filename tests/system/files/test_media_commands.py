"""Recordings and photos as people have them, through each command that takes them."""

import json

import numpy as np
import soundfile
import soxr
from PIL import Image
from rapidfuzz import fuzz

from tests.harness import rows, serving, tertulia
from tests.perception import dlib_model
from tests.perception.samples import SENTENCES
from tests.speaking import RATE, silence, spoken

FORMS = {
    "telephone.wav": (8000, 1, "ULAW"),
    "four microphones.flac": (96_000, 4, "PCM_24"),
    "Zoë.MP3": (44_100, 2, "MPEG_LAYER_III"),
    "note.ogg": (48_000, 1, "OPUS"),
}


async def save(path, text, rate, channels, encoding):
    samples = np.concatenate([silence(0.2), await spoken(text), silence(0.2)])
    samples = np.tile(soxr.resample(samples, RATE, rate)[:, None], channels)
    soundfile.write(path, samples, rate, encoding)
    return path


async def test_every_form_is_heard_recognised_and_played(tmp_path, eval_data):
    clips = [await save(tmp_path / name, SENTENCES[0], *form) for name, form in FORMS.items()]
    enrolment = await save(tmp_path / "enrol.mp3", SENTENCES[1], *FORMS["Zoë.MP3"])
    face = Image.open(sorted((eval_data / "faces/003").iterdir())[0]).resize((2400, 2400))
    photos = [tmp_path / "IMG_1.JPG", tmp_path / "IMG_2.jpeg"]
    for path, (orientation, angle) in zip(photos, [(6, 90), (3, 180)], strict=True):
        (tags := Image.Exif())[274] = orientation
        face.rotate(angle).save(path, exif=tags)
    steps = [{"speaker": "Ann", "audio": clip.name} for clip in clips]
    steps += [{"start": {}}, {"image": photos[1].name, "text": "Who am I?"}]
    (tmp_path / "script.jsonl").write_text("\n".join(map(json.dumps, steps)))
    (model := tmp_path / "model").mkdir()
    dlib_model.build(model)
    data = "--data", tmp_path / "site"

    settings = '[vision]\nfaces = "model"\nthings = false\n[limits]\nlag_seconds = 200'
    (tmp_path / "site.toml").write_text(settings)

    with serving(data[1], "--config", tmp_path / "site.toml"):
        rows("people", "enroll", "Ann", enrolment, photos[0], *data)
        found = rows("people", "identify", *clips[1:], photos[1], *data)
        *heard, _, seen = rows("run", tmp_path / "script.jsonl", "--consent", "given", *data)
        pace = "--conversations", 4, "--seconds", 4, "--report", tmp_path / "report.html"
        loaded = tertulia("load", *clips, "--image", photos[0], *pace, *data)

    assert [row["person"] for row in found] == ["Ann"] * 4
    assert min(fuzz.ratio(row["heard"], SENTENCES[0]) for row in heard) > 75, [
        row["heard"] for row in heard
    ]
    assert seen["person"] == "Ann"
    assert json.loads(loaded.stdout)["turns"] == 4, loaded.stderr
