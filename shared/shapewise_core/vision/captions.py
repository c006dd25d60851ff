"""Words on a picture, and colours that tell things on it apart."""

from collections.abc import Sequence

import cv2
import numpy as np

from shapewise_core.arrays import Bytes

INKS = ((255, 230, 0), (0, 220, 255), (255, 110, 200), (120, 255, 90), (255, 150, 40))
GAP, PAPER = 24, 64
"""The pixels between the pictures of a `captioned` sheet, and their grey."""
_TEXT_HEIGHT = 14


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


def captioned(rows: Sequence[tuple[str, Bytes]]) -> Bytes:
    """RGB pictures below one another, each under its title."""
    width = max(row.shape[1] for _, row in rows) + 2 * GAP
    picture = np.full((sum(len(row) + GAP for _, row in rows) + GAP, width, 3), PAPER, np.uint8)
    top = GAP
    for title, row in rows:
        picture[top : top + len(row), GAP : GAP + row.shape[1]] = row
        caption(picture, title, (GAP, top - 2), (255, 255, 255))
        top += len(row) + GAP
    return picture
