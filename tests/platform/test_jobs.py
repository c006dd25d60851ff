import io
import json
import zipfile
from concurrent.futures import ThreadPoolExecutor

import psutil

from support.rig import ASYNC, Rig, model_bytes, script
from support.server import eventually, is_alive, zipped


def submit_batch(rig, files, **fields):
    response = rig.http.post("/v1/boundary/detect", files={"batch": zipped(files)}, data=fields)
    assert response.status_code == 202, response.text
    return response.json()["id"]


def test_a_job_gives_what_a_call_gives_in_every_type(rig):
    response = rig.detect(image := script(name="plain"), ASYNC)
    assert (response.status_code, response.json()["state"]) == (202, "queued")
    location = response.headers["location"]
    job = rig.ended(response.json()["id"])
    assert (job["state"], job["progress"], job["error"]) == ("succeeded", 1, None)
    for accept in ("application/json", "image/png"):
        result = rig.http.get(f"{location}/result", headers={"Accept": accept})
        assert result.content == rig.detect(image, {"Accept": accept}).content
    assert rig.http.get(f"{location}/result", headers={"Accept": "image/gif"}).status_code == 406
    eventually(lambda: not (rig.store / "jobs" / job["id"] / "work").exists())


def test_events_tell_stage_progress_and_time_left(rig):
    with rig.http.stream("GET", f"/v1/jobs/{rig.submit(seconds=3)}/events") as stream:
        events = [json.loads(line[6:]) for line in stream.iter_lines() if line.startswith("data: ")]
    progress = [event["progress"] for event in events]
    assert progress == sorted(progress)
    assert any(event["stage"] == "working" and event["seconds_left"] for event in events)
    assert events[-1]["state"] == "succeeded"


def test_a_failed_job_says_why(rig):
    job = rig.ended(rig.detect(b"not JSON", ASYNC).json()["id"])
    assert (job["state"], job["error"]["status"]) == ("failed", 422)
    assert rig.http.get(f"/v1/jobs/{job['id']}/result").json() == job["error"]


def test_what_is_quick_to_check_is_refused_at_once(rig):
    def train(dataset):
        return rig.http.post("/v1/boundary/train", files={"dataset": dataset}, data={"name": "a"})

    assert "dataset: the file is not a zip" in train(b"words").json()["detail"]
    assert "no files" in train(zipped({".DS_Store": b""})).json()["detail"]
    assert rig.train("no/slash").status_code == 422
    assert rig.detect(script(), ASYNC, model="absent").status_code == 404
    assert rig.http.get("/v1/jobs/unknown").status_code == 404
    assert not list(rig.store.glob("unfinished/*"))


def test_cancelling_stops_the_work(rig):
    job_id = rig.submit(name="cancelled", seconds=600)
    rig.wait_for("cancelled")
    assert rig.http.get(f"/v1/jobs/{job_id}/result").status_code == 409
    assert rig.http.post(f"/v1/jobs/{job_id}/cancel").json()["state"] == "cancelled"
    rig.wait_for("cancelled", "stop")
    assert rig.http.post(f"/v1/jobs/{job_id}/cancel").status_code == 200


def test_cancelling_stops_a_kernel_that_never_looks_up(rig):
    job_id = rig.submit(name="deaf", hold_gil=600)
    process = psutil.Process(rig.wait_for("deaf"))
    rig.http.post(f"/v1/jobs/{job_id}/cancel")
    eventually(lambda: not is_alive(process))
    assert rig.ended(rig.submit())["state"] == "succeeded"
    assert (rig.job(job_id)["state"], len(rig.pids("deaf"))) == ("cancelled", 1)


def test_an_ended_job_cannot_be_cancelled(rig):
    assert rig.http.post(f"/v1/jobs/{rig.ended(rig.submit())['id']}/cancel").status_code == 409


def test_training_does_not_starve_short_jobs(rig):
    running, waiting = (rig.train("slow", name=name, seconds=600).json()["id"] for name in "AB")
    rig.wait_for("A")
    assert rig.ended(rig.submit())["state"] == "succeeded"
    assert rig.job(waiting)["state"] == "queued"
    for job_id in (waiting, running):
        rig.http.post(f"/v1/jobs/{job_id}/cancel")
    rig.ended(rig.train("after").json()["id"])
    assert not rig.pids("B")
    assert rig.http.get("/v1/boundary/models/slow").status_code == 404


def test_idle_workers_share_a_jobs_items_and_their_death_costs_it_nothing(rig):
    job = rig.ended(rig.submit(name="helped", spread=True))
    assert (job["state"], job["crashes"]) == ("succeeded", 0)
    assert rig.pids("helped", "fatal")[0] != rig.pids("helped")[0]
    assert rig.ended(rig.submit())["state"] == "succeeded"


def test_an_idempotency_key_gives_one_job(rig):
    key = {"Idempotency-Key": "a b/c"}
    with ThreadPoolExecutor(4) as pool:
        ids = set(pool.map(lambda _: rig.train("once", key).json()["id"], range(4)))
    assert len(ids) == 1
    rig.ended(*ids)
    assert rig.train("once", key).json()["id"] in ids
    assert rig.train("once", key, size=4).status_code == 409
    assert rig.http.get("/v1/boundary/models/once").json()["versions"] == [1]


def test_listing_pages_from_the_newest(rig):
    ids = [rig.ended(rig.submit())["id"] for _ in range(5)][::-1]
    first = rig.http.get("/v1/jobs", params={"page_size": 3, "state": "succeeded"}).json()
    second = rig.http.get(
        "/v1/jobs", params={"page_size": 2, "page_token": first["next_page_token"]}
    )
    assert [job["id"] for job in first["jobs"] + second.json()["jobs"]] == ids
    assert rig.http.get("/v1/jobs", params={"state": "running"}).json()["jobs"] == []


def test_old_jobs_expire_with_their_files(tmp_path):
    with Rig(tmp_path, job_keep_seconds=2) as rig:
        job_id = rig.submit(seconds=3)
        assert rig.ended(job_id)["state"] == "succeeded"
        eventually(lambda: rig.job(job_id).get("status") == 404)
        eventually(lambda: not list(rig.store.glob("jobs/*")))


class TestBatches:
    def test_each_file_has_an_outcome(self, rig):
        good = {f"trip/é {n}.JPG": script(name="spread", seconds=0.5, n=n) for n in range(6)}
        files = good | {"trip/bad.jpg": b"?", "trip/fatal.jpg": script(crash=True)}
        job_id = submit_batch(rig, files | {"__MACOSX/._a.jpg": b""}, accept="image/png")
        assert rig.ended(job_id)["state"] == "succeeded"

        archive = zipfile.ZipFile(io.BytesIO(rig.http.get(f"/v1/jobs/{job_id}/result").content))
        report = json.loads(archive.read("outcomes.json"))
        outcomes = {outcome["file"]: outcome for outcome in report["outcomes"]}
        assert (outcomes.keys(), report["failed"]) == (files.keys(), 2)
        for name, content in good.items():
            assert archive.read(outcomes[name]["output"]) == b"png " + content
        assert "not a script" in outcomes["trip/bad.jpg"]["error"]["detail"]
        assert "worker died" in outcomes["trip/fatal.jpg"]["error"]["detail"]
        assert len(set(rig.pids("spread"))) > 1

    def test_single_jobs_go_first_and_cancelling_stops_every_file(self, rig):
        job_id = submit_batch(
            rig, {f"{n}.jpg": script(name="many", seconds=0.5) for n in range(500)}
        )
        eventually(lambda: rig.job(job_id)["progress"])
        assert rig.ended(rig.submit())["state"] == "succeeded"
        assert rig.http.post(f"/v1/jobs/{job_id}/cancel").json()["state"] == "cancelled"
        assert 'shapewise_queued_jobs{queue="short"} 0.0' in rig.http.get("/metrics").text
        assert len(rig.pids("many")) < 500


class TestModels:
    def test_a_new_version_is_used_at_once_and_never_cached_as_the_old(self, rig):
        def width(model):
            return rig.detect(script(), model=model).json().get("width")

        assert rig.publish("mine", 5).json()["version"] == 1
        assert width("mine") == 5
        rig.publish("mine", 6)
        assert (width("mine"), width("mine@1")) == (6, 5)
        assert rig.http.delete("/v1/boundary/models/mine@2").json() == {"versions": [2]}
        assert (width("mine"), width("mine@2")) == (5, None)
        rig.http.delete("/v1/boundary/models/mine")
        assert width("mine") is None
        assert rig.publish("mine", 7).json()["version"] == 3

    def test_list_and_export(self, rig):
        rig.publish("listed", 9)
        models = rig.http.get("/v1/boundary/models").json()["models"]
        assert {("default", 0), ("listed", 1)} <= {(m["name"], m["version"]) for m in models}
        assert rig.http.get("/v1/boundary/models/listed/export").content == model_bytes(9)

    def test_shipped_models_cannot_change(self, rig):
        assert rig.publish("default", 2).status_code == 409
        assert rig.http.delete("/v1/boundary/models/default").status_code == 409

    def test_unusable_files_are_not_published(self, rig):
        for content in (b"junk", model_bytes(1, "action"), model_bytes((2, 2))):
            response = rig.http.post(
                "/v1/boundary/models", files={"file": content}, data={"name": "x"}
            )
            assert response.status_code == 422
        assert rig.http.get("/v1/boundary/models/x").status_code == 404
        assert rig.http.get("/v1/nothing/models").status_code == 404
