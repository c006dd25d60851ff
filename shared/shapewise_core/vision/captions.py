"""Words on a picture, and colours that tell things on it apart."""

import cv2

from shapewise_core.arrays import Bytes

INKS = ((255, 230, 0), (0, 220, 255), (255, 110, 200), (120, 255, 90), (255, 150, 40))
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
