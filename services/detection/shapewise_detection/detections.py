"""What a detector of any kind reports."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import cv2
import numpy as np

from shapewise_core.arrays import Bools, Doubles, Floats, Ints
from shapewise_core.media.box_masks import resized, run_lengths
from shapewise_core.vision.resizing import zoomed_points

Box = tuple[float, float, float, float]
"""x0, y0, x1, y1 in pixels, ends exclusive."""


def _stretched(box: Box, across: float, down: float) -> Box:
    return box[0] * across, box[1] * down, box[2] * across, box[3] * down


@dataclass(frozen=True)
class Region:
    """An object's pixels, at whatever resolution they were worked out."""

    window: Box
    """What the arrays cover, inside the image."""
    figure: Floats
    """Above one half on the object."""
    annotation: Ints | None = None

    @property
    def corners(self) -> tuple[int, int, int, int]:
        x0, y0, x1, y1 = map(round, self.window)
        return x0, y0, x1, y1

    def mask(self) -> Bools:
        """With a value for each pixel within `corners`."""
        x0, y0, x1, y1 = self.corners
        return np.asarray(cv2.resize(self.figure, (x1 - x0, y1 - y0)) > 0.5)

    def coco(self, size: tuple[int, int]) -> dict[str, Any]:
        """The mask in an image of this width and height, as pycocotools decodes it."""
        return {"size": [size[1], size[0]], "counts": run_lengths(self.mask(), self.corners, size)}

    def annotated(self) -> Ints:
        """Likewise, and 0 off the object."""
        assert self.annotation is not None
        mask = self.mask()
        return np.where(mask, resized(self.annotation, (mask.shape[1], mask.shape[0])), 0)


@dataclass(frozen=True)
class Node:
    """The object, one of its parts or one of their contours, in a parse tree."""

    symbol: str
    parent: int | None
    """Its place in the tree's list, which is before this node's."""
    score: float
    box: Box
    """For one that is missing, where it was expected."""
    contours: tuple[Doubles, ...] = ()
    """The (n, 2) polylines of the image that it explains."""
    missing: bool = False

    def scaled(self, across: float, down: float) -> Self:
        contours = tuple(zoomed_points(line, (across, down)) for line in self.contours)
        return replace(self, box=_stretched(self.box, across, down), contours=contours)


@dataclass(frozen=True)
class Detection:
    """One object."""

    label: str
    score: float
    box: Box
    """Inside the image."""
    parts: tuple[Box, ...] = ()
    """These may reach beyond the image."""
    component: int = 0
    source: int = 0
    """The index of the model that found it, among those run together."""
    angle: float | None = None
    """Degrees clockwise from upright, if the model follows rotation."""
    region: Region | None = field(default=None, compare=False)
    tree: tuple[Node, ...] = field(default=(), compare=False)

    def scaled(self, across: float, down: float) -> Self:
        """The same object in an image stretched by these factors."""
        region = self.region and replace(
            self.region, window=_stretched(self.region.window, across, down)
        )
        return replace(
            self,
            box=_stretched(self.box, across, down),
            parts=tuple(_stretched(part, across, down) for part in self.parts),
            region=region,
            tree=tuple(node.scaled(across, down) for node in self.tree),
        )
