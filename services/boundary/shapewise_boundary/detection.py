"""From a photo to its boundaries, with a model of either method."""

from dataclasses import dataclass
from typing import Protocol

from shapewise_boundary.boost.detector import BoostDetector
from shapewise_boundary.net import NetDetector
from shapewise_core.arrays import Bytes, Floats, size_of
from shapewise_core.learning.curve_evaluation import Finder
from shapewise_core.learning.curve_training import threshold_of
from shapewise_core.learning.methods import check_model_method
from shapewise_core.learning.model_file import ModelFile
from shapewise_core.media.images import check_pixels
from shapewise_core.vision.curve_maps import CurveMap, calibrated, varied

WORKING_SIDE = 1024
"""The longest side to work at by default. Larger photos gain texture more than outlines."""

_PLAIN_RADIUS = 4


class Detector(Protocol):
    """What a method provides. Threads may share one."""

    def strength(self, pixels: Bytes) -> Floats:
        """An (H, W) map in 0..1 whose ridges are the boundaries of (H, W, 3) RGB `pixels`."""


@dataclass(frozen=True)
class _Calibrated:
    detector: Detector
    threshold: float

    def strength(self, pixels: Bytes) -> Floats:
        strength = calibrated(self.detector.strength(pixels), self.threshold)
        # Many training photos have a frame, so a model suspects one even along a plain border.
        return strength * varied(pixels, _PLAIN_RADIUS)


def load(model: ModelFile) -> Detector:
    """The detector in a model file, checked."""
    check_model_method(model.method, ("net", "boost"))
    detector = NetDetector(model) if model.method == "net" else BoostDetector.from_model(model)
    return _Calibrated(detector, threshold_of(model))


def detect(
    pixels: Bytes, detector: Detector, *, thin: bool = True, size: tuple[int, int] | None = None
) -> CurveMap:
    """Find the boundaries in (H, W, 3) uint8 RGB `pixels`.

    `thin` leaves lines one pixel wide. If `pixels` is a reduced copy of a photo, `size` is that
    photo's (width, height) and the answer has that size.
    """
    check_pixels(pixels)
    return CurveMap(detector.strength(pixels), size or size_of(pixels), thin)


def finder(detector: Detector) -> Finder:
    """The detector as the benchmark runs it."""
    return lambda pixels: detect(pixels, detector).strength
