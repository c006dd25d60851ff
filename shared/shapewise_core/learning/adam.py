"""Adam with decoupled weight decay (Loshchilov and Hutter, 2019), for NumPy learners."""

import numpy as np

from shapewise_core.arrays import Floats
from shapewise_core.compute.jit import kernel

_MEAN_RATE, _SQUARE_RATE, _TINY = np.float32(0.1), np.float32(0.01), np.float32(1e-16)


@kernel
def adamw(
    values: Floats, gradient: Floats, moments: Floats, rate: np.float32, decay: np.float32
) -> None:
    """Take a step in N `values`. `moments` is (2, N), and starts as zeros."""
    mean, square = moments[0], moments[1]
    for at in range(len(values)):
        mean[at] += _MEAN_RATE * (gradient[at] - mean[at])
        square[at] += _SQUARE_RATE * (gradient[at] * gradient[at] - square[at])
        values[at] -= rate * (mean[at] / np.sqrt(square[at] + _TINY) + decay * values[at])
