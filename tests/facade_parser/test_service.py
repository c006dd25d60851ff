"""The real service, through the running server."""

import base64
import io
import json

import numpy as np
import pytest
from PIL import Image

from benchmarks import facade_drawings as drawings
from shapewise import Client
from shapewise_core.errors import InvalidInputError
from shapewise_core.media.images import encode_png
from shapewise_facade_parser.legend import ECP
from support.server import zipped

LABELS = drawings.parisian()
IMAGE, MERITS = encode_png(drawings.photo(LABELS)), encode_png(LABELS)


def parse(server, accept="application/json", image=IMAGE, files=None, **fields):
    files = {"image": image} | ({"merits": MERITS} if files is None else files)
    return server.http.post(
        "/v1/facade-parser/parse", files=files, data=fields, headers={"Accept": accept}
    )


def picture(content):
    return np.asarray(Image.open(io.BytesIO(content)))


@pytest.fixture
def client(server):
    with Client(server.url, progress=False) as client:
        yield client


def test_the_json_holds_the_whole_result(server):
    answer = parse(server, building_height=18).json()
    assert (answer["floors"], answer["columns"], answer["is_facade"]) == (6, 3, True)
    assert answer["metres"]["width"] == pytest.approx(9)
    assert answer["metres"]["window_area"] == pytest.approx(27)
    door = next(element for element in answer["elements"] if element["label"] == "door")
    assert (door["box"], door["floor"]) == ([130, 345, 165, 400], 0)
    assert door["metres"] == [6.5, 0, 8.25, 2.75]
    root, *nodes = answer["tree"]
    assert (root["symbol"], root["parent"], root["box"]) == ("Facade", None, [0, 0, 180, 400])
    leaves = np.array([node["box"] for node in nodes if not node["rule"]])
    assert (leaves[:, 2:] - leaves[:, :2]).prod(axis=1).sum() == LABELS.size
    assert np.array_equal(picture(base64.b64decode(answer["labels"])), LABELS)


def test_each_type_is_answered_and_the_arrays_can_be_sent_back(server):
    assert parse(server, "model/gltf-binary").content.startswith(b"glTF")
    assert b"window, floor 1, column 0" in parse(server, "image/svg+xml").content
    assert parse(server, "application/city+json").json()["type"] == "CityJSON"
    assert picture(parse(server, "image/png", overlay=True).content).shape == (*LABELS.shape, 3)
    arrays = parse(server, "application/x-npz").content
    assert np.array_equal(
        picture(parse(server, "image/png", files={"merits": arrays}).content), LABELS
    )


def test_a_grammar_is_named_or_sent_as_text_or_as_a_file(server):
    text = server.http.get("/v1/facade-parser/grammars").json()["grammars"]["toy"]
    notepad = ("# Façade\n" + text).replace("\n", "\r\n").encode("utf-8-sig")
    trees = [
        parse(server, grammar="toy"),
        parse(server, grammar=text),
        parse(server, files={"merits": MERITS, "grammar": notepad}),
        parse(server, files={"merits": MERITS, "grammar_file": notepad}),
    ]
    assert all(answer.json()["tree"] == trees[0].json()["tree"] for answer in trees)
    refusal = parse(server, grammar="A -> y: wall A")
    assert refusal.status_code == 422
    assert refusal.json()["detail"].startswith("grammar: line 1, rule `A -> y: wall A`: never")


def test_strokes_are_painted_in_the_colours_that_the_server_lists(server):
    listed = server.http.get("/v1/facade-parser/classes").json()["classes"]
    colours = np.uint8([[*bytes.fromhex(kind["colour"][1:]), 255] for kind in listed])
    strokes = np.zeros((*LABELS.shape, 4), np.uint8)
    for columns in (slice(38, 42), slice(138, 142)):
        strokes[:, columns] = colours[LABELS[:, columns]]
    Image.fromarray(strokes).save(file := io.BytesIO(), "PNG")
    labels = picture(parse(server, "image/png", files={"strokes": file.getvalue()}).content)
    assert np.mean(labels == LABELS) > 0.98


@pytest.mark.parametrize("shape", [(1, 1), (1, 900), (900, 2)])
def test_the_smallest_pictures_are_no_facade(server, shape):
    answer = parse(server, image=encode_png(np.zeros(shape, np.uint8)), files={}).json()
    assert not answer["is_facade"]
    assert picture(base64.b64decode(answer["labels"])).shape == shape


def test_a_job_on_a_picture_without_a_building_gives_what_a_call_gives(client):
    options = {"merits": encode_png(np.full_like(LABELS, ECP.find("sky"))), "grammar": "generic"}
    parse = client.facade_parser.parse
    job = parse.submit(IMAGE, **options)
    assert job.result().json() == parse(IMAGE, **options).json()
    with pytest.raises(InvalidInputError, match="no building"):
        job.result("glb")
    with pytest.raises(InvalidInputError, match="no building"):
        parse.submit(IMAGE, accept="glb", **options).wait()


def test_a_street_is_one_job(server, client, tmp_path):
    street = zipped({"1.png": IMAGE, "2.png": IMAGE, "3.png": b"junk"})
    result = client.facade_parser.parse.batch(street, tmp_path, merits=MERITS, accept="cityjson")
    assert (result.succeeded, result.failed) == (2, 1)
    assert json.loads((tmp_path / "2.cityjson").read_text())["version"] == "2.0"


def test_a_model_is_trained_scored_and_used(server, client):
    files = {f"labels/{n}.png": encode_png(ECP.colours[LABELS]) for n in range(2)}
    files |= {f"images/{n}.png": encode_png(drawings.photo(LABELS, seed=n)) for n in range(2)}
    trained = client.facade_parser.train(zipped(files), name="drawn", method="forest")
    assert [kind.name for kind in trained.classes] == ECP.names[:7]
    scores = client.facade_parser.evaluate(zipped(files), model="drawn")
    assert scores.parse.pixel_accuracy > 0.97
    assert picture(client.models.get("facade-parser", "drawn", accept="png").content).ndim == 3
    assert parse(server, files={}, model="drawn").json()["floors"] == 6
