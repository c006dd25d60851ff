"""From a user's data set to a finished model: checked, trained, scored, and with its card."""

from dataclasses import replace
from typing import Literal

import numpy as np

from shapewise_boundary import net
from shapewise_boundary.boost import training as boost
from shapewise_boundary.detection import WORKING_SIDE, load
from shapewise_boundary.evaluation import score
from shapewise_core.compute import progress
from shapewise_core.errors import InvalidInputError
from shapewise_core.learning.model_file import ModelFile
from shapewise_core.media.archives import Archive
from shapewise_core.media.curve_datasets import CheckedLabel, CurveDataset, check_labels
from shapewise_core.media.curve_labels import LabelKind
from shapewise_core.media.labelled_files import find_layout
from shapewise_core.vision.curve_benchmark import CurveScores

Method = Literal["boost", "net"]

_HELD_OUT_SHARE = 0.15
_MOST_HELD_OUT = 30


def train(
    dataset: Archive,
    *,
    method: Method = "boost",
    labels: LabelKind = "auto",
    spectral: bool = False,
    steps: int | None = None,
    max_side: int = WORKING_SIDE,
    seed: int = 0,
) -> ModelFile:
    """Train a boundary detector on ``images/`` beside ``labels/``.

    The ``val`` split, or else 15% of the images and at most 30, is held out to choose the
    threshold and score the model. A ``test`` split is never read. `labels` says whether label
    pictures hold ``lines`` or ``regions``. `spectral` gives ``boost`` normalised cuts, which is
    slower to train and to run. `steps` is the length of training for ``net``. Photos and labels
    are reduced to `max_side`.
    """
    if method not in ("boost", "net"):
        raise InvalidInputError(f"method is {method!r}; it must be boost or net")
    if spectral if method == "net" else steps is not None:
        raise InvalidInputError("spectral is an option of method boost, and steps of method net")
    layout = find_layout(dataset)
    if not layout.of("train"):
        raise InvalidInputError(
            "every image lies in a folder named for validation or testing, and those are never "
            "trained on; put some in a folder named train"
        )
    with progress.portion(0, 0.03):
        entries = layout.of("train") + layout.of("val")
        checked = check_labels(dataset, entries, kind=labels, max_side=max_side)
    training, validation = (CurveDataset(dataset, part) for part in _hold_out(checked, seed))

    with progress.portion(0.03, 0.96):
        if method == "net":
            model = net.train(training, steps=steps, seed=seed)
        else:
            model = boost.train(training, spectral=spectral, seed=seed)
    with progress.portion(0.96, 1):
        # A threshold of one half leaves the detector's response as it is.
        scores = score(load(replace(model, config={**model.config, "threshold": 0.5})), validation)

    options = {"method": method, "labels": labels, "max_side": max_side, "seed": seed}
    options |= {"spectral": spectral} if method == "boost" else {"steps": steps or "auto"}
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
    config = {**model.config, "threshold": _middle_of_the_best(scores)}
    return replace(model, config=config, card=card, plot=scores.plot("Validation images"))


def _hold_out(checked: list[CheckedLabel], seed: int) -> tuple[list[CheckedLabel], ...]:
    """The labels to train on and those to validate on. Both parts have some curves."""
    held_out = {at for at, label in enumerate(checked) if label.entry.split == "val"}
    drawn = [at for at, label in enumerate(checked) if len(label.indices)]
    if not held_out:
        count = min(_MOST_HELD_OUT, max(1, round(_HELD_OUT_SHARE * len(drawn))))
        held_out = set(np.random.default_rng(seed).permutation(drawn)[:count].tolist())
    if held_out.isdisjoint(drawn) or held_out.issuperset(drawn):
        raise InvalidInputError(
            "training needs at least two images with boundaries in their labels: one to learn "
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
