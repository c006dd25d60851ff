"""Two replicas and two workers that share no disk, only Redis and a real S3 server."""

import json
import os
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress

import pytest

from support.relay import Relay
from support.rig import Rig, script
from support.server import SHAPEWISE, eventually, free_port, zipped


class Fleet:
    def __init__(self, rig, relay, stack):
        self.rig, self.relay, self._stack = rig, relay, stack

    def start(self, *words):
        return self._stack.enter_context(self._part(words))

    @contextmanager
    def _part(self, words):
        own = {
            "SHAPEWISE_DATA_DIR": str(self.rig.folder / f"part-{free_port()}"),
            "SHAPEWISE_QUEUE_URL": f"unix://{self.rig.socket('queue')}",
        }
        command, environment = [*SHAPEWISE, *words], self.rig.environment | own
        with subprocess.Popen(command, env=environment, start_new_session=True) as process:
            try:
                yield process
            finally:
                kill(process)


def kill(process):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)


@pytest.fixture(scope="module")
def fleet(tmp_path_factory, s3):
    addresses = [f"127.0.0.1:{free_port()}" for _ in range(2)]
    with ExitStack() as stack:
        relay = stack.enter_context(Relay(int(s3.environment["AWS_ENDPOINT_URL"].split(":")[2])))
        rig = Rig(
            tmp_path_factory.mktemp("fleet"),
            "--no-workers",
            store_url=s3.new_url(),
            service_addresses=json.dumps({"boundary": ", ".join(addresses)}),
        )
        rig.environment |= s3.environment | {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{relay.port}"}
        fleet = Fleet(stack.enter_context(rig), relay, stack)
        fleet.hosts = [fleet.start("host", "--listen", address) for address in addresses]
        fleet.workers = [fleet.start("worker", "--queue", "short") for _ in range(2)]
        fleet.start("worker", "--queue", "training")
        eventually(rig.ready, 120)
        eventually(
            lambda: all(rig.run("health", a, check=False).returncode == 0 for a in addresses)
        )
        yield fleet


def answering(rig, name, count):
    """The replicas that compute some new requests."""
    for _ in range(count):
        assert rig.detect(script(name=name), {"Cache-Control": "no-store"}).status_code == 200
    return set(rig.pids(name))


def test_a_model_trained_by_a_worker_serves_on_every_replica(fleet):
    rig = fleet.rig
    assert rig.ended(rig.train("shared", size=7).json()["id"])["state"] == "succeeded"
    eventually(lambda: answering(rig, "turns", 2) == {host.pid for host in fleet.hosts})
    for _ in range(4):
        response = rig.detect(script(name="trained"), {"Cache-Control": "no-store"}, model="shared")
        assert response.json()["width"] == 7
    assert len(set(rig.pids("trained"))) == 2
    assert not list(rig.folder.glob("*/store"))


def test_a_busy_replica_is_passed_over(fleet):
    rig = fleet.rig
    with ThreadPoolExecutor() as pool:
        gate = rig.folder / "gate-busy"
        pool.submit(rig.detect, script(name="long", until=str(gate)))
        try:
            busy = rig.wait_for("long")
            assert busy not in answering(rig, "brief", 6)
        finally:
            gate.touch()


def test_a_batch_runs_from_the_bucket(fleet):
    files = {"batch": zipped({f"{n}.json": script(number=n) for n in range(6)})}
    job = fleet.rig.ended(fleet.rig.http.post("/v1/boundary/detect", files=files).json()["id"])
    result = fleet.rig.http.get(f"/v1/jobs/{job['id']}/result?accept=application/json")
    assert result.json()["succeeded"] == 6


def test_a_job_outlasts_an_outage_of_the_store(fleet):
    rig, gate = fleet.rig, fleet.rig.folder / "gate-outage"
    job_id = rig.submit(name="outage", until=str(gate))
    rig.wait_for("outage")
    assert rig.detect(script()).status_code == 200
    fleet.relay.cut()
    try:
        gate.touch()
        assert rig.http.get("/readyz").json()["parts"]["store"] is False
        assert rig.detect(script(), model="shared").status_code == 503
        assert rig.detect(script()).status_code == 200  # A shipped model needs no store.
        eventually(lambda: rig.record(job_id).attempt > 1)
    finally:
        fleet.relay.up = True
    job = rig.ended(job_id)
    assert (job["state"], job["crashes"]) == ("succeeded", 0)


def test_killing_a_replica_and_a_worker_under_load_fails_nothing(fleet):
    rig, gate, over = fleet.rig, fleet.rig.folder / "gate-kill", threading.Event()

    def load(_):
        statuses = []
        while not over.is_set() and len(statuses) < 2000:
            request = script(name="load", until=str(gate))
            statuses.append(rig.detect(request, {"Cache-Control": "no-store"}).status_code)
        return statuses

    jobs = [rig.submit(name="held", number=number, until=str(gate)) for number in range(12)]
    with ThreadPoolExecutor(4) as pool:
        loads = pool.map(load, range(4))
        try:
            rig.wait_for("held", times=4)  # Both processes of both workers.
            eventually(lambda: fleet.hosts[0].pid in rig.pids("load"))
            kill(fleet.hosts[0])
            kill(fleet.workers[0])
            gate.touch()
            ended = [rig.ended(job_id) for job_id in jobs]
        finally:
            gate.touch()
            over.set()
    assert {status for statuses in loads for status in statuses} == {200}
    assert {job["state"] for job in ended} == {"succeeded"}
    assert sum(job["crashes"] for job in ended) == 2
    assert rig.ready()
