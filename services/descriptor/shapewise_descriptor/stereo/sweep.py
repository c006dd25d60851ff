"""Dense matching along epipolar lines, smoothed by TRW-S (thesis, section 3.2).

Both kinds of stereo come to this. Once the second view has been warped by the homography of some
plane, a pixel p appears in it at p + parallax x epipole, in homogeneous coordinates. For a
rectified pair that plane is at infinity, the epipole is (-1, 0, 0), and parallax is disparity.
"""

import math
from typing import Any, NamedTuple

import cv2
import numpy as np

from shapewise_core.arrays import Bools, Bytes, Doubles, Floats, Ints
from shapewise_core.compute import parallel, progress
from shapewise_core.compute.jit import kernel
from shapewise_core.compute.simd import LANES
from shapewise_core.learning import message_passing
from shapewise_core.learning.message_passing import FORBIDDEN, Slopes
from shapewise_descriptor import costs
from shapewise_descriptor.costs import DataTerm, Features, Smoothness

_MOST_COSTS = 14_000_000  # A larger volume is searched at half size, then in narrow windows.
_ITERATIONS = 3
_BEHIND = 1e-3  # The least homogeneous weight.
_SAME_SURFACE = 1.5  # In steps of parallax.


class Epipolar(NamedTuple):
    """Pixel p with parallax d is at (p + d (x, y)) / (1 + d z) + (left, top) in the second view."""

    x: float
    y: float
    z: float
    left: float = 0.0
    top: float = 0.0

    def halved(self) -> "Epipolar":
        return Epipolar(self.x, self.y, 2 * self.z, self.left / 2, self.top / 2)

    def partners(self, points: Any, parallax: Any) -> Doubles:
        """Where (N, 2) points with (N,) parallax are in the second view."""
        scale = np.maximum(1 + parallax * self.z, _BEHIND)[:, None]
        return np.asarray((points + np.outer(parallax, self[:2])) / scale + (self.left, self.top))


class Energy(NamedTuple):
    """What is minimised, and which of its matches are believed."""

    data: DataTerm
    smoothness: Smoothness
    doubt: float
    """A match that costs more than this, on average around a pixel, counts as occluded."""
    speck: float
    """So does a surface smaller than this share of the image."""


def solve(
    first: Features,
    second: Features,
    lines: Epipolar,
    span: tuple[float, float],
    energy: Energy,
    smoothness: float,
) -> tuple[Floats, Bools]:
    """Each pixel's parallax within `span`, and whether the second view shows that pixel."""
    height, width = first.shape
    low, high = math.floor(span[0]), math.ceil(span[1])
    labels = message_passing.padded(high - low + 1)
    origins = np.full(first.shape, low, np.int32)
    if labels > LANES and labels * height * width > _MOST_COSTS:
        with progress.portion(0, 0.5):
            halves = first.halved(), second.halved(), lines.halved(), (low / 2, high / 2)
            coarse, _ = solve(*halves, energy, smoothness)
        guess = np.rint(2 * coarse).repeat(2, axis=0).repeat(2, axis=1)[:height, :width]
        origins, labels = (guess - LANES // 2).clip(low, high).astype(np.int32), LANES

    volume = np.empty((height, width, labels), np.float32)
    term = energy.data.scaled_for(first, second)
    parallel.map(
        lambda rows: _tabulate(first, second, lines, origins, high, term, *rows, volume),
        parallel.spans(height, at_least=16),
    )
    slopes, jumps = energy.smoothness.on_edges(first.colours, smoothness)
    edges = message_passing.grid_edges(height, width)
    found = message_passing.minimise(
        volume.reshape(-1, labels),
        slopes=Slopes(edges, slopes, jumps, origins.ravel()),
        iterations=_ITERATIONS,
        tolerance=0,
    )
    progress.report("matching", 1, 1)
    fractions, misfits = _between_labels(volume, found.labels.reshape(first.shape))
    whole = (origins + found.labels.reshape(first.shape)).astype(np.float32)
    misfits = np.asarray(cv2.blur(misfits, (5, 5)), np.float32)
    visible = _visible(whole, misfits, lines, second.colours) & (misfits <= energy.doubt)
    surfaces = np.where(visible, whole - low + 1, 0).astype(np.int16)
    cv2.filterSpeckles(surfaces, 0, int(energy.speck * surfaces.size), _SAME_SURFACE)
    parallax = np.asarray(cv2.medianBlur(whole + fractions, 5), np.float32)
    return parallax.clip(*span, out=parallax), surfaces > 0


@kernel(inline=True)
def _partner(lines: Epipolar, x: int, y: int, parallax: float) -> tuple[int, int]:
    """The nearest pixel of the second view. A point behind that camera lands far outside."""
    scale = 1 / max(1 + parallax * lines.z, _BEHIND)
    return (
        int(np.floor((x + parallax * lines.x) * scale + (lines.left + 0.5))),
        int(np.floor((y + parallax * lines.y) * scale + (lines.top + 0.5))),
    )


@kernel
def _tabulate(
    first: Features,
    second: Features,
    lines: Epipolar,
    origins: Ints,
    highest: int,
    term: DataTerm,
    top: int,
    bottom: int,
    volume: Floats,
) -> None:
    _, width, labels = volume.shape
    columns, rows = np.empty(labels, np.int32), np.empty(labels, np.int32)
    for y in range(top, bottom):
        for x in range(width):
            origin = origins[y, x]
            for label in range(labels):  # Apart from the next loop, so that it vectorises.
                columns[label], rows[label] = _partner(lines, x, y, origin + label)
            for label in range(labels):
                cost = costs.cost(first, y * width + x, second, columns[label], rows[label], term)
                volume[np.uint64(y), x, label] = cost if origin + label <= highest else FORBIDDEN


@kernel
def _between_labels(volume: Floats, chosen: Ints) -> tuple[Floats, Floats]:
    """Where a V through three costs has its tip, and the chosen label's cost."""
    fractions, misfits = np.zeros(chosen.shape, np.float32), np.empty(chosen.shape, np.float32)
    for y in range(chosen.shape[0]):
        for x in range(chosen.shape[1]):
            label = chosen[y, x]
            misfits[y, x] = here = volume[y, x, label]
            if 0 < label < volume.shape[2] - 1 and volume[y, x, label + 1] < FORBIDDEN / 2:
                before, after = volume[y, x, label - 1], volume[y, x, label + 1]
                rise = max(max(before, after) - here, 1e-3)
                fractions[y, x] = min(max((before - after) / (2 * rise), -0.5), 0.5)
    return fractions, misfits


@kernel
def _visible(parallax: Floats, misfits: Floats, lines: Epipolar, other_colours: Bytes) -> Bools:
    """Of the surfaces that claim one pixel of the second view, only the best fit is seen there."""
    height, width, _ = other_colours.shape
    best = np.full((height, width), np.inf, np.float32)
    owners, visible = np.zeros((height, width), np.float32), np.zeros(parallax.shape, np.bool_)
    for deciding in (False, True):
        for y in range(parallax.shape[0]):
            for x in range(parallax.shape[1]):
                j, i = _partner(lines, x, y, parallax[y, x])
                if not (0 <= i < height and 0 <= j < width and other_colours[i, j, 3]):
                    continue
                if deciding:
                    visible[y, x] = abs(owners[i, j] - parallax[y, x]) <= _SAME_SURFACE
                elif misfits[y, x] < best[i, j]:
                    best[i, j], owners[i, j] = misfits[y, x], parallax[y, x]
    return visible
