import numpy as np
import pytest

from benchmarks import facade_drawings as drawings
from shapewise_core.errors import InvalidInputError
from shapewise_facade_parser import rectification
from shapewise_facade_parser.views import project

FLAT = drawings.photo(drawings.grid(8, 6, pitch=80, bay=80))


def check_square(view, corners, degrees):
    """The facade's corners make an upright rectangle with its true proportions."""
    top_left, top_right, bottom_right, bottom_left = project(view.from_photo, corners)
    for across in (top_right - top_left, bottom_right - bottom_left):
        assert abs(np.degrees(np.arctan2(across[1], across[0]))) < degrees
    for down in (bottom_left - top_left, bottom_right - top_right):
        assert abs(np.degrees(np.arctan2(down[0], down[1]))) < degrees
    assert across[0] / down[1] == pytest.approx(6 / 8, rel=0.03)


@pytest.mark.parametrize(("yaw", "pitch"), [(0, 20), (30, 0), (-25, 15), (40, 25), (6, -5)])
def test_perspective_is_undone_automatically(yaw, pitch):
    pixels, corners = drawings.seen_from_aside(FLAT, yaw=yaw, pitch=pitch)
    check_square(rectification.automatic(pixels, (600, 800)), corners, 0.5)


@pytest.mark.parametrize("order", [[0, 1, 2, 3], [2, 1, 0, 3], [0, 1, 3, 2]])
def test_four_corners_in_any_order_frame_the_facade(order):
    _, corners = drawings.seen_from_aside(FLAT, yaw=-25, pitch=15)
    view = rectification.from_corners(corners[order].ravel(), (600, 800))
    check_square(view, corners, 0.01)
    assert view.outlines([0, 0, *view.size]) == pytest.approx(corners, abs=0.01)


def test_upright_corners_are_a_crop():
    view = rectification.from_corners([40, 20, 240, 20, 240, 340, 40, 340], (480, 640))
    assert np.array_equal(view.warp(FLAT, blend=False), FLAT[20:340, 40:240])


@pytest.mark.parametrize(
    "pixels",
    [FLAT, FLAT[:1, :1], FLAT[:3], np.random.default_rng(0).integers(0, 256, (300, 300, 3), "u1")],
)
def test_a_photo_without_perspective_is_left_alone(pixels):
    assert not rectification.automatic(pixels, pixels.shape[1::-1]).rectified


@pytest.mark.parametrize(
    ("corners", "complaint"),
    [
        ([0, 0, 9, 9], "8 numbers"),
        ([0, 0, 50, 50, 90, 90, 20, 20], "convex"),
        ([0, 0, 90, 0, 20, 20, 0, 90], "convex"),
        ([0.1, 0.1, 0.9, 0.1, 0.9, 0.9, 0.1, 0.9], "in pixels"),
        ([0, 0, 1e9, 0, 1e9, 90, 0, 90], "far outside"),
    ],
)
def test_unusable_corners_are_refused(corners, complaint):
    with pytest.raises(InvalidInputError, match=complaint):
        rectification.from_corners(corners, (100, 100))
