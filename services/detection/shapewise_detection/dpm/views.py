"""A training image as one round of training sees it: scaled, and shifted or cut a little.

Every round gets another view, so that few images give many distinct examples.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from shapewise_core.arrays import Bytes, Doubles, size_of
from shapewise_core.vision import boxes as geometry
from shapewise_detection.dpm.pyramid import CELL

_FILLS_FRAME = 0.85
"""An image is a crop of its object if the box takes this share of its area."""
_CUT_CHANCE = 0.25
_DEEPEST_CUT = 0.25
_LEAST_VISIBLE = 0.6
_STRETCH = 0.06


@dataclass(frozen=True)
class View:
    """Pixels, with the boxes of one class in them."""

    pixels: Bytes
    boxes: Doubles
    avoided: Doubles
    """Boxes that give neither positives nor negatives."""

    @property
    def size(self) -> tuple[int, int]:
        return size_of(self.pixels)

    def resized(self, across: float, down: float) -> "View":
        size = max(1, round(self.size[0] * across)), max(1, round(self.size[1] * down))
        method = cv2.INTER_AREA if across < 1 else cv2.INTER_CUBIC
        pixels = np.asarray(cv2.resize(self.pixels, size, interpolation=method), np.uint8)
        scales = np.tile(np.divide(size, self.size), 2)
        return View(pixels, self.boxes * scales, self.avoided * scales)

    def cropped(self, x0: int, y0: int, x1: int, y1: int) -> "View":
        pixels, shift = self.pixels[y0:y1, x0:x1], (x0, y0, x0, y0)
        size = size_of(pixels)
        boxes = geometry.clipped(self.boxes - shift, size)
        whole = geometry.areas(boxes) >= _LEAST_VISIBLE * geometry.areas(self.boxes)
        return View(pixels, boxes[whole], np.vstack([self.avoided - shift, boxes[~whole]]))

    def with_margin(self, root_side: float) -> "View":
        """A crop of one object, extended so that the border does not seem to cut the object.

        `root_side` is the square root of the root filter's area in pixels.
        """
        areas = geometry.areas(self.boxes)
        if not (areas >= _FILLS_FRAME * math.prod(self.size)).any():
            return self
        margin = math.ceil(2.5 * CELL * math.sqrt(areas.max()) / root_side)
        pixels = np.pad(self.pixels, ((margin, margin), (margin, margin), (0, 0)), "symmetric")
        return View(pixels, self.boxes + margin, self.avoided + margin)

    def varied(self, scale: float, rng: np.random.Generator) -> "View":
        """At about this scale, off the last view's grid, and at times cutting into an object."""
        scale *= 2 ** rng.uniform(-0.1, 0.1)
        stretch = 1 + rng.uniform(-_STRETCH, _STRETCH) / 2
        view = self.resized(scale * stretch, scale / stretch)
        window = [*rng.integers(0, np.minimum(CELL, np.array(view.size) // 8 + 1)), *view.size]
        if len(view.boxes) and rng.random() < _CUT_CHANCE:
            side = rng.choice(4, p=[0.4, 0.05, 0.4, 0.15])
            axis, inwards = side % 2, 1 if side < 2 else -1
            box = view.boxes[np.argmin(inwards * view.boxes[:, side])]
            depth = rng.uniform(0, _DEEPEST_CUT) * (box[axis + 2] - box[axis])
            window[side] = round(box[side] + inwards * depth)
        x0, y0, x1, y1 = window
        return view.cropped(x0, y0, x1, y1) if x0 < x1 and y0 < y1 else view
