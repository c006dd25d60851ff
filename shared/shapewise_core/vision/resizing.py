"""Between a working size and the input's: maps, and the points on them."""

from typing import Any, TypeVar, cast

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from shapewise_core.arrays import Doubles, size_of

Picture = TypeVar("Picture", bound=NDArray[Any])

NEAREST = cv2.INTER_NEAREST_EXACT
"""The blend that makes no new values, as labels and masks need."""


def resized(picture: Picture, size: tuple[int, ...], blend: int = cv2.INTER_LINEAR) -> Picture:
    """A picture or a map at this (width, height). One that has it already is not copied."""
    if size == size_of(picture):
        return picture
    return cast(Picture, cv2.resize(picture, size, interpolation=blend))


def zoomed_points(points: NDArray[Any], zoom: ArrayLike) -> Doubles:
    """Where (..., 2) points lie once their picture is enlarged by `zoom` in x and in y.

    Whole numbers are the middles of pixels, so the corner that stays is at (-0.5, -0.5).
    """
    return cast(Doubles, (points + 0.5) * np.asarray(zoom) - 0.5)
