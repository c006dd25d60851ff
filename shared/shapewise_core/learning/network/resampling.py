"""The steps that change the size of (images, height, width, channels) maps.

Odd sizes round up, by repeating the last row or column.
"""

import numpy as np

from shapewise_core.arrays import Bytes, Floats
from shapewise_core.compute import simd
from shapewise_core.compute.jit import kernel
from shapewise_core.compute.simd import LANES
from shapewise_core.learning.network.architecture import CELL, folded_channels

_LEVELS = ((np.arange(256) - 127.5) / 64).astype(np.float32)


def fold(pixels: Bytes) -> Floats:
    """Centre and scale pixels, and move each 2x2 cell into the channels of one position."""
    images, height, width, channels = pixels.shape
    cells = simd.empty(images, -(-height // CELL), -(-width // CELL), folded_channels(channels))
    _fold(np.require(pixels, requirements=["C", "W"]), cells)
    return cells


def halve(maps: Floats, weight: float = 0.25) -> Floats:
    """The sum of each 2x2 square times `weight`: by default, its mean."""
    images, height, width, channels = maps.shape
    coarse = simd.empty(images, (height + 1) // 2, (width + 1) // 2, channels)
    _halve(maps, weight, coarse)
    return coarse


def enlarge(
    coarse: Floats, out: Floats, *, weight: float = 1.0, plus: Floats | None = None
) -> None:
    """Write each position of `coarse`, times `weight`, to a 2x2 square of `out`, adding `plus`."""
    _enlarge(coarse, weight, out[:0] if plus is None else plus, out)


@kernel
def _fold(pixels: Bytes, cells: Floats) -> None:
    images, height, width, channels = pixels.shape
    _, rows, columns, depth = cells.shape
    source, target = pixels.reshape(images, height, -1), cells.reshape(images, rows, -1)
    for image in range(images):
        for row in range(rows):
            line = target[image, row]
            line[:] = 0
            for corner in range(CELL * CELL):
                values = source[image, min(row * CELL + corner // CELL, height - 1)]
                for channel in range(channels):
                    for column in range(columns):
                        x = min(column * CELL + corner % CELL, width - 1)
                        level = _LEVELS[values[np.uintp(x * channels + channel)]]
                        line[np.uintp(column * depth + corner * channels + channel)] = level


@kernel
def unfold(cells: Floats, scores: Floats) -> None:
    """Fill (channels, height, width) `scores` from the cells of one image."""
    channels, height, _ = scores.shape
    for y in range(height):
        for channel in range(channels):
            for side in range(CELL):
                source = cells[y // CELL, :, (y % CELL * CELL + side) * channels + channel]
                target = scores[channel, y, side::CELL]
                for column in range(len(target)):
                    target[column] = source[column]


@kernel
def _halve(maps: Floats, weight: float, coarse: Floats) -> None:
    images, height, width, channels = maps.shape
    target = 0
    for image in range(images):
        for y in range(0, height, 2):
            below = width * channels if y + 1 < height else 0
            for x in range(0, width, 2):
                beside = channels if x + 1 < width else 0
                start = ((image * height + y) * width + x) * channels
                for at in range(start, start + channels, LANES):
                    upper = simd.load(maps, at) + simd.load(maps, at + beside)
                    lower = simd.load(maps, at + below) + simd.load(maps, at + below + beside)
                    simd.store(coarse, target, (upper + lower) * weight)
                    target += LANES


@kernel
def _enlarge(coarse: Floats, weight: float, plus: Floats, out: Floats) -> None:
    images, height, width, channels = out.shape
    _, rows, columns, _ = coarse.shape
    target = 0
    for image in range(images):
        for y in range(height):
            for x in range(width):
                start = ((image * rows + y // 2) * columns + x // 2) * channels
                for at in range(start, start + channels, LANES):
                    value = simd.load(coarse, at) * weight
                    simd.store(out, target, value + simd.load(plus, target) if len(plus) else value)
                    target += LANES
