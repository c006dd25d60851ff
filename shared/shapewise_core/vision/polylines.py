"""From a map of thin curves to chains of points, and from chains to straight segments."""

from typing import NamedTuple

import numpy as np

from shapewise_core.arrays import Bools, Bytes, Doubles, Floats, Longs
from shapewise_core.compute.jit import kernel
from shapewise_core.vision.resizing import zoomed_points
from shapewise_core.vision.skeletons import skeleton
from shapewise_core.vision.thinning import summits

# The eight neighbours in turn, so that odd ones are diagonal and opposite ones are four apart.
_DX = np.array([1, 1, 0, -1, -1, -1, 0, 1])
_DY = np.array([0, 1, 1, 1, 0, -1, -1, -1])
_DEGREE = np.array([links.bit_count() for links in range(256)])


class Chains(NamedTuple):
    """Curves cut at their junctions. Chain c is ``starts[c]:starts[c + 1]`` of the M points.

    A closed chain ends with its first point again.
    """

    points: Doubles
    """(M, 2) as (x, y), between pixels."""
    pixels: Longs
    """The flat index of each point's pixel, to look it up in other maps."""
    starts: Longs

    @property
    def spans(self) -> Longs:
        """(chains, 2): the indices of each one's first and last points."""
        return np.column_stack([self.starts[:-1], self.starts[1:] - 1])


def trace(curves: Bools, ridges: Floats, *, spur: int = 4) -> Chains:
    """Follow an (H, W) mask of curves. Their points lie on the crests of the map `ridges`.

    A dead end of at most `spur` pixels is taken for a flaw of thinning, and left out.
    """
    thin = skeleton(curves)
    pixels, starts, loose = _follow(np.pad(thin, 1))
    spurs = (np.diff(starts) <= spur + 1) & loose.any(axis=1)
    if spurs.any():
        thin.flat[pixels[np.repeat(spurs, np.diff(starts))]] = False
        junctions = np.column_stack([starts[:-1], starts[1:] - 1])[spurs[:, None] & ~loose]
        thin.flat[pixels[junctions]] = True
        pixels, starts, _ = _follow(np.pad(skeleton(thin), 1))
    return Chains(_smoothed(summits(ridges, pixels), starts), pixels, starts)


def straight_spans(chains: Chains, *, tolerance: float = 0.6, longest: int = 32) -> Longs:
    """Cut the chains into N line segments, as the (N, 2) indices of their first and last points.

    By Douglas and Peucker's rule, no point is more than `tolerance` from its segment. None spans
    more than `longest` steps. Segments come in order, and those that meet share an index.
    """
    return _split(chains.points, chains.starts, tolerance, longest)


def span_means(values: Doubles | Floats, spans: Longs) -> Doubles:
    """The mean of a value per point, over each (first, last) span."""
    totals = np.concatenate([[0], np.cumsum(values, dtype=np.float64)])
    first, last = spans.T
    return np.asarray((totals[last + 1] - totals[first]) / (last + 1 - first))


def rescaled(points: Doubles, shape: tuple[int, ...], size: tuple[int, int]) -> Doubles:
    """(x, y) points of a map of this `shape`, in a picture of it at this (width, height)."""
    moved = zoomed_points(points, (size[0] / shape[1], size[1] / shape[0]))
    return np.asarray(np.minimum(np.maximum(moved, 0), (size[0] - 1, size[1] - 1)))


@kernel
def _links(padded: Bools, pixels: Longs, steps: Longs) -> Bytes:
    """A bit for each neighbour of each pixel, but for diagonals that a corner already joins."""
    on, links = padded.ravel(), np.zeros(padded.size, np.uint8)
    for pixel in pixels:
        for way in range(8):
            cornered = way % 2 and (on[pixel + steps[way - 1]] or on[pixel + steps[(way + 1) % 8]])
            if on[pixel + steps[way]] and not cornered:
                links[pixel] |= 1 << way
    return links


def _follow(padded: Bools) -> tuple[Longs, Longs, Bools]:
    """The chains' pixels and starts, and (chains, 2) whether each end meets no other chain."""
    width = padded.shape[1]
    pixels, steps = np.flatnonzero(padded), _DY * width + _DX
    links = _links(padded, pixels, steps)
    walked, starts = _walk(links, pixels, steps)
    loose = _DEGREE[links[walked[np.column_stack([starts[:-1], starts[1:] - 1])]]] == 1
    return (walked // width - 1) * (width - 2) + walked % width - 1, starts, loose


@kernel
def _walk(links: Bytes, pixels: Longs, steps: Longs) -> tuple[Longs, Longs]:
    """Use each link once: first from ends and junctions, then round the loops that are left."""
    unused = links.copy()
    walked, starts = np.empty(4 * len(pixels), np.int64), np.zeros(2 * len(pixels) + 1, np.int64)
    count = chains = 0
    for loops in range(2):
        for first in pixels:
            while unused[first] and (loops or _DEGREE[links[first]] != 2):
                pixel = walked[count] = first
                count += 1
                while True:
                    way = 0
                    while not unused[pixel] >> way & 1:
                        way += 1
                    unused[pixel] ^= 1 << way
                    pixel = walked[count] = pixel + steps[way]
                    count += 1
                    unused[pixel] ^= 1 << (way + 4) % 8
                    if pixel == first or _DEGREE[links[pixel]] != 2:
                        break
                chains += 1
                starts[chains] = count
    return walked[:count], starts[: chains + 1]


def _smoothed(points: Doubles, starts: Longs) -> Doubles:
    """Even out the staircase of the pixel grid. The ends of each chain stay."""
    inner = np.ones(len(points), np.bool_)
    inner[starts[:-1]] = inner[starts[1:] - 1] = False
    for _ in range(2):
        mean = (np.roll(points, 1, axis=0) + np.roll(points, -1, axis=0) + 2 * points) / 4
        points = np.where(inner[:, None], mean, points)
    return points


@kernel
def _split(points: Doubles, starts: Longs, tolerance: float, longest: int) -> Longs:
    spans, pending = np.empty((len(points), 2), np.int64), np.empty(len(points), np.int64)
    count = 0
    for chain in range(len(starts) - 1):
        first, pending[0], depth = starts[chain], starts[chain + 1] - 1, 1
        while depth:
            last = pending[depth - 1]
            farthest, distance = _farthest(points, first, last)
            if distance > tolerance or last - first > longest:
                pending[depth] = farthest if distance > tolerance else (first + last) // 2
                depth += 1
            else:
                spans[count, 0], spans[count, 1] = first, last
                first, count, depth = last, count + 1, depth - 1
    return spans[:count]


@kernel(inline=True)
def _farthest(points: Doubles, first: int, last: int) -> tuple[int, float]:
    """The point between two others that is farthest from the segment that joins them."""
    dx, dy = points[last, 0] - points[first, 0], points[last, 1] - points[first, 1]
    scale, farthest, most = 1 / (dx * dx + dy * dy + 1e-12), first, 0.0
    for at in range(first + 1, last):
        x, y = points[at, 0] - points[first, 0], points[at, 1] - points[first, 1]
        along = min(max((x * dx + y * dy) * scale, 0.0), 1.0)
        squared = (x - along * dx) ** 2 + (y - along * dy) ** 2
        if squared > most:
            farthest, most = at, squared
    return farthest, np.sqrt(most)
