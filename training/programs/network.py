"""MiniLM as the encoder, and a small decoder that writes actions and points at spans.

Sequences lie end to end in one matrix, so that only attention computes on padding.
"""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

from tertulia.parser.smcalflow.search import MAX_STEPS
from tertulia.parser.smcalflow.utterance import MAX_PIECES, SHAPES
from tertulia.parser.smcalflow.vocabulary import POINTING, Vocabulary

WIDE, WIDE_HEADS, ENCODER_LAYERS = 384, 12, 6
# The lowest layers keep MiniLM's weights, which makes them three times cheaper to train through.
FROZEN_LAYERS = 2
WIDTH, HEADS, DECODER_LAYERS, POINTER = 256, 8, 3, 64
DROPOUT = 0.1

# Queries, keys and values side by side give a result for each query. The int counts the heads.
Attend = Callable[[Tensor, int], Tensor]


def table(rows: int, width: int = WIDTH, scale: float = 0.05) -> nn.Parameter:
    return nn.Parameter(torch.randn(rows, width) * scale)


class EncoderLayer(nn.Module):
    def __init__(self, dropout: float) -> None:
        super().__init__()
        self.mix, self.out = nn.Linear(WIDE, 3 * WIDE), nn.Linear(WIDE, WIDE)
        self.up, self.down = nn.Linear(WIDE, 4 * WIDE), nn.Linear(4 * WIDE, WIDE)
        self.middle, self.last = nn.LayerNorm(WIDE, 1e-12), nn.LayerNorm(WIDE, 1e-12)
        self.drop = nn.Dropout(dropout)

    def forward(self, x: Tensor, attend: Attend) -> Tensor:
        x = self.middle(x + self.drop(self.out(attend(self.mix(x), WIDE_HEADS))))
        return self.last(x + self.drop(self.down(functional.gelu(self.up(x)))))


class DecoderLayer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norms = nn.ModuleList(nn.LayerNorm(WIDTH) for _ in range(3))
        self.mix, self.out = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH)
        self.ask, self.answer = nn.Linear(WIDTH, WIDTH), nn.Linear(WIDTH, WIDTH)
        self.up, self.down = nn.Linear(WIDTH, 2 * WIDTH), nn.Linear(2 * WIDTH, WIDTH)
        self.drop = nn.Dropout(DROPOUT)

    def forward(self, x: Tensor, attend: Attend, consult: Attend) -> Tensor:
        x = x + self.drop(self.out(attend(self.mix(self.norms[0](x)), HEADS)))
        x = x + self.drop(self.answer(consult(self.ask(self.norms[1](x)), HEADS)))
        return x + self.drop(self.down(functional.gelu(self.up(self.norms[2](x)))))


class Network(nn.Module):
    def __init__(self, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.positions, self.first_norm = table(MAX_PIECES, WIDE), nn.LayerNorm(WIDE, 1e-12)
        self.encoder = nn.ModuleList(
            EncoderLayer(DROPOUT * (layer >= FROZEN_LAYERS)) for layer in range(ENCODER_LAYERS)
        )
        self.shapes, self.features = table(SHAPES, WIDE, 0.01), table(len(vocabulary.features))
        self.tell_encoder = nn.Linear(WIDTH, WIDE, bias=False)
        nn.init.zeros_(self.tell_encoder.weight)
        self.narrow, self.memory_norm = nn.Linear(WIDE, WIDTH), nn.LayerNorm(WIDTH)
        # Every decoder layer consults the same keys and values.
        self.remember = nn.Linear(WIDTH, 2 * WIDTH)
        self.edges, self.copied = nn.Linear(WIDTH, 4 * POINTER), nn.Linear(WIDTH, 2 * WIDTH)
        self.gist = nn.Linear(WIDTH, WIDTH)

        # An action shares vectors with the symbols in it. The last row starts a program.
        parts = torch.zeros(len(vocabulary.actions) + 1, len(vocabulary.symbols))
        for row, action in enumerate(vocabulary.actions):
            for symbol in action if len(action) > 1 else ():
                parts[row, vocabulary.symbols.index(symbol)] = len(action) ** -0.5
        self.merged = int(parts.any(1).sum())
        self.parts = nn.Buffer(parts[-1 - self.merged : -1].clone(), persistent=False)
        self.read, self.write = table(len(parts)), table(len(parts), scale=0.02)
        self.bias = nn.Parameter(torch.zeros(len(parts) - 1))
        slots = len(vocabulary.slots) + POINTING + 1
        self.slots, self.outer_slots, self.steps = table(slots), table(slots), table(MAX_STEPS)
        self.decoder = nn.ModuleList(DecoderLayer() for _ in range(DECODER_LAYERS))
        self.last_norm, self.point = nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 2 * POINTER)
        self.drop = nn.Dropout(DROPOUT)
        for frozen in (self.first_norm, self.encoder[:FROZEN_LAYERS]):
            frozen.requires_grad_(False)
        self.positions.requires_grad_(False)

    def composed(self, vectors: Tensor) -> Tensor:
        singles = self.parts.shape[1]
        return vectors + functional.pad(self.parts @ vectors[:singles], (0, 0, singles, 1))

    def encode(
        self, vectors: Tensor, places: Tensor, shapes: Tensor, context: Tensor, attend: Attend
    ) -> Tensor:
        """`context` has a row for each piece: what the encoder is told of earlier turns."""
        x = self.first_norm(vectors + self.positions[places])
        for number, layer in enumerate(self.encoder):
            if number == FROZEN_LAYERS:
                x = x + 2 * functional.embedding(shapes, self.shapes) + context
            x = layer(x, attend)
        return self.memory_norm(self.narrow(x))

    def step_inputs(self, actions: Tensor, slots: Tensor, outer: Tensor, steps: Tensor) -> Tensor:
        embed = functional.embedding
        where = embed(slots, self.slots) + embed(outer, self.outer_slots) + embed(steps, self.steps)
        return 6 * (embed(actions, self.composed(self.read)) + where)

    def action_scores(self, states: Tensor) -> Tensor:
        return functional.linear(states, self.composed(self.write)[:-1], self.bias)
