import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from shapewise_core.media.images import read_image
from shapewise_core.vision import box_benchmark
from shapewise_core.vision.box_benchmark import COCO_OVERLAPS, Case
from shapewise_core.vision.boxes import suppress


def random_case(rng):
    """Coarse coordinates and scores, so that overlaps and ranks tie."""
    starts = rng.integers(0, 6, (rng.integers(1, 5), 2))
    truth = np.hstack([starts, starts + rng.integers(4, 9, starts.shape)]).astype(float)
    boxes = rng.choice(truth, rng.choice([1, 6, 120]))
    boxes += rng.integers(-1, 2, boxes.shape)
    crowd = np.append(False, rng.random(len(truth) - 1) < 0.3)
    return Case(boxes, rng.random(len(boxes)).round(1), truth, crowd, np.zeros_like(crowd))


def records(image, boxes, **columns):
    return [
        {"image_id": image, "category_id": 1, "bbox": [*box[:2], *(box[2:] - box[:2])], "area": 1}
        | {name: column[index].item() for name, column in columns.items()}
        for index, box in enumerate(boxes)
    ]


@settings(max_examples=25)
@given(st.integers(0, 10_000))
def test_ap_equals_pycocotools(seed):
    rng = np.random.default_rng(seed)
    cases, truth = [random_case(rng) for _ in range(4)], COCO()
    marks = [r for n, case in enumerate(cases) for r in records(n, case.truth, iscrowd=case.crowd)]
    truth.dataset = {
        "images": [{"id": n} for n in range(4)],
        "categories": [{"id": 1}],
        "annotations": [mark | {"id": n} for n, mark in enumerate(marks, 1)],
    }
    truth.createIndex()
    found = [r for n, case in enumerate(cases) for r in records(n, case.boxes, score=case.scores)]
    official = COCOeval(truth, truth.loadRes(found), "bbox")
    official.evaluate()
    official.accumulate()
    expected = official.eval["precision"][:, :, 0, 0, -1].mean(axis=1)
    aps = [box_benchmark.curve(cases, overlap).ap() for overlap in COCO_OVERLAPS]
    assert aps == pytest.approx(expected, abs=1e-9)


def test_a_curve_worked_by_hand():
    """Hit, difficult (ignored), duplicate, hit; and one object missed."""
    truth = np.array([[x, 0, x + 10, 10] for x in (0, 20, 40, 60)], float)
    difficult = np.array([False, True, False, False])
    case = Case(truth[[0, 1, 0, 2]], np.array([4.0, 3, 2, 1]), truth, difficult & False, difficult)
    curve = box_benchmark.curve([case])
    assert curve.precision == pytest.approx([1, 1 / 2, 2 / 3])
    assert curve.ap(None) == pytest.approx(1 / 3 + 2 / 9)
    assert curve.ap(11) == pytest.approx((4 + 3 * 2 / 3) / 11)
    assert curve.best_threshold() == 1
    assert read_image(box_benchmark.plot({"_$猫^$": curve}, "$^$")).size == (600, 600)


def test_nothing_found_scores_zero():
    curve = box_benchmark.curve([])
    assert (curve.ap(), curve.ap(None), curve.best_threshold()) == (0, 0, None)


def test_only_a_kept_box_suppresses_and_only_what_it_mostly_covers():
    boxes = [[0, 0, 10, 10], [4, 0, 14, 10], [8, 0, 18, 10], [2, 2, 4, 4], [0, 0, 50, 50]]
    boxes = np.array([*boxes, [70, 70, 70, 80]], np.float32)
    assert suppress(boxes, np.array([6, 5, 4, 3, 2, 9], np.float32)).tolist() == [0, 2, 4]
