"""The pretrained model that training starts from."""

import json
from pathlib import Path

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor

REPOSITORY = "sentence-transformers/all-MiniLM-L6-v2"


def weights() -> dict[str, Tensor]:
    return load_file(hf_hub_download(REPOSITORY, "model.safetensors"))


def encoder_state(layers: int, pieces: int) -> dict[str, Tensor]:
    """The lowest `layers`, and positions for so many `pieces`, under the names of our modules."""
    minilm = weights()
    kinds = minilm["embeddings.token_type_embeddings.weight"]
    places = minilm["embeddings.position_embeddings.weight"]
    state = {"positions": places[:pieces] + kinds[0]}
    names = {"out": "attention.output.dense", "middle": "attention.output.LayerNorm"}
    names |= {"up": "intermediate.dense", "down": "output.dense", "last": "output.LayerNorm"}
    for part in ("weight", "bias"):
        state[f"first_norm.{part}"] = minilm[f"embeddings.LayerNorm.{part}"]
        for layer in range(layers):
            source = f"encoder.layer.{layer}"
            three = [f"{source}.attention.self.{n}.{part}" for n in ("query", "key", "value")]
            state[f"encoder.{layer}.mix.{part}"] = torch.cat([minilm[name] for name in three])
            for ours, theirs in names.items():
                state[f"encoder.{layer}.{ours}.{part}"] = minilm[f"{source}.{theirs}.{part}"]
    return state


def write_word_pieces(folder: Path) -> None:
    """The tokenizer, and the table of vectors as int8 with a scale for each row."""
    vectors = weights()["embeddings.word_embeddings.weight"].numpy()
    scales = np.abs(vectors).max(axis=1, keepdims=True) / 127
    np.savez(
        folder / "wordpieces.npz", rows=np.rint(vectors / scales).astype(np.int8), scales=scales
    )
    tokenizer = json.loads(Path(hf_hub_download(REPOSITORY, "tokenizer.json")).read_bytes())
    unpadded = tokenizer | {"padding": None, "truncation": None}
    (folder / "tokenizer.json").write_text(json.dumps(unpadded), encoding="utf-8")
