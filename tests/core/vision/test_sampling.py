import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import map_coordinates

from shapewise_core.vision.sampling import Level, Points, daisy, pyramid, sample, scatter


def points_at(x, y, angle):
    return Points(*np.array(np.broadcast_arrays(x, y, np.cos(angle), np.sin(angle)), np.float32))


@given(st.integers(1, 9), st.integers(1, 9), st.sampled_from([1, 4]), st.integers(0, 99))
def test_sampling_is_bilinear_and_repeats_the_border(height, width, stride, seed):
    random = np.random.default_rng(seed)
    planes = random.random((height, width, 3), np.float32)
    x, y = random.uniform(-2, 11, (2, 40)) * stride
    angle = random.uniform(0, 7, 40)
    (found,) = sample(Level(planes, stride), points_at(x, y, angle), [(1.5, -2)])
    place = (x + 1j * y + (1.5 - 2j) * np.exp(1j * angle)) / stride
    for plane in range(3):
        expected = map_coordinates(
            planes[..., plane], [place.imag, place.real], order=1, mode="nearest"
        )
        np.testing.assert_allclose(found[plane], expected, atol=1e-4)


@pytest.mark.parametrize(
    ("turn", "expected"),
    [(0, (2, 0, 0)), (np.pi, (2, 0, 0)), (np.pi / 2, (0, 2, 0)), (np.pi / 4, (1, 1, -1))],
)
def test_oriented_energy_is_seen_from_the_point(turn, expected):
    planes = np.tile(np.float32([2, 2 * np.cos(0.6), 2 * np.sin(0.6)]), (5, 5, 1))
    found = sample(Level(planes, 1), points_at([2], 2, 0.3 + turn), [(0, 0)], oriented=True)
    np.testing.assert_allclose(found.ravel(), expected, atol=1e-5)


def test_a_daisy_of_curves_turns_with_them():
    x, y, angle = np.random.default_rng(0).uniform(0, 64, (3, 300))
    descriptors = []
    for points in (points_at(x, y, angle), points_at(64 - y, x, angle + np.pi / 2)):
        levels = pyramid(scatter(points, np.ones(300, np.float32), (65, 65), 2), 2)
        descriptors.append(daisy(levels[1], points.take(np.hypot(x - 32, y - 32) < 8)))
    assert descriptors[0].shape[:2] == (9, 3)
    assert descriptors[0].max() > 0.1
    np.testing.assert_allclose(*descriptors, atol=1e-3)


def test_a_scattered_line_is_as_strong_across_at_any_stride():
    line = points_at(30, np.arange(64), 0)
    for stride in (2, 4):
        planes = scatter(line, np.ones(64, np.float32), (64, 64), stride).planes
        np.testing.assert_allclose(planes[32 // stride].sum(axis=0), (1, 1, 0), atol=1e-4)
