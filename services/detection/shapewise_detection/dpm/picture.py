"""A model's filters as a picture: a row for each component, showing root, parts and springs."""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np

from shapewise_core.arrays import Bytes, Floats
from shapewise_core.vision.captions import GAP, PAPER, captioned
from shapewise_detection.dpm import hog
from shapewise_detection.dpm.model import PART, Component, Mixture

_GLYPH = 14
"""Pixels to a part's cell."""
_MOST_PIXELS = 40_000_000


def draw(mixtures: Sequence[Mixture]) -> Bytes:
    """Of a component and its mirror image, only the first is shown."""
    rows: list[tuple[str, Bytes]] = []
    for mixture in mixtures:
        for index, component in enumerate(mixture.components):
            mirror = hog.mirrored(mixture.components[index - 1].root)
            has_room = sum(row.size for _, row in rows) < _MOST_PIXELS
            if has_room and not (index and np.array_equal(component.root, mirror)):
                rows.append((f"{mixture.label} {index}: root, parts, springs", _row(component)))
    return captioned([(title, np.dstack([row] * 3)) for title, row in rows])


def _row(component: Component) -> Bytes:
    root, side = _edges(component.root[None], 2 * _GLYPH)[0], PART * _GLYPH
    parts, springs = np.zeros((2, root.shape[0] + side, root.shape[1] + side), np.float32)
    moves = (np.arange(side) - side / 2) / _GLYPH
    filters = _edges(component.parts, _GLYPH)
    for edges, (x, y), costs in zip(filters, component.anchors, component.springs, strict=True):
        across, down = (a * moves**2 + b * moves for a, b in costs)
        for panel, tile in ((parts, edges), (springs, 2 * (across + down[:, None]))):
            window = panel[y * _GLYPH :, x * _GLYPH :][:side, :side]
            window[:] = tile
            window[[0, -1]] = window[:, [0, -1]] = 0.6
    panels = [
        np.pad(
            (255 * panel[: len(root), : root.shape[1]].clip(0, 1)).astype(np.uint8),
            ((0, 0), (0, GAP)),
            constant_values=PAPER,
        )
        for panel in (root, parts, springs)
    ]
    return np.hstack(panels)


def _edges(filters: Floats, side: int) -> Floats:
    """In each cell, a stroke along each edge that raises the score, as bright as its weight."""
    count, rows, columns, _ = filters.shape
    weights = filters[..., : hog.ENERGY].clip(0).reshape(count, rows, columns, 3, hog.ORIENTATIONS)
    strokes = np.einsum("nyxo,oij->nyixj", weights.sum(axis=3) ** 2, _strokes(side))
    strokes /= max(float(strokes.max(initial=0)), 1e-12)
    return np.asarray(strokes.reshape(count, rows * side, columns * side) ** 0.7, np.float32)


@cache
def _strokes(side: int) -> Floats:
    glyphs = np.zeros((hog.ORIENTATIONS, side, side), np.uint8)
    for orientation, glyph in enumerate(glyphs):
        angle = np.pi * orientation / hog.ORIENTATIONS
        along = np.array([-np.sin(angle), np.cos(angle)]) * side * 0.45
        ends = [np.rint(16 * ((side - 1) / 2 + sign * along)).astype(int) for sign in (-1, 1)]
        cv2.line(glyph, ends[0].tolist(), ends[1].tolist(), 255, 1, cv2.LINE_AA, 4)
    return glyphs.astype(np.float32)
