"""Gaussian pyramids, and their values at places given in each point's own frame.

Features that are sampled this way turn with the point, so one classifier serves every direction.
They come as (features, points) arrays.
"""

from functools import lru_cache
from typing import Any, NamedTuple

import cv2
import numpy as np

from shapewise_core.arrays import Floats, Ints
from shapewise_core.compute.jit import kernel
from shapewise_core.compute.simd import LANES, load, store

_TOP_UP = 0.5**0.5  # After pyrDown, the blur that restores a sigma of one pixel.


class Points(NamedTuple):
    """N places in an image, each with the unit normal of a curve that may pass through it."""

    x: Floats
    y: Floats
    normal_x: Floats
    normal_y: Floats

    def take(self, which: Any) -> "Points":
        """The points that an index, a slice or a mask picks."""
        return Points(*(column[which] for column in self))


class Level(NamedTuple):
    """(h, w, 3) planes whose pixel (i, j) lies at (i, j) x `stride` in the image."""

    planes: Floats
    stride: int

    def halved(self) -> "Level":
        """The next level of a Gaussian pyramid."""
        return Level(blurred(cv2.pyrDown(self.planes), _TOP_UP), 2 * self.stride)


def blurred(planes: Any, sigma: float) -> Floats:
    """A Gaussian blur, cut off at 2.5 sigma."""
    side = 2 * round(2.5 * sigma) + 1
    return np.asarray(cv2.GaussianBlur(planes, (side, side), sigma), np.float32)


def pyramid(base: Level, count: int) -> list[Level]:
    """`count` levels from `base` on. If its blur is one of its own pixels, so is each level's."""
    levels = [base]
    while len(levels) < count:
        levels.append(levels[-1].halved())
    return levels


def sample(level: Level, points: Points, offsets: Any, *, oriented: bool = False) -> Floats:
    """Interpolate at M offsets, (across, along) each point's curve in pixels. Gives (M, 3, N).

    An `oriented` level holds (e, e cos 2a, e sin 2a), summed over energies e with normals at
    angle a. Its samples are turned into the point's frame: the energy of curves parallel to the
    point's, that of curves across it, and the excess of one diagonal over the other.
    """
    offsets = np.asarray(offsets, np.float32)
    samples = np.empty((len(offsets), 3, len(points.x)), np.float32)
    _sample(level.planes, np.float32(1 / level.stride), points, offsets, oriented, samples)
    return samples


def daisy(level: Level, points: Points, *, petals: int = 8, reach: float = 2.0) -> Floats:
    """One ring of a Daisy descriptor: an oriented level at each point and around it.

    After Tola, Lepetit and Fua, "DAISY" (2010), with three steerable planes in place of a plane
    per direction. The ring is `reach` of the level's pixels out. Gives (1 + petals, 3, N).
    """
    return sample(level, points, _flower(reach * level.stride, petals), oriented=True)


@lru_cache(maxsize=64)
def _flower(radius: float, petals: int) -> Floats:
    angles = np.arange(petals) * 2 * np.pi / petals
    ring = radius * np.column_stack([np.cos(angles), np.sin(angles)])
    return np.vstack([(0, 0), ring]).astype(np.float32)


def scatter(
    points: Points, energies: Floats, shape: tuple[int, ...], stride: int, *, sigma: float = 0.8
) -> Level:
    """An oriented level of curves that pass through the points of an image of this shape."""
    planes = np.zeros(((shape[0] - 1) // stride + 2, (shape[1] - 1) // stride + 2, 3), np.float32)
    _scatter(points, energies / np.float32(stride), np.float32(1 / stride), planes)
    return Level(blurred(planes, sigma), stride)


@kernel
def _sample(
    planes: Floats, scale: np.float32, points: Points, offsets: Floats, oriented: bool, out: Floats
) -> None:
    height, width, _ = planes.shape
    x, y, normal_x, normal_y = points
    corners, shares = np.empty(len(x), np.int32), np.empty((2, len(x)), np.float32)
    triples = np.empty(3 * len(x) + LANES, np.float32)
    for offset in range(len(offsets)):
        across, along = offsets[offset, 0], offsets[offset, 1]
        for n in range(len(x)):
            u = (x[n] + across * normal_x[n] - along * normal_y[n]) * scale
            v = (y[n] + across * normal_y[n] + along * normal_x[n]) * scale
            column, shares[0, n] = _cell(u, width)
            row, shares[1, n] = _cell(v, height)
            corners[n] = 3 * (row * width + column)
        _interpolate(planes, corners, shares, triples)
        first, second, third = out[offset, 0], out[offset, 1], out[offset, 2]
        if oriented:
            half = np.float32(0.5)
            for n in range(len(x)):
                cos, sin = _doubled(normal_x[n], normal_y[n])
                energy, even, odd = triples[3 * n], triples[3 * n + 1], triples[3 * n + 2]
                aligned = even * cos + odd * sin
                first[n], second[n] = half * (energy + aligned), half * (energy - aligned)
                third[n] = half * (odd * cos - even * sin)
        else:
            for n in range(len(x)):
                first[n], second[n], third[n] = (
                    triples[3 * n],
                    triples[3 * n + 1],
                    triples[3 * n + 2],
                )


@kernel(inline=True)
def _cell(position: np.float32, length: int) -> tuple[np.int32, np.float32]:
    """The pixel before a position and the way from it to the next, both within the image."""
    position = min(position, np.float32(length - 1)) if position > 0 else np.float32(0)
    before = min(np.floor(position), np.float32(max(length - 2, 0)))
    return np.int32(before), position - before


@kernel
def _interpolate(planes: Floats, corners: Ints, shares: Floats, triples: Floats) -> None:
    """A vector does a pixel's three planes at once; the next point overwrites its other lanes."""
    height, width, _ = planes.shape
    flat, right, down = planes.ravel(), 3 * (width > 1), 3 * width * (height > 1)
    last_whole_vector = len(flat) - LANES - down - right
    for n in range(len(corners)):
        at, u, v = corners[n], shares[0, n], shares[1, n]
        if at <= last_whole_vector:
            a, b = load(flat, at), load(flat, at + right)
            c, d = load(flat, at + down), load(flat, at + down + right)
            store(triples, 3 * n, _mix(_mix(a, b, u), _mix(c, d, u), v))
        else:
            for plane in range(3):
                upper = _mix(flat[at + plane], flat[at + right + plane], u)
                lower = _mix(flat[at + down + plane], flat[at + down + right + plane], u)
                triples[3 * n + plane] = _mix(upper, lower, v)


@kernel(inline=True)
def _mix(start: Any, end: Any, share: np.float32) -> Any:
    return start + (end - start) * share


@kernel
def _scatter(points: Points, energies: Floats, scale: np.float32, planes: Floats) -> None:
    for n in range(len(energies)):
        u, v = points.x[n] * scale, points.y[n] * scale
        column, row = int(u), int(v)
        cos, sin = _doubled(points.normal_x[n], points.normal_y[n])
        for i in range(row, row + 2):
            for j in range(column, column + 2):
                share = energies[n] * (1 - abs(v - i)) * (1 - abs(u - j))
                planes[i, j, 0] += share
                planes[i, j, 1] += share * cos
                planes[i, j, 2] += share * sin


@kernel(inline=True)
def _doubled(cos: np.float32, sin: np.float32) -> tuple[np.float32, np.float32]:
    """The cosine and sine of twice the angle."""
    return cos * cos - sin * sin, (cos + cos) * sin
