"""Rebuild a shipped symmetry model from SYMMAX300's 200 training images.

`net` takes about 20 minutes on one core, and `mil` two. The test split is read only at the end,
for the card. With --validate it is not read: every fifth training image is held out and scored.
"""

import argparse
from dataclasses import replace
from functools import partial
from importlib import resources
from pathlib import Path

import numpy as np

from benchmarks import bsds500, drawn_shapes, rebuilding, symmax300
from shapewise_core.compute import progress
from shapewise_core.learning.curve_evaluation import score
from shapewise_core.learning.curve_training import with_threshold
from shapewise_core.learning.model_file import ModelFile
from shapewise_core.media.curve_datasets import CurveExample
from shapewise_symmetry.detection import TOLERANCE, finder, load
from shapewise_symmetry.mil import training as mil
from shapewise_symmetry.net import training as net

MODELS = Path(str(resources.files("shapewise_symmetry"))) / "models"
DRAWN_SCENES, PHOTO_WEIGHT = 200, 7
THRESHOLDS = {"net": 0.16, "mil": 0.22}
"""The best ones for held-out training images."""


def learn(examples: list[CurveExample], options: argparse.Namespace) -> ModelFile:
    if options.method == "mil":
        return mil.train(examples, spectral=options.spectral)
    random = np.random.default_rng(0)
    with progress.portion(0, 0.02):
        photos = net.taught(examples)
    with progress.portion(0.02, 0.03):
        drawn = net.taught([drawn_shapes.scene(random) for _ in range(DRAWN_SCENES)])
    with progress.portion(0.03, 1):
        return net.from_scratch(photos * PHOTO_WEIGHT + drawn, steps=options.steps)


def validated(options: argparse.Namespace) -> ModelFile:
    examples = symmax300.for_training()
    with progress.portion(0, 0.9):
        model = learn([one for index, one in enumerate(examples) if index % 5], options)
    with progress.portion(0.9, 1):
        held_out = [replace(one, curves=one.curves[:-1]) for one in examples[::5]]
        best = score(finder(load(model)), held_out, tolerance=TOLERANCE).best
    scores = {"validation_f": best.f, "validation_threshold": best.threshold}
    return replace(model, card=model.card.model_copy(update={"scores": scores}))


def shipped(options: argparse.Namespace) -> ModelFile:
    with progress.portion(0, 0.9):
        model = with_threshold(learn(symmax300.for_training(), options), THRESHOLDS[options.method])
    with progress.portion(0.9, 1):
        scores = {
            name: score(finder(load(model)), symmax300.for_testing(name), tolerance=TOLERANCE)
            for name in symmax300.ANNOTATIONS
        }
    data = f"The 200 training images of {symmax300.CREDIT}, with both of its annotations"
    if options.method == "net":
        data += f"; their outlines in {bsds500.CREDIT}; {DRAWN_SCENES} generated pictures of shapes"
    card = {
        "data": data,
        "terms": f"SYMMAX300 asks to be cited. Its images are from BSDS500. {bsds500.TERMS}",
        "scores": {f"test_f_{name}": one.ods for name, one in scores.items()},
        "notes": (
            "No pretrained weights were used, and no image of BSDS500's val or test splits.",
            "The threshold that maps to 0.5 was chosen in a run that held out 40 training images.",
        ),
    }
    plot = scores["per_segmentation"].plot("SYMMAX300 test, per_segmentation")
    return replace(model, card=model.card.model_copy(update=card), plot=plot)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("method", choices=["net", "mil"])
    parser.add_argument("--steps", type=int, default=11_000, help="for net")
    parser.add_argument("--spectral", action="store_true", help="for mil")
    parser.add_argument("--validate", action="store_true")
    rebuilding.add_options(parser)
    options = parser.parse_args()
    if (options.validate or options.spectral) and not options.output:
        parser.error("that is not a shipped model; name its file with --output")
    file = MODELS / ("default.model" if options.method == "net" else "mil.model")
    rebuilding.rebuild(partial(validated if options.validate else shipped, options), options, file)


if __name__ == "__main__":
    main()
