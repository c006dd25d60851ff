import io

import cv2
import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat

from shapewise_core.errors import InvalidInputError, TooLargeError
from shapewise_core.media.curve_labels import outlines, read_drawing
from shapewise_core.settings import settings

SHAPE = (200, 260)


def disc(thickness, line=cv2.LINE_8, centre=(120, 90), radius=60):
    return cv2.circle(np.zeros(SHAPE, np.uint8), centre, radius, 255, thickness, line)


RING, FILLED = disc(1), disc(-1)


def saved(array, form="PNG", palette=None):
    image = Image.fromarray(array)
    if palette:
        image.putpalette(palette)
    image.save(content := io.BytesIO(), form)
    return content.getvalue()


def mat(**variables):
    savemat(content := io.BytesIO(), variables, do_compression=True)
    return content.getvalue()


def cells(*annotators):
    return np.array([annotators], object)


def painted(mask, colour, paper):
    share = mask[..., None] / 255
    return np.rint(share * colour + (1 - share) * paper).astype(np.uint8)


def two_colours():
    picture = painted(RING, (255, 255, 0), (255, 255, 255))
    picture[:90][RING[:90] > 0] = (0, 0, 90)
    return picture


EXACT = {
    "0 and 255": saved(RING),
    "0 and 1": saved(RING // 255),
    "one bit": saved(RING > 0),
    "16 bits": saved(RING.astype(np.uint16) * 257),
    "0 and 1 in 16 bits": saved(RING.astype(np.uint16) // 255),
    "float": saved(RING.astype(np.float32) / 255, "TIFF"),
    "black on white": saved(255 - RING),
    "palette": saved(RING // 255, palette=[0, 0, 0, 128, 0, 0]),
    "red on white": saved(painted(RING, (255, 0, 0), (255, 255, 255))),
    "two colours": saved(two_colours()),
    "white on transparent": saved(np.dstack([0 * RING + 255] * 3 + [RING])),
    "black on transparent": saved(np.dstack([0 * RING] * 3 + [RING])),
    "jpeg": saved(RING, "JPEG"),
    "logical array": mat(gt=RING > 0),
    "double array": mat(edges=RING / 255),
    "one annotator": mat(groundTruth=cells({"Boundaries": RING > 0, "Segmentation": FILLED})),
}
NEAR = {
    "thick": saved(disc(7)),
    "anti-aliased": saved(disc(1, cv2.LINE_AA)),
    "thick, anti-aliased, blue": saved(painted(disc(5, cv2.LINE_AA), (0, 0, 255), (255,) * 3)),
    "blurred": saved(cv2.GaussianBlur(RING, (0, 0), 1.5)),
    "mask": saved(FILLED),
    "mask of 0 and 1": saved(FILLED // 255),
    "anti-aliased mask": saved(disc(-1, cv2.LINE_AA)),
    "jpeg mask": saved(FILLED, "JPEG"),
    "colour mask": saved(painted(FILLED, (10, 200, 30), (10, 200, 31))),
    "mask with a void band": saved(np.maximum(FILLED // 255, disc(5))),
    "segmentation": mat(groundTruth=cells({"Segmentation": FILLED // 255 + 1})),
}


@pytest.mark.parametrize("form", EXACT)
def test_thin_lines_come_back_exactly(form):
    np.testing.assert_array_equal(read_drawing(EXACT[form]).curves, [RING > 0])


@pytest.mark.parametrize("form", NEAR)
def test_strokes_and_masks_become_one_thin_curve(form):
    (curve,) = read_drawing(NEAR[form]).curves
    assert np.abs(np.hypot(*(np.argwhere(curve) - (90, 120)).T) - 60).max() < 2
    assert curve.sum() == pytest.approx((RING > 0).sum(), rel=0.06)


def test_outlines_lie_above_and_left_of_a_change():
    regions = np.zeros((6, 8), int)
    regions[:, 5:] = 1
    assert np.argwhere(outlines(regions)).tolist() == [[y, 4] for y in range(6)]


def test_regions_that_touch_keep_the_curve_between_them():
    regions = np.repeat(np.array([[3, 3, 4, 200]], np.uint8), 40, axis=1).repeat(100, axis=0)
    assert set(np.nonzero(read_drawing(saved(regions)).curves)[2]) == {79, 119}


def test_small_blobs_are_regions():
    blobs = sum(disc(-1, centre=(x, 50), radius=4) for x in range(20, 240, 20))
    assert read_drawing(saved(blobs)).guess == "regions"


def test_thick_strokes_that_run_together_are_still_lines():
    strokes = disc(4) | disc(4, centre=(132, 90)) | disc(-1, centre=(120, 30), radius=9)
    assert read_drawing(saved(strokes)).guess == "lines"


def test_a_consensus_map_keeps_weak_curves_in_fewer_layers():
    weak = disc(1, radius=30)
    curves = read_drawing(saved(RING + weak // 5)).curves
    assert curves.sum(axis=0)[RING > 0].mean() == pytest.approx(4, abs=0.2)
    assert curves.sum(axis=0)[weak > 0].mean() == pytest.approx(1, abs=0.2)


def test_each_annotator_is_a_layer():
    layers = np.array([RING, disc(1, radius=30)]) > 0
    bsds = mat(groundTruth=cells(*({"Boundaries": layer} for layer in layers)))
    stack = mat(each=layers.transpose(1, 2, 0), union=layers.any(axis=0))
    for content in (bsds, stack):
        np.testing.assert_array_equal(read_drawing(content).curves, layers)


def test_lines_beside_regions_need_the_option():
    content = saved(disc(3) | disc(-1, radius=20))
    with pytest.raises(InvalidInputError, match="labels=lines or labels=regions"):
        read_drawing(content)
    lines, regions = (read_drawing(content, kind=kind).curves for kind in ("lines", "regions"))
    assert regions.sum() > 2 * lines.sum() > 0


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (saved(FILLED // 2 + disc(-1, radius=30) // 2, "JPEG"), "save it as PNG"),
        (mat(a=RING, b=RING), "it holds a, b"),
        (mat(a=RING * np.nan), "arrays of numbers"),
        (mat(groundTruth=cells({"Other": RING})), "no Boundaries or Segmentation"),
        (mat(groundTruth=cells({"Boundaries": RING}, {"Boundaries": RING.T})), "one size"),
        (mat(gt=RING)[:-40], "truncated or damaged"),
        (b"MATLAB 7.3 MAT-file" + bytes(500), "-v7"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_says_what_is_wrong(content, complaint):
    with pytest.raises(InvalidInputError, match=complaint):
        read_drawing(content)


def test_a_matlab_file_may_not_unpack_past_the_limit(monkeypatch):
    monkeypatch.setattr(settings(), "max_file_bytes", 100_000)
    with pytest.raises(TooLargeError, match="SHAPEWISE_MAX_FILE_BYTES"):
        read_drawing(mat(gt=np.zeros((500, 500))))
