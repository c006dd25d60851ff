import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from shapewise_core.vision.thinning import orientation, suppress_non_maxima

EIGHT = np.ones((3, 3))


def ridge(distance):
    return np.exp(-(distance**2) / 8).astype(np.float32)


def distance_to_line(angle, offset=0.0):
    y, x = np.mgrid[-30:31, -30:31]
    return y * np.cos(angle) - x * np.sin(angle) - offset


def distance_to_circle(scale=1):
    y, x = (np.mgrid[: 80 * scale, : 90 * scale] + 0.5) / scale - 0.5
    return np.hypot(y - 39.3, x - 44.6) - 27.2


@given(st.floats(0, np.pi), st.floats(-0.5, 0.5))
def test_a_straight_ridge_becomes_one_unbroken_line(angle, offset):
    distance = distance_to_line(angle, offset)
    strength = ridge(distance)
    thin = suppress_non_maxima(strength, floor=0.01)
    kept = thin > 0
    assert np.array_equal(thin[kept], strength[kept])
    inner = np.s_[6:-6, 6:-6]
    assert np.abs(distance[inner][kept[inner]]).max() <= 0.501
    assert ndimage.label(kept[inner], EIGHT)[1] == 1
    assert 47 <= kept[inner].sum() <= 52


@given(st.floats(0, np.pi))
def test_orientation_runs_along_the_ridge(angle):
    angles = orientation(ridge(distance_to_line(angle)))
    assert abs(np.sin(angles[30, 30] - angle)) < 0.02
    assert angles.min() >= 0
    assert angles.max() < np.pi


def test_a_circle_stays_closed():
    kept = suppress_non_maxima(ridge(distance_to_circle()), floor=0.01) > 0
    assert ndimage.label(~kept)[1] == 2


def test_enlarged_crests_are_thin_closed_and_placed_between_pixels():
    thin = suppress_non_maxima(ridge(distance_to_circle()), size=(900, 800), floor=0.01)
    kept = thin > 0
    assert np.abs(distance_to_circle(10)[kept]).max() < 0.15
    assert ndimage.label(~kept)[1] == 2
    assert kept.sum() < 2 * np.pi * 272
    assert thin[kept].min() > 0.9


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (9, 1), (2, 2), (20, 30)])
def test_flat_and_sloping_maps_have_no_crests(shape):
    slope = np.indices(shape).sum(axis=0) / 50
    for strength in (np.ones(shape), slope):
        assert not suppress_non_maxima(strength).any()
        assert orientation(strength).shape == shape


def test_the_margin_drops_lines_along_the_border_and_keeps_those_across_it():
    y, x = np.mgrid[:40, :60]
    strength = np.maximum(ridge(y - 3), ridge(x - 30))
    assert suppress_non_maxima(strength)[3, :20].all()
    kept = suppress_non_maxima(strength, margin=5)
    assert not kept[:, :20].any()
    assert kept[10:, 30].all()
