"""From examples to a model: textons, then bags of instances at pixels on and off the axes."""

from collections.abc import Sequence

import cv2
import numpy as np

from shapewise_core.arrays import Bools, Floats, Halves
from shapewise_core.compute import checkpoints, parallel, progress
from shapewise_core.errors import InvalidInputError
from shapewise_core.learning.model_file import Card, ModelFile
from shapewise_core.learning.network.ridges import distances
from shapewise_core.media.curve_datasets import CurveExample
from shapewise_core.vision.histograms import CUES, TEXTONS
from shapewise_core.vision.textons import (
    SAMPLES,
    learn_textons,
    sampled_responses,
)
from shapewise_symmetry.mil.classifier import Classifier, fit
from shapewise_symmetry.mil.contrasts import ANGLES, FEATURES, RADII, frames
from shapewise_symmetry.mil.detector import (
    FEATURE_VERSION,
    MilDetector,
    instances,
    pooled,
    spectral_symmetry,
)

SUMMARY = (
    "A small classifier of the contrasts among three rectangles, pooled over 13 scales and 8 "
    "orientations by noisy-or (after Kokkinos 2013, section 2.2)."
)

_MOST_BAGS, _MOST_PER_IMAGE = 80_000, 800  # A bag takes 4 kB, and twice that while joining.
_ON_AXES = 0.3  # The share of bags that are positive.
_PLAIN = 0.05  # A contrast that rounding can give.
_UNSURE = 3.0  # Pixels. Nearer to an axis than this, a pixel is not a negative.


def train(examples: Sequence[CurveExample], *, spectral: bool = False, seed: int = 0) -> ModelFile:
    """Learn a mil model. `spectral` adds a second pass with normalised cuts, which is slower."""
    arrays, config = checkpoints.load("mil") or {}, {"features": FEATURE_VERSION}
    model = ModelFile("symmetry", "mil", arrays, config, Card(summary=SUMMARY))
    share = 0.3 if spectral else 1.0
    if not arrays:
        with progress.portion(0, 0.05 * share):
            textons = _textons(examples, seed)
        with progress.portion(0.05 * share, share):
            arrays |= {"textons": textons} | _learn(examples, textons, None, seed).arrays("first")
        checkpoints.save("mil", arrays)
    if spectral:
        first = MilDetector.from_model(model)
        with progress.portion(share, 1):
            arrays |= _learn(examples, first.textons, first.first, seed).arrays("second")
    return model


def _textons(examples: Sequence[CurveExample], seed: int) -> Floats:
    def respond(index: int) -> Floats:
        random, count = np.random.default_rng([seed, index]), -(-SAMPLES // len(examples))
        return sampled_responses(examples[index].pixels, count, random)

    responses = parallel.map(respond, range(len(examples)), stage="learning textons")
    return learn_textons(np.concatenate(responses), TEXTONS, np.random.default_rng(seed))


def _learn(
    examples: Sequence[CurveExample], textons: Floats, first: Classifier | None, seed: int
) -> Classifier:
    """The weights of the first pass or, given those, of the second."""
    count = min(_MOST_PER_IMAGE, max(10, _MOST_BAGS // len(examples)))

    def describe(index: int) -> tuple[Halves, Bools]:
        random = np.random.default_rng([seed, index])
        return _bags(examples[index], textons, first, count, random)

    with progress.portion(0, 0.6):
        parts = parallel.map(describe, range(len(examples)), stage="describing rectangles")
    features = np.concatenate([features for features, _ in parts])
    labels = np.concatenate([labels for _, labels in parts])
    if features[labels, ..., :CUES].max(initial=0) < _PLAIN:
        raise InvalidInputError("there is nothing to learn: the images are plain around the axes")
    del parts
    with progress.portion(0.6, 1):
        return fit(features, labels, np.random.default_rng(seed))


def _bags(
    example: CurveExample,
    textons: Floats,
    first: Classifier | None,
    count: int,
    random: np.random.Generator,
) -> tuple[Halves, Bools]:
    """(bags, scales, orientations, features) at random pixels on and off the axes, and labels."""
    on = np.argwhere(example.curves)[:, 1:]  # Once for each person who drew it.
    off = np.argwhere(distances(example.curves).min(axis=0) > _UNSURE)
    on = on[random.permutation(len(on))[: round(count * _ON_AXES)]]
    off = off[random.permutation(len(off))[: round(count * (1 - _ON_AXES))]]
    y, x = np.concatenate([on, off]).T

    turned, spectral = frames(example.pixels, textons), None
    if first is not None:
        spectral = spectral_symmetry(pooled(turned, first, example.pixels.shape)[0])
    width = FEATURES + (spectral is not None)
    features = np.empty((len(x), len(RADII), len(ANGLES), width), np.float16)
    for index, frame in enumerate(turned):
        places = cv2.invertAffineTransform(frame.placement()) @ np.array([x, y, np.ones(len(x))])
        columns, rows = np.rint(places).astype(int)
        described = instances(frame, spectral)[..., rows, columns]
        features[:, frame.scales, index % len(ANGLES)] = described.transpose(2, 0, 1)
    return features, np.arange(len(x)) < len(on)
