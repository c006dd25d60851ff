"""A training object in its own frame: its mask, and its interest points with their votes."""

from typing import NamedTuple

import cv2
import numpy as np

from shapewise_core.arrays import Bytes, Doubles, Floats, Ints, size_of
from shapewise_detection.examples import Example
from shapewise_detection.ism import segmentation
from shapewise_detection.ism.interest_points import LEVELS_PER_OCTAVE, interest_points
from shapewise_detection.ism.model import Config
from shapewise_detection.ism.segmentation import GRID
from shapewise_detection.ism.voting import SIZES

_RIM = 0.05  # Of the object's size: points this far outside it still count as its own.
_MIRROR = [[-1, 0, GRID - 1], [0, 1, 0], [0, 0, 1]]


class Object(NamedTuple):
    """A training object, or its mirror image."""

    descriptors: Floats
    poses: Floats
    """The object's, in the frame of each point."""
    mask: Floats
    annotation: Ints
    aspect: float
    """Log2 of its width over its height."""


def framed(example: Example, index: int, flip: bool, phase: float, config: Config) -> Object:
    """The object in box `index`, seen on one octave of levels that starts `phase` levels down."""
    box = example.boxes[index]
    sides, centre = box[2:] - box[:2], (box[:2] + box[2:]) / 2
    size, seen_size = np.sqrt(sides.prod()), SIZES[1] / 2 ** (phase / LEVELS_PER_OCTAVE)
    pose = np.array([*centre, np.log2(size), 0], np.float32)
    mapping = segmentation.to_image(pose, config.extent)
    if flip:
        mapping = mapping @ _MIRROR

    in_box = np.zeros(example.pixels.shape[:2], np.float32)
    x0, y0, x1, y1 = np.rint(box).astype(int)
    in_box[y0:y1, x0:x1] = 1
    figure = example.masks[index] if config.masked else in_box
    mask = segmentation.in_frame(np.asarray(figure, np.float32), mapping)
    values = in_box if example.annotation is None else example.annotation.astype(np.float32)
    annotation = segmentation.in_frame(values, mapping, cv2.INTER_NEAREST, cv2.BORDER_REPLICATE)

    crop, zoom = _crop(example.pixels, centre, config.extent * size, flip), seen_size / size
    points = interest_points(crop, zoom, oriented=config.polar, levels=LEVELS_PER_OCTAVE)
    centre_in_crop = (centre - np.rint(centre)) * [-1 if flip else 1, 1] + len(crop) / 2
    offsets = centre_in_crop - points.places
    cells = np.clip(GRID / 2 - offsets * GRID / (config.extent * size), 0, GRID - 1).astype(int)
    rim = 2 * round(_RIM * GRID / config.extent) + 1
    own = cv2.dilate(mask, np.ones((rim, rim), np.uint8))[cells[:, 1], cells[:, 0]] > 0.5

    turned = (offsets @ [1, 1j]) * np.exp(-1j * points.angles) / points.scales
    log_sizes = np.log2(size / points.scales)
    poses = np.column_stack([turned.real, turned.imag, log_sizes, -points.angles])
    aspect = float(np.log2(sides[0] / sides[1]))
    return Object(points.descriptors[own], poses[own].astype(np.float32), mask, annotation, aspect)


def _crop(pixels: Bytes, centre: Doubles, side: float, flip: bool) -> Bytes:
    """A square about the nearest pixel corner, with the border repeated beyond the picture."""
    half, (width, height) = int(side / 2) + 1, size_of(pixels)
    columns = np.clip(round(centre[0]) + np.arange(-half, half), 0, width - 1)
    rows = np.clip(round(centre[1]) + np.arange(-half, half), 0, height - 1)
    return np.asarray(pixels[np.ix_(rows, columns[::-1] if flip else columns)])
