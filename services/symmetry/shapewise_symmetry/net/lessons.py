"""What the network is taught: its targets, and the loss that compares its answers with them."""

from typing import TYPE_CHECKING

import cv2
import numpy as np

from shapewise_core.arrays import Bytes, Floats
from shapewise_core.learning.losses import sigmoid
from shapewise_core.learning.network import ridges
from shapewise_core.learning.network.inference import Predictor
from shapewise_core.learning.network.tuning import Pair
from shapewise_core.media.curve_datasets import CurveExample
from shapewise_symmetry.net.detector import AXIS, OCTAVES, OUTLINE, RADIUS, views

if TYPE_CHECKING:
    from torch import Tensor

_TAUGHT_ZOOMS = np.geomspace(0.35, 0.71, 5)
_LEVELS_PER_OCTAVE = 32
_LEAST_RADIUS, _MOST_RADIUS = 0.5, 120.0
_OUTLINE_WEIGHT = 0.4
_RADIUS_WEIGHT, _OFF_AXIS_WEIGHT = 0.25, 0.1


def pairs(example: CurveExample, teacher: Predictor | None) -> list[Pair]:
    """The example at several sizes, since a crop that was zoomed would have the wrong radii.

    The targets are one for each output, and then 255, which a crop turns to 0 outside the image.
    Where the example has no outlines, the `teacher`'s own radii and outlines are the targets, so
    that tuning to bare axes does not make it forget them.
    """
    to_axes = ridges.distances(example.curves)
    to_outlines = None if example.outlines is None else ridges.distances(example.outlines)
    taught = []
    for pixels in views(example.pixels, _TAUGHT_ZOOMS):
        to_axis = _rescaled(to_axes, pixels)
        targets = np.full((*pixels.shape[:2], 4), 255, np.uint8)
        targets[..., AXIS] = ridges.target(to_axis)
        if to_outlines is not None:
            to_outline = _rescaled(to_outlines, pixels)
            targets[..., OUTLINE] = ridges.target(to_outline)
            targets[..., RADIUS] = _levels(_octaves(to_axis, to_outline))
        else:
            assert teacher is not None
            scores = teacher.scores(pixels)
            targets[..., OUTLINE] = np.rint(255 * sigmoid(scores[OUTLINE]))
            targets[..., RADIUS] = _levels(scores[RADIUS] + OCTAVES)
        taught.append((pixels, targets))
    return taught


def loss(scores: "Tensor", targets: "Tensor") -> "Tensor":
    """Cross-entropy on axes and outlines, and the error of the radius, mostly on the axes."""
    from torch.nn.functional import binary_cross_entropy_with_logits, smooth_l1_loss

    answers, wanted = scores.movedim(-1, 0).contiguous(), targets.movedim(-1, 0).contiguous()
    inside, axis = (wanted[-1] == 255).float(), wanted[AXIS] / 255
    octaves = wanted[RADIUS] / _LEVELS_PER_OCTAVE + (float(np.log2(_LEAST_RADIUS)) - OCTAVES)
    error = smooth_l1_loss(answers[RADIUS], octaves, reduction="none", beta=0.2)
    outlines = binary_cross_entropy_with_logits(answers[OUTLINE], wanted[OUTLINE] / 255, inside)
    return (
        binary_cross_entropy_with_logits(answers[AXIS], axis, inside)
        + _OUTLINE_WEIGHT * outlines
        + _RADIUS_WEIGHT * (error * (inside * (axis + _OFF_AXIS_WEIGHT))).mean()
    )


def _rescaled(distances: Floats, view: Bytes) -> Floats:
    """(K, H, W) distances on the grid of a view, and in its pixels."""
    zoom = np.float32(max(view.shape[:2]) / max(distances.shape[1:]))
    return zoom * np.array([cv2.resize(one, view.shape[1::-1]) for one in distances], np.float32)


def _octaves(to_axis: Floats, to_outline: Floats) -> Floats:
    """Log2 of the distance to the outlines. On an axis, that of the people who drew it."""
    widened = np.array([cv2.dilate(one, np.ones((3, 3), np.uint8)) for one in to_outline])
    octaves = np.log2(np.clip(widened, _LEAST_RADIUS, _MOST_RADIUS))
    return np.asarray(np.average(octaves, 0, ridges.ridges(to_axis) + 0.01), np.float32)


def _levels(octaves: Floats) -> Bytes:
    levels = _LEVELS_PER_OCTAVE * (octaves - np.log2(_LEAST_RADIUS))
    return np.asarray(np.rint(levels).clip(0, 255), np.uint8)
