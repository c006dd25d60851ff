"""What happens in a video, when, and where."""

from dataclasses import dataclass
from itertools import groupby, pairwise
from statistics import fmean
from typing import NamedTuple

import numpy as np

from shapewise_action import model as models
from shapewise_action.model import Recogniser
from shapewise_action.parts import place
from shapewise_action.trajectories import Trajectories
from shapewise_action.windows import Window, windows
from shapewise_core.arrays import Doubles, Floats
from shapewise_core.media.video import Video
from shapewise_core.vision.resizing import zoomed_points

DRAWN_SECONDS = 60
"""How much of a long video keeps its parts, for the overlay."""
_MOST_TRAJECTORIES = 80  # For each part.
_STRAYS = 2  # The percentage of a part's points that its box leaves out on each side.


class Part(NamedTuple):
    """The group of trajectories that plays one part, in the video's own pixels and frames."""

    first_frame: int
    points: Floats
    """(N, frames, 2) for a sample of the trajectories, and NaN where one is not alive."""
    boxes: Floats
    """(frames, 4), and NaN where none is."""


class Segment(NamedTuple):
    """A stretch of time with one action; or, with an empty `action`, without motion."""

    start: float
    end: float
    action: str
    score: float


@dataclass(frozen=True)
class Recognition:
    """A video without motion has no `action`, `scores` or `parts`."""

    action: str
    scores: dict[str, float]
    """The chance of each action, highest first: the mean over the windows with motion."""
    parts: list[Part]
    """In the window that shows `action` most clearly."""
    timeline: list[Segment]
    drawn: list[list[Part]]
    """The parts of each window's own action, for the first `DRAWN_SECONDS`."""


def recognise(video: Video, model: Recogniser | None = None) -> Recognition:
    """Score each window, keeping no more of them than the answer needs."""
    model = model or models.default()
    totals, moving = np.zeros(len(model.actions)), 0
    clearest = np.full(len(model.actions), -1.0)
    parts: dict[int, list[Part]] = {}
    verdicts, drawn = [], []
    for window in windows(video):
        start, end = window.seconds
        if not window.moves:
            verdicts.append(Segment(start, end, "", 1.0))
            continue
        actor = model.finder(window)
        seen = model.vocabulary.describe(window.tracks, actor)
        placed = place(model.parts, [seen])
        chances = model.calibration(placed.scores[0])
        best, groups = int(chances.argmax()), placed.groups[0]
        wanted = {best, *np.flatnonzero(chances > clearest).tolist()}
        by_group = {
            group: _part(window, actor.tracks.where(seen.members[group]), video)
            for group in np.unique(groups[list(wanted)])
        }
        for action in wanted:
            chosen = [by_group[group] for group in groups[action]]
            if chances[action] > clearest[action]:
                clearest[action], parts[action] = chances[action], chosen
            if action == best and start < DRAWN_SECONDS:
                drawn.append(chosen)
        totals, moving = totals + chances, moving + 1
        verdicts.append(Segment(start, end, model.actions[best], float(chances[best])))

    timeline = merged(verdicts, video.seconds)
    if not moving:
        return Recognition("", {}, [], timeline, [])
    order = np.argsort(-totals, kind="stable")
    scores = {model.actions[action]: float(totals[action] / moving) for action in order}
    return Recognition(model.actions[order[0]], scores, parts[int(order[0])], timeline, drawn)


def merged(windows: list[Segment], seconds: float) -> list[Segment]:
    """Overlapping windows, cut halfway through each overlap, and joined where they agree."""
    cuts = [0.0, *((one.end + other.start) / 2 for one, other in pairwise(windows)), seconds]
    timeline, first = [], 0
    for action, run in groupby(windows, key=lambda window: window.action):
        scores = [window.score for window in run]
        last = first + len(scores)
        timeline.append(Segment(float(cuts[first]), float(cuts[last]), action, fmean(scores)))
        first = last
    return timeline


def _part(window: Window, tracks: Trajectories, video: Video) -> Part:
    zoom: Doubles = np.divide(video.size, window.size)
    points = zoomed_points(window.positions(tracks), zoom).astype(np.float32)
    ordered, alive = np.sort(points, axis=0), np.isfinite(points[..., 0]).sum(axis=0)
    frames, strays = np.arange(len(alive)), alive * _STRAYS // 100
    boxes = np.hstack([ordered[strays, frames], ordered[alive - 1 - strays, frames] + 1])
    boxes = np.clip(boxes, 0, np.tile(video.size, 2)).astype(np.float32)
    return Part(window.first_frame, points[:_MOST_TRAJECTORIES].copy(), boxes)
