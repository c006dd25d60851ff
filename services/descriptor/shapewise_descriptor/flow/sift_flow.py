"""The energy of Liu, Yuen and Torralba's SIFT flow (2011), minimised from coarse to fine.

    sum of data(p, p + w(p))  +  eta (|u(p)| + |v(p)|)
      +  sum over neighbours of min(alpha |u(p) - u(q)|, d) + min(alpha |v(p) - v(q)|, d)

As in the paper, u and v are two layers of nodes that the data term joins, so that a window of
L x L displacements has L labels. The messages are those of TRW-S.
"""

import numpy as np

from shapewise_core.arrays import Doubles, Floats, Ints
from shapewise_core.compute import parallel, simd
from shapewise_core.compute.jit import kernel
from shapewise_core.learning import message_passing
from shapewise_core.learning.message_passing import Slopes, Tables
from shapewise_descriptor import costs
from shapewise_descriptor.costs import DataTerm, Features, Smoothness

DATA = DataTerm(cap=1.0, colour_weight=0.012, colour_cap=0.6, unseen=1.25)
SMOOTHNESS = Smoothness(slope=0.1, jump=0.45, at_contours=0.1)
"""The paper's alpha and d."""
ETA = 0.002
"""Per pixel of the coarsest level."""
TOP_SIDE = 80
"""The longer side of the coarsest level, which is searched widely."""

_TOP_LABELS, _LABELS = 63, 7
_RIVALS = 2  # How far, in coarse pixels, a pixel looks for a better flow to inherit.
_ITERATIONS = (4, 3, 2)  # From the coarsest level on.


def solve(first: Features, second: Features, smoothness: float, middle: Doubles) -> Floats:
    """The (h, w, 2) flow from one image of features to another, searched around (u, v) `middle`."""
    levels = [(first, second)]
    while max(first.shape) > TOP_SIDE:
        levels.append((first := first.halved(), second := second.halved()))
    flow = np.full((*first.shape, 2), np.rint(middle / 2 ** (len(levels) - 1)), np.int32)
    for depth, (first, second) in enumerate(reversed(levels)):
        term = DATA.scaled_for(first, second)
        guess = _inherit(first, second, flow, term) if depth else flow
        flow = _solve_level(first, second, guess, term, smoothness, depth)
    return flow.astype(np.float32)


def _solve_level(
    first: Features, second: Features, guess: Ints, term: DataTerm, smoothness: float, depth: int
) -> Ints:
    """Search a window around `guess`. Pixel p has the nodes 2p for v and 2p + 1 for u."""
    height, width = first.shape
    labels = _LABELS if depth else min(_TOP_LABELS, 2 * max(*first.shape, *second.shape) - 1)
    origins = np.ascontiguousarray(guess[..., ::-1] - labels // 2)
    tables = np.empty((height * width, labels, message_passing.padded(labels)), np.float32)
    parallel.map(
        lambda rows: _tabulate(first, second, origins, term, *rows, tables),
        parallel.spans(height, at_least=16),
    )
    grid = 2 * message_passing.grid_edges(height, width)
    slopes, jumps = np.tile(SMOOTHNESS.on_edges(first.colours, smoothness), 2)
    lengths = np.abs(origins.reshape(-1, 1) + np.arange(labels, dtype=np.int32))
    found = message_passing.minimise(
        lengths.astype(np.float32) * np.float32(ETA / 2**depth),
        tables=Tables(np.arange(origins.size, dtype=np.int32).reshape(-1, 2), tables),
        slopes=Slopes(np.concatenate([grid, grid + 1]), slopes, jumps, origins.ravel()),
        iterations=_ITERATIONS[min(depth, len(_ITERATIONS) - 1)],
        tolerance=0,
    )
    return np.ascontiguousarray((origins + found.labels.reshape(origins.shape))[..., ::-1])


@kernel
def _inherit(first: Features, second: Features, coarse: Ints, term: DataTerm) -> Ints:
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
            for row in range(y // 2 - _RIVALS, y // 2 + _RIVALS + 1):
                for column in range(x // 2 - _RIVALS, x // 2 + _RIVALS + 1):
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
    """Each pixel's table of costs, [v][u]."""
    width, (_, labels, row_length) = origins.shape[1], tables.shape
    other_height, other_width, _ = second.colours.shape
    unseen = simd.splat(term.unseen)
    for y in range(top, bottom):
        for x in range(width):
            pixel, upper, left = y * width + x, y + origins[y, x, 0], x + origins[y, x, 1]
            for at in range(0, labels * row_length, simd.LANES):
                simd.store(tables, pixel * labels * row_length + at, unseen)
            for v in range(max(0, -upper), min(labels, other_height - upper)):
                for u in range(max(0, -left), min(labels, other_width - left)):
                    cost = costs.cost(first, pixel, second, left + u, upper + v, term)
                    tables[np.uint64(pixel), np.uint64(v), np.uint64(u)] = cost
