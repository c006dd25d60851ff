import numpy as np
import pytest

from shapewise_core.vision.histograms import cell_pyramid, contrast, half_disc_contrast
from shapewise_core.vision.sampling import Points

Y, X = np.mgrid[:90, :101]
_random = np.random.default_rng(0)
PATCHES = (X // 23 + 5 * (Y // 19)) % 25
LAB = _random.integers(60, 200, (25, 3))[PATCHES].astype(np.float32)
TEXTONS = ((_random.integers(0, 3, X.shape) + PATCHES) % 32).astype(np.uint8)
PIXELS, _, CELLS = cell_pyramid(LAB, TEXTONS, side=1, count=3)


def point(x, y, angle):
    return Points(*np.float32([[x], [y], [np.cos(angle)], [np.sin(angle)]]))


def slow_contrast(first, second):
    """Equation 2.11 on the pixels of two masks."""
    g, h = (PIXELS.counts[mask].mean(axis=0) for mask in (first, second))
    return np.add.reduceat((g - h) ** 2 / (g + h) / 2, [0, 16, 32, 48])


def errors(x, y, angle):
    across = (X - x) * np.cos(angle) + (Y - y) * np.sin(angle)
    along = (Y - y) * np.cos(angle) - (X - x) * np.sin(angle)
    disc, band = np.hypot(across, along) < 20, np.abs(along) < 18
    halves = slow_contrast(disc & (across < 0), disc & (across > 0))
    sides = slow_contrast(band & (abs(across + 7) < 5), band & (abs(across - 3.5) < 5.5))
    return (
        abs(half_disc_contrast(PIXELS, point(x, y, angle), 20)[:, 0] - halves).max(),
        abs(contrast(PIXELS, point(x, y, angle), (-12, -2, 9), 18)[:, 0] - sides).max(),
    )


def test_agrees_with_counting_pixels():
    """The two differ in the pixels that a region's outline cuts."""
    places = np.random.default_rng(1).uniform((5, 5, 0), (95, 85, 2 * np.pi), (200, 3))
    usual, worst = np.percentile([errors(*place) for place in places], [50, 100], axis=0)
    assert usual.max() < 0.015
    assert worst.max() < 0.05


def test_merged_cells_hold_what_direct_counting_gives():
    (direct,) = cell_pyramid(LAB, TEXTONS, side=4, count=1)
    assert CELLS.side == 4
    np.testing.assert_allclose(CELLS.counts, direct.counts, atol=1e-3)


@pytest.mark.parametrize("cue", range(4))
def test_each_cue_sees_its_own_step_and_only_across_it(cue):
    planes = np.full((4, 64, 64), 128)
    planes[cue, :, 32:] = 210
    lab = np.ascontiguousarray(planes[:3].transpose(1, 2, 0), np.float32)
    (cells,) = cell_pyramid(lab, (planes[3] % 32).astype(np.uint8), side=4, count=1)
    across, along = (half_disc_contrast(cells, point(31.5, 30, a), 9) for a in (0, np.pi / 2))
    np.testing.assert_allclose(across[:, 0], np.eye(4)[cue], atol=0.01)
    np.testing.assert_allclose(along, 0, atol=0.01)


def test_a_region_outside_the_image_has_no_contrast():
    assert not contrast(CELLS, point(0, 40, 0), (-30, -10, 10), 9).any()
