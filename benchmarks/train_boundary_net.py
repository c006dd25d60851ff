"""Rebuild the shipped boundary network from BSDS500's train and val images.

It takes about an hour on one core. The test split is read only at the end, for the card.
"""

import argparse
from dataclasses import replace
from importlib import resources
from pathlib import Path

from benchmarks import bsds500, rebuilding
from shapewise_boundary import net
from shapewise_boundary.detection import finder, load
from shapewise_core.compute import progress
from shapewise_core.learning.curve_evaluation import score
from shapewise_core.learning.curve_training import with_threshold
from shapewise_core.learning.model_file import ModelFile

SHIPPED = Path(str(resources.files("shapewise_boundary"))) / "models" / "default.model"


def build() -> ModelFile:
    examples = bsds500.examples("train") + bsds500.examples("val")
    with progress.portion(0, 0.98):
        model = net.train(examples, from_scratch=True)
    with progress.portion(0.98, 0.99):
        threshold = round(score(finder(load(model)), examples[::3]).best.threshold, 3)
    model = with_threshold(model, threshold)
    with progress.portion(0.99, 1):
        scores = score(finder(load(model)), bsds500.examples("test"))
    card = {
        "data": f"The {len(examples)} train and val images of {bsds500.CREDIT}",
        "terms": bsds500.TERMS,
        "scores": {"test_ods": scores.ods, "test_ois": scores.ois, "test_ap": scores.ap},
        "notes": (
            "No other images and no pretrained weights were used.",
            "The threshold that maps to 0.5 was chosen on a third of the training images.",
        ),
    }
    return replace(model, card=model.card.model_copy(update=card), plot=scores.plot("BSDS500 test"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    rebuilding.add_options(parser)
    rebuilding.rebuild(build, parser.parse_args(), SHIPPED)


if __name__ == "__main__":
    main()
