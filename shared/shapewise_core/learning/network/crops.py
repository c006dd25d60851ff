"""Random training crops: warped, mirrored and recoloured, with their targets warped alike."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from shapewise_core.arrays import Bytes, Doubles

_GREY = np.full((3, 3), 1 / 3)
_ABOUT_GREY = np.array([[0, -1, 1], [1, 0, -1], [-1, 1, 0]]) / np.sqrt(3)
_MID_TONE = 110


@dataclass(frozen=True)
class Crops:
    """Draws batches from pairs of (H, W, C) pixels and (H, W, K) targets, both uint8.

    The first three channels are RGB; further ones are warped but not recoloured. Where a crop
    leaves its image it sees the mirror image, so every pixel has a true target.
    """

    pairs: Sequence[tuple[Bytes, Bytes]]
    count: int
    side: int
    zoom: tuple[float, float] = (0.7, 1.4)
    tilt: float = 0.1
    """The standard deviation of the rotation, in radians, and of the log aspect ratio."""
    spin: float = 0.25
    """The share of crops that are turned by any angle."""
    recolour: float = 0.6
    """The strength of the changes to hue, saturation, contrast and brightness."""
    classes: bool = False
    """Whether the targets are class indices, which must not be blended."""
    stretch: float | None = None
    """The standard deviation of the log aspect ratio, if not `tilt`."""
    flush: bool = False
    """Slide overhanging crops back inside, for images whose borders differ from their middle."""
    mirrored: bool = True
    """Without it, pixels and targets are 0 outside the image, and no false symmetry is made."""

    def __call__(self, random: np.random.Generator) -> tuple[Bytes, Bytes]:
        """(count, side, side, C) pixels and (count, side, side, K) targets."""
        shape = (self.count, self.side, self.side)
        crops, targets = (np.empty((*shape, array.shape[2]), np.uint8) for array in self.pairs[0])
        blend = cv2.INTER_NEAREST if self.classes else cv2.INTER_LINEAR
        for index in range(self.count):
            pixels, target = self.pairs[int(random.integers(len(self.pairs)))]
            placement = self._placement(random, *pixels.shape[:2])
            crop = self._warp(pixels, placement, cv2.INTER_LINEAR)
            crops[index] = cv2.transform(crop, self._colouring(random, pixels.shape[2]))
            targets[index] = self._warp(target, placement, blend)
        return crops, targets

    def _warp(self, source: Bytes, placement: Doubles, blend: int) -> Bytes:
        size, flags = (self.side, self.side), blend | cv2.WARP_INVERSE_MAP
        border = cv2.BORDER_REFLECT_101 if self.mirrored else cv2.BORDER_CONSTANT
        warped = cv2.warpAffine(source, placement, size, None, flags, border)
        return np.asarray(warped, np.uint8).reshape(*size, -1)

    def _placement(self, random: np.random.Generator, height: int, width: int) -> Doubles:
        """The 2x3 matrix from a crop's (x, y) to the image's."""
        zoom = np.exp(random.uniform(*np.log(self.zoom)))
        spun = random.random() < self.spin
        angle = random.uniform(-np.pi, np.pi) if spun else random.normal(0, self.tilt)
        stretch = np.exp(random.normal(0, self.tilt if self.stretch is None else self.stretch))
        rotation = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        linear = rotation * [random.choice([-1, 1]) * stretch, 1 / stretch] / zoom
        # Crops overhang a little, or the borders of the images would seldom be seen.
        extent = np.array([width, height]) - 1
        margin = np.minimum(0.35 * self.side / zoom, extent / 2)
        centre = random.uniform(margin, extent - margin)
        if self.flush:
            margin = np.minimum(np.abs(linear).sum(axis=1) * self.side / 2, extent / 2)
            centre = np.clip(random.uniform(0, extent), margin, extent - margin)
        return np.column_stack([linear, centre - linear.sum(axis=1) * (self.side - 1) / 2])

    def _colouring(self, random: np.random.Generator, channels: int) -> Doubles:
        """An affine map of the channels."""
        hue, saturation, contrast, brightness = random.normal(0, self.recolour, 4) * [
            0.4,
            0.3,
            0.2,
            15,
        ]
        chroma = np.cos(hue) * (np.eye(3) - _GREY) + np.sin(hue) * _ABOUT_GREY
        gains = np.exp(contrast + random.normal(0, 0.05 * self.recolour, (3, 1)))
        matrix = np.eye(channels, channels + 1)
        matrix[:3, :3] = gains * (_GREY + np.exp(saturation) * chroma)
        matrix[:3, -1] = _MID_TONE * (1 - np.exp(contrast)) + brightness
        return matrix
