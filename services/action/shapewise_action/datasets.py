"""A folder of clips for each action, and perhaps a ``boxes.json`` that says where the actor is."""

import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Any, Self

import numpy as np

from shapewise_action.windows import check_length
from shapewise_core.arrays import Bools, Floats
from shapewise_core.compute import parallel
from shapewise_core.compute.tasks import Arrays
from shapewise_core.errors import InvalidInputError, naming
from shapewise_core.media.labelled_files import SPLITS, Split, unused_note
from shapewise_core.media.text_files import read_json
from shapewise_core.media.video import VIDEO_SUFFIXES, Video, read_video
from shapewise_core.settings import check_limit

BOXES_FILE = "boxes.json"
_FAR = 1e9  # Pixels: outside any video.
_BOXES_FORM = "must be [x0, y0, x1, y1], or a list with such a box or null for each frame"


@dataclass(frozen=True)
class Clip:
    """One labelled video."""

    name: str
    action: str
    split: Split
    boxes: Floats | None = None
    """(frames, 4) with NaN where unknown; or (4,) for all frames."""

    def boxes_in(self, frames: range) -> Floats:
        found = np.full((len(frames), 4), np.nan, np.float32)
        if self.boxes is not None and self.boxes.ndim == 1:
            found[:] = self.boxes
        elif self.boxes is not None:
            given = self.boxes[frames.start : frames.stop]
            found[: len(given)] = given
        return found


def inside(points: Floats, boxes: Floats) -> tuple[Bools, Bools]:
    """Of points (N, frames, 2): which are in their frame's box, and which can be judged at all."""
    within = ((points >= boxes[:, :2]) & (points < boxes[:, 2:])).all(axis=2)
    return np.asarray(within), np.isfinite(points[..., 0] + boxes[:, 0])


@dataclass(frozen=True)
class Clips(Sequence[Arrays]):
    """Indexing gives a clip's file as an item for `tasks.spread`."""

    files: Mapping[str, bytes]
    clips: tuple[Clip, ...]
    notes: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.clips)

    def __getitem__(self, index: Any) -> Any:
        return {"video": np.frombuffer(self.files[self.clips[index].name], np.uint8)}

    def of(self, *splits: str) -> Self:
        chosen = [clip for clip in self.clips if clip.split in splits or "all" in splits]
        return replace(self, clips=tuple(chosen))

    def check(self) -> None:
        """Name every clip that cannot be used, before any time is spent on the others."""

        def fault(clip: Clip) -> InvalidInputError | None:
            try:
                with naming(clip.name):
                    _check(clip, read_video(self.files[clip.name]))
            except InvalidInputError as error:
                return error.bare()
            return None

        if faults := list(
            filter(None, parallel.map(fault, self.clips, stage="checking the clips"))
        ):
            raise InvalidInputError.listing("some clips cannot be used", faults)


def _check(clip: Clip, video: Video) -> None:
    check_length(video)
    if clip.boxes is None:
        return
    if clip.boxes.ndim == 2 and len(clip.boxes) > video.frame_count:
        raise InvalidInputError(f"has {video.frame_count} frames but {len(clip.boxes)} boxes")
    if (clip.boxes[..., :2] >= video.size).any() or np.nanmax(clip.boxes, initial=0) <= 1:
        raise InvalidInputError("its boxes must be in pixels of the upright video, and lie on it")


def read_clips(files: Mapping[str, bytes]) -> Clips:
    """A clip's action is the folder that holds it. ``train`` or ``test`` may be above or below."""
    clips, others, loose = [], [], []
    for name in files:
        path = PurePosixPath(name)
        if path.suffix.lower() not in VIDEO_SUFFIXES:
            others.append(name)
            continue
        folders = list(path.parts[:-1])
        splits = [SPLITS[folder.lower()] for folder in folders if folder.lower() in SPLITS]
        if actions := [folder for folder in folders if folder.lower() not in SPLITS]:
            clips.append(Clip(name, actions[-1], splits[-1] if splits else "train"))
        else:
            loose.append(name)
    if loose or not clips:
        raise InvalidInputError.listing(
            "the data set needs a folder of videos for each action",
            [f"{name} is in none" for name in loose]
            or ["it has no MP4, MOV, AVI, WebM or GIF file"],
        )
    check_limit("max_clips", len(clips), "the data set has {} clips")
    notes: list[str] = []
    for name in [name for name in others if PurePosixPath(name).name.lower() == BOXES_FILE]:
        others.remove(name)
        with naming(name):
            clips, unmatched = _with_boxes(
                clips, read_json(files[name]), PurePosixPath(name).parent
            )
        notes += unused_note([f"the boxes of {key}" for key in unmatched])
    return Clips(files, tuple(clips), (*notes, *unused_note(others)))


def _with_boxes(
    clips: list[Clip], document: Any, folder: PurePosixPath
) -> tuple[list[Clip], list[str]]:
    """A key is any ending of a clip's path, with or without the suffix."""
    if not isinstance(document, dict):
        raise InvalidInputError("must map each clip's name to its boxes")
    meant = defaultdict(set)
    for index, clip in enumerate(clips):
        if (path := PurePosixPath(clip.name)).is_relative_to(folder):
            for parts in (path.parts, path.with_suffix("").parts):
                for start in range(len(parts)):
                    meant["/".join(parts[start:]).casefold()].add(index)
    clips, unmatched = list(clips), []
    for key, boxes in document.items():
        path = PurePosixPath(unicodedata.normalize("NFC", key).replace("\\", "/").casefold())
        if not (indices := meant.get(str(path))):
            unmatched.append(key)
        elif len(indices) > 1:
            raise InvalidInputError(f"{key} could mean {len(indices)} clips; give its folder too")
        else:
            with naming(key):
                clips[min(indices)] = replace(clips[min(indices)], boxes=_boxes(boxes))
    return clips, unmatched


def _boxes(value: Any) -> Floats | None:
    try:
        boxes = np.array(
            [[np.nan] * 4 if each in (None, []) else each for each in value], np.float64
        )
    except (TypeError, ValueError, OverflowError):
        raise InvalidInputError(_BOXES_FORM) from None
    if np.isnan(boxes).all():
        return None
    if boxes.ndim > 2 or boxes.shape[-1] != 4:
        raise InvalidInputError(_BOXES_FORM)
    if not ((boxes[..., :2] <= boxes[..., 2:]).all(axis=-1) | np.isnan(boxes).all(axis=-1)).all():
        raise InvalidInputError(_BOXES_FORM)
    return boxes.clip(-_FAR, _FAR).astype(np.float32)
