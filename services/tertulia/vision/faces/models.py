"""The face models: YuNet with an ONNX embedder, which is SFace by default, or insightface."""

import importlib.util
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, PositiveFloat

from tertulia.mesh.descriptors import Scale, fingerprint, load_model, read_descriptor, unusable
from tertulia.mesh.models import Models
from tertulia.mesh.registry import Registry
from tertulia.vision.faces.views import ARCFACE, MAX_DESCRIBED, FaceModel, View, aligned
from tertulia.vision.faces.yunet import YuNet
from tertulia.vision.pictures import Box, Picture
from tertulia.vision.settings import VisionSettings


class FaceDescriptor(Scale):
    """face.toml. The defaults are SFace's."""

    name: str
    detector: Path
    embedder: Path
    size: int = Field(default=112, gt=0, le=1024)
    template: Annotated[tuple[tuple[float, float], ...], Field(min_length=5, max_length=5)] = (
        ARCFACE
    )
    channels: Literal["rgb", "bgr"] = "rgb"
    # The embedder gets (pixel - mean) / spread, for pixels from 0 to 255.
    mean: tuple[float, float, float] = (0, 0, 0)
    spread: PositiveFloat = 1


def load_face_model(registry: Registry, settings: VisionSettings) -> FaceModel:
    match settings.faces.split(":", 1):
        case ["off"]:
            raise unusable("vision.faces", 'it is "off"')
        case ["insightface", pack]:
            return InsightFace(pack, settings.age_and_gender)
        case ["sface"]:
            models = registry.get(Models)
            detector = models.folder("yunet") / "face_detection_yunet_2023mar.onnx"
            embedder = models.folder("sface") / "face_recognition_sface_2021dec.onnx"
            # OpenCV's 0.363 is for telling two photos apart. Against a gallery it is only a doubt.
            descriptor = FaceDescriptor(
                name="sface", detector=detector, embedder=embedder, threshold=0.45, doubt=0.363
            )
            return OnnxFaces(Path(), descriptor)
    folder = registry.config.path(settings.faces)
    return OnnxFaces(folder, read_descriptor(folder / "face.toml", FaceDescriptor))


class OnnxFaces:
    def __init__(self, folder: Path, descriptor: FaceDescriptor) -> None:
        self.scale: Scale = descriptor
        self._descriptor = descriptor
        self._detector = YuNet(folder / descriptor.detector)
        weights, self._session = load_model(folder / descriptor.embedder)
        recipe = descriptor.model_dump_json(
            include={"size", "template", "channels", "mean", "spread"}
        )
        self.name = fingerprint(descriptor.name, weights, recipe.encode())
        try:
            self._embed(np.zeros((descriptor.size, descriptor.size, 3), np.uint8))
        except Exception as error:  # such as another size than the descriptor says
            raise unusable(folder / descriptor.embedder, error) from None

    def __call__(self, picture: Picture) -> list[View]:
        views = self._detector(picture)
        template = np.array(self._descriptor.template)
        for view in views[:MAX_DESCRIBED]:
            chip = aligned(picture, view.landmarks, template, self._descriptor.size)
            view.vector = self._embed(chip)
        return views

    def _embed(self, chip: Picture) -> NDArray[np.float32]:
        descriptor = self._descriptor
        pixels = chip[..., ::-1] if descriptor.channels == "bgr" else chip
        planes = ((pixels - np.array(descriptor.mean, np.float32)) / descriptor.spread).transpose(
            2, 0, 1
        )
        inputs = {self._session.get_inputs()[0].name: np.ascontiguousarray(planes[None])}
        return np.ravel(self._session.run(None, inputs)[0])


class InsightFace:
    # Not measured: `tertulia people calibrate` finds the threshold for a site.
    scale = Scale(threshold=0.4, doubt=0.28)

    def __init__(self, pack: str, age_and_gender: bool) -> None:
        if not importlib.util.find_spec("insightface"):
            raise unusable("vision.faces", "it needs an extra: pip install '.[insightface]'")
        tasks = ["detection", "recognition", *["genderage"] * age_and_gender]
        try:
            from insightface.app import FaceAnalysis
            from onnxruntime import SessionOptions

            options = SessionOptions()
            options.intra_op_num_threads = 1
            with redirect_stdout(sys.stderr):  # it reports its downloads there
                self._analysis = FaceAnalysis(
                    pack,
                    allowed_modules=tasks,
                    providers=["CPUExecutionProvider"],
                    sess_options=options,
                )
            self._analysis.prepare(ctx_id=-1)
            weights = Path(self._analysis.models["recognition"].model_file).read_bytes()
        except Exception as error:  # it asserts, and its downloads fail in many ways
            raise unusable(
                f"the insightface pack {pack}", str(error) or "it is not whole"
            ) from error
        self.name = fingerprint("insightface", weights)

    def __call__(self, picture: Picture) -> list[View]:
        views = [
            View(
                Box(*face.bbox.tolist()),
                face.kps,
                float(face.det_score),
                face.embedding,
                None if face.age is None else max(int(face.age), 0),
                {"F": "female", "M": "male"}.get(face.sex, ""),
            )
            for face in self._analysis.get(np.ascontiguousarray(picture[..., ::-1]))
        ]
        return sorted(views, key=lambda view: -view.box.area)
