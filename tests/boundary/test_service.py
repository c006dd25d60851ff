"""The real service, through the running server."""

import base64
import io
import json
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from shapewise import Client
from shapewise_api.v1 import boundary_pb2, boundary_pb2_grpc
from shapewise_core.media.images import encode_png
from support.server import zipped


def disc(height=120, width=160, *, seed=0):
    """A photo of a disc, and each pixel's signed distance from its rim."""
    random = np.random.default_rng(seed)
    y, x = np.indices((height, width))
    centre = random.uniform(0.4, 0.6, 2) * (height, width)
    distance = np.hypot(y - centre[0], x - centre[1]) - 0.3 * min(height, width)
    colours = np.where(
        distance[..., None] < 0, random.uniform(150, 230, 3), random.uniform(20, 90, 3)
    )
    return np.clip(colours + random.normal(0, 3, colours.shape), 0, 255).astype(np.uint8), distance


def picture(content):
    return np.asarray(Image.open(io.BytesIO(content)))


def detect(server, image, accept="image/png", **fields):
    return server.http.post(
        "/v1/boundary/detect", files={"image": image}, data=fields, headers={"Accept": accept}
    )


@pytest.fixture
def client(server):
    with Client(server.url, progress=False) as client:
        yield client


@pytest.mark.parametrize("model", ["default", "boost"])
def test_the_rim_of_a_disc_is_found_and_nothing_else(server, model):
    pixels, distance = disc()
    found = picture(detect(server, encode_png(pixels), model=model).content) > 127
    assert np.count_nonzero(np.abs(distance[found]) > 2) <= 2  # The network may leave a speck.
    assert np.abs(distance[found]).max() < 4
    assert 0.8 < found.sum() / (4 * np.sqrt(2) * 36) < 1.3  # The pixels in a thin circle.


def test_every_interface_gives_the_same_map(server, client, tmp_path):
    (path := tmp_path / "disc.png").write_bytes(image := encode_png(pixels := disc()[0]))
    expected = detect(server, image).content
    assert base64.b64decode(detect(server, image, "*/*").json()["strength"]) == expected
    assert client.boundary.detect(pixels).strength == expected
    assert client.boundary.detect.submit(path).result("png").content == expected
    with server.channel() as channel:
        request = boundary_pb2.DetectBoundariesRequest(image=image)
        assert (
            boundary_pb2_grpc.BoundaryServiceStub(channel).DetectBoundaries(request).strength
            == expected
        )
    server.run("boundary", "detect", path, "-o", tmp_path / "edges.png")
    assert (tmp_path / "edges.png").read_bytes() == expected
    floats = client.boundary.detect(path, accept="npz").arrays()["strength"]
    assert floats.dtype == np.float32
    assert np.abs(floats * 255 - picture(expected)).max() <= 0.5001


def test_a_large_photo_is_answered_in_its_own_coordinates(client):
    pixels, distance = disc(900, 1200)
    answer = client.boundary.detect(pixels, max_side=240, overlay=True, orientation=True)
    assert (answer.width, answer.working_width, answer.working_height) == (1200, 240, 180)
    found = picture(answer.strength) > 127
    assert np.abs(distance[found]).mean() < 4
    assert picture(answer.overlay).shape == pixels.shape
    along = picture(answer.orientation)[found] * np.pi / 256
    down, right = (slope[found] for slope in np.gradient(distance))
    assert np.abs(np.cos(along) * right + np.sin(along) * down).mean() < 0.1


@pytest.mark.parametrize("model", ["default", "boost"])
@pytest.mark.parametrize("shape", [(1, 1), (1, 300), (5000, 2), (33, 17)])
def test_any_size(server, model, shape):
    answer = detect(server, encode_png(np.full(shape, 90, np.uint8)), model=model)
    assert picture(answer.content).shape == shape
    assert picture(answer.content).max() < 128


def test_bad_images_are_named(server):
    whole = encode_png(disc()[0])
    for image, cause in [(b"", "empty"), (b"words", "not an image"), (whole[:999], "truncated")]:
        response = detect(server, image)
        assert response.status_code == 422
        assert response.json()["detail"].startswith("image: ")
        assert cause in response.json()["detail"]


def test_every_sample_format(server, datasets):
    paths = [path for path in datasets.glob("image_formats/*/*") if path.suffix != ".txt"]
    assert {detect(server, path.read_bytes()).status_code for path in paths} == {200}


@pytest.fixture
def files():
    files = {}
    for seed in range(8):
        pixels, distance = disc(seed=seed)
        files[f"discs/images/{seed}.png"] = encode_png(pixels)
        files[f"discs/labels/{seed}.png"] = encode_png((np.abs(distance) < 0.5) * np.uint8(255))
    return files


def test_tuning_the_network_as_a_job(client, files):
    pytest.importorskip("torch")
    trained = client.boundary.train(zipped(files), name="tuned", method="net", steps=10)
    assert (trained.card.method, trained.card.options["steps"]) == ("net", "10")
    assert client.boundary.evaluate(zipped(files), model="tuned").ods > 0.8


def test_train_then_call_by_name_then_evaluate(server, client, files):
    trained = client.boundary.train(zipped(files), name="discs")
    assert (trained.model, trained.card.method) == ("discs@1", "boost")
    assert trained.card.scores["validation_ods"] > 0.8
    assert picture(client.models.get("boundary", "discs", accept="png").content).ndim == 3

    pixels, distance = disc(seed=99)
    found = picture(client.boundary.detect(pixels, model="discs").strength) > 127
    assert np.abs(distance[found]).mean() < 1
    assert client.boundary.evaluate(zipped(files), model="discs").ods > 0.8

    files["discs/labels/3.png"] = b"damaged"
    job = client.boundary.train.submit(zipped(files), name="discs")
    assert "labels/3.png" in server.ended(job.id)["error"]["detail"]


def test_evaluating_a_folder_of_maps_from_the_command_line(server, datasets, tmp_path):
    check = datasets / "bsds500" / "benchmark_check"
    options = ["--maps", check / "png", "--thresholds", 5, "-o", tmp_path / "curve.png"]
    scores = json.loads(server.run("boundary", "evaluate", check / "groundTruth", *options).stdout)
    official = np.loadtxt(check / "expected" / "eval_bdry.txt")[[3, 6, 7]]
    assert [scores[name] for name in ("ods", "ois", "ap")] == pytest.approx(official, abs=0.002)
    assert picture((tmp_path / "curve.png").read_bytes()).shape[:2] == (600, 600)


def contours(server, accept="application/json", *, data=None, **files):
    headers = {"Accept": accept}
    return server.http.post("/v1/boundary/contours", files=files, data=data, headers=headers)


def test_a_disc_has_one_closed_contour_from_its_photo_or_its_edge_map(server):
    pixels, distance = disc()
    image = encode_png(pixels)
    for files in ({"image": image}, {"edges": detect(server, image).content}):
        first = contours(server, **files).json()["contours"][0]
        x, y = np.rint([(point["x"], point["y"]) for point in first["points"]]).astype(int).T
        assert first["closed"]
        assert np.abs(distance[y, x]).max() < 2.5
        opened = contours(server, data={"closed": False, "max_contours": 1}, **files).json()
        assert [contour["closed"] for contour in opened["contours"]] == [False]
        drawing = ElementTree.fromstring(contours(server, "image/svg+xml", **files).content)
        assert len(drawing.find(".//{*}polygon").get("points").split()) == len(x)
        assert picture(contours(server, "image/png", **files).content).shape == pixels.shape


def test_contours_need_one_readable_file(server):
    blank = encode_png(np.zeros((1, 1), np.uint8))
    assert contours(server, edges=blank).json()["contours"] == []
    assert "send one file" in contours(server, image=blank, edges=blank).json()["detail"]
    assert "send one file" in contours(server).json()["detail"]
    assert contours(server, edges=b"words").json()["detail"].startswith("edges: ")
