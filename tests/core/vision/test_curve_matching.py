import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from shapewise_core.errors import TooLargeError
from shapewise_core.vision.curve_matching import CurveMatcher


def assignment(detected, true, radius):
    """The number of pairs and their total distance, from SciPy's dense solver."""
    distances = cdist(np.argwhere(detected), np.argwhere(true))
    costs = np.where(distances <= radius, distances.round(2), 1e6)
    chosen = costs[linear_sum_assignment(costs)]
    return np.sum(chosen < 1e6), chosen[chosen < 1e6].sum()


@given(
    st.integers(0, 10_000),
    st.sampled_from([0, 1, 1.5, 2.3, 4.4]),
    st.sampled_from([0, 0.05, 0.2, 0.6]),
    st.sampled_from([0.05, 0.3]),
)
def test_stays_optimal_as_pixels_come_and_go(seed, radius, true_density, flip_rate):
    random = np.random.default_rng(seed)
    truth = random.random((2, 12, 17)) < true_density
    detected = np.zeros((12, 17), bool)
    matcher = CurveMatcher(truth, ~detected, radius)
    for _ in range(8):
        changed = random.permutation(np.flatnonzero(random.random(detected.size) < flip_rate))
        matcher.flip(changed)
        detected.flat[changed] ^= True
        pairs, distance = np.sum([assignment(detected, true, radius) for true in truth], axis=0)
        assert matcher.counts()[0] == pairs
        assert matcher.total_distance() == pytest.approx(distance)


def test_a_detected_pixel_counts_once_however_many_maps_it_matches():
    truth = np.zeros((3, 9, 9), bool)
    truth[0, 4, 3] = truth[1, 4, 5] = truth[2, 0, 0] = True
    matcher = CurveMatcher(truth, np.ones((9, 9), bool), 1.5)
    matcher.flip(np.array([4 * 9 + 4, 8 * 9 + 8]))
    assert matcher.counts() == (2, 1)


def test_refuses_a_graph_that_would_not_fit_in_memory():
    everything = np.ones((1, 300, 300), bool)
    with pytest.raises(TooLargeError, match="smaller tolerance"):
        CurveMatcher(everything, everything[0], 20)
