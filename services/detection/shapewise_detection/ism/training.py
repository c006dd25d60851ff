"""Learning the codebook, where its words occur, and how far each is to be believed."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.svm import LinearSVC

from shapewise_core.arrays import Doubles, Floats, Ints, size_of
from shapewise_core.compute import parallel, progress
from shapewise_core.errors import InvalidInputError
from shapewise_core.vision import boxes as geometry
from shapewise_detection.examples import Example
from shapewise_detection.ism.codebook import Codebook
from shapewise_detection.ism.interest_points import interest_points
from shapewise_detection.ism.model import MOST_LABELS, Config, ImplicitShapeModel
from shapewise_detection.ism.objects import Object, framed
from shapewise_detection.ism.segmentation import GRID
from shapewise_detection.ism.voting import SIZES, Occurrences
from shapewise_detection.scenes import scenes
from shapewise_detection.shape_training import FEWEST_BOXES, ShapeRecipe

OPTIONS = ("rotation", "chamfer", "transfer")

_MOST_OBJECTS = 250
_MOST_PER_WORD = 90
_LEAST_POINTS = 200
_SMALLEST_SHARE = 0.6  # Of the smaller training objects: the smallest that is looked for.
_SMALLER_PERCENTILE = 10
_SMALLEST_SEEN = 0.8 * SIZES[1]  # Its size on the pyramid's first level.
_ZOOMS = (0.6, 1.26)
_FRAME_MARGIN, _FRAMED_PERCENTILE, _MOST_EXTENT = 1.25, 95, 10
_SCENES_PER_OBJECT, _SCENES = 4, (120, 700)
_BACKGROUND_SCENES = 60
_BACKGROUND_ODDS = 4  # Of a point's lying off the objects, before its word is known.
_VOTE_SCALE = 10
_TRUE, _FALSE = 0.6, 0.5  # Intersections over union.
_TRUE_WEIGHT = 3


def faults(examples: Sequence[Example], recipe: ShapeRecipe) -> list[str]:
    """Options that need what the data set lacks."""
    found = []
    if recipe.chamfer and (masks := _mask_count(examples)) < FEWEST_BOXES:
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
    masked = _mask_count(examples) >= FEWEST_BOXES
    chosen = list(_usable(examples, masked=masked, mapped=bool(recipe.transfer)))
    chosen = [chosen[at] for at in np.sort(random.permutation(len(chosen))[:_MOST_OBJECTS])]
    config = _config(np.array([examples[at].boxes[n] for at, n in chosen]), masked, recipe)

    # Objects are seen at slightly different sizes, so that the words do not know only three.
    tasks = [(*each, flip, random.random()) for each in chosen for flip in (False, True)]
    with progress.portion(0, 0.1):
        objects = parallel.map(
            lambda task: framed(examples[task[0]], *task[1:], config),
            tasks,
            stage="finding points",
        )
    descriptors = np.vstack([each.descriptors for each in objects])
    if len(descriptors) < _LEAST_POINTS:
        raise InvalidInputError("the objects have too little contrast for interest points")
    codebook = Codebook.learn(descriptors, random)
    count = int(np.clip(_SCENES_PER_OBJECT * len(chosen), *_SCENES))
    staged = scenes(examples, count, random, turned=recipe.rotation)
    words = codebook.match(descriptors)[0][:, 0]
    annotations = [each.annotation for each in objects if recipe.transfer]
    model = ImplicitShapeModel(
        config,
        codebook,
        _occurrences(objects, words, _background(staged, codebook, config), random),
        masks=np.array([each.mask for each in objects]),
        aspects=np.array([each.aspect for each in objects], np.float32),
        annotations=np.array(annotations, np.int32).reshape(-1, GRID, GRID),
        verifier=np.zeros(0, np.float32),
    )
    owners = [examples[at].name for at, _ in chosen]
    with progress.portion(0.2, 1):
        return replace(model, verifier=_verifier(model, staged, owners))


def _mask_count(examples: Sequence[Example]) -> int:
    return sum(mask is not None for each in examples for mask in each.masks)


def _usable(
    examples: Sequence[Example], *, masked: bool, mapped: bool
) -> Iterator[tuple[int, int]]:
    """The example and the box of each object that has the mask and the map that are needed."""
    for at, example in enumerate(examples):
        if mapped and example.annotation is None:
            continue
        for index in range(len(example.boxes)):
            if not masked or example.masks[index] is not None:
                yield at, index


def _config(boxes: Doubles, masked: bool, recipe: ShapeRecipe) -> Config:
    """A pyramid that reaches the smaller of these objects, and a frame that holds the longer."""
    sides = boxes[:, 2:] - boxes[:, :2]
    sizes = np.sqrt(sides.prod(axis=1))
    smallest = _SMALLEST_SHARE * np.percentile(sizes, _SMALLER_PERCENTILE)
    longest = np.percentile(sides.max(axis=1) / sizes, _FRAMED_PERCENTILE)
    return Config(
        zoom=np.clip(_SMALLEST_SEEN / smallest, *_ZOOMS),
        extent=min(_FRAME_MARGIN * longest, _MOST_EXTENT),
        polar=recipe.rotation,
        masked=masked,
        chamfer=recipe.chamfer,
        transfer=recipe.transfer,
    )


def _background(staged: Sequence[Example], codebook: Codebook, config: Config) -> Doubles:
    """p(word) off the objects."""

    def counts(scene: Example) -> NDArray[Any]:
        points = interest_points(scene.pixels, config.zoom, oriented=config.polar)
        boxes = np.vstack([scene.boxes, scene.avoided])
        within = (points.places[:, None] > boxes[:, :2]) & (points.places[:, None] < boxes[:, 2:])
        words, shares = codebook.match(points.descriptors[~np.any(within.all(axis=2), axis=1)])
        return np.bincount(words.ravel(), shares.ravel(), len(codebook.words))

    some = staged[:: len(staged) // _BACKGROUND_SCENES + 1]
    total = np.sum(parallel.map(counts, some), axis=0) + 1
    return np.asarray(total / total.sum())


def _occurrences(
    objects: Sequence[Object], words: Ints, background: Doubles, random: np.random.Generator
) -> Occurrences:
    """A vote weighs p(object | word) over the word's occurrences."""
    counts = np.bincount(words, minlength=len(background))
    order = random.permutation(len(words))
    order = order[np.argsort(words[order], kind="stable")]
    rank_in_word = np.arange(len(order)) - np.repeat(np.cumsum(counts) - counts, counts)
    order = order[rank_in_word < _MOST_PER_WORD]
    kept, on_object = np.minimum(counts, _MOST_PER_WORD), counts / counts.sum()
    worth = _VOTE_SCALE * on_object / (on_object + _BACKGROUND_ODDS * background)

    points = [len(each.poses) for each in objects]
    sources = np.repeat(np.arange(len(objects), dtype=np.int32), points)
    poses = np.vstack([each.poses for each in objects])
    lists = 2 * words + sources % 2
    order = order[np.lexsort((poses[order, 0], lists[order]))]
    return Occurrences(
        np.searchsorted(lists[order], np.arange(2 * len(counts) + 1)).astype(np.int32),
        poses[order],
        sources[order],
        (worth / np.maximum(kept, 1)).astype(np.float32),
    )


def _verifier(model: ImplicitShapeModel, staged: Sequence[Example], owners: list[str]) -> Floats:
    def judged(scene: Example) -> list[tuple[Doubles, bool]]:
        first = owners.index(scene.name) if scene.name in owners else 0
        own_sources = 2 * first, 2 * (first + owners.count(scene.name))  # Each has a mirror image.
        matches, found = model.propose(scene.pixels, own_sources)
        size, free = size_of(scene.pixels), np.ones(len(matches.scales), bool)
        boxes = np.array([model.box(each, size) for each in found]).reshape(-1, 4)
        overlaps = geometry.overlaps(boxes, scene.boxes)
        true = {int(column.argmax()) for column in overlaps.T if (column >= _TRUE).any()}
        avoided = geometry.intersections(boxes, scene.avoided).sum(axis=1)
        unsure = avoided > _FALSE * geometry.areas(boxes)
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
    weights = {True: _TRUE_WEIGHT, False: 1}
    cost = 1 / len(staged)  # More scenes show the same backgrounds again, and must not weigh more.
    svm = LinearSVC(C=cost, fit_intercept=False, class_weight=weights, dual=False, tol=1e-3)
    return np.asarray(svm.fit(*zip(*rows, strict=True)).coef_[0], np.float32)
