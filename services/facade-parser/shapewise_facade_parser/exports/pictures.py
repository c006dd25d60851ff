"""Labels, overlay, SVG and arrays, all in the photo's own coordinates."""

import cv2
import numpy as np

from shapewise_core.arrays import Bytes, Size
from shapewise_core.media import svg
from shapewise_core.media.class_images import encode_palette_png
from shapewise_core.media.images import encode_png
from shapewise_core.media.npz import encode_npz
from shapewise_core.vision.drawing import line_width, stroke
from shapewise_facade_parser.legend import UNLABELLED
from shapewise_facade_parser.measures import Element
from shapewise_facade_parser.merits.source import working_scale
from shapewise_facade_parser.parsing import Facade
from shapewise_facade_parser.views import View

_TINT = 0.35


def label_values(facade: Facade, size: Size) -> Bytes:
    """Each pixel's class as the legend's value, over the photo at `size`."""
    return facade.view.unwarp(facade.legend.values[facade.labels], size, outside=UNLABELLED)


def labels_png(facade: Facade) -> bytes:
    """A palette PNG: indices are the classes' values, and 255 is no facade."""
    palette = np.zeros((256, 3), np.uint8)
    palette[facade.legend.values] = facade.legend.colours
    return encode_palette_png(label_values(facade, facade.photo.size), palette)


def overlay_png(facade: Facade) -> bytes:
    """The photo tinted by class, with each element outlined."""
    colours, size = facade.legend.colours, facade.photo.size
    tints = facade.view.unwarp(colours[facade.labels], size)
    tinted = cv2.addWeighted(facade.photo.full_size(), 1 - _TINT, tints, _TINT, 0)
    picture = np.asarray(tinted, np.uint8)
    for element in facade.survey.elements:
        corners = facade.view.outlines(element.box) - 0.5
        stroke(picture, corners, colours[element.kind].tolist(), line_width(size), closed=True)
    return encode_png(picture)


def drawing_svg(facade: Facade) -> bytes:
    """A group of polygons for each class. Elements have a title with their floor and column."""
    leaves, elements = facade.tree.leaves, {e.box: e for e in facade.survey.elements}
    groups = []
    for number, kind in enumerate(facade.legend.classes):
        boxes = facade.boxes[leaves[facade.tree.symbols[leaves] == number]]
        shapes = [
            svg.element(
                "polygon",
                title=_title(kind.name, elements.get(tuple(box))),
                points=svg.points(outline),
            )
            for box, outline in zip(boxes.tolist(), facade.view.outlines(boxes), strict=True)
        ]
        if shapes:
            style = {"fill": f"#{kind.colour:06x}", "shape_rendering": "crispEdges"}
            groups.append(svg.element("g", *shapes, title=None, class_=kind.name, **style))
    return svg.encode_svg(facade.photo.size, *groups)


def arrays_npz(facade: Facade) -> bytes:
    """The merits and the labels over the photo, reduced only if it is very large."""
    size = View.plain(facade.photo.size).scaled(working_scale(facade.photo.size, None)).size
    merits = [facade.view.unwarp(plane, size, blend=True) for plane in facade.merits]
    # NumPy takes ten times as long over a number that is too small for half precision.
    merits = [plane * (plane >= np.finfo(np.float16).tiny) for plane in merits]
    return encode_npz(
        merits=np.array(merits, np.float16),
        labels=label_values(facade, size),
        classes=np.array(facade.legend.names),
    )


def _title(name: str, element: Element | None) -> str:
    places = {} if element is None else {"floor": element.floor, "column": element.column}
    return ", ".join([name, *(f"{what} {n}" for what, n in places.items() if n is not None)])
