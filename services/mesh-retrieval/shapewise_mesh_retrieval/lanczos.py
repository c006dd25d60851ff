"""The lowest eigenpairs of a Laplacian, by shift-and-invert block Lanczos in single precision.

Sixteen vectors at a time turn both the triangular solves and the orthogonalisation into wide
vector work, and find an eigenvalue as many as sixteen times.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import splu

from shapewise_core.arrays import Doubles, Floats, Ints
from shapewise_core.compute import progress, simd
from shapewise_core.compute.jit import kernel
from shapewise_core.compute.simd import LANES
from shapewise_mesh_retrieval import panels
from shapewise_mesh_retrieval.laplacian import Laplacian

RESIDUAL = 3e-3
"""The residual, relative to its eigenvalue, at which a pair has converged. The eigenvalue's own
error is of the order of its square."""


class NotConvergedError(ArithmeticError):
    """The basis filled up, or lost its rank, before the pairs converged."""


@dataclass(frozen=True)
class ShiftedInverse:
    """``sqrt(M) (K + shift M)^-1 sqrt(M)``, factorised, with its vertices in the factor's order."""

    shift: float
    place: Ints
    """Each vertex's row."""
    root_mass: Floats
    factor: sparse.csc_array
    """Lower triangular, with its diagonal of ones stored."""
    inverse_pivots: Floats

    @classmethod
    def of(cls, operator: Laplacian, shift: float) -> "ShiftedInverse":
        shifted = operator.stiffness + sparse.diags_array(shift * operator.mass)
        lu = splu(
            sparse.csc_array(shifted),
            permc_spec="MMD_AT_PLUS_A",
            diag_pivot_thresh=0,
            relax=1,
            panel_size=4,
            options={"SymmetricMode": True},
        )
        root_mass = np.empty(len(operator.mass), np.float32)
        root_mass[lu.perm_c] = np.sqrt(operator.mass)
        pivots = (1 / lu.U.diagonal()).astype(np.float32)
        factor = lu.L
        factor.data = factor.data.astype(np.float32)
        return cls(shift, lu.perm_c.copy(), root_mass, factor, pivots)

    def apply(self, block: Floats) -> None:
        """Multiply panels in place."""
        factor = self.factor
        for panel in block:
            _solve(
                factor.indptr,
                factor.indices,
                factor.data,
                self.inverse_pivots,
                self.root_mass,
                panel,
            )


@kernel
def _solve(
    starts: Ints, rows: Ints, values: Floats, inverse_pivots: Floats, scales: Floats, panel: Floats
) -> None:
    """Scale the rows, solve ``L D L' x = b`` for all 16 columns in place, and scale them again."""
    _scale(scales, panel)
    for column in range(len(scales)):
        solved = simd.load(panel, column * LANES)
        for entry in range(starts[column], starts[column + 1]):
            at = rows[entry] * LANES
            simd.store(panel, at, simd.load(panel, at) - simd.broadcast(values, entry) * solved)
        simd.store(panel, column * LANES, solved * simd.broadcast(inverse_pivots, column))
    for column in range(len(scales) - 1, -1, -1):
        even = simd.load(panel, column * LANES)
        odd = simd.splat(0.0)
        simd.store(panel, column * LANES, odd)  # So that the diagonal entry adds nothing.
        entry, stop = starts[column], starts[column + 1]
        while entry + 1 < stop:  # Two sums, so that one need not wait for the other.
            even -= simd.broadcast(values, entry) * simd.load(panel, rows[entry] * LANES)
            odd -= simd.broadcast(values, entry + 1) * simd.load(panel, rows[entry + 1] * LANES)
            entry += 2
        if entry < stop:
            even -= simd.broadcast(values, entry) * simd.load(panel, rows[entry] * LANES)
        simd.store(panel, column * LANES, even + odd)
    _scale(scales, panel)


@kernel(inline=True)
def _scale(scales: Floats, panel: Floats) -> None:
    for row in range(len(scales)):
        simd.store(panel, row * LANES, simd.load(panel, row * LANES) * simd.broadcast(scales, row))


def block_lanczos(inverse: ShiftedInverse, count: int, width: int) -> tuple[Doubles, Floats]:
    """The `count` lowest eigenvalues and their (N, count) functions, `width` vectors a step."""
    size, step = len(inverse.place), width // LANES
    most = min(size // width, 6 * count // width + 12) * width
    block = panels.zeros(step, size)
    basis = simd.empty(
        most // LANES, *block.shape[1:]
    )  # Pages that are never reached cost nothing.
    projected = np.zeros((most, most), np.float32)

    block[:, :size] = np.random.default_rng(0).random((step, size, LANES), np.float32) - 0.5
    inverse.apply(block)
    _orthonormalise(block)
    next_check = 2 * count + 5 * width + count // 10
    for filled in range(width, most + 1, width):
        progress.report("eigenpairs", min(filled, next_check), next_check)
        last, stop = slice(filled - width, filled), filled // LANES
        basis[stop - step : stop] = block
        inverse.apply(block)
        # In exact arithmetic only the last two blocks matter. The second pass removes the rounding.
        for start in (max(0, stop - 2 * step), 0):
            amounts = panels.inner_products(basis[start:stop], block)
            panels.add_product(block, basis[start:stop], -amounts)
            projected[start * LANES : filled, last] += amounts
        coupling = _orthonormalise(block)
        if filled >= min(next_check, most):
            inverted, mixtures = linalg.eigh(projected[:filled, :filled], lower=False, driver="evd")
            inverted, mixtures = inverted[: -count - 1 : -1], mixtures[:, : -count - 1 : -1]
            if (np.linalg.norm(coupling @ mixtures[last], axis=0) < RESIDUAL * inverted).all():
                values = 1 / inverted.astype(np.float64) - inverse.shift
                return values, _functions(inverse, basis[:stop], mixtures)
            next_check = filled + max(width, count // 8)
    raise NotConvergedError


def _functions(inverse: ShiftedInverse, basis: Floats, mixtures: Floats) -> Floats:
    size, count = len(inverse.place), mixtures.shape[1]
    vectors = panels.zeros(-(-count // LANES), size)
    panels.add_product(vectors, basis, np.pad(mixtures, ((0, 0), (0, -count % LANES))))
    rows = vectors.transpose(1, 0, 2)[inverse.place].reshape(size, -1)
    return np.asarray(rows[:, :count] / inverse.root_mass[inverse.place, None], np.float32)


def _orthonormalise(block: Floats) -> Doubles:
    """QR by Cholesky, in place; gives R. Columns far from orthogonal need a second pass."""
    triangle = np.eye(len(block) * LANES)
    for _ in range(3):
        try:
            step = np.linalg.cholesky(panels.inner_products(block, block).astype(float), upper=True)
        except np.linalg.LinAlgError:
            break
        inverse, before = np.linalg.inv(step), block.copy()
        block.fill(0)
        panels.add_product(block, before, inverse.astype(np.float32))
        triangle = step @ triangle
        if np.linalg.norm(step) * np.linalg.norm(inverse) < 4 * len(step):
            return triangle
    raise NotConvergedError
