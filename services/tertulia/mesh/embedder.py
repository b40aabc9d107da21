"""Sentences as unit vectors, whose dot product says how alike they are in meaning."""

from collections.abc import Callable, Sequence

import numpy as np
from grpc import StatusCode
from numpy.typing import NDArray
from tokenizers import Tokenizer

from tertulia.mesh import inference
from tertulia.mesh.config import Section
from tertulia.mesh.models import Models
from tertulia.mesh.registry import Registry
from tertulia_client.rpc import Fault

Vectors = NDArray[np.float32]
MINILM = "minilm"
MAX_PIECES = 256  # what MiniLM was made for


class EmbedderSettings(Section):
    # Or the name or folder of any sentence-transformers model, with that package installed.
    model: str = MINILM


class MiniLM:
    """all-MiniLM-L6-v2. A model that was trained on its vectors asks for it by this name."""

    def __init__(self, registry: Registry) -> None:
        folder = registry.get(Models).folder(MINILM)
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_PIECES)
        self._session = inference.session(folder / "model_quantized.onnx")

    def embed(self, texts: Sequence[str]) -> Vectors:
        # One at a time: in a batch, int8 scales are shared and texts change each other's vectors.
        pooled = np.stack([self._pieces(text).mean(axis=0) for text in texts])
        vectors: Vectors = pooled / np.linalg.norm(pooled, axis=1, keepdims=True)
        return vectors

    def _pieces(self, text: str) -> Vectors:
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        states: Vectors = self._session.run(None, inputs)[0][0]
        return states


class Embedder:
    """The model that the site has chosen. `embed` gives a row for each of one or more texts."""

    def __init__(self, registry: Registry) -> None:
        name = registry.config.section("embedder", EmbedderSettings).model
        self.embed = registry.get(MiniLM).embed if name == MINILM else _sentence_transformer(name)


def _sentence_transformer(name: str) -> Callable[[Sequence[str]], Vectors]:
    try:
        from sentence_transformers import SentenceTransformer

        model = SentenceTransformer(name)
    except (ImportError, OSError, ValueError) as error:
        reason = str(error).partition("\n")[0]
        message = (
            f"embedder.model {name} needs tertulia[sentence-transformers] and a model: {reason}"
        )
        raise Fault(StatusCode.FAILED_PRECONDITION, message) from error

    def embed(texts: Sequence[str]) -> Vectors:
        vectors = model.encode(list(texts), normalize_embeddings=True, show_progress_bar=False)
        return np.asarray(vectors, np.float32)

    return embed
