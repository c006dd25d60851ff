"""Point lists, cameras and masks as people save them."""

import io
import json

import cv2
import numpy as np
import pytest

from shapewise_core.errors import InvalidInputError
from shapewise_core.media.images import encode_png
from shapewise_core.media.npz import encode_npz
from shapewise_descriptor.files.masks import read_mask
from shapewise_descriptor.files.numeric_files import read_camera, read_points
from support.server import zipped

POINTS = np.array([(10.5, 20), (3, 400.25)])
K, T = np.array([[500, 0, 320.5], [0, 500, 240], [0, 0, 1]]), np.array([0.1, -2, 3])
R = cv2.Rodrigues(np.array([0.1, 0.2, 0.3]))[0]
P = K @ np.column_stack([R, T])


def saved(save, array, **options):
    save(file := io.BytesIO(), array, **options)
    return file.getvalue()


def content(file):
    return file.encode() if isinstance(file, str) else file


@pytest.mark.parametrize(
    "file",
    [
        "10.5,20\n3,400.25",
        "\ufeffx,y\r\n10.5,20\r\n\r\n3,400.25\r\n,\r\n",
        "Corners, take 2\n\nY (px);name;X (px)\n20;door 1;10,5\n400,25;;3\n",
        ',x,y\n0,10.5,20\n1,"3","400.25"',
        'name,x,y\n"door, left",10.5,20\nb,3,400.25',
        'x,y\n"10,5",20\n3,"400,25"',
        "x\ty\n10.5\t20\n3\t400.25".encode("utf-16"),
        "caf\xe9,x,y\n\xe9,10.5,20\n\xe9,3,400.25".encode("cp1252"),
        "[[10.5, 20], [3, 400.25]]",
        "[(10.5, 20), (3, 400.25)]",
        "[10.5 20; 3 400.25]",
        "10.5,20;3,400.25",
        '{"points": [{"y": 20, "x": 10.5}, {"x": 3, "y": 400.25, "id": 7}], "unit": "px"}',
        '{"x": [10.5, 3], "y": [20, 400.25]}',
        str(POINTS),
        saved(np.savetxt, POINTS, header="x y"),
        saved(np.savetxt, POINTS[:, ::-1], header="y x"),
        saved(np.save, POINTS.astype("f4")[:, None]),
        encode_npz(points=POINTS, descriptors=np.zeros((2, 128))),
    ],
)
def test_point_lists_read_alike(file):
    assert read_points(content(file)).tolist() == POINTS.tolist()


@pytest.mark.parametrize(
    ("file", "complaint"),
    [
        ("1,2\n3,4,5", "line 2 is not one point"),
        ("x,y\n#N/A,2\n3,4", "line 2 is not one point"),
        ("x,y\n1,2\n\n3,n/a", "line 4 is not one point"),
        ("row,col\n1,2", "must name the columns x and y"),
        ("[[1, 2, 3]]", r"\(N, 2\)"),
        ('[{"u": 1}]', "x and y"),
        (zipped({"xl/workbook.xml": ""}), "save it as CSV"),
        (saved(np.save, np.array([{}])), "not a plain array"),
        (encode_png(np.zeros((2, 2), np.uint8)), "not text"),
    ],
)
def test_unclear_point_lists_are_refused(file, complaint):
    with pytest.raises(InvalidInputError, match=complaint):
        read_points(content(file))


@pytest.mark.parametrize(
    "file",
    [
        saved(np.savetxt, P, header="view 3"),
        saved(np.savetxt, P, delimiter=";", newline="\r\n").replace(b".", b","),
        saved(np.savetxt, np.vstack([P, (0, 0, 0, 1)]), delimiter=","),
        b"CONTOUR\n" + saved(np.savetxt, P),
        b"Camera 2 of 11\n" + saved(np.savetxt, P),
        "P2: " + " ".join(map(str, P.ravel())),
        "temple01.png " + " ".join(map(str, [*K.flat, *R.flat, *T])),
        f"P = {P.tolist()}",
        json.dumps(P.tolist()),
        json.dumps({"P": P.tolist(), "width": 640}),
        json.dumps({"t": T[:, None].tolist(), "R": R.tolist(), "K": K.tolist()}),
        saved(np.save, P),
        encode_npz(K=K, R=R, t=T),
    ],
)
def test_cameras_read_alike(file):
    np.testing.assert_allclose(read_camera(content(file)), P)


@pytest.mark.parametrize(
    ("file", "complaint"),
    [
        (saved(np.savetxt, K), "9 numbers"),
        (saved(np.savetxt, P.T), "transpose"),
        (saved(np.save, P.T), "transpose"),
        ('{"fx": 1, "fy": 2}', "no camera"),
    ],
)
def test_unclear_cameras_are_refused(file, complaint):
    with pytest.raises(InvalidInputError, match=complaint):
        read_camera(content(file))


def test_masks_are_regions_unless_their_tones_are_in_between():
    labels = np.arange(200, dtype=np.uint8).reshape(10, 20).repeat(9, 0).repeat(9, 1)
    assert (read_mask(encode_png(labels)) == labels).all()
    disc = cv2.circle(np.zeros((90, 90), np.uint8), (45, 45), 25, 255, cv2.FILLED)
    for file in (cv2.imencode(".jpg", disc)[1].tobytes(), encode_png(cv2.blur(disc, (5, 5)))):
        assert np.abs(read_mask(file) - disc / 255).mean() < 0.03
