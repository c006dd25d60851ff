"""Sharpening a top-down segmentation by the colours that it finds on and around the object.

The paper stops at the top-down estimate, which cannot follow a leg that it has not seen.
"""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from shapewise_core.arrays import Bytes, Doubles, Floats
from shapewise_core.vision.filters import lab

_BINS = 12  # Along each of L, a and b.
_LAB_SCALES = (1 / 256, 1 / 96, 1 / 96)  # The bins span the chroma that photographs have.
_LEAK = 0.15  # Of a bin's count, into each neighbour.
_LEAST_CHANCE = 1e-4
_ROUNDS = 4
_SURELY_FIGURE = 0.6
_PRIOR_BLUR, _PRIOR_RANGE, _PRIOR_WEIGHT = 1.0, (0.01, 0.97), 0.7
_NEIGHBOUR_BLUR, _NEIGHBOUR_WEIGHT = 1.2, 1.5
# A leg or a tail just beside the estimate must not teach the ground its colour.
_HALO_BLUR, _HALO_GAIN = 2.0, 5


def sharpened(figure: Floats, colours: Bytes) -> Floats:
    """p(figure), from its top-down estimate and the RGB picture in the same frame."""
    cells = np.clip((lab(colours) - [0, 128, 128]) * _LAB_SCALES + [0, 0.5, 0.5], 0, 0.999)
    bins = (cells * _BINS).astype(int) @ [_BINS**2, _BINS, 1]
    clear = 1 - np.minimum(_HALO_GAIN * cv2.GaussianBlur(figure, (0, 0), _HALO_BLUR), 1)
    chances = np.clip(cv2.GaussianBlur(figure, (0, 0), _PRIOR_BLUR), *_PRIOR_RANGE)
    prior = _PRIOR_WEIGHT * np.log(chances / (1 - chances))
    belief = np.asarray(figure > _SURELY_FIGURE, np.float32)
    for _ in range(_ROUNDS):
        inside, outside = _histogram(bins, belief), _histogram(bins, (1 - belief) * clear)
        agreement = 2 * cv2.GaussianBlur(belief, (0, 0), _NEIGHBOUR_BLUR) - 1
        odds = prior + np.log(inside / outside)[bins] + _NEIGHBOUR_WEIGHT * agreement
        belief = (1 / (1 + np.exp(-odds))).astype(np.float32)
    return belief


def _histogram(bins: NDArray[Any], weights: NDArray[Any]) -> Doubles:
    counts = np.bincount(bins.ravel(), weights.ravel(), _BINS**3).reshape(_BINS, _BINS, _BINS)
    blur = np.eye(_BINS) + _LEAK * (np.eye(_BINS, k=1) + np.eye(_BINS, k=-1))
    smooth = (blur @ (blur @ counts @ blur).reshape(_BINS, -1)).ravel()
    return np.asarray(smooth / (smooth.sum() + 1e-9) + _LEAST_CHANCE)
