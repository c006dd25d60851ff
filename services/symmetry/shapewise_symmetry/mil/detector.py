"""Scoring every scale and orientation at every pixel, and pooling them by noisy-or."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from shapewise_core.arrays import Bytes, Doubles, Floats
from shapewise_core.compute import parallel
from shapewise_core.errors import InvalidInputError
from shapewise_core.learning.losses import softplus
from shapewise_core.learning.model_file import ModelFile
from shapewise_core.vision.curve_maps import crests
from shapewise_core.vision.histograms import TEXTONS
from shapewise_core.vision.resizing import resized
from shapewise_core.vision.sampling import Level, blurred
from shapewise_core.vision.spectral import spectral_gradient
from shapewise_core.vision.textons import RESPONSES
from shapewise_symmetry.mil.classifier import Classifier
from shapewise_symmetry.mil.contrasts import FEATURES, FINEST, RADII, Frame, frames

FEATURE_VERSION = 1

_SMOOTHING = 0.9  # In the finest cells. It hides the grids of the coarse levels.
_SPECTRAL_GAIN = np.float32(0.25)  # Brings the feature into the range of the contrasts.
_SPECTRAL_SIDE = 120  # Pixels along the longer side of the map that is cut.


@dataclass(frozen=True)
class MilDetector:
    """A trained model. Threads may share one."""

    textons: Floats
    first: Classifier
    second: Classifier | None
    """For another pass, which also has the spectral feature of the first."""

    @classmethod
    def from_model(cls, model: ModelFile) -> Self:
        """Read a model, and refuse one whose arrays do not fit together."""
        if (version := model.config.get("features")) != FEATURE_VERSION:
            raise InvalidInputError(f"the model's features are {version!r}, not {FEATURE_VERSION}")
        spectral = "second.inputs" in model.arrays
        return cls(
            model.array("textons", np.float32, (TEXTONS, RESPONSES)),
            Classifier.from_model(model, "first", FEATURES),
            Classifier.from_model(model, "second", FEATURES + 1) if spectral else None,
        )

    def ribbons(self, pixels: Bytes) -> tuple[Floats, Floats]:
        """The noisy-or of each pixel's instances, and the radius of the likeliest of them."""
        turned = frames(pixels, self.textons)
        chances, radii = pooled(turned, self.first, pixels.shape)
        if self.second is None:
            return chances, radii
        return pooled(turned, self.second, pixels.shape, spectral_symmetry(chances))


def instances(frame: Frame, spectral: Level | None = None) -> Floats:
    """A frame's contrasts and, given a `spectral` level, its energy along the frame's direction."""
    contrasts = frame.contrasts()
    if spectral is None:
        return contrasts
    # The level's angle is that of a curve's normal, a quarter turn from the frame's.
    steering = np.array([1, -np.cos(2 * frame.angle), -np.sin(2 * frame.angle)], np.float32)
    along = np.log1p(np.maximum(spectral.planes @ steering, 0)) * _SPECTRAL_GAIN
    turned = _warped(along, frame.placement(spectral.stride), frame.shape)
    feature = np.broadcast_to(turned, (len(contrasts), 1, *frame.shape))
    return np.concatenate([contrasts, feature], axis=1)


def spectral_symmetry(chances: Floats) -> Level:
    """The gradients of the normalised cuts whose barriers are a first pass's axes."""
    stride = -(-max(chances.shape) // _SPECTRAL_SIDE)
    barrier = cv2.dilate(crests(chances), np.ones((stride + 1,) * 2, np.uint8))
    padded = np.pad(np.asarray(barrier, np.float32), (0, stride // 2), "edge")
    return spectral_gradient(padded[stride // 2 :: stride, stride // 2 :: stride], stride)


def pooled(
    turned: list[Frame],
    classifier: Classifier,
    shape: tuple[int, ...],
    spectral: Level | None = None,
) -> tuple[Floats, Floats]:
    """The chance of an axis and its radius, at each pixel of an image of this `shape`.

    Noisy-or gives 1 - exp(-s), where s is the sum of each instance's softplus. That is flat across
    a clear axis, so the answer is s / (1 + s), which has the same order and keeps its crest.
    """
    grid = turned[0].cells.counts.shape[:2]

    def vote(frame: Frame) -> Floats:
        features = instances(frame, spectral)
        scores = classifier.scores(features.reshape(*features.shape[:2], -1), frame.scales)
        surprises = softplus(scores)
        says = np.square(np.square(surprises))  # Nearly all of it to the likeliest scale.
        octaves = np.log2(RADII[frame.scales], dtype=np.float32)
        votes = np.stack([surprises.sum(axis=0), says.sum(axis=0), octaves @ says], axis=1)
        from_grid = np.asarray(cv2.invertAffineTransform(frame.placement(FINEST)), np.float64)
        return _warped(votes.reshape(*frame.shape, 3), from_grid, grid)

    votes = blurred(sum(parallel.map(vote, turned)), _SMOOTHING)
    surprise, octaves = votes[..., 0], votes[..., 2] / np.maximum(votes[..., 1], 1e-30)
    size = (FINEST * grid[1], FINEST * grid[0])
    chances = resized(surprise / (1 + surprise), size, cv2.INTER_CUBIC).clip(0, 1)
    return chances[: shape[0], : shape[1]], resized(np.exp2(octaves), size)[: shape[0], : shape[1]]


def _warped(planes: Floats, placement: Doubles, shape: tuple[int, ...]) -> Floats:
    """`placement` takes each (x, y) of the result to where it lies in `planes`."""
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    warped = cv2.warpAffine(planes, placement, shape[::-1], None, flags, cv2.BORDER_REPLICATE)
    return np.asarray(warped, np.float32)
