"""From a user's data set to a finished detector of curves: checked, trained, scored, and carded."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from shapewise_core.compute import progress
from shapewise_core.errors import InvalidInputError
from shapewise_core.learning.curve_evaluation import Finder, score
from shapewise_core.learning.model_file import ModelFile
from shapewise_core.media.archives import Archive
from shapewise_core.media.curve_datasets import CheckedLabel, CurveDataset, check_labels
from shapewise_core.media.curve_labels import LabelKind
from shapewise_core.media.labelled_files import find_layout
from shapewise_core.vision.curve_benchmark import TOLERANCE, CurveScores

_HELD_OUT_SHARE = 0.15
_MOST_HELD_OUT = 30


def train_detector(
    dataset: Archive,
    learn: Callable[[CurveDataset], ModelFile],
    load: Callable[[ModelFile], Finder],
    options: Mapping[str, object],
    *,
    labels: LabelKind,
    max_side: int,
    seed: int,
    axes: bool = False,
    tolerance: float = TOLERANCE,
) -> ModelFile:
    """`learn` a model from ``images/`` beside ``labels/``, and note the `options` on its card.

    The ``val`` split, or else 15% of the images and at most 30, is held out to choose the
    threshold and score the model. A ``test`` split is never read. The keywords are those of
    `curve_evaluation.evaluate_detector`.
    """
    layout = find_layout(dataset)
    if not layout.of("train"):
        raise InvalidInputError(
            "every image lies in a folder named for validation or testing, and those are never "
            "trained on; put some in a folder named train"
        )
    with progress.portion(0, 0.03):
        entries = layout.of("train") + layout.of("val")
        checked = check_labels(dataset, entries, kind=labels, axes=axes, max_side=max_side)
    training, validation = (CurveDataset(dataset, part) for part in _hold_out(checked, seed))

    with progress.portion(0.03, 0.96):
        model = learn(training)
    with progress.portion(0.96, 1):
        # A threshold of one half leaves the detector's response as it is.
        scores = score(load(with_threshold(model, 0.5)), validation, tolerance=tolerance)

    options = {**options, "labels": labels, "max_side": max_side, "seed": seed}
    notes = layout.notes
    if tests := layout.of("test"):
        notes += (f"The test split was not read ({len(tests)} of {len(layout.entries)} images).",)
    card = model.card.model_copy(
        update={
            "data": f"{len(training)} training and {len(validation)} validation images",
            "options": {name: str(value) for name, value in options.items()} | model.card.options,
            "scores": {
                "validation_ods": scores.ods,
                "validation_ois": scores.ois,
                "validation_ap": scores.ap,
            },
            "notes": model.card.notes + notes,
        }
    )
    model = with_threshold(model, _middle_of_the_best(scores))
    return replace(model, card=card, plot=scores.plot("Validation images"))


def with_threshold(model: ModelFile, threshold: float) -> ModelFile:
    """The model, set to give 0.5 where its method gives `threshold`."""
    return replace(model, config={**model.config, "threshold": threshold})


def threshold_of(model: ModelFile) -> float:
    """What `with_threshold` set, checked."""
    threshold = model.config.get("threshold", 0.5)
    if not isinstance(threshold, float) or not 1e-4 <= threshold <= 1 - 1e-4:
        raise InvalidInputError(f"the model's threshold is {threshold!r}, not between 0 and 1")
    return threshold


def _hold_out(checked: list[CheckedLabel], seed: int) -> tuple[list[CheckedLabel], ...]:
    """The labels to train on and those to validate on. Both parts have some curves."""
    held_out = {at for at, label in enumerate(checked) if label.entry.split == "val"}
    drawn = [at for at, label in enumerate(checked) if len(label.indices)]
    if not held_out:
        count = min(_MOST_HELD_OUT, max(1, round(_HELD_OUT_SHARE * len(drawn))))
        held_out = set(np.random.default_rng(seed).permutation(drawn)[:count].tolist())
    if held_out.isdisjoint(drawn) or held_out.issuperset(drawn):
        raise InvalidInputError(
            "training needs at least two images with curves in their labels: one to learn "
            "from and one to validate on"
        )
    return (
        [label for at, label in enumerate(checked) if at not in held_out],
        [checked[at] for at in sorted(held_out)],
    )


def _middle_of_the_best(scores: CurveScores) -> float:
    """On easy data many thresholds are as good as the best, and the middle one is the safest."""
    best = max(point.f for point in scores.curve)
    return float(np.median([point.threshold for point in scores.curve if point.f >= best - 0.001]))
