"""Boxes as rows of ``[x0, y0, x1, y1]``, ends exclusive: their overlaps, and suppression."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from shapewise_core.arrays import Doubles, Floats, Longs
from shapewise_core.compute.jit import kernel

_TIE = 1e-4
"""Windows on a grid often cover exactly half of each other; rounding must not decide."""


def areas(boxes: NDArray[Any]) -> Doubles:
    """The area of each of (..., 4) boxes."""
    sides: Doubles = np.maximum(boxes[..., 2:] - boxes[..., :2], 0, dtype=np.float64)
    return sides[..., 0] * sides[..., 1]


def intersections(boxes: NDArray[Any], others: NDArray[Any]) -> Doubles:
    """The (n, m) areas that each of n `boxes` shares with each of m `others`."""
    starts = np.maximum(boxes[:, None, :2], others[None, :, :2])
    ends = np.minimum(boxes[:, None, 2:], others[None, :, 2:])
    return areas(np.concatenate([starts, ends], axis=-1))


def overlaps(boxes: NDArray[Any], others: NDArray[Any]) -> Doubles:
    """The (n, m) intersections over unions."""
    shared = intersections(boxes, others)
    return shared / np.maximum(areas(boxes)[:, None] + areas(others) - shared, 1e-12)


def clipped(boxes: NDArray[Any], size: tuple[int, int]) -> NDArray[Any]:
    """What lies inside an image of that width and height."""
    return np.asarray(np.minimum(np.maximum(boxes, 0), np.array([*size, *size], boxes.dtype)))


def suppress(boxes: Floats, scores: Floats, *, coverage: float = 0.5) -> Longs:
    """The indices of the boxes to keep, best first. Empty boxes are never kept.

    Greedily, a box goes if a better one that was kept covers more than `coverage` of its area.
    """
    order = np.argsort(-scores, kind="stable")
    return order[_uncovered(np.ascontiguousarray(boxes[order], np.float32), coverage + _TIE)]


@kernel
def _uncovered(boxes: Floats, coverage: float) -> Longs:
    kept = np.empty(len(boxes), np.int64)
    count = 0
    for index in range(len(boxes)):
        x0, y0, x1, y1 = boxes[index, 0], boxes[index, 1], boxes[index, 2], boxes[index, 3]
        if not (x1 > x0 and y1 > y0):
            continue
        for better in kept[:count]:
            width = min(x1, boxes[better, 2]) - max(x0, boxes[better, 0])
            height = min(y1, boxes[better, 3]) - max(y0, boxes[better, 1])
            if width > 0 and width * height > coverage * (x1 - x0) * (y1 - y0):
                break
        else:
            kept[count] = index
            count += 1
    return kept[:count]
