"""Gradients of an image at any scale, for one band of rows at a time."""

import math
from typing import Any

import cv2
import numpy as np

from shapewise_core.arrays import Floats
from shapewise_core.compute.jit import kernel
from shapewise_core.vision.sampling import blurred
from shapewise_descriptor.dense.atlas import PERIOD

_OWN_VARIANCE = 0.3  # Each level's blur, in its own pixels squared.
_LEAST_SIGMA = 0.72  # A level serves blurs of at least this many of its pixels.


def pyramid(plane: Any, stride: int = 1) -> dict[int, Floats]:
    """A Gaussian pyramid by stride, up to `PERIOD`. Pixel (i, j) lies at (i, j) x stride."""
    levels = {stride: np.asarray(plane, np.float32)}
    while stride < PERIOD:
        levels[2 * stride] = np.asarray(cv2.pyrDown(levels[stride]), np.float32)
        stride *= 2
    return levels


def stride_for(sigma: float) -> int:
    """The coarsest level that can hold the image blurred by `sigma` pixels."""
    return min(PERIOD, 1 << max(0, math.floor(math.log2(sigma / _LEAST_SIGMA))))


def gradients(level: Floats, sigma: float, rows: tuple[int, int]) -> tuple[int, Floats]:
    """The Gaussian derivatives along x and y, times `sigma`, in those `rows` that the level has.

    `sigma` is in the level's pixels. Gives the first row's number and (2, h, w) planes, whose
    values do not depend on how the level is cut into bands.
    """
    extra = math.sqrt(max(sigma**2 - _OWN_VARIANCE, 0.1))
    halo = round(2.5 * extra) + 1
    first, last = max(0, rows[0]), min(len(level), rows[1])
    top = max(0, first - halo)
    smooth = blurred(level[top : last + halo], extra)
    planes = np.empty((2, last - first, level.shape[1]), np.float32)
    _differences(smooth, first - top, np.float32(max(sigma, _LEAST_SIGMA) / 2), planes)
    return first, planes


@kernel
def _differences(smooth: Floats, first: int, scale: np.float32, planes: Floats) -> None:
    """Central differences of the rows from `first` on. At the border the pixel itself stands in."""
    height, width = smooth.shape
    for y in range(first, first + planes.shape[1]):
        above, row, below = smooth[max(y - 1, 0)], smooth[y], smooth[min(y + 1, height - 1)]
        along_x, along_y = planes[0, y - first], planes[1, y - first]
        for x in range(width):
            along_y[x] = (below[x] - above[x]) * scale
        for x in range(width - 2):
            along_x[x + 1] = (row[x + 2] - row[x]) * scale
        along_x[0] = (row[min(1, width - 1)] - row[0]) * scale
        along_x[-1] = (row[-1] - row[max(width - 2, 0)]) * scale
