"""Geometric words, and a shape as a soft bag of them (thesis 3.3, after Shape Google)."""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.cluster.vq import kmeans2

from shapewise_core.arrays import Floats


@dataclass(frozen=True)
class Vocabulary:
    """Word k claims a descriptor d in proportion to ``exp(d @ weights[:, k] + offsets[k])``.

    That is a Gaussian around each cluster's centre, with the square multiplied out.
    """

    weights: Floats
    offsets: Floats

    @classmethod
    def learn(cls, descriptors: Floats, words: int, random: np.random.Generator) -> Self:
        """Cluster (N, D) descriptors, half whitened: whitening fully would blow up their noise."""
        mean, spread = descriptors.mean(axis=0), descriptors.std(axis=0) + 1e-6
        variances, axes = np.linalg.eigh(np.cov(((descriptors - mean) / spread).T))
        whitening = axes / (variances + 0.05) ** 0.25 / spread[:, None]
        points = (descriptors - mean) @ whitening
        with warnings.catch_warnings(action="ignore"):  # Of empty clusters, which do no harm.
            centres, nearest = kmeans2(points, words, 12, minit="points", rng=random)
        variance = np.median(np.square(points - centres[nearest]).sum(axis=1)) / 2 + 1e-3
        weights = whitening @ centres.T / variance
        offsets = -mean @ weights - np.square(centres).sum(axis=1) / (2 * variance)
        return cls(weights.astype(np.float32), offsets.astype(np.float32))

    def bag(self, descriptors: Floats) -> Floats:
        """Each word's share of descriptors that were drawn in proportion to area. Sums to 1."""
        claims = descriptors @ self.weights + self.offsets
        claims = np.exp(np.maximum(claims - claims.max(axis=1, keepdims=True), -30))
        return np.asarray((claims / claims.sum(axis=1, keepdims=True)).mean(axis=0), np.float32)
