"""From a flow in whole steps to fractions of a pixel, by the variational method of Brox et al."""

from typing import Any

import cv2
import numpy as np

from shapewise_core.arrays import Bytes, Floats, size_of

_LEAST_SIDE = 8
_MOST_CHANGE = 3  # In steps. More than that has blurred a motion boundary or followed an occluder.


def polish(flow: Floats, pixels: Bytes, other: Bytes, step: float) -> Floats:
    """Refine the (H, W, 2) flow of `pixels`, which is right to about `step` pixels."""
    height, width = np.maximum(pixels.shape[:2], other.shape[:2]).tolist()

    def padded(planes: Any) -> Any:
        below, right = height - planes.shape[0], width - planes.shape[1]
        return cv2.copyMakeBorder(planes, 0, below, 0, right, cv2.BORDER_REPLICATE)

    grey, other_grey = (padded(cv2.cvtColor(each, cv2.COLOR_RGB2GRAY)) for each in (pixels, other))
    step = max(step, 2)
    refined = _refined(padded(flow), grey, other_grey, round(np.log2(step)))
    refined = refined[: len(flow), : flow.shape[1]]
    change = np.hypot(*np.moveaxis(refined - flow, 2, 0))
    return np.where(change[..., None] > _MOST_CHANGE * step, flow, refined)


def _refined(flow: Any, grey: Any, other: Any, octaves: int) -> Any:
    """A pass moves the flow by about a pixel, so most of the work is done `octaves` smaller."""
    size = size_of(grey)
    if min(size) < _LEAST_SIDE:
        return flow
    if octaves:
        half = size[0] // 2, size[1] // 2
        small, other_small = (
            cv2.resize(g, half, interpolation=cv2.INTER_AREA) for g in (grey, other)
        )
        coarse = cv2.resize(flow, half, interpolation=cv2.INTER_NEAREST_EXACT) / 2
        flow = 2 * cv2.resize(_refined(coarse, small, other_small, octaves - 1), size)
    refiner = cv2.VariationalRefinement.create()
    refiner.setAlpha(10)  # Smoothness.
    refiner.setDelta(1)  # Constancy of brightness, which matters less than that of the gradient.
    refiner.setSorIterations(8)
    refiner.setFixedPointIterations(4 if octaves else 8)
    for _ in range(1 if octaves else 2):
        flow = refiner.calc(grey, other, flow)
    return flow
