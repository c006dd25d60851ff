import json
import subprocess
import sys
import zipfile

import pytest

from support.rig import script


@pytest.fixture(params=["in process", "remote"])
def run(request, rig):
    server = ["--server", rig.url] if request.param == "remote" else []
    return lambda *words, **more: rig.run(*words, *server, **more)


@pytest.fixture
def photos(tmp_path):
    (folder := tmp_path / "my [photos]" / "day 1").mkdir(parents=True)
    (folder / "a.png").write_bytes(script(n=1))
    (folder / "é.JPG").write_bytes(script(n=2))
    (folder.parent / "notes.txt").write_bytes(b"words")
    return folder.parent


def test_help_imports_nothing_heavy():
    program = "import sys; from shapewise.cli.main import parser; parser(); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"numpy", "pydantic", "grpc", "httpx"} & set(modules)


def test_a_file_that_is_optional_may_be_left_out(server, tmp_path):
    (edges := tmp_path / "edges.pgm").write_bytes(
        b"P5 60 9 255 " + bytes(240) + b"\xff" * 60 + bytes(240)
    )
    done = server.run("boundary", "contours", "--edges", edges, "--server", server.url)
    assert len(json.loads(done.stdout)["contours"]) == 1


def test_the_outputs_suffix_picks_its_type(run, photos, tmp_path):
    image = photos / "day 1" / "a.png"
    assert json.loads(run("boundary", "detect", image).stdout)["model"] == "default@0"
    run("boundary", "detect", image, "--no-thin", "-o", tmp_path / "out.PNG")
    assert (tmp_path / "out.PNG").read_bytes() == b"png " + image.read_bytes()
    refusal = run("boundary", "detect", image, "-o", tmp_path / "out.gif", check=False)
    assert (refusal.returncode, "png, npz" in refusal.stderr) == (1, True)


def test_a_folder_is_a_batch_and_a_bad_file_is_named(run, photos):
    for _ in range(2):  # The second run must not take the first one's outputs for inputs.
        done = run("boundary", "detect", photos, "-o", photos / "out", check=False)
        assert (done.returncode, json.loads(done.stdout)) == (1, {"succeeded": 2, "failed": 1})
    assert "notes.txt: " in done.stderr
    assert (photos / "out" / "day 1" / "é.png").read_bytes() == b"png " + script(n=2)


def test_a_glob_into_a_zip(run, photos, tmp_path):
    run(
        "boundary",
        "detect",
        tmp_path / "*" / "*" / "*",
        "--accept",
        "json",
        "-o",
        tmp_path / "o.zip",
    )
    assert zipfile.ZipFile(tmp_path / "o.zip").namelist() == ["a.json", "é.json", "outcomes.json"]


@pytest.mark.parametrize("target", ["day 1", "day 1/a.png"])
def test_an_input_is_never_overwritten(run, photos, target):
    refusal = run("boundary", "detect", photos / target, "-o", photos / target, check=False)
    assert "is one of the inputs" in refusal.stderr
    assert (photos / "day 1" / "a.png").read_bytes() == script(n=1)


def test_errors_are_one_line(run, tmp_path):
    done = run("boundary", "detect", tmp_path / "absent.jpg", check=False)
    assert done.stderr == f"shapewise: {tmp_path / 'absent.jpg'}: no such file or folder\n"


def test_training_shows_progress_and_its_model_can_be_exported(run, rig, tmp_path):
    (tmp_path / "script.json").write_bytes(script(seconds=2, size=12))
    done = run("boundary", "train", tmp_path, "--name", "typed")
    assert "working" in done.stderr
    assert "%|" in done.stderr
    run(
        "models", "export", "boundary", json.loads(done.stdout)["model"], "-o", tmp_path / "m.model"
    )
    run("models", "import", "boundary", "copy", tmp_path / "m.model")
    assert rig.detect(script(), model="copy").json()["width"] == 12


def test_a_detached_job_is_collected_later(rig, photos, tmp_path):
    server = ["--server", rig.url]
    started = rig.run("boundary", "detect", photos / "day 1" / "a.png", "--detach", *server)
    job_id = json.loads(started.stdout)["id"]
    assert json.loads(rig.run("jobs", "watch", job_id, *server).stdout)["state"] == "succeeded"
    rig.run("jobs", "result", job_id, "-o", tmp_path / "out.png", *server)
    assert (tmp_path / "out.png").read_bytes() == b"png " + script(n=1)
    assert job_id in rig.run("jobs", "list", "--state", "succeeded", *server).stdout
