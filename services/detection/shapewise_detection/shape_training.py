"""Training a detector of shape: a model for each class, its threshold, and the card."""

import importlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Protocol, cast

from shapewise_core.compute import parallel, progress
from shapewise_core.errors import InvalidInputError
from shapewise_core.learning.model_file import Card, ModelFile
from shapewise_core.media.box_datasets import read_box_dataset
from shapewise_core.media.images import encode_png
from shapewise_core.vision import box_benchmark
from shapewise_core.vision.box_benchmark import Curve
from shapewise_core.vision.captions import captioned
from shapewise_detection import evaluation, shape_models
from shapewise_detection.examples import Example, boxes_to_learn, read_examples
from shapewise_detection.shape_models import ShapeClass, ShapeModel
from shapewise_detection.validation import HELD_OUT, Thresholds, card_scores, case

FEWEST_BOXES = 10

_FEWEST_FOR_HOLDING_OUT = 36
_MOST_VALIDATION_IMAGES = 100
_THRESHOLDS = Thresholds(lowest=-0.6, highest=0.3, unvalidated=-0.2)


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

    classes, curves = [], {}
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
            curves[label] = _validate(model, validation, label)
        classes.append(ShapeClass(label, _THRESHOLDS.best(curves[label]), model))

    card = Card(
        summary=f"{shape_models.METHODS[method]} of {', '.join(wanted)}.",
        data=f"{len(images)} images with {sum(wanted.values())} boxes.",
        options={name: str(getattr(recipe, name)) for name in ("seed", *learner.OPTIONS)},
        scores=card_scores(curves, {each.label: each.threshold for each in classes}),
        notes=tuple(dict.fromkeys(notes)),
    )
    plot = encode_png(captioned([(each.label, each.model.picture()) for each in classes]))
    return replace(shape_models.to_file(method, classes), card=card, plot=plot)


def _held_out(examples: list[Example]) -> tuple[list[Example], list[Example]]:
    """Those to train on, and those to set the threshold by, if there are enough for both."""
    if sum(len(each.boxes) > 0 for each in examples) < _FEWEST_FOR_HOLDING_OUT:
        return examples, []
    return [each for at, each in enumerate(examples) if at % HELD_OUT], examples[::HELD_OUT]


def _validate(model: ShapeModel, examples: Sequence[Example], label: str) -> Curve:
    def judged(example: Example) -> box_benchmark.Case:
        found = model.find(example.pixels, evaluation.THRESHOLD, None)
        return case(found, example.boxes, example.avoided)

    chosen = examples[:: len(examples) // _MOST_VALIDATION_IMAGES + 1]
    return box_benchmark.curve(parallel.map(judged, chosen, stage=f"{label}: validation"))
