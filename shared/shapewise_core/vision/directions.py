"""A vector's direction, cheaply enough for every pixel of a histogram of gradients."""

import numpy as np

from shapewise_core.compute.jit import kernel


@kernel(inline=True)
def eighths(x: np.float32, y: np.float32) -> np.float32:
    """From 0 to 8, in eighths of a turn from the x axis towards y; right to 0.3 degrees."""
    turn = min(abs(x), abs(y)) / (max(abs(x), abs(y)) + np.float32(1e-12))
    turn += np.float32(0.348) * turn * (np.float32(1) - turn)
    turn = np.float32(2) - turn if abs(y) > abs(x) else turn
    turn = np.float32(4) - turn if x < 0 else turn
    return np.float32(8) - turn if y < 0 else turn
