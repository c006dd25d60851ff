"""Hierarchical A* with structure coarsening (section 5.2).

The coarse parse takes a part to be complete with its first constituent, the layout, and gives its
contours their least cost, zero. So it never overestimates, and it is the heuristic. It is made
for blocks of poses first, and then for the poses of the blocks that promise most. The fine parse
takes the object of lowest priority from a queue and lets it acquire one more part, whose contours
are only then matched. Objects therefore complete in the order of their true costs.
"""

import heapq
from typing import NamedTuple

import numpy as np

from shapewise_core.arrays import Bools, Doubles, Floats, Longs
from shapewise_core.compute.jit import kernel
from shapewise_detection.hierarchical.atlas import Atlas
from shapewise_detection.hierarchical.grammar import MISSING, Grammar
from shapewise_detection.hierarchical.rules import (
    STRAINS,
    Rules,
    contour_pose,
    rules_for,
    shortfall,
)

ABSENT = -1
_SAME_OBJECT = 0.55
_BLOCK = 3  # Cells. Any more would reach beyond the margins of an atlas.
_COARSE, _FINE = range(2)


class Parse(NamedTuple):
    """One object. A shift is an index into the rules' table of them, or `ABSENT`."""

    root: int
    """Among the atlas's."""
    score: float
    part_shifts: Longs
    part_costs: Doubles
    contour_shifts: Longs
    misfits: Doubles
    """Zero for the contours of a missing part."""


class Parses(NamedTuple):
    """The best first, and the structures that were built: a symbol at a pose, whole or partial."""

    found: list[Parse]
    coarse_structures: int
    fine_structures: int


def parse(
    grammar: Grammar, atlas: Atlas, threshold: float, most: int, *, overlap: float = _SAME_OBJECT
) -> Parses:
    """The `most` best objects that score at least `threshold`.

    One is passed over if it shares more than `overlap` of the smaller box with a better one.
    """
    rules = rules_for(grammar, atlas)
    chart = _Chart(rules.layouts.copy(), np.zeros(rules.layouts.shape, bool), np.zeros(2, np.int64))
    blocks, limit = _coarse_parse(rules, atlas.roots), float(grammar.bias[0] - threshold)
    found = []
    for root in _search(rules, chart, blocks, atlas.roots, atlas.boxes, limit, most, overlap):
        tree = _backtrack(rules, chart, int(atlas.roots[root]))
        found.append(Parse(int(root), float(grammar.bias[0] - tree[1].sum()), *tree))
    coarse = len(rules.absence) * (len(rules.part_poses) + len(blocks.bounds))
    return Parses(found, coarse + int(chart.built[_COARSE]), int(chart.built[_FINE]))


class _Chart(NamedTuple):
    costs: Floats
    """(P, poses): of each part, and a lower bound until it is `complete`."""
    complete: Bools
    built: Longs


class _Blocks(NamedTuple):
    """Squares of roots, the most promising first."""

    bounds: Doubles
    starts: Longs
    stops: Longs
    members: Longs
    """Block b has the roots ``members[starts[b]:stops[b]]``."""


def _coarse_parse(rules: Rules, roots: Longs) -> _Blocks:
    """One object for each block, whose parts pay only for shifting out of that block."""
    rows, columns = np.divmod(roots, rules.width)
    corners = roots - rows % _BLOCK * rules.width - columns % _BLOCK
    members = np.argsort(corners, kind="stable")
    corners, starts, counts = np.unique(corners[members], return_index=True, return_counts=True)
    within = np.add.outer(np.arange(_BLOCK) * rules.width, np.arange(_BLOCK))
    steps, which = np.unique(np.add.outer(within, rules.part_steps), return_inverse=True)
    springs = np.full((len(rules.absence), len(steps)), np.inf, np.float32)
    for reached in which.reshape(_BLOCK**2, -1):
        springs[:, reached] = np.minimum(springs[:, reached], rules.springs)
    bounds = _bounds(rules, corners, steps, springs)
    order = np.argsort(bounds)
    return _Blocks(bounds[order], starts[order], (starts + counts)[order], members)


@kernel
def _bounds(rules: Rules, corners: Longs, steps: Longs, springs: Floats) -> Doubles:
    bounds, layouts, absence = np.zeros(len(corners)), rules.layouts, rules.absence
    for part in range(len(absence)):
        for block, corner in enumerate(corners):
            bounds[block] += _cheapest(layouts, steps, springs, part, corner, absence[part])[0]
    return bounds


@kernel
def _search(
    rules: Rules,
    chart: _Chart,
    blocks: _Blocks,
    roots: Longs,
    boxes: Doubles,
    limit: float,
    most: int,
    overlap: float,
) -> Longs:
    """A block's roots get coarse parses of their own, and join the queue, when its turn comes."""
    layouts, steps, springs, absence = rules.layouts, rules.part_steps, rules.springs, rules.absence
    coarse = np.empty((len(roots), len(absence)))
    queue = [(np.inf, 0, 0)]  # Priority, root, parts acquired.
    best, count, block = np.empty(most, np.int64), 0, 0
    while count < most:
        if block < len(blocks.bounds) and blocks.bounds[block] <= min(queue[0][0], limit):
            for member in blocks.members[blocks.starts[block] : blocks.stops[block]]:
                bound, pose = 0.0, roots[member]
                for each in range(len(absence)):
                    least, _ = _cheapest(layouts, steps, springs, each, pose, absence[each])
                    coarse[member, each] = least
                    bound += least
                chart.built[_COARSE] += len(absence)
                if bound <= limit:
                    heapq.heappush(queue, (bound, member, 0))
            block += 1
            continue
        if len(queue) == 1:
            break
        priority, root, part = heapq.heappop(queue)
        if _covered(boxes, root, best, count, overlap):
            continue
        if part == len(absence):
            best[count] = root
            count += 1
            continue
        others = priority - coarse[root, part]
        priority = others + _acquire(rules, chart, part, roots[root], limit - others)[0]
        chart.built[_FINE] += 1
        if priority <= limit:
            heapq.heappush(queue, (priority, root, part + 1))
    return best[:count]


@kernel(inline=True)
def _covered(boxes: Doubles, candidate: int, best: Longs, count: int, overlap: float) -> bool:
    x0, y0 = boxes[candidate, 0], boxes[candidate, 1]
    x1, y1 = boxes[candidate, 2], boxes[candidate, 3]
    for at in range(count):
        left, top = boxes[best[at], 0], boxes[best[at], 1]
        right, bottom = boxes[best[at], 2], boxes[best[at], 3]
        width, height = min(x1, right) - max(x0, left), min(y1, bottom) - max(y0, top)
        smaller = min((x1 - x0) * (y1 - y0), (right - left) * (bottom - top))
        if width > 0 and width * height > overlap * smaller:
            return True
    return False


@kernel
def _acquire(rules: Rules, chart: _Chart, part: int, root: int, limit: float) -> tuple[float, int]:
    """The cost and shift of a part in an object, or some cost above `limit`.

    A* again, a level down: the shift with the least bound is completed, until one already is.
    """
    steps, costs = rules.part_steps, chart.costs
    while True:
        least, best = _cheapest(costs, steps, rules.springs, part, root, rules.absence[part])
        if best == ABSENT or least > limit or chart.complete[part, root + steps[best]]:
            return least, best
        pose = root + steps[best]
        for contour in range(rules.firsts[part], rules.firsts[part + 1]):
            misfit, _, tried = _match(rules, contour, pose)
            costs[part, pose] += rules.weights[contour] * misfit
            chart.built[_FINE] += tried + 1
        chart.complete[part, pose] = True


@kernel(inline=True)
def _cheapest(
    costs: Floats, steps: Longs, springs: Floats, part: int, root: int, absence: float
) -> tuple[float, int]:
    least, best = absence, ABSENT
    for shift in range(len(steps)):
        cost = costs[part, np.uintp(root + steps[shift])] + springs[part, shift]
        if cost < least:
            least, best = cost, shift
    return least, best


@kernel(inline=True)
def _match(rules: Rules, contour: int, part_pose: int) -> tuple[float, int, int]:
    """A contour's misfit and shift in a part, and at how many poses it was built."""
    pose, least, best = contour_pose(part_pose, rules.width), MISSING, ABSENT
    steps, support, samples = rules.contour_steps, rules.support, rules.samples
    for shift in range(len(STRAINS)):
        if STRAINS[shift] >= least:
            return least, best, shift
        misfit = STRAINS[shift] + shortfall(support, samples, contour, pose + steps[shift])
        if misfit < least:
            least, best = misfit, shift
    return least, best, len(STRAINS)


@kernel
def _backtrack(rules: Rules, chart: _Chart, root: int) -> tuple[Longs, Doubles, Longs, Doubles]:
    parts, contours = len(rules.absence), len(rules.weights)
    part_shifts, costs = np.empty(parts, np.int64), np.empty(parts)
    contour_shifts, misfits = np.empty(contours, np.int64), np.empty(contours)
    for part in range(parts):
        costs[part], part_shifts[part] = _acquire(rules, chart, part, root, np.inf)
        for contour in range(rules.firsts[part], rules.firsts[part + 1]):
            misfits[contour], contour_shifts[contour] = 0, ABSENT
            if part_shifts[part] != ABSENT:
                pose = root + rules.part_steps[part_shifts[part]]
                misfits[contour], contour_shifts[contour], _ = _match(rules, contour, pose)
    return part_shifts, costs, contour_shifts, misfits
