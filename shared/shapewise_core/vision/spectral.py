"""Normalised cuts of a map of curves, and the spectral gradient that they give.

Shi and Malik, "Normalized cuts and image segmentation" (2000), with the intervening-contour
affinity and the gradient of Arbelaez, Maire, Fowlkes and Malik (2011). The work grows faster than
the number of pixels, so give these functions a reduced map: some ten thousand pixels.
"""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from shapewise_core.arrays import Doubles, Floats
from shapewise_core.compute import progress
from shapewise_core.vision.filters import gradient_energy
from shapewise_core.vision.sampling import Level

_LEAST_AFFINITY = 1e-4  # Keeps the graph connected.
_SHIFT = 1e-5  # Below the smallest eigenvalue, which is 0.


def normalised_cuts(
    barrier: Floats, *, count: int = 9, radius: int = 2, softness: float = 0.1
) -> tuple[Floats, Floats]:
    """The `count` smallest non-trivial solutions of (D - W) v = lambda D v.

    Pixels of the (h, w) `barrier` within `radius` have the affinity exp(-b / `softness`), where b
    is the highest barrier on the line between them. Gives the rising eigenvalues and (count, h, w)
    eigenvectors with a mean square of 1; zeros where the map is too small to have so many.
    """
    from scipy import sparse  # Slow to import, and only this option needs it.
    from scipy.sparse.linalg import LinearOperator, eigsh, splu

    values, vectors = np.zeros(count, np.float32), np.zeros((count, barrier.size), np.float32)
    if (found := min(count, barrier.size - 2)) > 0:
        first, second, highest = _intervening_contours(barrier, radius)
        affinity = np.exp(-highest.astype(np.float64) / softness) + _LEAST_AFFINITY
        upper = sparse.csc_array((affinity, (first, second)), shape=(barrier.size,) * 2)
        degree = sparse.diags_array((upper + upper.T).sum(axis=0))
        laplacian = degree - upper - upper.T
        factors = splu(
            (laplacian + _SHIFT * degree).tocsc(),
            permc_spec="MMD_AT_PLUS_A",
            diag_pivot_thresh=0,
            options={"SymmetricMode": True},
        )

        def solve(vector: Doubles) -> Doubles:
            progress.check()
            return np.asarray(factors.solve(vector))

        inverse = LinearOperator(laplacian.shape, solve, dtype=np.float64)
        start = np.random.default_rng(0).random(barrier.size)
        lambdas, modes = eigsh(
            laplacian, found + 1, degree, sigma=-_SHIFT, OPinv=inverse, v0=start, tol=1e-4
        )
        order = np.argsort(lambdas)[1:]
        values[:found] = lambdas[order]
        vectors[:found] = (modes / np.sqrt(np.mean(modes**2, axis=0))).T[order]
    return values, vectors.reshape(count, *barrier.shape)


def spectral_gradient(barrier: Floats, stride: int) -> Level:
    """The eigenvectors' gradients, each over the root of its eigenvalue, as an oriented level."""
    values, vectors = normalised_cuts(barrier)
    vectors /= np.sqrt(np.maximum(values, _SHIFT))[:, None, None]
    energies = [
        gradient_energy(Level(np.asarray(cv2.merge(list(three))), stride), (1, 1, 1)).planes
        for three in vectors.reshape(-1, 3, *barrier.shape)
    ]
    return Level(np.sum(energies, axis=0), stride)


def _intervening_contours(barrier: Floats, radius: int) -> tuple[NDArray[Any], ...]:
    """Each pair of nearby pixels once, as two flat indices and the highest barrier between."""
    height, width = barrier.shape
    index = np.arange(barrier.size).reshape(barrier.shape)
    pairs = []
    for dy, dx in np.mgrid[: radius + 1, -radius : radius + 1].reshape(2, -1).T.tolist():
        if (dy, dx) <= (0, 0) or dy**2 + dx**2 > radius**2 + 1:
            continue
        first = index[: max(0, height - dy), max(0, -dx) : max(0, width - max(0, dx))].ravel()
        line = np.rint(np.linspace((0, 0), (dy, dx), max(dy, abs(dx)) + 1)).astype(int) @ (width, 1)
        pairs.append((first, first + line[-1], barrier.ravel()[first + line[:, None]].max(axis=0)))
    return tuple(np.concatenate(column) for column in zip(*pairs, strict=True))
