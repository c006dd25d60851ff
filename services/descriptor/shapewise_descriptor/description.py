"""Descriptors of an image, on a grid or at given points."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal, NamedTuple, get_args

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from shapewise_core.arrays import Bytes, Floats, Longs
from shapewise_core.compute import parallel
from shapewise_core.compute.simd import LANES
from shapewise_core.errors import InvalidInputError, TooLargeError
from shapewise_core.media.images import check_pixels
from shapewise_core.settings import check_limit, settings
from shapewise_descriptor.dense import atlas, lanes, scale_space, segmentation, sid, sift
from shapewise_descriptor.dense.atlas import CHUNK
from shapewise_descriptor.dense.lanes import DIMENSIONS
from shapewise_descriptor.dense.segmentation import Mask, Method

Kind = Literal["sid", "sid-rot", "sift"]

_FINEST_DEFAULT_STEP, _MOST_DEFAULT_POINTS = 4, 1 << 17
_LONGEST_SIDE = 1 << 16  # Keeps float32 coordinates exact enough, and a band small.
_POINT_BYTES = 4 * (DIMENSIONS + 2)
_BAND_PIXELS, _LEAST_BAND_ROWS = 1 << 17, 64


@dataclass(frozen=True)
class Recipe:
    """Which descriptor to compute."""

    kind: Kind
    radius: int
    """How far it reaches, in pixels: 2 to 512."""
    segmentation: Method = "none"
    sharpness: float = 3.0
    """Lambda of equation 3.7: the larger, the less that other regions count."""

    @property
    def pattern(self) -> sid.Sid | sift.Sift:
        if self.kind not in get_args(Kind):
            raise InvalidInputError(
                f"kind: {self.kind!r} is not one of {', '.join(get_args(Kind))}"
            )
        if not 2 <= self.radius <= 512:
            raise InvalidInputError(f"radius: {self.radius} is not between 2 and 512")
        if self.kind == "sift":
            return sift.pattern(self.radius)
        return sid.pattern(self.radius, turning=self.kind == "sid")


RECIPES: dict[Kind, Recipe] = {
    "sid": Recipe("sid", radius=192),
    "sid-rot": Recipe("sid-rot", radius=96),
    "sift": Recipe("sift", radius=8),
}
"""Each kind as it is by default."""


class Description(NamedTuple):
    """Descriptors with their places."""

    points: Floats
    """(N, 2) as (x, y). A grid is listed row by row."""
    descriptors: Floats
    """(N, 128), of unit length where there is texture and zero where there is none."""


def describe(
    pixels: Bytes,
    recipe: Recipe = RECIPES["sid"],
    *,
    step: int | None = None,
    points: ArrayLike | None = None,
    mask: Mask | None = None,
) -> Description:
    """Describe (H, W, 3) RGB `pixels` at every `step`-th pixel from (0, 0), or at (N, 2) `points`.

    With neither, the step is `default_step`. A `mask` takes the place of the recipe's segmentation.
    """
    check_pixels(pixels)
    height, width = pixels.shape[:2]
    if max(width, height) > _LONGEST_SIDE:
        raise TooLargeError(f"image: {width}x{height} has a side above {_LONGEST_SIDE:,} pixels")
    if points is None:
        step = default_step((width, height)) if step is None else step
        check_step((width, height), step)
        places, order = _grid((width, height), step)
    elif step is None:
        places = _checked_points(points, (width, height))
        order = np.lexsort((places[:, 0], places[:, 0] % atlas.PERIOD, places[:, 1]))
    else:
        raise InvalidInputError("give step or points, not both")
    return Description(places, _describe(pixels, recipe, mask, places, order, np.float32))


def describe_densely(
    pixels: Bytes, recipe: Recipe, *, step: int = 1, mask: Mask | None = None
) -> Bytes:
    """A (rows, columns, 128) image of descriptors in bytes, which is quick to compare."""
    height, width = pixels.shape[:2]
    descriptors = _describe(pixels, recipe, mask, *_grid((width, height), step), np.uint8)
    return descriptors.reshape(-(-height // step), -(-width // step), DIMENSIONS)


def default_step(size: tuple[int, int]) -> int:
    """4, doubled until an image of this (width, height) has at most 131,072 points."""
    step = _FINEST_DEFAULT_STEP
    while _count(size, step) > _MOST_DEFAULT_POINTS:
        step *= 2
    return step


def check_step(size: tuple[int, int], step: int) -> None:
    """Refuse a grid whose descriptors would be too large an answer, and say which step fits."""
    if step < 1:
        raise InvalidInputError(f"step: {step} is below the minimum of 1")
    most = max(1, settings().max_answer_bytes // _POINT_BYTES)
    fitting = max(step, math.isqrt(size[0] * size[1] // most))
    while _count(size, fitting) > most:
        fitting += 1
    complaint = f"use step={fitting} or more: at step {step} the descriptors would take {{}} bytes"
    check_limit("max_answer_bytes", _count(size, step) * _POINT_BYTES, complaint)


def _count(size: tuple[int, int], step: int) -> int:
    return -(-size[0] // step) * -(-size[1] // step)


def _grid(size: tuple[int, int], step: int) -> tuple[Floats, Longs]:
    """The points, and the order that makes the longest runs of them."""
    x, y = (np.arange(0, length, step) for length in size)
    points = np.empty((len(y), len(x), 2), np.float32)
    points[..., 0], points[..., 1] = x, y[:, None]
    order = np.arange(len(y))[:, None] * len(x) + np.argsort(x % atlas.PERIOD, kind="stable")
    return points.reshape(-1, 2), order.ravel()


def _checked_points(points: ArrayLike, size: tuple[int, int]) -> Floats:
    places = np.asarray(points, np.float64)
    if places.shape[1:] != (2,):
        raise InvalidInputError(f"points: must have the shape (N, 2), not {places.shape}")
    check_limit("max_answer_bytes", len(places) * _POINT_BYTES, "the answer would take {} bytes")
    # Some tools count from a pixel's corner, so that the far edge is at the width or the height.
    if len(outside := np.flatnonzero(~((places >= -1) & (places <= size)).all(axis=1))):
        x, y = places[outside[0]]
        raise InvalidInputError(
            f"points: {len(outside)} of {len(places)} lie outside the {size[0]}x{size[1]} image, "
            f"such as number {outside[0] + 1} at ({x:g}, {y:g}); the order is x, then y"
        )
    return places.astype(np.float32, order="C")


def _describe(
    pixels: Bytes,
    recipe: Recipe,
    mask: Mask | None,
    points: Floats,
    order: Longs,
    dtype: type,
) -> NDArray[Any]:
    """Work through the points in `order`, which has rising y, a band of the image at a time."""
    pattern = recipe.pattern
    embedding = segmentation.embed(pixels, recipe.segmentation, mask)
    levels = scale_space.pyramid(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY))
    descriptors: NDArray[Any] = np.empty((len(points), DIMENSIONS), dtype)
    ordered = np.take(points, order, axis=0)

    def describe_band(span: tuple[int, int]) -> None:
        places, rows = ordered[slice(*span)], order[slice(*span)]
        band = math.floor(places[0, 1]), math.floor(places[-1, 1]) + 1
        layers = pattern.layers(levels, band)
        measures = atlas.pack(layers, band)
        regions = embedding and atlas.pack(embedding.layers(layers), band)
        samples = measures.room()
        vectors = regions.room() if regions else samples
        gates = np.empty_like(samples[0]) if regions else lanes.OPEN_GATES
        batches = np.empty((CHUNK // LANES, DIMENSIONS, LANES), np.float32)
        for start in range(0, len(places), CHUNK):
            chunk = places[start : start + CHUNK]
            if regions:
                regions.sample(chunk, vectors)
                segmentation.gate(vectors, float(recipe.sharpness), gates)
            measures.sample(chunk, samples)
            pattern.transform(samples, gates, batches[: -(-len(chunk) // LANES)])
            lanes.scatter(batches, rows[start : start + CHUNK], descriptors)

    parallel.map(describe_band, _bands(ordered[:, 1], pixels.shape), stage="describing")
    return descriptors


def _bands(rising_y: Floats, shape: tuple[int, ...]) -> list[tuple[int, int]]:
    """Spans of points, such that a band's layers stay small and every thread has one."""
    height, width = shape[:2]
    count = max(parallel.threads(), math.ceil(height * width / _BAND_PIXELS))
    count = min(count, math.ceil(height / _LEAST_BAND_ROWS))
    cuts = np.searchsorted(rising_y, np.arange(1, count, dtype=np.float32) * height / count)
    return list(pairwise(sorted({0, *cuts.tolist(), len(rising_y)})))
