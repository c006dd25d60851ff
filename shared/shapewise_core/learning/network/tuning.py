"""Sizing a run of the trainer to a user's data set. Importing this does not import PyTorch."""

from collections.abc import Sequence
from importlib import util

import numpy as np

from shapewise_core.arrays import Bytes
from shapewise_core.errors import InvalidInputError
from shapewise_core.learning.network.architecture import Architecture

Pair = tuple[Bytes, Bytes]
"""An image and its targets."""

TUNING_RATE = 1e-3


def has_torch() -> bool:
    """Whether networks can be trained here."""
    return util.find_spec("torch") is not None


def planned_steps(images: int, steps: int | None) -> int:
    """`steps`, or a few minutes' worth that grows with the `images`. Refuses what cannot run."""
    if not has_torch():
        raise InvalidInputError("method net needs PyTorch: install Shapewise's extra named torch")
    if not images or (steps is not None and steps < 1):
        raise InvalidInputError("training needs at least one image and one step")
    return min(2000, 400 + 10 * images) if steps is None else steps


def crop_side(pairs: Sequence[Pair], architecture: Architecture, most: int) -> int:
    """A side that the network can take, and that covers the shorter side of a usual image."""
    usual_side = int(np.median([min(pixels.shape[:2]) for pixels, _ in pairs]))
    return min(most, -(-usual_side // architecture.stride) * architecture.stride)
