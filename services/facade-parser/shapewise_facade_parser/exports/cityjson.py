"""The facade as CityJSON 2.0: one building, whose windows and doors are semantic surfaces.

The surfaces tile one vertical plane, as energy models expect. x runs along it, z up, and it faces
-y. Balconies are installations in front of it.
"""

import json
from itertools import pairwise
from typing import Any

import numpy as np

from shapewise_facade_parser.exports.relief import in_metres, metres_per_pixel, panels
from shapewise_facade_parser.parsing import Facade

_MILLIMETRE = 0.001
_OPENINGS = {"window": "Window", "door": "Door"}
_WALL, _ROOF = 0, 1
_ON_THE_ROOF = ("roof", "chimney")


def encode(facade: Facade, height: float | None = None) -> bytes:
    """`height` is the building's, in metres. Without it the scale is assumed, and marked so."""
    survey, scale = facade.survey, metres_per_pixel(facade, height)
    elements = {element.box: element for element in survey.elements}
    vertices: dict[tuple[int, ...], int] = {}
    surfaces: list[dict[str, Any]] = [{"type": "WallSurface"}, {"type": "RoofSurface"}]
    boundaries, values, balconies = [], [], []

    def polygon(*corners: tuple[int, int, int]) -> list[list[int]]:
        return [[vertices.setdefault(corner, len(vertices)) for corner in corners]]

    for kind, box, depth in panels(facade):
        x0, z0, x1, z1 = np.rint(in_metres(facade, box, scale) / _MILLIMETRE).astype(int).tolist()
        if x0 == x1 or z0 == z1:
            continue
        boundaries.append(polygon((x0, 0, z0), (x1, 0, z0), (x1, 0, z1), (x0, 0, z1)))
        role, element = facade.legend.roles[kind], elements.get(box)
        if element is None or role not in (*_OPENINGS, "shop"):
            values.append(_ROOF if role in _ON_THE_ROOF else _WALL)
        else:
            values.append(len(surfaces))
            places = {"floor": element.floor, "column": element.column}
            surface = {
                "type": _OPENINGS.get(role, "WallSurface"),
                "class": facade.legend.names[kind],
            }
            surfaces.append(surface | {what: n for what, n in places.items() if n is not None})
            if role in _OPENINGS:
                in_roof = (element.floor or 0) >= survey.floors - survey.attic_floors > 0
                surfaces[-1]["parent"] = parent = _ROOF if in_roof else _WALL
                surfaces[parent].setdefault("children", []).append(values[-1])
        if role == "balcony" and (y := -round(depth / _MILLIMETRE)) < 0:
            plan = [(x0, 0), (x0, y), (x1, y), (x1, 0)]
            railings = [polygon((*a, z0), (*b, z0), (*b, z1), (*a, z1)) for a, b in pairwise(plan)]
            balconies += [*railings, polygon(*((*corner, z0) for corner in plan))]

    building: dict[str, Any] = {
        "type": "Building",
        "attributes": {
            "storeysAboveGround": survey.floors,
            "measuredHeight": round(scale * (survey.box[3] - survey.box[1]), 3),
            "heightIsAssumed": height is None,
            "windowToWallRatio": round(survey.window_to_wall_ratio, 4),
            "fit": round(facade.fit, 3),
        },
        "geometry": [
            _geometry(boundaries) | {"semantics": {"surfaces": surfaces, "values": values}}
        ],
    }
    objects = {"building": building}
    if balconies:
        building["children"] = ["balconies"]
        objects["balconies"] = {
            "type": "BuildingInstallation",
            "parents": ["building"],
            "geometry": [_geometry(balconies)],
        }
    document = {
        "type": "CityJSON",
        "version": "2.0",
        "transform": {"scale": [_MILLIMETRE] * 3, "translate": [0, 0, 0]},
        "CityObjects": objects,
        "vertices": list(vertices),
    }
    return json.dumps(document, separators=(",", ":")).encode()


def _geometry(boundaries: list[list[list[int]]]) -> dict[str, Any]:
    return {"type": "MultiSurface", "lod": "3", "boundaries": boundaries}
