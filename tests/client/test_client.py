import pytest

from shapewise import Client
from shapewise_core import errors
from support.rig import model_bytes, script
from support.server import free_port


@pytest.fixture
def client(rig):
    with Client(rig.url, progress=False) as client:
        yield client


def test_paths_and_bytes(client, tmp_path):
    (path := tmp_path / "photo.jpg").write_bytes(image := script(name="client"))
    assert client.boundary.detect(path).strength == client.boundary.detect(image).strength == image
    client.boundary.detect(str(path), thin=False, accept="png").save(tmp_path / "out.png")
    assert (tmp_path / "out.png").read_bytes() == b"png " + image


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"model": "absent"}, errors.NotFoundError),
        ({"max_side": 1}, errors.InvalidInputError),
        ({"misspelt": 1}, errors.InvalidInputError),
        ({"accept": "gif"}, errors.NotAcceptableError),
    ],
)
def test_errors_keep_their_kind(client, options, error):
    with pytest.raises(error):
        client.boundary.detect(script(), **options)


def test_no_server():
    with Client(f"127.0.0.1:{free_port()}") as client, pytest.raises(errors.UnavailableError):
        client.jobs.list()


def test_training_from_a_folder(client, tmp_path):
    (tmp_path / "script.json").write_bytes(script(size=11))
    assert client.boundary.train(tmp_path, name="folder").model == "folder@1"
    assert client.boundary.detect(script(), model="folder").width == 11


def test_jobs(client):
    job = client.boundary.detect.submit(script(seconds=600))
    assert client.job(job.id).cancel().state == "cancelled"
    with pytest.raises(errors.CancelledError):
        job.wait()
    with pytest.raises(errors.InvalidInputError, match="not a script"):
        client.boundary.detect.submit(b"?").result()


def test_models(client):
    assert client.models.import_("boundary", "imported", model_bytes(4)).version == 1
    assert client.models.export("boundary", "imported@1").content == model_bytes(4)
    assert client.models.delete("boundary", "imported").versions == [1]
