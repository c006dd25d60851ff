import io

import numpy as np
import pytest
from PIL import Image

from shapewise_core.errors import InvalidInputError
from shapewise_core.vision.curve_benchmark import count_matches, summarise


def lines(strengths):
    """Full-width rows of a 300x400 map, whose matching distance is 3.75 pixels."""
    strength = np.zeros((300, 400), np.float32)
    for row, value in strengths.items():
        strength[row] = value
    return strength


TRUTH = lines({50: 1})[None] > 0


@pytest.mark.parametrize(
    ("shift", "tolerance", "f"), [(3, 0.0075, 1), (4, 0.0075, 0), (4, 0.01, 1)]
)
def test_matches_within_a_fraction_of_the_diagonal(shift, tolerance, f):
    counts = count_matches(lines({50 + shift: 0.5}), TRUTH, tolerance=tolerance)
    assert summarise({"a": counts}).ods == f


def test_a_doubled_line_is_half_wrong():
    counts = count_matches(lines({48: 1, 52: 1}), TRUTH, thresholds=1)
    assert counts.tolist() == [[400, 400, 400, 800]]


def test_a_thick_line_is_thinned_first():
    counts = count_matches(lines({49: 1, 50: 1, 51: 1}), TRUTH, thresholds=1)
    assert counts.tolist() == [[398, 400, 398, 398]]


def test_a_value_equal_to_a_threshold_reaches_it():
    for level in (51, 102, 153, 204):
        counts = count_matches(lines({50: np.float32(level) / 255}), TRUTH)
        assert np.count_nonzero(counts[:, 3]) == level * 100 // 255


def test_ois_lets_each_image_choose_its_threshold():
    bright, dim = lines({50: 0.9, 200: 0.7}), lines({50: 0.4, 200: 0.2})
    scores = summarise({"bright": count_matches(bright, TRUTH), "dim": count_matches(dim, TRUTH)})
    assert scores.ois == 1
    assert scores.best == pytest.approx((0.21, 1, 2 / 3, 0.8))
    assert scores.images["bright"].threshold == pytest.approx(0.71)
    assert Image.open(io.BytesIO(scores.plot("costs $5 or $_"))).size == (600, 600)


def test_nothing_detected_and_nothing_true_score_zero():
    scores = summarise({"a": count_matches(lines({}), TRUTH & False)})
    assert (scores.ods, scores.ois, scores.ap) == (0, 0, 0)


@pytest.mark.parametrize(
    ("strength", "options", "complaint"),
    [
        (lines({}).T, {}, "the map is 300x400 but its truth is 400x300"),
        (lines({}), {"thresholds": 0}, "thresholds is 0"),
        (lines({}), {"tolerance": 2.0}, "fraction of the diagonal"),
    ],
)
def test_refuses_what_it_cannot_score(strength, options, complaint):
    with pytest.raises(InvalidInputError, match=complaint):
        count_matches(strength, TRUTH, **options)
