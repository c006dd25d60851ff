"""One-to-one matching of detected pixels with true ones, kept optimal as pixels come and go.

The matching has as many pairs as possible and, among those, the least total distance. It is held
as a maximum-weight matching with its dual, a price per pixel: the two prices on an edge cover its
weight, exactly so on a matched edge, and an unmatched pixel has price 0. A pixel that comes or goes
breaks that last rule at one node, and one local shortest-path search mends it. So a whole sweep of
thresholds costs little more than solving its last one.
"""

from typing import NamedTuple

import numpy as np

from shapewise_core.arrays import Bools, Ints, Longs
from shapewise_core.compute import progress
from shapewise_core.compute.jit import kernel
from shapewise_core.errors import TooLargeError

STEPS_PER_PIXEL = 100
"""Distances are rounded to hundredths of a pixel, as in the official benchmark."""

_PAIR = 1 << 29  # An edge weighs this less its length: no saving in distance outweighs a pair.
_ABSENT = 1 << 30  # The price of a pixel that is off, so high that no search goes there.
_FREE = -1
_UNSEEN = 1 << 30
_MOST_EDGES = 60_000_000  # About 1 GB.
_CHANGES_PER_CHECK = 512


class _Graph(NamedTuple):
    """Node n's edges are ``edges[starts[n]:starts[n + 1]]``: rows of (other node, weight)."""

    starts: Ints
    edges: Ints


class _Search(NamedTuple):
    """Scratch space of one search. Between searches every distance is `_UNSEEN`."""

    distance: Ints
    parent: Ints
    reached: Ints
    frontier: Ints


class CurveMatcher:
    """Matches a changing set of detected pixels against each of K true maps separately.

    `truth` is (K, H, W). `possible` is (H, W), and holds every pixel that will ever be detected.
    Pairs are at most `radius` pixels apart. At first nothing is detected.
    """

    def __init__(self, truth: Bools, possible: Bools, radius: float) -> None:
        reach = int(radius)
        dy, dx = np.mgrid[-reach : reach + 1, -reach : reach + 1].reshape(2, -1)
        lengths = np.hypot(dy, dx)
        nearest_first = np.argsort(lengths, kind="stable")[: np.count_nonzero(lengths <= radius)]
        weights = (_PAIR - np.rint(STEPS_PER_PIXEL * lengths[nearest_first])).astype(np.int32)

        padded = np.pad(possible, reach)
        offsets = (dy * padded.shape[1] + dx)[nearest_first]
        layer, y, x = np.unravel_index(np.flatnonzero(truth), truth.shape)
        true_pixels = (y + reach) * padded.shape[1] + x + reach
        index = np.full(padded.shape, _FREE, np.int32)
        self._pixels, edges = _number_pixels(padded.ravel(), true_pixels, offsets, index.ravel())
        if edges > _MOST_EDGES:
            raise TooLargeError(
                f"{edges:,} pairs of pixels lie within the matching distance, and the limit is "
                f"{_MOST_EDGES:,}; use smaller maps or a smaller tolerance"
            )
        height, width = possible.shape
        self._index = index[reach : reach + height, reach : reach + width].ravel()

        # The nodes are one copy of the detected pixels per true map, then the true pixels.
        self._layers = len(truth)
        detected = self._layers * self._pixels
        self._graph = _Graph(
            *_connect(index.ravel(), true_pixels, layer * self._pixels, offsets, weights, detected)
        )
        nodes = detected + len(true_pixels)
        self._mate = np.full(nodes, _FREE, np.int32)
        self._price = np.zeros(nodes, np.int32)
        self._price[:detected] = _ABSENT
        self._search = _Search(*np.full((4, nodes), _UNSEEN, np.int32))

    def flip(self, pixels: Longs) -> None:
        """Turn each of these pixels, given as flat indices, on if it is off and off if it is on."""
        changed = self._index[pixels]
        for start in range(0, len(changed), _CHANGES_PER_CHECK):
            progress.check()
            some = changed[start : start + _CHANGES_PER_CHECK]
            _flip(
                some, self._layers, self._pixels, self._graph, self._mate, self._price, self._search
            )

    def counts(self) -> tuple[int, int]:
        """The true pixels matched, over all maps, and the detected pixels matched in any map."""
        matched = self._mate[: self._layers * self._pixels].reshape(self._layers, -1) != _FREE
        return int(np.count_nonzero(matched)), int(np.count_nonzero(matched.any(axis=0)))

    def total_distance(self) -> float:
        """The summed length of all pairs, in pixels."""
        prices = self._price[self._mate != _FREE]
        return (len(prices) // 2 * _PAIR - int(prices.sum(dtype=np.int64))) / STEPS_PER_PIXEL


@kernel
def _number_pixels(
    possible: Bools, true_pixels: Longs, offsets: Longs, index: Ints
) -> tuple[int, int]:
    """Number the possible pixels within reach of a true one. Gives their count and the pairs'."""
    count = pairs = 0
    for pixel in true_pixels:
        for offset in offsets:
            index[pixel + offset] = _UNSEEN
            pairs += possible[pixel + offset]
    for pixel in range(len(index)):
        wanted = (index[pixel] == _UNSEEN) & possible[pixel]
        index[pixel] = count if wanted else _FREE
        count += wanted
    return count, pairs


@kernel
def _connect(
    index: Ints, true_pixels: Longs, copies: Longs, offsets: Longs, weights: Ints, detected: int
) -> tuple[Ints, Ints]:
    """The bipartite graph, with each edge listed at both ends."""
    starts = np.zeros(detected + len(true_pixels) + 1, np.int32)
    for true in range(len(true_pixels)):
        for offset in offsets:
            pixel = index[true_pixels[true] + offset]
            if pixel != _FREE:
                starts[copies[true] + pixel] += 1
                starts[detected + true] += 1
    for node in range(1, len(starts)):
        starts[node] += starts[node - 1]
    edges = np.empty((starts[-1], 2), np.int32)
    for true in range(len(true_pixels)):
        for step in range(len(offsets)):
            pixel = index[true_pixels[true] + offsets[step]]
            if pixel != _FREE:
                ends = (copies[true] + pixel, detected + true)
                for end in range(2):
                    starts[ends[end]] -= 1
                    edges[starts[ends[end]], 0] = ends[1 - end]
                    edges[starts[ends[end]], 1] = weights[step]
    return starts, edges


@kernel
def _flip(
    changed: Ints, layers: int, pixels: int, graph: _Graph, mate: Ints, price: Ints, search: _Search
) -> None:
    starts, edges = graph
    for layer in range(layers):
        for pixel in changed:
            if pixel == _FREE:
                continue
            node = layer * pixels + pixel
            if price[node] == _ABSENT:
                cover = 0
                for edge in range(starts[node], starts[node + 1]):
                    cover = max(cover, edges[edge, 1] - price[edges[edge, 0]])
                price[node] = cover
            else:
                price[node] = _ABSENT
                gone, node = node, mate[node]
                if node == _FREE:
                    continue
                mate[gone] = mate[node] = _FREE
            if price[node] > 0:
                _mend(node, graph, mate, price, search)


@kernel(inline=True)
def _mend(root: int, graph: _Graph, mate: Ints, price: Ints, search: _Search) -> None:
    """Match the unmatched `root`, or bring its price to 0, along the cheapest alternating path.

    Dijkstra's search runs on the edges' slack. It ends at a free node on the far side, or at a
    node on the root's side whose price is used up, which then gives up its mate. The frontier
    follows a curve and so stays short: scanning it beats a heap.
    """
    starts, edges = graph
    distance, parent, reached, frontier = search
    reached_count = frontier_count = 0
    node, travelled = root, 0
    last, bound = root, price[root]
    taken = _FREE
    while True:
        base = travelled + price[node]
        if base < bound:
            last, bound, taken = node, base, _FREE
        for edge in range(starts[node], starts[node + 1]):
            other = edges[edge, 0]
            through = base + price[other] - edges[edge, 1]
            if through < min(bound, distance[other]):
                if mate[other] == _FREE:
                    last, bound, taken = node, through, other
                    continue
                if distance[other] == _UNSEEN:
                    reached[reached_count] = frontier[frontier_count] = other
                    reached_count += 1
                    frontier_count += 1
                distance[other], parent[other] = through, node
        nearest, travelled = _FREE, bound
        for place in range(frontier_count):
            if distance[frontier[place]] < travelled:
                nearest, travelled = place, distance[frontier[place]]
        if nearest == _FREE:
            break
        node = mate[frontier[nearest]]
        frontier_count -= 1
        frontier[nearest] = frontier[frontier_count]

    price[root] -= bound
    for place in range(reached_count):
        other = reached[place]
        gain = max(0, bound - distance[other])
        price[other] += gain
        price[mate[other]] -= gain
        distance[other] = _UNSEEN
    while True:
        released, mate[last] = mate[last], taken
        if taken != _FREE:
            mate[taken] = last
        if last == root:
            return
        last, taken = parent[released], released
