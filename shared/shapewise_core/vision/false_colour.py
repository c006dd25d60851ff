"""Numbers as colours: descriptors by their principal components, and levels by heat."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from shapewise_core.arrays import Bytes, Floats

_PERCENTILES = (1, 99)


def stretched(values: NDArray[Any], low: Any, high: Any) -> Bytes:
    """From 0 at `low` to 255 at `high`."""
    scale = np.float32(255) / np.float32(high - low + 1e-9)
    return np.asarray(((values - np.float32(low)) * scale).clip(0, 255), np.uint8)


def usual_range(values: NDArray[Any]) -> NDArray[Any]:
    """The least and the greatest along the first axis, but for strays."""
    return np.asarray(np.percentile(values, _PERCENTILES, axis=0))


def principal_colours(descriptors: Floats, sample: Floats) -> Bytes:
    """(N, 3): red, green and blue are the directions in which the `sample` varies most."""
    centred = sample - sample.mean(axis=0)
    axes = np.linalg.eigh(centred.T @ centred)[1][:, :-4:-1]
    return stretched(descriptors @ axes, *usual_range(sample @ axes))


def heat(levels: Bytes) -> Bytes:
    """(H, W) levels as RGB, from blue through green to red."""
    colours = cv2.applyColorMap(levels, cv2.COLORMAP_TURBO)
    return np.asarray(cv2.cvtColor(colours, cv2.COLOR_BGR2RGB), np.uint8)
