"""The HOG pyramid of an image, built once for any number of models.

A level is known by its octave: its cells are ``CELL * 2 ** octave`` pixels of the image. Levels
below octave 0 use smaller cells on the same pixels, and so enlarge nothing. Scales and sizes are
those of voc-release5.
"""

import math
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from shapewise_core.arrays import Bytes, Floats, Ints
from shapewise_core.compute import parallel
from shapewise_core.compute.jit import kernel
from shapewise_core.settings import check_limit
from shapewise_detection.dpm import hog

CELL = 8
MOST_LEVELS = 20
TICKS = math.lcm(*range(1, MOST_LEVELS + 1))
"""Octaves are counted in ticks, so that models with unlike steps name a shared level alike."""

_FEWEST_CELLS = 5
_CELL_BYTES = 4 * hog.CHANNELS

Pyramid = dict[int, Floats]
"""Grids of cells, by octave in ticks."""


def cell_size(tick: int) -> float:
    """The side of a level's cells, in pixels of the image."""
    return float(CELL * 2 ** (tick / TICKS))


def root_ticks(size: tuple[int, int], levels: int, first_octave: int = 0) -> range:
    """The levels for root filters, `levels` to an octave. Parts lie one octave below each."""
    count = 1 + math.floor(levels * math.log2(min(size) / (_FEWEST_CELLS * CELL)))
    return range(first_octave * TICKS, max(count, levels) * TICKS // levels, TICKS // levels)


def build(pixels: Bytes, roots: Iterable[int]) -> Pyramid:
    """The levels of a (height, width, 3) image for roots at these ticks, and for their parts."""
    chains: dict[int, set[int]] = defaultdict(set)
    for tick in roots:
        octave, step = divmod(tick, TICKS)
        chains[step] |= {octave - 1, octave}
    sides = [cell_size(octave * TICKS + step) for step in chains for octave in chains[step]]
    size = sum(pixels[..., 0].size / side**2 for side in sides) * _CELL_BYTES
    complaint = "lower max_side or levels, or turn enlarge off: the pyramid would take {} bytes"
    check_limit("max_pyramid_bytes", int(size), complaint)
    planes = planes_of(pixels)

    def halvings(step: int) -> Pyramid:
        image = shrink(planes, 2 ** (-step / TICKS))
        fine = [octave for octave in chains[step] if octave <= 0]
        sides = [CELL >> -octave for octave in fine]
        grids = dict(zip(fine, hog.features(image, *sides), strict=True))
        for octave in range(1, max(chains[step]) + 1):
            image = shrink(image, 0.5)
            (grids[octave],) = hog.features(image, CELL)
        return {octave * TICKS + step: cells for octave, cells in grids.items()}

    parts = parallel.map(halvings, sorted(chains))
    return {tick: cells for part in parts for tick, cells in part.items()}


def planes_of(pixels: Bytes) -> Floats:
    """A (height, width, 3) image as (3, height, width) floats."""
    return np.ascontiguousarray(np.moveaxis(pixels, 2, 0), np.float32)


def shrink(planes: Floats, scale: float) -> Floats:
    """Resample by area, for a `scale` from one half to one."""
    height, width = (int(side * scale + 0.5) for side in planes.shape[1:])
    return planes if scale == 1 else _shrink(planes, height, width)


@kernel
def _footprints(length: int, shrunk: int) -> tuple[Ints, Floats]:
    """The first of the three samples under each new one, and the shares of the other two."""
    firsts, shares = np.empty(shrunk, np.int32), np.empty((shrunk, 2), np.float32)
    ratio = length / shrunk
    for index in range(shrunk):
        first = firsts[index] = index * length // shrunk
        end = (index + 1) * ratio - first
        shares[index, 0] = min(max(end - 1, 0), 1) / ratio
        shares[index, 1] = max(end - 2, 0) / ratio
    return firsts, shares


@kernel(inline=True, fastmath=False)
def _blend(first: float, second: float, third: float, shares: tuple[float, float]) -> float:
    # As differences, so that a flat area stays exactly flat: HOG would amplify any rounding.
    return first + (second - first) * shares[0] + (third - first) * shares[1]


@kernel(fastmath=False)
def _shrink(planes: Floats, height: int, width: int) -> Floats:
    _, old_height, old_width = planes.shape
    tops, down = _footprints(old_height, height)
    lefts, across = _footprints(old_width, width)
    shrunk = np.empty((3, height, width), np.float32)
    rows = np.zeros((3, old_width + 2), np.float32)
    for y in range(height):
        shares = down[y, 0], down[y, 1]
        for colour in range(3):
            plane, row = planes[colour], rows[colour]
            first, second = plane[tops[y]], plane[min(tops[y] + 1, old_height - 1)]
            third = plane[min(tops[y] + 2, old_height - 1)]
            for x in range(old_width):
                row[x] = _blend(first[x], second[x], third[x], shares)
        for x in range(width):
            a, b, c = np.uintp(lefts[x]), np.uintp(lefts[x] + 1), np.uintp(lefts[x] + 2)
            shares = across[x, 0], across[x, 1]
            for colour in range(3):
                value = _blend(rows[colour, a], rows[colour, b], rows[colour, c], shares)
                shrunk[colour, y, x] = value
    return shrunk
