"""A picture that needs no file, with something for every kernel to do."""

import numpy as np

from shapewise_core.arrays import Bytes


def noise(height: int, width: int) -> Bytes:
    """Random RGB pixels, the same each time."""
    return np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8)
