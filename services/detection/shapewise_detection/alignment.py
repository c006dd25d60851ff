"""Fitting an appearance model to one object in a picture file, and drawing the fit."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from shapewise_core.arrays import Bytes, Doubles, size_of
from shapewise_core.errors import InvalidInputError, naming
from shapewise_core.media import svg
from shapewise_core.media.images import Photo, image_size, read_image
from shapewise_core.vision import boxes as geometry
from shapewise_core.vision.captions import INKS
from shapewise_core.vision.drawing import line_width
from shapewise_core.vision.resizing import zoomed_points
from shapewise_detection.aam.model import Alignment, AppearanceModel
from shapewise_detection.detection import Detector
from shapewise_detection.examples import MAX_SIDE
from shapewise_detection.sketches import KINDS

_ENOUGH_PIXELS = 300  # Along the object's longer side.
_SMALLEST_BOX = 4


@dataclass(frozen=True)
class Aligned:
    """Everything is in the photo's full-size pixels."""

    label: str
    photo: Photo
    box: Doubles
    fit: Alignment
    contours: list[tuple[str, Doubles]]

    def overlay(self) -> Bytes:
        picture = self.photo.full_size().copy()
        width = 2 * line_width(self.photo.size)
        for kind, points in self.contours:
            line = np.rint(points).astype(np.int32)
            cv2.polylines(picture, [line], False, INKS[KINDS.index(kind)], width, cv2.LINE_AA)
        return picture

    def drawing(self) -> bytes:
        lines = [
            svg.element(
                "polyline",
                points=svg.points(points + 0.5),
                class_=kind,
                fill="none",
                stroke="#e11" if kind == "ridge" else "#000",
                stroke_width=max(self.photo.size) / 300,
            )
            for kind, points in self.contours
        ]
        return svg.encode_svg(self.photo.size, *lines)


def align(
    content: bytes, detector: Detector, box: Sequence[float] = (), label: str = ""
) -> Aligned:
    """Without a `box`, the object is the one that the model finds best."""
    models = {e.label: e.model for e in detector.shapes if isinstance(e.model, AppearanceModel)}
    if not models:
        raise InvalidInputError("model: only one that was trained with method=aam can align")
    if (label := label or (min(models) if len(models) == 1 else "")) not in models:
        raise InvalidInputError(f"label: say which of {', '.join(models)} to align")
    with naming("image"):
        size = image_size(content)
    side = MAX_SIDE
    if len(box):
        corners = _checked(box, size)
        side = round(max(size) * _ENOUGH_PIXELS / max(corners[2:] - corners[:2]))
    with naming("image"):
        photo = read_image(content, max_side=side)
    zoom = np.tile(np.divide(size, size_of(photo.pixels)), 2)
    if not len(box):
        if not (found := models[label].find(photo.pixels, -np.inf, None)):
            raise InvalidInputError(f"image: nothing in it resembles a {label}; give a box")
        corners = zoom * found[0].box
    fit = models[label].align(photo.pixels, corners / zoom)
    fit = fit._replace(field=zoomed_points(fit.field, zoom[:2]).astype(np.float32))
    lines = models[label].aspects[fit.view].contours()
    return Aligned(label, photo, corners, fit, [(kind, fit.carried(line)) for kind, line in lines])


def _checked(box: Sequence[float], size: tuple[int, int]) -> Doubles:
    corners = np.array(box, np.float64)
    if len(corners) != 4 or min(corners[2:] - corners[:2]) < _SMALLEST_BOX:
        raise InvalidInputError(
            f"box: must be x0, y0, x1, y1, at least {_SMALLEST_BOX} pixels a side"
        )
    if geometry.areas(geometry.clipped(corners, size)) < geometry.areas(corners) / 4:
        raise InvalidInputError(f"box: most of it lies outside the {size[0]}x{size[1]} image")
    return corners
