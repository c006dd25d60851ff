"""Greedy grouping: take the contour with the least cost per length out of the graph, and repeat."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Literal, Protocol, get_args

import numpy as np

from shapewise_boundary.contours.graph import Costs, Graph, Walk, build
from shapewise_boundary.contours.segments import Segments
from shapewise_boundary.contours.sweep import Sweep
from shapewise_core.arrays import Doubles, Longs
from shapewise_core.compute import progress
from shapewise_core.compute.jit import kernel
from shapewise_core.learning.methods import check_method
from shapewise_core.settings import check_limit
from shapewise_core.vision.polylines import rescaled

Method = Literal["sweep", "lp"]

_SCRAP = 8.0  # Pixels. No contour costs more than a gap of this length would, with its two ends.
# Once contours cost nearly as much as a gap, any bridge would improve them. From this share of a
# gap's cost on, they may cross only cracks of so many pixels.
_BRIDGING, _CRACK = 0.85, 3.0
_BRIDGE_STEP = 6.0  # Pixels between the points that are drawn across a gap.
_NONE = np.empty(0, np.int64)


class Solver(Protocol):
    """Finds the walk with the least ratio in a graph that shrinks."""

    def best(self, most: float) -> Walk | None:
        """None if every ratio is above `most`."""

    def remove(self, segments: Longs, connections: Longs) -> None:
        """Take these out of the graph."""


@dataclass(frozen=True)
class Contour:
    """One group of edges, with its gaps filled."""

    points: Doubles
    """(N, 2) as (x, y). A closed contour does not repeat its first point."""
    closed: bool
    cost: float
    """Per pixel of length. About 0 for a long, smooth and certain contour."""

    def stroke(self) -> Doubles:
        """The points as a pen would join them: back to the first, if it is closed."""
        return np.concatenate([self.points, self.points[: self.closed]])


def group(
    segments: Segments,
    *,
    closed: bool | None = None,
    max_contours: int = 100,
    method: Method = "sweep",
    costs: Costs = Costs(),  # noqa: B008
    size: tuple[int, int] | None = None,
) -> list[Contour]:
    """The best contours, cheapest first. No two share a segment.

    `closed` asks for closed contours only, or for open ones only; by default both compete. Both
    methods solve the same problem, and ``lp`` is far slower. If the segments are from a reduced
    copy of a picture, `size` is that picture's (width, height) and the points are in it.
    """
    check_method(method, get_args(Method))
    if method == "lp":
        check_limit("max_lp_segments", len(segments.ends), "method lp would get {} segments")
    if not len(segments.ends):
        return []
    graph = build(segments, costs)
    most = graph.gap_cost + graph.termination / _SCRAP
    size = size or (segments.shape[1], segments.shape[0])
    contours = []
    for walk in islice(walks(graph, closed, method, most), max_contours):
        points = _drawn(segments.ends.reshape(-1, 2), segments.headings, walk.nodes, walk.closed)
        points = rescaled(points, segments.shape, size)
        contours.append(Contour(points, walk.closed, walk.ratio(graph)))
    return contours


def walks(graph: Graph, closed: bool | None, method: Method, most: float) -> Iterator[Walk]:
    """The contours of a graph in rising order of ratio, up to the ratio `most`.

    An optimum that is no contour loses one connection, and the problem is solved again. That is
    a loop where only open contours are wanted, or a fractional flow: one that runs along a
    segment, splits to go round a loop, and comes back along the same segment.
    """
    solver: Solver
    if method == "lp":
        from shapewise_boundary.contours.linear_program import LinearProgram  # Slow to import.

        solver = LinearProgram(graph, open_too=closed is not True)
    else:
        solver = Sweep(graph, open_too=closed is not True)
    for limit in (min(most, _BRIDGING * graph.gap_cost), most):
        while (walk := solver.best(limit)) is not None:
            progress.check()
            if (fork := _sharpest_fork(graph.ends, graph.bends, *walk)) >= 0:
                solver.remove(_NONE, np.array([fork]))
            elif walk.closed and closed is False:
                solver.remove(_NONE, walk.connections[[graph.weights[walk.connections].argmax()]])
            else:
                yield walk
                solver.remove(walk.nodes >> 1, _NONE)
        solver.remove(_NONE, np.flatnonzero(graph.lengths > _CRACK))


@kernel
def _sharpest_fork(ends: Longs, bends: Doubles, nodes: Longs, connections: Longs) -> int:
    """Of the connections where a walk's two ways along a segment part, the most bent; or -1."""
    visited = np.zeros(2 * (nodes.max() // 2 + 1), np.bool_)
    visits = np.zeros(len(bends), np.uint8)
    for node in nodes:
        visited[node] = True
    for connection in connections:
        visits[connection] += 1
    sharpest = -1
    for connection in connections:
        a, b = ends[connection, 0], ends[connection, 1]
        doubled = (visited[a] and visited[a ^ 1]) or (visited[b] and visited[b ^ 1])
        sharper = sharpest < 0 or bends[connection] > bends[sharpest]
        if doubled and visits[connection] == 1 and sharper:
            sharpest = connection
    return sharpest


@kernel
def _drawn(ends: Doubles, headings: Doubles, nodes: Longs, closed: bool) -> Doubles:
    """The segments' ends, and across each gap a cubic that leaves and arrives along them."""
    places, outwards = ends.view(np.complex128)[:, 0], headings.view(np.complex128)[:, 0]
    points = [places[nodes[0] ^ 1]]
    for step, node in enumerate(nodes):
        points.append(places[node])
        entry = nodes[(step + 1) % len(nodes)] ^ 1
        gap = places[entry] - places[node]
        if gap == 0 or (step + 1 == len(nodes) and not closed):
            continue
        # Tangents of this length make the cubic an arc of a circle, where the ends lie on one.
        cosine = ((outwards[node] - outwards[entry]) / gap).real * abs(gap) / 2
        pull = 2 * abs(gap) / (1 + max(cosine, 0.0))
        pieces = int(abs(gap) / _BRIDGE_STEP) + 1
        for piece in range(1, pieces + 1):
            t = piece / pieces
            bow = pull * t * (1 - t) * ((1 - t) * outwards[node] + t * outwards[entry])
            points.append(places[node] + t * t * (3 - 2 * t) * gap + bow)
    return np.array(points)[: len(points) - closed].view(np.float64).reshape(-1, 2)
