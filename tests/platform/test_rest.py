import base64
import json
import socket
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from shapewise_core.contract.operations import catalogue
from support.rig import script
from support.server import eventually


def detail(response, status):
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    assert response.json()["status"] == status
    return response.json()["detail"]


def test_json_is_the_default_and_carries_every_field(rig):
    answer = rig.detect(image := script(name="json")).json()
    assert answer["model"] == "default@0"
    assert base64.b64decode(answer["strength"]) == image
    assert (answer["height"], answer["overlay"]) == (0, None)


@pytest.mark.parametrize(
    ("accept", "media_type"),
    [
        ("image/png", "image/png"),
        ("image/*", "image/png"),
        ("application/json;q=0.5, image/png", "image/png"),
        ("image/png, */*", "image/png"),
        ("image/png;q=0, */*", "application/json"),
        ("text/html,*/*;q=0.8", "application/json"),
    ],
)
def test_accept_picks_the_type(rig, accept, media_type):
    assert rig.detect(script(), {"Accept": accept}).headers["content-type"] == media_type


def test_a_rendering_comes_with_a_summary(rig):
    response = rig.detect(script(), accept="image/png")
    assert response.content == b"png {}"
    assert json.loads(response.headers["shapewise-summary"]) == {"model": "default@0", "width": 1}


def test_a_type_not_offered_is_refused(rig):
    assert "image/png" in detail(rig.detect(script(), {"Accept": "image/gif"}), 406)


@pytest.mark.parametrize(
    ("fields", "status", "words"),
    [
        ({"thin": "perhaps"}, 422, "thin: 'perhaps' is not true or false"),
        ({"max_side": "3"}, 422, "max_side: 3 is below the minimum of 32"),
        ({"max_side": "9" * 30}, 422, "max_side: cannot be"),
        ({"thinn": "true"}, 422, "has no field 'thinn'"),
        ({"model": "../../etc"}, 422, "is not a name"),
        ({"model": "absent"}, 404, "no model named absent; it has"),
        ({"model": "default@7"}, 404, "no version 7"),
        ({"model": ["one", "two"]}, 422, "more than once"),
    ],
)
def test_bad_options_are_named(rig, fields, status, words):
    assert words in detail(rig.detect(script(), **fields), status)


def test_bad_bodies_are_named(rig):
    def post(content, kind):
        return rig.http.post("/v1/boundary/detect", content=content, headers={"Content-Type": kind})

    multipart = "multipart/form-data; boundary=b"
    cut = b'--b\r\nContent-Disposition: form-data; name="image"\r\n\r\n{}'
    assert "image: is missing or empty" in detail(rig.detect(b""), 422)
    assert "image: is missing" in detail(rig.http.post("/v1/boundary/detect"), 422)
    assert "not a script" in detail(rig.detect(b"\xff\x00"), 422)
    assert "multipart/form-data" in detail(post(b"\xff\xd8", "image/jpeg"), 422)
    assert "truncated" in detail(post(cut, multipart), 422)
    assert "malformed" in detail(post(b"--b\r\n\0\0\r\n\r\n", multipart), 422)
    assert "no name" in detail(post(b"--b\r\nA: b\r\n\r\nx\r\n--b--\r\n", multipart), 422)


def test_unknown_routes_are_problems_too(rig):
    assert "/v1/nothing" in detail(rig.http.get("/v1/nothing"), 404)
    assert "GET" in detail(rig.http.get("/v1/boundary/detect"), 405)


def test_a_body_too_large_is_refused_before_it_is_sent(rig):
    with socket.create_connection(("127.0.0.1", httpx.URL(rig.url).port)) as connection:
        connection.sendall(
            b"POST /v1/boundary/detect HTTP/1.1\r\nHost: localhost\r\n"
            b"Content-Type: multipart/form-data; boundary=b\r\nContent-Length: 99000000000\r\n\r\n"
        )
        assert connection.recv(4096).startswith(b"HTTP/1.1 413")


def test_a_bug_reaches_the_log_and_not_the_caller(rig):
    response = rig.detect(script(bug=True), {"X-Request-ID": "find-me"})
    assert "a secret" not in detail(response, 500)
    [logged] = [line for line in rig.log_lines() if line.get("request_id") == "find-me"][:1]
    assert "a secret" in logged["exception"]


def test_requests_have_ids_logs_and_metrics(rig):
    request_id = rig.detect(script(), {"X-Request-ID": "two words"}).headers["x-request-id"]
    assert request_id.isalnum()
    [line] = eventually(lambda: [x for x in rig.log_lines() if x.get("request_id") == request_id])
    assert (line["operation"], line["status"]) == ("boundary detect", 200)
    metrics = rig.http.get("/metrics").text
    assert (
        'shapewise_requests_total{operation="boundary detect",protocol="http",status="200"}'
        in metrics
    )
    assert 'shapewise_part_up{part="boundary"} 1.0' in metrics


@pytest.mark.parametrize(
    ("headers", "setting"),
    [
        ({"Host": "photos.example"}, "SHAPEWISE_API_KEYS"),
        ({"Origin": "https://photos.example"}, "SHAPEWISE_CORS_ORIGINS"),
        ({"Origin": "null"}, "SHAPEWISE_CORS_ORIGINS"),
    ],
)
def test_without_keys_web_pages_are_kept_out(rig, headers, setting):
    assert setting in detail(rig.detect(script(), headers), 403)


def test_the_servers_own_pages_may_call(rig):
    assert rig.detect(script(), {"Origin": rig.url}).status_code == 200


def test_openapi_describes_every_route(rig):
    document = rig.http.get("/openapi.json").json()
    for operation in catalogue().values():
        if operation.http_path:
            assert document["paths"][operation.http_path][operation.http_method.lower()]["summary"]
    form = document["paths"]["/v1/boundary/detect"]["post"]["requestBody"]["content"]
    fields = form["multipart/form-data"]["schema"]["properties"]
    assert (fields["thin"]["default"], fields["max_side"]["minimum"]) == (True, 32)
    schema = document["components"]["schemas"]["DetectBoundariesResponse"]
    assert schema["required"] == list(rig.detect(script()).json())
    assert "openapi.json" in rig.http.get("/docs").text


class TestCache:
    def test_a_repeat_is_a_hit(self, rig):
        first = rig.detect(image := script(name="repeat"))
        second = rig.detect(image, thin="true", model="default@0")
        assert first.headers["cache-status"] == "shapewise; fwd=miss"
        assert first.headers["server-timing"].startswith("compute;dur=")
        assert second.headers["cache-status"] == "shapewise; hit"
        assert {rig.detect(image).content for _ in range(3)} == {first.content}
        assert (second.content, len(rig.pids("repeat"))) == (first.content, 1)

    def test_other_options_and_no_cache_compute_again(self, rig):
        rig.detect(image := script(name="again"))
        rig.detect(image, thin="false")
        rig.detect(image, {"Cache-Control": "no-cache"})
        assert len(rig.pids("again")) == 3

    def test_no_store_leaves_nothing(self, rig):
        rig.detect(image := script(name="private"), {"Cache-Control": "no-store"})
        assert "miss" in rig.detect(image).headers["cache-status"]

    def test_identical_concurrent_requests_compute_once(self, rig):
        with ThreadPoolExecutor(8) as pool:
            answers = list(pool.map(rig.detect, [script(name="crowd", seconds=1)] * 8))
        assert [answer.status_code for answer in answers] == [200] * 8
        assert len(rig.pids("crowd")) == 1


class TestGivingUp:
    def test_a_deadline_stops_the_work(self, rig):
        response = rig.detect(script(name="late", seconds=60), {"Request-Timeout": "1"})
        assert "within 1 s" in detail(response, 504)
        rig.wait_for("late", "stop")

    def test_leaving_stops_the_work(self, rig):
        files = {"image": script(name="left", seconds=600)}
        with pytest.raises(httpx.ReadTimeout):
            rig.http.post("/v1/boundary/detect", files=files, timeout=1)
        rig.wait_for("left", "stop")

    def test_shared_work_goes_on_for_those_who_stay(self, rig):
        image = script(name="shared", seconds=2)
        with ThreadPoolExecutor() as pool:
            impatient = pool.submit(rig.detect, image, {"Request-Timeout": "1.5"})
            rig.wait_for("shared")
            assert rig.detect(image).status_code == 200
        assert (impatient.result().status_code, len(rig.pids("shared"))) == (504, 1)
