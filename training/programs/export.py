"""Writes the network as two int8 ONNX graphs: the encoder, and one cached step of the decoder."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from tertulia.mesh.onnx_graph import Graph, Value
from tertulia.parser.smcalflow.model import DECODER, ENCODER
from training.programs import network
from training.programs.network import HEADS, POINTER, WIDE, WIDE_HEADS, WIDTH, Network

# Without VNNI, AVX2 adds two products in 16 bits. Seven-bit weights cannot overflow them.
LARGEST_WEIGHT = 63


@torch.no_grad()
def export(net: Network, folder: Path) -> None:
    _encoder(net).save(folder / ENCODER)
    _decoder(net).save(folder / DECODER)


class Writer(Graph):
    def lookup(self, table: Tensor, rows: Value) -> Value:
        return self.Cast(self.Gather(table.half().numpy(), rows), to=1)

    def norm(self, x: Value, norm: nn.LayerNorm) -> Value:
        weights = norm.weight.detach().numpy(), norm.bias.detach().numpy()
        return self.LayerNormalization(x, *weights, epsilon=norm.eps)

    def linear(self, x: Value, layer: nn.Linear) -> Value:
        return self.affine(x, layer.weight, layer.bias)

    def affine(self, x: Value, weight: Tensor, bias: Tensor | None) -> Value:
        scales = weight.abs().amax(1).clamp(min=1e-12) / LARGEST_WEIGHT
        rounded = (weight.T / scales).round().to(torch.int8).contiguous().numpy()
        offset = [] if bias is None else ["", bias.detach().numpy()]
        return self.DynamicQuantizeMatMul(x, rounded, scales.numpy(), *offset)

    def feed_forward(self, x: Value, layer: network.EncoderLayer | network.DecoderLayer) -> Value:
        inner = self.BiasGelu(self.affine(x, layer.up.weight, None), layer.up.bias.detach().numpy())
        return self.linear(inner, layer.down)

    def by_head(self, x: Value, parts: int, heads: int) -> list[Value]:
        """From [rows, parts * width] to parts of [heads, rows, width / heads]."""
        x = self.Transpose(self.Reshape(x, [0, parts * heads, -1]), perm=[1, 0, 2])
        return self.Split(x, outputs=parts, num_outputs=parts)

    def attend(self, queries: Value, keys: Value, values: Value, head_width: int) -> Value:
        scores = self.FusedMatMul(queries, keys, transB=1, alpha=head_width**-0.5)
        return self.MatMul(self.Softmax(scores), values)

    def encoder_layer(self, x: Value, layer: network.EncoderLayer) -> Value:
        found = self.attend(
            *self.by_head(self.linear(x, layer.mix), 3, WIDE_HEADS), WIDE // WIDE_HEADS
        )
        found = self.Reshape(self.Transpose(found, perm=[1, 0, 2]), [0, -1])
        x = self.norm(self.Add(x, self.linear(found, layer.out)), layer.middle)
        return self.norm(self.Add(x, self.feed_forward(x, layer)), layer.last)


def _encoder(net: Network) -> Graph:
    g = Writer()
    vectors = g.input("vectors")
    shapes, places, features = (g.input(n, np.int64) for n in ("shapes", "places", "features"))
    known = g.lookup(6 * net.features, features)
    gist = g.Div(g.ReduceSum(known, [0]), g.Sqrt(g.Cast(g.Size(features), to=1)))
    is_first = g.Unsqueeze(g.Cast(g.Equal(places, 0), to=1), [1])
    told = g.Add(
        g.lookup(2 * net.shapes, shapes), g.Mul(is_first, g.linear(gist, net.tell_encoder))
    )
    x = g.norm(g.Add(vectors, g.lookup(net.positions, places)), net.first_norm)
    for number, layer in enumerate(net.encoder):
        if number == network.FROZEN_LAYERS:
            x = g.Add(x, told)
        x = g.encoder_layer(x, layer)
    x = g.norm(g.linear(x, net.narrow), net.memory_norm)
    keys, values = g.by_head(g.linear(g.Concat(x, known, axis=0), net.remember), 2, HEADS)
    g.output("keys", keys)
    g.output("values", values)
    g.output("gist", g.linear(g.Add(gist, g.Gather(x, [0])), net.gist))
    g.output("copied", g.linear(x, net.copied))
    g.output("edges", g.Mul(g.linear(x, net.edges), POINTER**-0.25))
    return g


def _decoder(net: Network) -> Graph:
    g = Writer()
    # The four tables that a step reads are one, so that it needs a single look-up.
    tables = net.composed(net.read), net.slots, net.outer_slots, net.steps
    rows = g.Add(g.input("rows", np.int64), np.cumsum([0, *map(len, tables[:-1])]))
    x = g.Add(g.ReduceSum(g.lookup(6 * torch.cat(tables), rows), [0]), g.input("told"))
    memory = g.input("keys"), g.input("values")
    size, caches = WIDTH // HEADS, []
    pasts = g.Split(g.input("past"), outputs=2 * len(net.decoder), num_outputs=2 * len(net.decoder))
    for number, layer in enumerate(net.decoder):
        mixed = g.Reshape(g.linear(g.norm(x, layer.norms[0]), layer.mix), [3, HEADS, 1, size])
        query, *new = g.Split(mixed, outputs=3, num_outputs=3)
        cache = [g.Concat(pasts[2 * number + i], new[i], axis=2) for i in range(2)]
        caches += cache
        x = g.Add(x, g.linear(g.Reshape(g.attend(query, *cache, size), [1, -1]), layer.out))
        query = g.Reshape(g.linear(g.norm(x, layer.norms[1]), layer.ask), [HEADS, 1, size])
        x = g.Add(x, g.linear(g.Reshape(g.attend(query, *memory, size), [1, -1]), layer.answer))
        x = g.Add(x, g.feed_forward(g.norm(x, layer.norms[2]), layer))
    x = g.norm(x, net.last_norm)
    g.output("actions", g.LogSoftmax(g.affine(x, net.composed(net.write)[:-1], net.bias)))
    g.output("pointer", g.Mul(g.linear(x, net.point), POINTER**-0.25))
    g.output("present", g.Concat(*caches, axis=0))
    return g
