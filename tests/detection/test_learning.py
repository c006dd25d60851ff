import json

import numpy as np
import pytest
from scipy.optimize import minimize

from shapewise_core.compute import checkpoints, progress
from shapewise_core.errors import CancelledError, InvalidInputError
from shapewise_core.media.images import encode_png
from shapewise_core.vision.boxes import overlaps
from shapewise_detection import detection, evaluation, training
from shapewise_detection.dpm import hog, initialisation, mining, model, svm
from shapewise_detection.dpm.latent_svm import Recipe
from shapewise_detection.dpm.search import Options
from support.part_models import coco_files, random_component, scene, texture

QUICK = Recipe(parts=2)


@pytest.fixture(scope="module")
def trained():
    return training.train(coco_files(range(18)), recipe=Recipe(parts=4))


def test_two_classes_are_learned_without_negative_images(trained):
    detector = detection.load(trained)
    outcome = evaluation.evaluate(coco_files(range(50, 60)), detector, Options())
    assert {label: curve.ap() for label, curve in outcome.curves.items()} == {"flag": 1, "wheel": 1}
    assert min(outcome.strict_aps.values()) > 0.5
    assert trained.card.scores["validation_ap"] > 0.9
    flag, wheel = (each.mixture.components[0].size for each in detector.classes)
    assert flag[0] < flag[1]
    assert wheel[0] == wheel[1]


@pytest.mark.parametrize("cut", [False, True])
def test_the_default_threshold_gives_the_objects_and_nothing_else(trained, cut):
    detector = detection.load(trained)
    for seed in range(70, 74):
        pixels, boxes = scene(seed, ("wheel", "flag"), cut)
        found = detection.detect(pixels, [detector])
        assert sorted(each.label for each in found) == ["flag", "wheel"]
        for each in found:
            assert overlaps(np.array([each.box]), np.array([boxes[each.label]])) > 0.5
            assert len(each.parts) == 4
    assert not detection.detect(scene(80, ())[0], [detector])


def test_a_job_that_is_started_again_goes_on_with_the_next_class_to_the_same_model():
    class Keeper(dict):
        put = dict.__setitem__

    files, keeper, stages = coco_files(range(3)), Keeper(), set()
    with checkpoints.kept_by(keeper):
        with progress.watching(cancelled=lambda: bool(keeper)), pytest.raises(CancelledError):
            training.train(files, recipe=QUICK)
        with progress.watching(lambda stage, _: stages.add(stage.partition(":")[0])):
            resumed = training.train(files, recipe=QUICK)
    assert stages == {"wheel"}
    np.testing.assert_equal(resumed.arrays, training.train(files, recipe=QUICK).arrays)


def test_odd_boxes_and_bad_files_are_survived_and_named():
    files = coco_files(range(5), ("wheel",))
    document = json.loads(files["shapes/boxes.json"])
    for box in (
        [300, 10, 20, 20],
        [5, 5, 0, 9],
        [150, 2, 1, 1],
        [120, 140, 99, 2],
        [200, 9, 40, 90],
    ):
        document["annotations"].append({"image_id": 100, "category_id": 7, "bbox": box})
    document["categories"].append({"id": 1, "name": "rare"})
    document["annotations"].append({"image_id": 101, "category_id": 1, "bbox": [120, 9, 50, 50]})
    files["shapes/boxes.json"] = json.dumps(document).encode()
    files["shapes/4.png"] = files["shapes/4.png"][:400]
    notes = "\n".join(training.train(files, recipe=Recipe(parts=0, components=3)).card.notes)
    for named in ("[300, 10, 320, 30] is outside", "is empty", "4.png: the image is", "rare has 1"):
        assert named in notes


def test_too_little_is_refused():
    with pytest.raises(InvalidInputError, match="flag has 2 boxes"):
        training.train(coco_files(range(2)))
    with pytest.raises(InvalidInputError, match="cat has 0 boxes"):
        training.train(coco_files(range(4)), labels=["wheel", "cat"])


def test_components_follow_the_spread_of_aspect_ratios():
    rng = np.random.default_rng(0)
    alike = rng.normal(100, 3, (180, 2))
    assert len(initialisation.aspect_groups(alike)) == 1
    mixed = alike * np.tile([[0.4, 1], [1, 1], [3, 1]], (60, 1))
    assert len(initialisation.aspect_groups(mixed[:90])) == 1
    groups = initialisation.aspect_groups(mixed)
    assert [set(group % 3) for group in groups] == [{0}, {1}, {2}]
    assert [initialisation.root_size(mixed[g]) for g in groups] == [(5, 12), (9, 9), (15, 5)]


def test_examples_are_turned_to_face_one_way():
    rng = np.random.default_rng(0)
    cells = (rng.random((5, 7, 32)) + rng.normal(0, 0.3, (30, 5, 7, 32))).astype(np.float32)
    flipped = rng.random(30) < 0.5
    cells[flipped] = hog.mirrored(cells[flipped])
    assert len(set(initialisation.facing_away(cells, rng) ^ flipped)) == 1


def test_mined_features_give_the_scores_that_the_detector_gave():
    """If the floor admits a negative, its features times the weights must clear the floor too."""
    rng = np.random.default_rng(3)
    component = next(each for each in iter(lambda: random_component(rng), 0) if len(each.parts) > 2)
    component.biases[:] = 0
    item = {
        "file": np.frombuffer(encode_png(texture(0, 160, 120)), np.uint8),
        "size": np.array([160, 120]),
        "boxes": np.empty((0, 4)),
        "avoided": np.empty((0, 4)),
        "max_side": 160,
        "zoom": 1,
        "seed": 0,
    }

    def scores(floor):
        shared = model.arrays_of([component]) | {"root_side": 60, "quota": 40, "floor": floor}
        mined = mining.mine(shared, item)
        moves = mined["negative.0.moves"]
        costs = component.springs[..., 0] * moves**2 + component.springs[..., 1] * moves
        weights = np.concatenate([component.root.ravel(), component.parts.ravel()])
        return mined["negative.0.cells"] @ weights / svm.BYTE - costs.sum(axis=(1, 2))

    floor = np.median(every := scores(-9))
    assert (np.diff(every) < 0.01).all()
    assert len(scores(floor)) == pytest.approx(20, abs=2)


def test_the_solver_reaches_the_minimum():
    rng = np.random.default_rng(0)
    signs = rng.choice([-1, 1], 60).astype(np.float32)
    cells = (rng.normal(60, 30, (60, 32)) + 8 * signs[:, None]).clip(0).astype(np.uint8)
    examples = svm.Examples(cells, np.zeros((60, 0, 2), np.float32), np.zeros(60, np.float32))
    costs = np.full(60, 0.05, np.float32)
    solved, _ = svm.solve(initialisation.blank((1, 1)), examples, signs, costs, rng)

    signed = np.column_stack([cells / 255, np.full(60, 10)]) * signs[:, None]
    gram = signed @ signed.T
    dual = minimize(
        lambda a: (a @ gram @ a / 2 - a.sum(), gram @ a - 1),
        np.zeros(60),
        jac=True,
        bounds=[(0, 0.05)] * 60,
    )
    weights = np.append(solved.root, solved.biases[0] / 10)
    objective = weights @ weights / 2 + costs @ (1 - signed @ weights).clip(0)
    assert objective == pytest.approx(-dual.fun, rel=0.03)
