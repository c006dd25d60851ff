import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.io import loadmat

from shapewise_core.media.images import read_image
from shapewise_detection.dpm import correlation, hog, pyramid, quantisation
from support.part_models import filter_score, texture

seeds = st.integers(0, 1000)


def slow_hog(pixels, side):
    """PAMI 2010, section 6, a pixel and a cell at a time."""
    image, (height, width, _) = pixels.astype(float), pixels.shape
    rows, columns = int(height / side + 0.5), int(width / side + 0.5)
    angles = np.radians(np.arange(9) * 20)
    units = np.round([np.cos(angles), np.sin(angles)], 4).T
    votes = np.zeros((rows, columns, 18))
    for y in range(1, rows * side - 1):
        for x in range(1, columns * side - 1):
            v, u = min(y, height - 2), min(x, width - 2)
            gradients = np.array(
                [image[v, u + 1] - image[v, u - 1], image[v + 1, u] - image[v - 1, u]]
            )
            gradient = gradients[:, (gradients**2).sum(axis=0).argmax()]
            products = units @ gradient
            direction = abs(products).argmax() + 9 * (products[abs(products).argmax()] < 0)
            down = (1 - abs((y + 0.5) / side - 0.5 - np.arange(rows))).clip(0)
            across = (1 - abs((x + 0.5) / side - 0.5 - np.arange(columns))).clip(0)
            votes[..., direction] += np.outer(down, across) * np.hypot(*gradient)
    votes = np.dstack([votes, votes[..., :9] + votes[..., 9:]])
    energy, cells = (votes[..., 18:] ** 2).sum(axis=2), np.zeros((rows - 2, columns - 2, 32))
    for y, x in np.ndindex(rows - 2, columns - 2):
        for block, (v, u) in enumerate([(y + 1, x + 1), (y, x + 1), (y + 1, x), (y, x)]):
            part = votes[y + 1, x + 1] / np.sqrt(energy[v : v + 2, u : u + 2].sum() + 1e-4)
            cells[y, x, :27] += part.clip(0, 0.2) / 2
            cells[y, x, 27 + block] = 0.2357 * part[:18].clip(0, 0.2).sum()
    return cells


@settings(max_examples=10)
@given(seeds, st.integers(24, 45), st.integers(24, 45), st.sampled_from([2, 4, 8]))
def test_hog_equals_the_slow_one(seed, width, height, side):
    pixels = texture(seed, width, height)
    (cells,) = hog.features(pyramid.planes_of(pixels), side)
    np.testing.assert_allclose(hog.inside(cells), slow_hog(pixels, side), atol=1e-5)
    assert cells[..., hog.OUTSIDE].sum() == cells[..., 0].size - hog.inside(cells)[..., 0].size


def test_features_and_resizing_agree_with_the_release(datasets):
    folder = datasets / "dpm_models" / "reference"
    expected = loadmat(folder / "crop_features.mat")
    planes = pyramid.planes_of(read_image((folder / "crop.png").read_bytes()).pixels)
    for side, cells in zip((8, 4), hog.features(planes, 8, 4), strict=True):
        np.testing.assert_allclose(hog.inside(cells), expected[f"hog{side}"], atol=1e-6)
    resized = pyramid.shrink(planes, 2**-0.5).transpose(1, 2, 0)
    np.testing.assert_allclose(resized, expected["resized"], atol=1e-3)


def test_mirroring_the_image_mirrors_the_cells():
    planes = np.random.default_rng(0).uniform(0, 255, (3, 48, 64)).astype(np.float32)
    (cells,), (flipped,) = hog.features(planes, 8), hog.features(planes[..., ::-1].copy(), 8)
    np.testing.assert_allclose(hog.mirrored(cells), flipped, atol=1e-5)


@given(seeds, st.integers(1, 30), st.integers(1, 30), st.floats(0.5, 1))
def test_shrinking_averages_areas(seed, width, height, scale):
    planes = pyramid.planes_of(texture(seed, width, height))
    _, rows, columns = (shrunk := pyramid.shrink(planes, scale)).shape
    expected = planes.astype(float).repeat(rows, 1).reshape(3, rows, height, width).mean(axis=2)
    expected = expected.repeat(columns, 2).reshape(3, rows, columns, width).mean(axis=3)
    np.testing.assert_allclose(shrunk, expected, atol=1e-3)


def test_a_flat_image_has_no_features_at_any_level():
    grids = pyramid.build(np.full((90, 130, 3), 251, np.uint8), pyramid.root_ticks((130, 90), 7))
    assert not any(hog.inside(cells).any() for cells in grids.values())


@settings(max_examples=15)
@given(seeds, st.integers(1, 150), st.integers(1, 40), st.integers(1, 20))
def test_correlation_equals_the_plain_sum(seed, width, height, count):
    (cells,) = hog.features(pyramid.planes_of(texture(seed, width, height)), 4)
    filters = np.random.default_rng(seed).normal(0, 0.02, (count, 6, 6, 32)).astype(np.float32)
    scores = correlation.correlate(cells, correlation.transformed(filters))
    windows = np.lib.stride_tricks.sliding_window_view(cells.astype(float), (6, 6), (0, 1))
    expected = np.einsum("yxcij,nijc->yxn", windows, filters)
    np.testing.assert_allclose(scores[..., :count], expected, atol=2e-5)
    assert scores[0, 0, 0] == pytest.approx(filter_score(cells, filters[0], -40, -40), abs=2e-5)


@pytest.fixture(scope="module")
def quantised():
    (cells,) = hog.features(pyramid.planes_of(texture(0, 200, 160)), 4)
    filters = np.random.default_rng(0).normal(0, 0.02, (70, 6, 6, 32)).astype(np.float32)
    coded, table = quantisation.encode(cells), quantisation.tabulate(filters)
    return cells, filters, coded, table, quantisation.look_up(coded.offsets, table.entries)


def test_lookups_are_the_scores_of_the_nearest_words(quantised):
    cells, filters, _, table, sums = quantised
    words = quantisation.codebook()
    nearest = words[((cells[:, :, None] - words) ** 2).sum(axis=3).argmin(axis=2)]
    expected = correlation.correlate(nearest, correlation.transformed(filters))[..., :70]
    steps = ((table.means + table.units * sums)[..., :70] - expected) / table.units[:70]
    assert steps.std() == pytest.approx(3**0.5, rel=0.15)  # 36 roundings


@pytest.mark.parametrize("p_e", [0.5, 0.1])
def test_bounds_fail_less_often_than_p_e_and_are_not_idle(quantised, p_e):
    cells, filters, coded, table, sums = quantised
    exact = correlation.correlate(cells, correlation.transformed(filters))[..., :70]
    failures = (exact > quantisation.upper_bounds(sums, coded.errors, table, 70, p_e)).mean()
    assert 0 < failures < p_e
