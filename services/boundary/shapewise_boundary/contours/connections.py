"""Which ends of segments a contour may pass between, and how much it bends when it does."""

from typing import NamedTuple

import numpy as np

from shapewise_boundary.contours.segments import Segments
from shapewise_core.arrays import Bools, Doubles, Longs
from shapewise_core.compute.jit import kernel

# Distances are in pixels.
_CORNER = 0.8  # The cosine of a turn at which a curve may really have ended.
_NEAR = 8.0  # A loose end may join the middle of a curve this near.
_JUNCTION_REACH = 24.0  # How far it looks for another loose end, unless it is a dead end.
_REACH_PER_PIXEL = 1.5  # A dead end looks this far for each pixel of the curves behind it,
_MOST_REACH = 0.5  # but no more than this share of the diagonal.
_WIDEST_ANGLE = 1.75  # Radians between a segment and the way across a gap.
_CHEAPEST, _BOLDEST = 4, 2  # The connections that each loose end keeps.
_BAND = 32.0  # Ends are filed by band of rows, and then by x.

_ANCHOR = 6.0  # How much of each segment a turn is spread over.
_SOFTENING = 3.0  # Added to that stretch, since short segments have unsure directions.
_UNSEEN, _MOST_UNSEEN = 1.2, 30.0  # The gap that doubles a bend's cost, and the largest factor.


class _Ends(NamedTuple):
    points: Doubles
    anchors: Doubles
    """A little way back along the segment."""
    headings: Doubles
    loose: Bools
    """Whether it is at a corner, a junction or a dead end."""
    supports: Longs
    most_unseen: float


def propose(segments: Segments, gap_cost: float, scale: float) -> tuple[Longs, Doubles, Doubles]:
    """(C, 2) pairs of ends along curves, across junctions and over gaps; their gaps and bends.

    `gap_cost` is the bend that a pixel of gap is worth, when choosing among connections. `scale`
    is the size of the map over that of a usual one.
    """
    points, headings = segments.ends.reshape(-1, 2), segments.headings
    last = 2 * np.flatnonzero(np.diff(segments.chains) == 0) + 1
    along = np.column_stack([last, last + 1])
    loose = np.ones(len(points), np.bool_)
    loose[along[(headings[last] * headings[last + 1]).sum(axis=1) < -_CORNER]] = False
    setbacks = np.minimum(np.repeat(segments.lengths, 2) / 2, _ANCHOR)
    anchors = points - headings * setbacks[:, None]
    most_unseen = _MOST_UNSEEN * max(scale, 1.0)
    ends = _Ends(points, anchors, headings, loose, segments.supports.repeat(2), most_unseen)

    diagonal = segments.diagonal
    _, place, sharers = np.unique(points @ [1, 1j], return_inverse=True, return_counts=True)
    far = np.minimum(_NEAR + _REACH_PER_PIXEL * ends.supports, _MOST_REACH * diagonal)
    reaches = np.maximum(np.where(sharers[place] == 1, far, 0), _JUNCTION_REACH)
    band_step = diagonal + 2 * reaches.max()
    places = np.floor(points[:, 1] / _BAND) * band_step + points[:, 0]
    order = np.argsort(places)
    across = _bridges(ends, reaches, (places[order], order, band_step), gap_cost)

    pairs = np.sort(np.concatenate([along, across]), axis=1)
    joined = pairs[np.unique(pairs @ [len(points), 1], return_index=True)[1]]
    gaps = np.hypot(*(points[joined[:, 0]] - points[joined[:, 1]]).T)
    return joined, gaps, _bends(ends, joined, gaps)


@kernel(inline=True)
def _elastica(ends: _Ends, a: int, b: int, gap: float) -> tuple[float, float]:
    """The integral of squared curvature from end a to end b, and the wider of its two angles.

    Sharon, Brandt and Basri, "Completion energies and scale" (2000), give it from the angles that
    the two tangents make with the chord. Across a gap it also grows with the length, as in their
    scale-invariant form. Otherwise a bridge could bend almost for free, to pick up any clutter.
    """
    dx, dy = ends.anchors[b, 0] - ends.anchors[a, 0], ends.anchors[b, 1] - ends.anchors[a, 1]
    ax, ay = ends.headings[a, 0], ends.headings[a, 1]
    bx, by = ends.headings[b, 0], ends.headings[b, 1]
    leaving = np.arctan2(ax * dy - ay * dx, ax * dx + ay * dy)
    arriving = np.arctan2(bx * dy - by * dx, -bx * dx - by * dy)
    turning = leaving * leaving + arriving * arriving - leaving * arriving
    chord = np.sqrt(dx * dx + dy * dy)
    unseen = min(1 + max(gap - _NEAR, 0.0) / _UNSEEN, ends.most_unseen)
    widest = max(abs(leaving), abs(arriving)) if chord > 0.5 else np.pi
    return 4 * turning / (chord + _SOFTENING) * unseen, widest


@kernel
def _bends(ends: _Ends, joined: Longs, gaps: Doubles) -> Doubles:
    bends = np.empty(len(joined))
    for at in range(len(joined)):
        bends[at] = _elastica(ends, joined[at, 0], joined[at, 1], gaps[at])[0]
    return bends


@kernel
def _bridges(
    ends: _Ends, reaches: Doubles, filed: tuple[Doubles, Longs, float], gap_cost: float
) -> Longs:
    """Each loose end's cheapest connections, and the boldest: cheapest per pixel that they join."""
    places, order, band_step = filed
    points, _, headings, loose, supports, _ = ends
    kept = _CHEAPEST + _BOLDEST
    bridges, count = np.empty((kept * len(reaches), 2), np.int64), 0
    costs, others = np.empty(kept), np.empty(kept, np.int64)
    for a in range(len(reaches)):
        if not loose[a]:
            continue
        x, y, reach = points[a, 0], points[a, 1], reaches[a]
        costs[:] = np.inf
        for band in range(int(max(y - reach, 0) / _BAND), int((y + reach) / _BAND) + 1):
            at = _first_from(places, band * band_step + x - reach)
            while at < len(places) and places[at] <= band * band_step + x + reach:
                b, at = order[at], at + 1
                dx, dy = points[b, 0] - x, points[b, 1] - y
                gap = np.sqrt(dx * dx + dy * dy)
                leaving = dx * headings[a, 0] + dy * headings[a, 1]
                arriving = -dx * headings[b, 0] - dy * headings[b, 1]
                facing = loose[b] & (min(leaving, arriving) > -_ANCHOR)
                joined = min(supports[a], supports[b])
                hopeless = gap_cost * gap > max(costs[_CHEAPEST - 1], costs[-1] * joined)
                if hopeless | (a >> 1 == b >> 1) | (gap > (reach if facing else _NEAR)):
                    continue
                bend, angle = _elastica(ends, a, b, gap)
                if angle < _WIDEST_ANGLE:
                    _keep(costs, others, 0, _CHEAPEST, bend + gap_cost * gap, b)
                    _keep(costs, others, _CHEAPEST, kept, (bend + gap_cost * gap) / joined, b)
        for place in range(kept):
            bridges[count, 0], bridges[count, 1] = a, others[place]
            count += costs[place] < np.inf
    return bridges[:count]


@kernel(inline=True)
def _first_from(rising: Doubles, value: float) -> int:
    low, high = 0, len(rising)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if rising[middle] < value else (low, middle)
    return low


@kernel(inline=True)
def _keep(costs: Doubles, others: Longs, start: int, stop: int, cost: float, other: int) -> None:
    """Insert into the rising run ``costs[start:stop]``, whose last entry drops out."""
    for place in range(start, stop):
        if cost < costs[place]:
            costs[place], cost = cost, costs[place]
            others[place], other = other, others[place]
