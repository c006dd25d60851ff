import io
import json
from dataclasses import replace

import numpy as np
import pytest
from scipy.io import loadmat, savemat

from shapewise_core.errors import InvalidInputError
from shapewise_core.learning.model_file import Card
from shapewise_core.media.images import read_image
from shapewise_detection import detection
from shapewise_detection.dpm import model, pyramid, regression
from shapewise_detection.dpm.search import Options, Scene
from support.part_models import random_mixture

FROM_ONE = [1, 1, 0, 0]


@pytest.fixture(scope="module")
def models(datasets):
    return datasets / "dpm_models"


def imported(content):
    return detection.load(detection.read_model(content))


def mat(**variables):
    savemat(content := io.BytesIO(), variables, do_compression=True)
    return content.getvalue()


@pytest.mark.parametrize("case", range(6))
def test_pyramid_and_detections_agree_with_the_release(datasets, models, case):
    expected = json.loads((models / "reference" / "detections.json").read_text())[case]
    detector = imported((models / "voc-release5" / expected["model"]).read_bytes())
    pixels = read_image((datasets / expected["image"]).read_bytes()).pixels
    scene = Scene(pixels, detector.classes, Options(method="exhaustive", threshold=-1))

    ticks = sorted(scene.grids)
    assert [8 / pyramid.cell_size(tick) for tick in ticks] == pytest.approx(expected["scales"])
    padding = 2 * np.array([expected["pady"], expected["padx"]]) - 10
    assert [(scene.grids[t].shape[:2] + padding).tolist() for t in ticks] == expected[
        "level_shapes"
    ]

    # Resized levels differ by rounding, which a gradient between two directions amplifies.
    ((found, cells),) = scene.hypotheses()
    assert len(cells) == pytest.approx(expected["count_above_threshold"], abs=1)
    top = np.array(expected["top_raw"])
    assert np.sort(found.scores)[:-21:-1] == pytest.approx(top[:, -1], abs=0.006)
    filters = regression.filter_boxes(found, cells, detector.classes[0].star)[found.scores.argmax()]
    boxes = np.reshape(expected["top_raw_filter_boxes"][0][:36], (9, 4))
    np.testing.assert_allclose((filters + FROM_ONE)[1:], boxes[1:], atol=0.01)

    for method in ("exhaustive", "auto"):
        for regress, key in ((False, "after_clip_nms"), (True, "after_bboxpred_nms")):
            options = Options(method=method, threshold=-1, regress=regress)
            rows = np.array(expected[key], ndmin=2)
            kept = detection.detect(pixels, [detector], options)
            assert [each.score for each in kept] == pytest.approx(rows[:, -1], abs=0.015)
            np.testing.assert_allclose(np.add([e.box for e in kept], FROM_ONE), rows[:, :4], atol=1)


@pytest.mark.parametrize("name", ["car", "inriaperson"])
def test_opencv_xml_holds_the_same_model_as_the_mat_file(models, name):
    (xml,) = imported((models / "opencv" / f"{name}.xml").read_bytes()).classes
    (original,) = imported((models / "voc-release5" / f"{name}_final.mat").read_bytes()).classes
    assert (xml.mixture.threshold, xml.mixture.levels, original.mixture.label) == (-0.5, 5, name)
    for each, other in zip(xml.mixture.components, original.mixture.components, strict=True):
        for field in ("root", "parts", "anchors", "springs", "biases"):
            np.testing.assert_allclose(getattr(each, field), getattr(other, field), atol=1e-5)


def test_damaged_and_unsupported_released_files_are_named(models):
    original = (models / "voc-release5" / "inriaperson_final.mat").read_bytes()
    xml = (models / "opencv" / "inriaperson.xml").read_bytes()
    grammar = loadmat(io.BytesIO(original))["model"]
    grammar["type"][0, 0] = np.array(["G"])
    for content, cause in [
        (original[: len(original) // 2], "truncated or damaged"),
        (mat(model=grammar), "grammar"),
        (xml[: len(xml) // 2], "truncated or damaged"),
        (xml.replace(b"<SBin>8", b"<SBin>4"), "cells of 4 pixels"),
        (xml.replace(b"<rows>15", b"<rows>14", 1), "damaged"),
        (xml.replace(b"0.068140", b"nan", 1), "not finite"),
        (xml.replace(b"0.000000 24.000000", b"0 2400"), "anchored outside"),
        (xml.replace(b"<Interval>5", b"<Interval>0"), "levels"),
        (xml.replace(b"Bias>", b"Other>"), "has no Bias"),
    ]:
        with pytest.raises(InvalidInputError, match=cause):
            imported(content)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not a Shapewise model"),
        (b"\x89PNG\r\n", "not a Shapewise model"),
        (b"MATLAB 7.3 MAT-file", "-v7"),
        (mat(weights=np.ones(3)), "no variable named model"),
        (mat(model={"rootfilters": 1}), "predates"),
        (mat(model={"rules": 1, "blocks": 1, "type": "M"}), "incomplete"),
        (mat(model=np.zeros(257 << 20, np.uint8)), "SHAPEWISE_MAX_FILE_BYTES"),
        (b"<opencv_storage><cascade/></opencv_storage>", "not an OpenCV DPM"),
        (b'<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', "entities"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_files_are_refused_with_the_reason(content, cause):
    with pytest.raises(InvalidInputError, match=cause):
        imported(content)


def test_a_model_file_keeps_every_class_whole():
    mixtures = [random_mixture(seed, f"class {seed}") for seed in range(12)]
    loaded = imported(model.to_file(mixtures, Card()).to_bytes())
    for matcher, mixture in zip(loaded.classes, mixtures, strict=True):
        assert vars(matcher.mixture) | {"components": ()} == vars(mixture) | {"components": ()}
        for each, other in zip(matcher.mixture.components, mixture.components, strict=True):
            np.testing.assert_equal(vars(each), vars(other))


@pytest.mark.parametrize(
    ("name", "array"),
    [
        ("root", np.zeros((4, 4, 31))),
        ("root", np.zeros((0, 4, 32))),
        ("root", np.full((4, 4, 32), 1e30)),
        ("parts", np.zeros((1, 5, 5, 32))),
        ("anchors", np.zeros((9, 2), int)),
        ("regression", np.zeros((1, 4))),
    ],
)
def test_arrays_that_would_mislead_a_kernel_are_refused(name, array):
    file = model.to_file([random_mixture(0)], Card())
    with pytest.raises(InvalidInputError, match=name):
        detection.load(replace(file, arrays={**file.arrays, f"0.0.{name}": array}))
