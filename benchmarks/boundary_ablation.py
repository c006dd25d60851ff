"""What each part of the boost learner adds to plain AdaBoost.

Every row is trained on BSDS500 train and scored on val. Rows differ from the one above by what
they name, unless they say "instead". Times are CPU milliseconds for detection and thinning.
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from benchmarks import bsds500
from shapewise_boundary.boost import stages, training
from shapewise_boundary.boost.cues import Gradients
from shapewise_boundary.boost.detector import BoostDetector, ridges
from shapewise_boundary.boost.features import local_features
from shapewise_boundary.detection import detect, finder
from shapewise_core.compute import parallel
from shapewise_core.learning.anyboost import BoostedTrees, anyboost
from shapewise_core.learning.bags import Bags, maximum, noisy_or
from shapewise_core.learning.curve_evaluation import score
from shapewise_core.learning.fourier import FourierClassifier
from shapewise_core.learning.losses import exponential, f_measure, sigmoid
from shapewise_core.vision.sampling import Points, sample


@dataclass
class Variant:
    """A detector made from a function that gives points and their log-odds."""

    judge: Callable[[Gradients], tuple[Points, np.ndarray]]

    def strength(self, pixels: np.ndarray) -> np.ndarray:
        gradients = Gradients.of(pixels)
        points, scores = self.judge(gradients)
        return ridges(gradients.shape, points, sigmoid(scores))


def gradient_alone(gradients: Gradients) -> tuple[Points, np.ndarray]:
    seeds = gradients.seeds()[0]
    return seeds, np.log(sample(gradients.by_scale[1], seeds, [(0, 0)])[0, 0] / 20 + 1e-6)


def singly(bags: Bags) -> Bags:
    """Every instance on its own, with its bag's label."""
    labels = bags.labels.repeat(bags.sizes)
    return Bags(np.ones(len(labels), np.int64), labels, bags.weights.repeat(bags.sizes))


def on_seeds(features: np.ndarray, bags: Bags, *, directions: int = 1, **options) -> Variant:
    instances = features[..., :directions].reshape(len(features), -1).copy()
    trees = anyboost(instances, bags.repeated(directions), **options)
    spread = trees.scores(instances).std()  # Losses differ in scale, and thresholds are few.

    def judge(gradients: Gradients) -> tuple[Points, np.ndarray]:
        seeds = gradients.seeds()[:directions]
        scores = np.column_stack([trees.scores(local_features(gradients, one)) for one in seeds])
        pooling = options.get("pooling", maximum)
        pooled, _ = pooling(scores.ravel(), np.full(len(scores), directions))
        return seeds[0], pooled / spread - 1

    return Variant(judge)


def on_shortlist(detector: BoostDetector, learner: BoostedTrees | FourierClassifier) -> Variant:
    def judge(gradients: Gradients) -> tuple[Points, np.ndarray]:
        shortlist = stages.Shortlist.of(gradients, detector.trees, detector.cut)
        inputs = stages.classifier_inputs(gradients, detector.textons, shortlist)
        if isinstance(learner, BoostedTrees):
            return shortlist.points, learner.scores(inputs(slice(None)))
        return shortlist.points, stages.classify(learner, inputs, len(shortlist))[0]

    return Variant(judge)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, help="use only so many of each split")
    count = parser.parse_args().images
    parallel.confine_libraries()
    train, val = bsds500.examples("train", count), bsds500.examples("val", count)
    random = np.random.default_rng(0)

    def row(name: str, detector) -> None:
        scores, start = score(finder(detector), val), time.process_time()
        for example in val[:20]:
            detect(example.pixels, detector)
        milliseconds = (time.process_time() - start) * 1000 / len(val[:20])
        print(
            f"| {name} | {scores.ods:.3f} | {scores.ois:.3f} | {scores.ap:.3f} "
            f"| {milliseconds:.0f} |",
            flush=True,
        )

    print("| Learner | ODS | OIS | AP | ms |\n|---|---|---|---|---|")
    row("No learning: the colour gradient at each seed", Variant(gradient_alone))
    features, bags = training.shortlist_samples(train, random)
    row("Plain AdaBoost on local features", on_seeds(features, singly(bags), loss=exponential))
    row("+ F-measure loss", on_seeds(features, singly(bags), loss=f_measure))
    row("+ bags over position (max)", on_seeds(features, bags))
    row("+ bags over orientation (max)", on_seeds(features, bags, directions=2))
    row("noisy-or instead", on_seeds(features, bags, directions=2, pooling=noisy_or))

    model = training.train(train)
    full = BoostDetector.from_model(model)
    everything = replace(model, arrays={**model.arrays, "cut": np.float32([-1e9])})
    unlisted = BoostDetector.from_model(everything)

    samples, chances = training.classifier_samples(train, everything, random)
    chosen = np.sort(random.permutation(len(samples))[:300_000])
    labels = random.random(len(chosen)) < chances[chosen]
    alone = Bags(np.ones(len(labels), np.int64), labels, np.ones(len(labels), np.float32))
    trees = anyboost(
        samples[chosen].T.astype(np.float32, order="C"), alone, loss=exponential, rounds=200
    )
    del samples
    row("+ a second AdaBoost on all features, at every seed", on_shortlist(unlisted, trees))

    arrays = training.train_classifier(train, everything, random)
    retrained = BoostDetector.from_model(replace(model, arrays={**model.arrays, **arrays}))
    row("random Fourier classifier instead", on_shortlist(unlisted, retrained.classifier))
    row("+ shortlist", on_shortlist(full, full.classifier))
    row("+ stacking: the default", full)

    spectral = replace(model, config={**model.config, "spectral": True})
    arrays = training.train_classifier(train, spectral, random, stacked=True)
    spectral = replace(spectral, arrays={**model.arrays, **arrays})
    row("+ spectral gradients", BoostDetector.from_model(spectral))


if __name__ == "__main__":
    main()
