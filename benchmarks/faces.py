"""Face identification with one enrolment photo, and the search for things.

TERTULIA_FACE_MODEL=FOLDER python -m benchmarks.faces [EVALUATION_DATA]

Every other person is in the first group, on which the test model's threshold was set.
"""

import io
import json
import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import PIL.Image

from benchmarks.open_set import Tally, gallery
from tertulia.identity.matching import Comparison
from tertulia.mesh.config import Config
from tertulia.mesh.models import Models
from tertulia.mesh.registry import Registry
from tertulia.vision.faces.models import load_face_model
from tertulia.vision.faces.tracking import FaceTracker
from tertulia.vision.faces.views import FaceModel
from tertulia.vision.pictures import Box, decode
from tertulia.vision.settings import VisionSettings
from tertulia.vision.things.detr import Detr
from tertulia.vision.things.tracking import ThingTracker
from tertulia_client import v1


def frame(*photos: Path) -> v1.Image:
    """The photos side by side in a camera's frame of 640 x 480."""
    canvas, jpeg = PIL.Image.new("RGB", (640, 480), "grey"), io.BytesIO()
    for index, photo in enumerate(photos):
        canvas.paste(PIL.Image.open(photo), (320 * index + 160 * (len(photos) == 1), 80))
    canvas.save(jpeg, "JPEG", quality=85)
    return v1.Image(data=jpeg.getvalue())


def looks(model: FaceModel, photo: Path) -> v1.Embedding:
    faces = FaceTracker(model)(decode(v1.Image(data=photo.read_bytes())), "", 0)
    return faces[0].embedding if faces else v1.Embedding()


def accuracy(people: dict[str, list[v1.Embedding]]) -> Tally:
    """Each photo is enrolled in turn. Each person is also a stranger to a gallery of the rest."""
    tally = Tally()
    for enrolled, probed in ((0, 1), (1, 0)):
        templates = {name: [photos[enrolled]] for name, photos in people.items()}
        for name, photos in people.items():
            tally.add(gallery(templates), photos[probed], name)
            tally.add(gallery({**templates, name: []}), photos[probed], "")
    return tally


def faces(registry: Registry, folder: Path) -> None:
    model = load_face_model(registry, VisionSettings())
    photos = {p.name: sorted(p.iterdir()) for p in sorted(folder.iterdir()) if p.is_dir()}
    people = {name: [looks(model, photo) for photo in each] for name, each in photos.items()}
    for start, title in enumerate(["first", "second"]):
        group = dict([*people.items()][start::2])
        print(f"{title} group, {len(group)} people: {accuracy(group)}")
    enrolled, others = gallery(people), [each[1] for each in photos.values()]
    for count in (1, 2):
        tracker, times = FaceTracker(model), []
        for index in range(0, len(others) - 1, 2):
            image, started = frame(*others[index : index + count]), time.thread_time()
            for face in tracker(decode(image), "", index):
                Comparison(face.embedding, enrolled)
            times.append(1000 * (time.thread_time() - started))
        print(f"JPEG to identity, {count} in view: {np.median(times):.1f} ms of CPU (p50)")


def things(registry: Registry, folder: Path) -> None:
    detr, times = Detr(registry.get(Models)), []
    right = reported = labelled = 0
    for file, truths in json.loads((folder / "boxes.json").read_bytes()).items():
        picture, started = decode(v1.Image(data=(folder / file).read_bytes())), time.thread_time()
        mentions = ThingTracker().follow(picture, detr(picture), "")
        times.append(1000 * (time.thread_time() - started))
        unfound = [
            (t["label"], Box(x, y, x + w, y + h)) for t in truths for x, y, w, h in [t["xywh"]]
        ]
        reported, labelled = reported + len(mentions), labelled + len(unfound)
        for mention in mentions:
            at, label = mention.segments[0].multi_index, mention.annotations[0].object.label
            box = Box(at.x0, at.y0, at.x1, at.y1)
            if hits := [t for t in unfound if t[0] == label and t[1].overlap(box) >= 0.5]:
                unfound.remove(hits[0])
                right += 1
    print(
        f"things in {len(times)} photos: precision {right / reported:.2f},"
        f" recall {right / labelled:.2f}, {np.median(times):.0f} ms of CPU (p50)"
    )


if __name__ == "__main__":
    data = Path(sys.argv[1] if sys.argv[1:] else os.environ["TERTULIA_EVAL_DATA"])
    with tempfile.TemporaryDirectory() as site:
        faces(Registry(Config.load(Path(site))), data / "faces")
        things(Registry(Config.load(Path(site))), data / "objects")
