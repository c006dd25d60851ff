"""What moves between two frames: optical flow, the camera's share of it, and their histograms."""

from typing import Any, NamedTuple

import cv2
import numpy as np

from shapewise_core.arrays import Bytes, Floats
from shapewise_core.compute.jit import kernel
from shapewise_core.vision.directions import eighths

BINS = 8
KINDS = 4
"""Of histogram: gradient (HOG), flow (HOF), and the flow's two gradients (motion boundaries)."""
GRADIENT, FLOW, HORIZONTAL_BOUNDARIES, VERTICAL_BOUNDARIES = range(KINDS)
CELL = 4
"""Histograms are pooled on a grid of this many pixels."""

_CAMERA_SPACING = 12
_CAMERA_TOLERANCE = 0.7
_LEAST_CAMERA_POINTS = 12
_LEAST_TEXTURE = 2.0


class Step(NamedTuple):
    """From one frame to the next."""

    before: Bytes
    after: Bytes
    flow: Floats
    """(height, width, 2) pixels."""
    camera: Floats
    """The (3, 3) homography that the background follows."""
    integrals: Floats
    """(rows + 1, columns + 1, KINDS * BINS) running sums of the cells' histograms."""


def between(before: Bytes, after: Bytes, ticks: int) -> Step:
    """The motion of two grey frames that lie `ticks` thirtieths of a second apart."""
    estimator = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    estimator.setFinestScale(1)
    estimator.setVariationalRefinementIterations(3)
    flow = np.asarray(estimator.calc(before, after, None), np.float32)  # type: ignore[call-overload]
    camera = _camera(before, flow)
    return Step(before, after, flow, camera, _integrals(before, flow, camera, 1 / ticks))


def _camera(frame: Bytes, flow: Floats) -> Floats:
    """A homography through the flow at textured points. Those near the sides count double."""
    height, width = frame.shape
    grid = np.s_[_CAMERA_SPACING // 2 :: _CAMERA_SPACING, _CAMERA_SPACING // 2 :: _CAMERA_SPACING]
    box = np.ones((7, 7), np.uint8)
    contrast = cv2.morphologyEx(frame, cv2.MORPH_GRADIENT, box)[grid]
    y, x = np.meshgrid(np.arange(height)[grid[0]], np.arange(width)[grid[1]], indexing="ij")
    central = (abs(x / width - 0.5) < 0.25) & (abs(y / height - 0.5) < 0.4)
    thinned = central & ((x + y) // _CAMERA_SPACING % 2 == 0)
    used = (contrast > 3 * _LEAST_TEXTURE) & ~thinned
    points = np.column_stack([x[used], y[used]]).astype(np.float32)
    if len(points) >= _LEAST_CAMERA_POINTS:
        moved = points + flow[grid][used]
        found, _ = cv2.findHomography(points, moved, cv2.RANSAC, _CAMERA_TOLERANCE, maxIters=200)
        if found is not None:
            return np.asarray(found, np.float32)
    return np.eye(3, dtype=np.float32)


@kernel(inline=True)
def camera_shift(camera: Floats, x: Any, y: Any) -> tuple[float, float]:
    """How far the background at (x, y) moves."""
    depth = max(camera[2, 0] * x + camera[2, 1] * y + camera[2, 2], np.float32(0.1))
    return (
        (camera[0, 0] * x + camera[0, 1] * y + camera[0, 2]) / depth - x,
        (camera[1, 0] * x + camera[1, 1] * y + camera[1, 2]) / depth - y,
    )


@kernel
def _integrals(frame: Bytes, flow: Floats, camera: Floats, pace: float) -> Floats:
    """Every second pixel of every second row votes: the flow is no finer than that."""
    rows, columns = frame.shape[0] // 2, frame.shape[1] // 2
    planes = np.empty((3, rows, columns), np.float32)  # Brightness, and the flow less the camera's.
    for row in range(rows):
        for column in range(columns):
            y, x = 2 * row, 2 * column
            across, down = camera_shift(camera, np.float32(x), np.float32(y))
            planes[0, row, column] = (
                frame[y, x] + frame[y, x + 1] + frame[y + 1, x] + frame[y + 1, x + 1]
            )
            planes[1, row, column] = (flow[y, x, 0] - across) * pace
            planes[2, row, column] = (flow[y, x, 1] - down) * pace

    per_cell = CELL // 2
    sums = np.zeros((rows // per_cell + 1, columns // per_cell + 1, KINDS * BINS), np.float32)
    xs, ys = np.zeros(columns, np.float32), np.zeros(columns, np.float32)
    lengths, turns = np.empty_like(xs), np.empty_like(xs)
    for row in range(rows // per_cell * per_cell):
        cells = sums[row // per_cell + 1]
        for kind in range(KINDS):
            if kind == FLOW:
                _polar(planes[1, row], planes[2, row], lengths, turns)
            else:
                plane = planes[max(kind - 1, 0)]
                above, level, below = (
                    plane[max(row - 1, 0)],
                    plane[row],
                    plane[min(row + 1, rows - 1)],
                )
                for column in range(columns - 2):
                    xs[column + 1] = level[column + 2] - level[column]
                    ys[column + 1] = below[column + 1] - above[column + 1]
                _polar(xs, ys, lengths, turns)
            for column in range(columns // per_cell * per_cell):
                lower = int(turns[column])
                share = (turns[column] - np.float32(lower)) * lengths[column]
                cell = np.uint64(column // per_cell + 1)
                cells[cell, np.uint64(kind * BINS + lower % BINS)] += lengths[column] - share
                cells[cell, np.uint64(kind * BINS + (lower + 1) % BINS)] += share
    for row in range(1, len(sums)):
        running = np.zeros(KINDS * BINS, np.float32)
        for column in range(1, sums.shape[1]):
            for channel in range(KINDS * BINS):
                running[channel] += sums[row, column, channel]
                sums[row, column, channel] = sums[row - 1, column, channel] + running[channel]
    return sums


@kernel
def _polar(xs: Floats, ys: Floats, lengths: Floats, turns: Floats) -> None:
    """Lengths, and directions counted in bins."""
    for index in range(len(xs)):
        lengths[index] = np.sqrt(xs[index] ** 2 + ys[index] ** 2)
        turns[index] = eighths(xs[index], ys[index])
