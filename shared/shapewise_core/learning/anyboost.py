"""Anyboost: gradient descent on any loss, one weak learner at a time.

Mason, Baxter, Bartlett and Frean, "Boosting algorithms as gradient descent" (1999), as used in
section 2.1 of Kokkinos (2013). The weak learners are confidence-rated trees that ask the same
question at every node of a level, so that they run on whole vectors of points without branching.
"""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from shapewise_core.arrays import Bytes, Floats, Ints, Longs
from shapewise_core.compute import parallel, progress
from shapewise_core.compute.jit import kernel
from shapewise_core.errors import InvalidInputError
from shapewise_core.learning.bags import Bags, Pooling, maximum
from shapewise_core.learning.losses import Loss, f_measure
from shapewise_core.learning.model_file import ModelFile

_BINS = 32
_QUANTILE_SAMPLES = 20_000
_STEPS = (0.125, 0.25, 0.5, 1.0)  # Tried in turn, for as long as the loss falls.
_PRIOR = 1e-4  # Of all the weight: keeps a leaf with next to none from voting.
_BLOCK = 512
_MOST_TREES, _MOST_DEPTH = 4096, 8


@dataclass(frozen=True)
class BoostedTrees:
    """T trees of depth D. Bit d of a leaf's number says if feature d exceeds threshold d."""

    features: Ints
    """(T, D)."""
    thresholds: Floats
    """(T, D)."""
    leaves: Floats
    """(T, 2 ** D), with each round's step already in them."""

    def scores(self, features: Floats) -> Floats:
        """The sum of all trees at (F, N) features."""
        return _scores(features, self.features, self.thresholds, self.leaves)

    @classmethod
    def from_model(cls, model: ModelFile, name: str, feature_count: int) -> Self:
        """Read and check the arrays ``name.features``, ``name.thresholds`` and ``name.leaves``."""
        features = model.array(f"{name}.features", np.int32, (None, None))
        trees, depth = features.shape
        if not (0 < trees <= _MOST_TREES and 0 < depth <= _MOST_DEPTH):
            raise InvalidInputError(f"the model's {name!r} has {trees} trees of depth {depth}")
        if not 0 <= features.min() <= features.max() < feature_count:
            raise InvalidInputError(f"the model's {name!r} asks for a feature that does not exist")
        return cls(
            features,
            model.array(f"{name}.thresholds", np.float32, (trees, depth)),
            model.array(f"{name}.leaves", np.float32, (trees, 1 << depth)),
        )


def anyboost(
    features: Floats,
    bags: Bags,
    *,
    loss: Loss = f_measure,
    pooling: Pooling = maximum,
    rounds: int = 64,
    depth: int = 4,
) -> BoostedTrees:
    """Boost trees on the (F, N) features of instances, which lie in the order of their bags."""
    if features.shape[1] != bags.sizes.sum() or not bags.sizes.all():
        raise ValueError("every instance must be in one bag, and no bag may be empty")
    some = features[:, :: 1 + features.shape[1] // _QUANTILE_SAMPLES]
    cuts = np.quantile(some, np.arange(1, _BINS) / _BINS, axis=1).T.astype(np.float32)
    binned = np.array(
        [
            np.searchsorted(cut, row).astype(np.uint8)
            for cut, row in zip(cuts, features, strict=True)
        ]
    )

    def assess(scores: Floats) -> tuple[float, Floats]:
        """The loss, and the direction of steepest descent of equation 2.3."""
        pooled, shares = pooling(scores, bags.sizes)
        value, gradient = loss(pooled, bags.labels, bags.weights)
        return value, np.repeat(-gradient, bags.sizes) * shares

    scores = np.zeros(features.shape[1], np.float32)
    _, descent = assess(scores)
    trees = []
    for _ in progress.track(range(rounds), "boosting"):
        asked, bins, leaves, leaf = _closest_tree(binned, descent, depth)
        votes, lowest, taken = leaves[leaf], np.inf, 0.0
        for step in _STEPS:
            value, direction = assess(scores + step * votes)
            if value >= lowest:
                break
            lowest, taken, descent = value, step, direction
        scores += taken * votes
        trees.append((asked, cuts[asked, bins], taken * leaves))
    return BoostedTrees(*map(np.array, zip(*trees, strict=True)))


def _closest_tree(binned: Bytes, descent: Floats, depth: int) -> tuple[Ints, Ints, Floats, Bytes]:
    """Equation 2.4, a level at a time. Gives the questions, the votes and each instance's leaf.

    A leaf votes its instances' summed descent over their summed absolute descent, from -1 to 1.
    """
    active = np.flatnonzero(descent)
    pull = descent[active] / np.float32(np.abs(descent).sum() or 1)
    leaf = np.zeros(len(descent), np.uint8)
    asked, bins = np.empty(depth, np.int32), np.empty(depth, np.int32)
    for level in range(depth):
        tally = partial(_tally, binned, active, leaf[active], pull, 1 << level)
        running = np.concatenate(parallel.map(tally, parallel.spans(len(binned)))).cumsum(axis=2)
        sides = np.array([running[:, :, :-1], running[:, :, -1:] - running[:, :, :-1]])
        votes = sides[..., 0] / (sides[..., 1] + _PRIOR)
        agreement = (votes * sides[..., 0]).sum(axis=(0, 2))
        asked[level], bins[level] = np.unravel_index(agreement.argmax(), agreement.shape)
        leaf |= (binned[asked[level]] > int(bins[level])).view(np.uint8) << level
    return asked, bins, votes[:, asked[-1], :, bins[-1]].ravel(), leaf


@kernel
def _tally(
    binned: Bytes, active: Longs, nodes: Bytes, pull: Floats, width: int, span: tuple[int, int]
) -> Floats:
    """For a span of features, the pull and the absolute pull in each of `width` nodes' bins."""
    sums = np.zeros((span[1] - span[0], width, _BINS, 2), np.float32)
    for feature in range(len(sums)):
        row, table = binned[span[0] + feature], sums[feature]
        for n in range(len(active)):
            bin = row[np.uint64(active[n])]
            table[nodes[n], bin, 0] += pull[n]
            table[nodes[n], bin, 1] += abs(pull[n])
    return sums


@kernel
def _scores(features: Floats, asked: Ints, thresholds: Floats, leaves: Floats) -> Floats:
    scores = np.zeros(features.shape[1], np.float32)
    leaf = np.empty(_BLOCK, np.uint32)
    for start in range(0, len(scores), _BLOCK):
        block = scores[start : start + _BLOCK]
        for tree in range(len(asked)):
            leaf[:] = 0
            for level in range(asked.shape[1]):
                row, threshold = features[asked[tree, level], start:], thresholds[tree, level]
                bit = np.uint32(1 << level)
                for n in range(len(block)):
                    leaf[n] |= bit if row[n] > threshold else np.uint32(0)
            for n in range(len(block)):
                block[n] += leaves[tree, leaf[n]]
    return scores
