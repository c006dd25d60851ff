"""Tall matrices as (P, N, 16) panels, and the two products that Lanczos makes of them.

BLAS reaches a third of its speed on matrices only 16 wide. N is a multiple of `ROWS`.
"""

import numpy as np

from shapewise_core.arrays import Floats
from shapewise_core.compute import parallel, simd
from shapewise_core.compute.jit import kernel
from shapewise_core.compute.simd import LANES

ROWS = 64
"""Rows handled together, which stay in the first-level cache while every panel passes."""
_RUNS_PER_THREAD = 100


def zeros(count: int, rows: int) -> Floats:
    """`count` panels of at least so many rows."""
    panels = simd.empty(count, -(-rows // ROWS) * ROWS, LANES)
    panels.fill(0)
    return panels


def inner_products(left: Floats, right: Floats) -> Floats:
    """``left.T @ right``, as a plain matrix."""
    parts = parallel.map(lambda runs: _inner_products(left, right, *runs), _shares(left))
    return np.hstack(np.sum(parts, axis=0))


def add_product(target: Floats, left: Floats, matrix: Floats) -> None:
    """``target += left @ matrix``."""
    columns = matrix.reshape(len(matrix), len(target), LANES).transpose(1, 0, 2)
    columns = np.ascontiguousarray(columns, np.float32)
    parallel.map(lambda runs: _add_product(target, left, columns, *runs), _shares(left))


def _shares(panels: Floats) -> list[tuple[int, int]]:
    return parallel.spans(panels.shape[1] // ROWS, at_least=_RUNS_PER_THREAD)


@kernel
def _inner_products(left: Floats, right: Floats, first: int, stop: int) -> Floats:
    sums, size = np.zeros((len(right), len(left) * LANES, LANES), np.float32), left.shape[1]
    for row in range(first * ROWS, stop * ROWS, ROWS):
        for ours in range(len(left)):
            for theirs in range(len(right)):
                left_at, right_at = (ours * size + row) * LANES, (theirs * size + row) * LANES
                at, shape = (theirs * len(left) + ours) * LANES * LANES, (LANES, ROWS, LANES)
                simd.multiply(left, left_at, (1, LANES), right, right_at, sums, at, shape, True)
    return sums


@kernel
def _add_product(target: Floats, left: Floats, columns: Floats, first: int, stop: int) -> None:
    size = left.shape[1]
    for row in range(first * ROWS, stop * ROWS, ROWS):
        for ours in range(len(left)):
            for theirs in range(len(target)):
                left_at, at = (ours * size + row) * LANES, (theirs * size + row) * LANES
                right_at, shape = (theirs * len(left) + ours) * LANES * LANES, (ROWS, LANES, LANES)
                simd.multiply(left, left_at, (LANES, 1), columns, right_at, target, at, shape, True)
