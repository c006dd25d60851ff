"""What goes before and after a run of the trainer. Importing this does not import PyTorch."""

from collections.abc import Sequence

import numpy as np

from shapewise_core.arrays import Bytes
from shapewise_core.errors import InvalidInputError
from shapewise_core.learning.methods import require_torch
from shapewise_core.learning.model_file import Card, ModelFile
from shapewise_core.learning.network.architecture import Architecture, Network

Pair = tuple[Bytes, Bytes]
"""An image and its targets."""

TUNING_RATE = 1e-3


def planned_steps(images: int, steps: int | None) -> int:
    """`steps`, or a few minutes' worth that grows with the `images`. Refuses what cannot run."""
    require_torch()
    if not images or (steps is not None and steps < 1):
        raise InvalidInputError("training needs at least one image and one step")
    return min(2000, 400 + 10 * images) if steps is None else steps


def crop_side(pairs: Sequence[Pair], architecture: Architecture, most: int) -> int:
    """A side that the network can take, and that covers the shorter side of a usual image."""
    usual_side = int(np.median([min(pixels.shape[:2]) for pixels, _ in pairs]))
    return min(most, -(-usual_side // architecture.stride) * architecture.stride)


def model_of(
    service: str, network: Network, *, parent: ModelFile | None, steps: int, seed: int
) -> ModelFile:
    """A trained network's file. One tuned from a shipped `parent` inherits its terms."""
    origin = "tuned from a shipped one" if parent else "trained from scratch"
    card = Card(
        summary=f"A compact U-net, {origin}.",
        terms=parent.card.terms if parent else "",
        options={"steps": str(steps), "seed": str(seed)},
    )
    return ModelFile(service, "net", network.arrays(), network.config(), card)
