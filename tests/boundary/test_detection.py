from dataclasses import replace
from importlib import resources

import cv2
import numpy as np
import pytest
from scipy import ndimage

from shapewise_boundary.detection import detect, load
from shapewise_core.errors import InvalidInputError
from shapewise_core.learning.model_file import ModelFile

SHIPPED = ModelFile.from_bytes(
    (resources.files("shapewise_boundary") / "models" / "default.model").read_bytes()
)
DISC = cv2.circle(
    np.full((160, 200, 3), 200, np.uint8), (90, 80), 50, (150, 40, 30), -1, cv2.LINE_AA
)


@pytest.mark.parametrize("scale", [1, 7])
def test_a_disc_gives_a_thin_closed_circle_with_its_tangents(scale):
    found = detect(DISC, load(SHIPPED), size=(200 * scale, 160 * scale))
    assert found.strength.shape == found.orientation.shape == (160 * scale, 200 * scale)
    line = found.strength > 0.5
    down, across = (np.array(line.nonzero()) + 0.5) / scale - 0.5 - [[80], [90]]
    assert np.abs(np.hypot(down, across) - 50.5).max() < 2
    assert ndimage.label(~line)[1] == 2
    assert line.sum() < 2.1 * np.pi * 50 * scale
    assert np.abs(np.cos(found.orientation[line] - np.arctan2(down, across))).mean() < 0.1


def test_the_thick_map_has_the_size_asked_for():
    thick = detect(DISC, load(SHIPPED), thin=False, size=(400, 320)).strength
    assert thick.shape == (320, 400)
    assert (thick[160, 78:82] > 0.5).all()


def test_the_models_threshold_becomes_one_half():
    raw, scaled = (
        load(replace(SHIPPED, config={**SHIPPED.config, "threshold": threshold})).strength(DISC)
        for threshold in (0.5, 0.2)
    )
    np.testing.assert_array_equal(scaled > 0.5, raw > 0.2)
    assert 0 <= scaled.min() <= scaled.max() <= 1


@pytest.mark.parametrize("threshold", [0.0, 1.0, "0.5", None, float("nan")])
def test_a_bad_threshold_is_refused(threshold):
    with pytest.raises(InvalidInputError, match="threshold"):
        load(replace(SHIPPED, config={**SHIPPED.config, "threshold": threshold}))


def test_an_unknown_method_is_refused():
    with pytest.raises(InvalidInputError, match="net, boost"):
        load(replace(SHIPPED, method="forest"))


@pytest.mark.parametrize("pixels", [DISC[..., 0], DISC / 255, DISC[:0]])
def test_other_arrays_than_rgb_bytes_are_refused(pixels):
    with pytest.raises(InvalidInputError, match="uint8 of shape"):
        detect(pixels, load(SHIPPED))
