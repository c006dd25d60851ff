"""Chi-squared contrasts among three adjacent rectangles, at 13 scales and 8 orientations.

As in the thesis, each level of a pyramid is turned so that the rectangles are upright, and their
histograms are differences of its integrals. The pyramid is core's, of histograms in square cells.
"""

from typing import NamedTuple

import numpy as np

from shapewise_core.arrays import Bytes, Doubles, Floats, Longs
from shapewise_core.compute import simd
from shapewise_core.compute.jit import kernel
from shapewise_core.compute.simd import LANES, load, splat, store
from shapewise_core.vision.filters import lab
from shapewise_core.vision.histograms import BINS, CUES, Cells, cell_pyramid
from shapewise_core.vision.textons import texton_map

FINEST = 2
"""The side of the smallest cells, in pixels."""
HALF_WIDTHS = ((1, 2, 3, 4), (3, 4, 5, 6, 7), (4, 5, 6, 7))
"""Of the middle rectangle, in the cells of each level."""
RADII = np.concatenate([np.multiply(row, FINEST << n) for n, row in enumerate(HALF_WIDTHS)])
"""The same in pixels, from 2 to 56."""
ANGLES = np.arange(8) * np.pi / 8
FEATURES = 5 * CUES
"""Five contrasts of each cue. The thesis's are the weaker and the stronger of middle and side, and
that of the sides. The others are of the middle's two halves, and of the middle and the image."""

_STEP = 3  # Cells between places along the rectangles, where contrasts change slowly.
_ELONGATION = 2.5  # A rectangle's length over its width.
_SLIVER = 0.5  # Pixels. A rectangle with less inside the image has no contrast.
_SLACK = 2.5  # Cells outside the image that are still described, for interpolation.


class Frame(NamedTuple):
    """One level at one orientation: a grid of places in rows that cross the rectangles."""

    cells: Cells
    whole: Floats
    """The histograms of the whole image, each with a sum of 1."""
    scales: slice
    """Which of `RADII` it holds."""
    angle: float
    """Along the rectangles, from the x axis towards the y axis."""

    @property
    def shape(self) -> tuple[int, int]:
        height, width, _ = self.cells.counts.shape
        cos, sin = abs(np.cos(self.angle)), abs(np.sin(self.angle))
        along, across = width * cos + height * sin, width * sin + height * cos
        return 2 * int(along / 2 / _STEP + 1.5) + 1, 2 * int(across / 2 + 1.5) + 1

    def placement(self, stride: int = 1) -> Doubles:
        """The 2x3 matrix from (column, row) to (x, y) in the image, reduced by `stride`."""
        height, width, _ = self.cells.counts.shape
        cos, sin = np.cos(self.angle), np.sin(self.angle)
        side = self.cells.side / stride
        linear = side * np.array([[-sin, _STEP * cos], [cos, _STEP * sin]])
        middle = np.array([width // 2, height // 2]) * side - 0.5
        return np.column_stack([linear, middle - linear @ (np.array(self.shape[::-1]) // 2)])

    def contrasts(self) -> Floats:
        """(scales, `FEATURES`, rows, columns), as square roots, which spread the weak ones."""
        (rows, columns), counts = self.shape, self.cells.counts
        half_widths = RADII[self.scales] // self.cells.side
        margin = 3 * int(half_widths.max())
        integrals = simd.empty(rows, BINS + 1, columns + 2 * margin)
        spans = _integrate(counts, self.placement(self.cells.side), margin, integrals)
        features = np.zeros((len(half_widths), FEATURES, rows, columns), np.float32)
        _compare(integrals, spans, half_widths, self.whole, features)
        return features


def frames(pixels: Bytes, textons: Floats) -> list[Frame]:
    """Every level of an (H, W, 3) RGB image at every orientation, the largest first."""
    planes = lab(pixels)
    labels = texton_map(planes[..., 0], textons)
    levels = cell_pyramid(planes, labels, side=FINEST, count=len(HALF_WIDTHS))
    whole = levels[-1].counts.sum(axis=(0, 1)) / np.float32(labels.size)
    bounds = np.cumsum([0, *map(len, HALF_WIDTHS)])
    return [
        Frame(cells, whole, slice(bounds[level], bounds[level + 1]), angle)
        for level, cells in enumerate(levels)
        for angle in ANGLES
    ]


@kernel
def _integrate(counts: Floats, placement: Doubles, margin: int, integrals: Floats) -> Longs:
    """Turn the cells, and sum them along each row. The last bin is the area.

    Entry (r, bin, `margin` + c) holds what lies between rows r and r + 1, left of column c. Gives
    the first and the last column of each row that is near the image.
    """
    height, width, _ = counts.shape
    rows, _, columns = integrals.shape
    spans, sums = np.zeros((rows, 2), np.int64), np.empty(BINS + 1, np.float32)
    for row in range(rows):
        s0 = s1 = s2 = s3 = s4 = splat(0)
        first, stop = columns, 0
        for column in range(-margin, columns - margin):
            x, y = _placed(placement, column, row)
            if -_SLACK < x < width - 1 + _SLACK and -_SLACK < y < height - 1 + _SLACK:
                first, stop = min(first, column), column + 1
            for step in range(_STEP):
                x, y = _placed(placement, column - 0.5, row + (step + 0.5) / _STEP)
                left, top = int(np.floor(x)), int(np.floor(y))
                for i in range(max(top, 0), min(top + 2, height)):
                    for j in range(max(left, 0), min(left + 2, width)):
                        share, cell = (1 - abs(y - i)) * (1 - abs(x - j)), (i * width + j) * BINS
                        s0 += load(counts, cell) * share
                        s1 += load(counts, cell + LANES) * share
                        s2 += load(counts, cell + 2 * LANES) * share
                        s3 += load(counts, cell + 3 * LANES) * share
                        s4 += load(counts, cell + 4 * LANES) * share
            for block, total in enumerate((s0, s1, s2, s3, s4)):
                store(sums, block * LANES, total)
            area = np.float32(0)
            for bin in range(LANES):
                area += sums[bin]
            sums[BINS] = area
            for bin in range(BINS + 1):
                integrals[row, bin, np.uintp(margin + column)] = sums[bin]
        spans[row, 0], spans[row, 1] = max(first, 0), min(stop, columns - 2 * margin)
    return spans


@kernel(inline=True)
def _placed(placement: Doubles, column: float, row: float) -> tuple[float, float]:
    return (
        placement[0, 0] * column + placement[0, 1] * row + placement[0, 2],
        placement[1, 0] * column + placement[1, 1] * row + placement[1, 2],
    )


@kernel
def _compare(
    integrals: Floats, spans: Longs, half_widths: Longs, whole: Floats, out: Floats
) -> None:
    """Each scale's rectangles are longer than the last's, so its strip only adds rows to that."""
    rows, _, columns = integrals.shape
    margin = (columns - out.shape[3]) // 2
    strip, work = np.empty((BINS + 1, columns), np.float32), np.empty((9, columns), np.float32)
    size, flat = strip.size, strip.ravel()
    for row in range(rows):
        first, count, reached = spans[row, 0], spans[row, 1] - spans[row, 0], 0
        if count <= 0:
            continue
        flat[:] = 0
        for scale, half in enumerate(half_widths):
            reach = max(int(_ELONGATION * half / _STEP + 0.5), 2)
            for other in range(max(row - reach, 0), min(row + reach, rows)):
                if not row - reached <= other < row + reached:
                    added = integrals[other].ravel()
                    for at in range(size):
                        flat[at] += added[at]
            reached = reach
            _compare_strip(
                strip,
                margin + first - 3 * half,
                count,
                half,
                whole,
                work,
                out[scale, :, row, first:],
            )


@kernel
def _compare_strip(
    strip: Floats, start: int, count: int, half: int, whole: Floats, work: Floats, out: Floats
) -> None:
    """Equation 2.11 for `count` places, the first of whose rectangles begins at column `start`.

    Places lie along the vectors, so no sum crosses one. Each rectangle serves three places, and
    each pair of touching ones two.
    """
    per_wide, per_narrow, wide, narrow, level = work[0], work[1], work[2], work[3], work[4]
    touching, apart, within, unusual = work[5], work[6], work[7], work[8]
    wides, narrows, middle = count + 4 * half, count + half, start + 2 * half
    for at in range(wides):
        area = strip[BINS, start + at + 2 * half] - strip[BINS, start + at]
        per_wide[at] = 1 / area if area > _SLIVER else 0
    for at in range(narrows):
        area = strip[BINS, middle + at + half] - strip[BINS, middle + at]
        per_narrow[at] = 1 / area if area > _SLIVER else 0
    for cue in range(CUES):
        work[5:] = 0
        for bin in range(cue * LANES, BINS if cue == CUES - 1 else (cue + 1) * LANES):
            _shares(strip[bin, start:], strip[bin, middle:], per_wide, wide, wides)
            _shares(strip[bin, middle:], strip[bin, middle + half :], per_narrow, narrow, narrows)
            _add_term(wide, wide[2 * half :], touching, count + 2 * half)
            _add_term(wide, wide[4 * half :], apart, count)
            _add_term(narrow, narrow[half:], within, count)
            level[:count] = whole[bin]
            _add_term(wide[2 * half :], level, unusual, count)
        for at in range(count):
            left, right = per_wide[at] > 0, per_wide[at + 4 * half] > 0  # Or outside the image.
            inner = per_narrow[at] > 0 and per_narrow[at + half] > 0
            one, other = touching[at] * left, touching[at + 2 * half] * right
            found = (
                min(one, other),
                max(one, other),
                apart[at] * (left & right),
                within[at] * inner,
                unusual[at],
            )
            for kind in range(len(found)):
                out[kind * CUES + cue, at] = np.sqrt(np.float32(0.5) * found[kind])


@kernel(inline=True)
def _shares(before: Floats, after: Floats, per_area: Floats, shares: Floats, count: int) -> None:
    for at in range(count):
        shares[at] = (after[at] - before[at]) * per_area[at]


@kernel(inline=True)
def _add_term(first: Floats, second: Floats, totals: Floats, count: int) -> None:
    for at in range(count):
        difference = first[at] - second[at]
        totals[at] += difference * difference / (first[at] + second[at] + np.float32(1e-9))
