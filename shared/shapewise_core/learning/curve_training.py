"""From a user's data set to a finished detector of curves: checked, trained, scored, and carded."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from shapewise_core.compute import progress
from shapewise_core.errors import InvalidInputError
from shapewise_core.learning.cards import amended
from shapewise_core.learning.curve_evaluation import Finder, score
from shapewise_core.learning.methods import choose_method
from shapewise_core.learning.model_file import ModelFile
from shapewise_core.learning.splits import hold_out
from shapewise_core.media.archives import Archive
from shapewise_core.media.curve_datasets import CheckedLabel, CurveDataset, check_labels
from shapewise_core.media.curve_labels import LabelKind
from shapewise_core.media.labelled_files import find_layout
from shapewise_core.vision.curve_benchmark import TOLERANCE, CurveScores

Learner = Callable[..., ModelFile]
"""Takes examples and a ``seed``; and ``steps`` if it is ``net``, or else ``spectral``."""

_AS_GOOD = 0.001  # Of F.


def train_detector(
    dataset: Archive,
    learners: Mapping[str, Learner],
    load: Callable[[ModelFile], Finder],
    *,
    method: str,
    spectral: bool,
    steps: int | None,
    labels: LabelKind,
    max_side: int,
    seed: int,
    axes: bool = False,
    tolerance: float = TOLERANCE,
) -> ModelFile:
    """Learn from ``images/`` beside ``labels/``, by ``net`` or by the one other of `learners`.

    The ``val`` split, or else 15% of the images and at most 30, is held out to choose the
    threshold and score the model. A ``test`` split is never read. For the keywords, see
    `methods.choose_method` and `curve_evaluation.evaluate_detector`.
    """
    (classic,) = learners.keys() - {"net"}
    method = choose_method(method, classic, steps=steps, spectral=spectral)
    own_options = {"steps": steps} if method == "net" else {"spectral": spectral}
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
        model = learners[method](training, seed=seed, **own_options)
    with progress.portion(0.96, 1):
        # A threshold of one half leaves the detector's response as it is.
        scores = score(load(with_threshold(model, 0.5)), validation, tolerance=tolerance)

    notes = layout.notes
    if tests := layout.of("test"):
        notes += (f"The test split was not read ({len(tests)} of {len(layout.entries)} images).",)
    model = amended(
        with_threshold(model, _middle_of_the_best(scores)),
        data=f"{len(training)} training and {len(validation)} validation images",
        options=dict(method=method, **own_options, labels=labels, max_side=max_side, seed=seed),
        scores={
            "validation_ods": scores.ods,
            "validation_ois": scores.ois,
            "validation_ap": scores.ap,
        },
        notes=notes,
    )
    return replace(model, plot=scores.plot("Validation images"))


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
    drawn = [at for at, label in enumerate(checked) if len(label.indices)]
    held_out = hold_out([label.entry.split for label in checked], drawn, seed)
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
    return float(
        np.median([point.threshold for point in scores.curve if point.f >= best - _AS_GOOD])
    )
