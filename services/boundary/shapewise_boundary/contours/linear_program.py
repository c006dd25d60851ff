"""The linear-fractional program of equations 2.14 to 2.20, made linear and solved by HiGHS.

The unknowns are the flows along the arcs, a u-turn from each node to its conjugate among them.
Charnes and Cooper's substitution scales them by z, one over the contour's length.

The upper bounds of 2.15 and 2.19 are left out. A closed contour pays no termination, so any flow
can be scaled to meet them. An open one, held to them, would pad itself with separate loops to
share that cost. Without them the best loop is returned alone, as z = 0, if it is the better.
"""

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from shapewise_boundary.contours.graph import Graph, Walk
from shapewise_core.arrays import Doubles, Longs
from shapewise_core.errors import ShapewiseError

_INFEASIBLE = 2
_TRICKLE = 1e-6  # Of the largest flow.


class LinearProgram:
    """The thesis's solver, which starts afresh each time. With `open_too` false it finds cycles."""

    def __init__(self, graph: Graph, *, open_too: bool) -> None:
        self._graph = graph
        self._open_too = open_too
        self._usable = np.ones(len(graph.ends), np.bool_)
        self._left = np.ones(len(graph.segment_lengths), np.bool_)

    def best(self, most: float) -> Walk | None:
        graph, connections = self._graph, np.flatnonzero(self._usable)
        turning = np.flatnonzero(np.repeat(self._left, 2) & self._open_too)  # Equation 2.20.
        a, b = graph.ends[connections].T
        sources, targets = np.concatenate([a, b, turning]), np.concatenate([b, a, turning]) ^ 1
        if not len(sources) or (flows := self._flows(connections, sources, targets)) is None:
            return None
        walk = _followed(flows, sources, targets, np.tile(connections, 2))
        return walk if walk.ratio(graph) <= most else None

    def remove(self, segments: Longs, connections: Longs) -> None:
        self._left[segments] = self._usable[connections] = False
        self._usable &= self._left[self._graph.ends >> 1].all(axis=1)

    def _flows(self, connections: Longs, sources: Longs, targets: Longs) -> Doubles | None:
        """The arcs are the connections, their conjugates, and the u-turns. Then comes z."""
        graph, pairs, arcs = self._graph, len(connections), len(sources)
        turns = np.zeros(arcs - 2 * pairs)
        weights = np.concatenate([*[graph.weights[connections]] * 2, turns])
        lengths = np.concatenate([*[graph.lengths[connections]] * 2, turns])
        weights += graph.segment_weights[targets >> 1]
        lengths += graph.segment_lengths[targets >> 1]

        def picking(rows: Longs, height: int) -> sparse.csr_array:
            entries = np.ones(len(rows)), (rows, np.arange(len(rows)))
            return sparse.csr_array(entries, shape=(height, arcs + 1))

        nodes = 2 * len(self._left)
        rows = [
            picking(sources, nodes) - picking(targets, nodes),  # 2.16: what comes in goes out.
            sparse.csr_array([np.concatenate([np.zeros(2 * pairs), turns + 1, [-2]])]),  # 2.18.
            sparse.csr_array([np.append(lengths, 0)]),  # The scaled length is 1.
        ]
        if self._open_too:  # 2.17: an open contour comes back the way that it went.
            rows.insert(
                0, sparse.eye_array(pairs, arcs + 1) - sparse.eye_array(pairs, arcs + 1, k=pairs)
            )
        equations = sparse.vstack(rows)
        sides = np.append(np.zeros(equations.shape[0] - 1), 1)
        # There and back is twice the length, and so twice the termination cost.
        solution = linprog(np.append(weights, 2 * graph.termination), A_eq=equations, b_eq=sides)
        if not solution.success and solution.status != _INFEASIBLE:
            raise ShapewiseError(f"HiGHS did not solve the program: {solution.message}")
        return np.asarray(solution.x[:-1]) if solution.success else None


def _followed(flows: Doubles, sources: Longs, targets: Longs, connections: Longs) -> Walk:
    """Follow the flow from a u-turn to the next, or else until it meets itself."""
    used = np.flatnonzero(flows > _TRICKLE * flows.max())
    turns = used[used >= len(connections)]
    onward = dict(zip(sources[used].tolist(), used.tolist(), strict=True))  # U-turns win.
    node = int(targets[turns[0]] if len(turns) else sources[flows.argmax()])
    arcs: dict[int, int] = {}
    while node not in arcs:
        arcs[node] = arc = onward[node]
        if arc >= len(connections):
            return Walk(np.array(list(arcs)), connections[list(arcs.values())[:-1]])
        node = int(targets[arc])
    start = list(arcs).index(node)
    return Walk(np.array(list(arcs)[start:]), connections[list(arcs.values())[start:]])
