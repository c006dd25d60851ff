"""The sweep against the thesis's linear program, and both against every walk there is."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shapewise_boundary.contours.graph import Graph
from shapewise_boundary.contours.grouping import walks
from shapewise_boundary.contours.linear_program import LinearProgram
from shapewise_boundary.contours.sweep import Sweep

SEEDS = st.integers(0, 1 << 30)


def graph_of(ends, weights, segment_weights, segment_lengths, termination):
    ends, weights = np.array(ends, np.int64).reshape(-1, 2), np.array(weights, float)
    segments = np.array(segment_weights, float), np.array(segment_lengths, float)
    return Graph(*segments, ends, weights, np.ones(len(ends)), weights, 1000.0, float(termination))


def random_graph(seed, segments, connections):
    random = np.random.default_rng(seed)
    ends = np.unique(np.sort(random.integers(2 * segments, size=(connections, 2))), axis=0)
    ends = ends[ends[:, 0] >> 1 != ends[:, 1] >> 1]
    weights, lengths = random.uniform(0, 5, len(ends)), random.uniform(1, 10, segments)
    return graph_of(ends, weights, random.uniform(0, 9, segments), lengths, random.uniform(1, 20))


def least_ratio(graph, open_too):
    """Of every cycle, and perhaps every path, that passes no node twice."""
    arcs = [(a, b ^ 1, c) for c, pair in enumerate(graph.ends) for a, b in (pair, pair[::-1])]

    def ratios(nodes, weight, length):
        weight += graph.segment_weights[nodes[-1] >> 1]
        length += graph.segment_lengths[nodes[-1] >> 1]
        if open_too:
            yield (weight + graph.termination) / length
        for source, target, connection in arcs:
            totals = weight + graph.weights[connection], length + graph.lengths[connection]
            if source == nodes[-1] and target == nodes[0]:
                yield totals[0] / totals[1]
            elif source == nodes[-1] and target not in nodes:
                yield from ratios([*nodes, target], *totals)

    starts = range(2 * len(graph.segment_lengths))
    return min((ratio for node in starts for ratio in ratios([node], 0, 0)), default=None)


@pytest.mark.parametrize("solver", [Sweep, LinearProgram])
@given(seed=SEEDS, open_too=st.booleans())
@settings(max_examples=30)
def test_the_best_walk_is_the_best_of_all(solver, seed, open_too):
    graph = random_graph(seed, 5, 9)
    walk = solver(graph, open_too=open_too).best(100.0)
    assert (walk and walk.ratio(graph)) == pytest.approx(least_ratio(graph, open_too))


@given(seed=SEEDS, closed=st.sampled_from([None, True, False]))
@settings(max_examples=10)
def test_both_methods_give_the_same_contours_in_the_same_order(seed, closed):
    graph = random_graph(seed, 20, 45)
    fast, slow = (list(walks(graph, closed, method, 100.0)) for method in ("sweep", "lp"))
    assert [set(walk.nodes >> 1) for walk in fast] == [set(walk.nodes >> 1) for walk in slow]
    assert [walk.ratio(graph) for walk in fast] == pytest.approx([w.ratio(graph) for w in slow])


@given(seed=SEEDS, closed=st.sampled_from([None, True, False]))
def test_contours_are_connected_disjoint_and_ever_dearer(seed, closed):
    graph = random_graph(seed, 60, 200)
    found = list(walks(graph, closed, "sweep", 100.0))
    for walk in found:
        assert closed in (None, walk.closed)
        joined = np.column_stack([walk.nodes, np.roll(walk.nodes, -1) ^ 1])[: len(walk.connections)]
        assert np.array_equal(np.sort(joined), graph.ends[walk.connections])
    used = [segment for walk in found for segment in walk.nodes >> 1]
    assert len(used) == len(set(used)) == (len(used) if closed else 60)
    assert (np.diff([walk.ratio(graph) for walk in found]) > -1e-6).all()


@pytest.mark.parametrize("method", ["sweep", "lp"])
def test_a_flow_that_splits_round_a_loop_is_cut_at_its_sharper_fork(method):
    """Going out along segment 0, round 1 and 2, and back along 0 spares one loose end."""
    graph = graph_of([(1, 2), (3, 4), (1, 5)], [1, 1, 2], [0, 0, 0], [100, 5, 5], 50)
    assert len(Sweep(graph, open_too=True).best(100.0).nodes) == 4
    (walk,) = walks(graph, None, method, 100.0)
    assert sorted(walk.connections) == [0, 1]
    assert walk.ratio(graph) == pytest.approx(52 / 112)
