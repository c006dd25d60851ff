"""The energy of Liu, Yuen and Torralba's SIFT flow (2011), minimised from coarse to fine.

    sum of data(p, p + w(p))  +  eta (|u(p)| + |v(p)|)
      +  sum over neighbours of min(alpha |u(p) - u(q)|, d) + min(alpha |v(p) - v(q)|, d)

As in the paper, u and v are two layers of nodes that the data term joins, so that a window of
L x L displacements has L labels. The messages are those of TRW-S.
"""

from dataclasses import dataclass, replace

import numpy as np

from shapewise_core.arrays import Floats, Ints
from shapewise_core.compute import parallel
from shapewise_core.compute.jit import kernel
from shapewise_core.learning import message_passing
from shapewise_core.learning.message_passing import Slopes, Tables
from shapewise_descriptor import costs
from shapewise_descriptor.costs import DataTerm, Features

TOP_SIDE = 80
"""The longer side of the coarsest level, which is searched widely."""


@dataclass(frozen=True)
class Energy:
    """The weights, in units of the L1 distance between unit descriptors."""

    data: DataTerm = DataTerm(cap=1.0, colour_weight=0.012, colour_cap=0.6, unseen=1.25)
    eta: float = 0.002
    alpha: float = 0.1
    d: float = 0.45
    softness: float = 20.0
    least: float = 0.1
    top: int = 63
    window: int = 7
    iterations: tuple[int, ...] = (4, 3, 2)
    inherit: int = 1
    growth: float = 1.0

    def stiffened(self, smoothness: float) -> "Energy":
        return replace(self, alpha=self.alpha * smoothness, d=self.d * smoothness)


def solve(first: Features, second: Features, energy: Energy) -> Floats:
    """The (h, w, 2) flow from one image of features to another, in their pixels."""
    levels = [(first, second)]
    while max(first.shape) > TOP_SIDE:
        levels.append((first := first.halved(), second := second.halved()))
    flow = np.zeros((*first.shape, 2), np.int32)
    for depth, (first, second) in enumerate(reversed(levels)):
        term = energy.data.scaled_for(first, second)
        if depth:
            flow = _inherit(first, second, flow, term, energy.inherit)
        flow = _solve_level(first, second, flow, term, energy, depth)
    return flow.astype(np.float32)


def _solve_level(
    first: Features, second: Features, guess: Ints, term: DataTerm, energy: Energy, depth: int
) -> Ints:
    height, width = first.shape
    labels = energy.window if depth else min(energy.top, 2 * max(*first.shape, *second.shape) - 1)
    origins = guess - labels // 2
    tables = np.zeros((height * width, labels, message_passing.padded(labels)), np.float32)
    parallel.map(
        lambda rows: _tabulate(first, second, origins, term, *rows, tables),
        parallel.spans(height, at_least=16),
    )
    grid = 2 * message_passing.grid_edges(height, width)
    cohesion = (
        np.tile(costs.cohesion(first.colours, energy.softness, energy.least), 2)
        * energy.growth**depth
    )
    reach = np.abs(origins.reshape(-1, 1) + np.arange(labels, dtype=np.int32))
    found = message_passing.minimise(
        reach.astype(np.float32) * np.float32(energy.eta / 2**depth),
        tables=Tables(np.arange(origins.size, dtype=np.int32).reshape(-1, 2), tables),
        slopes=Slopes(
            np.concatenate([grid, grid + 1]),
            energy.alpha * cohesion,
            energy.d * cohesion,
            origins.ravel(),
        ),
        iterations=energy.iterations[min(depth, 2)],
        tolerance=0,
    )
    return origins + found.labels.reshape(origins.shape)


@kernel
def _inherit(first: Features, second: Features, coarse: Ints, term: DataTerm, reach: int) -> Ints:
    """Double a flow. Near a jump each pixel takes the side that matches better around it.

    Plain doubling would leave every outline as blocky as the coarsest level drew it.
    """
    height, width, _ = first.colours.shape
    last_row, last_column = coarse.shape[0] - 1, coarse.shape[1] - 1
    flow = np.empty((height, width, 2), np.int32)
    for y in range(height):
        for x in range(width):
            best_u, best_v = 2 * coarse[y // 2, x // 2, 0], 2 * coarse[y // 2, x // 2, 1]
            best = np.float32(-1)  # Not yet needed.
            for row in range(y // 2 - reach, y // 2 + reach + 1):
                for column in range(x // 2 - reach, x // 2 + reach + 1):
                    i, j = min(max(row, 0), last_row), min(max(column, 0), last_column)
                    u, v = 2 * coarse[i, j, 0], 2 * coarse[i, j, 1]
                    if abs(u - best_u) <= 2 and abs(v - best_v) <= 2:
                        continue
                    if best < 0:
                        best = _patch_cost(first, second, x, y, best_u, best_v, term)
                    rival = _patch_cost(first, second, x, y, u, v, term)
                    if rival < best:
                        best_u, best_v, best = u, v, rival
            flow[y, x, 0], flow[y, x, 1] = best_u, best_v
    return flow


@kernel
def _patch_cost(
    first: Features, second: Features, x: int, y: int, u: int, v: int, term: DataTerm
) -> np.float32:
    height, width, _ = first.colours.shape
    total = np.float32(0)
    for row in range(max(0, y - 1), min(height, y + 2)):
        for column in range(max(0, x - 1), min(width, x + 2)):
            total += costs.cost(first, row * width + column, second, column + u, row + v, term)
    return total


@kernel
def _tabulate(
    first: Features,
    second: Features,
    origins: Ints,
    term: DataTerm,
    top: int,
    bottom: int,
    tables: Floats,
) -> None:
    """Each pixel's table of costs, [u][v]."""
    width, labels = origins.shape[1], tables.shape[1]
    for y in range(top, bottom):
        for x in range(width):
            pixel, left, upper = y * width + x, x + origins[y, x, 0], y + origins[y, x, 1]
            for v in range(labels):
                for u in range(labels):
                    cost = costs.cost(first, pixel, second, left + u, upper + v, term)
                    tables[np.uint64(pixel), u, v] = cost
