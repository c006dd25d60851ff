"""Tuning the shipped network to a user's examples, and training a new one."""

from collections.abc import Sequence
from itertools import chain

from shapewise_core.compute import parallel, progress
from shapewise_core.learning.model_file import ModelFile
from shapewise_core.learning.network.architecture import Architecture, Network
from shapewise_core.learning.network.crops import Crops
from shapewise_core.learning.network.inference import Predictor
from shapewise_core.learning.network.tuning import (
    TUNING_RATE,
    Pair,
    crop_side,
    model_of,
    planned_steps,
)
from shapewise_core.media.curve_datasets import CurveExample
from shapewise_symmetry.net import lessons

ARCHITECTURE = Architecture(
    outputs=3, widths=(32, 48, 64, 80), encoder_blocks=(0, 1, 1, 2), decoder_blocks=(0, 1, 1, 0)
)

_SIDE = 144


def tune(examples: Sequence[CurveExample], *, steps: int | None = None, seed: int = 0) -> ModelFile:
    """Tune the shipped network. By default that takes a few minutes, more for more images."""
    steps = planned_steps(len(examples), steps)
    from shapewise_core.learning.network import trainer

    shipped = ModelFile.shipped("shapewise_symmetry")
    start = Network.from_model(shipped)
    with progress.portion(0, 0.05):
        pairs = taught(examples, Predictor(start))
    side = crop_side(pairs, start.architecture, _SIDE)
    crops = Crops(pairs, count=4, side=side, zoom=(1, 1), spin=0.1, recolour=0.3, mirrored=False)
    with progress.portion(0.05, 1):
        network = trainer.train(
            start, crops, lessons.loss, steps=steps, learning_rate=TUNING_RATE, seed=seed
        )
    return model_of("symmetry", network, parent=shipped, steps=steps, seed=seed)


def from_scratch(pairs: Sequence[Pair], *, steps: int, seed: int = 0) -> ModelFile:
    """Train on what `taught` gives. This pays only with hundreds of images that have outlines."""
    from shapewise_core.learning.network import trainer

    network = trainer.train(
        ARCHITECTURE,
        Crops(pairs, count=6, side=_SIDE, zoom=(1, 1), spin=0.3, recolour=0.8, mirrored=False),
        lessons.loss,
        steps=steps,
        learning_rate=5e-3,
        weight_decay=0.1,
        seed=seed,
    )
    return model_of("symmetry", network, parent=None, steps=steps, seed=seed)


def taught(examples: Sequence[CurveExample], teacher: Predictor | None = None) -> list[Pair]:
    """The `lessons.pairs` of all the examples."""
    pairs = parallel.map(
        lambda index: lessons.pairs(examples[index], teacher),
        range(len(examples)),
        stage="preparing targets",
    )
    return list(chain.from_iterable(pairs))
