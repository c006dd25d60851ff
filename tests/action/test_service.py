"""Training, recognition and evaluation through the running server."""

import json
import tracemalloc

import numpy as np
import pytest

from benchmarks import jhmdb
from shapewise import Client
from shapewise_action import evaluation, model, recognition
from shapewise_core.errors import InvalidInputError
from shapewise_core.learning.model_file import ModelFile
from shapewise_core.media.video import read_video
from support.clips import SIDE, corner, encoded, scene
from support.server import zipped

WAYS = {"left": (-45, 0), "right": (45, 0), "down <b>": (0, 45)}


def boxes(velocity):
    return [[*(at := corner(velocity, n / 30)), *(at + SIDE)] for n in range(15)]


@pytest.fixture(scope="module")
def client(server):
    with Client(server.url, progress=False) as client:
        yield client


@pytest.fixture(scope="module")
def dataset():
    files, located = {"train/left/still.mp4": encoded(scene((0, 0)))}, {}
    for action, velocity in WAYS.items():
        for seed in range(5):
            name = f"{'train' if seed else 'test'}/{action}/{seed}.mp4"
            files[name] = encoded(scene(velocity, seed=2 * seed, pan=(3 * seed, 0)))
            located[name] = boxes(velocity)
    return zipped(files | {"boxes.json": json.dumps(located)})


@pytest.fixture(scope="module")
def trained(client, dataset):
    return client.action.train(dataset, name="ways")


def test_a_trained_model_tells_mirrored_actions_apart_and_finds_the_actor(client, dataset, trained):
    notes = " ".join(trained.card.notes)
    assert "left and right are told apart" in notes
    assert "still.mp4 (no motion)" in notes
    result = client.action.evaluate(dataset, model="ways")
    assert (result.split, result.mean_class_accuracy) == ("test", 1)
    assert result.localisation > 0.9


def test_answers_are_in_the_upright_videos_own_pixels_and_frames(server, trained):
    frames = scene(WAYS["right"], seed=50, rate=60)
    stored = [np.rot90(frame, -1).repeat(3, axis=0).repeat(3, axis=1) for frame in frames]
    files, fields = {"video": encoded(stored, "mov", rate=60, turn=90)}, {"model": "ways"}
    answer = server.http.post("/v1/action/recognize", files=files, data=fields).json()
    assert (answer["action"], answer["width"], answer["frames"]) == ("right", 480, 30)
    assert sum(answer["scores"].values()) == pytest.approx(1)
    assert len(answer["parts"]) == 3
    body = answer["parts"][0]
    for entry in body["boxes"][8:20]:
        at = 3 * corner(WAYS["right"], entry["frame"] / 60)
        assert entry["box"] == pytest.approx([*at, *(at + 3 * SIDE)], abs=20)
    steps = [np.diff([point["x"] for point in each["points"]]) for each in body["trajectories"]]
    assert np.median(np.concatenate(steps)) == pytest.approx(3 * 45 / 60, abs=0.2)

    overlay = server.http.post(
        "/v1/action/recognize", files=files, data=fields, headers={"Accept": "video/mp4"}
    )
    video = read_video(overlay.content)
    assert (video.size, video.seconds) == ((640, 480), pytest.approx(0.5, abs=0.05))


def test_a_long_video_runs_as_a_job_and_gives_a_timeline(client, trained):
    down, left = (scene(np.divide(WAYS[way], 1.5), seconds=1.8) for way in ("down <b>", "left"))
    video = encoded([*down, *[down[-1]] * 30, *[left[0]] * 30, *left])
    timeline = client.action.recognize.submit(video, model="ways").result().timeline
    assert [segment.action for segment in timeline] == ["down <b>", "", "left"]
    assert [segment.start for segment in timeline] == pytest.approx([0, 1.8, 3.8], abs=0.8)
    assert [segment.end for segment in timeline] == [
        *(segment.start for segment in timeline[1:]),
        pytest.approx(5.6),
    ]


def test_a_clip_without_motion_says_so(client):
    result = client.action.recognize(still := encoded(scene((0, 0))))
    assert (result.motion, result.action, len(result.scores), len(result.parts)) == (
        False,
        "",
        0,
        0,
    )
    assert read_video(client.action.recognize(still, accept="mp4").content).frame_count == 15


@pytest.mark.parametrize("shape", [(2, 2), (2, 600), (600, 2)])
def test_any_size_is_answered(shape):
    noise = np.random.default_rng(0).integers(0, 256, (10, *shape, 3), np.uint8)
    found = recognition.recognise(read_video(encoded(noise)))
    assert np.isfinite(list(found.scores.values())).all()


def test_memory_does_not_grow_with_the_length(monkeypatch):
    monkeypatch.setattr(recognition, "DRAWN_SECONDS", 1)
    there = scene((30, 0), seconds=1)

    def peak(repeats):
        video = read_video(encoded((there + there[::-1]) * repeats))
        tracemalloc.start()
        try:
            recognition.recognise(video)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    recognition.recognise(read_video(encoded(there)))
    assert peak(4) < 1.15 * peak(2)


def test_a_damaged_model_is_refused():
    file = model.default().to_file()
    for name, array in (("group0.variances", lambda a: -a), ("parts.groups", lambda a: a[1:])):
        arrays = {**file.arrays, name: array(file.arrays[name])}
        with pytest.raises(InvalidInputError, match="the model's"):
            model.load(ModelFile("action", file.method, arrays, file.config))


def test_the_shipped_model_on_real_clips(datasets):
    files = jhmdb.files("test")
    some = {name: files[name] for name in list(files)[::10]} | {"boxes.json": files["boxes.json"]}
    outcome = evaluation.evaluate(some, model.default())
    assert outcome.scores.accuracy >= 0.4
    assert outcome.localisation >= 0.75
