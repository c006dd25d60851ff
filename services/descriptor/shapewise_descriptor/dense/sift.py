"""Dense SIFT: Lowe's 4 x 4 cells of 8 orientations, upright and of one size, around any point."""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from shapewise_core.arrays import Floats
from shapewise_core.compute.jit import kernel
from shapewise_core.compute.simd import LANES, load, store
from shapewise_descriptor.dense import lanes, scale_space
from shapewise_descriptor.dense.atlas import PITCH, Layer, rows_needed

CELLS = 4
ORIENTATIONS = 8
CLIP = 0.2
"""No entry of the normalised descriptor may be larger: Lowe's guard against glare."""
FAINT = 1.0
"""The length, in grey levels, below which a descriptor is taken for noise and fades."""

_SMOOTHING = 1 / 6  # Of the image, in cells.


class Sift(NamedTuple):
    """The sampling pattern of one size."""

    cell: float
    probes: Floats
    """(16, 2) centres of the cells, row by row."""
    window: Floats
    """(16,) Gaussian weights of the cells."""

    def layers(self, levels: dict[int, Floats], band: tuple[int, int]) -> list[Layer]:
        """One layer: a plane per orientation, pooled by the cells' bilinear tent."""
        stride = scale_space.stride_for(self.cell / 4)
        cell = self.cell / stride
        reach = int(np.ceil(cell)) - 1
        tent = 1 - np.abs(np.arange(-reach, reach + 1)) / cell
        tent /= tent.sum()
        first, last = rows_needed(band, stride, self.probes)
        rows = first - reach, last + reach
        top, (along_x, along_y) = scale_space.gradients(levels[stride], _SMOOTHING * cell, rows)
        lengths, angles = cv2.cartToPolar(along_x, along_y)
        votes = np.empty((ORIENTATIONS, *along_x.shape), np.float32)
        _vote(lengths.ravel(), angles.ravel(), votes.reshape(ORIENTATIONS, -1))
        for plane in votes:
            plane[:] = cv2.sepFilter2D(plane, -1, tent, tent, borderType=cv2.BORDER_CONSTANT)
        return [Layer(list(votes), stride, top, self.probes)]

    def transform(self, samples: Floats, gates: Floats, batches: Floats) -> None:
        """From sampled cells and their gates to descriptors."""
        _transform(samples, gates, self.window, batches)


@cache
def pattern(radius: int) -> Sift:
    """SIFT over a square that reaches `radius` pixels from its centre."""
    steps = np.indices((CELLS, CELLS))[::-1].reshape(2, -1).T - (CELLS - 1) / 2
    window = np.exp(-np.square(steps).sum(axis=1) / (2 * (CELLS / 2) ** 2))
    cell = 2 * radius / CELLS
    return Sift(cell, np.ascontiguousarray(cell * steps, np.float32), window.astype(np.float32))


@kernel
def _vote(lengths: Floats, angles: Floats, votes: Floats) -> None:
    """Share each gradient's length between the two nearest orientations."""
    per_radian, half_turn = np.float32(ORIENTATIONS / (2 * np.pi)), np.float32(ORIENTATIONS / 2)
    for orientation in range(ORIENTATIONS):
        plane = votes[orientation]
        for at in range(len(lengths)):
            apart = half_turn - abs(
                half_turn - abs(angles[at] * per_radian - np.float32(orientation))
            )
            plane[at] = lengths[at] * max(np.float32(1) - apart, np.float32(0))


@kernel
def _transform(samples: Floats, gates: Floats, window: Floats, batches: Floats) -> None:
    for index in range(len(batches)):
        batch = batches[index]
        for cell in range(CELLS * CELLS):
            at = cell * PITCH + index * LANES
            weight = lanes.gate(gates, at) * window[cell]
            for orientation in range(ORIENTATIONS):
                value = load(samples, orientation * CELLS * CELLS * PITCH + at)
                store(batch, (cell * ORIENTATIONS + orientation) * LANES, value * weight)
        lanes.normalise(batch, FAINT, CLIP)
        lanes.normalise(batch, CLIP / 2, 1.0)
