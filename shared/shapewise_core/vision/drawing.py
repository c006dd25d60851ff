"""Results drawn over the image that they came from."""

import cv2
import numpy as np

from shapewise_core.arrays import Bytes, Floats
from shapewise_core.compute import parallel
from shapewise_core.compute.jit import kernel

INK = (255, 230, 0)
DIMMING = 0.6
"""What is left of the photo's brightness, so that lines show on white and yellow too."""
OPAQUE_AT = 0.7
"""The strength from which a line hides what is under it."""
PIXELS_PER_WIDTH = 800
"""Lines gain a pixel of width for each this many on the longer side, to show on a screen."""


def overlay(pixels: Bytes, strength: Floats) -> Bytes:
    """A dimmed copy of (height, width, 3) `pixels`, with a `strength` map in 0..1 drawn over it."""
    if pixels.shape != (*strength.shape, 3):
        raise ValueError(f"a map of shape {strength.shape} does not fit an image of {pixels.shape}")
    opacity = cv2.convertScaleAbs(strength, alpha=255 / OPAQUE_AT)
    if (width := round(max(strength.shape) / PIXELS_PER_WIDTH)) > 1:
        opacity = cv2.dilate(opacity, np.ones((width, width), np.uint8))
    source, weights = np.ascontiguousarray(pixels), np.asarray(opacity, np.uint8)
    picture = np.empty_like(source)

    def paint(span: tuple[int, int]) -> None:
        rows = slice(*span)
        _blend(source[rows].reshape(-1), weights[rows].reshape(-1), picture[rows].reshape(-1))

    parallel.map(paint, parallel.spans(len(picture), at_least=256))
    return picture


@kernel
def _blend(pixels: Bytes, opacity: Bytes, picture: Bytes) -> None:
    for index in range(len(opacity)):
        share = np.float32(opacity[index]) * np.float32(1 / 255)
        for channel in range(3):
            under = np.float32(pixels[3 * index + channel]) * np.float32(DIMMING)
            mixed = under + share * (np.float32(INK[channel]) - under)
            picture[3 * index + channel] = np.uint8(mixed + np.float32(0.5))
