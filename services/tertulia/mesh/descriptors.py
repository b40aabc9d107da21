"""What face and voice models share: a descriptor file, a name, and the scale of their scores."""

import hashlib
import tomllib
from pathlib import Path
from typing import Self

import numpy as np
from grpc import StatusCode
from numpy.typing import NDArray
from pydantic import Field, model_validator

from tertulia.mesh.config import Section
from tertulia.mesh.inference import Session, session
from tertulia.mesh.reading import cause, read_text
from tertulia_client import v1
from tertulia_client.rpc import Fault


class Scale(Section):
    """Cosine similarities. See `Embedding` in speaker.proto."""

    threshold: float = Field(gt=0, le=1)
    doubt: float = Field(gt=0, le=1)

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.doubt >= self.threshold:
            raise ValueError("doubt must be below threshold")
        return self


def read_descriptor[S: Section](path: Path, kind: type[S]) -> S:
    try:
        return kind.model_validate(tomllib.loads(read_text(path)))
    except (OSError, RecursionError, ValueError) as error:
        raise unusable(path, cause(error)) from None


def load_model(path: Path) -> tuple[bytes, Session]:
    """A user's ONNX file, and a session on it."""
    try:
        weights = path.read_bytes()
        return weights, session(weights)
    except Exception as error:  # onnxruntime's errors have no other base in common
        raise unusable(path, error) from None


def unusable(path: object, reason: object) -> Fault:
    reason = getattr(reason, "strerror", None) or str(reason).partition("\n")[0]
    return Fault(StatusCode.FAILED_PRECONDITION, f"{path}: {reason}")


def fingerprint(name: str, *parts: bytes) -> str:
    """A name that changes with the weights, so that unlike vectors are never compared."""
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part)
    return f"{name}-{digest.hexdigest()[:12]}"


def embedding(model: str, vector: NDArray[np.float32], scale: Scale, poor: bool) -> v1.Embedding:
    values = vector / (np.linalg.norm(vector) + 1e-9)
    return v1.Embedding(
        model=model, values=values.tolist(), threshold=scale.threshold, doubt=scale.doubt, poor=poor
    )
