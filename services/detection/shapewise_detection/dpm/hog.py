"""Histograms of oriented gradients, as in Felzenszwalb et al., PAMI 2010, section 6.

A cell has 32 channels: 18 directions, 9 orientations, 4 gradient energies, and a last one that is
1 outside the image. Cell (x, y) of a grid covers the pixels from ``(x, y) * side`` on. The
outermost cells of the image have no neighbours to be normalised by, and count as outside.
"""

import numpy as np

from shapewise_core.arrays import Floats, Ints
from shapewise_core.compute import simd
from shapewise_core.compute.jit import kernel

CHANNELS = 32
DIRECTIONS = 18
ORIENTATIONS = 9
ENERGY = DIRECTIONS + ORIENTATIONS
OUTSIDE = CHANNELS - 1
"""The channel that lets a filter learn what it is worth to be cut off by the border."""

BORDER = 5
"""Outside cells around each grid, so that cell (x, y) is at ``[y + BORDER, x + BORDER]``."""

MIRRORED = np.array(
    [(9 - d) % 18 for d in range(18)] + [18 + -o % 9 for o in range(9)] + [29, 30, 27, 28, 31]
)
"""The channel that each becomes when the image is flipped left to right."""

_CLIP = 0.2
_EPSILON = np.float32(1e-4)
_ENERGY_WEIGHT = np.float32(0.2357)
# The slopes at which a gradient passes from one direction to the next, from voc-release5's
# four-digit unit vectors.
_COSINES, _SINES = (np.round(f(np.radians(np.arange(5) * 20)), 4) for f in (np.cos, np.sin))
_SLOPES = tuple((-np.diff(_COSINES) / np.diff(_SINES)).astype(np.float32))


def mirrored(cells: Floats) -> Floats:
    """The (..., height, width, 32) cells, or filter, of the image flipped left to right."""
    return np.ascontiguousarray(cells[..., ::-1, MIRRORED])


def features(planes: Floats, *sides: int) -> list[Floats]:
    """A grid of cells for each cell side in pixels, from a (3, height, width) image in 0..255."""
    magnitudes, directions = _gradients(planes)
    return [_normalise(_histograms(magnitudes, directions, side)) for side in sides]


def inside(cells: Floats) -> Floats:
    """The cells of a grid that are not outside."""
    return cells[BORDER + 1 : -BORDER - 1, BORDER + 1 : -BORDER - 1]


@kernel(inline=True, fastmath=False)
def _difference(plane: Floats, y: int, x: int) -> tuple[float, float, float]:
    # Unsigned indices spare numba's test for negative ones, which stops a loop from vectorising.
    left, middle, right = np.uintp(x), np.uintp(x + 1), np.uintp(x + 2)
    dx = plane[np.uintp(y + 1), right] - plane[np.uintp(y + 1), left]
    dy = plane[np.uintp(y + 2), middle] - plane[np.uintp(y), middle]
    return dx, dy, dx * dx + dy * dy


@kernel(fastmath=False)
def _gradients(planes: Floats) -> tuple[Floats, Ints]:
    """The strongest colour's gradient at each pixel but the outermost."""
    height, width = max(0, planes.shape[1] - 2), max(0, planes.shape[2] - 2)
    magnitudes = np.empty((height, width), np.float32)
    directions = np.empty((height, width), np.int32)
    red, green, blue = planes[0], planes[1], planes[2]
    for y in range(height):
        for x in range(width):
            dx, dy, square = _difference(red, y, x)
            other = _difference(green, y, x)
            if other[2] > square:
                dx, dy, square = other
            other = _difference(blue, y, x)
            if other[2] > square:
                dx, dy, square = other
            run, rise = abs(dx), abs(dy)
            steps = (rise > run * _SLOPES[0]) + (rise > run * _SLOPES[1])
            steps += (rise > run * _SLOPES[2]) + (rise > run * _SLOPES[3])
            above = steps if dx >= 0 else ORIENTATIONS - steps
            below = ORIENTATIONS + steps if dx <= 0 else DIRECTIONS - steps
            direction = above if dy >= 0 else below
            directions[y, x] = 0 if direction == DIRECTIONS else direction
            magnitudes[y, x] = np.sqrt(square)
    return magnitudes, directions


@kernel
def _histograms(magnitudes: Floats, directions: Ints, side: int) -> Floats:
    """Each pixel's vote, shared bilinearly among four cells: (rows, columns, 32), 18 in use.

    Votes are first shared between two rows of cells, with a histogram for every column of pixels.
    That takes two additions a pixel instead of four, and the sharing across is done on vectors.
    """
    height, width = magnitudes.shape
    rows, columns = (height + 2 + side // 2) // side, (width + 2 + side // 2) // side
    histograms = np.zeros((rows, columns, CHANNELS), np.float32)
    if min(height, width) == 0:
        return histograms
    margin = side // 2
    strips = np.zeros((2, ((columns + 1) * side + 1) * DIRECTIONS), np.float32)
    tent = (1 - np.abs(np.arange(2 * side) + 0.5 - side) / side).astype(np.float32)
    for row in range(-1, rows):
        upper, lower = strips[row & 1], strips[~row & 1]
        for offset in range(side):
            y = row * side + margin + offset
            if not 1 <= y < rows * side - 1:
                continue
            # An image that ends within its last cell repeats its last gradient.
            strengths, bins = magnitudes[min(y, height) - 1], directions[min(y, height) - 1]
            down, up = tent[offset], tent[side + offset]
            for x in range(columns * side - 2):
                source = np.uintp(min(x, width - 1))
                at = np.uintp((x + 1 + margin) * DIRECTIONS + bins[source])
                strength = strengths[source]
                upper[at] += up * strength
                lower[at] += down * strength
        for column in range(columns if row >= 0 else 0):
            first = second = simd.splat(0)
            for offset in range(2 * side):
                start = (column * side + offset) * DIRECTIONS
                first += simd.load(upper, start) * tent[offset]
                second += simd.load(upper, start + DIRECTIONS - simd.LANES) * tent[offset]
            start = (row * columns + column) * CHANNELS
            simd.store(histograms, start + DIRECTIONS - simd.LANES, second)
            simd.store(histograms, start, first)
        upper[:] = 0
    return histograms


@kernel
def _block_scales(histograms: Floats) -> Floats:
    """One over the norm of each 2x2 block of cells. Fills in the 9 orientations on the way."""
    rows, columns = histograms.shape[:2]
    energies = np.empty((rows, columns), np.float32)
    for y in range(rows):
        for x in range(columns):
            energy = np.float32(0)
            for orientation in range(ORIENTATIONS):
                both = histograms[y, x, orientation] + histograms[y, x, orientation + ORIENTATIONS]
                histograms[y, x, DIRECTIONS + orientation] = both
                energy += both * both
            energies[y, x] = energy
    scales = np.empty((rows, columns), np.float32)
    for y in range(rows - 1):
        above, below = energies[y], energies[y + 1]
        for x in range(columns - 1):
            block = above[x] + above[x + 1] + below[x] + below[x + 1]
            scales[y, x] = np.float32(1) / np.sqrt(block + _EPSILON)
    return scales


@kernel
def _normalise(histograms: Floats) -> Floats:
    """Scale each cell by each of its four blocks, clip, and sum over blocks and over directions."""
    rows, columns = histograms.shape[:2]
    scales = _block_scales(histograms)
    cells = np.empty((rows + 2 * BORDER, columns + 2 * BORDER, CHANNELS), np.float32)
    masks = np.zeros((2, simd.LANES), np.float32)
    masks[0, OUTSIDE - simd.LANES] = masks[1, : DIRECTIONS - simd.LANES] = 1
    outside, last_directions = simd.load(masks, 0), simd.load(masks, simd.LANES)
    energies = np.empty(4, np.float32)
    for y in range(-BORDER, rows + BORDER):
        for x in range(-BORDER, columns + BORDER):
            at = ((y + BORDER) * cells.shape[1] + x + BORDER) * CHANNELS
            if not (1 <= y < rows - 1 and 1 <= x < columns - 1):
                simd.store(cells, at, simd.splat(0))
                simd.store(cells, at + simd.LANES, outside)
                continue
            start = (y * columns + x) * CHANNELS
            low, high = simd.load(histograms, start), simd.load(histograms, start + simd.LANES)
            low_sum = high_sum = simd.splat(0)
            for block in range(4):
                # Negated, so that a maximum clips.
                scale = -scales[np.uintp(y - block % 2), np.uintp(x - block // 2)]
                low_part = simd.maximum(low * scale, -_CLIP)
                high_part = simd.maximum(high * scale, -_CLIP)
                low_sum += low_part
                high_sum += high_part
                energies[block] = simd.total(low_part + high_part * last_directions)
            simd.store(cells, at, low_sum * -0.5)
            simd.store(cells, at + simd.LANES, high_sum * -0.5)
            for block in range(4):
                cells[y + BORDER, x + BORDER, ENERGY + block] = -_ENERGY_WEIGHT * energies[block]
    return cells
