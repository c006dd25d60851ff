from dataclasses import replace

import cv2
import numpy as np
import pytest

from shapewise_core.errors import InvalidInputError
from shapewise_core.learning.bags import noisy_or
from shapewise_core.learning.model_file import ModelFile
from shapewise_core.vision.filters import lab
from shapewise_core.vision.histograms import CUES, cell_pyramid
from shapewise_core.vision.textons import texton_map
from shapewise_symmetry.detection import load
from shapewise_symmetry.mil.classifier import fit
from shapewise_symmetry.mil.contrasts import ANGLES, FEATURES, RADII, frames
from shapewise_symmetry.mil.detector import MilDetector

SHIPPED = ModelFile.shipped("shapewise_symmetry", "mil")
DETECTOR = MilDetector.from_model(SHIPPED)
BLOTCHES = cv2.resize(np.random.default_rng(0).integers(0, 256, (8, 10, 3), np.uint8), (200, 160))


def slow_contrasts(pixels, centre, angle, radius, half_length):
    """The five contrasts of each cue, from every pixel of each rectangle."""
    planes = lab(pixels)
    counts = cell_pyramid(planes, texton_map(planes[..., 0], DETECTOR.textons), side=1, count=1)
    y, x = np.indices(pixels.shape[:2])
    turned = (x - centre[0] + 1j * (y - centre[1])) * np.exp(-1j * angle)

    def rectangle(start, stop):
        inside = (abs(turned.real) < half_length) & (start <= turned.imag / radius)
        return counts[0].counts[inside & (turned.imag / radius < stop)].mean(axis=0)

    def contrast(first, second):
        terms = (first - second) ** 2 / (first + second) / 2
        return np.add.reduceat(terms, [0, 16, 32, 48])

    left, middle, right = rectangle(-3, -1), rectangle(-1, 1), rectangle(1, 3)
    sides = np.sort([contrast(left, middle), contrast(middle, right)], axis=0)
    halves = contrast(rectangle(-1, 0), rectangle(0, 1))
    whole = contrast(middle, counts[0].counts.mean(axis=(0, 1)))
    return np.sqrt([*sides, contrast(left, right), halves, whole])


def test_there_are_13_scales_at_8_orientations():
    turned = frames(BLOTCHES, DETECTOR.textons)
    assert len({(radius, one.angle) for one in turned for radius in RADII[one.scales]}) == 13 * 8


@pytest.mark.parametrize(("level", "radius", "half_length"), [(0, 8, 18), (1, 20, 48), (2, 32, 72)])
@pytest.mark.parametrize(("turn", "tolerance"), [(0, 0.002), (4, 0.002), (1, 0.09), (6, 0.09)])
def test_contrasts_are_those_of_the_rectangles(level, radius, half_length, turn, tolerance):
    """Upright rectangles are whole cells. Turned ones have edges that are a cell wide."""
    frame = frames(BLOTCHES, DETECTOR.textons)[level * len(ANGLES) + turn]
    row, column = frame.shape[0] // 2 + 1, frame.shape[1] // 2 - 1
    found = frame.contrasts()[list(RADII[frame.scales]).index(radius), :, row, column]
    centre = frame.placement() @ (column, row, 1)
    expected = slow_contrasts(BLOTCHES, centre, frame.angle, radius, half_length)
    np.testing.assert_allclose(found.reshape(-1, CUES), expected, atol=tolerance)


@pytest.mark.parametrize("count", [3, 16, 50])
def test_the_scores_are_those_of_plain_matrix_products(count):
    features = np.random.default_rng(0).random((3, FEATURES, count), np.float32)
    inputs, unit_biases, outputs, biases = DETECTOR.first
    expected = outputs @ np.maximum(inputs @ features + unit_biases[4:7, :, None], 0)
    found = DETECTOR.first.scores(features, slice(4, 7))
    np.testing.assert_allclose(found, expected + biases[4:7, None], rtol=1e-4, atol=1e-4)


def test_training_finds_the_one_instance_that_makes_a_bag_positive():
    random = np.random.default_rng(0)
    features, labels = random.uniform(0, 0.5, (300, 13, 2, 4)), np.arange(300) < 100
    witnesses = random.integers(26, size=100)
    features.reshape(300, 26, 4)[np.arange(100), witnesses, 1] = 0.9
    classifier = fit(features.astype(np.float16), labels, random)
    by_scale = np.ascontiguousarray(features.transpose(1, 3, 0, 2), np.float32).reshape(13, 4, -1)
    scores = classifier.scores(by_scale, slice(None)).reshape(13, 300, 2).transpose(1, 0, 2)
    assert np.array_equal(scores.reshape(300, 26)[:100].argmax(axis=1), witnesses)
    assert np.array_equal(noisy_or(scores.ravel(), np.full(300, 26))[0] > 0, labels)


def test_a_model_whose_arrays_do_not_fit_is_refused():
    with pytest.raises(InvalidInputError, match="has shape"):
        load(replace(SHIPPED, arrays={**SHIPPED.arrays, "first.outputs": np.zeros(3)}))
    with pytest.raises(InvalidInputError, match="features are 2"):
        load(replace(SHIPPED, config={"features": 2}))
