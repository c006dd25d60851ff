"""The method ``net``: core's compact U-net, given each pixel's colour and its height."""

import cv2
import numpy as np

from shapewise_core.arrays import Bytes, Floats
from shapewise_core.learning.model_file import ModelFile
from shapewise_core.learning.network.inference import Predictor

_SUREST = 30.0


class NetClassifier:
    """A trained network. Threads may share one."""

    def __init__(self, file: ModelFile, classes: int) -> None:
        self._predictor = Predictor.from_model(file, inputs=4, outputs=classes)

    def __call__(self, pixels: Bytes) -> Floats:
        """A softmax in which "no facade" always scores 0."""
        odds = self._predictor.scores(with_heights(pixels))
        shift = np.maximum(odds.max(axis=0), 0)
        odds -= shift
        np.exp(np.maximum(odds, -_SUREST, out=odds), out=odds)  # Denormal numbers are slow.
        odds /= odds.sum(axis=0) + np.exp(-np.minimum(shift, _SUREST))
        return odds


def with_heights(pixels: Bytes) -> Bytes:
    """(H, W, 3) `pixels` and a fourth channel, which runs from 0 at the top to 255 at the foot."""
    heights = np.linspace(0, 255, len(pixels)).round().astype(np.uint8)
    return np.asarray(
        cv2.merge([pixels, np.repeat(heights[:, None], pixels.shape[1], 1)]), np.uint8
    )
