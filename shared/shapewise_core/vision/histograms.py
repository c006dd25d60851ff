"""Chi-squared contrasts between regions' histograms of brightness, colour and textons.

The compass operator of Martin, Fowlkes and Malik, "Learning to detect natural image boundaries"
(2004); equation 2.11 of Kokkinos (2013). Histograms are counted once in square cells, at every
power of two. A region's histogram is then a weighted sum of about twenty cells, whatever its size
and direction, and whole histograms are added as vectors.
"""

from typing import NamedTuple

import numpy as np

from shapewise_core.arrays import Bytes, Doubles, Floats
from shapewise_core.compute import simd
from shapewise_core.compute.jit import kernel
from shapewise_core.compute.simd import LANES, load, splat, store
from shapewise_core.vision.sampling import Points

TEXTONS = 2 * LANES
CUES = 4
"""Brightness, the two colour axes, and textons."""
BINS = 3 * LANES + TEXTONS

_SLIVER = np.float32(0.01)  # Of a cell: not worth adding.


class Cells(NamedTuple):
    """(h, w, 80) histograms of squares `side` pixels wide: 16 bins of L, a and b, and textons."""

    counts: Floats
    side: int


def _soft_bins(positions: Doubles) -> Floats:
    """Row v is what value v adds to the bins: a Gaussian about its position from 0 to 1."""
    shares = np.exp(-0.5 * ((positions[:, None] * LANES - 0.5 - np.arange(LANES)) / 0.6) ** 2)
    return np.array(shares / shares.sum(axis=1, keepdims=True) + 1e-6, np.float32)


_VALUES = np.arange(256.0)
_BRIGHTNESS_BINS = _soft_bins(_VALUES / 255)
_COLOUR_BINS = _soft_bins(0.5 + np.arcsinh((_VALUES - 128) / 8) / 6.5)  # Finest around grey.


def cell_pyramid(lab: Floats, textons: Bytes, *, side: int, count: int) -> list[Cells]:
    """`count` grids of cells, the first `side` pixels wide, from `filters.lab` and `texton_map`."""
    levels: list[Cells] = []
    for level in range(count):
        counts = simd.empty(*(-(-length // (side << level)) for length in textons.shape), BINS)
        if levels:
            _merge(levels[-1].counts, counts)
        else:
            _count(lab, textons, _BRIGHTNESS_BINS, _COLOUR_BINS, side, counts)
        levels.append(Cells(counts, side << level))
    return levels


def half_disc_contrast(cells: Cells, points: Points, radius: float) -> Floats:
    """(4, N) contrasts, 0 to 1, between the halves of a disc that each point's curve divides."""
    return contrast(cells, points, (-radius, 0, radius), radius, disc=True)


def contrast(
    cells: Cells,
    points: Points,
    edges: tuple[float, float, float],
    half_length: float,
    *,
    disc: bool = False,
) -> Floats:
    """(4, N) contrasts between two adjacent rectangles that run along each point's curve.

    Across the curve they span ``edges[0]`` to ``edges[1]`` and ``edges[1]`` to ``edges[2]``, in
    pixels. With `disc`, both are cut to the circle of radius `half_length` about the point. Cells
    should be about half as wide as a rectangle. One that lies outside the image gives 0.
    """
    contrasts = np.empty((CUES, len(points.x)), np.float32)
    shape = np.array([*edges, half_length], np.float32) / np.float32(cells.side)
    _contrast(cells.counts, np.float32(cells.side), points, shape, disc, contrasts)
    return contrasts


@kernel
def _count(
    lab: Floats, textons: Bytes, brightness: Floats, colour: Floats, side: int, counts: Floats
) -> None:
    height, width = textons.shape
    for i in range(counts.shape[0]):
        for j in range(counts.shape[1]):
            at = (i * counts.shape[1] + j) * BINS
            light = red = yellow = splat(0)
            store(counts, at + 3 * LANES, splat(1e-6))
            store(counts, at + 4 * LANES, splat(1e-6))
            for y in range(i * side, min((i + 1) * side, height)):
                for x in range(j * side, min((j + 1) * side, width)):
                    light += load(brightness, (int(lab[y, x, 0]) & 255) * LANES)
                    red += load(colour, (int(lab[y, x, 1]) & 255) * LANES)
                    yellow += load(colour, (int(lab[y, x, 2]) & 255) * LANES)
                    counts[i, j, 3 * LANES + textons[y, x] % TEXTONS] += np.float32(1)
            store(counts, at, light)
            store(counts, at + LANES, red)
            store(counts, at + 2 * LANES, yellow)


@kernel
def _merge(fine: Floats, coarse: Floats) -> None:
    coarse[:] = 0
    for i in range(fine.shape[0]):
        for j in range(fine.shape[1]):
            for bin in range(BINS):
                coarse[i // 2, j // 2, bin] += fine[i, j, bin]


@kernel
def _contrast(
    counts: Floats, side: np.float32, points: Points, shape: Floats, disc: bool, out: Floats
) -> None:
    height, width, _ = counts.shape
    low, middle, high, half_length = shape[0], shape[1], shape[2], shape[3]
    zero, half = np.float32(0), np.float32(0.5)
    reach = half + (half_length if disc else np.hypot(half_length, max(-low, high)))
    span = int(2 * reach) + 1
    window = np.arange(
        -(-span * span // LANES) * LANES
    )  # Whole vectors, with no tail to loop over.
    rows, columns = (window // span).astype(np.float32), (window % span).astype(np.float32)
    shares = np.empty((2, len(window)), np.float32)
    steps = window // span * width + window % span
    used, sums = np.empty(span * span, np.uint32), np.empty((2, BINS), np.float32)
    for n in range(len(points.x)):
        u, v = (points.x[n] + half) / side - half, (points.y[n] + half) / side - half
        left, top = np.ceil(u - reach), np.ceil(v - reach)
        normal_x, normal_y = points.normal_x[n], points.normal_y[n]
        for cell in range(len(rows)):
            j, i = left + columns[cell], top + rows[cell]
            across = (j - u) * normal_x + (i - v) * normal_y
            along = (i - v) * normal_x - (j - u) * normal_y
            extent = np.sqrt(across * across + along * along) if disc else abs(along)
            inside = (j >= zero) & (j < np.float32(width)) & (i >= zero) & (i < np.float32(height))
            cover = _ramp(half_length - extent) if inside else zero
            beyond = _ramp(across - middle)
            shares[0, cell] = cover * (_ramp(across - low) - beyond)
            shares[1, cell] = cover * (beyond - _ramp(across - high))
        corner = int(top) * width + int(left)
        for region in range(2):
            count = np.uint64(0)
            for cell in range(span * span):
                used[count] = cell
                count += np.uint64(shares[region, cell] > _SLIVER)
            s0 = s1 = s2 = s3 = s4 = splat(0)
            for place in range(count):
                at, share = (corner + steps[used[place]]) * BINS, shares[region, used[place]]
                s0 += load(counts, at) * share
                s1 += load(counts, at + LANES) * share
                s2 += load(counts, at + 2 * LANES) * share
                s3 += load(counts, at + 3 * LANES) * share
                s4 += load(counts, at + 4 * LANES) * share
            for block, total in enumerate((s0, s1, s2, s3, s4)):
                store(sums, region * BINS + block * LANES, total)
        _chi_squared(sums, out, n)


@kernel(inline=True)
def _ramp(distance: np.float32) -> np.float32:
    """About how much of a cell lies inside an edge that is this far beyond its centre."""
    return min(max(distance + np.float32(0.5), np.float32(0)), np.float32(1))


@kernel(inline=True)
def _chi_squared(sums: Floats, out: Floats, n: int) -> None:
    """Each histogram is scaled by the other's area, which spares dividing every bin by its own."""
    tiny = np.float32(1e-20)
    first_area, second_area = _total(sums, 0, 0), _total(sums, 1, 0)
    for bin in range(BINS):
        first, second = sums[0, bin] * second_area, sums[1, bin] * first_area
        sums[0, bin] = (first - second) * (first - second) / (first + second + tiny)
    scale = np.float32(0.5) / (first_area * second_area + tiny)
    for cue in range(CUES - 1):
        out[cue, n] = scale * _total(sums, 0, cue)
    out[CUES - 1, n] = scale * (_total(sums, 0, CUES - 1) + _total(sums, 0, CUES))


@kernel(inline=True)
def _total(sums: Floats, region: int, block: int) -> np.float32:
    total = np.float32(0)
    for lane in range(LANES):
        total += sums[region, block * LANES + lane]
    return total
