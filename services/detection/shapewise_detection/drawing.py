"""Detections drawn over their picture."""

from collections.abc import Sequence

import cv2
import numpy as np

from shapewise_core.arrays import Bytes
from shapewise_core.vision.captions import INKS, caption
from shapewise_core.vision.drawing import line_width
from shapewise_core.vision.false_colour import heat
from shapewise_detection.detections import Box, Detection, Region

_MOST_DRAWN = 200
_FAINT = 0.55  # The opacity of masks and parts.
_TONES = (20, 235)  # The ends of the colour map are too dark.


def overlay(pixels: Bytes, detections: Sequence[Detection]) -> Bytes:
    """A copy of the picture with boxes, masks, parts and captions, in a colour per class."""
    labels = sorted({each.label for each in detections})
    drawn = [
        (each, INKS[labels.index(each.label) % len(INKS)])
        for each in reversed(detections[:_MOST_DRAWN])
    ]
    width = line_width(pixels.shape[:2])
    picture = pixels.copy()
    for each, ink in drawn:
        if each.region:
            _tint(picture, each.region, ink)
        for part in each.parts:
            cv2.rectangle(picture, *_corners(part), ink, width)
    cv2.addWeighted(picture, _FAINT, pixels, 1 - _FAINT, 0, dst=picture)
    for each, ink in drawn:
        cv2.rectangle(picture, *_corners(each.box), ink, 2 * width)
        for index, node in enumerate(each.tree):  # A contour has its part's colour.
            lines = [np.rint(line).astype(np.int32) for line in node.contours]
            colour = INKS[(node.parent or index) % len(INKS)]
            cv2.polylines(picture, lines, False, colour, 2 * width, cv2.LINE_AA)
        caption(picture, f"{each.label} {each.score:.2f}", _corners(each.box)[0], ink, width)
    return picture


def _tint(picture: Bytes, region: Region, ink: tuple[int, ...]) -> None:
    """In one colour, or in those of the annotation's values from least to greatest."""
    (x0, y0, x1, y1), mask = region.corners, region.mask()
    if region.annotation is None or not mask.any():
        picture[y0:y1, x0:x1][mask] = ink
        return
    values = region.annotated()[mask].astype(np.float32)
    levels = np.interp(values, (values.min(), values.max() + 1e-3), _TONES).astype(np.uint8)
    picture[y0:y1, x0:x1][mask] = heat(levels[:, None])[:, 0]


def _corners(box: Box) -> tuple[tuple[int, int], tuple[int, int]]:
    x0, y0, x1, y1 = np.rint(box).astype(int).tolist()
    return (x0, y0), (x1 - 1, y1 - 1)
