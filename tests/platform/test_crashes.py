"""SIGKILL for each part, and for all of them. Every test leaves the platform ready again."""

import resource
import signal
import sys

import psutil
import pytest

from support.rig import ASYNC, Rig, script
from support.server import eventually, is_alive


@pytest.fixture(scope="module")
def shared_rig(tmp_path_factory):
    with Rig(tmp_path_factory.mktemp("crashes")) as rig:
        yield rig


@pytest.fixture
def rig(shared_rig):
    yield shared_rig
    eventually(shared_rig.ready)


def parts(rig):
    return rig.http.get("/readyz").json()["parts"]


@pytest.mark.parametrize(
    ("victim", "starts"), [("child", 2), ("short", 2), ("gateway", 1), ("queue", 1)]
)
def test_a_running_job_survives(rig, victim, starts):
    job_id = rig.submit(name=victim, seconds=2)
    child = psutil.Process(rig.wait_for(victim))
    (child if victim == "child" else rig.part(victim)).kill()
    assert rig.ended(job_id)["state"] == "succeeded"
    assert (len(rig.pids(victim)), len(rig.pids(victim, "end"))) == (starts, 1)


def test_training_resumes_after_everything_is_killed(rig):
    running = rig.train("resumed", name="all", seconds=3, checkpoints=True).json()["id"]
    queued = rig.train("queued").json()["id"]
    eventually(lambda: rig.job(running)["progress"] > 0.1)
    for process in [psutil.Process(rig.process.pid), *rig.processes()]:
        if is_alive(process):
            process.kill()
    rig.process.wait()
    rig.start()
    assert [rig.ended(job)["state"] for job in (running, queued)] == ["succeeded"] * 2
    assert len(rig.pids("all", "resume")) == 1


def test_stopping_hands_a_job_back_without_counting_a_crash(rig):
    job_id = rig.submit(name="stopped", seconds=2)
    rig.wait_for("stopped")
    everything = rig.processes()
    rig.stop()
    assert rig.process.returncode == 0
    eventually(lambda: not any(map(is_alive, everything)))
    rig.start()
    job = rig.ended(job_id)
    assert (job["state"], job["crashes"]) == ("succeeded", 0)


def test_a_crash_after_publishing_does_not_publish_twice(rig):
    job_id = rig.train("single", name="published", linger=1).json()["id"]
    process = psutil.Process(rig.wait_for("published", "publish"))
    process.suspend()
    assert rig.http.post(f"/v1/jobs/{job_id}/cancel").status_code == 409
    process.kill()
    assert rig.ended(job_id)["state"] == "succeeded"
    assert len(rig.pids("published", "publish")) == 2
    assert rig.http.get("/v1/boundary/models/single").json()["versions"] == [1]


def test_a_job_longer_than_its_lease_starts_once_even_if_redis_was_away(rig):
    job_id = rig.submit(name="long", hold_gil=10)
    rig.wait_for("long")
    queue = rig.part("queue")
    queue.suspend()
    assert rig.detect(script(), ASYNC).status_code == 503
    queue.resume()
    assert rig.ended(job_id)["state"] == "succeeded"
    assert len(rig.pids("long")) == 1


def test_a_job_that_kills_its_worker_fails_after_three_attempts(rig):
    job = rig.ended(rig.submit(name="poison", crash=True))
    assert (job["state"], len(rig.pids("poison"))) == ("failed", 3)
    assert "Segmentation fault" in job["error"]["detail"]


def test_a_frozen_worker_loses_its_job_and_cannot_finish_it_later(rig):
    job_id = rig.train("fenced", name="frozen", seconds=1).json()["id"]
    frozen = [psutil.Process(rig.wait_for("frozen")), rig.part("training")]
    for process in frozen:
        process.suspend()
    eventually(lambda: rig.job(job_id)["crashes"] == 1)
    for process in frozen:
        process.resume()
    assert rig.ended(job_id)["state"] == "succeeded"
    assert len(rig.pids("frozen", "publish")) == 1


@pytest.mark.skipif(sys.platform != "linux", reason="sets another process's limits")
def test_a_full_disk_gives_a_clear_error_and_no_model(rig):
    # A cap on file size fails a write half-way just as a full disk does, and needs no root.
    [child] = eventually(rig.part("training").children)
    child.rlimit(resource.RLIMIT_FSIZE, (1_000_000, resource.RLIM_INFINITY))
    job = rig.ended(rig.train("large", size=2_000_000).json()["id"])
    child.kill()
    assert (job["error"]["status"], "disk is full" in job["error"]["detail"]) == (507, True)
    assert rig.http.get("/v1/boundary/models/large").status_code == 404
    assert not list(rig.store.glob("unfinished/*"))


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP])
def test_requests_succeed_without_the_cache(rig, blow):
    launcher, cache = psutil.Process(rig.process.pid), rig.part("cache")
    launcher.suspend()
    cache.send_signal(blow)
    assert [rig.detect(script(blow=blow)).status_code for _ in range(3)] == [200] * 3
    assert not parts(rig)["cache"]
    cache.kill()
    launcher.resume()
    eventually(lambda: "hit" in rig.detect(script(after=blow)).headers["cache-status"])


def test_a_dead_service_is_503_and_shows_in_readyz(rig):
    launcher, host = psutil.Process(rig.process.pid), rig.part("host")
    launcher.suspend()
    host.kill()
    response = rig.detect(script(name="nobody"))
    assert (response.status_code, response.headers["retry-after"]) == (503, "1")
    assert "boundary service does not answer" in response.json()["detail"]
    assert [name for name, up in parts(rig).items() if not up] == ["boundary"]
    assert rig.ended(rig.submit())["state"] == "succeeded"
    launcher.resume()


@pytest.mark.skipif(
    sys.platform != "linux", reason="only Linux ties a child's life to its parent's"
)
def test_killing_the_launcher_leaves_nothing_behind(rig):
    everything = rig.processes()
    rig.process.kill()
    rig.process.wait()
    eventually(lambda: not any(map(is_alive, everything)))
    rig.start()
