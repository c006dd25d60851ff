"""The method ``net``: core's compact U-net, taught how near each pixel is to a boundary."""

from collections.abc import Sequence
from importlib import resources, util
from typing import Self

import cv2
import numpy as np

from shapewise_core.arrays import Bools, Bytes, Floats
from shapewise_core.compute import parallel, progress
from shapewise_core.errors import InvalidInputError
from shapewise_core.learning.model_file import Card, ModelFile
from shapewise_core.learning.network.architecture import Network
from shapewise_core.learning.network.crops import Crops
from shapewise_core.learning.network.inference import Predictor
from shapewise_core.media.curve_datasets import CurveExample

RIDGE_SIGMA = 1.5
SCRATCH_STEPS = 30_000


class NetDetector:
    """A trained network. Threads may share one."""

    def __init__(self, network: Network) -> None:
        self._predictor = Predictor(network)

    @classmethod
    def from_model(cls, model: ModelFile) -> Self:
        """Read a model, and refuse one whose arrays do not fit together."""
        network = Network.from_model(model)
        if (network.architecture.inputs, network.architecture.outputs) != (3, 1):
            raise InvalidInputError("a boundary network has three inputs and one output")
        return cls(network)

    def strength(self, pixels: Bytes) -> Floats:
        """The chance of a boundary at each pixel of an (H, W, 3) RGB image, as thick ridges."""
        logits = self._predictor.scores(pixels)[0]
        return np.asarray(0.5 + 0.5 * np.tanh(logits / 2), np.float32)


def train(
    examples: Sequence[CurveExample],
    *,
    steps: int | None = None,
    seed: int = 0,
    from_scratch: bool = False,
) -> ModelFile:
    """Tune the shipped network to `examples`, or with `from_scratch` train a new one.

    Tuning takes a few minutes by default, more steps for more images. Training from scratch pays
    only with hundreds of images and tens of thousands of steps.
    """
    if util.find_spec("torch") is None:
        raise InvalidInputError("method net needs PyTorch: pip install 'shapewise[torch]'")
    if not examples or (steps is not None and steps < 1):
        raise InvalidInputError("training needs at least one image and one step")
    from shapewise_core.learning.network import trainer

    if steps is None:
        steps = SCRATCH_STEPS if from_scratch else min(2000, 400 + 10 * len(examples))
    with progress.portion(0, 0.02):
        pairs = parallel.map(
            lambda index: _pair(examples[index]), range(len(examples)), stage="preparing targets"
        )
    with progress.portion(0.02, 1):
        network = trainer.train(
            _shipped(),
            Crops(pairs, count=4, side=192),
            trainer.soft_cross_entropy,
            steps=steps,
            learning_rate=5e-4,
            seed=seed,
        )
    return ModelFile("boundary", "net", network.arrays(), network.config(), Card())


def _pair(example: CurveExample) -> tuple[Bytes, Bytes]:
    return example.pixels, target(example.curves)[..., np.newaxis]


def target(curves: Bools) -> Bytes:
    """What the network should answer for (K, H, W) curves that K people drew: (H, W), 0 to 255.

    Each curve is a Gaussian ridge, which forgives a hand that is a pixel off. The benchmark's
    recall counts every person and its precision any, so the mean and the maximum weigh equally.
    """
    blanks = [(~drawn).astype(np.uint8) for drawn in curves]
    distances = np.stack([cv2.distanceTransform(blank, cv2.DIST_L2, 5) for blank in blanks])
    ridges = np.exp(-0.5 * (np.minimum(distances, 8 * RIDGE_SIGMA) / RIDGE_SIGMA) ** 2)
    return np.asarray(np.rint(127.5 * (ridges.mean(axis=0) + ridges.max(axis=0))), np.uint8)


def _shipped() -> Network:
    file = resources.files("shapewise_boundary") / "models" / "default.model"
    return Network.from_model(ModelFile.from_bytes(file.read_bytes()))
