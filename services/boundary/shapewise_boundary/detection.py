"""From a photo to its boundaries, with a model of either method."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

import cv2
import numpy as np

from shapewise_boundary.boost.detector import BoostDetector
from shapewise_boundary.net import NetDetector
from shapewise_core.arrays import Bytes, Floats
from shapewise_core.errors import InvalidInputError
from shapewise_core.learning.model_file import ModelFile
from shapewise_core.vision import thinning

WORKING_SIDE = 1024
"""The longest side to work at by default. Larger photos gain texture more than outlines."""

_INVISIBLE = 0.5 / 255
_FRAME = 5
"""Lines that hug the border this closely, in pixels, are frames and scanning marks."""


class Detector(Protocol):
    """What a method provides. Threads may share one."""

    def strength(self, pixels: Bytes) -> Floats:
        """An (H, W) map in 0..1 whose ridges are the boundaries of (H, W, 3) RGB `pixels`."""


@dataclass(frozen=True)
class Boundaries:
    """The boundaries of one image."""

    strength: Floats
    """(H, W) in 0..1. The model's best threshold is 0.5."""
    ridges: Floats = field(repr=False)
    """The map before thinning, at the working size."""

    @cached_property
    def orientation(self) -> Floats:
        """(H, W) radians in [0, pi) along the boundary, from the x axis towards the y axis."""
        angles = thinning.orientation(self.ridges)
        return _resized(angles, self.strength.shape[::-1], cv2.INTER_NEAREST_EXACT)


@dataclass(frozen=True)
class _Calibrated:
    """Scales a detector's odds so that `threshold` becomes 0.5, and 0 and 1 stay."""

    detector: Detector
    threshold: float

    def strength(self, pixels: Bytes) -> Floats:
        raw = self.detector.strength(pixels)
        odds = self.threshold / (1 - self.threshold)
        return np.asarray(raw / (raw + (1 - raw) * odds), np.float32)


def load(model: ModelFile) -> Detector:
    """The detector in a model file, checked."""
    threshold = model.config.get("threshold", 0.5)
    if not isinstance(threshold, float) or not 1e-4 <= threshold <= 1 - 1e-4:
        raise InvalidInputError(f"the model's threshold is {threshold!r}, not between 0 and 1")
    if model.method == "net":
        return _Calibrated(NetDetector.from_model(model), threshold)
    if model.method == "boost":
        return _Calibrated(BoostDetector.from_model(model), threshold)
    raise InvalidInputError(f"the model's method is {model.method!r}; it must be net or boost")


def detect(
    pixels: Bytes, detector: Detector, *, thin: bool = True, size: tuple[int, int] | None = None
) -> Boundaries:
    """Find the boundaries in (H, W, 3) uint8 RGB `pixels`.

    `thin` leaves lines one pixel wide. If `pixels` is a reduced copy of a photo, `size` is that
    photo's (width, height) and the answer has that size.
    """
    if pixels.dtype != np.uint8 or pixels.shape[2:] != (3,) or not pixels.size:
        raise InvalidInputError(
            f"pixels must be uint8 of shape (height, width, 3), not {pixels.dtype} {pixels.shape}"
        )
    ridges = detector.strength(pixels)
    if thin:
        margin = min(_FRAME, min(ridges.shape) // 32)
        lines = thinning.suppress_non_maxima(ridges, size=size, floor=_INVISIBLE, margin=margin)
        return Boundaries(lines, ridges)
    return Boundaries(_resized(ridges, size or ridges.shape[::-1], cv2.INTER_LINEAR), ridges)


def _resized(values: Floats, size: tuple[int, ...], blend: int) -> Floats:
    if size == values.shape[::-1]:
        return values
    return np.asarray(cv2.resize(values, size, interpolation=blend), np.float32)
