"""The facade in metres: each leaf of the parse is a panel at its class's depth (figure 5.17).

x runs to the right from the building's left edge, and heights run up from its foot.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from shapewise_core.arrays import Doubles
from shapewise_core.errors import InvalidInputError
from shapewise_core.media.gltf import encode_textured_quads
from shapewise_facade_parser.measures import NOT_BUILDING
from shapewise_facade_parser.parsing import Facade

USUAL_FLOOR_HEIGHT = 3.0
DEPTHS = {
    "window": -0.25,
    "door": -0.3,
    "shop": -0.15,
    "balcony": 0.6,
    "roof": -0.4,
    "chimney": -0.4,
    "cornice": 0.2,
    "sill": 0.1,
    "molding": 0.1,
    "pillar": 0.15,
}
"""Metres in front of the wall, unless the grammar says otherwise."""

_THICKNESS = 0.1
_TEXTURE_SIDE = 2048


class Panel(NamedTuple):
    """A leaf that is part of the building."""

    kind: int
    box: tuple[int, int, int, int]
    """In the view's pixels."""
    depth: float


def metres_per_pixel(facade: Facade, height: float | None) -> float:
    """From the building's `height`; without it, from a usual height for each floor."""
    _, top, _, foot = facade.survey.box
    return (height or USUAL_FLOOR_HEIGHT * max(1, facade.survey.floors)) / max(1, foot - top)


def in_metres(facade: Facade, boxes: ArrayLike, scale: float) -> Doubles:
    """``[left, bottom, right, top]`` of (..., 4) boxes in the view."""
    left, _, _, foot = facade.survey.box
    return np.asarray(
        (np.asarray(boxes)[..., [0, 3, 2, 1]] - [left, foot] * 2) * ([scale, -scale] * 2) + 0.0
    )


def panels(facade: Facade) -> list[Panel]:
    """The building's leaves. One that lies mostly outside the photo stays, as plain wall would."""
    legend, leaves = facade.legend, facade.tree.leaves
    depths = [DEPTHS.get(role, 0.0) for role in legend.roles]
    for name, depth in facade.grammar.depths.items():
        if (number := legend.find(name)) is not None:
            depths[number] = depth
    solid = leaves[~legend.having(*NOT_BUILDING)[facade.tree.symbols[leaves]]]
    if not len(solid):
        raise InvalidInputError("image: no building was found in it, so there is no 3D model")
    kinds, boxes = facade.tree.symbols[solid].tolist(), facade.boxes[solid].tolist()
    return [Panel(kind, tuple(box), depths[kind]) for kind, box in zip(kinds, boxes, strict=True)]


def gltf(facade: Facade, height: float | None = None) -> bytes:
    """A binary glTF with a mesh for each class, textured with the rectified photo. It faces +z."""
    found, scale = panels(facade), metres_per_pixel(facade, height)
    back = min(panel.depth for panel in found) - _THICKNESS
    parts = {}
    for number, name in enumerate(facade.legend.names):
        if own := [panel for panel in found if panel.kind == number]:
            boxes = np.array([panel.box for panel in own])
            parts[name] = _blocks(facade, boxes, scale, own[0].depth, back)
    detail = max(facade.photo.pixels.shape[:2]) / max(facade.view.size)
    view = facade.view.scaled(min(detail, _TEXTURE_SIDE / max(facade.view.size)))
    return encode_textured_quads(parts, view.warp(facade.photo.pixels))


def _blocks(facade: Facade, boxes: ArrayLike, scale: float, front: float, back: float) -> Doubles:
    """Each box's face and its four sides, which take the colours along its edges."""
    places = in_metres(facade, boxes, scale)[:, [[0, 1], [2, 1], [2, 3], [0, 3]]]
    texels = np.asarray(boxes)[:, [[0, 3], [2, 3], [2, 1], [0, 1]]] / facade.view.size
    face, rear = (np.dstack([places, np.full(places.shape[:2], z), texels]) for z in (front, back))
    sides = np.stack([face, rear, np.roll(rear, -1, axis=1), np.roll(face, -1, axis=1)], axis=2)
    return np.concatenate([face, sides.reshape(-1, 4, 5)])
