"""Mixes a recording's channels into one."""

import numpy as np
from numpy.typing import NDArray


class Mixer:
    """Averages the channels. One that is wired the wrong way round would cancel the first, so it
    is turned over. The result is the same however the stream is cut into blocks."""

    def __init__(self) -> None:
        self._agreement: NDArray[np.float64] = np.zeros(1)

    def __call__(self, block: NDArray[np.float32]) -> NDArray[np.float32]:
        """From samples x channels."""
        if block.shape[1] == 1 or not len(block):
            return block[:, 0]
        first, others = block[:, :1], block[:, 1:]
        # Negative once the difference of two channels has had three times the power of their sum.
        each = first**2 + others**2 + 4 * first * others
        agreement = self._agreement + each.cumsum(axis=0, dtype=np.float64)
        self._agreement = agreement[-1]
        total = first[:, 0] + np.einsum("ij->i", np.where(agreement < 0, -others, others))
        return np.asarray(total / block.shape[1], np.float32)
