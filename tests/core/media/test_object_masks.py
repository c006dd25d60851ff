import cv2
import numpy as np
import pytest

from shapewise_core.media.curve_datasets import check_labels
from shapewise_core.media.labelled_files import find_layout
from shapewise_core.vision.medial_axes import medial_axis
from support.shapes import zipped

BAR = np.zeros((120, 200), np.uint8)
BAR[40:81, 20:180] = 255


def checked(*masks, **options):
    files = {f"masks/{index}.png": mask for index, mask in enumerate(masks)}
    archive = zipped(files | {name.replace("masks", "images"): BAR for name in files})
    return check_labels(archive, find_layout(archive).entries, axes=True, **options)


def test_a_rough_rectangle_has_one_axis_and_no_branches():
    rough = BAR > 0
    rough[39, 20:180] = np.random.default_rng(0).random(160) < 0.2
    rough[50, 100] = False
    y, x = np.nonzero(medial_axis(rough))
    assert np.abs(y - 60).max() <= 1
    assert sorted(set(x)) == pytest.approx(range(x.min(), x.max() + 1))
    assert (x.min(), x.max()) == pytest.approx((40, 159), abs=4)


def test_a_ring_keeps_its_loop_and_a_hair_is_its_own_axis():
    shapes = cv2.circle(np.zeros((120, 200), np.uint8), (60, 60), 40, 1, 14)
    shapes[20:100, 150] = 1
    axes = medial_axis(shapes > 0)
    assert cv2.connectedComponents((~axes).view(np.uint8), connectivity=4)[0] == 3
    assert np.hypot(*(np.argwhere(axes[:, :120]) - 60).T) == pytest.approx(40, abs=1.5)
    assert axes[20:100, 150].all()


@pytest.mark.parametrize(
    "mask",
    [
        BAR // 255,
        255 - BAR,
        cv2.GaussianBlur(BAR, (0, 0), 0.8),
        BAR[..., None] * np.uint8([1, 0, 0]),
    ],
    ids=["ones", "inverted", "smoothed", "red"],
)
def test_a_mask_means_the_same_however_it_is_saved(mask):
    clean, label = checked(BAR, mask)
    assert np.count_nonzero(label.curves() != clean.curves()) <= 4
    assert np.count_nonzero(label.outlines()) == pytest.approx(400, abs=12)


def test_an_object_that_fills_most_of_the_picture_is_not_the_background():
    (label,) = checked(np.pad(np.full((101, 180), 255, np.uint8), ((10, 9), (10, 10))))
    assert set(np.nonzero(label.curves()[0])[0]) == {60}


def test_objects_that_touch_have_an_axis_each():
    two = BAR.copy()
    two[61:81] //= 2
    rows = np.nonzero(checked(two, max_side=100)[0].curves()[0])[0]
    assert sorted(np.argsort(np.bincount(rows))[-2:]) == pytest.approx([25, 35], abs=1)


def test_drawn_axes_and_masks_may_share_a_data_set():
    line = cv2.line(np.zeros_like(BAR), (20, 60), (180, 60), 255, 3)
    _, drawn = checked(BAR, line)
    assert drawn.outlines() is None
    assert set(np.nonzero(drawn.curves()[0])[0]) == {60}
