"""Average precision of detected boxes, by the COCO protocol (Lin et al., ECCV 2014)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from shapewise_core.arrays import Bools, Doubles
from shapewise_core.vision import boxes as geometry
from shapewise_core.vision.plots import Line, precision_recall

MOST_PER_IMAGE = 100
COCO_OVERLAPS = tuple(np.linspace(0.5, 0.95, 10).tolist())


@dataclass(frozen=True)
class Case:
    """One class in one image."""

    boxes: Doubles
    scores: Doubles
    truth: Doubles
    crowd: Bools
    """True boxes around many objects. Any number of detections inside one are ignored."""
    difficult: Bools
    """True boxes that need not be found. One detection of each is ignored."""


@dataclass(frozen=True)
class Curve:
    """Precision and recall after each detection that counts, best first."""

    scores: Doubles
    precision: Doubles
    recall: Doubles
    objects: int

    def ap(self, points: int | None = 101) -> float:
        """The mean best precision at evenly spaced recalls: COCO takes 101 and VOC 2007 took 11.

        None gives the whole area.
        """
        envelope = np.maximum.accumulate(self.precision[::-1])[::-1]
        if points is None:
            return float(envelope @ np.diff(self.recall, prepend=0))
        reached = np.searchsorted(self.recall, np.linspace(0, 1, points))
        return float(np.append(envelope, 0)[reached].mean())

    def best_threshold(self) -> float | None:
        """The score with the best F, halfway to the next. None if nothing true was found."""
        if not self.recall.any():
            return None
        f = self.precision * self.recall / np.maximum(self.precision + self.recall, 1e-12)
        return float(self.scores[f.argmax() :][:2].mean())


def curve(cases: Sequence[Case], overlap: float = 0.5) -> Curve:
    """Match detections to true boxes whose intersection over union is at least `overlap`."""
    matched = [_match(case, overlap) for case in cases]
    scores = np.concatenate([np.empty(0), *(scores for scores, _ in matched)])
    order = np.argsort(-scores, kind="stable")
    hits = np.cumsum(np.concatenate([np.empty(0), *(hits for _, hits in matched)])[order])
    objects = sum(int((~case.crowd & ~case.difficult).sum()) for case in cases)
    return Curve(scores[order], hits / np.arange(1, len(hits) + 1), hits / max(objects, 1), objects)


def _match(case: Case, overlap: float) -> tuple[Doubles, Bools]:
    """The scores of the detections that count, and which are true."""
    order = np.argsort(-case.scores, kind="stable")[:MOST_PER_IMAGE]
    boxes, ignored = case.boxes[order], case.crowd | case.difficult
    inside = geometry.intersections(boxes, case.truth)
    inside /= np.maximum(geometry.areas(boxes), 1e-12)[:, None]
    overlaps = np.where(case.crowd, inside, geometry.overlaps(boxes, case.truth))
    hits, counts = np.zeros(len(order), bool), np.ones(len(order), bool)
    taken = np.zeros(len(case.truth), bool)
    for index in np.flatnonzero((overlaps >= overlap).any(axis=1)):
        free = np.flatnonzero((overlaps[index] >= overlap) & (~taken | case.crowd))
        if len(free):
            best = free[np.lexsort((overlaps[index, free], ~ignored[free]))[-1]]
            taken[best], hits[index], counts[index] = True, not ignored[best], not ignored[best]
    return case.scores[order][counts], hits[counts]


def plot(curves: Mapping[str, Curve], title: str) -> bytes:
    """A PNG of precision against recall, a line for each class."""
    lines = [
        Line(f"{label[:60]}: AP {curve.ap():.3f}", curve.recall, curve.precision)
        for label, curve in curves.items()
    ]
    return precision_recall(lines, title)
