"""From boxes to a template, from that to a tree, and to its weights by bags that grow."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from sklearn.linear_model import Ridge

from shapewise_core.arrays import Doubles, Floats
from shapewise_core.compute import parallel, progress
from shapewise_core.vision import boxes as geometry
from shapewise_detection.aam import training as appearance
from shapewise_detection.examples import Example
from shapewise_detection.hierarchical import a_star, explanation, lessons, structure, weights
from shapewise_detection.hierarchical.atlas import Atlas
from shapewise_detection.hierarchical.grammar import Grammar
from shapewise_detection.hierarchical.lessons import Lesson
from shapewise_detection.hierarchical.model import HierarchicalModel
from shapewise_detection.shape_training import ShapeRecipe

OPTIONS: tuple[str, ...] = ()

_TEMPERATURES = (1.0, 0.5, 0.2, 0.05)
"""One for each round."""
_MODES = 6
_TRUE = 0.88  # Of the best overlap that any root has with the box.
_FALSE = 0.42
_ALIKE = 0.8  # Negatives that overlap more than this teach the same.
_NEW_POSITIVES = 2
_BAG = 4
_NEW_NEGATIVES = 2500
_FEWEST_PER_PICTURE = 8
_MOST_NEGATIVES = 6000
_RANDOM_POSES = 10  # For each negative that the first round keeps.
_MARGIN = -1.0
_EASY = -1.15
_SHRINKAGE = 30.0


def faults(examples: Sequence[Example], recipe: ShapeRecipe) -> list[str]:
    """It needs no more than every method does."""
    return []


def learn(examples: Sequence[Example], recipe: ShapeRecipe) -> HierarchicalModel:
    """No mask is looked at."""
    random = np.random.default_rng(recipe.seed)
    with progress.portion(0, 0.15):
        plain = ShapeRecipe(seed=recipe.seed, modes=_MODES, articulated=False)
        grammar = structure.discover(appearance.learn(examples, plain).aspects[0], recipe.seed)
    with progress.portion(0.15, 0.3):
        backgrounds = lessons.backgrounds(grammar, examples, random)
    with progress.portion(0.3, 0.4):
        objects = lessons.objects(examples, backgrounds, random)
        backgrounds += lessons.crowds(grammar, objects, backgrounds, random)
    with progress.portion(0.4, 1):
        grammar = _trained(grammar, objects, backgrounds, random)
    return HierarchicalModel(grammar, _box_regression(grammar, objects))


def _trained(
    first: Grammar,
    objects: Sequence[Lesson],
    backgrounds: Sequence[Lesson],
    random: np.random.Generator,
) -> Grammar:
    """Each round adds the parses that the last round's weights like best, true and false."""
    grammar, negatives = first, np.zeros((0, len(weights.vector(first))), np.float32)
    bags = [negatives] * len(objects)
    for turn, temperature in enumerate(progress.track(_TEMPERATURES, "growing the bags")):
        current = weights.vector(grammar)
        # At first only the contours can tell which way an object faces, so they alone choose.
        fresh = parallel.map(partial(_true, grammar, _NEW_POSITIVES if turn else 1), objects)
        bags = [_best(np.vstack(pair), current, _BAG) for pair in zip(bags, fresh, strict=True)]
        most = max(_NEW_NEGATIVES // len(backgrounds), _FEWEST_PER_PICTURE)
        seeds = random.spawn(len(backgrounds))
        false = partial(_false, grammar, most, untrained=turn == 0)
        found = parallel.map(false, zip(backgrounds, seeds, strict=True))
        kept = _best(negatives[negatives @ current > _EASY], current, _MOST_NEGATIVES)
        negatives = np.vstack([kept, *found])
        grammar = weights.fit(first, grammar, bags, negatives, temperature)
    return grammar


def _best(instances: Floats, current: Floats, most: int) -> Floats:
    """Those that score highest, each once."""
    return np.asarray(instances[np.unique(-instances @ current, return_index=True)[1][:most]])


def _on_the_object(grammar: Grammar, lesson: Lesson) -> Atlas:
    atlas = lesson.drawn(grammar)
    overlaps = geometry.overlaps(atlas.boxes, lesson.boxes)[:, 0]
    return atlas.restricted(np.flatnonzero(overlaps >= _TRUE * overlaps.max()))


def _true(grammar: Grammar, most: int, lesson: Lesson) -> Floats:
    atlas = _on_the_object(grammar, lesson)
    found = a_star.parse(grammar, atlas, -np.inf, most, overlap=np.inf).found
    return weights.features(grammar, atlas, found)


def _false(
    grammar: Grammar, most: int, job: tuple[Lesson, np.random.Generator], *, untrained: bool
) -> Floats:
    """An `untrained` grammar has no bound worth the name, so it parses a few poses at random."""
    lesson, random = job
    atlas = lesson.drawn(grammar)
    areas = geometry.areas(atlas.boxes)[:, None]
    avoided = geometry.intersections(atlas.boxes, lesson.avoided) / areas
    shared = np.hstack([geometry.overlaps(atlas.boxes, lesson.boxes), avoided])
    clear = np.flatnonzero((shared < _FALSE).all(axis=1))
    if untrained:
        clear = np.sort(random.permutation(clear)[: _RANDOM_POSES * most])
    atlas = atlas.restricted(clear)
    threshold = -np.inf if untrained else _MARGIN
    found = a_star.parse(grammar, atlas, threshold, most, overlap=_ALIKE).found
    return weights.features(grammar, atlas, found)


def _box_regression(grammar: Grammar, objects: Sequence[Lesson]) -> Floats:
    """From the parts' shifts to how far each side of the true box is from the root's, in cells."""

    def pair(lesson: Lesson) -> tuple[Doubles, Doubles]:
        atlas = _on_the_object(grammar, lesson)
        [best] = a_star.parse(grammar, atlas, -np.inf, 1).found
        corners = explanation.frame(atlas, best).to_cells(lesson.boxes.reshape(2, 2))
        sides = np.sort(corners, axis=0) - np.outer([-1, 1], grammar.halves)
        return explanation.part_shifts(best).ravel(), sides.ravel()

    shifts, sides = zip(*parallel.map(pair, objects), strict=True)
    return np.asarray(Ridge(_SHRINKAGE, fit_intercept=False).fit(shifts, sides).coef_, np.float32)
