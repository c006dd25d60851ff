"""The windows that training learns from, extracted by as many workers as are idle."""

import heapq
from typing import NamedTuple

import numpy as np

from shapewise_action.datasets import Clip, Clips, inside
from shapewise_action.trajectories import Trajectories
from shapewise_action.windows import Window, windows
from shapewise_core.arrays import Floats
from shapewise_core.compute import checkpoints, progress, tasks
from shapewise_core.compute.tasks import Arrays
from shapewise_core.media.video import read_video

_MOST_WINDOWS = 4  # Of one clip.
_ENOUGH_WINDOWS = 1000
_CLIPS_PER_CHECKPOINT = 64


class Example(NamedTuple):
    """A window of a clip."""

    clip: Clip
    window: Window
    inside: Floats
    """The share of each trajectory that lies in the actor's box, or NaN if that is not known."""


def extract(clips: Clips) -> list[Example]:
    """The windows of each clip with most motion. A clip without any gives none."""
    shared = {"windows": np.clip(_ENOUGH_WINDOWS // len(clips), 1, _MOST_WINDOWS)}
    examples = []
    for start in range(0, len(clips), _CLIPS_PER_CHECKPOINT):
        some = Clips(clips.files, clips.clips[start : start + _CLIPS_PER_CHECKPOINT], ())
        if (kept := checkpoints.load(f"trajectories-{start}")) is None:
            with progress.portion(start / len(clips), (start + len(some)) / len(clips)):
                results = tasks.spread(_track, shared, some, stage="tracking")
            kept = {f"{n}/{name}": v for n, each in enumerate(results) for name, v in each.items()}
            checkpoints.save(f"trajectories-{start}", kept)
        for index, clip in enumerate(some.clips):
            for number in range(kept[f"{index}/count"]):
                window = _unpacked(kept, f"{index}/{number}.")
                examples.append(Example(clip, window, _shares(clip, window, kept[f"{index}/size"])))
    return examples


@tasks.task
def _track(shared: Arrays, item: Arrays) -> Arrays:
    video = read_video(item["video"].tobytes())
    with progress.silenced():
        moving = (window for window in windows(video) if window.moves)
        chosen = heapq.nlargest(
            int(shared["windows"]), moving, lambda each: len(each.tracks.starts)
        )
    arrays = {"count": np.array(len(chosen)), "size": np.array(video.size)}
    for number, window in enumerate(chosen):
        named = window.tracks._asdict() | {name: getattr(window, name) for name in _PLACE}
        arrays |= {f"{number}.{name}": np.asarray(values) for name, values in named.items()}
    return arrays


_PLACE = ("size", "first_frame", "ticks", "seconds")


def _unpacked(arrays: Arrays, prefix: str) -> Window:
    tracks = Trajectories(*(arrays[prefix + name] for name in Trajectories._fields))
    (width, height), first_frame, ticks, seconds = (arrays[prefix + name] for name in _PLACE)
    return Window(tracks, (int(width), int(height)), int(first_frame), ticks, seconds)


def _shares(clip: Clip, window: Window, size: Floats) -> Floats:
    boxes = clip.boxes_in(range(window.first_frame, window.first_frame + len(window.ticks)))
    within, judged = inside(window.positions(window.tracks), boxes * np.tile(window.size / size, 2))
    with np.errstate(invalid="ignore"):
        return np.asarray(within.sum(axis=1) / judged.sum(axis=1), np.float32)
