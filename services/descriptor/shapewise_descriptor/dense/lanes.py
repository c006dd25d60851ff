"""Steps that all descriptors share, on batches of (DIMENSIONS, LANES) values: a lane per point."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from shapewise_core.arrays import Floats, Longs
from shapewise_core.compute import simd
from shapewise_core.compute.jit import kernel
from shapewise_core.compute.simd import LANES, load, store

DIMENSIONS = 128
BYTE_SCALE = 512
"""What a descriptor is multiplied by to be held in bytes, as in Lowe's SIFT files."""
OPEN_GATES = np.ones((1, LANES), np.float32)
"""Stands for gates that let everything through, and takes no room in the cache."""


@kernel(inline=True)
def gate(gates: Floats, at: int) -> simd.Vector:
    """The weights of the samples at a flat offset."""
    return load(gates, at * (len(gates) > 1))


@kernel(inline=True)
def normalise(batch: Floats, floor: float, ceiling: float) -> None:
    """Scale each lane to unit length, then clip it. One no longer than `floor` fades to zero."""
    energy = simd.splat(floor * floor)
    for at in range(0, DIMENSIONS * LANES, LANES):
        energy += load(batch, at) * load(batch, at)
    scale = simd.inverse(simd.sqrt(energy))
    for at in range(0, DIMENSIONS * LANES, LANES):
        store(batch, at, simd.minimum(load(batch, at) * scale, ceiling))


@kernel
def scatter(batches: Floats, rows: Longs, descriptors: NDArray[Any]) -> None:
    """Write each lane to its row of `descriptors`, which holds float32 or uint8."""
    for index in range(len(rows)):
        batch, lane, row = (
            np.uint64(index // LANES),
            np.uint64(index % LANES),
            np.uint64(rows[index]),
        )
        for entry in range(DIMENSIONS):
            value = batches[batch, entry, lane]
            if descriptors.itemsize == 1:
                value = min(value * np.float32(BYTE_SCALE) + np.float32(0.5), np.float32(255))
            descriptors[row, entry] = value
