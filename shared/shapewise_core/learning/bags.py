"""Multiple-instance learning: a bag is positive if any one of its instances is.

A pooling rule turns the instances' scores into a score per bag. It also gives each instance's
share, the derivative of its bag's score by its own, through which any loss reaches the instances.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from shapewise_core.arrays import Bools, Floats, Longs
from shapewise_core.compute.jit import kernel
from shapewise_core.learning.losses import sigmoid, softplus


@dataclass(frozen=True)
class Bags:
    """B bags of consecutive instances, none empty, with a label and a weight each."""

    sizes: Longs
    labels: Bools
    weights: Floats

    @classmethod
    def joined(cls, parts: Sequence["Bags"]) -> "Bags":
        """All the parts' bags, in order."""
        return cls(
            np.concatenate([part.sizes for part in parts]),
            np.concatenate([part.labels for part in parts]),
            np.concatenate([part.weights for part in parts]),
        )

    def repeated(self, times: int) -> "Bags":
        """The same bags with each instance in so many forms, such as directions or scales."""
        return Bags(self.sizes * times, self.labels, self.weights)


Pooling = Callable[[Floats, Longs], tuple[Floats, Floats]]


@kernel
def maximum(scores: Floats, sizes: Longs) -> tuple[Floats, Floats]:
    """Equations 2.9 and 2.10 of Kokkinos (2013): the best instance speaks for its bag."""
    pooled, shares = np.empty(len(sizes), np.float32), np.zeros(len(scores), np.float32)
    start = 0
    for bag in range(len(sizes)):
        members = scores[start : start + sizes[bag]]
        best, ties = members[0], 0
        for score in members:
            best = max(best, score)
        for score in members:
            ties += score == best
        for member in range(len(members)):
            shares[start + member] = np.float32(members[member] == best) / np.float32(ties)
        pooled[bag] = best
        start += sizes[bag]
    return pooled, shares


def noisy_or(scores: Floats, sizes: Longs) -> tuple[Floats, Floats]:
    """Viola, Platt and Zhang (2005): a bag is negative if every instance, independently, is."""
    surprise = np.add.reduceat(softplus(scores), np.cumsum(sizes) - sizes) + np.float32(1e-20)
    positive = -np.expm1(-surprise)
    return surprise + np.log(positive), sigmoid(scores) / np.repeat(positive, sizes)
