"""The one form that audio takes inside a conversation."""

import numpy as np
from numpy.typing import NDArray

SAMPLE_RATE = 16_000
FRAME = 512  # samples, which is 32 ms

Samples = NDArray[np.float32]  # one channel, from -1 to 1
