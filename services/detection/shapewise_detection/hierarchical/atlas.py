"""A picture's tokens, drawn at every scale and both ways round on one sheet of cells.

So a pose (place, scale and facing) is one number, the flat index of a cell, and a constituent's
pose is its parent's plus a constant. The margins keep all such sums on the sheet.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shapewise_core.arrays import Bytes, Doubles, Floats, Longs
from shapewise_core.compute import simd
from shapewise_core.compute.jit import kernel
from shapewise_detection import sketches
from shapewise_detection.hierarchical.grammar import CELLS, ORIENTATIONS, PART_REACH, Grammar
from shapewise_detection.hierarchical.tokens import KINDS, STEP, Tokens

PLANES = (len(KINDS) + 1) * ORIENTATIONS
"""Steps have a light side, and so twice the orientations."""
CHANNELS = len(sketches.KINDS) * ORIENTATIONS
SMALLEST = 52.0
"""Of objects, as the square root of the area in pixels."""
LARGEST_SEEN = 160.0
"""For larger objects, tokens come from a reduced picture."""
LEVELS_PER_OCTAVE = 4

_SURE = 0.4  # A token of this strength supports a contour fully.
_TOLERANCE = 0.7  # The angle, in radians, at which it no longer does at all.
_INSIDE = 0.5  # Of half its box: how far an object's middle stays from the picture's border.
_FALLOFF = 0.25  # Of support, over a distance of half a cell.


class Level(NamedTuple):
    """One drawing of the tokens: ``cell = origin + pixel * zoom``."""

    tokens: Tokens
    origin: Longs
    zoom: Doubles
    """Negative across, if it is mirrored."""


class Atlas(NamedTuple):
    """The sheet, and the R poses that an object can take on it."""

    amounts: Floats
    """(PLANES, height, width): the root of the length of token in each cell, by its strength."""
    support: Bytes
    """(2 * height, 2 * width, CHANNELS): how well a contour through each half cell is matched."""
    levels: list[Level]
    roots: Longs
    boxes: Doubles
    """(R, 4): each root's box in the picture."""
    root_levels: Longs

    def restricted(self, chosen: Longs) -> "Atlas":
        """With only these of its roots."""
        return self._replace(
            roots=self.roots[chosen], boxes=self.boxes[chosen], root_levels=self.root_levels[chosen]
        )


def object_sizes(grammar: Grammar, size: tuple[int, int]) -> Doubles:
    """Those to look for in a picture of this width and height. There may be none."""
    largest = 1.25 * CELLS * np.min(size / (2 * grammar.halves))
    steps = np.arange(0, np.log2(largest / SMALLEST), 1 / LEVELS_PER_OCTAVE)
    return np.asarray(SMALLEST * 2**steps)


def octave_for(object_size: float) -> int:
    """How often to halve a picture before taking tokens from it."""
    return max(0, int(np.ceil(np.log2(object_size / LARGEST_SEEN))))


def draw(
    grammar: Grammar, size: tuple[int, int], sizes: Doubles, octaves: Sequence[Tokens]
) -> Atlas:
    """Two levels for each of the object `sizes`, smallest first."""
    inset = (_INSIDE * grammar.halves).astype(int)
    gap = np.array(grammar.regions.shape[::-1]) // 2 + PART_REACH + 2 - inset
    extents = np.repeat([np.ceil(np.multiply(size, CELLS / each)) + 1 for each in sizes], 2, axis=0)
    extents = np.maximum(extents.astype(int), 2 * inset + 1)
    corners, (width, height) = _shelved(extents, gap)
    amounts = np.zeros((PLANES, height, width), np.float32)
    support = np.zeros((2 * height, 2 * width, CHANNELS), np.uint8)
    levels, roots, boxes = [], [], []
    for index, (corner, extent) in enumerate(zip(corners, extents, strict=True)):
        mirrored, object_size = index % 2, sizes[index // 2]
        zoom = np.array([(-1.0) ** mirrored, 1]) * CELLS / object_size
        origin = corner + np.array([mirrored * (extent[0] - 1), 0])
        levels.append(Level(own := octaves[octave_for(object_size)], origin, zoom))
        _draw(own.ends, own.kinds, own.strengths, origin, zoom, amounts, support)
        x, y = map(np.arange, corner + inset, corner + extent - inset)
        roots.append((y[:, None] * width + x).ravel())
        halves = np.outer([-1, 1], grammar.halves / zoom[1])
        own_boxes = np.empty((len(y), len(x), 4))
        own_boxes[..., 0::2] = ((x - origin[0]) / zoom[0])[:, None] + halves[:, 0]
        own_boxes[..., 1::2] = ((y - origin[1]) / zoom[1])[:, None, None] + halves[:, 1]
        boxes.append(own_boxes.reshape(-1, 4))
    root_levels = np.repeat(np.arange(len(levels)), list(map(len, roots)))
    np.sqrt(amounts, out=amounts)
    return Atlas(amounts, support, levels, np.concatenate(roots), np.vstack(boxes), root_levels)


def _shelved(extents: Longs, gap: Longs) -> tuple[Longs, tuple[int, int]]:
    """The corners of ever smaller rectangles, set in rows; and the size of their sheet."""
    width = 2 * extents[0, 0] + 3 * gap[0]
    corners, (left, top), bottom = [], gap, 0
    for across, down in extents + gap:
        if left + across > width:
            left, top = gap[0], bottom
        corners.append((left, top))
        left, bottom = left + across, max(bottom, top + down)
    spare = simd.LANES // width + 1  # Kernels read whole vectors.
    return np.array(corners) + np.array([0, spare]), (int(width), int(bottom + 2 * spare))


@kernel
def _draw(
    ends: Doubles,
    kinds: Longs,
    strengths: Doubles,
    origin: Longs,
    zoom: Doubles,
    amounts: Floats,
    support: Bytes,
) -> None:
    """Each token is shared between its two nearest orientations, in pieces of half a cell."""
    for token in range(len(ends)):
        x0, y0 = origin[0] + ends[token, 0, 0] * zoom[0], origin[1] + ends[token, 0, 1] * zoom[1]
        dx = (ends[token, 1, 0] - ends[token, 0, 0]) * zoom[0]
        dy = (ends[token, 1, 1] - ends[token, 0, 1]) * zoom[1]
        half_turns = np.arctan2(dy, dx) / np.pi + 2 + (zoom[0] < 0)  # A mirror swaps the sides.
        length, turn = np.sqrt(dx * dx + dy * dy), half_turns * ORIENTATIONS
        pieces, period = int(2 * length) + 1, ORIENTATIONS * (1 + (kinds[token] == STEP))
        for orientation in range(int(turn), int(turn) + 2):
            plane, off = kinds[token] * ORIENTATIONS + orientation % period, orientation - turn
            amount = (1 - abs(off)) * strengths[token] * length / pieces
            match = min(strengths[token] / _SURE, 1) * _agreement(off * np.pi / ORIENTATIONS)
            for piece in range(pieces):
                x, y = x0 + dx * (piece + 0.5) / pieces, y0 + dy * (piece + 0.5) / pieces
                _share(amounts, plane, x, y, amount)
                if kinds[token] != STEP:
                    _stamp(support, plane, 2 * x, 2 * y, match)


@kernel(inline=True)
def _agreement(angle: float) -> float:
    """How much a token counts for a contour that it crosses at this angle."""
    return 1 - (angle / _TOLERANCE) ** 4


@kernel(inline=True)
def _share(amounts: Floats, plane: int, x: float, y: float, amount: float) -> None:
    left, top = int(x), int(y)
    for row in range(top, top + 2):
        for column in range(left, left + 2):
            amounts[plane, row, column] += amount * (1 - abs(column - x)) * (1 - abs(row - y))


@kernel(inline=True)
def _stamp(support: Bytes, channel: int, x: float, y: float, match: float) -> None:
    left, top = int(x - 0.5), int(y - 0.5)
    for row in range(top, top + 3):
        for column in range(left, left + 3):
            near = 1 - _FALLOFF * ((column - x) ** 2 + (row - y) ** 2)
            support[row, column, channel] = max(
                support[row, column, channel], int(255 * match * near)
            )
