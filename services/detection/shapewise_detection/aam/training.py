"""Alternating between template, coefficients and basis (equation 4.5), with views as latent."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from sklearn.cluster import KMeans

from shapewise_core.arrays import Bools, Floats, Longs
from shapewise_core.compute import parallel, progress
from shapewise_detection import sketches
from shapewise_detection.aam import modes
from shapewise_detection.aam.articulation import Skeleton
from shapewise_detection.aam.fitting import (
    AFFINE,
    BLURS,
    PLACES,
    SIDE,
    View,
    affine_basis,
    blurred,
    fit,
    likeness,
    registered,
)
from shapewise_detection.aam.model import AppearanceModel, Aspect
from shapewise_detection.examples import Example
from shapewise_detection.shape_training import ShapeRecipe

OPTIONS = ("views", "modes", "articulated")
FEWEST_PER_VIEW = 8

_MOST_OBJECTS = 200
_ASSIGNMENTS = 3
_REFINEMENTS = 4
_STEP = 0.5
_PART_ROUNDS = 2
_OBJECTS_PER_MODE = 4
_USUAL_PERCENTILE = 10
_COARSE_BLUR = 4.0  # Views are first told apart on every fourth pixel.
_RATIO_WEIGHT = 3  # Of a box's log aspect ratio, beside those pixels.


def faults(examples: Sequence[Example], recipe: ShapeRecipe) -> list[str]:
    """Each view needs objects of its own."""
    count, needed = sum(len(each.boxes) for each in examples), FEWEST_PER_VIEW * recipe.views
    return [f"{recipe.views} views need {needed} boxes, not {count}"] if count < needed else []


def learn(examples: Sequence[Example], recipe: ShapeRecipe) -> AppearanceModel:
    """No mask is looked at."""
    objects = [(each.pixels, box) for each in examples for box in each.boxes]
    objects = objects[:: len(objects) // _MOST_OBJECTS + 1]
    with progress.portion(0, 0.2):
        patches = np.array(
            parallel.map(lambda each: sketches.patch(*each), objects, stage="sketching")
        )
    sides = np.array([box[2:] - box[:2] for _, box in objects])
    return learn_from_patches(patches, np.log2(sides[:, 0] / sides[:, 1]), recipe)


def learn_from_patches(patches: Floats, ratios: Floats, recipe: ShapeRecipe) -> AppearanceModel:
    """`ratios` are the logs of the boxes' widths over their heights."""
    views, patches = _assigned(patches, ratios, recipe)
    aspects = []
    for index, number in enumerate(present := np.unique(views)):
        own, start = patches[views == number], 0.3 + 0.7 * index / len(present)
        with progress.portion(start, start + 0.7 / len(present)):
            view, coefficients = _deformable(own, min(recipe.modes, len(own) // _OBJECTS_PER_MODE))
        aspect = Aspect(view, coefficients.std(axis=0), float(np.median(ratios[views == number])))
        seen = registered(own, view.field(coefficients))
        if recipe.articulated:
            aspect = _articulated(aspect, seen)
        usual = np.percentile(likeness(view.template, seen), _USUAL_PERCENTILE)
        aspects.append(aspect._replace(usual=float(usual)))
    return AppearanceModel(tuple(aspects))


def _assigned(patches: Floats, ratios: Floats, recipe: ShapeRecipe) -> tuple[Longs, Floats]:
    """Each patch's view, and the patches mirrored so that those of a view face one way."""
    coarse = np.array([blurred(each, _COARSE_BLUR)[2::4, 2::4] for each in patches])
    mirrors = sketches.mirrored(coarse)
    symmetric = (coarse + mirrors).reshape(len(coarse), -1) / 2
    either_way = np.column_stack([symmetric, _RATIO_WEIGHT * ratios])
    count = min(recipe.views, len(np.unique(either_way, axis=0)))
    views: Longs = KMeans(count, n_init=5, random_state=recipe.seed).fit_predict(either_way)
    flips: Bools = np.zeros(len(patches), bool)
    for number in np.unique(views):  # What changes most in a mirror says which way each faces.
        lopsided = (coarse - mirrors)[views == number].reshape(np.sum(views == number), -1)
        signs = np.linalg.svd(lopsided, full_matrices=False)[0][:, 0] < 0
        flips[views == number] = signs ^ (signs.mean() > 0.5)
    both = np.array([patches, sketches.mirrored(patches)])
    for _ in progress.track(range(_ASSIGNMENTS), "finding the views"):
        facing = both[flips.astype(int), np.arange(len(patches))]
        numbers, counts = np.unique(views, return_counts=True)
        common = numbers[counts >= min(FEWEST_PER_VIEW // 2, counts.max())]
        rigid = [_deformable(facing[views == number], 0)[0] for number in common]
        fits = [_fitted_likeness(view, side) for view in rigid for side in both]
        views, sides = np.divmod(np.argmax(fits, axis=0), 2)
        flips = sides == 1
    return views, both[flips.astype(int), np.arange(len(patches))]


def _fitted_likeness(view: View, patches: Floats) -> Floats:
    return likeness(view.template, registered(patches, view.field(fit(view, patches))))


def _deformable(patches: Floats, count: int) -> tuple[View, Floats]:
    """A view that starts affine and gains `count` modes in turn; and the coefficients."""
    view = View(registered(patches, np.array([PLACES] * len(patches))).mean(axis=0), affine_basis())
    coefficients = np.zeros((len(patches), AFFINE), np.float32)

    def alternate(sigma: float) -> Floats:
        nonlocal view, coefficients
        coefficients = fit(view, patches, coefficients, (sigma,))
        coefficients -= coefficients.mean(axis=0)  # Or all could drift, and the template with them.
        seen = registered(patches, view.field(coefficients))
        view = view._replace(template=seen.mean(axis=0))  # Equation 4.6.
        return seen

    for sigma in BLURS:
        seen = alternate(sigma)
    smooth = np.array([blurred(each, BLURS[1]) for each in patches])
    for mode in range(count):
        progress.report("adding modes", mode, count)
        transport = modes.Transport(view.template)
        learnt = np.vstack([view.basis[AFFINE:], transport(modes.next_mode(view, seen))])
        view = view._replace(basis=_orthonormal(learnt))
        coefficients = np.pad(coefficients, ((0, 0), (0, 1)))
        for _ in range(_REFINEMENTS):
            seen = alternate(BLURS[1])
            step = _STEP * modes.descent(view, smooth, coefficients, BLURS[1])
            learnt = (view.basis + step)[AFFINE:]
            view = view._replace(basis=_orthonormal(transport(learnt)))
    alternate(BLURS[-1])
    return view, coefficients


def _orthonormal(learnt: Floats) -> Floats:
    """The affine basis, then what each mode adds to those before it, so that none can cancel."""
    basis = np.vstack([affine_basis(), learnt])
    columns, triangle = np.linalg.qr(basis.reshape(len(basis), -1).T)
    scaled = columns * np.copysign(SIDE, triangle.diagonal())
    return np.asarray(scaled.T.reshape(basis.shape), np.float32)


def _articulated(aspect: Aspect, seen: Floats) -> Aspect:
    """EM, whose E step is belief propagation."""
    skeleton, template = Skeleton.found_in(aspect.view.template), aspect.view.template
    for _ in range(_PART_ROUNDS):
        poses = np.array(parallel.map(partial(skeleton.match, template), seen))
        poses -= poses.mean(axis=0)
        template = registered(seen, np.array([skeleton.field(each) for each in poses])).mean(axis=0)
        skeleton = skeleton.refitted(poses)
    return aspect._replace(view=aspect.view._replace(template=template), skeleton=skeleton)
