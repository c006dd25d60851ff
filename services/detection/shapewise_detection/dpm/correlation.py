"""Exact scores of 6x6 filters (thesis eq. 5.8): of a whole bank everywhere, or of one in one place.

Down the columns, a bank uses Toom-Cook's minimal filtering F(3, 6): eight products give three rows
of scores where the plain sum takes eighteen. Along the rows it is a matrix product.
"""

import numpy as np

from shapewise_core.arrays import Floats
from shapewise_core.compute import simd
from shapewise_core.compute.jit import kernel
from shapewise_detection.dpm.hog import CHANNELS
from shapewise_detection.dpm.model import PART

_ROWS = 3
_PRODUCTS = _ROWS + PART - 1
_DEPTH = PART * CHANNELS
_STRIP = 24
"""Columns at a time, which keeps the transformed cells in the first-level cache."""


def _evaluation(terms: int) -> Floats:
    """The matrix that evaluates a polynomial at seven small points and at infinity."""
    points = np.array([0, 1, -1, 2, -2, 0.5, -0.5])
    return np.vstack([np.vander(points, terms, increasing=True), np.eye(terms)[-1]])


_FROM_CELLS = np.ascontiguousarray(np.linalg.inv(_evaluation(_PRODUCTS)).T, np.float32)
_TO_SCORES = np.ascontiguousarray(_evaluation(_ROWS).T, np.float32)


def transformed(filters: Floats) -> Floats:
    """(filters, 6, 6, 32) as `correlate` wants them, with zeros up to a whole number of vectors."""
    count = len(filters)
    bank = simd.empty(_PRODUCTS, _DEPTH, count + -count % simd.LANES)
    rows = _evaluation(PART) @ filters.reshape(count, PART, _DEPTH)
    bank[..., :count], bank[..., count:] = rows.transpose(1, 2, 0), 0
    return bank


def correlate(cells: Floats, bank: Floats) -> Floats:
    """The (rows - 5, columns - 5, lanes) scores of a `transformed` bank on a grid of cells."""
    scores = simd.empty(cells.shape[0] - PART + 1, cells.shape[1] - PART + 1, bank.shape[2])
    if scores.size:
        mixed = simd.empty(_PRODUCTS, _STRIP + PART, CHANNELS)
        products = simd.empty(_PRODUCTS, _STRIP, bank.shape[2])
        _correlate(cells, bank, mixed, products, scores)
    return scores


@kernel
def _correlate(
    cells: Floats, bank: Floats, mixed: Floats, products: Floats, scores: Floats
) -> None:
    rows, columns, lanes = scores.shape
    row_length, mixed_length, product_length = cells[0].size, mixed[0].size, products[0].size
    mixed[:] = 0
    for top in range(0, rows, _ROWS):
        # Rows of cells past the end would only reach rows of scores past the end.
        last = len(cells) - 1 - top
        for left in range(0, columns, _STRIP):
            width = min(_STRIP, columns - left)
            corner = top * row_length + left * CHANNELS
            for at in range(0, (width + PART - 1) * CHANNELS, simd.LANES):
                for product in range(_PRODUCTS):
                    mix = simd.splat(0)
                    for row in range(_PRODUCTS):
                        cell = simd.load(cells, corner + min(row, last) * row_length + at)
                        mix += cell * _FROM_CELLS[product, row]
                    simd.store(mixed, product * mixed_length + at, mix)
            shape = (width + -width % simd.TILE_ROWS, _DEPTH, lanes)
            for product in range(_PRODUCTS):
                source, weights = product * mixed_length, product * _DEPTH * lanes
                target = product * product_length
                simd.multiply(
                    mixed, source, (CHANNELS, 1), bank, weights, products, target, shape, False
                )
            for row in range(min(_ROWS, rows - top)):
                start = ((top + row) * columns + left) * lanes
                for at in range(0, width * lanes, simd.LANES):
                    score = simd.splat(0)
                    for product in range(_PRODUCTS):
                        term = simd.load(products, product * product_length + at)
                        score += term * _TO_SCORES[row, product]
                    simd.store(scores, start + at, score)


@kernel(inline=True)
def score_at(cells: Floats, filters: Floats, lane: int, row: np.uintp, column: np.uintp) -> float:
    """The score of ``filters[lane]`` on the window from ``cells[row, column]`` on."""
    even = odd = simd.splat(0)
    top, left = np.intp(row), np.intp(column)
    for line in range(PART):
        source = int((top + line) * cells.shape[1] + left) * CHANNELS
        weights = (lane * PART + line) * _DEPTH
        for at in range(0, _DEPTH, CHANNELS):
            even += simd.load(cells, source + at) * simd.load(filters, weights + at)
            half = at + simd.LANES
            odd += simd.load(cells, source + half) * simd.load(filters, weights + half)
    return simd.total(even + odd)
