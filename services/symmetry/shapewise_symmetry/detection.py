"""From a photo to its symmetry axes, with a model of either method."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

import cv2
import numpy as np

from shapewise_core.arrays import Bytes, Floats, size_of
from shapewise_core.learning.curve_evaluation import Finder
from shapewise_core.learning.curve_training import threshold_of
from shapewise_core.learning.methods import check_model_method
from shapewise_core.learning.model_file import ModelFile
from shapewise_core.media.images import check_pixels
from shapewise_core.vision.curve_maps import CurveMap, calibrated, varied
from shapewise_core.vision.resizing import resized
from shapewise_symmetry.axes import THRESHOLD, Axis, trace_axes
from shapewise_symmetry.mil.detector import MilDetector
from shapewise_symmetry.net.detector import NetDetector

WORKING_SIDE = 512
"""The longest side to work at by default. The models know radii up to a tenth of it."""
TOLERANCE = 0.01
"""The matching distance of SYMMAX300, as a fraction of the image's diagonal."""


class Detector(Protocol):
    """What a method provides. Threads may share one."""

    def ribbons(self, pixels: Bytes) -> tuple[Floats, Floats]:
        """For (H, W, 3) RGB `pixels`, a map in 0..1 whose ridges are axes, and one of radii."""


@dataclass(frozen=True)
class Symmetry(CurveMap):
    """The symmetry axes of one image, as maps and as polylines."""

    radii: Floats = field(repr=False)
    """The detector's own radii, at the working size."""
    pixels: Bytes = field(repr=False)

    @cached_property
    def scale(self) -> Floats:
        """(H, W): the radius, in pixels, of the ribbon whose axis would pass through each."""
        return resized(self.radii * np.float32(max(self.size) / max(self.radii.shape)), self.size)

    def scale_bytes(self) -> Bytes:
        """`scale` in steps of 3.5%: the radius is 2 to the power of a twentieth of the value."""
        return np.asarray(
            cv2.convertScaleAbs(np.log2(np.maximum(self.scale, 1)), alpha=20), np.uint8
        )

    def axes(self, threshold: float = THRESHOLD) -> list[Axis]:
        """The axes that somewhere reach this strength, the strongest first."""
        return trace_axes(self.pixels, self.ridges, self.radii, self.size, threshold)


@dataclass(frozen=True)
class _Calibrated:
    detector: Detector
    threshold: float

    def ribbons(self, pixels: Bytes) -> tuple[Floats, Floats]:
        chances, radii = self.detector.ribbons(pixels)
        return calibrated(chances, self.threshold), radii


def load(model: ModelFile) -> Detector:
    """The detector in a model file, checked."""
    check_model_method(model.method, ("net", "mil"))
    detector = NetDetector(model) if model.method == "net" else MilDetector.from_model(model)
    return _Calibrated(detector, threshold_of(model))


def detect(
    pixels: Bytes, detector: Detector, *, thin: bool = True, size: tuple[int, int] | None = None
) -> Symmetry:
    """Find the axes in (H, W, 3) uint8 RGB `pixels`, best at about `WORKING_SIDE`.

    `thin` leaves lines one pixel wide. If `pixels` is a reduced copy of a photo, `size` is that
    photo's (width, height), and maps, points and radii are in its pixels.
    """
    check_pixels(pixels)
    ridges, radii = detector.ribbons(pixels)
    if not varied(pixels, 2).any():  # A network would take a narrow, plain picture for a ribbon.
        ridges = np.zeros_like(ridges)
    return Symmetry(ridges, size or size_of(pixels), thin, radii, pixels)


def finder(detector: Detector) -> Finder:
    """The detector as the benchmark runs it."""
    return lambda pixels: detect(pixels, detector).strength
