"""What is computed once for a whole image, and later sampled at points."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from shapewise_core.arrays import Bytes, Floats
from shapewise_core.vision.filters import gabor_energy, gradient_energy, lab
from shapewise_core.vision.histograms import Cells, cell_pyramid
from shapewise_core.vision.sampling import Level, Points, blurred, pyramid, sample
from shapewise_core.vision.textons import texton_map
from shapewise_core.vision.thinning import suppress_non_maxima

COARSEST_STRIDE = 32

_LAB_WEIGHTS = (1.0, 2.5, 2.5)
_FAINTEST_SEED = 1.0  # In grey levels per pixel, summed over two scales.


@dataclass(frozen=True)
class Gradients:
    """The cheap cues, which are enough to find seeds and shortlist them."""

    lab: Floats
    colour: list[Level]
    """Lab under Gaussians with a sigma of 1, 2, 4, 8 and 16 pixels."""
    by_scale: list[Level]
    """The gradient of the first three of those."""
    pooled: list[Level]
    """The finest gradient, averaged over 2, 4, 8, 16 and 32 pixels."""

    @classmethod
    def of(cls, pixels: Bytes) -> Self:
        planes = lab(pixels)
        colour = pyramid(Level(blurred(planes, 1.0), 1), 5)
        by_scale = [gradient_energy(level, _LAB_WEIGHTS) for level in colour[:3]]
        finest = np.asarray(cv2.pyrDown(by_scale[0].planes), np.float32)
        return cls(planes, colour, by_scale, pyramid(Level(finest, 2), 5))

    @property
    def shape(self) -> tuple[int, ...]:
        """The image's height and width."""
        return self.lab.shape[:2]

    def seeds(self) -> list[Points]:
        """The gradient's ridges, once with each direction that a boundary there might have.

        Those are the gradient's own direction at a fine and at a coarse scale; they differ where
        texture runs into a boundary.
        """
        fine, medium = (np.ascontiguousarray(level.planes[..., 0]) for level in self.by_scale[:2])
        ridges = suppress_non_maxima(
            fine + cv2.pyrUp(medium, dstsize=self.shape[::-1]), floor=_FAINTEST_SEED
        )
        y, x = np.array(np.divmod(np.flatnonzero(ridges > 0), self.shape[1]), np.float32)
        upright = Points(x, y, np.ones_like(x), np.zeros_like(x))
        directed = []
        for level in (self.pooled[0], self.by_scale[2]):
            _, cos, sin = sample(level, upright, [(0, 0)])[0]
            angle = np.arctan2(sin, cos) / 2
            directed.append(Points(x, y, np.cos(angle), np.sin(angle)))
        return directed


@dataclass(frozen=True)
class Textures:
    """The cues that describe the regions on a point's two sides."""

    cells: list[Cells]
    gabor: list[Level]
    """At wavelengths of 8 and 16 pixels."""

    @classmethod
    def of(cls, gradients: Gradients, textons: Floats) -> Self:
        brightness = np.ascontiguousarray(gradients.lab[..., 0])
        cells = cell_pyramid(gradients.lab, texton_map(brightness, textons), side=4, count=4)
        gabor = []
        for level in gradients.colour[1:3]:
            brightness = np.asarray(cv2.pyrDown(brightness))
            gabor.append(gabor_energy(brightness - level.planes[..., 0], level.stride))
        return cls(cells, gabor)
