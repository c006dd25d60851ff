"""Resized and warped copies of an image that remember the way back to its coordinates."""

from dataclasses import dataclass
from typing import Any, Self

import cv2
import numpy as np

from shapewise_core.arrays import Bools, Bytes, Doubles, Floats, Size, size_of
from shapewise_core.errors import InvalidInputError
from shapewise_core.media.images import Photo, check_pixels
from shapewise_core.settings import check_limit
from shapewise_core.vision.resizing import NEAREST, resized
from shapewise_descriptor.dense.segmentation import Mask

WORKING_SIDE = 1024
"""The longer side at which matches, flow and depth are worked out, by default."""


@dataclass(frozen=True)
class View:
    """Pixels to work on."""

    pixels: Bytes
    to_input: Doubles
    """The homography from these pixels to those of the full-size input."""
    input_size: Size
    mask: Mask | None = None
    """The caller's segmentation, which follows the pixels."""

    @classmethod
    def of(cls, image: "Image", mask: Mask | None = None) -> "View":
        """The input itself. Its `mask` may be a larger or smaller copy."""
        if isinstance(image, View):
            return image
        pixels = image.pixels if isinstance(image, Photo) else image
        check_pixels(pixels)
        size = image.size if isinstance(image, Photo) else size_of(pixels)
        if mask is not None:
            if not same_shape(size_of(mask), size):
                raise InvalidInputError(
                    "the mask is {}x{} and its image {}x{}".format(*size_of(mask), *size)
                )
            mask = mask.astype(np.float32 if mask.dtype.kind == "f" else np.int32, copy=False)
            mask = resized(mask, size_of(pixels), NEAREST)
        return cls(np.ascontiguousarray(pixels), scaling(size_of(pixels), size), size, mask)

    @property
    def size(self) -> Size:
        return size_of(self.pixels)

    @property
    def from_input(self) -> Doubles:
        return np.asarray(np.linalg.inv(self.to_input), np.float64)

    def within(self, side: float) -> Self:
        """Reduced, if need be, to this longer side."""
        return self.with_side(min(side, max(self.size)))

    def with_side(self, side: float) -> Self:
        """Reduced or enlarged to this longer side."""
        return self.scaled(side / max(self.size))

    def scaled(self, factor: float) -> Self:
        width, height = (max(1, round(length * factor)) for length in self.size)
        if (width, height) == self.size:
            return self
        blend = cv2.INTER_AREA if factor < 1 else cv2.INTER_CUBIC
        pixels = resized(self.pixels, (width, height), blend)
        to_input = self.to_input @ scaling((width, height), self.size)
        mask = None if self.mask is None else resized(self.mask, (width, height), NEAREST)
        return type(self)(pixels, to_input, self.input_size, mask)

    def warped(self, to_input: Doubles, size: Size) -> Self:
        """The view of this size whose pixels the homography takes to the input's."""
        shrinkage = zoom(self.from_input @ to_input, np.divide(size, 2))
        source = self.scaled(1 / shrinkage) if shrinkage > 1.3 else self  # Or it would alias.
        to_source = source.from_input @ to_input

        def warp(planes: Any, blend: int) -> Any:
            flags = blend | cv2.WARP_INVERSE_MAP
            return cv2.warpPerspective(planes, to_source, size, None, flags, cv2.BORDER_REPLICATE)

        mask = None if source.mask is None else warp(source.mask, cv2.INTER_NEAREST)
        return type(self)(warp(source.pixels, cv2.INTER_LINEAR), to_input, self.input_size, mask)

    def check_room(self, what: str, channels: int) -> None:
        """Refuse an answer of so many float32 maps and a mask, if the input makes it too large."""
        size = (4 * channels + 1) * self.input_size[0] * self.input_size[1]
        check_limit("max_answer_bytes", size, f"the {what} would take {{}} bytes")

    def seen(self) -> Bools:
        """Which of the pixels lie in the input."""
        return inside(project(self.to_input, pixel_grid(self.size)), self.input_size)


Image = Bytes | Photo | View
"""(H, W, 3) RGB pixels. A reduced `Photo` gets full-size answers; a `View` may hold a mask."""


def same_shape(size: Size, other: Size) -> bool:
    """Whether one size is a multiple of the other, but for rounding."""
    small, large = sorted((size, other), key=sum)
    zoom = max(small) / max(large)
    return all(
        abs(zoom * length - reduced) <= 1 for length, reduced in zip(large, small, strict=True)
    )


def scaling(size: Size, new_size: Size) -> Doubles:
    """The homography of a resize, pixel centres being at whole numbers."""
    x, y = np.divide(new_size, size)
    return np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2], [0, 0, 1]])


def shifting(x: float, y: float) -> Doubles:
    """The homography of a translation."""
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]], np.float64)


def project(homography: Doubles, points: Any) -> Any:
    """Apply a homography to float (N, 2) or (h, w, 2) points."""
    if not points.size:
        return points
    listed = np.ascontiguousarray(points).reshape(1, -1, 2)
    return cv2.perspectiveTransform(listed, homography).reshape(points.shape)


def jacobian(homography: Doubles, point: Any) -> Doubles:
    """The (2, 2) linear map that a homography amounts to around a point."""
    image = homography @ (*point, 1)
    return np.asarray(
        (homography[:2, :2] - np.outer(image[:2] / image[2], homography[2, :2])) / image[2]
    )


def zoom(homography: Doubles, point: Any) -> float:
    """How much a homography enlarges lengths around a point."""
    return float(np.sqrt(np.abs(np.linalg.det(jacobian(homography, point)))))


def corners(size: Size) -> Doubles:
    """The (4, 2) corners of an image of this size."""
    return np.array([(0, 0), (1, 0), (0, 1), (1, 1)], np.float64) * size


def pixel_grid(size: Size) -> Floats:
    """Each pixel's own (x, y), as (h, w, 2)."""
    grid = np.empty((size[1], size[0], 2), np.float32)
    grid[..., 0], grid[..., 1] = np.arange(size[0]), np.arange(size[1])[:, None]
    return grid


def inside(points: Any, size: Size) -> Bools:
    """Which (..., 2) points lie on an image of this size."""
    x, y = points[..., 0], points[..., 1]
    return np.asarray((x >= -0.5) & (x <= size[0] - 0.5) & (y >= -0.5) & (y <= size[1] - 0.5))


def enlarged(values: Any, size: Size) -> Any:
    """A map at another size: a mask by its nearest pixel, numbers by interpolation."""
    if values.dtype == bool:
        return resized(values.view(np.uint8), size, NEAREST).view(bool)
    return resized(values, size)
