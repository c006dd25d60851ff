"""A parse in the picture's terms: its box, and its tree with the tokens of each contour."""

from typing import NamedTuple

import numpy as np

from shapewise_core.arrays import Doubles, Floats
from shapewise_core.vision import boxes as geometry
from shapewise_detection.detections import Box, Detection, Node
from shapewise_detection.hierarchical.a_star import ABSENT, Parse
from shapewise_detection.hierarchical.atlas import Atlas
from shapewise_detection.hierarchical.grammar import SAMPLES, Grammar
from shapewise_detection.hierarchical.rules import CONTOUR_SHIFTS, PART_SHIFTS
from shapewise_detection.hierarchical.tokens import KINDS, Tokens

_NEAR = 1.3  # Cells: as far as a token's support can reach, with the rounding to half cells.
_ALIGNED = 0.7  # The cosine of the widest angle at which it can.
_STRONG = 0.5  # Cells of distance that full strength makes up for.


class Frame(NamedTuple):
    """Between the grammar's cells and the picture's pixels."""

    middle: Doubles
    zoom: Doubles

    def to_cells(self, points: Doubles) -> Doubles:
        return (points - self.middle) * self.zoom

    def to_pixels(self, points: Doubles) -> Doubles:
        return self.middle + points / self.zoom


def frame(atlas: Atlas, parse: Parse) -> Frame:
    """That of the parse's root."""
    zoom = atlas.levels[atlas.root_levels[parse.root]].zoom
    return Frame(atlas.boxes[parse.root].reshape(2, 2).mean(axis=0), zoom)


def part_shifts(parse: Parse) -> Doubles:
    """(P, 2) cells. A missing part stays where it was expected."""
    return np.where(parse.part_shifts[:, None] == ABSENT, 0.0, PART_SHIFTS[parse.part_shifts])


def explained(
    grammar: Grammar, regression: Floats, atlas: Atlas, parse: Parse, size: tuple[int, int]
) -> Detection:
    """The tree lists the object, then its parts, then their contours."""
    own, shifts = frame(atlas, parse), part_shifts(parse)
    corners = np.outer([-1, 1], grammar.halves) + (regression @ shifts.ravel()).reshape(2, 2)
    x0, y0, x1, y1 = geometry.clipped(np.array(_around(own.to_pixels(corners))), size).tolist()
    missing = parse.contour_shifts == ABSENT
    moves = shifts[grammar.owners] + CONTOUR_SHIFTS[parse.contour_shifts] / 2 * ~missing[:, None]
    points = grammar.contours + moves[:, None]
    tokens = atlas.levels[atlas.root_levels[parse.root]].tokens
    lines = _matched(grammar, points, tokens._replace(ends=own.to_cells(tokens.ends)))
    boxes = own.to_pixels(np.stack([points.min(axis=1) - 0.5, points.max(axis=1) + 0.5], axis=1))

    tree = [Node("object", None, parse.score, (x0, y0, x1, y1))]
    for part, cost in enumerate(parse.part_costs.tolist()):
        members = grammar.owners == part
        unseen = bool(missing[members].all())
        tree.append(Node(f"part {part}", 0, -cost, _around(boxes[members]), missing=unseen))
    for contour, part in enumerate(grammar.owners.tolist()):
        score = -float(grammar.weights[contour] * parse.misfits[contour])
        seen = () if missing[contour] else tuple(own.to_pixels(lines[contour]) - 0.5)
        symbol, box = f"{KINDS[grammar.kinds[contour]]} {contour}", _around(boxes[contour])
        tree.append(Node(symbol, 1 + part, score, box, seen, bool(missing[contour])))
    parts = tuple(node.box for node in tree if node.parent == 0)
    mirrored = int(own.zoom[0] < 0)
    return Detection("", parse.score, (x0, y0, x1, y1), parts, mirrored, tree=tuple(tree))


def _around(points: Doubles) -> Box:
    xs, ys = points.reshape(-1, 2).T.tolist()
    return min(xs), min(ys), max(xs), max(ys)


def _matched(grammar: Grammar, points: Doubles, tokens: Tokens) -> list[Doubles]:
    """For each contour, the (n, 2, 2) ends of the tokens that its points lie closest to."""
    middles = tokens.ends.mean(axis=1)
    about = (np.abs(middles) < np.abs(points).max(axis=(0, 1)) + 2 * _NEAR).all(axis=1)
    lines = [np.zeros((0, 2, 2))] * len(points)
    for kind in np.intersect1d(grammar.kinds, tokens.kinds[about]):
        own, contours = about & (tokens.kinds == kind), np.flatnonzero(grammar.kinds == kind)
        first, last = (tokens.ends[own] @ [1, 1j]).T.astype(np.complex64)
        length = np.abs(last - first)
        back = np.conj(last - first) / length  # Turns a token to lie along the real axis.
        offsets = ((points[contours] @ [1, 1j]).astype(np.complex64).reshape(-1, 1) - first) * back
        distances = np.abs(offsets - np.clip(offsets.real, 0, length))
        headings = np.exp(1j * grammar.angles()[contours]).astype(np.complex64).reshape(-1, 1)
        fits = (distances < _NEAR) & (np.abs((headings * back).real) > _ALIGNED)
        best = np.where(fits, distances - _STRONG * tokens.strengths[own], np.inf).argmin(axis=1)
        chosen = np.where(fits.any(axis=1), best, -1).reshape(-1, SAMPLES)
        ends = tokens.ends[own]
        for contour, each in zip(contours, chosen.tolist(), strict=True):
            lines[contour] = ends[[token for token in dict.fromkeys(each) if token >= 0]]
    return lines
