"""What users stored with a release opens whole in this one. Mend a failure with a migration."""

import base64
import json

import pytest
from redis import Redis

from shapewise import Client
from shapewise_core.contract.operations import catalogue
from shapewise_core.media.images import read_map
from support import stored

CONTINUOUS = {"net", "mil"}
"""In the other methods, rounding may tip a threshold or a vote on another CPU."""


@pytest.fixture(scope="module")
def client(upgraded):
    with Client(upgraded.url, progress=False) as client:
        yield client


def about(answer, tolerance):
    return {name: pytest.approx(values, abs=tolerance) for name, values in answer.items()}


def restored(server, state):
    """The id of a stored job, now in the queue's Redis. It is not listed for expiry."""
    record = json.loads(text := (stored.FOLDER / "jobs" / f"{state}.json").read_text())
    with Redis(unix_socket_path=server.socket("queue")) as queue:
        queue.set(stored.RECORD_KEY + record["id"], text)
        if state == "queued":
            queue.zadd(stored.QUEUE_KEY, {record["id"]: record["created"]})
    return record["id"]


def test_every_kind_of_model_that_can_be_trained_has_a_fixture():
    for operation in (each for each in catalogue().values() if each.name == "train"):
        kept = {method for service, method in stored.kinds() if service == operation.group}
        missing = set(operation.fields["method"].choices) - kept - {"auto"}
        assert not missing, f"add {operation.group} {missing} to tests/stored/make.py, and run it"


@pytest.mark.parametrize(("service", "method"), stored.kinds())
def test_a_model_gives_the_answer_that_it_gave(client, service, method):
    assert client.models.get(service, name := f"stored-{method}").model.method == method
    expected = about(
        stored.recorded(f"{service}.{method}"), 0.003 if method in CONTINUOUS else 0.03
    )
    assert stored.ask(client, service, method, name) == expected


def test_a_collection_keeps_its_meshes_metadata_and_distances(client):
    expected = stored.recorded("collection")
    assert stored.nearest(client, stored.COLLECTION) == about(expected.pop("nearest"), 0.03)
    assert client.mesh_retrieval.list(stored.COLLECTION).json() == expected
    thumbnail = client.mesh_retrieval.get(stored.COLLECTION, "kin/c.ply", side=32, accept="png")
    assert read_map(thumbnail.content).std() > 0.05


def test_a_job_that_ended_still_has_its_result(upgraded, client):
    job, expected = client.job(restored(upgraded, "succeeded")), stored.recorded("job")
    assert (job.id, job.operation, job.state) == (expected["job"], "boundary detect", "succeeded")
    assert job.result().json().items() >= expected["result"].items()
    assert job.result("png").content == base64.b64decode(expected["result"]["strength"])


def test_a_job_that_was_waiting_is_run(upgraded, client):
    result, expected = client.job(restored(upgraded, "queued")).result(), stored.recorded("job")
    assert result.model == "stored-net@1"
    then = read_map(base64.b64decode(expected["result"]["strength"]))
    assert abs(read_map(result.strength) - then).mean() < 0.02 * then.mean()
