"""Runs the network on a batch of examples with their right answers."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from tertulia.parser.wordpieces import WordPieces
from training.programs.examples import IGNORED, Example
from training.programs.network import HEADS, POINTER, WIDTH, Network

SMOOTHING = 0.02


class Layout:
    """Where the rows of sequences that lie end to end belong in a padded batch."""

    def __init__(self, lengths: list[int]) -> None:
        sizes = torch.tensor(lengths)
        self.real = torch.arange(max(lengths)) < sizes[:, None]
        self.owners, self.places = self.real.nonzero(as_tuple=True)
        self.starts = sizes.cumsum(0) - sizes
        self._rows = self.real.flatten().nonzero()[:, 0]

    def pad(self, rows: Tensor) -> Tensor:
        padded = rows.new_zeros(self.real.numel(), rows.shape[1])
        return padded.index_copy_(0, self._rows, rows).unflatten(0, self.real.shape)

    def attend(self, queries: Tensor, keys: Tensor, values: Tensor, real: Tensor | None) -> Tensor:
        """Attends to the `real` keys, or without them to the earlier ones."""
        mask = None if real is None else real[:, None, None]
        found = functional.scaled_dot_product_attention(
            queries, keys, values, mask, is_causal=real is None
        )
        return found.transpose(1, 2).flatten(0, 1).flatten(1).index_select(0, self._rows)

    def everywhere(self, mixed: Tensor, heads: int) -> Tensor:
        return self.attend(*by_head(self.pad(mixed), 3, heads), self.real)

    def backwards(self, mixed: Tensor, heads: int) -> Tensor:
        return self.attend(*by_head(self.pad(mixed), 3, heads), None)


def by_head(padded: Tensor, parts: int, heads: int) -> list[Tensor]:
    return [part.transpose(1, 2) for part in padded.unflatten(2, (parts, heads, -1)).unbind(2)]


def losses(net: Network, pieces: WordPieces, batch: Sequence[Example]) -> tuple[Tensor, ...]:
    """What to minimise, and for each example its surprise and its number of wrong steps."""
    words = Layout([len(example.utterance.ids) for example in batch])
    known = Layout([len(example.features) for example in batch])
    steps = Layout([len(example.steps) for example in batch])
    vectors = torch.from_numpy(pieces.embed([i for e in batch for i in e.utterance.ids]))
    shapes = torch.tensor([shape for e in batch for shape in e.utterance.shapes])
    features = 6 * net.features[torch.tensor([number for e in batch for number in e.features])]
    rows = torch.tensor([row for example in batch for row in example.steps])
    last, slots, outer, first, final, wanted = rows.T

    gist = known.pad(features).sum(1) * known.real.sum(1, keepdim=True) ** -0.5
    told = torch.zeros_like(vectors).index_copy(0, words.starts, net.tell_encoder(gist))
    encoded = net.drop(net.encode(vectors, words.places, shapes, told, words.everywhere))
    memory = torch.cat([words.pad(net.remember(encoded)), known.pad(net.remember(features))], 1)
    keys, values = by_head(memory, 2, HEADS)
    real = torch.cat([words.real, known.real], 1)

    def consult(queries: Tensor, heads: int) -> Tensor:
        return steps.attend(*by_head(steps.pad(queries), 1, heads), keys, values, real)

    after = first.nonzero()[:, 0]
    offsets = words.starts[steps.owners[after]]
    copied = net.copied(encoded[offsets + first[after]])[:, :WIDTH]
    copied = copied + net.copied(encoded[offsets + final[after]])[:, WIDTH:]
    x = net.step_inputs(last, slots, outer, steps.places).index_add(0, after, copied)
    x = net.drop(x + net.gist(gist + encoded[words.starts]).index_select(0, steps.owners))
    for layer in net.decoder:
        x = layer(x, steps.backwards, consult)
    x = net.last_norm(x)

    scores = net.action_scores(x).log_softmax(1)
    surprise = functional.nll_loss(scores, wanted, reduction="none")
    wrong = (scores.argmax(1) != wanted) & (wanted != IGNORED)
    if any(example.pointers for example in batch):
        at, spans, right = _pointing(net, batch, x, words.pad(net.edges(encoded)), steps)
        surprise = surprise.index_add(
            0, at, functional.cross_entropy(spans, right, reduction="none")
        )
        wrong[at] = spans.argmax(1) != right
    total = surprise.sum() - SMOOTHING * scores[wanted != IGNORED].mean(1).sum()
    return (
        total,
        steps.pad(surprise.detach()[:, None]).sum((1, 2)),
        steps.pad(wrong[:, None]).sum((1, 2)),
    )


def _pointing(
    net: Network, batch: Sequence[Example], states: Tensor, edges: Tensor, steps: Layout
) -> tuple[Tensor, Tensor, Tensor]:
    """The rows that point, their scores for every span, and the right spans."""
    pointers = torch.tensor([(n, *p) for n, example in enumerate(batch) for p in example.pointers])
    owners, places, numeric, first, last = pointers.T
    at, size = steps.starts[owners] + places, edges.shape[1]
    starts, ends, numbers = torch.zeros(3, len(batch), size, dtype=torch.bool)
    for n in set(owners.tolist()):
        utterance = batch[n].utterance
        starts[n, utterance.starts()] = ends[n, utterance.ends()] = True
        numbers[n, list(utterance.numbers())] = True
    strings = (starts[:, :, None] & ends[:, None]).triu()
    allowed = torch.where(numeric[:, None, None] > 0, numbers.diag_embed()[owners], strings[owners])
    opening, closing, left, right = edges[owners].split(POINTER, 2)
    opens, closes = net.point(states[at])[:, :, None].split(POINTER, 1)
    scores = (opening @ opens + (closing @ closes).mT + left @ right.mT) * POINTER**-0.5
    return at, scores.masked_fill(~allowed, -1e9).flatten(1), first * size + last
