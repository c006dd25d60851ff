"""Detections drawn over their picture."""

from collections.abc import Sequence

import cv2
import numpy as np

from shapewise_core.arrays import Bytes
from shapewise_core.vision.drawing import PIXELS_PER_WIDTH
from shapewise_detection.detections import Box, Detection

_INKS = [(255, 230, 0), (0, 220, 255), (255, 110, 200), (120, 255, 90), (255, 150, 40)]
_MOST_DRAWN = 200
_TEXT_HEIGHT = 14


def overlay(pixels: Bytes, detections: Sequence[Detection]) -> Bytes:
    """A copy of the picture with boxes, fainter part boxes and captions, in a colour per class."""
    labels = sorted({each.label for each in detections})
    drawn = [
        (each, _INKS[labels.index(each.label) % len(_INKS)])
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


def caption(
    picture: Bytes, text: str, corner: tuple[int, int], paper: tuple[int, ...], zoom: int = 1
) -> None:
    """Write black on `paper` just above `corner`, or as near as fits."""
    text = "".join(filter(str.isprintable, text))
    font, size = cv2.FontFace("sans"), _TEXT_HEIGHT * zoom
    length = cv2.getTextSize((0, 0), text, (0, size), font, size)[2] + 4 * zoom
    height = size + 4 * zoom
    left, bottom = max(0, min(corner[0], picture.shape[1] - length)), max(corner[1], height)
    cv2.rectangle(picture, (left, bottom - height), (left + length, bottom), paper, cv2.FILLED)
    cv2.putText(picture, text, (left + 2 * zoom, bottom - 4 * zoom), (0, 0, 0), font, size)


def _corners(box: Box) -> tuple[tuple[int, int], tuple[int, int]]:
    x0, y0, x1, y1 = np.rint(box).astype(int).tolist()
    return (x0, y0), (x1 - 1, y1 - 1)
