"""Finding the tree in a template: segments, their affinities, and parts by affinity propagation."""

import warnings
from itertools import groupby
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.cluster import affinity_propagation

from shapewise_core.arrays import Doubles, Longs
from shapewise_core.errors import InvalidInputError
from shapewise_core.vision import polylines
from shapewise_detection.aam.fitting import SIDE
from shapewise_detection.aam.model import Aspect
from shapewise_detection.hierarchical.atlas import PLANES
from shapewise_detection.hierarchical.grammar import CELLS, MISSING, SAMPLES, Grammar
from shapewise_detection.sketches import KINDS, MARGIN, PATCH

_PARTS = 7
_PREFERENCES = -np.geomspace(4, 2000, 24)
_SEGMENT = 6  # The most steps along the template's pixels.
_CONTOUR_LENGTHS = (1.0, 4.5)
_KINSHIP = 0.4  # Of their distance squared, which segments lose by being continuous or parallel.
_MOTION = 4.0
_CONTOURS_WEIGHT = 1.1
_STIFFNESS = 0.02
_ABSENCE = 0.9  # Of what it costs a part to miss all of its contours.


class _Segment(NamedTuple):
    line: int
    kind: int
    points: Doubles
    motion: Doubles
    """How far each of the template's modes usually moves it."""


def discover(aspect: Aspect, seed: int) -> Grammar:
    """A grammar that is yet to be trained: its contours count alike, and its layouts not at all."""
    halves = CELLS / 2 * 2 ** (np.clip(aspect.ratio, -4, 4) * np.array([0.5, -0.5]))
    segments = _segments(aspect, halves)
    pieces = _contours(segments, _grouped(segments, seed)) if len(segments) > 1 else []
    if not pieces:
        raise InvalidInputError("the objects have no contours in common; check their boxes")
    pieces.sort(key=lambda piece: piece[0])
    groups, kinds, contours = map(np.array, zip(*pieces, strict=True))
    owners = np.unique(groups, return_inverse=True)[1]
    parts, (columns, rows) = owners.max() + 1, 2 * np.rint(halves + 0.5).astype(int) + 1
    weights = np.full(len(owners), _CONTOURS_WEIGHT / len(owners), np.float32)
    grammar = Grammar(
        halves.astype(np.float32),
        np.zeros((rows, columns), np.int32),
        np.clip(contours, -halves, halves).astype(np.float32),
        kinds.astype(np.int32),
        owners.astype(np.int32),
        np.zeros((PLANES, rows, columns), np.float32),
        weights,
        np.full((parts, 2), _STIFFNESS, np.float32),
        (_ABSENCE * MISSING * np.bincount(owners, weights)).astype(np.float32),
        np.zeros(1, np.float32),
    )
    nearest = cdist(grammar.cells().reshape(-1, 2), contours.reshape(-1, 2)).argmin(axis=1)
    return grammar._replace(regions=grammar.owners[nearest // SAMPLES].reshape(rows, columns))


def _segments(aspect: Aspect, halves: Doubles) -> list[_Segment]:
    to_cells, found = 2 * halves * (1 + 2 * MARGIN) / PATCH, []
    for number, (kind, line) in enumerate(aspect.contours()):
        chain = polylines.Chains(line, np.arange(len(line)), np.array([0, len(line)]))
        for first, last in polylines.straight_spans(chain, longest=_SEGMENT):
            x, y = np.clip(np.rint(line[(first + last) // 2]), 0, SIDE - 1).astype(int)
            motion = aspect.view.basis[:, y, x] * aspect.spreads[:, None] * to_cells
            points = (line[first : last + 1] - (SIDE - 1) / 2) * to_cells
            if (np.abs(points.mean(axis=0)) < halves + 0.5).all():
                found.append(_Segment(number, KINDS.index(kind), points, motion.ravel()))
    return found


def _grouped(segments: list[_Segment], seed: int) -> Longs:
    """Segments are akin if near, if they move together, and if they continue or flank another."""
    middles = np.array([each.points.mean(axis=0) for each in segments])
    angles = np.angle([(each.points[-1] - each.points[0]) @ [1, 1j] for each in segments])
    lines, kinds = np.array([(each.line, each.kind) for each in segments]).T
    motions = np.array([each.motion for each in segments])
    related = (lines[:, None] == lines) | (kinds[:, None] != kinds)
    kinship = _KINSHIP * related * np.cos(angles[:, None] - angles) ** 2
    costs = cdist(middles, middles, "sqeuclidean") * (1 - kinship)
    costs += _MOTION * cdist(motions, motions, "sqeuclidean")
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        tried = [
            affinity_propagation(-costs, preference=each, damping=0.8, random_state=seed)[1]
            for each in _PREFERENCES
        ]
    return np.asarray(min(tried, key=lambda labels: abs(labels.max() + 1 - _PARTS)))


def _contours(segments: list[_Segment], groups: Longs) -> list[tuple[int, int, Doubles]]:
    """The group, kind and points of each stretch of a line that stays in one group."""
    found, (shortest, longest) = [], _CONTOUR_LENGTHS
    pairs = zip(segments, groups.tolist(), strict=True)
    for (group, kind, _), run in groupby(pairs, lambda at: (at[1], at[0].kind, at[0].line)):
        points = np.vstack([segment.points for segment, _ in run])
        along = np.cumsum(np.hypot(*np.diff(points, axis=0, prepend=points[:1]).T))
        if along[-1] >= shortest:
            count = int(np.ceil(along[-1] / longest)) * SAMPLES
            places = (np.arange(count) + 0.5) * along[-1] / count
            even = np.column_stack([np.interp(places, along, axis) for axis in points.T])
            found += [(group, kind, each) for each in even.reshape(-1, SAMPLES, 2)]
    return found
