"""What every method does with its held-out images: a threshold, and the card's scores."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from shapewise_core.arrays import Doubles
from shapewise_core.media.box_annotations import Mark
from shapewise_core.vision.box_benchmark import Case, Curve
from shapewise_detection.detections import Detection
from shapewise_detection.evaluation import case_of

HELD_OUT = 6
"""One image in so many is held out, if the data set has no val split."""


class Thresholds(NamedTuple):
    """A few validation images can put the best threshold anywhere, so each method bounds it."""

    lowest: float
    highest: float
    unvalidated: float

    def best(self, curve: Curve) -> float:
        found = curve.best_threshold()
        return self.unvalidated if found is None else min(max(found, self.lowest), self.highest)


def case(found: Sequence[Detection], boxes: Doubles, avoided: Doubles) -> Case:
    """The detections in one image, its true `boxes`, and those in which nothing counts."""
    marks = [Mark("", tuple(box)) for box in boxes]
    return case_of(found, marks + [Mark("", tuple(box), crowd=True) for box in avoided])


def card_scores(curves: Mapping[str, Curve], thresholds: Mapping[str, float]) -> dict[str, float]:
    """Each class's threshold; and the AP of each that could be validated, with their mean."""
    scores = {f"validation_ap_{label}": each.ap() for label, each in curves.items() if each.objects}
    if scores:
        scores["validation_ap"] = float(np.mean(list(scores.values())))
    return scores | {f"threshold_{label}": value for label, value in thresholds.items()}
