"""Schemathesis writes requests from the server's own schema.

Its files and names would all be refused at the door, so most are swapped for sound ones. Its
numbers stay, or move to the ends of their ranges. Only a long run (``--fuzz``) trains.
"""

import json
import time
from functools import cache

import pytest
import requests
import schemathesis
from hypothesis import given
from hypothesis import strategies as st
from schemathesis.specs.openapi.checks import content_type_conformance, response_schema_conformance

from shapewise_core.contract.fields import Kind
from shapewise_core.contract.operations import catalogue
from shapewise_core.media.images import encode_png
from support import annotated, creatures, mutation, scenes, shapes, stored
from support.fuzzing import examples, is_long_run
from support.mutation import one
from support.server import zipped
from support.stored import sample

NAME = "fuzzed"
TRAINING_SECONDS = 5
"""How long a training job has to fail before it is cancelled."""
SIZES = [(64, 48)] * 6 + [(1, 1), (2, 300), (300, 1), (17, 9)]


@cache
def datasets():
    discs = {name: encode_png(pixels) for name, pixels in shapes.labelled_files(range(2)).items()}
    facade = annotated.facade_datasets()["grey"]
    folders = {
        "boundary": discs,
        "symmetry": discs,
        "detection": creatures.dataset(10, maps=True)
        if is_long_run()
        else annotated.box_datasets()["voc"],
        "facade-parser": facade | {name.replace("/a", "/b"): file for name, file in facade.items()},
        "action": annotated.action_datasets()["boxes"],
        "mesh-retrieval": {f"kin/{name}": file for name, file in annotated.meshes().items()},
    }
    return {service: zipped(files) for service, files in folders.items()}


def sound(draw, operation, service, name):
    """A value that would be accepted; or None, to leave the field out."""
    kinds = [kind for kind in stored.kinds() if kind[0] == service] or stored.kinds()
    mesh, (*_, cameras, other_camera) = annotated.meshes()["a.ply"], annotated.calibrated_pair()
    match name:
        case "image" | "other" if service != "mesh-retrieval":
            return encode_png(scenes.texture(*one(draw, SIZES)))
        case "mesh" | "other":
            return mesh
        case "video":
            return sample("clip.mp4")
        case "dataset" | "meshes":
            return datasets()[service]
        case "file":
            return stored.model_path(*one(draw, kinds)).read_bytes()
        case "model":
            return f"stored-{'aam' if operation.name == 'align' else one(draw, kinds)[1]}"
        case "name":
            return NAME
        case "id":
            return "kin/a.ply"
        case "metadata":
            return json.dumps(mutation.value(draw, {"a": [1, {"b": "c"}]}))
        case "mask" | "other_mask":
            return one(draw, [None, encode_png(annotated.REGIONS[:48])])
        case "points":
            return annotated.points()["table.csv"]
        case "camera" | "other_camera":
            return cameras["matrix.npy"] if name == "camera" else other_camera
        case "box" | "corners":
            numbers = [9, 9, 50, 40] if name == "box" else [2, 3, 60, 1, 62, 45, 1, 47]
            numbers[draw(st.integers(0, 3))] = one(draw, mutation.NUMBERS)
            return numbers
    return None


def make_plausible(draw, operation, case):
    parts = [
        part for part in (case.path_parameters, case.query, case.body) if isinstance(part, dict)
    ]
    service = (case.path_parameters or {}).get("service", operation.group)
    if isinstance(case.body, dict):
        wanted = [operation.batched and operation.batched.name, "model"]
        wanted += [
            "dataset",
            "camera" * ("other_camera" in case.body),
            "other_camera" * ("camera" in case.body),
        ]
        case.body |= dict.fromkeys(name for name in wanted if name in operation.fields)
    for part in parts:
        for name in list(part):
            field = operation.form_fields.get(name)
            if field is None or name == "service" or field.choices or field.kind is Kind.BOOLEAN:
                continue
            if field.kind in (Kind.INTEGER, Kind.NUMBER) and not field.repeated:
                ends = [field.minimum, field.maximum or 2**31 - 1, one(draw, mutation.NUMBERS)]
                if (end := one(draw, [None, None, *ends])) is not None:
                    part[name] = (
                        int(end) if end in ends[:2] and field.kind is Kind.INTEGER else str(end)
                    )
            elif part[name] is None or draw(st.integers(0, 19)) < 19:
                if (value := sound(draw, operation, service, name)) is not None:
                    part[name] = value
                elif part is not case.path_parameters:
                    del part[name]
    if draw(st.integers(0, 9)) < 9:
        case.headers = {}


@pytest.fixture(scope="module")
def schema(upgraded):
    """With files as plain strings: Schemathesis fails on its own when it spoils a binary field."""
    text = json.dumps(upgraded.http.get("/openapi.json").json())
    return schemathesis.openapi.from_dict(json.loads(text.replace(', "format": "binary"', "")))


@pytest.fixture(scope="module")
def session():
    with requests.Session() as session:
        session.trust_env = False
        yield session


def outcome(server, job, *, training):
    """The status that a job ends with."""
    deadline = time.monotonic() + TRAINING_SECONDS
    while training and not server.job(job)["finished"] and time.monotonic() < deadline:
        time.sleep(0.1)
    if training:
        server.http.post(f"/v1/jobs/{job}/cancel")
    ended = server.ended(job)
    assert not ended["crashes"]
    return ended["error"] or {"status": 200}


@pytest.mark.parametrize(
    "title",
    [
        title
        for title, operation in catalogue().items()
        if operation.http_path and (is_long_run() or operation.queue != "training")
    ],
)
@examples(3)
@given(data=st.data())
def test_no_request_is_the_servers_fault(upgraded, schema, session, title, data):
    operation = catalogue()[title]
    mode = one(
        data.draw,
        [schemathesis.GenerationMode.POSITIVE] * 4
        + [schemathesis.GenerationMode.NEGATIVE] * bool(operation.fields),
    )
    case = data.draw(schema[operation.http_path][operation.http_method].as_strategy(mode))
    make_plausible(data.draw, operation, case)

    response = case.call(base_url=upgraded.url, session=session, timeout=120)
    hurried = response.status_code == 504 and "Request-Timeout" in (case.headers or {})
    assert response.status_code < 500 or hurried, response.text
    case.validate_response(response, checks=[content_type_conformance, response_schema_conformance])
    if response.status_code == 202:
        problem = outcome(upgraded, response.json()["id"], training=operation.queue == "training")
        assert problem["status"] < 500, problem
