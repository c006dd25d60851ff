"""Dual-tree branch-and-bound over root positions (thesis eq. 5.3 to 5.7).

One quadtree covers the root positions, and another the scores of the parts; each node holds the
maximum below it. A square of roots is bounded through the squares of the same depth in the parts'
tree, so both trees are refined together, and at the leaves the bound is the score. The thesis
lists and prunes each square's supporters. Here a part's reach leaves only a few, found by position.
"""

import heapq

import numpy as np

from shapewise_core.arrays import Floats, Ints
from shapewise_core.compute.jit import kernel
from shapewise_detection.dpm.distance_transform import LOWEST
from shapewise_detection.dpm.hog import BORDER
from shapewise_detection.dpm.model import REACH
from shapewise_detection.dpm.star import MOVES, Frame, Star

DEPTH = 4
"""The search starts from squares of 16 positions a side; no larger one is ever ruled out."""

Tree = tuple[Floats, ...]


def interval_gains(taps: Floats, star: Star) -> Floats:
    """(parts, 2, 9, 9): along x and y, the most that a part gains by any move from i to j."""
    gains = np.full((len(star.anchors), 2, MOVES, MOVES), -np.inf, np.float32)
    own_taps = star.anchors[..., None] % 2 + np.arange(MOVES)
    by_move = np.take_along_axis(taps.transpose(2, 0, 1)[: len(gains)], own_taps, axis=2)
    for first in range(MOVES):
        gains[:, :, first, first:] = np.maximum.accumulate(by_move[..., first:], axis=-1)
    return gains


def search(
    roots: Floats,
    parts: Floats,
    gains: Floats,
    star: Star,
    frame: Frame,
    threshold: float,
    limit: int,
) -> tuple[Ints, Floats]:
    """The best `limit` positions that reach `threshold`, best first: component, x, y, and scores.

    `roots` comes from `root_scores`. `parts` holds the parts' scores, or upper bounds on them.
    """
    root_tree = _tree(np.ascontiguousarray(roots.transpose(1, 2, 0)))
    threshold = max(threshold, LOWEST)
    return _search(root_tree, _tree(parts), gains, star, frame.roots[:2], threshold, limit)


def _tree(leaves: Floats) -> Tree:
    layers = [leaves]
    for _ in range(DEPTH):
        layers.append(_parents(layers[-1]))
    return tuple(layers)


@kernel
def _parents(nodes: Floats) -> Floats:
    rows, columns, lanes = nodes.shape
    parents = np.empty(((rows + 1) // 2, (columns + 1) // 2, lanes), np.float32)
    for y in range(parents.shape[0]):
        top, bottom = np.uintp(2 * y), np.uintp(min(2 * y + 1, rows - 1))
        for x in range(parents.shape[1]):
            left, right = np.uintp(2 * x), np.uintp(min(2 * x + 1, columns - 1))
            for lane in range(lanes):
                upper = max(nodes[top, left, lane], nodes[top, right, lane])
                lower = max(nodes[bottom, left, lane], nodes[bottom, right, lane])
                parents[y, x, lane] = max(upper, lower)
    return parents


@kernel(inline=True)
def _supporters(
    first: int, depth: int, gains: Floats, lane: int, axis: int, best: Floats
) -> tuple[int, int]:
    """Along one axis, the nodes in reach of the anchors from index `first` on: first and count.

    ``best[axis]`` gets the most that a move from any of the anchors into each node gains.
    """
    side = 1 << depth
    last = first + 2 * (side - 1)
    start = (first - REACH) >> depth
    count = ((last + REACH) >> depth) - start + 1
    for index in range(count):
        cell = (start + index) << depth
        least, most = max(cell - last, -REACH), min(cell + side - 1 - first, REACH)
        best[axis, index] = gains[lane, axis, np.uintp(least + REACH), np.uintp(most + REACH)]
    return start, count


@kernel(inline=True)
def _message_bound(
    nodes: Floats, depth: int, lane: int, x: int, y: int, gains: Floats, best: Floats
) -> np.float32:
    """Eq. 5.7, for the square of anchors whose corner is at cell (x, y)."""
    left, columns = _supporters(x + BORDER, depth, gains, lane, 0, best)
    top, rows = _supporters(y + BORDER, depth, gains, lane, 1, best)
    bound = np.float32(-np.inf)
    for down in range(rows):
        row = np.uintp(min(max(top + down, 0), nodes.shape[0] - 1))
        in_row = np.float32(-np.inf)
        for along in range(columns):
            column = np.uintp(min(max(left + along, 0), nodes.shape[1] - 1))
            in_row = max(in_row, nodes[row, column, np.uintp(lane)] + best[0, along])
        bound = max(bound, in_row + best[1, down])
    return bound


@kernel(fastmath=False)
def _search(
    roots: Tree,
    parts: Tree,
    gains: Floats,
    star: Star,
    corner: tuple[int, int],
    threshold: float,
    limit: int,
) -> tuple[Ints, Floats]:
    best = np.empty((2, MOVES), np.float32)
    least = np.float32(threshold)
    rows, columns, components = roots[DEPTH].shape
    # A square is (-bound, depth, component, x, y). Those above the trees' tops have no bound yet.
    queue = [
        (np.float32(-np.inf), DEPTH + 1, component, x, y)
        for component in range(components)
        for y in range((rows + 1) // 2)
        for x in range((columns + 1) // 2)
    ]
    heapq.heapify(queue)
    leaves = queue[:0]
    while queue and len(leaves) < limit:
        square = heapq.heappop(queue)
        _, depth, component, left, top = square
        if depth == 0:
            leaves.append(square)
            continue
        depth -= 1
        root_nodes, part_nodes = roots[depth], parts[depth]
        for y in range(2 * top, min(2 * top + 2, root_nodes.shape[0])):
            for x in range(2 * left, min(2 * left + 2, root_nodes.shape[1])):
                bound = root_nodes[y, x, component]
                if bound == -np.inf:
                    continue
                for lane in range(star.part_starts[component], star.part_starts[component + 1]):
                    anchor_x = 2 * (corner[0] + (x << depth)) + star.anchors[lane, 0]
                    anchor_y = 2 * (corner[1] + (y << depth)) + star.anchors[lane, 1]
                    bound += _message_bound(
                        part_nodes, depth, lane, anchor_x, anchor_y, gains, best
                    )
                if bound >= least:
                    heapq.heappush(queue, (-bound, depth, component, x, y))
    found, scores = np.empty((len(leaves), 3), np.int32), np.empty(len(leaves), np.float32)
    for index, (cost, _, component, x, y) in enumerate(leaves):
        found[index, 0], found[index, 1], found[index, 2] = component, corner[0] + x, corner[1] + y
        scores[index] = -cost
    return found, scores
