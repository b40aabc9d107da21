"""The first layers of MiniLM, with a head for the act and three for each word."""

import logging
import time
from collections.abc import Iterator, Sequence
from itertools import count, islice
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from tertulia.parser.claims.tagger import MAX_PIECES, encode
from tertulia.parser.claims.tags import PHRASE_ROLES, Act, Kind, Role, Setting, Start
from tertulia.parser.wordpieces import WordPieces
from training.claims.examples import Example
from training.programs import minilm
from training.programs.export import Writer
from training.programs.loss import Layout
from training.programs.network import WIDE, EncoderLayer, table

LAYERS, BATCH, WARM_UP_STEPS = 3, 32, 60
ENCODER_RATE, HEAD_RATE = 4e-4, 2e-3
IGNORED = -100
# Nothing reads the words' tags in these.
UNTAGGED = (Act.OTHER, Act.SMALL_TALK, Act.REQUEST, Act.RECALL)

log = logging.getLogger(__name__)


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.positions, self.first_norm = table(MAX_PIECES, WIDE), nn.LayerNorm(WIDE, 1e-12)
        self.encoder = nn.ModuleList(EncoderLayer(dropout=0.05) for _ in range(LAYERS))
        self.load_state_dict(minilm.encoder_state(LAYERS, MAX_PIECES))
        self.capitals, self.settings = table(2, WIDE, 0.01), table(len(Setting), WIDE, 0.01)
        self.act = nn.Linear(2 * WIDE, len(Act))
        self.heads = nn.ModuleList(nn.Linear(WIDE, len(tags)) for tags in (Role, Kind, Start))

    def loss(self, batch: Sequence[Example], pieces: WordPieces) -> tuple[Tensor, Tensor]:
        """For the acts, and for the words."""
        encodings = [encode(example.words, pieces) for example in batch]
        layout = Layout([len(each.ids) for each in encodings])
        vectors = torch.from_numpy(pieces.embed([i for each in encodings for i in each.ids]))
        capitals = torch.tensor([flag for each in encodings for flag in each.capitals])
        settings = torch.tensor([example.setting for example in batch])[layout.owners]
        x = self.first_norm(vectors + functional.embedding(layout.places, self.positions))
        x = x + functional.embedding(capitals, self.capitals)
        x = x + functional.embedding(settings, self.settings)
        for layer in self.encoder:
            x = layer(x, layout.everywhere)

        means = layout.pad(x).sum(1) / layout.real.sum(1, keepdim=True)
        acts = self.act(torch.cat([x[layout.starts], means], 1))
        wanted = torch.tensor([example.act for example in batch])
        rows = [
            (
                start + first,
                word.role,
                word.kind if word.role in PHRASE_ROLES else IGNORED,
                word.start if word.role else IGNORED,
            )
            for example, encoding, start in zip(
                batch, encodings, layout.starts.tolist(), strict=True
            )
            if example.act not in UNTAGGED
            for word, first in zip(example.words, encoding.firsts, strict=False)
        ]
        at, *tags = torch.tensor(rows).T
        for_words = sum(
            functional.cross_entropy(head(x[at]), right, reduction="sum")
            for head, right in zip(self.heads, tags, strict=True)
        )
        return functional.cross_entropy(acts, wanted), for_words / len(batch)

    @torch.no_grad()
    def export(self, file: Path) -> None:
        g = Writer()
        vectors = g.input("vectors")
        capitals, places, setting = (
            g.input(n, np.int64) for n in ("capitals", "places", "setting")
        )
        x = g.norm(g.Add(vectors, g.lookup(self.positions, places)), self.first_norm)
        x = g.Add(x, g.Add(g.lookup(self.capitals, capitals), g.lookup(self.settings, setting)))
        for layer in self.encoder:
            x = g.encoder_layer(x, layer)
        whole = g.Concat(g.Gather(x, [0]), g.ReduceMean(x, [0]), axis=1)
        g.output("acts", g.Softmax(g.linear(whole, self.act)))
        for name, head in zip(("roles", "kinds", "starts"), self.heads, strict=True):
            g.output(name, g.Softmax(g.linear(x, head)))
        g.save(file)


def fit(net: Network, examples: Iterator[Example], pieces: WordPieces, seconds: float) -> None:
    """Trains for that much processor time."""
    pretrained = [net.positions, *net.first_norm.parameters(), *net.encoder.parameters()]
    new = [net.capitals, net.settings, *net.act.parameters(), *net.heads.parameters()]
    groups = [{"params": pretrained}, {"params": new}]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
    start, recent = time.thread_time(), torch.zeros(2)
    for step in count(1):
        left = 1 - (time.thread_time() - start) / seconds
        if left <= 0:
            return
        for group, rate in zip(optimiser.param_groups, (ENCODER_RATE, HEAD_RATE), strict=True):
            group["lr"] = rate * min(step / WARM_UP_STEPS, 1, left / 0.8)
        for_acts, for_words = net.loss(list(islice(examples, BATCH)), pieces)
        (for_acts + for_words / 2).backward()
        nn.utils.clip_grad_norm_(net.parameters(), 2.0, foreach=True)
        optimiser.step()
        optimiser.zero_grad()
        recent += torch.stack([for_acts, for_words]).detach() / 200
        if step % 200 == 0:
            log.info("step %d: loss %.3f on acts, %.3f on words", step, *recent)
            recent.zero_()
