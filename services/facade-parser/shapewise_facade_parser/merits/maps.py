"""Merits that the caller brings: probability maps, or labels that are taken as certain."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from shapewise_core.arrays import Bytes, Floats, Size
from shapewise_core.errors import InvalidInputError
from shapewise_core.media.class_images import read_marks
from shapewise_core.media.npz import read_npy, read_npz
from shapewise_core.settings import check_limit
from shapewise_facade_parser.label_files import class_numbers
from shapewise_facade_parser.legend import Legend
from shapewise_facade_parser.views import View

_ROUNDING = 0.01


@dataclass(frozen=True)
class Labels:
    """(H, W) class numbers that cover the photo, at any size."""

    numbers: Bytes
    legend: Legend
    height = None

    def merits(self, pixels: Bytes, view: View) -> Floats:
        """An unlabelled pixel favours no class."""
        table = np.eye(len(self.legend), len(self.legend) + 1, dtype=np.float32)
        table[:, -1] = 1 / (len(self.legend) + 1)
        return table.take(view.warp(self.numbers, blend=False, outside=len(self.legend)), axis=1)


@dataclass(frozen=True)
class Maps:
    """(classes, H, W) probabilities that cover the photo, at any size."""

    planes: Floats
    legend: Legend
    height = None

    @classmethod
    def checked(cls, array: NDArray[Any], legend: Legend, size: Size) -> Self:
        """From numbers in 0..1, or uint8 in 0..255, with the classes first or last."""
        layouts = [np.moveaxis(array, axis, 0) for axis in (0, 2)] if array.ndim == 3 else []
        layouts = [planes for planes in layouts if len(planes) == len(legend) and planes.size]
        if not layouts or array.dtype.kind not in "buif":
            raise InvalidInputError(
                f"expected a map of numbers for each of {len(legend)} classes "
                f"({', '.join(legend.names)}), not {array.dtype} of shape {array.shape}; "
                "name other classes in the field classes"
            )
        fitting = [planes for planes in layouts if covers(planes.shape[1:], size)]
        with np.errstate(over="ignore"):  # Refused below.
            planes = np.array((fitting or layouts)[0], np.float32, order="C")
        if array.dtype == np.uint8 and array.max() > 1:
            planes /= 255
        low, high = planes.min(), planes.max()
        if not -_ROUNDING <= low <= high <= 1 + _ROUNDING:
            raise InvalidInputError(
                f"the values run from {low:g} to {high:g}; send probabilities, from 0 to 1"
            )
        check_cover(planes.shape[1:], size)
        planes /= np.maximum(planes.clip(0, 1, out=planes).sum(axis=0), 1)
        return cls(planes, legend)

    def merits(self, pixels: Bytes, view: View) -> Floats:
        return np.stack([view.warp(plane) for plane in self.planes])


def read(content: bytes, legend: Legend | None, usual: Legend, size: Size) -> Maps | Labels:
    """An npy, an npz or a label picture, for a photo of `size`.

    An npz of several maps names its own classes. Otherwise they are `legend`, or else `usual`.
    """
    if content.startswith(b"PK"):
        arrays = read_npz(content)
    elif content.startswith(np.lib.format.MAGIC_PREFIX):
        arrays = {"merits": read_npy(content)}
    else:
        picture = read_marks(content)
        check_cover(picture.places.shape, size)
        return Labels(class_numbers(picture, legend or usual), legend or usual)

    if "merits" in arrays or len(arrays) == 1:
        if legend is None and "classes" in arrays:
            names = [str(name) for name in arrays["classes"].ravel()[:1000]]
            legend = usual if names == usual.names else Legend.of(names)
        return Maps.checked(
            arrays.get("merits", next(iter(arrays.values()))), legend or usual, size
        )
    shapes = {array.shape for array in arrays.values()}
    if len(shapes) != 1 or len(shape := shapes.pop()) != 2:
        raise InvalidInputError("expected one array named merits, or a map named for each class")
    if legend is None:
        legend = (
            usual if all(usual.find(n) is not None for n in arrays) else Legend.of(list(arrays))
        )
    check_limit("max_pixels", len(legend) * math.prod(shape), "the classes' maps have {} pixels")
    planes = np.zeros((len(legend), *shape), np.result_type(*arrays.values()))
    for name, plane in arrays.items():
        if (number := legend.find(name)) is None:
            raise InvalidInputError(f"{name[:80]!r} is not among the classes")
        planes[number] = plane
    return Maps.checked(planes, legend, size)


def covers(shape: tuple[int, ...], size: Size) -> bool:
    """Whether a map of this height and width has the proportions of a photo of `size`."""
    return abs(shape[1] * size[1] / size[0] - shape[0]) <= 1 + size[1] / size[0] + 0.02 * shape[0]


def check_cover(shape: tuple[int, ...], size: Size) -> None:
    """Refuse a map that was made for another photo, or for this one on its side."""
    if not covers(shape, size):
        raise InvalidInputError(
            f"it is {shape[1]}x{shape[0]}, and the upright photo is {size[0]}x{size[1]}; "
            "the two must have the same proportions"
        )
