"""Filter scores looked up from vector-quantised cells, and their errors (thesis eq. 5.9 to 5.14).

Each cell is replaced by the nearest of 256 codewords, once for all models. A 6x6 filter's score is
then 36 entries of a table. Entries are bytes, so one vector addition serves 64 filters.
"""

from functools import cache
from importlib import resources
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shapewise_core.arrays import Floats, Ints
from shapewise_core.compute import simd
from shapewise_core.compute import simd_bytes as vectors
from shapewise_core.compute.jit import kernel
from shapewise_core.learning.model_file import ModelFile
from shapewise_detection.dpm.hog import BORDER, CHANNELS
from shapewise_detection.dpm.model import PART

SignedBytes = NDArray[np.int8]

WORDS = 256
"""Word 0 is the cell outside the image, and word 1 the cell without gradient."""

_CELLS = PART * PART
_HALF = _CELLS // 2
"""Filters are looked up by halves: half a table stays in a 512 KB cache, for twice the speed."""
_WORD_BYTES = _HALF * vectors.LANES
_RANGE = 2.0
"""A byte spans scores this many times the filter's norm from its mean. Real ones stay under 1.5."""
_LIFT = np.float32(4)
"""More than any cell's squared norm."""


class Coded(NamedTuple):
    """A level, quantised."""

    offsets: Ints
    """(rows, columns): where each cell's word starts in a table."""
    errors: Floats
    """The mean squared quantisation error per channel in each 6x6 window, laid out as scores."""
    worst: float
    """The largest of those."""


class Table(NamedTuple):
    """A bank of filters, ready for lookup. A score is about ``mean + unit * sum of entries``."""

    entries: SignedBytes
    """(groups of 64 lanes, 2 halves, words, 18, 64): eq. 5.9."""
    units: Floats
    means: Floats
    energies: Floats
    """Each filter's squared norm."""


ROUNDING = np.float32(_CELLS / 12 * (_RANGE / 127) ** 2)
"""The variance that rounding the entries adds, for a filter of norm one."""


@cache
def codebook() -> Floats:
    """The (256, 32) codewords."""
    content = resources.files(__package__).joinpath("codebook.model").read_bytes()
    return ModelFile.from_bytes(content).array("words", np.float32, (WORDS, CHANNELS))


@cache
def _distance_terms() -> tuple[Floats, Floats]:
    words, factors = codebook(), simd.empty(CHANNELS, WORDS)
    factors[:] = -2 * words.T
    return factors, (words**2).sum(axis=1) + _LIFT


def encode(cells: Floats) -> Coded:
    """Quantise a grid of cells."""
    offsets, squares = _nearest(cells, *_distance_terms(), simd.empty(simd.TILE_ROWS, WORDS))
    errors = _window_means(squares)
    return Coded(offsets, errors, float(errors.max()))


def tabulate(filters: Floats, contrast: float = 1) -> Table:
    """The table of (filters, 6, 6, 32). `contrast` moves the learned words away from their mean."""
    words, lanes = codebook(), len(filters) + -len(filters) % vectors.LANES
    weights = np.zeros((lanes, _CELLS, CHANNELS), np.float32)
    weights[: len(filters)] = filters.reshape(-1, _CELLS, CHANNELS)
    mean_word = words[2:].mean(axis=0)
    centred = words - mean_word
    centred[2:] *= contrast
    products = (weights.reshape(-1, CHANNELS) @ centred.T).reshape(-1, _CELLS, WORDS)
    energies = (weights**2).sum(axis=(1, 2))
    # Whole windows of one word are common: outside the image, and on flat or evenly striped ground.
    spans = np.maximum(_RANGE * np.sqrt(energies), np.abs(products.sum(axis=1)).max(axis=1))
    units = np.maximum(spans / 127, np.float32(1e-12))
    steps = np.clip(np.rint(products / units[:, None, None]), -127, 127).astype(np.int8)
    entries = simd.empty(lanes // vectors.LANES, 2, WORDS, _HALF, simd.LANES).view(np.int8)
    entries[:] = steps.reshape(-1, vectors.LANES, 2, _HALF, WORDS).transpose(0, 2, 4, 3, 1)
    return Table(entries, units, weights.sum(axis=1) @ mean_word, energies)


@kernel
def look_up(offsets: Ints, entries: SignedBytes) -> SignedBytes:
    """Eq. 5.11 at every window, in the table's units."""
    rows, columns = offsets.shape[0] - PART + 1, offsets.shape[1] - PART + 1
    lanes = len(entries) * vectors.LANES
    sums = np.zeros((rows, columns, lanes), np.int8)
    for group in range(len(entries)):
        for half in range(2):
            table, words = entries[group, half], offsets[half * PART // 2 :]
            for y in range(rows):
                for x in range(columns):
                    at = (y * columns + x) * lanes + group * vectors.LANES
                    total = vectors.load(sums, at)
                    for cell in range(_HALF):
                        word = words[np.uintp(y + cell // PART), np.uintp(x + cell % PART)]
                        total = vectors.add(total, vectors.load(table, word + cell * vectors.LANES))
                    vectors.store(sums, at, total)
    return sums


@kernel
def upper_bounds(sums: SignedBytes, errors: Floats, table: Table, lanes: int, p_e: float) -> Floats:
    """Eq. 5.14 for the first `lanes` filters: each score exceeds its bound with chance `p_e`.

    The second moment is eq. 5.13 with the filter's energy spread evenly over its cells.
    """
    norms, units, means = np.sqrt(table.energies), table.units, table.means
    bounds = np.empty((*errors.shape, lanes), np.float32)
    for y in range(errors.shape[0]):
        for x in range(errors.shape[1]):
            slack = np.float32(np.sqrt(errors[y, x] / p_e))
            for lane in range(lanes):
                estimate = means[lane] + units[lane] * np.float32(sums[y, x, lane])
                bounds[y, x, lane] = estimate + slack * norms[lane]
    return bounds


@kernel
def _nearest(
    cells: Floats, factors: Floats, constants: Floats, products: Floats
) -> tuple[Ints, Floats]:
    rows, columns, _ = cells.shape
    offsets, squares = np.zeros((rows, columns), np.int32), np.zeros((rows, columns), np.float32)
    first, end = BORDER + 1, columns - BORDER - 1
    shape = (simd.TILE_ROWS, CHANNELS, WORDS)
    for y in range(first, rows - BORDER - 1):
        for left in range(first, end, simd.TILE_ROWS):
            at = (y * columns + left) * CHANNELS
            simd.multiply(cells, at, (CHANNELS, 1), factors, 0, products, 0, shape, False)
            for index in range(min(simd.TILE_ROWS, end - left)):
                # Positive floats sort as their bits do. With the word in the lowest byte, one
                # integer minimum, which vectorises, finds both the distance and the word.
                least = np.int32(0x7FFFFFFF)
                for word in range(WORDS):
                    bits = np.float32(products[index, word] + constants[word]).view(np.int32)
                    least = min(least, np.int32(bits & -WORDS | word))
                low = simd.load(cells, at + index * CHANNELS)
                high = simd.load(cells, at + index * CHANNELS + simd.LANES)
                square = float(np.int32(least).view(np.float32) - _LIFT)
                squares[y, left + index] = max(square + simd.total(low * low + high * high), 0)
                offsets[y, left + index] = least % WORDS * _WORD_BYTES
    return offsets, squares


@kernel
def _window_means(squares: Floats) -> Floats:
    rows, columns = squares.shape[0] - PART + 1, squares.shape[1] - PART + 1
    means, strip = np.empty((rows, columns), np.float32), np.empty_like(squares[0])
    for y in range(rows):
        strip[:] = 0
        for line in squares[y : y + PART]:
            for x in range(len(line)):
                strip[x] += line[x]
        for x in range(columns):
            total = np.float32(0)
            for along in range(PART):
                total += strip[np.uintp(x + along)]
            means[y, x] = total / np.float32(_CELLS * CHANNELS) + ROUNDING
    return means
