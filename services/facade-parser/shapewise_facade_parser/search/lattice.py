"""Integral images of the merits, and the lines along which a facade may be cut."""

from typing import NamedTuple, Self

import cv2
import numpy as np

from shapewise_core.arrays import Bytes, Doubles, Floats, Ints
from shapewise_facade_parser.grammar.syntax import X, Y

UNIT = 255
"""What a merit of 1 adds to an integral image."""
MOST_PIXELS = (1 << 31) // UNIT
MOST_LINES = 512
"""On one axis."""

_STRIP = 8
"""Merits are averaged over this many pixels along a line, so that noise makes no edges."""
_SHARP_EDGE, _FAINTEST_EDGE = 0.1, 0.005
"""As shares of the strongest."""
_SOFT_RADIUS = 3
_PIXELS_PER_EDGE, _USUAL_SIDE = 10, 450
"""Soft edges get lines no closer than this on average, and more apart in a larger image."""
_WIDEST_GAP = 2.4
"""In those spacings."""
_GUIDE_RADIUS, _GUIDE_SHARPNESS = 4, 0.7
"""The gradient at a line is the step between the means of this many pixels on each side."""


class Lattice(NamedTuple):
    """The pixel positions of the lines, both borders included."""

    rows: Ints
    columns: Ints

    @classmethod
    def regular(cls, height: int, width: int, step: int) -> Self:
        return cls(*(np.r_[0:side:step, side].astype(np.int32) for side in (height, width)))

    @classmethod
    def along_edges(cls, integrals: Ints, gaps: tuple[float, float], most: int) -> Self:
        """Lines where the merits change, and enough others to leave no more than `gaps` between."""
        spacing = _PIXELS_PER_EDGE * max(1, min(integrals.shape[1:]) / _USUAL_SIDE)
        gaps = min(gaps[Y], _WIDEST_GAP * spacing), min(gaps[X], _WIDEST_GAP * spacing)
        return cls(*(_lines(_edges(integrals, a), spacing, gaps[a], most) for a in (Y, X)))


def integrate(merits: Floats, visible: Bytes | None = None) -> Ints:
    """The (classes + 1, H + 1, W + 1) integral images, which give equation 5.15 in four reads.

    The last is of what the merits lack of 1. Where `visible` is 0, no class has any merit.
    """
    classes, height, width = merits.shape
    if height * width > MOST_PIXELS:
        raise ValueError(f"merits may have at most {MOST_PIXELS:,} pixels")
    lacking = np.maximum(1 - merits.sum(axis=0), 0)
    integrals = np.empty((classes + 1, height + 1, width + 1), np.int32)
    for plane, integral in zip([*merits, lacking], integrals, strict=True):
        levels = cv2.convertScaleAbs(plane, alpha=UNIT)
        cv2.integral(levels if visible is None else levels * visible, integral, cv2.CV_32S)
    return integrals


def guidance(pixels: Bytes, lattice: Lattice) -> tuple[Doubles, Doubles]:
    """How strongly the image proposes each line: exp(h) of equation 5.19, for rows and columns."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    weights = []
    for view, lines in zip((grey, grey.T), lattice, strict=True):
        around = (lines[:, np.newaxis] + np.arange(-_GUIDE_RADIUS, _GUIDE_RADIUS)).clip(
            0, len(view) - 1
        )
        sides = view[around].reshape(len(lines), 2, _GUIDE_RADIUS, -1).sum(axis=2, dtype=np.int16)
        signal = np.abs(sides[:, 1] - sides[:, 0]).mean(axis=1)
        scores = (signal - signal.mean()) / (signal.std() + 1e-6)
        weights.append(np.exp(_GUIDE_SHARPNESS * scores.clip(max=2)))
    return weights[Y], weights[X]


def _edges(integrals: Ints, axis: int) -> Doubles:
    """For each position along `axis`, how much the merits differ between its two sides."""
    along, across = 1 + axis, 2 - axis
    strips = np.r_[0 : integrals.shape[across] - 1 : _STRIP, -1]
    sums = np.diff(integrals.take(strips, axis=across), axis=across)
    change = np.abs(np.diff(sums, 2, axis=along)).sum(axis=0, dtype=np.int32).sum(axis=across - 1)
    return np.asarray(np.r_[0.0, change, 0.0])


def _lines(edges: Doubles, spacing: float, gap: float, most: int) -> Ints:
    """Every sharp edge, then the best of the soft ones, then evenly spaced lines in the gaps."""
    length, padded = len(edges) - 1, np.pad(edges, _SOFT_RADIUS)
    around = np.lib.stride_tricks.sliding_window_view(padded, 2 * _SOFT_RADIUS + 1)
    smooth = np.convolve(padded, [1, 2, 3, 2, 1], "same")
    nearby = np.lib.stride_tricks.sliding_window_view(smooth, 2 * _SOFT_RADIUS + 1)
    sharp = (edges > _SHARP_EDGE * edges.max()) & (edges > 2 * np.median(around, axis=1))
    soft = (nearby.argmax(axis=1) == _SOFT_RADIUS) & (edges > _FAINTEST_EDGE * edges.max())
    soft &= np.convolve(np.pad(sharp, 2), np.ones(5), "valid") == 0
    ranked = np.lexsort((-edges, ~soft, ~sharp))
    count = min((sharp | soft).sum(), max(sharp.sum(), int(length / spacing)), most * 7 // 8)
    lines = np.unique(np.r_[0, ranked[:count], length])
    gap = max(1, gap, length / (most - count))
    pieces = np.r_[0, np.ceil(np.diff(lines) / gap).cumsum()]
    return np.unique(np.interp(np.arange(pieces[-1] + 1), pieces, lines).round().astype(np.int32))
