"""Muon for the decoder's matrices, which start from nothing, and AdamW for the rest."""

import torch
from torch import Tensor, nn

from training.programs.network import WIDTH, Network

ENCODER_RATE, TABLE_RATE, MATRIX_RATE = 2.5e-4, 2.5e-3, 7e-3
MOMENTUM, DECAY = 0.93, 0.04


class Optimiser:
    def __init__(self, net: Network) -> None:
        self._trained = [p for p in net.parameters() if p.requires_grad]
        encoder = [p for p in net.encoder.parameters() if p.requires_grad]
        self._matrices = [p for p in net.decoder.parameters() if p.ndim == 2]
        self._velocities = [torch.zeros_like(matrix) for matrix in self._matrices]
        taken = {*encoder, *self._matrices}
        linear = [m.weight for m in net.children() if isinstance(m, nn.Linear)]
        tables = [p for p in self._trained if p not in taken | set(linear)]
        self._rates = (ENCODER_RATE, TABLE_RATE / 3, TABLE_RATE)
        groups = [{"params": group} for group in (encoder, linear, tables)]
        self._adam = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.02, fused=True)

    @torch.no_grad()
    def step(self, pace: float) -> None:
        """`pace` scales every learning rate."""
        nn.utils.clip_grad_norm_(self._trained, 5.0, foreach=True)
        for group, rate in zip(self._adam.param_groups, self._rates, strict=True):
            group["lr"] = rate * pace
        self._adam.step()
        for matrix, velocity in zip(self._matrices, self._velocities, strict=True):
            velocity.lerp_(matrix.grad, 1 - MOMENTUM)
            update = _orthogonal(matrix.grad.lerp(velocity, MOMENTUM))
            rate = MATRIX_RATE * pace
            matrix.mul_(1 - rate * DECAY).sub_(update, alpha=rate * (len(matrix) / WIDTH) ** 0.5)
        for parameter in self._trained:
            parameter.grad = None


def _orthogonal(update: Tensor) -> Tensor:
    """Evens out the singular values, roughly: three Newton-Schulz steps are all it is worth."""
    tall = len(update) > update.shape[1]
    x = update.T if tall else update
    for step in range(3):
        square = x @ x.T
        if step == 0:
            # A tighter bound on the largest singular value than the norm of x.
            bound = square.norm() + 1e-20
            x, square = x / bound.sqrt(), square / bound
        x = torch.addmm(
            x, torch.addmm(square, square, square, beta=-4.775, alpha=2.0315), x, beta=3.4445
        )
    return x.T if tall else x
