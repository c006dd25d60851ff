from dataclasses import replace
from importlib import resources

import numpy as np
import pytest

from benchmarks import bsds500
from shapewise_boundary.boost import detector as boost
from shapewise_boundary.boost.detector import BoostDetector
from shapewise_boundary.boost.supervision import position_bags, random_view, soft_labels
from shapewise_boundary.detection import detect, finder, load
from shapewise_core.errors import InvalidInputError
from shapewise_core.learning.curve_evaluation import score
from shapewise_core.learning.model_file import ModelFile
from shapewise_core.media.curve_datasets import CurveExample
from shapewise_core.settings import settings
from shapewise_core.vision.sampling import Points
from support.shapes import disc_among_scratches

SHIPPED = ModelFile.from_bytes(
    (resources.files("shapewise_boundary") / "models" / "boost.model").read_bytes()
)
DETECTOR = load(SHIPPED)


def test_the_shipped_model_still_fits_the_features(datasets):
    """Fails when a feature changes and the model has not been trained again."""
    scores = score(finder(DETECTOR), bsds500.examples("val", 10), thresholds=19)
    assert scores.ods > 0.72
    assert scores.best.threshold == pytest.approx(0.5, abs=0.15)


def test_finds_a_change_of_texture_at_equal_brightness():
    pixels = np.full((160, 200, 3), 128, np.uint8)
    pixels[:, 100:] = np.random.default_rng(0).integers(58, 199, (160, 100, 1))
    strength = detect(pixels, DETECTOR).strength[20:-20]
    assert np.median(strength[:, 96:104].max(axis=1)) > 0.5
    assert np.mean(strength[:, 110:] > 0.5) < 0.002


@pytest.mark.parametrize("shape", [(1, 1), (1, 50), (50, 1), (2, 3), (33, 65)])
def test_any_size_works(shape):
    pixels = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    strength = DETECTOR.strength(pixels)
    assert strength.shape == shape
    assert 0 <= strength.min() <= strength.max() <= 1
    assert not DETECTOR.strength(0 * pixels).any()


def test_tiles_leave_no_seams(monkeypatch):
    pixels = np.hstack([disc_among_scratches(seed, 150).pixels for seed in range(5)])
    whole = DETECTOR.strength(pixels)
    monkeypatch.setattr(boost, "_TILE", 256)
    assert whole.max() > 0.5
    assert np.mean(np.abs(DETECTOR.strength(pixels) - whole) > 0.03) < 1e-4


def test_threads_do_not_change_the_answer(monkeypatch):
    pixels, answers = disc_among_scratches(0, 300).pixels, []
    for threads in (1, 3):
        monkeypatch.setattr(settings(), "threads", threads)
        answers.append(DETECTOR.strength(pixels))
    np.testing.assert_array_equal(*answers)


@pytest.mark.parametrize("name", SHIPPED.arrays)
def test_refuses_a_model_with_an_array_cut_short(name):
    with pytest.raises(InvalidInputError, match="the model's"):
        BoostDetector.from_model(
            replace(SHIPPED, arrays={**SHIPPED.arrays, name: SHIPPED.arrays[name][..., :-1]})
        )


@pytest.mark.parametrize("shift", [-100, 100])
def test_refuses_trees_that_would_read_outside_the_features(shift):
    arrays = {**SHIPPED.arrays, "trees.features": SHIPPED.arrays["trees.features"] + shift}
    with pytest.raises(InvalidInputError, match="feature that does not exist"):
        BoostDetector.from_model(replace(SHIPPED, arrays=arrays))


def test_refuses_features_of_another_version():
    with pytest.raises(InvalidInputError, match="features of version 2"):
        BoostDetector.from_model(replace(SHIPPED, config={"features": 2}))


def along_row(row, columns):
    return Points(*np.float32(np.broadcast_arrays(columns, row, 1, 0)))


def test_seeds_on_both_sides_of_a_drawn_line_share_a_bag():
    curves = np.zeros((1, 20, 40), bool)
    curves[0, :, 10] = True
    seeds = along_row(5, [30, 8, 14, 11, 20])
    members, bags = position_bags(curves, seeds, 1, np.random.default_rng(0))
    assert members.tolist() == [1, 3, 0, 4]
    assert (bags.sizes.tolist(), bags.labels.tolist()) == ([2, 1, 1], [True, False, False])


def test_labels_grow_with_agreement_and_fade_with_distance():
    curves = np.zeros((3, 20, 60), bool)
    curves[:2, :, 10] = curves[0, :, 40] = True
    labels = soft_labels(curves, along_row(5, [10, 11, 13, 14, 40]))
    both, one = 0.3 + 0.7 * 2 / 3, 0.3 + 0.7 / 3
    np.testing.assert_allclose(labels, [both, both, 0.4 * both, 0, one], atol=1e-5)


@pytest.mark.parametrize("seed", range(6))
def test_a_view_keeps_curves_on_their_pixels(seed):
    curves = np.zeros((1, 700, 900), bool)
    curves[0, ::37] = curves[0, :, 5::53] = True
    example = CurveExample("grid", curves[0, ..., None].repeat(3, 2) * np.uint8(255), curves)
    view = random_view(example, np.random.default_rng(seed))
    assert max(view.pixels.shape) <= 512
    assert view.pixels[view.curves[0]].mean() > 150
