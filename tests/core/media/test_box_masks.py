import json

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from pycocotools import mask as coco

from shapewise_core.errors import InvalidInputError
from shapewise_core.media import box_masks
from shapewise_core.media.box_datasets import read_box_dataset
from shapewise_core.media.images import encode_png

TRIANGLE = [10, 5, 50, 5, 10, 35]
MASK = np.zeros((40, 60), np.uint8)
cv2.fillPoly(MASK, [np.array([[10, 5], [49, 5], [10, 34]])], 1)
RLE = {"size": [40, 60], "counts": coco.encode(np.asfortranarray(MASK))["counts"].decode()}
CHANGES = np.flatnonzero(np.diff(MASK.T.ravel(), prepend=0, append=1))
PLAIN_RLE = {"size": [40, 60], "counts": np.diff(CHANGES, prepend=0).tolist()}


def coco_files(segmentation):
    annotation = {"image_id": 1, "category_id": 1, "bbox": [10, 5, 40, 30]}
    document = {
        "images": [{"id": 1, "file_name": "a.png"}],
        "annotations": [annotation | {"segmentation": segmentation}],
        "categories": [{"id": 1, "name": "x"}],
    }
    return {"a.png": encode_png(MASK), "a.json": json.dumps(document).encode()}


def yolo_files():
    line = " ".join(map(str, np.divide(TRIANGLE, [60, 40] * 3)))
    return {"images/a.png": encode_png(MASK), "labels/a.txt": f"0 {line}".encode()}


@pytest.mark.parametrize("files", [*map(coco_files, ([TRIANGLE], RLE, PLAIN_RLE)), yolo_files()])
@pytest.mark.parametrize("zoom", [1, 3])
def test_every_form_gives_the_same_mask_at_any_size(files, zoom):
    [mark] = read_box_dataset(files).images[0].marks
    mask = box_masks.rasterised(mark.outline, zoom * np.array(mark.corners), (60 * zoom, 40 * zoom))
    truth = MASK.repeat(zoom, axis=0).repeat(zoom, axis=1) > 0
    assert (mask & truth).sum() / (mask | truth).sum() > 0.85


@pytest.mark.parametrize(
    "counts", ["", "P", "é", RLE["counts"] * 9, "11", [5, 5], [-5, 2405], None, [2400.5]]
)
def test_damaged_run_lengths_are_refused(counts):
    with pytest.raises(InvalidInputError, match="not valid COCO"):
        box_masks.rasterised({"size": [40, 60], "counts": counts}, np.zeros(4), (60, 40))


@given(arrays(bool, (4, 3)), st.integers(0, 2), st.sampled_from([(0, 4), (0, 6), (2, 6)]))
def test_run_lengths_are_those_that_pycocotools_writes(patch, x, rows):
    y, height = rows
    full = np.zeros((height, 5), np.uint8, order="F")
    full[y : y + 4, x : x + 3] = patch
    assert box_masks.run_lengths(patch, (x, y), (5, height)) == coco.encode(full)["counts"].decode()


def two_objects(first, second):
    values = np.zeros((40, 60), np.uint8)
    values[5:20, 5:25], values[22:38, 30:55] = first, second
    return values


@pytest.mark.parametrize(
    "values",
    [
        two_objects(1, 2),
        two_objects(1, 1),
        two_objects(255, 255),
        cv2.GaussianBlur(two_objects(255, 255), (3, 3), 0.5),
        np.dstack([two_objects(128, 0), two_objects(0, 128), two_objects(0, 0)]),
    ],
)
@pytest.mark.parametrize("name", ["set/Masks/a.PNG", "set/PedMasks/a_mask.png"])
def test_masks_alone_give_the_boxes(values, name):
    files = {"set/images/a.png": encode_png(MASK), name: encode_png(values)}
    [image] = read_box_dataset(files).images
    assert sorted(mark.corners for mark in image.marks) == [(5, 5, 25, 20), (30, 22, 55, 38)]
    assert image.mask == name


def test_each_box_gets_its_own_object_or_else_what_is_inside_it():
    values = two_objects(1, 2).astype(np.int32)
    boxes = np.array([[30, 18, 55, 38], [5, 5, 12, 20], [40, 0, 50, 10]], float)
    second, piece, nothing = box_masks.masks_for(values, boxes)
    assert ((second == (values == 2)).all(), piece.sum(), nothing) == (True, 7 * 15, None)
