"""The eigenpairs of the Laplace-Beltrami operator, checked before they are believed."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import ArpackError, eigsh

from shapewise_core.arrays import Doubles, Floats
from shapewise_core.errors import InvalidInputError
from shapewise_mesh_retrieval.lanczos import NotConvergedError, ShiftedInverse, block_lanczos
from shapewise_mesh_retrieval.laplacian import Laplacian

WEYL = 4 * np.pi
"""On any surface of unit area, eigenvalue k is near this times k."""

_ACCURACY = 5e-5
_WIDTHS = (16, 32, 64)
_CLUSTER = 0.01
_DENSE_BELOW = 6  # Times the count: Lanczos would need most of the space for its basis.


@dataclass(frozen=True)
class Spectrum:
    """The eigenpairs of a shape scaled to unit area, lowest first."""

    values: Doubles
    functions: Floats
    """(N, K), orthonormal under `mass`."""
    mass: Doubles
    """(N,), summing to 1."""
    area: float
    """Before scaling. The shape's own eigenvalues are ``values / area``."""


def spectrum_of(operator: Laplacian, count: int) -> Spectrum:
    """The lowest `count` eigenpairs, or all there are."""
    area = float(operator.mass.sum())
    operator = Laplacian(operator.stiffness, operator.mass / area)
    count = min(count, len(operator.mass))
    # Small beside the last eigenvalue, for speed; large enough for single precision to hold both.
    shift = WEYL * count / 30
    is_small = len(operator.mass) < _DENSE_BELOW * max(count, 2 * _WIDTHS[0])
    values, functions = (_dense if is_small else _iterative)(operator, count, shift)
    values[0] = 0
    return Spectrum(np.maximum(values, 0), functions, operator.mass, area)


def _dense(operator: Laplacian, count: int, shift: float) -> tuple[Doubles, Floats]:
    """Inverted, so that the huge eigenvalues of tiny triangles cannot drown the lowest."""
    mass, size = np.diag(operator.mass), len(operator.mass)
    shifted = operator.stiffness.toarray() + shift * mass
    inverted, functions = linalg.eigh(mass, shifted, subset_by_index=(size - count, size - 1))
    inverted = np.maximum(inverted[::-1], 1e-14 / shift)
    return 1 / inverted - shift, (functions[:, ::-1] / np.sqrt(inverted)).astype(np.float32)


def _iterative(operator: Laplacian, count: int, shift: float) -> tuple[Doubles, Floats]:
    inverse = ShiftedInverse.of(operator, shift)
    with suppress(NotConvergedError):
        for width in _WIDTHS:
            values, functions = block_lanczos(inverse, count, width)
            if not _is_accurate(operator, values, functions):
                break
            # A block finds an eigenvalue no more often than it is wide, and no residual shows that.
            if not (values[width - 1 :] < (1 + _CLUSTER) * values[: 1 - width]).any():
                return values, functions
    # Single precision was not enough. ARPACK, in double, is several times slower.
    start = np.random.default_rng(0).random(len(operator.mass))
    try:
        values, functions = eigsh(
            operator.stiffness, count, sparse.diags_array(operator.mass), -shift, v0=start
        )
    except ArpackError as error:
        raise InvalidInputError(
            "the mesh is too degenerate for its spectrum to converge"
        ) from error
    order = np.argsort(values)
    return values[order], functions[:, order].astype(np.float32)


def _is_accurate(operator: Laplacian, values: Doubles, functions: Floats) -> bool:
    """Check the lowest pairs, which a rounded factor harms most, in double precision."""
    tried = slice(1, 4)
    sample = functions[:, tried].astype(np.float64)
    energies = np.einsum("nk,nk->k", sample, operator.stiffness @ sample)
    quotients = energies / (operator.mass @ sample**2)
    return bool((np.abs(quotients - values[tried]) < _ACCURACY * np.maximum(quotients, 1)).all())
