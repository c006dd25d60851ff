"""What detectors of curves share: a map of ridges, scaled to one threshold and brought to size."""

from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np

from shapewise_core.arrays import Bools, Bytes, Floats
from shapewise_core.vision import thinning
from shapewise_core.vision.resizing import NEAREST, resized

_INVISIBLE = 0.5 / 255
_DITHER = 2  # Grey levels.
_FRAME = 5
"""Lines that hug the border this closely, in pixels, are frames and scanning marks."""


@dataclass(frozen=True)
class CurveMap:
    """The curves of one image. Each map is computed when it is first asked for."""

    ridges: Floats = field(repr=False)
    """The detector's own map, at the working size."""
    size: tuple[int, int]
    """The (width, height) of the maps below."""
    thin: bool

    @cached_property
    def strength(self) -> Floats:
        """(H, W) in 0..1. The model's best threshold is 0.5."""
        return crests(self.ridges, self.size) if self.thin else resized(self.ridges, self.size)

    @cached_property
    def orientation(self) -> Floats:
        """(H, W) radians in [0, pi) along the curve, from the x axis towards the y axis."""
        return resized(thinning.orientation(self.ridges), self.size, NEAREST)

    def strength_bytes(self) -> Bytes:
        """`strength`, with 255 for certain."""
        return np.asarray(cv2.convertScaleAbs(self.strength, alpha=255), np.uint8)

    def orientation_bytes(self) -> Bytes:
        """`orientation`, with 256 steps to the half turn."""
        return (self.orientation * np.float32(256 / np.pi)).astype(np.uint8)


def calibrated(chances: Floats, threshold: float) -> Floats:
    """Scale the odds so that `threshold` becomes 0.5, and 0 and 1 stay."""
    odds = threshold / (1 - threshold)
    return np.asarray(chances / (chances + (1 - chances) * odds), np.float32)


def crests(ridges: Floats, size: tuple[int, int] | None = None) -> Floats:
    """The visible crests of a detector's ridges, one pixel wide, at this (width, height)."""
    margin = min(_FRAME, min(ridges.shape) // 32)
    return thinning.suppress_non_maxima(ridges, size=size, floor=_INVISIBLE, margin=margin)


def varied(pixels: Bytes, radius: int) -> Bools:
    """Where an (H, W, 3) image is more than one colour, in a square of this radius."""
    square = np.ones((2 * radius + 1,) * 2, np.uint8)
    red, green, blue = cv2.split(cv2.morphologyEx(pixels, cv2.MORPH_GRADIENT, square))
    return np.asarray(cv2.max(cv2.max(red, green), blue) > _DITHER)
