"""The training silhouette that best fits both the image's edges and the top-down segmentation.

After Leibe, Seemann and Schiele (CVPR 2005). It brings back the global consistency that votes lack.
"""

from itertools import product

import cv2
import numpy as np

from shapewise_core.arrays import Bytes, Floats
from shapewise_detection.ism.segmentation import GRID

_POINTS = 120
_FARTHEST = 4.0
_SHIFTS = [x + GRID * y for x, y in product((-2, 0, 2), repeat=2)]
_EDGE_WEIGHT = 0.45
_CANDIDATES = 24
_EDGE_BLUR, _CANNY_THRESHOLDS = 0.8, (60, 140)


class Silhouettes:
    """The outlines of (n, GRID, GRID) masks."""

    def __init__(self, masks: Floats) -> None:
        shares = masks / (masks.sum(axis=(1, 2), keepdims=True) + 1e-6)
        self._roots = np.sqrt(shares).reshape(len(masks), -1)
        self._outlines = np.zeros((len(masks), _POINTS), np.int64)
        for outline, mask in zip(self._outlines, (masks > 0.5).astype(np.uint8), strict=True):
            if len(cells := np.flatnonzero(mask - cv2.erode(mask, np.ones((3, 3), np.uint8)))):
                outline[:] = cells[np.linspace(0, len(cells) - 1, _POINTS).astype(int)]

    def best(self, colours: Bytes, figure: Floats) -> float:
        """The best one's fit from 0 to 1, by chamfer match and Bhattacharyya overlap."""
        overlaps = self._roots @ np.sqrt(figure / (figure.sum() + 1e-6)).ravel()
        tried = np.argsort(-overlaps)[:_CANDIDATES]
        edges = cv2.Canny(cv2.GaussianBlur(colours, (0, 0), _EDGE_BLUR), *_CANNY_THRESHOLDS)
        to_edges = cv2.distanceTransform(255 - edges, cv2.DIST_L2, 3)
        distances = np.minimum(to_edges, _FARTHEST) / _FARTHEST
        cells = self._outlines[tried, None] + np.reshape(_SHIFTS, (-1, 1))
        chamfers = np.take(distances, cells, mode="clip").mean(axis=2).min(axis=1)
        fits = _EDGE_WEIGHT * (1 - chamfers) + (1 - _EDGE_WEIGHT) * overlaps[tried]
        return float(fits.max())
