"""Fisher vectors (Perronnin et al., 2010) of sets of trajectories, in place of bags of words."""

import warnings
from typing import NamedTuple, Self

import numpy as np

from shapewise_core.arrays import Floats

_LEAST_VARIANCE = 1e-2  # As a share of the descriptors' own.


class Mixture(NamedTuple):
    """K Gaussians with diagonal covariance, over the descriptors' D principal components."""

    projection: Floats
    """(descriptor's length, D)."""
    shares: Floats
    means: Floats
    variances: Floats

    @classmethod
    def learn(cls, descriptors: Floats, projection: Floats, words: int, seed: int) -> Self:
        from sklearn.mixture import GaussianMixture

        points = (descriptors @ projection).astype(np.float64)
        floor = _LEAST_VARIANCE * points.var(axis=0).mean() + 1e-5
        found = GaussianMixture(
            words,
            covariance_type="diag",
            reg_covar=floor,
            max_iter=10,
            init_params="random_from_data",
            random_state=seed,
        )
        with warnings.catch_warnings(action="ignore"):  # That it was stopped early, as intended.
            found.fit(points)
        fitted = np.maximum(found.weights_, 1e-4), found.means_, found.covariances_
        return cls(projection, *(values.astype(np.float32) for values in fitted))

    def encode(self, descriptors: Floats, weights: Floats) -> Floats:
        """A vector (G, 2 K D) of unit length for each of G weightings (G, N) of the descriptors."""
        points = descriptors @ self.projection
        powers = np.hstack([points, points**2, np.ones((len(points), 1), np.float32)])
        precisions = 1 / self.variances
        constants = np.log(self.shares) - 0.5 * np.sum(
            self.means**2 * precisions + np.log(self.variances), axis=1
        )
        claims = powers @ np.column_stack([self.means * precisions, -precisions / 2, constants]).T
        claims = np.exp(np.maximum(claims - claims.max(axis=1, keepdims=True), -20))
        claims /= claims.sum(axis=1, keepdims=True)
        sums = (weights[:, None] * claims.T) @ powers
        first, second, mass = np.split(sums, [points.shape[1], -1], axis=2)
        by_mean = (first - mass * self.means) * np.sqrt(precisions)
        by_spread = (second - 2 * self.means * first + mass * self.means**2) * precisions - mass
        gradient = (
            np.dstack([by_mean, by_spread / np.float32(np.sqrt(2))]) / np.sqrt(self.shares)[:, None]
        )
        return unit(np.copysign(np.sqrt(abs(gradient)), gradient).reshape(len(weights), -1))


def unit(vectors: Floats) -> Floats:
    """Each vector on the last axis at length 1, unless it is zero."""
    return np.asarray(
        vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + np.float32(1e-9))
    )
