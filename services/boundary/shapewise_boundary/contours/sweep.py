"""Every minimum-ratio walk of a shrinking graph, in one sweep over the ratio.

A walk has a ratio below r if its weight less r times its length is negative. Young, Tarjan and
Orlin ("Faster parametric shortest path and minimum-balance algorithms", 1991) keep a tree of the
shortest paths under those weights while r rises from 0. A node changes its parent when another
path overtakes its own. If the new parent is its own descendant, the cycle has the least ratio.

Here every path starts at a root, by paying the termination cost, so a path whose total reaches 0
is the best open contour. Taking a contour out can only raise the least ratio, so the sweep mends
its tree and goes on from where it was. All the contours cost little more than the first.
"""

from typing import Any, NamedTuple

import numpy as np

from shapewise_boundary.contours.graph import Graph, Walk
from shapewise_core.arrays import Bools, Doubles, Longs
from shapewise_core.compute.jit import kernel

# In place of a connection: start a path here, or end it here. Plain ints would be literals to
# numba, which would compile each kernel once more for them.
_ROOT: Any = np.int64(-1)
_FINISH: Any = np.int64(-2)
_ROUNDING = 1e-6


class _Tree(NamedTuple):
    """The state of a sweep. The connections at end e are ``links[starts[e]:starts[e + 1]]``."""

    starts: Longs
    links: Longs
    """Rows of (connection, its other end)."""
    usable: Bools
    """By connection."""
    taken: Bools
    """By segment."""
    arrivals: Longs
    """By node: the connection from its parent, or `_ROOT`."""
    totals: Doubles
    """By node: the weight and the length of its path."""
    events: Longs
    """By node: the connection that will overtake its path first, or `_ROOT` or `_FINISH`."""
    times: Doubles
    """By node: the ratio at which that happens. Negative if it is overdue."""
    winners: Longs
    """A tournament over `times`. Entry 1 is the node whose event is next."""
    ratio: Doubles
    """The one value that the sweep has reached."""
    stack: Longs
    open_too: bool


class Sweep:
    """The combinatorial solver. With `open_too` false it finds only cycles."""

    def __init__(self, graph: Graph, *, open_too: bool) -> None:
        nodes, ends = 2 * len(graph.segment_lengths), graph.ends.ravel()
        order, leaves = np.argsort(ends, kind="stable"), 1 << nodes.bit_length()
        totals = np.column_stack([graph.segment_weights + graph.termination, graph.segment_lengths])
        self._graph = graph
        self._tree = _Tree(
            starts=np.searchsorted(ends[order], np.arange(nodes + 1)),
            links=np.column_stack([order >> 1, ends[order ^ 1]]),
            usable=np.ones(len(graph.ends), np.bool_),
            taken=np.zeros(nodes // 2, np.bool_),
            arrivals=np.full(nodes, _ROOT),
            totals=np.repeat(totals, 2, axis=0),
            events=np.full(nodes, _ROOT),
            times=np.full(leaves, np.inf),
            winners=np.arange(2 * leaves) % leaves,
            ratio=np.zeros(1),
            stack=np.empty(nodes, np.int64),
            open_too=open_too,
        )
        _begin(graph, self._tree)

    def best(self, most: float) -> Walk | None:
        nodes, connections = _advance(self._graph, self._tree, most)
        return Walk(nodes, connections) if len(nodes) else None

    def remove(self, segments: Longs, connections: Longs) -> None:
        _remove(self._graph, self._tree, segments, connections)


@kernel
def _begin(graph: Graph, tree: _Tree) -> None:
    for match in range(len(tree.times) - 1, 0, -1):
        tree.winners[match] = tree.winners[2 * match]
    for node in range(len(tree.arrivals)):
        _foresee(graph, tree, node)


@kernel
def _advance(graph: Graph, tree: _Tree, most: float) -> tuple[Longs, Longs]:
    while tree.times[tree.winners[1]] <= most:
        node = tree.winners[1]
        foreseen = tree.times[node]
        _foresee(graph, tree, node)  # The path that was to overtake may have moved or gone.
        if tree.times[node] > foreseen + _ROUNDING**2:
            continue
        tree.ratio[0], event = max(tree.ratio[0], foreseen), tree.events[node]
        if event == _FINISH:
            return _walk(graph, tree, node, _ROOT)
        if event != _ROOT and _descends(graph, tree, _source(graph, event, node), node):
            return _walk(graph, tree, _source(graph, event, node), node)
        _move(graph, tree, node, event)
    return tree.stack[:0], tree.stack[:0]


@kernel
def _remove(graph: Graph, tree: _Tree, segments: Longs, connections: Longs) -> None:
    for segment in segments:
        tree.taken[segment] = True
        for link in range(tree.starts[2 * segment], tree.starts[2 * segment + 2]):
            tree.usable[tree.links[link, 0]] = False
    for connection in connections:
        tree.usable[connection] = False
        _reroot(graph, tree, connection)
    for segment in segments:
        for link in range(tree.starts[2 * segment], tree.starts[2 * segment + 2]):
            _reroot(graph, tree, tree.links[link, 0])


@kernel
def _reroot(graph: Graph, tree: _Tree, lost: int) -> None:
    """Hang what a lost connection carried from the root. Better paths are then overdue."""
    for side in range(2):
        node = graph.ends[lost, side] ^ 1
        if tree.arrivals[node] == lost and not tree.taken[node >> 1]:
            _move(graph, tree, node, _ROOT)


@kernel
def _move(graph: Graph, tree: _Tree, top: int, arrival: int) -> None:
    """Give a node another parent, and bring its subtree and their neighbours up to date."""
    tree.arrivals[top], tree.stack[0] = arrival, top
    done, count = 0, 1
    while done < count:
        node, done = tree.stack[done], done + 1
        tree.totals[node, 0], tree.totals[node, 1] = _path(graph, tree, tree.arrivals[node], node)
        for link in range(tree.starts[node], tree.starts[node + 1]):
            connection, target = tree.links[link, 0], tree.links[link, 1] ^ 1
            if tree.usable[connection] and tree.arrivals[target] == connection:
                tree.stack[count], count = target, count + 1
    for node in tree.stack[:count]:
        _foresee(graph, tree, node)
        for link in range(tree.starts[node], tree.starts[node + 1]):
            connection, target = tree.links[link, 0], tree.links[link, 1] ^ 1
            if tree.usable[connection]:
                time = _overtakes(graph, tree, connection, target)
                if time < tree.times[target]:
                    _schedule(tree, target, time, connection)


@kernel
def _foresee(graph: Graph, tree: _Tree, node: int) -> None:
    """Find a node's next event."""
    first, event = np.inf, _ROOT
    if not tree.taken[node >> 1]:
        first = _overtakes(graph, tree, _ROOT, node)
        time = tree.totals[node, 0] / tree.totals[node, 1]
        if tree.open_too and time < first:
            first, event = time, _FINISH
        for link in range(tree.starts[node ^ 1], tree.starts[(node ^ 1) + 1]):
            connection = tree.links[link, 0]
            if tree.usable[connection]:
                time = _overtakes(graph, tree, connection, node)
                if time < first:
                    first, event = time, connection
    _schedule(tree, node, first, event)


@kernel(inline=True)
def _overtakes(graph: Graph, tree: _Tree, arrival: int, node: int) -> float:
    """The ratio at which arriving this way beats a node's path; or minus its lead so far."""
    if arrival == tree.arrivals[node]:
        return np.inf
    weight, length = _path(graph, tree, arrival, node)
    heavier, longer = weight - tree.totals[node, 0], length - tree.totals[node, 1]
    behind = heavier - tree.ratio[0] * longer
    if behind < -_ROUNDING:
        return float(behind)
    return float(max(heavier / longer, tree.ratio[0])) if longer > _ROUNDING else np.inf


@kernel(inline=True)
def _path(graph: Graph, tree: _Tree, arrival: int, node: int) -> tuple[float, float]:
    """The weight and the length of the path to the far end of `node`, if it arrives this way."""
    weight, length = graph.segment_weights[node >> 1], graph.segment_lengths[node >> 1]
    if arrival == _ROOT:
        return weight + graph.termination, length
    parent = _source(graph, arrival, node)
    return (
        weight + graph.weights[arrival] + tree.totals[parent, 0],
        length + graph.lengths[arrival] + tree.totals[parent, 1],
    )


@kernel(inline=True)
def _source(graph: Graph, connection: int, node: int) -> int:
    """The node from which a connection leads into `node`."""
    return int(graph.ends[connection, 0] + graph.ends[connection, 1] - (node ^ 1))


@kernel(inline=True)
def _schedule(tree: _Tree, node: int, time: float, event: int) -> None:
    tree.times[node], tree.events[node] = time, event
    match = (len(tree.times) + node) >> 1
    while match:
        left, right = tree.winners[2 * match], tree.winners[2 * match + 1]
        winner = left if tree.times[left] <= tree.times[right] else right
        if winner == tree.winners[match] and winner != node:
            break
        tree.winners[match], match = winner, match >> 1


@kernel(inline=True)
def _descends(graph: Graph, tree: _Tree, node: int, ancestor: int) -> bool:
    """Paths grow longer down the tree, so the climb can stop early."""
    while tree.totals[node, 1] > tree.totals[ancestor, 1] and tree.arrivals[node] != _ROOT:
        node = _source(graph, tree.arrivals[node], node)
    return node == ancestor


@kernel
def _walk(graph: Graph, tree: _Tree, last: int, first: int) -> tuple[Longs, Longs]:
    """Climb from `last` to the root, or to `first`, whose event closes the cycle.

    The result is the conjugate walk, which runs up the tree, and is the same contour.
    """
    count, tree.stack[0] = 1, last
    while last != first and tree.arrivals[last] != _ROOT:
        last = tree.stack[count] = _source(graph, tree.arrivals[last], last)
        count += 1
    nodes, connections = np.empty(count, np.int64), np.empty(count, np.int64)
    for step in range(count):
        nodes[step], connections[step] = tree.stack[step] ^ 1, tree.arrivals[tree.stack[step]]
    if first == _ROOT:
        return nodes, connections[:-1]
    connections[-1] = tree.events[first]
    return nodes, connections
