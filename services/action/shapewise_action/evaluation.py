"""How often a model names the action, and how often its parts lie on the actor."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np

from shapewise_action import model as models
from shapewise_action.calibration import calibration_error
from shapewise_action.datasets import Clip, inside, read_clips
from shapewise_action.model import Recogniser
from shapewise_action.recognition import recognise
from shapewise_core.arrays import Floats, Longs
from shapewise_core.compute import progress, tasks
from shapewise_core.compute.tasks import Arrays
from shapewise_core.errors import InvalidInputError
from shapewise_core.learning.model_file import ModelFile
from shapewise_core.learning.splits import choose_split
from shapewise_core.media.labelled_files import unused_note
from shapewise_core.media.video import read_video
from shapewise_core.vision import plots


def confusion(labels: Longs, guesses: Longs, actions: int) -> Longs:
    """How often each true action (row) was taken for each (column). A guess of -1 is none."""
    counts = np.zeros((actions, actions + 1), np.int64)
    np.add.at(counts, (labels, guesses), 1)
    return counts[:, :-1]


@dataclass(frozen=True)
class Scores:
    """A clip in which no motion was found counts as wrong."""

    actions: tuple[str, ...]
    counts: Longs
    confusion: Longs
    calibration_error: float

    @classmethod
    def of(cls, actions: tuple[str, ...], chances: Floats, labels: Longs) -> Self:
        guesses = np.where(chances.any(axis=1), chances.argmax(axis=1), -1)
        return cls(
            actions,
            np.bincount(labels, minlength=len(actions)),
            confusion(labels, guesses, len(actions)),
            calibration_error(chances[guesses >= 0], labels[guesses >= 0]),
        )

    @property
    def by_action(self) -> dict[str, float]:
        rows = zip(self.actions, self.confusion.diagonal(), self.counts, strict=True)
        return {action: float(right / count) for action, right, count in rows if count}

    @property
    def mean_class_accuracy(self) -> float:
        return float(np.mean(list(self.by_action.values())))

    @property
    def accuracy(self) -> float:
        return float(self.confusion.trace() / self.counts.sum())

    def plot(self, title: str) -> bytes:
        shares = self.confusion / np.maximum(self.counts, 1)[:, None]
        return plots.confusion(shares, self.actions, f"{title}: {self.mean_class_accuracy:.1%}")


class Outcome(NamedTuple):
    """Of one split."""

    split: str
    scores: Scores
    localisation: float | None
    guesses: dict[str, str]
    notes: tuple[str, ...]


def localisation(clip: Clip, first_frame: int, parts: Sequence[Floats], overlap: float) -> float:
    """Equation 4.13, for each part's points (N, frames, 2), over the frames that have a box.

    A frame in which a part has no points counts against it. NaN if no frame has a box.
    """
    hits = []
    for points in parts:
        boxes = clip.boxes_in(range(first_frame, first_frame + points.shape[1]))
        within, judged = (each.sum(axis=0) for each in inside(points, boxes))
        hits += list(((judged > 0) & (within >= overlap * judged))[np.isfinite(boxes[:, 0])])
    return float(np.mean(hits)) if hits else np.nan


def evaluate(
    files: Mapping[str, bytes], model: Recogniser, *, split: str = "", overlap: float = 0.5
) -> Outcome:
    """Recognise each clip of a split: by default the first of test, val and all that there is."""
    everything = read_clips(files)
    split = choose_split(split, everything.of)
    clips = everything.of(split)
    unknown = sorted({clip.action for clip in clips.clips} - set(model.actions))
    clips = replace(clips, clips=tuple(clip for clip in clips.clips if clip.action not in unknown))
    if not clips:
        known = ", ".join(model.actions)
        raise InvalidInputError(f"the {split} split has none of the model's actions: {known}")
    with progress.portion(0, 0.02):
        clips.check()
    shared = {"model": np.frombuffer(model.to_file().to_bytes(), np.uint8)}
    with progress.portion(0.02, 1):
        results = tasks.spread(_recognise, shared, clips, stage="recognising")

    located, guesses = [], {}
    for clip, found in zip(clips.clips, results, strict=True):
        parts = [points for name, points in found.items() if name.startswith("part")]
        guesses[clip.name] = model.actions[found["chances"].argmax()] if parts else ""
        if clip.boxes is not None:
            located.append(localisation(clip, int(found["start"]), parts, overlap) if parts else 0)
    labels = np.array([model.actions.index(clip.action) for clip in clips.clips])
    return Outcome(
        split,
        Scores.of(model.actions, np.array([found["chances"] for found in results]), labels),
        float(np.nanmean(located)) if np.isfinite(located).any() else None,
        guesses,
        (
            *clips.notes,
            *unused_note([f"{name} (not one of the model's actions)" for name in unknown]),
        ),
    )


@tasks.task
def _recognise(shared: Arrays, item: Arrays) -> Arrays:
    model = _loaded(shared["model"].tobytes())
    with progress.silenced():
        found = recognise(read_video(item["video"].tobytes()), model)
    return {
        "chances": np.array([found.scores.get(action, 0.0) for action in model.actions]),
        "start": np.array(found.parts[0].first_frame if found.parts else 0),
        **{f"part{index}": part.points for index, part in enumerate(found.parts)},
    }


@lru_cache(maxsize=1)
def _loaded(content: bytes) -> Recogniser:
    return models.load(ModelFile.from_bytes(content))
