"""A template and its modes, for the model's card. Edges are black and ridges red."""

import cv2
import numpy as np

from shapewise_core.arrays import Bytes, Floats, Longs
from shapewise_detection.aam.articulation import Skeleton
from shapewise_detection.aam.fitting import AFFINE, PLACES, SIDE, View, sampled

_SIZE = 140
_SHOWN = 6
_DEVIATIONS = 2.0
_PART_INK = (0, 110, 255)
_RIDGE_ABSORBS = (0.1, 0.9, 0.9)  # Of red, green and blue.


def row(view: View, spreads: Floats, ratio: float, skeleton: Skeleton | None) -> Bytes:
    """The template with any parts; then the strongest modes, one way above and the other below."""
    size = np.ceil(_SIZE * 2 ** (np.clip([ratio, -ratio], -2, 2) / 2)).astype(int)
    large = _inked(view.template, 2 * size)
    if skeleton:
        centres = np.rint((skeleton.centres + 0.5) / SIDE * 2 * size).astype(int).tolist()
        for centre, parent in zip(centres, skeleton.parents, strict=True):
            cv2.line(large, centre, centres[parent], _PART_INK, 1, cv2.LINE_AA)
            cv2.circle(large, centre, 4, _PART_INK, cv2.FILLED, cv2.LINE_AA)
    columns = [large]
    for mode in AFFINE + np.argsort(-spreads[AFFINE:])[:_SHOWN]:
        move = _DEVIATIONS * spreads[mode] * view.basis[mode]
        fields = PLACES - PLACES[0, 0] + np.array([move, -move])
        columns.append(np.vstack([_inked(sampled(view.template, each), size) for each in fields]))
    return np.hstack(columns)


def _inked(maps: Floats, size: Longs) -> Bytes:
    strengths = np.maximum(maps[..., :2], 0)
    strengths = strengths / (strengths.max(axis=(0, 1)) + 1e-9)
    edges, ridges = cv2.split(cv2.resize(strengths, size.tolist()))
    paper = (1 - edges**1.5)[..., None] * (1 - ridges[..., None] ** 2 * _RIDGE_ABSORBS)
    return np.asarray(np.clip(255 * paper, 0, 255), np.uint8)
