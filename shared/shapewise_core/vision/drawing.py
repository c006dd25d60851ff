"""Results drawn over the image that they came from."""

import colorsys
from collections.abc import Sequence

import cv2
import numpy as np

from shapewise_core.arrays import Bytes, Doubles, Floats, Ints
from shapewise_core.compute import parallel
from shapewise_core.compute.jit import kernel
from shapewise_core.media import svg
from shapewise_core.vision.captions import INKS

INK = INKS[0]
DIMMING = 0.6
"""What is left of the photo's brightness, so that lines show on white and yellow too."""
OPAQUE_AT = 0.7
"""The strength from which a line hides what is under it."""
_PIXELS_PER_WIDTH = 800
"""Lines gain a pixel of width for each this many on the longer side, to show on a screen."""

_GOLDEN_TURN = 0.382  # Of the hue from one rank to the next, so that no hue comes back.
_FRACTION_BITS = 4
_AREA_OPACITY = 0.3


def overlay(pixels: Bytes, strength: Floats) -> Bytes:
    """A dimmed copy of (height, width, 3) `pixels`, with a `strength` map in 0..1 drawn over it."""
    if pixels.shape != (*strength.shape, 3):
        raise ValueError(f"a map of shape {strength.shape} does not fit an image of {pixels.shape}")
    opacity = cv2.convertScaleAbs(strength, alpha=255 / OPAQUE_AT)
    if (width := line_width(strength.shape)) > 1:
        opacity = cv2.dilate(opacity, np.ones((width, width), np.uint8))
    source, weights = np.ascontiguousarray(pixels), np.asarray(opacity, np.uint8)
    picture = np.empty_like(source)

    def paint(span: tuple[int, int]) -> None:
        rows = slice(*span)
        _blend(source[rows].reshape(-1), weights[rows].reshape(-1), picture[rows].reshape(-1))

    parallel.map(paint, parallel.spans(len(picture), at_least=256))
    return picture


def overlay_curves(
    pixels: Bytes, curves: Sequence[Doubles], areas: Sequence[Doubles] = ()
) -> Bytes:
    """A dimmed copy of `pixels` with (N, 2) polylines of (x, y) over it, the first on top.

    Each has the `ranked_colour` of its place. `areas` are polygons, tinted in the same colours.
    """

    picture = np.asarray(cv2.convertScaleAbs(pixels, alpha=DIMMING), np.uint8)
    if areas:
        tinted = picture.copy()
        for rank, area in reversed(list(enumerate(areas))):
            cv2.fillPoly(tinted, _fixed_point(area), ranked_colour(rank), shift=_FRACTION_BITS)
        cv2.addWeighted(tinted, _AREA_OPACITY, picture, 1 - _AREA_OPACITY, 0, picture)
    width = line_width(pixels.shape[:2])
    for rank, curve in reversed(list(enumerate(curves))):
        stroke(picture, curve, ranked_colour(rank), width)
    return picture


def stroke(
    picture: Bytes, points: Doubles, ink: Sequence[int], width: int, *, closed: bool = False
) -> None:
    """Draw a smooth line through (N, 2) points, which need not be whole numbers."""
    cv2.polylines(picture, _fixed_point(points), closed, ink, width, cv2.LINE_AA, _FRACTION_BITS)


def curves_svg(
    size: tuple[int, int],
    curves: Sequence[Doubles],
    titles: Sequence[str],
    areas: Sequence[Doubles] = (),
) -> bytes:
    """What `overlay_curves` draws, without the picture. Curves that end as they start close."""
    shapes = []
    for rank, (curve, title) in enumerate(zip(curves, titles, strict=True)):
        colour = "#{:02x}{:02x}{:02x}".format(*ranked_colour(rank))
        closed = len(curve) > 2 and np.array_equal(curve[0], curve[-1])
        points = svg.points((curve[: len(curve) - closed] + 0.5).tolist())
        tag = "polygon" if closed else "polyline"
        shapes.append(svg.element(tag, title=title, points=points, stroke=colour))
        if areas:
            around = " ".join(["M", svg.points((areas[rank] + 0.5).tolist()), "Z"])
            shapes.append(svg.element("path", d=around, fill=colour, fill_opacity=_AREA_OPACITY))
    pen = {"fill": "none", "stroke_linecap": "round", "stroke_linejoin": "round"}
    width = 1.5 * line_width(size)
    return svg.encode_svg(size, svg.element("g", *reversed(shapes), stroke_width=width, **pen))


def ranked_colour(rank: int) -> tuple[int, ...]:
    """RGB that shows on white and on a dimmed photo, and differs from its neighbours in rank."""
    shares = colorsys.hsv_to_rgb(rank * _GOLDEN_TURN % 1, 0.85, 0.95)
    return tuple(round(255 * share) for share in shares)


def line_width(sides: tuple[int, ...]) -> int:
    """In pixels, for a picture with these two sides."""
    return max(1, round(max(sides) / _PIXELS_PER_WIDTH))


def _fixed_point(points: Doubles) -> list[Ints]:
    return [np.rint(points * (1 << _FRACTION_BITS)).astype(np.int32)]


@kernel
def _blend(pixels: Bytes, opacity: Bytes, picture: Bytes) -> None:
    for index in range(len(opacity)):
        share = np.float32(opacity[index]) * np.float32(1 / 255)
        for channel in range(3):
            under = np.float32(pixels[3 * index + channel]) * np.float32(DIMMING)
            mixed = under + share * (np.float32(INK[channel]) - under)
            picture[3 * index + channel] = np.uint8(mixed + np.float32(0.5))
