import numpy as np
import pytest

from shapewise_core.errors import InvalidInputError
from shapewise_core.learning.curve_evaluation import evaluate_detector
from shapewise_core.learning.model_file import ModelFile
from shapewise_core.vision.medial_axes import medial_axis
from shapewise_symmetry.detection import detect, finder, load
from shapewise_symmetry.training import train
from support.ribbons import bar, masked_bars
from support.shapes import zipped

FILES = masked_bars(range(7))


def f_on_new_bars(model):
    detector = load(ModelFile.from_bytes(model.to_bytes()))
    unseen = zipped(masked_bars(range(100, 104)))
    return evaluate_detector(unseen, finder(detector), axes=True, tolerance=0.02).scores.ods


@pytest.mark.parametrize("spectral", [False, True])
def test_mil_learns_from_masks_which_ribbons_matter(spectral):
    model = train(zipped(FILES), method="mil", spectral=spectral)
    assert ("second.inputs" in model.arrays) == spectral
    assert f_on_new_bars(model) > 0.8


def test_the_network_tuned_to_bare_axes_keeps_its_sense_of_radius():
    pytest.importorskip("torch")
    axes = {n: medial_axis(file > 0) * np.uint8(255) for n, file in FILES.items() if "masks" in n}
    model, shipped = (
        train(zipped(FILES | axes), method="net", steps=40),
        ModelFile.shipped("shapewise_symmetry"),
    )
    assert f_on_new_bars(model) > max(0.85, f_on_new_bars(shipped) + 0.1)
    assert model.card.terms == shipped.card.terms
    found = detect(bar(9, shape=(96, 112), ink=140, paper=100)[0], load(model))
    assert found.scale[48, 56] == pytest.approx(9, rel=0.25)


@pytest.mark.parametrize(
    ("files", "options", "complaint"),
    [
        (FILES, {"method": "boost"}, "must be one of auto, mil, net"),
        (FILES, {"method": "mil", "steps": 10}, "steps is an option of method net"),
        (
            {name: file * ("masks" in name) for name, file in masked_bars([1, 2]).items()},
            {"method": "mil"},
            "nothing to learn",
        ),
    ],
)
def test_refuses_what_it_cannot_train_on(files, options, complaint):
    with pytest.raises(InvalidInputError, match=complaint):
        train(zipped(files), **options)
