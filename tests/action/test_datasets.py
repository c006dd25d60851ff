import json
import unicodedata

import numpy as np
import pytest

from shapewise_action import training
from shapewise_action.datasets import Clip, read_clips
from shapewise_action.evaluation import localisation
from shapewise_core.errors import InvalidInputError
from support.clips import encoded, scene

BOX = [1, 2, 30, 40]
CLIP = encoded(scene((40, 0)))


def test_the_folder_is_the_action_and_a_split_may_lie_on_either_side():
    names = ["set/Train/wave/a.MP4", "set/wave/test/b.mov", "set/höpp/c.gif", "set/notes.txt"]
    clips = read_clips(dict.fromkeys(names, b""))
    found = [(clip.action, clip.split) for clip in clips.clips]
    assert found == [("wave", "train"), ("wave", "test"), ("höpp", "train")]
    assert clips.notes == ("Not used: set/notes.txt.",)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "key", ["é", "É.MP4", "wave/é.mp4", "wave\\é", "./wave/é", unicodedata.normalize("NFD", "é")]
)
def test_boxes_find_their_clip_however_it_is_named(key, encoding):
    text = json.dumps({key: [BOX, None, BOX], "gone": BOX}, ensure_ascii=False, indent=1)
    boxes = text.replace("\n", "\r\n").encode(encoding)
    clips = read_clips({"set/wave/é.mp4": b"", "set/Boxes.JSON": boxes})
    np.testing.assert_equal(clips.clips[0].boxes_in(range(1, 4))[:, 0], [np.nan, 1, np.nan])
    assert clips.notes == ("Not used: the boxes of gone.",)


@pytest.mark.parametrize(
    ("boxes", "message"),
    [
        ([BOX], "must map"),
        ({"a": BOX}, "could mean 2 clips"),
        ({"x/a": [50, 50, 20, 30]}, "x0, y0, x1, y1"),
        ({"x/a": [BOX, [1, 2]]}, "x0, y0, x1, y1"),
        ({"x/a": "box"}, "x0, y0, x1, y1"),
        ({"x/a": [[None, 1, 9, 9]]}, "x0, y0, x1, y1"),
        ({"x/a": [0.1, 0.1, 0.5, 0.9]}, "in pixels"),
        ({"x/a": [500, 0, 600, 90]}, "in pixels"),
        ({"x/a": [BOX] * 16}, "15 frames but 16 boxes"),
    ],
)
def test_boxes_that_cannot_be_right_are_refused(boxes, message):
    files = {"x/a.mp4": CLIP, "y/a.mp4": CLIP, "boxes.json": json.dumps(boxes).encode()}
    with pytest.raises(InvalidInputError, match=message):
        read_clips(files).check()


def enough(**more):
    return {f"{action}/{n}.mp4": CLIP for action in "xy" for n in range(3)} | more


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.mp4": CLIP}, "a.mp4 is in none"),
        ({"x/a.jpg": b""}, "no MP4"),
        ({f"x/{n}.mp4": CLIP for n in range(3)}, "two actions or more; it found x"),
        (enough(**{"z/a.mp4": CLIP}), "z has 1"),
        (enough(**{"x/cut.mp4": CLIP[:900], "y/no.avi": b"?"}), "(?s)x/cut.mp4: .*y/no.avi: "),
        (enough(**{"x/brief.mp4": encoded(scene((40, 0))[:4])}), "x/brief.mp4: .*too short"),
    ],
)
def test_a_set_that_cannot_teach_is_refused_before_any_tracking(files, message, monkeypatch):
    monkeypatch.delattr(training, "extract")
    with pytest.raises(InvalidInputError, match=message):
        training.train(files)


def test_localisation_follows_equation_4_13():
    within, beyond, absent = [5, 5], [50, 5], [np.nan, np.nan]
    first = np.array([[within, within, beyond, beyond], [within, beyond, beyond, beyond]])
    second = np.array([[absent, within, within, within]])
    clip = Clip("a", "x", "test", np.array([BOX, BOX, BOX, BOX], np.float32))
    assert localisation(clip, 1, [first, second], 0.5) == 4 / 6  # The last frame has no box.
    assert localisation(clip, 1, [first, second], 0.6) == 3 / 6
