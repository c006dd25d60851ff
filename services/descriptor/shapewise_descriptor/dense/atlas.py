"""Image planes laid out so that sixteen descriptors are sampled at once.

Points that lie `PERIOD` pixels apart on a row fall on the same fraction of a pixel in every level
of a pyramid. If a level's columns are stored by their remainder modulo that period, such a *run*
of points reads its samples from consecutive floats with shared weights: bilinear interpolation is
four vector loads. A regular grid is made of long runs. Any other point is a run of one.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shapewise_core.arrays import Floats, Longs
from shapewise_core.compute import simd
from shapewise_core.compute.jit import kernel
from shapewise_core.compute.simd import LANES, load, store

_OCTAVES = 4
PERIOD = 1 << _OCTAVES
"""The spacing of a run, and so the greatest stride that a layer may have."""
CHUNK = 8 * LANES
"""The points that are sampled together, so that their samples stay in the cache."""
PITCH = CHUNK + LANES
"""The floats from one probe's samples to the next. A run's last vector may spill into the gap."""


class Layer(NamedTuple):
    """Some rows of one level of a pyramid, and where each descriptor samples them."""

    planes: Sequence[Floats]
    """Each (h, w). Pixel (i, j) lies at (`top` + i, j) x `stride` in the image."""
    stride: int
    top: int
    probes: Floats
    """(M, 2) offsets from a descriptor's centre, in pixels of the image."""


class Atlas(NamedTuple):
    """Layers in one buffer, each as [row][plane][column % phases][column // phases]."""

    values: Floats
    probes: Floats
    """Those of all the layers, in turn."""
    layout: Longs
    """For each probe: where its layer's pixel (0, 0) is, log2 of the stride, a phase's length."""
    planes: int

    def room(self) -> Floats:
        """Space for `sample`: (planes, probes, PITCH)."""
        samples = simd.empty(self.planes, len(self.probes), PITCH)
        samples.fill(0)
        return samples

    def sample(self, points: Floats, samples: Floats) -> None:
        """Interpolate around up to CHUNK (x, y) `points`. Outside the image all is zero."""
        _sample(self.values, self.probes, self.layout, points, samples)


def rows_needed(band: tuple[int, int], stride: int, probes: Floats) -> tuple[int, int]:
    """The rows of a level that points with ``band[0] <= y < band[1]`` read, existing or not."""
    reach = float(np.abs(probes).max()) + 1
    return math.floor((band[0] - reach) / stride), math.ceil((band[1] + reach) / stride) + 1


def pack(layers: Sequence[Layer], band: tuple[int, int]) -> Atlas:
    """An atlas for the points of a band of rows. All layers have the same number of planes."""
    planes = len(layers[0].planes)
    extents = [rows_needed(band, layer.stride, layer.probes) for layer in layers]
    margins = [int(np.abs(layer.probes).max()) // PERIOD + 2 for layer in layers]
    shapes = []
    for layer, (first, last), margin in zip(layers, extents, margins, strict=True):
        phases = PERIOD // layer.stride
        length = layer.planes[0].shape[1] // phases + 2 * margin + 1
        shapes.append((last - first, planes, phases, length))
    starts = np.cumsum([0, *map(math.prod, shapes)])
    values = np.zeros(starts[-1] + LANES, np.float32)
    layout = []
    for layer, (first, last), margin, shape, start in zip(
        layers, extents, margins, shapes, starts, strict=False
    ):
        block = values[start : start + math.prod(shape)].reshape(shape)
        skipped = max(0, first - layer.top)
        for index, plane in enumerate(layer.planes):
            rows = np.ascontiguousarray(plane[skipped : last - layer.top])
            _deal(rows, block[layer.top + skipped - first :], index, margin)
        origin = start - first * math.prod(shape[1:]) + margin
        layout += [(origin, layer.stride.bit_length() - 1, shape[3])] * len(layer.probes)
    probes = np.concatenate([layer.probes for layer in layers], dtype=np.float32)
    return Atlas(values, probes, np.array(layout, np.int64), planes)


@kernel
def _deal(rows: Floats, block: Floats, plane: int, margin: int) -> None:
    """Deal each row's pixels out to the phases, like cards."""
    phases, width = block.shape[2], rows.shape[1]
    for y in range(len(rows)):
        row = rows[y]
        for phase in range(phases):
            hand = block[y, plane, phase, margin:]
            for card in range((width - phase + phases - 1) // phases):
                hand[card] = row[np.uint64(card * phases + phase)]


@kernel
def _sample(values: Floats, probes: Floats, layout: Longs, points: Floats, out: Floats) -> None:
    """A run stores whole vectors; what spills past its end is overwritten by the next run."""
    runs = _run_starts(points)
    for probe in range(len(probes)):
        origin, octave, length = layout[probe, 0], layout[probe, 1], layout[probe, 2]
        scale, bits = np.float32(1 / (1 << octave)), _OCTAVES - octave
        last_phase, plane_size = (1 << bits) - 1, length << bits
        below = len(out) * plane_size
        for run in range(len(runs) - 1):
            start, stop = runs[run], runs[run + 1]
            x = (points[np.uint64(start), 0] + probes[probe, 0]) * scale
            y = (points[np.uint64(start), 1] + probes[probe, 1]) * scale
            column, row = np.floor(x), np.floor(y)
            across, down, j = x - column, y - row, int(column)
            at = origin + int(row) * below - start
            left = at + (j & last_phase) * length + (j >> bits)
            right = at + ((j + 1) & last_phase) * length + ((j + 1) >> bits)
            for plane in range(len(out)):
                target = (plane * len(probes) + probe) * PITCH
                point = start
                while point < stop:
                    a, b = load(values, left + point), load(values, right + point)
                    c, d = load(values, left + below + point), load(values, right + below + point)
                    upper, lower = a + (b - a) * across, c + (d - c) * across
                    store(out, target + point, upper + (lower - upper) * down)
                    point += LANES
                left, right = left + plane_size, right + plane_size


@kernel(inline=True)
def _run_starts(points: Floats) -> Longs:
    """The index at which each run starts, and then the number of points."""
    starts, count = np.zeros(len(points) + 1, np.int64), 1
    for at in range(1, len(points)):
        if points[at, 1] != points[at - 1, 1] or points[at, 0] != points[at - 1, 0] + PERIOD:
            starts[count] = at
            count += 1
    starts[count] = len(points)
    return starts[: count + 1]
