"""Training the three stages in turn, each on fresh views, with a checkpoint after each."""

import math
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shapewise_boundary.boost import stages
from shapewise_boundary.boost.cues import Gradients
from shapewise_boundary.boost.detector import FEATURE_VERSION
from shapewise_boundary.boost.features import LOCAL_FEATURES, local_features
from shapewise_boundary.boost.supervision import map_views, position_bags, soft_labels, view_count
from shapewise_core.arrays import Floats, Halves
from shapewise_core.compute import checkpoints, progress
from shapewise_core.errors import InvalidInputError
from shapewise_core.learning.anyboost import BoostedTrees, anyboost
from shapewise_core.learning.bags import Bags, maximum
from shapewise_core.learning.fourier import FourierClassifier, fit_fourier
from shapewise_core.learning.model_file import Card, ModelFile
from shapewise_core.media.curve_datasets import CurveExample
from shapewise_core.vision.histograms import TEXTONS
from shapewise_core.vision.textons import (
    SAMPLES,
    learn_textons,
    sampled_responses,
)

Arrays = dict[str, NDArray[Any]]
Examples = Sequence[CurveExample]
Random = np.random.Generator

SUMMARY = (
    "Boosted trees shortlist ridges of the colour gradient, and two stacked random Fourier "
    "classifiers score them (after Kokkinos 2013, section 2.1)."
)

_MOST_EARLY_VIEWS = 200  # For the textons and the shortlist, which have few parameters.
_SHORTLIST_SAMPLES = 240_000
_SHORTLIST_RECALL = 0.96
_HIGHEST_CUT = -4.0
_CLASSIFIER_SAMPLES = 2_400_000  # At most: 1.2 GB, and as much again while they are joined.
_BUSY_VIEW = 16_000  # Points. Plainer views give fewer samples, in proportion.
_SAMPLES_PER_STEP = 100
_FEWEST_STEPS = 1500
_DECAY_TIMES_IMAGES = 50  # Samples of one image are alike: images, not samples, allow freedom.
_LEAST_DECAY, _MOST_DECAY = 0.15, 6.0


def train(examples: Examples, *, spectral: bool = False, seed: int = 0) -> ModelFile:
    """Learn a boost model. `spectral` adds normalised cuts, at several times the running time."""
    config = {"features": FEATURE_VERSION, "spectral": spectral}
    model = ModelFile(
        "boundary", "boost", checkpoints.load("boost") or {}, config, Card(summary=SUMMARY)
    )
    # Each stage: an array that it leaves, how it is trained, and its relative time.
    plan: list[tuple[str, Callable[[Examples, ModelFile, Random], Arrays], int]] = [
        ("textons", _train_textons, 2),
        ("cut", _train_shortlist, 10),
        ("classifier.bias", train_classifier, 38),
        ("stacked.bias", partial(train_classifier, stacked=True), 250 if spectral else 48),
    ]
    done, total = 0, sum(time for _, _, time in plan)
    randoms = np.random.default_rng(seed).spawn(len(plan))
    for (result, stage, time), random in zip(plan, randoms, strict=True):
        if result not in model.arrays:
            with progress.portion(done / total, (done + time) / total):
                model = replace(model, arrays={**model.arrays, **stage(examples, model, random)})
            checkpoints.save("boost", model.arrays)
        done += time
    return model


def _train_textons(examples: Examples, _: ModelFile, random: Random) -> Arrays:
    count = min(view_count(examples), _MOST_EARLY_VIEWS)

    def respond(view: CurveExample, random: Random) -> Floats:
        return sampled_responses(view.pixels, SAMPLES // count, random)

    responses = map_views(respond, examples, count, random, stage="learning textons")
    return {"textons": learn_textons(np.concatenate(responses), TEXTONS, random)}


def shortlist_samples(examples: Examples, random: Random) -> tuple[Floats, Bags]:
    """The (features, seeds, directions) of a sample of seeds, and their bags over position."""
    count = min(view_count(examples), _MOST_EARLY_VIEWS)

    def describe(view: CurveExample, random: Random) -> tuple[Floats, Bags]:
        gradients = Gradients.of(view.pixels)
        seeds = gradients.seeds()
        share = _SHORTLIST_SAMPLES / count / _BUSY_VIEW
        members, bags = position_bags(view.curves, seeds[0], share, random)
        return np.dstack([local_features(gradients, one.take(members)) for one in seeds]), bags

    parts = map_views(describe, examples, count, random, stage="finding seeds")
    bags = Bags.joined([bags for _, bags in parts])
    if not bags.labels.any():
        raise InvalidInputError(
            "there is nothing to learn: no label lies on a change of brightness or colour"
        )
    return np.concatenate([features for features, _ in parts], axis=1), bags


def _train_shortlist(examples: Examples, _: ModelFile, random: Random) -> Arrays:
    with progress.portion(0, 0.4):
        features, by_position = shortlist_samples(examples, random)
    instances, bags = features.reshape(len(features), -1), by_position.repeated(features.shape[2])
    with progress.portion(0.4, 1):
        trees = anyboost(instances, bags)
    scores, _shares = maximum(trees.scores(instances), bags.sizes)
    # Where the trees are sure of every boundary, the later stages still get the undecided seeds.
    cut = min(float(np.quantile(scores[bags.labels], 1 - _SHORTLIST_RECALL)), _HIGHEST_CUT)
    return _named("trees", trees) | {"cut": np.array([cut], np.float32)}


def classifier_samples(
    examples: Examples, model: ModelFile, random: Random, *, stacked: bool = False
) -> tuple[Halves, Floats]:
    """(N, inputs) samples and their labels, for the second stage or with `stacked` the third.

    `model` holds the stages before it.
    """
    trees = BoostedTrees.from_model(model, "trees", LOCAL_FEATURES)
    width, spectral = stages.CLASSIFIER_INPUTS, model.config["spectral"]
    if stacked:
        second = FourierClassifier.from_model(model, "classifier", width)
        width = stages.stacked_input_count(second, spectral=spectral)
    count = view_count(examples)
    quota = min(_CLASSIFIER_SAMPLES / count, _BUSY_VIEW / 2)

    def describe(view: CurveExample, random: Random) -> tuple[Halves, Floats]:
        gradients = Gradients.of(view.pixels)
        shortlist = stages.Shortlist.of(gradients, trees, model.arrays["cut"][0])
        if not shortlist:
            return np.empty((0, width), np.float16), np.empty(0, np.float32)
        inputs = stages.classifier_inputs(gradients, model.arrays["textons"], shortlist)
        if stacked:
            verdict = stages.classify(second, inputs, len(shortlist))
            inputs = stages.stacked_inputs(
                gradients.shape, shortlist.points, verdict, spectral=spectral
            )
        wanted = math.ceil(quota * min(1, len(shortlist) / _BUSY_VIEW))
        chosen = np.sort(random.permutation(len(shortlist))[:wanted])
        labels = soft_labels(view.curves, shortlist.points.take(chosen))
        return inputs(chosen).T.astype(np.float16, order="C"), labels

    stage = "describing context" if stacked else "describing boundaries"
    samples, labels = zip(*map_views(describe, examples, count, random, stage=stage), strict=True)
    return np.concatenate(samples), np.concatenate(labels)


def train_classifier(
    examples: Examples, model: ModelFile, random: Random, *, stacked: bool = False
) -> Arrays:
    """The arrays of the second stage, or with `stacked` of the third."""
    with progress.portion(0, 0.7):
        samples, labels = classifier_samples(examples, model, random, stacked=stacked)
    steps = max(_FEWEST_STEPS, len(samples) // _SAMPLES_PER_STEP)
    decay = min(max(_DECAY_TIMES_IMAGES / len(examples), _LEAST_DECAY), _MOST_DECAY)
    with progress.portion(0.7, 1):
        fitted = fit_fourier(samples, labels, random, steps=steps, decay=decay)
    return _named("stacked" if stacked else "classifier", fitted)


def _named(name: str, learner: BoostedTrees | FourierClassifier) -> Arrays:
    return {f"{name}.{field}": array for field, array in asdict(learner).items()}
