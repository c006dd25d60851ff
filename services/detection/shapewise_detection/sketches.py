"""A picture's edge and ridge maps, by the shipped boundary and symmetry networks."""

from functools import cache

import cv2
import numpy as np

from shapewise_boundary import detection as boundaries
from shapewise_core.arrays import Bytes, Doubles, Floats
from shapewise_core.learning.model_file import ModelFile
from shapewise_core.vision import thinning
from shapewise_symmetry import detection as symmetry

KINDS = ("edge", "ridge")
MAPS = 3 * len(KINDS)
"""Each kind's strength in 0..1; then those times the cosine, and the sine, of twice its angle."""
PATCH = 96
"""The side of an object's patch, whose middle the object's box fills."""
MARGIN = 0.25
"""Of the box's sides: how far the patch reaches beyond it."""

_SHORTEST_SIDE, _LONGEST_SIDE = 24, 600
_LEAST_WARP, _OVERSAMPLING = 0.7, 1.4  # Below that zoom, warping would skip pixels.
_OBJECT_SIZE = 150  # Pixels, at which the networks see an object.


@cache
def _networks() -> tuple[boundaries.Detector, symmetry.Detector]:
    return (
        boundaries.load(ModelFile.shipped("shapewise_boundary")),
        symmetry.load(ModelFile.shipped("shapewise_symmetry")),
    )


def edges(pixels: Bytes) -> Floats:
    """(height, width) strengths."""
    return _networks()[0].strength(pixels)


def ridges(pixels: Bytes) -> Floats:
    """(height, width) strengths."""
    return _networks()[1].ribbons(pixels)[0]


def sketch(pixels: Bytes) -> Floats:
    """(height, width, MAPS)."""
    maps = edges(pixels), ridges(pixels)
    strengths = np.dstack(maps)
    doubled = 2 * np.dstack([thinning.orientation(each) for each in maps])
    return np.dstack([strengths, strengths * np.cos(doubled), strengths * np.sin(doubled)])


def mirrored(maps: Floats) -> Floats:
    """Of one sketch, or of a stack of them."""
    return np.asarray(maps[..., ::-1, :] * np.array([1, 1, 1, 1, -1, -1], np.float32))


def patch(pixels: Bytes, box: Doubles) -> Floats:
    """(PATCH, PATCH, MAPS): the sketch of a box and its margin, stretched to a square."""
    sides = np.maximum(box[2:] - box[:2], 1)
    size = np.clip(sides * _OBJECT_SIZE / np.sqrt(sides.prod()), _SHORTEST_SIDE, _LONGEST_SIDE)
    width, height = np.rint(size * (1 + 2 * MARGIN)).astype(int).tolist()
    zoom = np.array([width, height]) / (sides * (1 + 2 * MARGIN))
    if zoom.max() < _LEAST_WARP:
        reduced = np.ceil(pixels.shape[1::-1] * zoom * _OVERSAMPLING).astype(int)
        shrunk = reduced / pixels.shape[1::-1]
        pixels = np.asarray(cv2.resize(pixels, reduced, interpolation=cv2.INTER_AREA), np.uint8)
        box, sides, zoom = box * np.tile(shrunk, 2), sides * shrunk, zoom / shrunk
    shift = (0.5 - box[:2] + MARGIN * sides) * zoom - 0.5
    mapping = np.column_stack([np.diag(zoom), shift])
    crop = cv2.warpAffine(pixels, mapping, (width, height), borderMode=cv2.BORDER_REPLICATE)
    return squared(sketch(np.asarray(crop, np.uint8)))


def squared(maps: Floats) -> Floats:
    """Maps of a box and its margin, as a patch."""
    halves = [
        cv2.resize(each, (PATCH, PATCH), interpolation=cv2.INTER_AREA)
        for each in np.dsplit(maps, 2)
    ]
    return np.dstack(halves).astype(np.float32)  # OpenCV averages four channels at most.
