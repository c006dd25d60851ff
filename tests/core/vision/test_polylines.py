import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shapewise_core.vision import polylines


def traced(mask):
    return polylines.trace(mask > 0, cv2.GaussianBlur(mask.astype(np.float32), (0, 0), 1))


def test_a_junction_parts_three_chains_and_a_spur_parts_none():
    mask = np.zeros((60, 80), np.uint8)
    mask[20, 10:70] = mask[20:50, 40] = mask[17:20, 25] = 1
    chains = traced(mask)
    tips = {tuple(point) for point in chains.points[chains.spans].reshape(-1, 2).round().tolist()}
    assert len(chains.spans) == 3
    assert {(10, 20), (69, 20), (40, 49)} < tips
    assert len(tips) == 4


def test_a_loop_ends_where_it_starts():
    chains = traced(cv2.circle(np.zeros((60, 80), np.uint8), (40, 30), 20, 1))
    ((first, last),) = chains.spans
    assert chains.pixels[first] == chains.pixels[last]
    assert np.hypot(*(chains.points - (40, 30)).T) == pytest.approx(20, abs=0.9)


def test_points_lie_between_pixels():
    ridges = np.tile(np.exp(-0.1 * (np.arange(30, dtype=np.float32) - 12.3) ** 2), (40, 1))
    assert polylines.trace(ridges > 0.98, ridges).points[:, 0] == pytest.approx(12.3, abs=0.05)


@given(seed=st.integers(0, 1 << 30), density=st.floats(0, 1))
@settings(max_examples=30)
def test_chains_step_between_neighbours_and_segments_stay_near_them(seed, density):
    chains = traced(np.random.default_rng(seed).random((24, 31)) < density)
    spans = polylines.straight_spans(chains, tolerance=0.6, longest=5)
    assert np.diff(spans).sum() == np.diff(chains.spans).sum()
    for first, last in spans:
        steps = np.diff(np.divmod(chains.pixels[first : last + 1], 31))
        assert 0 < last - first <= 5
        assert (np.abs(steps).max(axis=0) == 1).all()
        line = np.linspace(chains.points[first], chains.points[last], 200)
        away = np.linalg.norm(chains.points[first:last, None] - line, axis=2).min(axis=1)
        assert away.max() < 0.63


def test_rescaling_keeps_the_middle_of_a_picture_and_stays_inside_it():
    points = polylines.rescaled(np.array([[4.5, 2], [-0.5, 4.5]]), (5, 10), (100, 50))
    assert points.tolist() == [[49.5, 24.5], [0, 49]]
