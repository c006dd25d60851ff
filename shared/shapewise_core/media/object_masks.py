"""Masks of objects as labels for symmetry: each object's pruned skeleton, and its outline."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from shapewise_core.arrays import Bools
from shapewise_core.compute import progress
from shapewise_core.media.curve_labels import flat, outlines, shared_out
from shapewise_core.vision.medial_axes import medial_axis

_BLACK_BORDER = 1 / 3  # With this share of the border, 0 is the background whatever else is there.
_SPECK = 12  # Pixels. A smaller piece is a flaw of the mask.


def axes_and_outlines(regions: NDArray[Any], shape: tuple[int, ...]) -> tuple[Bools, Bools]:
    """Both as maps of this (height, width), from a mask with a value for each object or class.

    The background, which has no axis, is the commonest value along the border.
    """
    exact = regions.astype(np.float32)  # Holds 24-bit colours.
    regions = _without_shades(cv2.resize(exact, shape[::-1], None, 0, 0, cv2.INTER_NEAREST_EXACT))
    axes = np.zeros(shape, np.bool_)
    for value in np.setdiff1d(regions, _background(regions)):
        progress.check()
        axes |= medial_axis(regions == value, least_area=_SPECK)
    return axes, outlines(regions)


def _without_shades(regions: NDArray[Any]) -> NDArray[Any]:
    """A smoothed edge runs through values that fill no area, and are no objects."""
    solid = np.unique(regions[flat(regions)])
    return shared_out(regions, ~np.isin(regions, solid)) if len(solid) > 1 else regions


def _background(regions: NDArray[Any]) -> Any:
    border = np.concatenate([regions[0], regions[-1], regions[:, 0], regions[:, -1]])
    values, counts = np.unique(border, return_counts=True)
    return 0 if np.mean(border == 0) >= _BLACK_BORDER else values[counts.argmax()]
