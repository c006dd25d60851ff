"""Detections drawn over their picture."""

from collections.abc import Sequence

import cv2
import numpy as np

from shapewise_core.arrays import Bytes
from shapewise_core.vision.captions import INKS, caption
from shapewise_core.vision.drawing import PIXELS_PER_WIDTH
from shapewise_detection.detections import Box, Detection

_MOST_DRAWN = 200


def overlay(pixels: Bytes, detections: Sequence[Detection]) -> Bytes:
    """A copy of the picture with boxes, fainter part boxes and captions, in a colour per class."""
    labels = sorted({each.label for each in detections})
    drawn = [
        (each, INKS[labels.index(each.label) % len(INKS)])
        for each in reversed(detections[:_MOST_DRAWN])
    ]
    width = max(1, round(max(pixels.shape) / PIXELS_PER_WIDTH))
    picture = pixels.copy()
    for each, ink in drawn:
        for part in each.parts:
            cv2.rectangle(picture, *_corners(part), ink, width)
    cv2.addWeighted(picture, 0.55, pixels, 0.45, 0, dst=picture)
    for each, ink in drawn:
        cv2.rectangle(picture, *_corners(each.box), ink, 2 * width)
        caption(picture, f"{each.label} {each.score:.2f}", _corners(each.box)[0], ink, width)
    return picture


def _corners(box: Box) -> tuple[tuple[int, int], tuple[int, int]]:
    x0, y0, x1, y1 = np.rint(box).astype(int).tolist()
    return (x0, y0), (x1 - 1, y1 - 1)
