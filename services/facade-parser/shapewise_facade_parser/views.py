"""The facade seen squarely, and the way between that picture and the photo."""

from dataclasses import dataclass, replace
from typing import Any, Self

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from shapewise_core.arrays import Bytes, Doubles, Size, size_of
from shapewise_core.vision.resizing import NEAREST, resized

_OVERSAMPLING = 1.5
_TO_EDGES = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])
"""OpenCV puts whole numbers at the centres of pixels. Here they lie on the edges, as in boxes."""


@dataclass(frozen=True, eq=False)
class View:
    """A picture of `size`, made from a photo of `photo_size` by a homography."""

    from_photo: Doubles
    size: Size
    photo_size: Size
    rectified: bool
    cropped: bool = False

    @classmethod
    def plain(cls, size: Size) -> Self:
        """The photo as it is."""
        return cls(np.eye(3), size, size, False)

    def scaled(self, scale: float) -> Self:
        size = max(1, round(self.size[0] * scale)), max(1, round(self.size[1] * scale))
        return replace(self, from_photo=_scaling(self.size, size) @ self.from_photo, size=size)

    def between(self, left: int, right: int) -> Self:
        """Only these columns."""
        shifted = np.array([[1, 0, -left], [0, 1, 0], [0, 0, 1]]) @ self.from_photo
        return replace(self, from_photo=shifted, size=(right - left, self.size[1]), cropped=True)

    def warp(self, picture: NDArray[Any], *, blend: bool = True, outside: int = 0) -> NDArray[Any]:
        """The view of `picture`, which shows the whole photo at any size."""
        if not (self.rectified or self.cropped):
            return _resized(picture, self.size, blend)
        # Reduced first, since a warp does not average.
        needed = np.sqrt(np.prod(self.size) / np.prod(picture.shape[:2])) * _OVERSAMPLING
        if blend and needed < 1:
            picture = cv2.resize(picture, None, fx=needed, fy=needed, interpolation=cv2.INTER_AREA)
        matrix = self.from_photo @ _scaling(size_of(picture), self.photo_size)
        return _warped(picture, matrix, self.size, blend, outside)

    def unwarp(
        self, picture: NDArray[Any], size: Size, *, blend: bool = False, outside: int = 0
    ) -> NDArray[Any]:
        """A `picture` of the view, laid over the whole photo at `size`."""
        if not (self.rectified or self.cropped):
            return _resized(picture, size, blend)
        matrix = _scaling(self.photo_size, size) @ np.linalg.inv(self.from_photo)
        return _warped(picture, matrix, size, blend, outside)

    def visible(self) -> Bytes | None:
        """1 where a pixel of the view touches the photo; None if it does everywhere."""
        if not self.rectified:
            return None
        inside = self.warp(np.ones((64, 64), np.uint8), blend=False)
        return np.asarray(cv2.dilate(inside, np.ones((3, 3), np.uint8)), np.uint8)

    def to_photo(self, points: ArrayLike) -> Doubles:
        """Where (..., 2) points of the view lie in the photo."""
        return project(np.asarray(np.linalg.inv(self.from_photo), np.float64), points)

    def outlines(self, boxes: ArrayLike) -> Doubles:
        """(..., 4, 2) corners in the photo, clockwise from the top left, of (..., 4) boxes."""
        return self.to_photo(np.asarray(boxes)[..., [[0, 1], [2, 1], [2, 3], [0, 3]]])


def project(homography: Doubles, points: ArrayLike) -> Doubles:
    """Apply a homography to (..., 2) points."""
    mapped = np.asarray(points, np.float64) @ homography[:, :2].T + homography[:, 2]
    return np.asarray(mapped[..., :2] / mapped[..., 2:])


def _scaling(old: Size, new: Size) -> Doubles:
    return np.diag([new[0] / old[0], new[1] / old[1], 1])


def _resized(picture: NDArray[Any], size: Size, blend: bool) -> NDArray[Any]:
    smooth = cv2.INTER_AREA if size[1] < len(picture) else cv2.INTER_LINEAR
    return resized(picture, size, smooth if blend else NEAREST)


def _warped(
    picture: NDArray[Any], matrix: Doubles, size: Size, blend: bool, outside: int
) -> NDArray[Any]:
    centred = np.linalg.inv(_TO_EDGES) @ matrix @ _TO_EDGES
    flags = cv2.INTER_LINEAR if blend else cv2.INTER_NEAREST
    return cv2.warpPerspective(picture, centred, size, flags=flags, borderValue=(outside,) * 4)
