"""Training a detector of shape: a model for each class, its threshold, and the card."""

import importlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Protocol, cast

import numpy as np

from shapewise_core.compute import parallel, progress
from shapewise_core.errors import InvalidInputError
from shapewise_core.learning.model_file import Card, ModelFile
from shapewise_core.media.box_annotations import Mark
from shapewise_core.media.box_datasets import read_box_dataset
from shapewise_core.media.images import encode_png
from shapewise_core.vision import box_benchmark
from shapewise_core.vision.box_benchmark import Curve
from shapewise_detection import drawing, evaluation, shape_models
from shapewise_detection.examples import Example, boxes_to_learn, read_examples
from shapewise_detection.shape_models import ShapeClass, ShapeModel

FEWEST_BOXES = 10

_HELD_OUT = 6
_FEWEST_FOR_HOLDING_OUT = 36
_MOST_VALIDATION_IMAGES = 100
_THRESHOLDS = (-0.6, 0.3)
"""A few validation images can put the best threshold anywhere; it is kept within these."""
_UNVALIDATED_THRESHOLD = -0.2


@dataclass(frozen=True, kw_only=True)
class ShapeRecipe:
    """The options of all the methods. Each refuses those that are not its own."""

    seed: int = 0
    rotation: bool = False
    chamfer: bool = False
    transfer: Literal["", "labels", "values"] = ""
    views: int = 1
    modes: int = 20
    articulated: bool = True


class Learner(Protocol):
    """A method's ``training`` module."""

    OPTIONS: tuple[str, ...]
    """The fields of the recipe that it reads, besides the seed."""

    def faults(self, examples: Sequence[Example], recipe: ShapeRecipe) -> list[str]:
        """Why these examples will not do. It is asked before any class is trained."""

    def learn(self, examples: Sequence[Example], recipe: ShapeRecipe) -> ShapeModel: ...


_DEFAULT_RECIPE = ShapeRecipe()


def refuse_foreign(recipe: object, method: str, options: Sequence[str]) -> None:
    """An option that the method would ignore is an error, unless it is at its default."""
    defaults = vars(type(recipe)())
    for name, value in vars(recipe).items():
        if value != defaults[name] and name not in ("seed", *options):
            raise InvalidInputError(f"{name}: is not an option of the method {method}")


def train(
    files: Mapping[str, bytes],
    method: str,
    *,
    labels: Sequence[str] = (),
    recipe: ShapeRecipe = _DEFAULT_RECIPE,
) -> ModelFile:
    """Train the named classes, or all that have enough boxes. A test split is left alone."""
    learner = cast(Learner, importlib.import_module(f"shapewise_detection.{method}.training"))
    refuse_foreign(recipe, method, learner.OPTIONS)
    dataset = read_box_dataset(files)
    images, own_validation = dataset.for_training()
    notes = list(dataset.notes)
    wanted = boxes_to_learn(
        images, labels or list(dataset.labels), FEWEST_BOXES, notes, named=bool(labels)
    )

    faults = []
    for label in wanted:
        skipped: list[str] = []
        with progress.silenced():
            examples = read_examples(files, images, label, skipped)
        if (count := sum(len(each.boxes) for each in examples)) < FEWEST_BOXES:
            faults += [f"{label} has {count} usable boxes, and needs {FEWEST_BOXES}", *skipped]
        faults += [f"{label}: {fault}" for fault in learner.faults(examples, recipe)]
    if faults:
        raise InvalidInputError.listing(f"{method} cannot learn from this data set", faults)

    classes, scores = [], {}
    for index, label in enumerate(wanted):
        start, share = index / len(wanted), 1 / len(wanted)
        with progress.silenced():
            examples = read_examples(files, images, label, notes)
            validation = read_examples(files, own_validation, label, notes)
        if not any(len(each.boxes) for each in validation):
            examples, validation = _held_out(examples)
        with progress.portion(start, start + 0.9 * share):
            model = learner.learn(examples, recipe)
        with progress.portion(start + 0.9 * share, start + share):
            curve = _validate(model, validation, label)
        best = curve.best_threshold()
        threshold = _UNVALIDATED_THRESHOLD if best is None else float(np.clip(best, *_THRESHOLDS))
        classes.append(ShapeClass(label, threshold, model))
        scores[f"threshold_{label}"] = threshold
        if curve.objects:
            scores[f"validation_ap_{label}"] = curve.ap()
    if aps := [value for name, value in scores.items() if name.startswith("validation")]:
        scores["validation_ap"] = float(np.mean(aps))
    card = Card(
        summary=f"{shape_models.METHODS[method]} of {', '.join(wanted)}.",
        data=f"{len(images)} images with {sum(wanted.values())} boxes.",
        options={name: str(getattr(recipe, name)) for name in ("seed", *learner.OPTIONS)},
        scores=scores,
        notes=tuple(dict.fromkeys(notes)),
    )
    plot = encode_png(drawing.captioned([(each.label, each.model.picture()) for each in classes]))
    return replace(shape_models.to_file(method, classes), card=card, plot=plot)


def _held_out(examples: list[Example]) -> tuple[list[Example], list[Example]]:
    """Those to train on, and those to set the threshold by, if there are enough for both."""
    if sum(len(each.boxes) > 0 for each in examples) < _FEWEST_FOR_HOLDING_OUT:
        return examples, []
    return [each for at, each in enumerate(examples) if at % _HELD_OUT], examples[::_HELD_OUT]


def _validate(model: ShapeModel, examples: Sequence[Example], label: str) -> Curve:
    def case(example: Example) -> box_benchmark.Case:
        marks = [Mark("", tuple(box)) for box in example.boxes]
        marks += [Mark("", tuple(box), crowd=True) for box in example.avoided]
        return evaluation.case_of(model.find(example.pixels, evaluation.THRESHOLD, None), marks)

    chosen = examples[:: len(examples) // _MOST_VALIDATION_IMAGES + 1]
    return box_benchmark.curve(parallel.map(case, chosen, stage=f"{label}: validation"))
