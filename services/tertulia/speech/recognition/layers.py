"""Whisper's layers, in 8-bit arithmetic that gives the same answers on any processor."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from tertulia.mesh.onnx_graph import Graph, Value

HEAD = 64  # channels, in every size of Whisper

Array = NDArray[np.float32]
Affine = tuple[Array, Array]  # a matrix of inputs x outputs, and a bias


class Weights:
    """The published weights, for a residual stream that is rotated.

    A few of the stream's channels are so large that 8 bits would leave nothing for the others.
    A rotation spreads them evenly, and costs nothing once it is multiplied into the weights.
    """

    def __init__(self, file: Path) -> None:
        self._arrays = load_file(file)
        self.width = len(self["encoder.layer_norm.bias"])
        self.layers = sum(".encoder_attn_layer_norm.bias" in name for name in self._arrays)
        # It keeps the direction (1, 1, ...) in place, so that it commutes with layer normalisation.
        seeds = np.random.default_rng(0).standard_normal((2, self.width, self.width))
        seeds[:, :, 0] = 1
        before, after = np.linalg.qr(seeds).Q
        self.rotation: Array = (before @ after.T).astype(np.float32)

    def __getitem__(self, name: str) -> Array:
        return np.asarray(self._arrays[f"model.{name}"], np.float32)

    def plain(self, name: str) -> Affine:
        """A convolution comes as a matrix over its window's frames, side by side."""
        weight = self[f"{name}.weight"]
        bias = np.zeros(len(weight), np.float32) if "k_proj" in name else self[f"{name}.bias"]
        return weight.T.reshape(-1, len(weight)), bias

    def reader(self, norm: str, *layers: Affine) -> Affine:
        """Layers side by side that read the normalised stream, with the norm's scale and shift."""
        matrix, bias = (np.concatenate(parts, axis=-1) for parts in zip(*layers, strict=True))
        scale, shift = self[f"{norm}.weight"], self[f"{norm}.bias"]
        return (self.rotation.T * scale) @ matrix, bias + shift @ matrix

    def writer(self, name: str) -> Affine:
        """A layer whose output is added to the stream."""
        matrix, bias = self.plain(name)
        return matrix @ self.rotation, bias @ self.rotation


class Transformer(Graph):
    """Values are positions x channels, or heads x positions x channels within attention."""

    def __init__(self, weights: Weights) -> None:
        super().__init__()
        self.weights = weights

    def linear(self, x: Value, layer: Affine) -> Value:
        matrix, bias = layer
        # Without VNNI, x86 adds the products of two neighbouring inputs in 16 bits, and saturates.
        # It cannot if no two neighbouring weights add up to more than 128.
        pairs = np.abs(matrix[0::2] + matrix[1::2])
        scale = np.maximum(np.abs(matrix).max(axis=0), pairs.max(axis=0)).clip(1e-9) / 127
        quantised = np.round(matrix / scale).astype(np.int8)
        return Value(self.DynamicQuantizeMatMul(x, quantised, scale, "", bias))

    def normalised(self, stream: Value) -> Value:
        return Value(self.LayerNormalization(stream, np.ones(self.weights.width, np.float32)))

    def projections(self, x: Value, norm: str, names: list[str]) -> list[Value]:
        """Queries, keys or values, in heads, from the normalised stream."""
        joined = self.linear(x, self.weights.reader(norm, *map(self.weights.plain, names)))
        heads = self.Transpose(self.Reshape(joined, [0, -1, HEAD]), perm=[1, 0, 2])
        return self._split(heads, len(names))

    def _split(self, heads: Value, count: int) -> list[Value]:
        if count == 1:
            return [heads]
        return list(self.Split(heads, axis=0, num_outputs=count, outputs=count))

    def self_projections(self, stream: Value, layer: str) -> list[Value]:
        names = [f"{layer}.self_attn.{kind}_proj" for kind in "qkv"]
        return self.projections(self.normalised(stream), f"{layer}.self_attn_layer_norm", names)

    def attend(
        self, stream: Value, name: str, queries: Value, keys: Value, values: Value, bias: Value
    ) -> Value:
        def attention(queries: Value, keys: Value, values: Value) -> Value:
            scores = self.FusedMatMul(queries, keys, alpha=HEAD**-0.5, transB=1)
            return Value(self.MatMul(self.Softmax(self.Add(scores, bias), axis=-1), values))

        # The encoder takes two heads at a time: the scores of all take 150 MB in a long turn.
        groups = self.weights.width // HEAD // 2 if name.startswith("encoder") else 1
        parts = (self._split(each, groups) for each in (queries, keys, values))
        heads = self.Concat(*map(attention, *parts, strict=False), axis=0)
        joined = self.Reshape(self.Transpose(heads, perm=[1, 0, 2]), [0, -1])
        return Value(self.Add(stream, self.linear(joined, self.weights.writer(f"{name}.out_proj"))))

    def feed_forward(self, stream: Value, layer: str) -> Value:
        first = self.weights.reader(f"{layer}.final_layer_norm", self.weights.plain(f"{layer}.fc1"))
        hidden = self.Gelu(self.linear(self.normalised(stream), first))
        # A few positions are far larger here than the rest, so each has a scale of its own.
        peak = self.Max(self.ReduceMax(hidden, [-1]), 0.5)
        matrix, bias = self.weights.writer(f"{layer}.fc2")
        scaled = self.linear(self.Mul(hidden, self.Reciprocal(peak)), (matrix, bias * 0))
        return Value(self.Add(stream, self.Add(self.Mul(scaled, peak), bias)))
