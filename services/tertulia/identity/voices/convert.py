"""Resemblyzer's checkpoint as an ONNX graph, without PyTorch."""

import logging
import pickle
from collections import OrderedDict
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnxruntime.quantization import quantize_dynamic

from tertulia.mesh.onnx_graph import Graph

LAYERS, HIDDEN = 3, 256


class _Checkpoint(pickle.Unpickler):
    """Builds only dictionaries, and for each tensor a note of where its numbers lie."""

    def find_class(self, module: str, name: str) -> Any:
        allowed = {
            "collections.OrderedDict": OrderedDict,
            "torch.FloatStorage": None,
            "torch._utils._rebuild_tensor_v2": lambda key, start, shape, *_: (key, start, shape),
        }
        return allowed[f"{module}.{name}"]

    def persistent_load(self, storage: Any) -> Any:
        return storage[2]


def _read_weights(path: Path) -> dict[str, NDArray[np.float32]]:
    """PyTorch's old format: five pickles, and then each storage after its length."""
    with path.open("rb") as file:
        *_, checkpoint, keys = (_Checkpoint(file).load() for _ in range(5))
        storages = {key: np.fromfile(file, "<f4", np.fromfile(file, "<i8", 1)[0]) for key in keys}
    return {
        name: storages[key][start : start + np.prod(shape)].reshape(shape)
        for name, (key, start, shape) in checkpoint["model_state"].items()
    }


def convert(source: Path, target: Path) -> None:
    """From `mel` (frames x windows x 40) to `voice` (windows x 256)."""
    weights = _read_weights(source / "pretrained.pt")
    graph = Graph()

    def gates(name: str) -> NDArray[np.float32]:
        entry, forget, cell, output = np.split(weights[f"lstm.{name}"], 4)
        return np.concatenate([entry, output, forget, cell])[None]

    sequence = graph.input("mel")
    for layer in range(LAYERS):
        biases = np.hstack([gates(f"bias_ih_l{layer}"), gates(f"bias_hh_l{layer}")])
        matrices = gates(f"weight_ih_l{layer}"), gates(f"weight_hh_l{layer}")
        states, last = graph.LSTM(
            sequence, *matrices, biases, hidden_size=HIDDEN, outputs=2, name=f"layer{layer}"
        )
        sequence = graph.Squeeze(states, [1])
    linear = weights["linear.weight"], weights["linear.bias"]
    graph.output("voice", graph.Relu(graph.Gemm(graph.Squeeze(last, [0]), *linear, transB=1)))
    graph.save(path := target / "encoder.onnx")
    # The first layer reads linear power, whose range 8 bits cannot hold.
    logging.disable(logging.WARNING)  # its advice is for whoever wrote the graph
    try:
        quantize_dynamic(
            onnx.load(path),
            path,
            ["LSTM"],
            per_channel=True,
            reduce_range=True,
            nodes_to_exclude=["layer0"],
        )
    finally:
        logging.disable(logging.NOTSET)
