"""TRW-S against the enumeration of every labelling."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shapewise_core.learning.message_passing import (
    FORBIDDEN,
    Slopes,
    Tables,
    grid_edges,
    minimise,
)

seeds = st.integers(0, 10_000)


def energies(unary, tables=None, slopes=None):
    """An array with an axis per node."""
    labels = np.indices((unary.shape[1],) * len(unary), sparse=True)
    total = sum(costs[label].astype(float) for costs, label in zip(unary, labels, strict=True))
    for (i, j), costs in zip(*tables or ((), ()), strict=True):
        total = total + costs[labels[i], labels[j]]
    for (i, j), weight, cap in zip(*slopes[:3] if slopes else ((), (), ()), strict=True):
        apart = labels[i] + slopes.origins[i] - labels[j] - slopes.origins[j]
        total = total + np.minimum(weight * np.abs(apart), cap)
    return total


def random_tables(random, ends, labels):
    return Tables(np.array(ends), random.normal(size=(len(ends), labels, labels)).astype("f4"))


def random_slopes(random, ends, nodes, spread):
    weights, caps = random.uniform(0.02, 1, len(ends)), random.uniform(0, 4, len(ends))
    return Slopes(np.array(ends), weights, caps, random.integers(-spread, spread + 1, nodes))


@given(seeds, st.sampled_from([1, 3, 16, 21]), st.sampled_from([0, 3, 40]))
def test_a_tree_with_both_kinds_of_edge_is_solved_exactly(seed, labels, spread):
    random = np.random.default_rng(seed)
    unary = random.normal(size=(4, labels)).astype("f4")
    edges = {
        "tables": random_tables(random, [(1, 2)], labels),
        "slopes": random_slopes(random, [(0, 1), (1, 3)], 4, spread),
    }
    found, truth = minimise(unary, **edges, iterations=200), energies(unary, **edges)
    assert truth[tuple(found.labels)] == pytest.approx(truth.min(), abs=1e-3)
    assert found.energy == pytest.approx(truth.min(), abs=1e-3)
    assert found.bound == pytest.approx(truth.min(), abs=1e-3)


def test_fully_connected_parts_are_bracketed_and_mostly_optimal():
    optimal = 0
    for seed in range(100):
        random = np.random.default_rng(seed)
        unary = 2 * random.normal(size=(4, 18)).astype("f4")
        tables = random_tables(random, list(combinations(range(4), 2)), 18)
        found, truth = minimise(unary, tables=tables), energies(unary, tables)
        assert found.energy == pytest.approx(truth[tuple(found.labels)], abs=1e-3)
        assert found.bound <= truth.min() + 1e-3
        optimal += found.energy < truth.min() + 1e-3
    assert optimal >= 85


@given(seeds)
def test_a_grid_with_a_convex_penalty_is_solved_exactly(seed):
    unary = np.random.default_rng(seed).random((9, 3), np.float32)
    slopes = Slopes(grid_edges(3, 3), np.full(12, 0.2), np.full(12, 9.0), np.zeros(9, int))
    found = minimise(unary, slopes=slopes, iterations=200)
    assert found.energy == pytest.approx(energies(unary, slopes=slopes).min(), abs=1e-3)


def test_the_bound_never_falls():
    random = np.random.default_rng(0)
    unary, slopes = random.random((400, 20)), random_slopes(random, grid_edges(20, 20), 400, 2)
    bounds = [minimise(unary, slopes=slopes, iterations=n, tolerance=0).bound for n in range(1, 9)]
    assert (np.diff(bounds) > 0).all()


def test_two_parts_can_be_forbidden_to_share_a_label():
    unary = np.array([[0, 5, 9], [1, 3, 9]], np.float32)
    tables = Tables(np.array([(0, 1)]), np.eye(3, dtype=np.float32)[None] * FORBIDDEN)
    found = minimise(unary, tables=tables)
    assert (found.labels.tolist(), found.energy) == ([0, 1], 3)


def test_nodes_without_edges_take_their_cheapest_label():
    assert minimise([[3, 1, 2], [0, 4, 4]]).labels.tolist() == [1, 0]


@pytest.mark.parametrize("ends", [(1, 0), (0, 2), (-1, 1), (1, 1)])
def test_an_edge_must_join_two_nodes_in_order(ends):
    with pytest.raises(ValueError, match="the lower first"):
        minimise(np.zeros((2, 2)), tables=Tables(np.array([ends]), np.zeros((1, 2, 2), "f4")))
