"""The real service, through the running server."""

import io
import json

import numpy as np
import pytest
from PIL import ExifTags, Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from shapewise import Client
from shapewise_api.v1 import detection_pb2, detection_pb2_grpc
from shapewise_core.learning.model_file import Card
from shapewise_core.media.images import encode_png, read_image
from shapewise_core.vision.boxes import overlaps
from shapewise_detection.dpm import model
from support.part_models import coco_files, random_mixture, scene, texture
from support.server import zipped


@pytest.fixture
def client(server):
    with Client(server.url, progress=False) as client:
        yield client


def detect(server, image, accept="*/*", **fields):
    return server.http.post(
        "/v1/detection/detect", files={"image": image}, data=fields, headers={"Accept": accept}
    )


def upload(server, name, content):
    return server.http.post("/v1/detection/models", files={"file": content}, data={"name": name})


def test_every_interface_gives_the_same_detections(server, client, tmp_path):
    (path := tmp_path / "discs.png").write_bytes(image := encode_png(texture(0, 160, 200)))
    answer = detect(server, image, max_detections=3).json()
    assert (answer["models"], len(answer["detections"])) == (["person@0"], 3)
    assert [len(part["box"]) for part in answer["detections"][0]["parts"]] == [4] * 8
    assert client.detection.detect(path, max_detections=3).json() == answer
    assert client.detection.detect.submit(path, max_detections=3).result().json() == answer
    assert (
        json.loads(server.run("detection", "detect", path, "--max-detections", 3).stdout) == answer
    )
    with server.channel() as channel:
        stub = detection_pb2_grpc.DetectionServiceStub(channel)
        found = stub.DetectObjects(
            detection_pb2.DetectObjectsRequest(image=image, max_detections=3)
        )
    assert [list(e.box) for e in found.detections] == [e["box"] for e in answer["detections"]]
    overlay = read_image(detect(server, image, "image/png", max_detections=3).content).pixels
    embedded = client.detection.detect(path, max_detections=3, overlay=True).overlay
    assert np.array_equal(read_image(embedded).pixels, overlay)
    _, y0, x1, y1 = map(round, answer["detections"][0]["box"])
    assert overlay[(y0 + y1) // 2, x1 - 1].tolist() == [255, 230, 0]


def test_the_shipped_model_finds_people_in_a_large_sideways_photo(server, datasets):
    photo = Image.open(datasets / "pennfudan" / "images" / "FudanPed00001.jpg")
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    stored = photo.resize((4 * photo.width, 4 * photo.height)).rotate(90, expand=True)
    stored.save(content := io.BytesIO(), "JPEG", exif=exif)
    answer = detect(server, content.getvalue()).json()
    assert (answer["width"], answer["working_width"]) == (4 * photo.width, 1024)
    assert {each["label"] for each in answer["detections"]} == {"person"}
    found = np.array([each["box"] for each in answer["detections"][:2]]) / 4
    truth = np.array([[159, 181, 302, 431], [419, 170, 535, 486]])
    assert (overlaps(found, truth).max(axis=0) > 0.5).all()


def test_several_models_in_one_request(server):
    for seed in range(2):
        content = model.to_file([random_mixture(seed, f"<é{seed}>")], Card()).to_bytes()
        assert upload(server, f"random{seed}", content).is_success
    image, names = encode_png(texture(1, 120, 90)), ["random0", "random1", "random0@1"]
    together = detect(server, image, model=names, threshold=-1.5).json()["detections"]
    alone = [detect(server, image, model=n, threshold=-1.5).json()["detections"] for n in names[:2]]
    assert all(alone)
    assert together == sorted(alone[0] + alone[1], key=lambda each: -each["score"])
    assert detect(server, image, "image/png", model=names, threshold=-1.5).is_success


def test_importing_and_drawing_released_models(server, client, datasets):
    folder = datasets / "dpm_models"
    image = (folder / "images" / "000084.jpg").read_bytes()
    for name, path in (("mat", "voc-release5/bicycle_final.mat"), ("xml", "opencv/bicycle.xml")):
        assert upload(server, name, (folder / path).read_bytes()).is_success
        (described,) = client.detection.inspect(model=name).classes
        assert [each.parts for each in described.components] == [8] * 6
    found = detect(server, image, model=["mat", "xml"]).json()["detections"]
    assert sorted(each["label"] for each in found) == ["bicycle", "object"]
    assert read_image(client.detection.inspect(model="mat", accept="png").content).pixels.std() > 20


def test_bad_input_is_named(server):
    for response, status, cause in [
        (upload(server, "broken", b"MATLAB 5.0 MAT-file, cut short"), 422, "file: the MATLAB file"),
        (detect(server, b"not a picture"), 422, "image: "),
        (detect(server, encode_png(texture(0, 9, 9)), model="absent"), 404, "absent"),
    ]:
        assert (response.status_code, cause in response.json()["detail"]) == (status, True)
    assert detect(server, encode_png(texture(0, 1, 1))).json()["detections"] == []


def test_train_then_detect_then_evaluate_as_pycocotools_does(client):
    trained = client.detection.train(zipped(coco_files(range(5))), name="shapes", parts=2)
    assert (trained.model, trained.card.method) == ("shapes@1", "dpm")
    found = client.detection.detect(scene(30)[0], model="shapes").detections
    assert sorted(each.label for each in found) == ["flag", "wheel"]

    files = coco_files(range(20, 26))
    scores = client.detection.evaluate(zipped(files), model="shapes")
    results = client.detection.evaluate(zipped(files), model="shapes", accept="coco").content
    assert [each | {"segmentation": None} for each in json.loads(results)] == (
        scores.json()["results"]
    )
    truth = COCO()
    truth.dataset = json.loads(files["shapes/boxes.json"])
    truth.createIndex()
    official = COCOeval(truth, truth.loadRes(json.loads(results)), "bbox")
    for step in (official.evaluate, official.accumulate, official.summarize):
        step()
    assert [scores.ap_50_95, scores.ap] == pytest.approx(official.stats[:2], abs=1e-9)
    assert scores.ap > 0.9
    plot = client.detection.evaluate(zipped(files), model="shapes", accept="png").content
    assert read_image(plot).size == (600, 600)
