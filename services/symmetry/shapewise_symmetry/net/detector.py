"""Running the network on reduced views of a picture, and averaging what they say."""

from collections.abc import Iterable

import cv2
import numpy as np

from shapewise_core.arrays import Bytes, Floats
from shapewise_core.compute import parallel
from shapewise_core.learning.losses import sigmoid
from shapewise_core.learning.model_file import ModelFile
from shapewise_core.learning.network.inference import Predictor
from shapewise_core.vision.resizing import resized
from shapewise_core.vision.sampling import blurred

AXIS, RADIUS, OUTLINE = range(3)
"""The outputs. Outlines are only there to be learned: an axis is what lies between two."""
OCTAVES = 5.5
"""The radius in a view's pixels is 2 to the power of this plus its output."""
ZOOMS = (0.71, 0.5, 0.35, 0.25)

_LEAST_CHANCE = np.float32(1e-5)
_SANE_OCTAVES = -1, 12
_SMOOTHING = 0.85  # In pixels of the finest view. It hides the network's grid.
_USUAL_SIDE = 481
_MOST_MAGNIFICATION = 2.0


class NetDetector:
    """A trained network. Threads may share one."""

    def __init__(self, model: ModelFile) -> None:
        self._predictor = Predictor.from_model(model, inputs=3, outputs=3)

    def ribbons(self, pixels: Bytes) -> tuple[Floats, Floats]:
        """The mean of the views' chances, and their radii weighted by those chances."""
        size, reduced = pixels.shape[1::-1], views(pixels, ZOOMS)
        finest = reduced[0].shape[1::-1]

        def look(view: Bytes) -> tuple[Floats, Floats]:
            scores = self._predictor.scores(view)
            chances = sigmoid(scores[AXIS]) + _LEAST_CHANCE
            reduction = max(size) / max(view.shape[:2])
            octaves = scores[RADIUS] + np.float32(OCTAVES + np.log2(reduction))
            votes = resized(np.dstack([chances, chances * octaves]), finest)
            return resized(chances, finest, cv2.INTER_CUBIC), votes

        chances, votes = zip(*parallel.map(look, reduced), strict=True)
        weights, weighted = np.moveaxis(np.sum(votes, axis=0), 2, 0)
        radii = np.exp2(np.clip(weighted / weights, *_SANE_OCTAVES))
        mean = blurred(np.mean(chances, axis=0), _SMOOTHING)
        return resized(mean, size, cv2.INTER_CUBIC).clip(0, 1), resized(radii, size)


def views(pixels: Bytes, zooms: Iterable[float]) -> list[Bytes]:
    """The picture at each zoom. A small picture is not reduced as far."""
    size = np.array(pixels.shape[1::-1])
    size = size * np.clip(_USUAL_SIDE / size.max(), 1, _MOST_MAGNIFICATION)
    sizes = [np.maximum(1, np.rint(zoom * size)).astype(int).tolist() for zoom in zooms]
    return [np.asarray(cv2.resize(pixels, one, interpolation=cv2.INTER_AREA)) for one in sizes]
