"""The real service, through the running server."""

import base64
import io
import json

import cv2
import numpy as np
import pytest
import trimesh
from PIL import Image

from shapewise import Client
from shapewise_core.media.images import encode_png
from shapewise_descriptor.description import describe
from support import scenes

PIXELS = scenes.texture(160, 120)


def post(server, operation, files, accept="application/x-npz", **fields):
    files = {name: encode_png(f) if isinstance(f, np.ndarray) else f for name, f in files.items()}
    url = f"/v1/descriptor/{operation}"
    return server.http.post(url, files=files, data=fields, headers={"Accept": accept})


def arrays(answer):
    assert answer.status_code == 200, answer.text
    return np.load(io.BytesIO(answer.content))


def picture(content):
    return np.asarray(Image.open(io.BytesIO(content)))


@pytest.fixture
def client(server):
    with Client(server.url, progress=False) as client:
        yield client


def test_describe_gives_the_same_as_npz_and_as_json(server):
    found = arrays(post(server, "describe", {"image": PIXELS}, step=8))
    expected = describe(PIXELS, step=8)
    assert (found["points"] == expected.points).all()
    np.testing.assert_allclose(found["descriptors"], expected.descriptors, atol=1e-4)
    plain = post(server, "describe", {"image": PIXELS}, "application/json", step=8).json()
    assert base64.b64decode(plain["descriptors"]["data"]) == found["descriptors"].tobytes()


def test_points_are_in_the_upright_image_and_may_be_typed(server):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(PIXELS)).save(file := io.BytesIO(), "PNG", exif=exif)
    found = arrays(
        post(server, "describe", {"image": file.getvalue()}, points="[[150, 7.5]]", kind="sift")
    )
    upright = arrays(post(server, "describe", {"image": PIXELS, "points": b"150 7.5"}, kind="sift"))
    assert found["points"].tolist() == [[150, 7.5]]
    assert (found["descriptors"] == upright["descriptors"]).all()


def test_a_mask_of_half_the_size_shuts_out_the_other_region(server):
    mask, changed = np.zeros((60, 80), np.uint8), PIXELS.copy()
    mask[:, 40:], changed[:, 88:] = 1, 0

    def change(**files):
        options = {"kind": "sift", "radius": 16, "points": "72 60"}
        before, after = (
            arrays(post(server, "describe", {"image": each, **files}, **options))["descriptors"]
            for each in (PIXELS, changed)
        )
        return np.linalg.norm(before - after)

    assert change(mask=mask) < 0.01 < 0.2 < change()


def test_a_job_keeps_every_form_of_the_answer(server, client):
    headers = {"Prefer": "respond-async"}
    files, fields = {"image": encode_png(PIXELS)}, {"accept": "application/x-npz"}
    accepted = server.http.post(
        "/v1/descriptor/describe", files=files, data=fields, headers=headers
    )
    job = client.job(accepted.json()["id"])
    assert job.result().arrays()["descriptors"].shape == (1200, 128)
    assert picture(job.result("png").content).shape == PIXELS.shape


def test_match(server, client):
    other = np.rot90(PIXELS).copy()
    found = client.descriptor.match(PIXELS, other)
    np.testing.assert_allclose(found.homography, [0, 1, 0, -1, 0, 159, 0, 0, 1], atol=0.1)
    assert all(abs(each.other_x - each.y) < 1.5 for each in found.matches if each.inlier)
    assert picture(client.descriptor.match(PIXELS, other, accept="png").content).shape[0] == 800
    nothing = post(server, "match", {"image": PIXELS * 0, "other": other * 0}, "application/json")
    assert (nothing.json()["matches"], nothing.json()["homography"]) == ([], [])


def test_flow_in_each_format(client, tmp_path):
    other = np.roll(PIXELS, (2, 9), (0, 1))
    job = client.descriptor.flow.submit(PIXELS, other, picture="warped")
    flow = job.result("npz").arrays()["flow"]
    np.testing.assert_allclose(np.median(flow, axis=(0, 1)), (9, 2), atol=0.2)
    job.save(tmp_path / "out.flo")
    assert (cv2.readOpticalFlow(str(tmp_path / "out.flo")) == flow).all()
    assert np.median(np.abs(picture(job.result("png").content) - PIXELS.astype(int))) <= 2
    red, green, blue = picture(client.descriptor.flow(PIXELS, other, accept="png").content)[60, 80]
    assert red > 200 > 100 > green > blue


def test_rectified_stereo_in_each_format(client, tmp_path):
    left, right, _ = scenes.card_before_wall((160, 120), (60, 10, 120, 50), (-16, 0), (-8, 0))
    job = client.descriptor.stereo.submit(
        left, right, max_disparity=20, focal_length=400, baseline=0.1
    )
    disparity = job.result("npz").arrays()["disparity"]
    np.testing.assert_allclose(disparity[[30, 90], 90], (16, 8), atol=0.3)
    job.save(tmp_path / "out.pfm")
    assert (cv2.imread(str(tmp_path / "out.pfm"), cv2.IMREAD_UNCHANGED) == disparity).all()
    job.save(tmp_path / "out.ply")
    assert np.median(trimesh.load(tmp_path / "out.ply").vertices[:, 2]) == pytest.approx(5, 0.02)


def test_the_cloud_of_a_calibrated_pair_is_in_the_world(client):
    images, cameras, truth = scenes.wall_and_panel()
    camera, other_camera = (json.dumps(each.tolist()).encode() for each in cameras)
    job = client.descriptor.stereo.submit(*images, camera=camera, other_camera=other_camera)
    assert np.median(np.abs(job.result().arrays()["depth"] - truth)) < 0.03
    cloud = trimesh.load(io.BytesIO(job.result("ply").content), "ply")
    assert np.median(cloud.vertices[:, 2]) == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize(
    ("operation", "files", "fields", "status", "complaint"),
    [
        ("describe", {"image": np.zeros((3000, 4000), np.uint8)}, {"step": 1}, 413, "step=3"),
        ("describe", {"points": b"1 2 3"}, {}, 422, "points: line 1"),
        ("describe", {"mask": PIXELS[:50]}, {}, 422, "mask is 160x50 and its image 160x120"),
        ("flow", {"other": b"text"}, {}, 422, "other: "),
        (
            "stereo",
            {"other": PIXELS, "camera": b"1 0 0 0 0 1 0 0 0 0 1 0"},
            {},
            422,
            "other_camera",
        ),
        ("stereo", {"other": PIXELS}, {"min_depth": 2}, 422, "with cameras"),
        ("stereo", {"other": PIXELS}, {"max_disparity": -3}, 422, "max_disparity"),
    ],
)
def test_refusals_name_their_cause(server, operation, files, fields, status, complaint):
    answer = post(server, operation, {"image": PIXELS} | files, **fields)
    assert answer.status_code == status
    assert complaint in answer.json()["detail"]
