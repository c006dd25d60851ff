"""What users want of a parse: floors, columns, areas and the window-to-wall ratio.

All is read from the geometry and from the classes' names, so it holds for any grammar, and for
true labels too.
"""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from shapewise_core.arrays import Bools, Bytes, Doubles, Ints
from shapewise_facade_parser.legend import Legend

OPENINGS = ("window", "door", "shop")
NOT_BUILDING = ("sky", "outside")
SURFACES = ("wall", "roof", *NOT_BUILDING)
"""What elements stand on or against."""

_IN_LINE = 0.4
"""Two spans are in line if they share this much of the shorter."""
_SLIGHTEST_ROW = 0.12
"""A row of openings with less than this share of the median row's area is no floor."""
_SAME_FLOOR = 0.45
"""Rows nearer than this many floor heights are one, as a fanlight is with its door."""
_BLANK_FLOOR = 1.15
"""This many floor heights of wall under the lowest windows are a ground floor without openings."""
_SMALLEST_REGION = 1e-4
_THINNEST_REGION = np.ones((3, 3), np.uint8)


class Element(NamedTuple):
    """A window, door, balcony or the like, with its ``[x0, y0, x1, y1]`` in the view's pixels."""

    kind: int
    box: tuple[int, int, int, int]
    floor: int | None
    """From 0 at the street."""
    column: int | None
    """From 0 at the left."""


@dataclass(frozen=True)
class Survey:
    """Lengths and areas are in the view's pixels."""

    elements: list[Element]
    floors: int
    """Rows of windows, doors or shops, those in the roof included, and a blank ground floor."""
    attic_floors: int
    columns: int
    box: tuple[int, int, int, int]
    """Of the building without its chimneys."""
    wall_area: int
    """Below the roof, with its openings and all that is fixed to it."""
    window_area: int
    """Below the roof. Doors and shop fronts do not count."""
    areas: list[int]
    """Of each class."""

    @property
    def window_to_wall_ratio(self) -> float:
        return self.window_area / self.wall_area if self.wall_area else 0.0


def survey(labels: Bytes, kinds: Ints, boxes: Ints, legend: Legend) -> Survey:
    """Measure (H, W) class numbers, whose elements are of these `kinds` and in (N, 4) `boxes`."""
    classes = len(legend) + 1
    offsets = np.arange(len(labels))[:, np.newaxis] * classes
    by_row = np.bincount((offsets + labels).ravel(), minlength=offsets.size * classes)
    by_row = by_row.reshape(-1, classes)
    walls = ~legend.having("roof", "chimney", *NOT_BUILDING)
    masonry = walls & ~legend.having("balcony", *OPENINGS)
    in_roof = by_row[:, legend.having("roof")].sum(axis=1) > by_row[:, masonry].sum(axis=1)
    below_roof = by_row[~in_roof].sum(axis=0)

    areas = (boxes[:, 2:] - boxes[:, :2]).prod(axis=1)
    x, y, width, height = cv2.boundingRect(_mask(labels, ~legend.having("chimney", *NOT_BUILDING)))
    openings = legend.having(*OPENINGS)[kinds]
    entrances = boxes[legend.having("door", "shop")[kinds], 1::2]
    rows = _floors(boxes[openings, 1::2], areas[openings], entrances, y + height)
    regular = legend.having("window")[kinds] & ~in_roof[boxes[:, 1::2].sum(axis=1) // 2]
    columns, _ = _bands(boxes[regular, ::2], areas[regular])
    on_a_floor = ~legend.having("chimney")[kinds]
    elements = [
        Element(kind, tuple(box), floor if placed else None, column if placed else None)
        for kind, box, placed, floor, column in zip(
            kinds.tolist(),
            boxes.tolist(),
            on_a_floor,
            _nearest(boxes[:, 1::2], rows),
            _only(boxes[:, ::2], columns),
            strict=True,
        )
    ]
    return Survey(
        elements=sorted(elements, key=lambda e: (e.floor is None, e.floor or 0, e.box)),
        floors=len(rows),
        attic_floors=int(in_roof[rows.mean(axis=1).astype(int)].sum()),
        columns=len(columns),
        box=(x, y, x + width, y + height),
        wall_area=int(below_roof[walls].sum()),
        window_area=int(below_roof[legend.having("window")].sum()),
        areas=by_row.sum(axis=0)[:-1].tolist(),
    )


def survey_of_labels(labels: Bytes, legend: Legend) -> Survey:
    """As `survey`, for labels that come without a parse: each region is an element."""
    kinds, boxes = [], []
    for kind in np.flatnonzero(~legend.having(*SURFACES)):
        solid = cv2.morphologyEx((labels == kind).view(np.uint8), cv2.MORPH_OPEN, _THINNEST_REGION)
        regions = cv2.connectedComponentsWithStats(solid)[2][1:]
        for x, y, width, height, area in regions.tolist():
            if area >= _SMALLEST_REGION * labels.size:
                kinds.append(kind)
                boxes.append([x, y, x + width, y + height])
    return survey(
        labels, np.array(kinds, np.int32), np.array(boxes, np.int32).reshape(-1, 4), legend
    )


def _mask(labels: Bytes, chosen: Bools) -> Bytes:
    """1 where a pixel's class is `chosen`."""
    return np.asarray(cv2.LUT(labels, np.resize(chosen, 256).astype(np.uint8)), np.uint8)


def _floors(spans: Ints, areas: Ints, entrances: Ints, foot: int) -> Doubles:
    """The (floors, 2) top and bottom of each row of openings, from the street up."""
    rows, totals = _bands(spans, areas)
    if len(rows) < 2:
        return rows
    rows = rows[totals >= _SLIGHTEST_ROW * np.median(totals)]
    steps = np.diff(rows.mean(axis=1))
    if not len(steps):
        return rows
    pitch = np.median(steps)
    firsts = np.flatnonzero(np.r_[True, steps > _SAME_FLOOR * pitch])
    rows = np.c_[np.minimum.reduceat(rows[:, 0], firsts), np.maximum.reduceat(rows[:, 1], firsts)]
    if foot - rows[-1, 1] > _BLANK_FLOOR * pitch and (_overlaps(entrances, rows[-1:]) <= 0).all():
        rows = np.vstack([rows, [rows[-1, 1] + 1, foot]])
    return rows[::-1]


def _bands(spans: Ints, weights: Ints) -> tuple[Doubles, Doubles]:
    """Gather (N, 2) spans that lie in line. Gives each band's mean span and total weight."""
    bands: list[list[float]] = []
    order = np.argsort(spans.sum(axis=1), kind="stable")
    for (start, stop), weight in zip(spans[order].tolist(), weights[order].tolist(), strict=True):
        low, high, total = bands[-1] if bands else (0, 0, 0)
        if min(high, stop) - max(low, start) > _IN_LINE * min(high - low, stop - start):
            share = weight / (total + weight)
            bands[-1] = [low + share * (start - low), high + share * (stop - high), total + weight]
        else:
            bands.append([start, stop, weight])
    table = np.array(bands, np.float64).reshape(-1, 3)
    return table[:, :2], table[:, 2]


def _overlaps(spans: Ints, bands: Doubles) -> Doubles:
    """(spans, bands); negative by the gap between two that are apart."""
    return np.asarray(np.minimum(spans[:, 1:], bands[:, 1]) - np.maximum(spans[:, :1], bands[:, 0]))


def _nearest(spans: Ints, bands: Doubles) -> list[int | None]:
    return _overlaps(spans, bands).argmax(axis=1).tolist() if len(bands) else [None] * len(spans)


def _only(spans: Ints, bands: Doubles) -> list[int | None]:
    """The band that a span lies in; none for one that lies between bands, or runs along several."""
    inside = _overlaps(spans, bands) > _IN_LINE * np.minimum(np.diff(spans), np.diff(bands).T)
    return [int(row.argmax()) if row.sum() == 1 else None for row in inside]
