"""Learning the codebook, where its words occur, and how far each is to be believed."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from sklearn.svm import LinearSVC

from shapewise_core.arrays import Bytes, Doubles, Floats, Ints
from shapewise_core.compute import parallel, progress
from shapewise_core.errors import InvalidInputError
from shapewise_core.vision import boxes as geometry
from shapewise_detection.examples import Example
from shapewise_detection.ism import segmentation
from shapewise_detection.ism.codebook import Codebook
from shapewise_detection.ism.interest_points import LEVELS_PER_OCTAVE, interest_points
from shapewise_detection.ism.model import MOST_LABELS, Config, ImplicitShapeModel
from shapewise_detection.ism.segmentation import GRID
from shapewise_detection.ism.voting import SIZES, Occurrences
from shapewise_detection.scenes import scenes
from shapewise_detection.shape_training import FEWEST_BOXES, ShapeRecipe

OPTIONS = ("rotation", "chamfer", "transfer")

_MOST_OBJECTS = 250
_MOST_PER_WORD = 90
_LEAST_POINTS = 200
_RIM = 0.05  # Of the object's size: points this far outside it still count as its own.
_SMALLEST_SHARE = 0.6  # Of the smaller training objects: the smallest that is looked for.
_SCENES = 700
_TRUE, _FALSE = 0.6, 0.5  # Intersections over union.
_COST = 0.005


class _Object(NamedTuple):
    """A training object, or its mirror image, in its own frame."""

    descriptors: Floats
    poses: Floats
    mask: Floats
    annotation: Ints
    aspect: float


def faults(examples: Sequence[Example], recipe: ShapeRecipe) -> list[str]:
    """Options that need what the data set lacks."""
    found = []
    masks = sum(mask is not None for each in examples for mask in each.masks)
    if recipe.chamfer and masks < FEWEST_BOXES:
        found.append(f"chamfer needs masks for {FEWEST_BOXES} objects, and {masks} have one")
    maps = [each for each in examples if each.annotation is not None]
    if recipe.transfer and (count := sum(len(each.boxes) for each in maps)) < FEWEST_BOXES:
        found.append(
            f"transfer needs a picture in maps/ for {FEWEST_BOXES} objects; {count} have one"
        )
    values = {value for each in maps for value in np.unique(np.asarray(each.annotation)).tolist()}
    if recipe.transfer == "labels" and len(values) > MOST_LABELS:
        found.append(f"maps/ holds {len(values)} labels, over {MOST_LABELS}; try transfer=values")
    return found


def learn(examples: Sequence[Example], recipe: ShapeRecipe) -> ImplicitShapeModel:
    """The verifier learns from hypotheses for which an object's own occurrences were left out."""
    random = np.random.default_rng(recipe.seed)
    masked = sum(mask is not None for each in examples for mask in each.masks) >= FEWEST_BOXES
    chosen = list(_usable(examples, masked=masked, mapped=bool(recipe.transfer)))
    chosen = [chosen[at] for at in np.sort(random.permutation(len(chosen))[:_MOST_OBJECTS])]
    sides = np.array([np.diff(examples[at].boxes[n].reshape(2, 2), axis=0)[0] for at, n in chosen])
    sizes = np.sqrt(sides.prod(axis=1))
    config = Config(
        zoom=np.clip(SIZES[1] * 0.8 / (_SMALLEST_SHARE * np.percentile(sizes, 10)), 0.6, 1.26),
        extent=min(1.25 * np.percentile(sides.max(axis=1) / sizes, 95), 10),
        polar=recipe.rotation,
        masked=masked,
        chamfer=recipe.chamfer,
        transfer=recipe.transfer,
    )
    # Objects are seen at slightly different sizes, so that the words do not know only three.
    tasks = [(*each, flip, random.random()) for each in chosen for flip in (False, True)]
    with progress.portion(0, 0.1):
        objects = parallel.map(
            lambda task: _object(examples[task[0]], *task[1:], config),
            tasks,
            stage="finding points",
        )
    descriptors = np.vstack([each.descriptors for each in objects])
    if len(descriptors) < _LEAST_POINTS:
        raise InvalidInputError("the objects have too little contrast for interest points")
    codebook = Codebook.learn(descriptors, random)
    staged = scenes(examples, _SCENES, random, turned=recipe.rotation)
    model = ImplicitShapeModel(
        config,
        codebook,
        _occurrences(
            objects,
            codebook.match(descriptors)[0][:, 0],
            _background(staged, codebook, config),
            random,
        ),
        np.array([each.mask for each in objects]),
        np.array([each.aspect for each in objects], np.float32),
        np.array([each.annotation for each in objects if recipe.transfer], np.int32).reshape(
            -1, GRID, GRID
        ),
        np.zeros(0, np.float32),
    )
    owners = [examples[at].name for at, _ in chosen]
    with progress.portion(0.2, 1):
        return replace(model, verifier=_verifier(model, staged, owners))


def _usable(
    examples: Sequence[Example], *, masked: bool, mapped: bool
) -> Iterator[tuple[int, int]]:
    for at, example in enumerate(examples):
        for index in range(
            len(example.boxes) if example.annotation is not None or not mapped else 0
        ):
            if not masked or example.masks[index] is not None:
                yield at, index


def _object(example: Example, index: int, flip: bool, phase: float, config: Config) -> _Object:
    box = example.boxes[index]
    sides, centre = box[2:] - box[:2], (box[:2] + box[2:]) / 2
    size, seen_size = np.sqrt(sides.prod()), SIZES[1] / 2 ** (phase / LEVELS_PER_OCTAVE)
    mapping = segmentation.to_image(
        np.array([*centre, np.log2(size), 0], np.float32), config.extent
    )
    if flip:
        mapping = mapping @ [[-1, 0, GRID - 1], [0, 1, 0], [0, 0, 1]]
    figure = np.zeros(example.pixels.shape[:2], np.float32)
    x0, y0, x1, y1 = np.rint(box).astype(int)
    figure[y0:y1, x0:x1] = 1
    mask = example.masks[index] if config.masked else figure
    framed = segmentation.in_frame(np.asarray(mask, np.float32), mapping)
    values = figure if example.annotation is None else example.annotation.astype(np.float32)
    annotation = segmentation.in_frame(values, mapping, cv2.INTER_NEAREST, cv2.BORDER_REPLICATE)

    crop, zoom = _crop(example.pixels, centre, config.extent * size, flip), seen_size / size
    points = interest_points(crop, zoom, oriented=config.polar, levels=LEVELS_PER_OCTAVE)
    offsets = (centre - np.rint(centre)) * [-1 if flip else 1, 1] + len(crop) / 2 - points.places
    cells = np.clip(GRID / 2 - offsets * GRID / (config.extent * size), 0, GRID - 1).astype(int)
    rim = 2 * round(_RIM * GRID / config.extent) + 1
    own = cv2.dilate(framed, np.ones((rim, rim), np.uint8))[cells[:, 1], cells[:, 0]] > 0.5
    turned = (offsets @ [1, 1j]) * np.exp(-1j * points.angles) / points.scales
    poses = np.column_stack(
        [turned.real, turned.imag, np.log2(size / points.scales), -points.angles]
    )
    aspect = float(np.log2(sides[0] / sides[1]))
    return _Object(
        points.descriptors[own], poses[own].astype(np.float32), framed, annotation, aspect
    )


def _crop(pixels: Bytes, centre: Doubles, side: float, flip: bool) -> Bytes:
    """A square about the nearest pixel corner, with the border repeated beyond the picture."""
    steps = np.arange(-(half := int(side / 2) + 1), half)
    columns, rows = (
        np.clip(round(at) + steps, 0, end - 1)
        for at, end in zip(centre, pixels.shape[1::-1], strict=True)
    )
    return np.asarray(pixels[np.ix_(rows, columns[::-1] if flip else columns)])


def _background(staged: Sequence[Example], codebook: Codebook, config: Config) -> Doubles:
    """p(word) off the objects."""

    def counts(scene: Example) -> NDArray[Any]:
        points = interest_points(scene.pixels, config.zoom, oriented=config.polar)
        boxes = np.vstack([scene.boxes, scene.avoided])
        within = (points.places[:, None] > boxes[:, :2]) & (points.places[:, None] < boxes[:, 2:])
        words, shares = codebook.match(points.descriptors[~np.any(within.all(axis=2), axis=1)])
        return np.bincount(words.ravel(), shares.ravel(), len(codebook.words))

    total = np.sum(parallel.map(counts, staged[:: len(staged) // 60 + 1]), axis=0) + 1
    return np.asarray(total / total.sum())


def _occurrences(
    objects: Sequence[_Object], words: Ints, background: Doubles, random: np.random.Generator
) -> Occurrences:
    """A vote weighs p(object | word) over the word's occurrences."""
    counts = np.bincount(words, minlength=len(background))
    order = random.permutation(len(words))
    order = order[np.argsort(words[order], kind="stable")]
    order = order[
        np.arange(len(order)) - np.repeat(np.cumsum(counts) - counts, counts) < _MOST_PER_WORD
    ]
    kept, on_object = np.minimum(counts, _MOST_PER_WORD), counts / counts.sum()
    sources = np.repeat(
        np.arange(len(objects), dtype=np.int32), [len(each.poses) for each in objects]
    )
    poses = np.vstack([each.poses for each in objects])
    lists = 2 * words + sources % 2
    order = order[np.lexsort((poses[order, 0], lists[order]))]
    return Occurrences(
        np.searchsorted(lists[order], np.arange(2 * len(counts) + 1)).astype(np.int32),
        poses[order],
        sources[order],
        (10 * on_object / (on_object + 4 * background) / np.maximum(kept, 1)).astype(np.float32),
    )


def _verifier(model: ImplicitShapeModel, staged: Sequence[Example], owners: list[str]) -> Floats:
    def judged(scene: Example) -> list[tuple[Doubles, bool]]:
        first = owners.index(scene.name) if scene.name in owners else 0
        matches, found = model.propose(
            scene.pixels, (2 * first, 2 * (first + owners.count(scene.name)))
        )
        size, free = scene.pixels.shape[1::-1], np.ones(len(matches.scales), bool)
        boxes = np.array([model.box(each, (size[0], size[1])) for each in found]).reshape(-1, 4)
        overlaps = geometry.overlaps(boxes, scene.boxes)
        true = {int(column.argmax()) for column in overlaps.T if (column >= _TRUE).any()}
        unsure = geometry.intersections(boxes, scene.avoided).sum(axis=1) > _FALSE * geometry.areas(
            boxes
        )
        false = np.flatnonzero((overlaps < _FALSE).all(axis=1) & ~unsure).tolist()
        return [
            (model.evidence(found[at], matches, scene.pixels).cues(free), at in true)
            for at in (*true, *false)
        ]

    rows = [row for each in parallel.map(judged, staged, stage="verifying") for row in each]
    if len({truth for _, truth in rows}) < 2:
        raise InvalidInputError(
            "the objects are too unlike each other to be found by one another's votes"
        )
    svm = LinearSVC(
        C=_COST, fit_intercept=False, class_weight={True: 3, False: 1}, dual=False, tol=1e-3
    )
    return np.asarray(svm.fit(*zip(*rows, strict=True)).coef_[0], np.float32)
