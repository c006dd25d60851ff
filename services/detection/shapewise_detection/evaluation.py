"""Scoring a detector on a data set."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from shapewise_core.compute import parallel
from shapewise_core.errors import InvalidInputError, naming
from shapewise_core.learning.splits import choose_split
from shapewise_core.media.box_annotations import Mark
from shapewise_core.media.box_datasets import BoxedImage, corners, read_box_dataset
from shapewise_core.vision import box_benchmark
from shapewise_core.vision.box_benchmark import COCO_OVERLAPS, Case, Curve
from shapewise_detection.detection import Detector, detect_in_file
from shapewise_detection.detections import Detection
from shapewise_detection.dpm.search import Options

THRESHOLD = -1.1
"""Just under the margin that training holds negatives to, below which little true is found."""


@dataclass(frozen=True)
class Evaluation:
    """How a detector did on one split."""

    split: str
    curves: Mapping[str, Curve]
    """For each class that both the detector and the split have, at the chosen overlap."""
    strict_aps: Mapping[str, float]
    """For the same, AP averaged over overlaps from 0.5 to 0.95."""
    results: list[dict[str, Any]]
    """The detections in COCO's results format, each with the name of its image."""
    notes: tuple[str, ...]

    def mean_ap(self, points: int | None = 101) -> float:
        return float(np.mean([curve.ap(points) for curve in self.curves.values()]))


def case_of(found: Sequence[Detection], marks: Sequence[Mark]) -> Case:
    """The detections and the true boxes of one class in one image."""
    return Case(
        boxes=np.array([each.box for each in found], np.float64).reshape(-1, 4),
        scores=np.array([each.score for each in found], np.float64),
        truth=corners(marks),
        crowd=np.array([mark.crowd for mark in marks], bool),
        difficult=np.array([mark.difficult for mark in marks], bool),
    )


def evaluate(
    files: Mapping[str, bytes],
    detector: Detector,
    options: Options,
    *,
    split: str = "",
    label: str = "",
    iou: float = 0.5,
    max_side: int | None = None,
) -> Evaluation:
    """Run the detector once over a split: by default the first there is of test, val and all.

    `label` names the data set's class that a detector of one class is to be scored on.
    """
    dataset = read_box_dataset(files)
    images = dataset.of(split := choose_split(split, dataset.of))
    images.sort(key=lambda image: (isinstance(image.id, str), image.id))  # COCO breaks ties so.
    present = {m.label for image in images for m in image.marks if not (m.crowd or m.difficult)}
    names = _counterparts(detector.labels, sorted(present), label)
    notes = [
        f"The model's {own} is scored as {name}." for own, name in names.items() if own != name
    ]
    if unscored := sorted((present - set(names.values())) | (set(detector.labels) - set(names))):
        notes.append(f"Not scored, as only one side has them: {', '.join(unscored)}.")
    if options.threshold is None:
        options = replace(options, threshold=THRESHOLD)

    def run(image: BoxedImage) -> list[Detection]:
        with naming(image.name):
            found, _ = detect_in_file(files[image.name], [detector], options, max_side=max_side)
        return [replace(each, label=names.get(each.label, each.label)) for each in found]

    pairs = list(zip(images, parallel.map(run, images, stage="detecting"), strict=True))
    curves, strict_aps = {}, {}
    for name in names.values():
        cases = [
            case_of([each for each in found if each.label == name], image.of(name))
            for image, found in pairs
        ]
        curves[name] = box_benchmark.curve(cases, iou)
        aps = [box_benchmark.curve(cases, each).ap() for each in COCO_OVERLAPS]
        strict_aps[name] = float(np.mean(aps))
    results = [
        _result(image, each, dataset.labels[each.label])
        for image, found in pairs
        for each in found
        if each.label in dataset.labels
    ]
    return Evaluation(split, curves, strict_aps, results, (*notes, *dataset.notes))


def _counterparts(own: list[str], present: list[str], label: str) -> dict[str, str]:
    """The data set's name for each of the detector's classes that it has."""
    if label and label not in present:
        raise InvalidInputError(f"label: the split has no {label}; it has {', '.join(present)}")
    wanted = [label] if label else present
    names = {mine: name for name in wanted for mine in own if mine.casefold() == name.casefold()}
    names |= {mine: mine for mine in own if mine in wanted}
    if not names and len(own) == len(wanted) == 1:
        return {own[0]: wanted[0]}
    if not names:
        raise InvalidInputError(
            f"the model finds {', '.join(own)}, but the split has {', '.join(present) or 'nothing'}"
            "; for a model of one class, say with `label` which to score"
        )
    return names


def _result(image: BoxedImage, found: Detection, category: int) -> dict[str, Any]:
    x0, y0, x1, y1 = found.box
    outline = {"segmentation": found.region.coco(image.size)} if found.region else {}
    return outline | {
        "image_id": image.id,
        "category_id": category,
        "bbox": [x0, y0, x1 - x0, y1 - y0],
        "score": found.score,
        "file_name": image.name,
    }
