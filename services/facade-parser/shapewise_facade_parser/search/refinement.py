"""From the lines of the lattice to pixels: each cut slides to where the merit is greatest."""

import numpy as np

from shapewise_core.arrays import Doubles, Ints
from shapewise_core.compute.jit import kernel
from shapewise_facade_parser.search.chart import Chart
from shapewise_facade_parser.search.derivation import Derivation

_REACH = 8
"""How far a cut may move in one sweep, in pixels."""
_SWEEPS = 3


def refine(tree: Derivation, chart: Chart, sizes: Doubles, integrals: Ints) -> Derivation:
    """The same tree with boxes in pixels. Tied cuts move as one, and sizes keep to their rules."""
    positions = chart.lines[[0, 0, 1, 1], tree.boxes[0].ravel()].tolist()
    axes, limits = [0, 0, 1, 1], np.tile([1.0, np.inf], (len(tree.symbols), 2, 1))
    sides = np.empty_like(tree.boxes)  # Which cut each side of each box lies on.
    sides[0] = [[0, 1], [2, 3]]
    shared: dict[tuple[int, ...], int] = {}
    heads = np.searchsorted(tree.parents, np.arange(len(tree.symbols))).tolist()
    for node, (symbol, rule) in enumerate(np.c_[tree.symbols, tree.rules].tolist()):
        if rule < 0:
            continue
        head, axis = heads[node], chart.axes[symbol]
        sides[head], limits[head, axis] = sides[node], sizes[rule, 0]
        if chart.rests[rule] >= 0:
            key = (symbol, *tree.boxes[node, axis].tolist()) if chart.tied[symbol] else (node,)
            if (cut := shared.setdefault(key, len(positions))) == len(positions):
                positions.append(chart.lines[axis, tree.boxes[head, axis, 1]])
                axes.append(axis)
            sides[head + 1] = sides[node]
            sides[head, axis, 1] = sides[head + 1, axis, 0] = cut
            limits[head + 1, axis] = sizes[rule, 1]

    order = np.argsort(sides, axis=None, kind="stable").astype(np.int32)
    firsts = np.searchsorted(sides.ravel()[order], np.arange(len(positions) + 1)).astype(np.int32)
    placed = np.array(positions, np.int32)
    _slide(integrals, tree.symbols, sides, np.maximum(limits, 1), order, firsts, placed)
    return tree._replace(boxes=placed[sides])


@kernel
def _slide(
    integrals: Ints,
    symbols: Ints,
    sides: Ints,
    limits: Doubles,
    order: Ints,
    firsts: Ints,
    positions: Ints,
) -> None:
    """Coordinate ascent. ``order[firsts[cut] : firsts[cut + 1]]`` are the sides on a cut."""
    for _ in range(_SWEEPS):
        for cut in range(4, len(positions)):
            here, touching = positions[cut], order[firsts[cut] : firsts[cut + 1]]
            low, high = float(here - _REACH), float(here + _REACH)
            for side in touching:
                node, axis, end = side // 4, side // 2 % 2, side % 2
                other = positions[sides[node, axis, 1 - end]]
                least, most = limits[node, axis, 0], limits[node, axis, 1]
                low = max(low, other + least if end else other - most)
                high = min(high, other + most if end else other - least)
            best, record = here, -np.inf
            for position in range(int(np.ceil(low - 0.5)), int(high + 0.5) + 1):
                positions[cut], total = position, -1e-3 * abs(position - here)
                for side in touching:
                    node, kind = side // 4, symbols[side // 4]
                    if kind < len(integrals):
                        y0, y1 = positions[sides[node, 0, 0]], positions[sides[node, 0, 1]]
                        x0, x1 = positions[sides[node, 1, 0]], positions[sides[node, 1, 1]]
                        total += integrals[kind, y1, x1] - integrals[kind, y0, x1]
                        total -= integrals[kind, y1, x0] - integrals[kind, y0, x0]
                if total > record:
                    best, record = position, total
            positions[cut] = best
