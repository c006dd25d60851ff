import cv2
import numpy as np
import pytest

from shapewise_core.errors import InvalidInputError
from shapewise_core.learning.curve_evaluation import evaluate_detector, evaluate_maps
from shapewise_core.media.archives import Archive
from support.shapes import labelled_files, zipped

FILES = labelled_files([1, 2])
PERFECT = {"1.png": FILES["labels/1.png"], "2.png": FILES["labels/2.png"]}


@pytest.mark.parametrize("truth", [".", "groundTruth"])
def test_agrees_with_the_official_benchmark(datasets, truth):
    check = datasets / "bsds500" / "benchmark_check"
    maps = Archive.from_folder(check / "png")
    scores = evaluate_maps(Archive.from_folder(check / truth), maps, thresholds=5).scores
    official = np.loadtxt(check / "expected" / "eval_bdry.txt")
    found = [*scores.best, scores.ois, scores.ap]
    np.testing.assert_allclose(found, official[[0, 1, 2, 3, 6, 7]], atol=0.001)
    per_image = np.loadtxt(check / "expected" / "eval_bdry_img.txt")[:, 1:]
    np.testing.assert_allclose(list(scores.images.values()), per_image, atol=0.002)


def test_dark_lines_on_white_score_the_same_and_are_noted():
    evaluation = evaluate_maps(zipped(FILES), zipped(PERFECT | {"2.png": 255 - PERFECT["2.png"]}))
    assert evaluation.scores.ods == 1
    assert evaluation.notes == ("Dark lines on white, and so inverted: 1 of the maps.",)


def test_thinning_parts_a_thick_ridge_from_its_faint_surroundings():
    blurred = {name: cv2.GaussianBlur(lines, (0, 0), 2) for name, lines in PERFECT.items()}
    raw, thin = (
        evaluate_maps(zipped(FILES), zipped(blurred), thin=thin, tolerance=0.02).scores
        for thin in (False, True)
    )
    assert thin.ods > 0.98
    assert thin.curve != raw.curve


def test_the_test_split_is_the_default_and_picks_its_own_maps():
    dataset = zipped(
        {"labels/train/a.png": PERFECT["1.png"], "labels/test/a.png": PERFECT["2.png"]}
    )
    maps = zipped({"out/train/a.png": PERFECT["1.png"], "out/test/a.png": PERFECT["2.png"]})
    evaluation = evaluate_maps(dataset, maps)
    assert (evaluation.split, evaluation.scores.ods) == ("test", 1)
    assert evaluation.notes == ("Not used: out/train/a.png.",)
    assert list(evaluate_maps(dataset, maps, split="all").scores.images) == ["test/a", "train/a"]
    with pytest.raises(InvalidInputError, match="no split 'val', only test, all, train"):
        evaluate_maps(dataset, maps, split="val")


@pytest.mark.parametrize(
    ("maps", "complaint"),
    [
        ({"1.png": PERFECT["1.png"]}, "labels/2.png: no map has its name"),
        (PERFECT | {"2.bmp": b""}, "2.bmp and 2.png both have its name"),
        (
            {"1.png": b"", "2.png": PERFECT["2.png"][:50]},
            "1.png: the file is empty\n- 2.png: the map is 96x50 but its truth is 96x96",
        ),
        ({name: lines // 255 for name, lines in PERFECT.items()}, "all but black"),
    ],
)
def test_names_the_maps_at_fault(maps, complaint):
    with pytest.raises(InvalidInputError, match=complaint):
        evaluate_maps(zipped(FILES), zipped(maps))


def test_a_detector_is_scored_per_image():
    def knows_the_first(pixels):
        return PERFECT["1.png"] / np.float32(255) * np.array_equal(pixels, FILES["images/1.png"])

    scores = evaluate_detector(zipped(FILES), knows_the_first, tolerance=0.02).scores
    assert scores.images["1"].f > 0.98
    assert scores.images["2"].f == 0
    assert scores.best.recall == pytest.approx(0.5, abs=0.02)
