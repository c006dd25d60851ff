from dataclasses import replace

import cv2
import numpy as np
import pytest

from benchmarks import symmax300
from shapewise_core.errors import InvalidInputError
from shapewise_core.learning.curve_evaluation import score
from shapewise_core.learning.model_file import ModelFile
from shapewise_core.learning.network.architecture import Architecture, Network
from shapewise_symmetry.detection import TOLERANCE, detect, finder, load
from support.ribbons import bar

MODELS = {name: ModelFile.shipped("shapewise_symmetry", name) for name in ("default", "mil")}


@pytest.fixture(scope="module", params=MODELS)
def detector(request):
    return load(MODELS[request.param])


def length(axis):
    return np.hypot(*np.diff(axis.points, axis=0).T).sum()


@pytest.mark.parametrize(
    ("radius", "angle", "ink", "paper"),
    [(3, 0.0, 0, 255), (6, 1.0, 255, 0), (12, np.pi / 2, (200, 40, 40), 110), (22, 2.6, 30, 200)],
)
def test_a_bar_gives_its_middle_line_its_radius_and_its_direction(
    detector, radius, angle, ink, paper
):
    pixels, _ = bar(radius, angle, ink=ink, paper=paper)
    found = detect(pixels, detector)
    axis = found.axes()[0]
    places = (axis.points - (160, 120)) @ (1, 1j) * np.exp(-1j * angle)
    inner = np.abs(places.real) < 70
    assert length(axis) > 140
    assert np.abs(places.imag[inner]).max() < 1 + radius / 8
    assert axis.radii[inner] == pytest.approx(radius, abs=0.6 + radius / 20)
    x, y = np.rint(axis.points[inner]).astype(int).T
    assert np.median(found.scale[y, x]) == pytest.approx(radius, rel=0.3, abs=1.5)
    assert np.median(np.abs(np.sin(found.orientation[y, x] - angle))) < 0.1


def test_the_default_finds_a_ring_whole_and_nothing_else():
    pixels = cv2.circle(np.full((240, 320, 3), 240, np.uint8), (150, 125), 80, (20, 60, 160), 16)
    (axis,) = detect(pixels, load(MODELS["default"])).axes()
    assert np.array_equal(axis.points[0], axis.points[-1])
    assert np.hypot(*(axis.points - (150, 125)).T) == pytest.approx(80, abs=1.5)


def test_answers_are_in_the_pixels_of_the_full_size(detector):
    pixels, _ = bar(8, 0)
    small, large = detect(pixels, detector), detect(pixels, detector, size=(1280, 960))
    assert large.strength.shape == large.scale.shape == large.orientation.shape == (960, 1280)
    np.testing.assert_allclose(large.axes()[0].points, 4 * small.axes()[0].points + 1.5)
    np.testing.assert_allclose(large.axes()[0].radii, 4 * small.axes()[0].radii)
    assert large.scale[481, 640] == pytest.approx(4 * small.scale[120, 160], rel=0.05)
    assert 2 ** (large.scale_bytes()[481, 640] / 20) == pytest.approx(
        large.scale[481, 640], rel=0.02
    )


@pytest.mark.parametrize("shape", [(1, 1), (1, 50), (50, 1), (2, 3), (33, 65), (200, 260)])
@pytest.mark.parametrize("tone", [0, 255])
def test_a_blank_picture_of_any_size_has_no_axes(detector, shape, tone):
    found = detect(np.full((*shape, 3), tone, np.uint8), detector, thin=False)
    assert (found.strength.shape, found.strength.dtype) == (shape, np.float32)
    assert 0 <= found.strength.min() <= found.strength.max() < 0.25
    assert np.isfinite(found.scale).all()
    assert found.axes() == []


@pytest.mark.parametrize(("name", "least"), [("default", 0.48), ("mil", 0.40)])
def test_the_shipped_models_find_what_people_chose(datasets, name, least):
    examples = symmax300.for_testing("per_segmentation", 8)
    best = score(finder(load(MODELS[name])), examples, thresholds=19, tolerance=TOLERANCE).best
    assert best.f > least
    assert best.threshold == pytest.approx(0.5, abs=0.2)


def test_a_model_for_something_else_is_refused():
    other = Network.untrained(Architecture())
    with pytest.raises(InvalidInputError, match="it needs 3 and 3"):
        load(replace(MODELS["default"], arrays=other.arrays(), config=other.config()))
    with pytest.raises(InvalidInputError, match="one of net, mil"):
        load(replace(MODELS["default"], method="boost"))
