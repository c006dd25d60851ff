"""The labelling of least energy in a pairwise Markov random field, by TRW-S.

Kolmogorov, "Convergent tree-reweighted message passing for energy minimization" (2006). Any graph
will do, and its edges may be of two kinds at once: `Tables` of arbitrary costs, and `Slopes`, the
truncated linear penalty of pixel grids, whose messages take time linear in the labels. To maximise
a score, negate it.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from shapewise_core.arrays import Floats, Ints
from shapewise_core.compute import progress, simd
from shapewise_core.compute.jit import kernel
from shapewise_core.compute.simd import LANES, load, store

FORBIDDEN = 1e12
"""A cost for what must not be chosen. Infinity will not do, because costs are subtracted."""


class Tables(NamedTuple):
    """Edges that cost ``costs[edge, label of the first end, label of the second]``."""

    ends: Ints
    """(E, 2) nodes, the lower first."""
    costs: Floats
    """(E, L, L). To save a copy, the last axis may be `padded(L)` long, with anything finite."""


class Slopes(NamedTuple):
    """Edges that cost ``min(weight * |a - b|, cap)``, where a is a node's origin plus its label."""

    ends: Ints
    """(E, 2) nodes, the lower first."""
    weights: Floats
    """(E,), positive."""
    caps: Floats
    """(E,)."""
    origins: Ints
    """(N,). Unequal origins give each node a window of its own on a longer scale."""


class Labelling(NamedTuple):
    """A solution, and how good it is."""

    labels: Ints
    """(N,)."""
    energy: float
    bound: float
    """No labelling has less energy than this. Where the two agree, the labelling is optimal."""


class _Field(NamedTuple):
    """Edges are numbered with the tables first. Each holds one message, sent in the last pass."""

    unary: Floats
    tables: Floats
    weights: Floats
    caps: Floats
    origins: Ints
    starts: Ints
    """Node n's links to earlier nodes start at [2n], and those to later ones at [2n + 1]."""
    links: Ints
    """(2E, 2): an edge, and the node at its other end."""
    messages: Floats


def padded(labels: int) -> int:
    """The next whole number of vectors."""
    return -(-labels // LANES) * LANES


def grid_edges(height: int, width: int) -> Ints:
    """The (E, 2) ends of a four-connected grid's edges: those to the right, then those down."""
    nodes = np.arange(height * width, dtype=np.int32).reshape(height, width)
    first = np.concatenate([nodes[:, :-1].ravel(), nodes[:-1].ravel()])
    second = np.concatenate([nodes[:, 1:].ravel(), nodes[1:].ravel()])
    return np.column_stack([first, second])


def minimise(
    unary: ArrayLike,
    *,
    tables: Tables | None = None,
    slopes: Slopes | None = None,
    iterations: int = 50,
    tolerance: float = 1e-5,
) -> Labelling:
    """The best labelling found for the (N, L) costs of the nodes and the costs of the edges.

    An iteration is a pass through the nodes in order, and one back. It stops early once the energy
    is within a share `tolerance` of the bound. With no tolerance, only the last labelling is read.
    """
    field = _field(np.asarray(unary, np.float32), tables, slopes)
    best = Labelling(np.zeros(len(field.unary), np.int32), np.inf, -np.inf)
    for iteration in range(1, iterations + 1):
        progress.check()
        _send(field, 1)
        bound = _send(field, -1)
        if tolerance or iteration == iterations:
            labels = np.empty_like(best.labels)
            energy = _choose(field, labels)
            if energy < best.energy:
                best = best._replace(labels=labels, energy=energy)
            best = best._replace(bound=min(bound, best.energy))
            if best.energy - bound <= tolerance * abs(best.energy):
                break
    return best


def _field(unary: Floats, tables: Tables | None, slopes: Slopes | None) -> _Field:
    nodes, labels = unary.shape
    no_ends, none = np.zeros((0, 2), np.int32), np.zeros(0, np.float32)
    tables = tables or Tables(no_ends, np.zeros((0, labels, labels), np.float32))
    slopes = slopes or Slopes(no_ends, none, none, np.zeros(nodes, np.int32))
    ends = np.concatenate([tables.ends, slopes.ends], dtype=np.int32, casting="same_kind")
    if len(ends) and not (ends.min() >= 0 and ends.max() < nodes and (np.diff(ends) > 0).all()):
        raise ValueError(f"each edge must join two of the {nodes} nodes, the lower first")
    if tables.costs.shape[:2] != (len(tables.ends), labels) or tables.costs.shape[2] not in (
        labels,
        padded(labels),
    ):
        raise ValueError(f"tables of shape {tables.costs.shape} do not fit the edges and labels")
    if not len(slopes.ends) == len(slopes.weights) == len(slopes.caps):
        raise ValueError("each slope needs a weight and a cap")
    if len(slopes.origins) != nodes:
        raise ValueError("each node needs an origin")
    messages = simd.empty(len(ends), padded(labels))
    messages.fill(0)
    return _Field(
        _widened(unary, FORBIDDEN),
        _widened(tables.costs, 0),
        np.ascontiguousarray(slopes.weights, np.float32),
        np.ascontiguousarray(slopes.caps, np.float32),
        np.ascontiguousarray(slopes.origins, np.int32),
        *_link(ends, nodes),
        messages,
    )


def _widened(costs: Floats, filling: float) -> Floats:
    labels = costs.shape[-1]
    if labels == padded(labels):
        return np.ascontiguousarray(costs, np.float32)
    wide = np.full((*costs.shape[:-1], padded(labels)), filling, np.float32)
    wide[..., :labels] = costs
    return wide


@kernel
def _link(ends: Ints, nodes: int) -> tuple[Ints, Ints]:
    """A counting sort of the edges' ends."""
    starts = np.zeros(2 * nodes + 2, np.int32)
    for edge in range(len(ends)):
        starts[2 * ends[edge, 1] + 2] += 1
        starts[2 * ends[edge, 0] + 3] += 1
    for group in range(1, len(starts)):
        starts[group] += starts[group - 1]
    links = np.empty((2 * len(ends), 2), np.int32)
    for edge in range(len(ends)):
        first, second = ends[edge, 0], ends[edge, 1]
        for group, other in ((2 * second + 1, first), (2 * first + 2, second)):
            links[starts[group], 0], links[starts[group], 1] = edge, other
            starts[group] += 1
    return starts, links


@kernel
def _send(field: _Field, direction: int) -> float:
    """One pass, forwards (1) or backwards (-1). Gives the lower bound."""
    unary, tables, weights, caps, origins, starts, links, messages = field
    nodes, size = unary.shape
    belief = np.empty(size, np.float32)
    # What a node would say but for the pairwise cost, between two margins that are never chosen.
    offer = np.full(size + 2 * LANES, FORBIDDEN, np.float32)
    bound = 0.0
    for step in range(nodes):
        node = np.uint64(step if direction > 0 else nodes - 1 - step)
        start, middle, stop = _links_of(starts, node)
        lowest = simd.splat(FORBIDDEN)
        for at in range(0, size, LANES):
            total = load(unary, np.int64(node) * size + at)
            for link in range(start, stop):
                total += load(messages, links[np.uint64(link), 0] * size + at)
            store(belief, at, total)
            lowest = simd.minimum(lowest, total)
        chains = max(middle - start, stop - middle, 1)
        share = 1 / chains
        start, stop = (middle, stop) if direction > 0 else (start, middle)
        if stop - start < chains:  # Some of the chains through this node end here.
            bound += float(simd.least(lowest)) * (1 - (stop - start) / chains)
        for link in range(start, stop):
            edge, other = links[np.uint64(link), 0], links[np.uint64(link), 1]
            lowest = simd.splat(FORBIDDEN)
            for at in range(0, size, LANES):
                part = load(belief, at) * share - load(messages, edge * size + at)
                store(offer, LANES + at, part)
                lowest = simd.minimum(lowest, part)
            floor = float(simd.least(lowest))
            bound += floor
            if edge < len(tables):
                _through_table(offer, floor, tables, edge, direction > 0, messages)
            else:
                slope = np.uint64(edge - len(tables))
                shift = origins[np.uint64(other)] - origins[node]
                _through_slope(offer, floor, weights[slope], caps[slope], shift, edge, messages)
    return bound


@kernel(inline=True)
def _links_of(starts: Ints, node: np.uint64) -> tuple[int, int, int]:
    group = node + node
    return starts[group], starts[group + np.uint64(1)], starts[group + np.uint64(2)]


@kernel(inline=True)
def _through_table(
    offer: Floats, floor: float, tables: Floats, edge: int, forwards: bool, messages: Floats
) -> None:
    _, labels, size = tables.shape
    table = edge * labels * size
    if forwards:
        for at in range(0, size, LANES):
            best = simd.splat(FORBIDDEN)
            for row in range(labels):
                costs = load(tables, table + row * size + at)
                best = simd.minimum(best, costs + simd.broadcast(offer, LANES + row))
            store(messages, edge * size + at, best - floor)
    else:
        for row in range(labels):
            best = simd.splat(FORBIDDEN)
            for at in range(0, size, LANES):
                costs = load(tables, table + row * size + at)
                best = simd.minimum(best, costs + load(offer, LANES + at))
            messages[np.uint64(edge), np.uint64(row)] = simd.least(best) - floor


@kernel(inline=True)
def _through_slope(
    offer: Floats,
    floor: float,
    weight: float,
    cap: float,
    shift: int,
    edge: int,
    messages: Floats,
) -> None:
    """The receiver's label l is the sender's l + `shift`. Only those within reach beat the cap."""
    size = messages.shape[1]
    reach = int(min(cap / weight, size + abs(shift)))
    for at in range(0, size, LANES):
        best, centre = simd.splat(floor + cap), at + shift
        for apart in range(max(-reach, 1 - LANES - centre), min(reach + 1, size - centre)):
            penalty = weight * abs(apart)
            best = simd.minimum(best, load(offer, LANES + centre + apart) + penalty)
        store(messages, edge * size + at, best - floor)


@kernel
def _choose(field: _Field, labels: Ints) -> float:
    """Label the nodes in order, given the earlier labels and the later nodes' messages."""
    unary, tables, weights, caps, origins, starts, links, messages = field
    nodes, size = unary.shape
    known, belief = np.empty(size, np.float32), np.empty(size, np.float32)
    scale = np.arange(size).astype(np.float32)
    energy = 0.0
    for node in range(nodes):
        start, middle, stop = _links_of(starts, np.uint64(node))
        lowest = simd.splat(FORBIDDEN * FORBIDDEN)
        for at in range(0, size, LANES):
            total = load(unary, node * size + at)
            for link in range(start, middle):
                edge, other = links[link, 0], links[link, 1]
                if edge < len(tables):
                    total += load(tables, (edge * tables.shape[1] + labels[other]) * size + at)
                else:
                    apart = load(scale, at) - (origins[other] + labels[other] - origins[node])
                    rise = simd.maximum(apart, apart * -1) * weights[edge - len(tables)]
                    total += simd.minimum(rise, caps[edge - len(tables)])
            store(known, at, total)
            for link in range(middle, stop):
                total += load(messages, links[link, 0] * size + at)
            store(belief, at, total)
            lowest = simd.minimum(lowest, total)
        least, label = simd.least(lowest), 0
        while label < size - 1 and belief[label] != least:
            label += 1
        labels[node] = label
        energy += known[label]
    return energy
