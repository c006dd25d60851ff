"""A trained boost model: its file, and its response to an image of any size."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise, product
from typing import Self

import numpy as np

from shapewise_boundary.boost import stages
from shapewise_boundary.boost.cues import COARSEST_STRIDE, Gradients
from shapewise_boundary.boost.features import LOCAL_FEATURES
from shapewise_core.arrays import Bytes, Floats
from shapewise_core.errors import InvalidInputError
from shapewise_core.learning.anyboost import BoostedTrees
from shapewise_core.learning.fourier import FourierClassifier
from shapewise_core.learning.losses import sigmoid
from shapewise_core.learning.model_file import ModelFile
from shapewise_core.vision.histograms import TEXTONS
from shapewise_core.vision.sampling import Points, blurred
from shapewise_core.vision.textons import RESPONSES

FEATURE_VERSION = 1
"""Names the features that a model's weights belong to. Changing any feature needs a new one."""

_TILE = 1536
_MARGIN = 4 * COARSEST_STRIDE
_SHOULDER = 0.8  # Pixels.


@dataclass(frozen=True)
class BoostDetector:
    """The three stages together. Threads may share one."""

    textons: Floats
    trees: BoostedTrees
    cut: float
    """The trees' score above which a seed is shortlisted."""
    classifier: FourierClassifier
    stacked: FourierClassifier
    spectral: bool

    @classmethod
    def from_model(cls, model: ModelFile) -> Self:
        """Read a model, and refuse one whose arrays do not fit together."""
        if (version := model.config.get("features")) != FEATURE_VERSION:
            raise InvalidInputError(
                f"the model needs features of version {version!r}, and this release has "
                f"version {FEATURE_VERSION}"
            )
        spectral = model.config.get("spectral") is True
        classifier = FourierClassifier.from_model(model, "classifier", stages.CLASSIFIER_INPUTS)
        inputs = stages.stacked_input_count(classifier, spectral=spectral)
        return cls(
            textons=model.array("textons", np.float32, (TEXTONS, RESPONSES)),
            trees=BoostedTrees.from_model(model, "trees", LOCAL_FEATURES),
            cut=float(model.array("cut", np.float32, (1,))[0]),
            classifier=classifier,
            stacked=FourierClassifier.from_model(model, "stacked", inputs),
            spectral=spectral,
        )

    def strength(self, pixels: Bytes) -> Floats:
        """The chance of a boundary at each pixel of an (H, W, 3) RGB image, as narrow ridges."""
        strength = np.empty(pixels.shape[:2], np.float32)
        for (rows, with_rows), (columns, with_columns) in product(*map(_tiles, strength.shape)):
            tile = self._tile_strength(np.ascontiguousarray(pixels[with_rows, with_columns]))
            inner = tile[rows.start - with_rows.start :, columns.start - with_columns.start :]
            strength[rows, columns] = inner[
                : rows.stop - rows.start, : columns.stop - columns.start
            ]
        return strength

    def _tile_strength(self, pixels: Bytes) -> Floats:
        gradients = Gradients.of(pixels)
        shortlist = stages.Shortlist.of(gradients, self.trees, self.cut)
        inputs = stages.classifier_inputs(gradients, self.textons, shortlist)
        verdict = stages.classify(self.classifier, inputs, len(shortlist))
        inputs = stages.stacked_inputs(
            gradients.shape, shortlist.points, verdict, spectral=self.spectral
        )
        chances = sigmoid(stages.classify(self.stacked, inputs, len(shortlist))[0])
        return ridges(gradients.shape, shortlist.points, chances)


def ridges(shape: tuple[int, ...], points: Points, chances: Floats) -> Floats:
    """A map with each point's chance at its pixel, falling off on the pixels beside it."""
    crests = np.zeros(shape, np.float32)
    crests[points.y.astype(np.intp), points.x.astype(np.intp)] = chances
    return np.maximum(crests, blurred(crests, _SHOULDER))


def _tiles(length: int) -> Iterator[tuple[slice, slice]]:
    """Even parts of one axis, each also with its margins. All start on every pyramid's grid."""
    count = -(-length // _TILE)
    starts = [length * tile // count // COARSEST_STRIDE * COARSEST_STRIDE for tile in range(count)]
    for start, stop in pairwise([*starts, length]):
        yield slice(start, stop), slice(max(0, start - _MARGIN), stop + _MARGIN)
