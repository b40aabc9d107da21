"""DETR's published weights as an ONNX graph, without PyTorch."""

import json
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from tertulia.mesh.onnx_graph import Graph, Value

WIDTH, HEADS, LAYERS = 256, 8, 6
BLOCKS = 3, 4, 6, 3  # in each stage of ResNet-50
BACKBONE = "model.backbone.conv_encoder.model"


class _Detr:
    def __init__(self, source: Path) -> None:
        self.graph = Graph()
        self.weights = load_file(source / "model.safetensors")

    def convolution(self, x: Value, name: str, norm: str, stride: int = 1) -> Value:
        """With the batch normalisation after it folded in."""
        kernel = self.weights[f"{BACKBONE}.{name}.weight"]
        gain, bias, mean, variance = (
            self.weights[f"{BACKBONE}.{norm}.{part}"]
            for part in ("weight", "bias", "running_mean", "running_var")
        )
        gain = gain / np.sqrt(variance + 1e-5)
        layout = {"strides": [stride] * 2, "pads": [kernel.shape[-1] // 2] * 4}
        folded = kernel * gain[:, None, None, None], bias - gain * mean
        return Value(self.graph.Conv(x, *folded, **layout))

    def bottleneck(self, x: Value, name: str, stride: int, widens: bool) -> Value:
        graph, y = self.graph, x
        for step in (1, 2, 3):
            names = f"{name}.conv{step}", f"{name}.bn{step}"
            y = self.convolution(
                graph.Relu(y) if step > 1 else y, *names, stride if step == 2 else 1
            )
        if widens:
            x = self.convolution(x, f"{name}.downsample.0", f"{name}.downsample.1", stride)
        return Value(graph.Relu(graph.Add(y, x)))

    def backbone(self, pixels: Value) -> Value:
        """Gives cells x WIDTH."""
        graph = self.graph
        x = graph.Relu(self.convolution(pixels, "conv1", "bn1", 2))
        x = graph.MaxPool(x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
        for stage, blocks in enumerate(BLOCKS, 1):
            for block in range(blocks):
                stride = 2 if stage > 1 and block == 0 else 1
                x = self.bottleneck(x, f"layer{stage}.{block}", stride, widens=block == 0)
        x = graph.Conv(x, *self.parameters("model.input_projection"))
        return Value(graph.Transpose(graph.Reshape(x, [WIDTH, -1])))

    def parameters(self, name: str) -> list[np.ndarray]:
        return [self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]]

    def linear(self, x: Value, name: str) -> Value:
        return Value(self.graph.Gemm(x, *self.parameters(name), transB=1))

    def residual(self, x: Value, change: Value, norm: str) -> Value:
        graph = self.graph
        return Value(graph.LayerNormalization(graph.Add(x, change), *self.parameters(norm)))

    def attend(self, x: Value, place: Value, to: Value, its_place: Value, name: str) -> Value:
        graph = self.graph

        def heads(source: Value, projection: str, order: list[int]) -> Value:
            projected = self.linear(source, f"{name}.{projection}_proj")
            return Value(graph.Transpose(graph.Reshape(projected, [0, HEADS, -1]), perm=order))

        queries = heads(graph.Add(x, place), "q", [1, 0, 2])
        keys = heads(graph.Add(to, its_place), "k", [1, 2, 0])
        attention = graph.Softmax(graph.Mul(graph.MatMul(queries, keys), (WIDTH / HEADS) ** -0.5))
        mixed = graph.Transpose(graph.MatMul(attention, heads(to, "v", [1, 0, 2])), perm=[1, 0, 2])
        change = self.linear(graph.Reshape(mixed, [0, WIDTH]), f"{name}.out_proj")
        return self.residual(x, change, f"{name}_layer_norm")

    def feed_forward(self, x: Value, name: str) -> Value:
        change = self.linear(self.graph.Relu(self.linear(x, f"{name}.fc1")), f"{name}.fc2")
        return self.residual(x, change, f"{name}.final_layer_norm")


def convert(source: Path, target: Path) -> None:
    """From `pixels` and their cells' `places` to 100 guesses, as `chances` and `boxes`."""
    detr = _Detr(source)
    graph = detr.graph
    cells, places = detr.backbone(graph.input("pixels")), graph.input("places")
    for name in (f"model.encoder.layers.{layer}" for layer in range(LAYERS)):
        cells = detr.attend(cells, places, cells, places, f"{name}.self_attn")
        cells = detr.feed_forward(cells, name)
    embeddings = detr.weights["model.query_position_embeddings.weight"]
    guesses, queries = graph.constant(np.zeros_like(embeddings)), graph.constant(embeddings)
    for name in (f"model.decoder.layers.{layer}" for layer in range(LAYERS)):
        guesses = detr.attend(guesses, queries, guesses, queries, f"{name}.self_attn")
        guesses = detr.attend(guesses, queries, cells, places, f"{name}.encoder_attn")
        guesses = detr.feed_forward(guesses, name)
    boxes = guesses = graph.LayerNormalization(guesses, *detr.parameters("model.decoder.layernorm"))
    for layer, activation in enumerate([graph.Relu, graph.Relu, graph.Sigmoid]):
        boxes = activation(detr.linear(boxes, f"bbox_predictor.layers.{layer}"))
    graph.output("chances", graph.Softmax(detr.linear(guesses, "class_labels_classifier")))
    graph.output("boxes", boxes)
    graph.save(target / "detr.onnx")
    labels = json.loads((source / "config.json").read_bytes())["id2label"]
    (target / "labels.json").write_text(json.dumps([labels[str(n)] for n in range(len(labels))]))
