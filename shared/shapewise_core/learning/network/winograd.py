"""3x3 convolution by Winograd's minimal filtering F(4x4, 3x3), with a quarter of the products.

Lavin and Gray, "Fast Algorithms for Convolutional Neural Networks", CVPR 2016. A 4x4 tile of the
output is ``A^T [(G g G^T) * (B^T d B)] A``, for a filter g and the 6x6 patch d around the tile.
Summed over channels, the 36 elementwise products become 36 matrix products.

Feature maps are (images, height, width, channels) and weights (3, 3, inputs, outputs), with all
channel counts multiples of `simd.LANES`. Beyond its border a map is zero.
"""

import numpy as np

from shapewise_core.arrays import Floats
from shapewise_core.compute import parallel, simd
from shapewise_core.compute.jit import kernel
from shapewise_core.compute.simd import LANES, Vector

TILE = 4
PATCH = 6
POINTS = PATCH * PATCH
BLOCK = 32
"""Tiles transformed at a time: enough to reuse each weight, few enough to stay in the cache."""
_GROUP = BLOCK // TILE
"""Tiles multiplied at a time, a multiple of `simd.TILE_ROWS`."""

_G = np.array([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]) / 24
_FILTER_TRANSFORM = np.kron(_G, _G).astype(np.float32)


def transform(weights: Floats) -> Floats:
    """``G g G^T`` of every filter, as (36, inputs, outputs): the form that `convolve` takes."""
    filters = simd.empty(POINTS, *weights.shape[2:])
    np.matmul(_FILTER_TRANSFORM, weights.reshape(9, -1), out=filters.reshape(POINTS, -1))
    return filters


def convolve(
    maps: Floats,
    filters: Floats,
    bias: Floats | None = None,
    *,
    skip: Floats | None = None,
    relu: bool = False,
    out: Floats | None = None,
) -> Floats:
    """Correlate `maps` with transformed `filters`, add `bias` and `skip`, then rectify.

    `out` may be `skip`, but not `maps`. Channels of `maps` beyond the filters' inputs are ignored.
    """
    result = simd.empty(*maps.shape[:3], filters.shape[2]) if out is None else out
    offsets = np.zeros(filters.shape[2], np.float32) if bias is None else bias
    addend = result[:0] if skip is None else skip
    floor = 0.0 if relu else -np.inf

    def work(span: tuple[int, int]) -> None:
        room = _workspace(max(maps.shape[3], result.shape[3]), POINTS + 1)
        _convolve(maps, filters, offsets, addend, floor, result, room, *span)

    parallel.map(work, _spans(maps))
    return result


def weight_gradient(maps: Floats, gradient: Floats) -> Floats:
    """A loss's gradient by the weights, from the input `maps` and its `gradient` by the output."""
    shape = (maps.shape[3], gradient.shape[3])

    def work(span: tuple[int, int]) -> Floats:
        total = simd.empty(POINTS, *shape)
        _filter_gradient(maps, gradient, total, _workspace(shape[0]), _workspace(shape[1]), *span)
        return _FILTER_TRANSFORM.T @ total.reshape(POINTS, -1)

    total: Floats = np.sum(parallel.map(work, _spans(maps)), axis=0)
    return total.reshape(3, 3, *shape)


def _spans(maps: Floats) -> list[tuple[int, int]]:
    images, height, width, _ = maps.shape
    return parallel.spans(images * -(-height // TILE) * -(-width // TILE), at_least=BLOCK // 2)


def _workspace(channels: int, points: int = POINTS) -> Floats:
    """A (tiles, channels) matrix per point. The spare vector keeps them in different cache sets."""
    return simd.empty(points, BLOCK * channels + LANES)


@kernel
def _convolve(
    maps: Floats,
    filters: Floats,
    bias: Floats,
    skip: Floats,
    floor: float,
    result: Floats,
    room: Floats,
    start: int,
    stop: int,
) -> None:
    _, height, width, channels = maps.shape
    _, inputs, outputs = filters.shape
    # Each point's products replace the patches of the point before, which are still in the cache.
    patches, products, point_step = room[1:], room[:-1], room.shape[1]
    for first in range(start, stop, BLOCK):
        count = min(BLOCK, stop - first)
        _transform_patches(maps, first, count, patches)
        rows = -(-count // _GROUP) * _GROUP
        if rows > count:
            patches[:, count * channels : rows * channels] = 0
        for point in range(POINTS):
            image, top, left = _locate(first + point, height, width)
            for row in range(0, count, _GROUP):
                if point < count:  # While the arithmetic runs, fetch where a tile will be written.
                    at = ((image * height + top + row // _GROUP) * width + left) * outputs
                    for line in range(at, at + TILE * outputs, LANES):
                        simd.prefetch(result, line)
                simd.multiply(
                    patches, point * point_step + row * channels, (channels, 1),
                    filters, point * inputs * outputs,
                    products, point * point_step + row * outputs,
                    (_GROUP, inputs, outputs), False,
                )  # fmt: skip
        _write_tiles(products, first, count, bias, skip, floor, result)


@kernel
def _filter_gradient(
    maps: Floats,
    gradient: Floats,
    total: Floats,
    patches: Floats,
    products: Floats,
    start: int,
    stop: int,
) -> None:
    _, inputs, outputs = total.shape
    for first in range(start, stop, BLOCK):
        count = min(BLOCK, stop - first)
        _transform_patches(maps, first, count, patches)
        _spread_tiles(gradient, first, count, products)
        for point in range(POINTS):
            simd.multiply(
                patches, point * patches.shape[1], (1, inputs),
                products, point * products.shape[1],
                total, point * inputs * outputs,
                (inputs, count, outputs), first > start,
            )  # fmt: skip


@kernel(inline=True)
def _locate(tile: int, height: int, width: int) -> tuple[int, int, int]:
    """The image, top row and left column of a tile. Tiles are numbered in reading order."""
    tile_row, column = divmod(tile, -(-width // TILE))
    image, row = divmod(tile_row, -(-height // TILE))
    return image, row * TILE, column * TILE


@kernel(inline=True)
def _store_bt(
    out: Floats, at: int, step: int, d: tuple[Vector, Vector, Vector, Vector, Vector, Vector]
) -> None:
    """Write ``B^T d``."""
    simd.store(out, at, 4 * d[0] + (d[4] - 5 * d[2]))
    simd.store(out, at + 5 * step, 4 * d[1] + (d[5] - 5 * d[3]))
    even, odd = d[4] - 4 * d[2], d[3] - 4 * d[1]
    simd.store(out, at + step, even + odd)
    simd.store(out, at + 2 * step, even - odd)
    even, odd = d[4] - d[2], d[3] - d[1]
    simd.store(out, at + 3 * step, even + 2 * odd)
    simd.store(out, at + 4 * step, even - 2 * odd)


@kernel(inline=True)
def _store_a(out: Floats, at: int, step: int, y: tuple[Vector, Vector, Vector, Vector]) -> None:
    """Write ``A y``."""
    simd.store(out, at, y[0])
    even, odd = y[0] + y[2], y[1] + y[3]
    simd.store(out, at + step, even + odd)
    simd.store(out, at + 2 * step, even - odd)
    even, odd = y[0] + 4 * y[2], y[1] + 4 * y[3]
    simd.store(out, at + 3 * step, even + 2 * odd)
    simd.store(out, at + 4 * step, even - 2 * odd)
    simd.store(out, at + 5 * step, y[3])


@kernel(inline=True)
def _load_four(source: Floats, at: int, step: int) -> tuple[Vector, Vector, Vector, Vector]:
    return (
        simd.load(source, at),
        simd.load(source, at + step),
        simd.load(source, at + 2 * step),
        simd.load(source, at + 3 * step),
    )


@kernel(inline=True)
def _load_six(
    source: Floats, at: int, step: int
) -> tuple[Vector, Vector, Vector, Vector, Vector, Vector]:
    a, b, c, d = _load_four(source, at, step)
    return a, b, c, d, simd.load(source, at + 4 * step), simd.load(source, at + 5 * step)


@kernel(inline=True)
def _load_at(source: Floats, at: int, step: int) -> tuple[Vector, Vector, Vector, Vector]:
    """Read six vectors m and return ``A^T m``."""
    m = _load_six(source, at, step)
    near_sum, near_gap, far_sum, far_gap = m[1] + m[2], m[1] - m[2], m[3] + m[4], m[3] - m[4]
    return (
        m[0] + near_sum + far_sum,
        near_gap + 2 * far_gap,
        near_sum + 4 * far_sum,
        near_gap + 8 * far_gap + m[5],
    )


@kernel
def _copy_patch(maps: Floats, image: int, top: int, left: int, channel: int, patch: Floats) -> None:
    """Copy one vector of channels of a 6x6 patch that may cross the border."""
    _, height, width, channels = maps.shape
    for y in range(top, top + PATCH):
        for x in range(left, left + PATCH):
            vector = simd.splat(0)
            if 0 <= y < height and 0 <= x < width:
                vector = simd.load(maps, ((image * height + y) * width + x) * channels + channel)
            simd.store(patch, ((y - top) * PATCH + x - left) * LANES, vector)


@kernel
def _transform_patches(maps: Floats, first: int, count: int, patches: Floats) -> None:
    """``B^T d B`` for the patches around `count` tiles."""
    _, height, width, channels = maps.shape
    point_step, row_step = patches.shape[1], width * channels
    half = np.empty(POINTS * LANES, np.float32)
    for tile in range(count):
        image, top, left = _locate(first + tile, height, width)
        inside = 0 < top < height - TILE and 0 < left < width - TILE
        corner = ((image * height + top - 1) * width + left - 1) * channels
        for channel in range(0, channels, LANES):
            if inside:
                for y in range(PATCH):
                    row = _load_six(maps, corner + y * row_step + channel, channels)
                    _store_bt(half, y * PATCH * LANES, LANES, row)
            else:
                _copy_patch(maps, image, top - 1, left - 1, channel, half)
                for at in range(0, POINTS * LANES, PATCH * LANES):
                    _store_bt(half, at, LANES, _load_six(half, at, LANES))
            for x in range(PATCH):
                column = _load_six(half, x * LANES, PATCH * LANES)
                at = x * point_step + tile * channels + channel
                _store_bt(patches, at, PATCH * point_step, column)


@kernel
def _spread_tiles(gradient: Floats, first: int, count: int, products: Floats) -> None:
    """``A y A^T`` for `count` tiles: the adjoint of `_write_tiles`."""
    _, height, width, channels = gradient.shape
    point_step, row_step = products.shape[1], width * channels
    half = np.empty(POINTS * LANES, np.float32)
    for tile in range(count):
        image, top, left = _locate(first + tile, height, width)
        corner = ((image * height + top) * width + left) * channels
        for channel in range(0, channels, LANES):
            if top + TILE <= height and left + TILE <= width:
                for y in range(TILE):
                    row = _load_four(gradient, corner + y * row_step + channel, channels)
                    _store_a(half, y * PATCH * LANES, LANES, row)
            else:
                _copy_patch(gradient, image, top, left, channel, half)
                for at in range(0, TILE * PATCH * LANES, PATCH * LANES):
                    _store_a(half, at, LANES, _load_four(half, at, LANES))
            for x in range(PATCH):
                column = _load_four(half, x * LANES, PATCH * LANES)
                at = x * point_step + tile * channels + channel
                _store_a(products, at, PATCH * point_step, column)


@kernel
def _write_tiles(
    products: Floats,
    first: int,
    count: int,
    bias: Floats,
    skip: Floats,
    floor: float,
    result: Floats,
) -> None:
    """``max(A^T m A + bias + skip, floor)`` for `count` tiles. An empty `skip` adds nothing."""
    _, height, width, channels = result.shape
    point_step = products.shape[1]
    half = np.empty(TILE * PATCH * LANES, np.float32)
    for tile in range(count):
        image, top, left = _locate(first + tile, height, width)
        for channel in range(0, channels, LANES):
            for x in range(PATCH):
                at = x * point_step + tile * channels + channel
                column = _load_at(products, at, PATCH * point_step)
                for y in range(TILE):
                    simd.store(half, (y * PATCH + x) * LANES, column[y])
            offset = simd.load(bias, channel)
            for y in range(min(TILE, height - top)):
                row = _load_at(half, y * PATCH * LANES, LANES)
                at = ((image * height + top + y) * width + left) * channels + channel
                for x in range(TILE):
                    if left + x < width:
                        value = row[x] + offset
                        if len(skip):
                            value += simd.load(skip, at + x * channels)
                        simd.store(result, at + x * channels, simd.maximum(value, floor))
