"""Training a detector on a data set: a mixture for each class, its threshold, and the card."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from shapewise_core.compute import checkpoints, parallel, progress
from shapewise_core.errors import InvalidInputError
from shapewise_core.learning.model_file import Card, ModelFile
from shapewise_core.media.box_datasets import BoxedImage, corners, read_box_dataset
from shapewise_core.media.images import read_image
from shapewise_core.vision import box_benchmark
from shapewise_core.vision import boxes as geometry
from shapewise_core.vision.box_benchmark import Case, Curve
from shapewise_detection import evaluation
from shapewise_detection.dpm import model
from shapewise_detection.dpm.latent_svm import Recipe, Trainer
from shapewise_detection.dpm.matching import Matcher
from shapewise_detection.dpm.model import Mixture
from shapewise_detection.dpm.samples import Sample
from shapewise_detection.dpm.search import Options, search
from shapewise_detection.dpm.views import View
from shapewise_detection.examples import boxes_to_learn
from shapewise_detection.validation import HELD_OUT, Thresholds, card_scores, case

FEWEST_BOXES = 3
ROOT_ROUNDS = 3
PART_ROUNDS = 4
FINAL_ROUNDS = 2

_FEWEST_FOR_HOLDING_OUT = 18
_MOST_VALIDATION_IMAGES = 300
_THRESHOLDS = Thresholds(lowest=-0.85, highest=0.0, unvalidated=-0.35)
_ROUND_TIMES = (0.5, *[0.5] * ROOT_ROUNDS, *[1] * PART_ROUNDS, 0.5, *[1] * FINAL_ROUNDS)
_DEFAULT_RECIPE = Recipe()


def train(
    files: Mapping[str, bytes], *, labels: Sequence[str] = (), recipe: Recipe = _DEFAULT_RECIPE
) -> ModelFile:
    """Train the named classes, or all, on the train split of a COCO, VOC or YOLO data set.

    A val split is used for thresholds and scores only, and a test split is left alone.
    """
    dataset = read_box_dataset(files)
    notes = list(dataset.notes)
    images, validation = (_decodable(files, each, notes) for each in dataset.for_training())
    counts = boxes_to_learn(
        images, labels or list(dataset.labels), FEWEST_BOXES, notes, named=bool(labels)
    )
    wanted = list(counts)

    mixtures, curves = [], {}
    for index, label in enumerate(wanted):
        with progress.portion(index / len(wanted), (index + 1) / len(wanted)):
            mixture, curve, remarks = _resumed(f"class-{index}") or _saved(
                f"class-{index}", *_train_class(label, files, images, validation, recipe)
            )
        mixtures.append(mixture)
        notes[:0] = remarks
        if curve.objects:
            curves[label] = curve
    card = Card(
        summary=f"Deformable part model of {', '.join(wanted)}.",
        data=f"{len(images)} images with {sum(counts.values())} boxes.",
        options={name: str(value) for name, value in vars(recipe).items() if value is not None},
        scores=card_scores(curves, {each.label: each.threshold for each in mixtures}),
        notes=tuple(notes),
    )
    return model.to_file(mixtures, card, box_benchmark.plot(curves, "Validation, IoU 0.5"))


def _decodable(
    files: Mapping[str, bytes], images: list[BoxedImage], notes: list[str]
) -> list[BoxedImage]:
    """Find a damaged picture now, and not after minutes of training."""

    def fault(image: BoxedImage) -> str:
        try:
            read_image(files[image.name], max_side=64)
        except InvalidInputError as error:
            return f"{image.name}: {error}; left out"
        return ""

    faults = parallel.map(fault, images)
    notes += filter(None, faults)
    return [image for image, found in zip(images, faults, strict=True) if not found]


def _sample(image: BoxedImage, label: str) -> Sample:
    marks = image.of(label)
    boxes = geometry.clipped(corners(marks), image.size)
    avoided = np.array([mark.crowd or mark.difficult for mark in marks], bool)
    return Sample(image.name, image.size, boxes[~avoided], boxes[avoided])


def _train_class(
    label: str,
    files: Mapping[str, bytes],
    images: Sequence[BoxedImage],
    validation: Sequence[BoxedImage],
    recipe: Recipe,
) -> tuple[Mixture, Curve, list[str]]:
    everything = samples = [_sample(image, label) for image in images]
    held_out = [_sample(image, label) for image in validation]
    has_own_split = any(len(each.boxes) for each in held_out)
    if not has_own_split and sum(len(s.boxes) > 0 for s in samples) >= _FEWEST_FOR_HOLDING_OUT:
        held_out = sorted(samples, key=lambda each: len(each.boxes) > 0)[::HELD_OUT]
        names = {each.name for each in held_out}
        samples = [each for each in samples if each.name not in names]

    ends = np.cumsum([0, *_ROUND_TIMES]) / sum(_ROUND_TIMES)
    rounds = map(progress.portion, ends, ends[1:])
    trainer = Trainer(label, files, samples, recipe)
    with next(rounds):
        trainer.fit_roots(samples)
    for number in range(ROOT_ROUNDS + PART_ROUNDS):
        if number == ROOT_ROUNDS and recipe.parts:
            trainer.add_parts()
        with next(rounds):
            trainer.improve(samples, "roots" if number < ROOT_ROUNDS else "parts")
    if not has_own_split:
        with next(rounds):
            curve = _validate(trainer, files, held_out)
    for _ in range(FINAL_ROUNDS):
        with next(rounds):
            trainer.improve(everything, "final rounds")
    if has_own_split:
        with next(rounds):
            curve = _validate(trainer, files, held_out)

    sizes = ", ".join("{}x{}".format(*each.size) for each in trainer.components)
    remarks = [f"{label}: roots of {sizes} cells; {trainer.placed} boxes placed in the last round."]
    if curve.objects and not has_own_split:
        remarks.append(
            f"{label}: validated on {len(held_out)} images, which then joined the final rounds."
        )
    return replace(trainer.mixture(), threshold=_THRESHOLDS.best(curve)), curve, remarks


def _validate(trainer: Trainer, files: Mapping[str, bytes], samples: Sequence[Sample]) -> Curve:
    matchers, options = [Matcher(trainer.mixture())], Options(threshold=evaluation.THRESHOLD)

    def judged(sample: Sample) -> Case:
        photo = read_image(files[sample.name], max_side=trainer.max_side)
        scale = photo.pixels.shape[1] / photo.size[0]
        view = View(photo.pixels, sample.boxes * scale, sample.avoided * scale)
        view = view.with_margin(trainer.root_side)
        return case(search(view.pixels, matchers, options), view.boxes, view.avoided)

    chosen = samples[:: len(samples) // _MOST_VALIDATION_IMAGES + 1]
    return box_benchmark.curve(parallel.map(judged, chosen, stage=f"{trainer.label}: validation"))


def _saved(
    name: str, mixture: Mixture, curve: Curve, remarks: list[str]
) -> tuple[Mixture, Curve, list[str]]:
    """Keep a finished class, so that a job that is started again goes on with the next."""
    file = np.frombuffer(model.to_file([mixture], Card()).to_bytes(), np.uint8)
    checkpoints.save(name, vars(curve) | {"model": file, "remarks": json.dumps(remarks)})
    return mixture, curve, remarks


def _resumed(name: str) -> tuple[Mixture, Curve, list[str]] | None:
    if (kept := checkpoints.load(name)) is None:
        return None
    (mixture,) = model.from_file(ModelFile.from_bytes(kept["model"].tobytes()))
    curve = Curve(kept["scores"], kept["precision"], kept["recall"], int(kept["objects"]))
    return mixture, curve, json.loads(str(kept["remarks"]))
