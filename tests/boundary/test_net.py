from dataclasses import replace

import numpy as np
import pytest
import skimage.data
from skimage.registration import phase_cross_correlation

from benchmarks import bsds500
from shapewise_boundary import net
from shapewise_boundary.detection import detect, finder, load
from shapewise_core.errors import InvalidInputError
from shapewise_core.learning import methods
from shapewise_core.learning.curve_evaluation import score
from shapewise_core.learning.model_file import ModelFile
from shapewise_core.learning.network.architecture import Architecture, Network
from shapewise_core.learning.network.ridges import distances, target
from support.shapes import disc_among_scratches

SHIPPED = ModelFile.shipped("shapewise_boundary")
DETECTOR = load(SHIPPED)


def test_the_shipped_model_finds_what_people_drew(datasets):
    scores = score(finder(DETECTOR), bsds500.examples("val", 10), thresholds=19)
    assert scores.ods > 0.78
    assert scores.best.threshold == pytest.approx(0.5, abs=0.15)


@pytest.mark.parametrize("shape", [(1, 1), (1, 50), (50, 1), (2, 3), (33, 65)])
def test_any_size_works(shape):
    pixels = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    strength = DETECTOR.strength(pixels)
    assert (strength.shape, strength.dtype) == (shape, np.float32)
    assert 0 <= strength.min() <= strength.max() <= 1


@pytest.mark.parametrize("tone", [0, 128, 255])
@pytest.mark.parametrize("thin", [True, False])
def test_a_blank_image_has_no_boundaries(tone, thin):
    assert not detect(np.full((321, 481, 3), tone, np.uint8), DETECTOR, thin=thin).strength.any()


def test_the_target_weighs_how_many_people_drew_a_line():
    curves = np.zeros((4, 9, 40), bool)
    curves[:3, :, 10] = curves[0, :, 30] = True
    assert target(distances(curves))[4, [10, 20, 30]].tolist() == [223, 0, 159]
    assert not target(distances(curves[3:])).any()


def test_a_network_for_another_task_is_refused():
    other = Network.untrained(Architecture(inputs=4))
    with pytest.raises(InvalidInputError, match="it needs 3 and 1"):
        load(replace(SHIPPED, arrays=other.arrays(), config=other.config()))


def test_tuning_learns_what_the_user_calls_a_boundary():
    pytest.importorskip("torch")
    examples = [disc_among_scratches(seed) for seed in range(16)]
    model = net.train(examples[:12], steps=80)
    before, after = (
        score(finder(load(each)), examples[12:], tolerance=0.02) for each in (SHIPPED, model)
    )
    assert after.ods > max(0.9, before.ods + 0.03)
    assert model.card.terms == SHIPPED.card.terms


def test_training_from_scratch_gives_a_model_that_loads():
    pytest.importorskip("torch")
    model = net.train([disc_among_scratches(0)], steps=2, from_scratch=True)
    assert Network.from_model(model).architecture == net.ARCHITECTURE
    assert not model.card.terms


def test_training_without_pytorch_names_the_extra(monkeypatch):
    monkeypatch.setattr(methods.util, "find_spec", lambda name: None)
    with pytest.raises(InvalidInputError, match="extra named torch"):
        net.train([disc_among_scratches(0)])


def test_lines_lie_in_the_same_place_when_the_photo_is_upside_down():
    photo = skimage.data.coffee()
    maps = DETECTOR.strength(photo), DETECTOR.strength(photo[::-1].copy())[::-1]
    shift, _, _ = phase_cross_correlation(*maps, upsample_factor=20, normalization=None)
    assert shift == pytest.approx([0, 0], abs=0.4)  # Each is half of that from the true place.
