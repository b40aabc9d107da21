"""A small convolutional network over the frozen word pieces, trained on GoEmotions."""

import gzip
import logging
import random
from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from tertulia.parser.claims.tagger import encode
from tertulia.parser.claims.tags import EMOTIONS
from tertulia.parser.claims.words import split
from tertulia.parser.wordpieces import WordPieces
from training.programs.export import Writer
from training.programs.network import WIDE

NARROW, FILTERS, BATCH, PASSES, RATE = 96, 192, 64, 5, 3e-3
# The last comments of the training file show how training goes.
WATCHED = 2000

log = logging.getLogger(__name__)


def comments(file: Path) -> list[tuple[str, list[str]]]:
    with gzip.open(file, "rt", encoding="utf-8", newline="\n") as lines:
        rows = [line.rstrip().rpartition("\t") for line in lines]
    return [(text, labels.split(",")) for text, _, labels in rows]


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm, self.narrow = nn.LayerNorm(WIDE), nn.Linear(WIDE, NARROW)
        self.window, self.out = nn.Linear(3 * NARROW, FILTERS), nn.Linear(FILTERS, len(EMOTIONS))

    def forward(self, vectors: Tensor) -> Tensor:
        x = functional.dropout(self.narrow(self.norm(vectors)), 0.2, self.training)
        x = self.window(torch.cat([x.roll(1, 1), x, x.roll(-1, 1)], 2)).amax(1).relu()
        return self.out(functional.dropout(x, 0.3, self.training))

    @torch.no_grad()
    def export(self, file: Path) -> None:
        g = Writer()
        x = g.linear(g.norm(g.input("vectors"), self.norm), self.narrow)
        ring = g.Pad(x, [1, 0, 1, 0], mode="wrap")
        x = g.Concat(g.Slice(ring, [0], [-2]), x, g.Slice(ring, [2], [2**31]), axis=1)
        g.output("scores", g.linear(g.Relu(g.ReduceMax(g.linear(x, self.window), [0])), self.out))
        g.save(file)


def fit(
    rows: Sequence[tuple[str, list[str]]], pieces: WordPieces, chance: random.Random
) -> Network:
    net = Network()
    optimiser = torch.optim.AdamW(net.parameters(), weight_decay=0.1, fused=True)
    for done in range(PASSES):
        batches = _batches(rows[:-WATCHED], pieces, chance, spoken=0.2)
        for number, (ids, wanted) in enumerate(batches):
            optimiser.param_groups[0]["lr"] = RATE * (1 - (done + number / len(batches)) / PASSES)
            functional.cross_entropy(net(torch.from_numpy(pieces.embed(ids))), wanted).backward()
            optimiser.step()
            optimiser.zero_grad()
    net.eval()
    single = [row for row in rows[-WATCHED:] if len(row[1]) == 1]
    right = sum(
        int((net(torch.from_numpy(pieces.embed(ids))).argmax(1) == wanted.argmax(1)).sum())
        for ids, wanted in _batches(single, pieces, chance, spoken=0)
    )
    log.info("emotion: %.1f%% of comments left out of training", 100 * right / len(single))
    return net


def _batches(
    rows: Sequence[tuple[str, list[str]]], pieces: WordPieces, chance: random.Random, spoken: float
) -> list[tuple[Sequence[list[int]], Tensor]]:
    """Each of one length, so that nothing is padded. A share `spoken` loses its punctuation."""
    by_length: dict[int, list[tuple[list[int], list[float]]]] = {}
    for text, labels in chance.sample(rows, len(rows)):
        bare = chance.random() < spoken
        ids = encode([w for w in split(text) if not bare or w.text[-1].isalnum()], pieces).ids
        shares = [(emotion in labels) / len(labels) for emotion in EMOTIONS]
        by_length.setdefault(len(ids), []).append((ids, shares))
    batches = [
        ([ids for ids, _ in batch], torch.tensor([shares for _, shares in batch]))
        for same in by_length.values()
        for start in range(0, len(same), BATCH)
        if len(batch := same[start : start + BATCH]) >= 8 or not spoken
    ]
    return chance.sample(batches, len(batches))
