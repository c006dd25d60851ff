"""The method ``net``: core's compact U-net, taught how near each pixel is to a boundary."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from shapewise_core.arrays import Bytes, Floats
from shapewise_core.compute import parallel, progress
from shapewise_core.errors import InvalidInputError
from shapewise_core.learning.model_file import ModelFile
from shapewise_core.learning.network.architecture import Architecture, Network
from shapewise_core.learning.network.crops import Crops
from shapewise_core.learning.network.inference import Predictor
from shapewise_core.learning.network.ridges import RIDGE_SIGMA, distances, target
from shapewise_core.learning.network.tuning import (
    TUNING_RATE,
    Pair,
    crop_side,
    model_of,
    planned_steps,
)
from shapewise_core.media.curve_datasets import CurveExample

SCRATCH_STEPS = 24_000
ARCHITECTURE = Architecture(
    widths=(32, 48, 64, 64, 64), encoder_blocks=(1, 1, 1, 1, 1), decoder_blocks=(0, 0, 0, 0, 0)
)

_SETTLING_RATE = 3e-4
_LEVELLING_IMAGES = 24
_SHARPENING = 0.5
_BLURRED_CREST = 0.6
"""About the least that the blur leaves of a crest, so that sharpened crests stay below 1."""


class NetDetector:
    """A trained network. Threads may share one."""

    def __init__(self, model: ModelFile) -> None:
        self._predictor = Predictor.from_model(model, inputs=3, outputs=1)
        rise = model.config.get("rise", 0.0)
        if not isinstance(rise, float) or not abs(rise) <= 1:
            raise InvalidInputError("the model's rise must be a number from -1 to 1")
        self._lowering = np.array([[max(rise, 0)], [1 - abs(rise)], [max(-rise, 0)]], np.float32)

    def strength(self, pixels: Bytes) -> Floats:
        """The chance of a boundary at each pixel of an (H, W, 3) RGB image, as thick ridges."""
        ridges = self._predictor.scores(pixels)[0]
        ridges *= 0.5
        np.tanh(ridges, out=ridges)  # 2 sigmoid(x) - 1, which cannot overflow.
        # An unsharp mask parts the ridges of boundaries that run side by side.
        blurred = cv2.GaussianBlur(ridges, (7, 7), RIDGE_SIGMA)
        gain = 0.5 / (1 - _SHARPENING * _BLURRED_CREST)
        sharp = cv2.addWeighted(
            ridges, gain, blurred, -gain * _SHARPENING, gain * (1 - _SHARPENING)
        )
        return np.asarray(cv2.filter2D(sharp, -1, self._lowering), np.float32).clip(0, 1)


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
    steps = planned_steps(len(examples), SCRATCH_STEPS if from_scratch and steps is None else steps)
    shipped = None if from_scratch else ModelFile.shipped("shapewise_boundary")
    with progress.portion(0, 0.02):
        pairs = parallel.map(
            lambda index: _pair(examples[index]), range(len(examples)), stage="preparing targets"
        )
    with progress.portion(0.02, 1):
        if shipped is None:
            network = _learn(pairs, steps, seed)
        else:
            network = _tune(Network.from_model(shipped), pairs, steps, TUNING_RATE, seed)
    model = model_of("boundary", network, parent=shipped, steps=steps, seed=seed)
    return levelled(model, [pixels for pixels, _ in pairs[:_LEVELLING_IMAGES]])


def levelled(model: ModelFile, photos: Sequence[Bytes]) -> ModelFile:
    """The model, told how many pixels too high its network draws lines.

    A label marks the pixel above a change of region, not the one below, and the network learns
    that. Upside down it errs the other way, so the rise is half the shift between the two maps.
    """
    detector = NetDetector(replace(model, config={**model.config, "rise": 0.0}))

    def shift(pixels: Bytes) -> float:
        maps = detector.strength(pixels), detector.strength(pixels[::-1].copy())[::-1]
        upright, turned = (np.pad(each, 4) for each in maps)  # The correlation wraps around.
        (_, down), _ = cv2.phaseCorrelate(upright, turned)
        return down

    rise = np.clip(np.median(parallel.map(shift, photos)) / 2, -1, 1)
    return replace(model, config={**model.config, "rise": round(float(rise), 2)})


def _learn(pairs: Sequence[Pair], steps: int, seed: int) -> Network:
    """Learn from heavily varied crops, then settle on plain ones."""
    from shapewise_core.learning.network import trainer

    with progress.portion(0, 0.95):
        network = trainer.train(
            ARCHITECTURE,
            Crops(pairs, count=5, side=192, zoom=(0.75, 1.5), spin=0.5, recolour=0.8),
            trainer.soft_cross_entropy,
            steps=steps,
            learning_rate=5e-3,
            weight_decay=0.1,
            seed=seed,
            checkpoint="scratch",
        )
    with progress.portion(0.95, 1):
        return _tune(network, pairs, max(1, steps // 30), _SETTLING_RATE, seed + 1)


def _tune(network: Network, pairs: Sequence[Pair], steps: int, rate: float, seed: int) -> Network:
    """Train on large, upright crops in nearly true colours, as the photos will really be."""
    from shapewise_core.learning.network import trainer

    side = crop_side(pairs, network.architecture, 288)
    crops = Crops(pairs, count=4, side=side, zoom=(0.85, 1.2), spin=0, recolour=0.3)
    return trainer.train(
        network, crops, trainer.soft_cross_entropy, steps=steps, learning_rate=rate, seed=seed
    )


def _pair(example: CurveExample) -> Pair:
    return example.pixels, target(distances(example.curves))[..., np.newaxis]
