"""A grammar's rules on one atlas: what each step of a derivation costs, for any parser."""

from typing import NamedTuple

import cv2
import numpy as np

from shapewise_core.arrays import Bytes, Floats, Longs
from shapewise_core.compute import parallel, simd
from shapewise_core.compute.jit import kernel
from shapewise_detection.hierarchical.atlas import CHANNELS, PLANES, Atlas
from shapewise_detection.hierarchical.grammar import (
    ORIENTATIONS,
    PART_REACH,
    SAMPLES,
    Grammar,
)


def _square(reach: int) -> Longs:
    """The (x, y) within this reach, the nearest first."""
    shifts = np.indices((2 * reach + 1,) * 2).reshape(2, -1).T - reach
    return np.asarray(shifts[np.argsort((shifts**2).sum(axis=1), kind="stable")])


PART_SHIFTS = _square(PART_REACH)
"""In cells."""
CONTOUR_SHIFTS = _square(1)
"""In half cells."""
STRAINS = 0.04 * (CONTOUR_SHIFTS**2).sum(axis=1)
"""What each of those adds to a misfit."""

_FULL_SUPPORT = 0.85 * 255 * SAMPLES
_TOGETHER = 4  # Vectors of poses, whose sums are in flight at once.


class Rules(NamedTuple):
    """Poses are flat indices. A contour's is an index into `support`."""

    layouts: Floats
    """(P, poses): the cost of a part that has yet to acquire its contours."""
    part_poses: Longs
    """Those that some root can reach, ascending. `layouts` means nothing elsewhere."""
    part_steps: Longs
    """`PART_SHIFTS` as differences of poses."""
    springs: Floats
    """(P, shifts): their costs."""
    absence: Floats
    firsts: Longs
    """(P + 1,): part p has the contours from ``firsts[p]`` to before ``firsts[p + 1]``."""
    weights: Floats
    samples: Longs
    """(C, SAMPLES): where a contour's points are in `support`, from its pose."""
    contour_steps: Longs
    support: Bytes
    width: int


def taps(grammar: Grammar, atlas: Atlas) -> Longs:
    """(PLANES, rows, columns): the place in ``atlas.amounts`` of each of the layouts' weights."""
    _, height, width = atlas.amounts.shape
    return np.asarray(
        np.arange(PLANES)[:, None, None] * height * width + grammar.cells() @ [1, width]
    )


def _strips(poses: Longs) -> Longs:
    """The starts of the vectors that cover these ascending poses."""
    numbers = poses // simd.LANES
    return np.asarray(numbers[np.diff(numbers, prepend=-1) != 0] * simd.LANES)


def rules_for(grammar: Grammar, atlas: Atlas) -> Rules:
    """This works out the layouts' costs. Those of the contours wait for a parser to ask."""
    _, height, width = atlas.amounts.shape
    reached = np.zeros((height, width), np.uint8)
    reached.ravel()[atlas.roots] = 1
    square = np.ones((2 * PART_REACH + 1,) * 2, np.uint8)
    poses = np.flatnonzero(cv2.dilate(reached, square).view(bool))
    starts, offsets = _strips(poses), taps(grammar, atlas)
    starts = np.pad(starts, (0, -len(starts) % _TOGETHER), mode="edge")
    parts = len(grammar.absence)
    layouts = np.zeros((parts, height * width), np.float32)

    def correlate(part: int) -> None:
        own = grammar.regions == part
        weights = grammar.layouts[:, own].ravel()
        _correlate(atlas.amounts, offsets[:, own].ravel(), weights, starts, layouts[part])

    parallel.map(correlate, range(parts))
    strides = np.array([CHANNELS, 2 * width * CHANNELS])
    orientations = np.rint(grammar.angles() / np.pi * ORIENTATIONS).astype(int) % ORIENTATIONS
    channels = grammar.kinds[:, None] * ORIENTATIONS + orientations
    return Rules(
        layouts,
        poses,
        PART_SHIFTS @ np.array([1, width], np.int64),
        (grammar.stiffness @ PART_SHIFTS.T**2).astype(np.float32),
        grammar.absence,
        np.searchsorted(grammar.owners, np.arange(parts + 1)),
        grammar.weights,
        np.rint(2 * grammar.contours).astype(int) @ strides + channels,
        CONTOUR_SHIFTS @ strides,
        atlas.support.ravel(),
        width,
    )


@kernel(inline=True)
def contour_pose(part_pose: int, width: int) -> int:
    """That of a contour which keeps its place in the part."""
    return (4 * part_pose - 2 * (part_pose % width)) * CHANNELS


@kernel(inline=True)
def shortfall(support: Bytes, samples: Longs, contour: int, pose: int) -> float:
    """A contour's observation potential, in 0..1."""
    total = 0
    for sample in range(SAMPLES):
        total += support[np.uintp(pose + samples[contour, sample])]
    return max(1 - total / _FULL_SUPPORT, 0.0)


@kernel
def _correlate(
    amounts: Floats, offsets: Longs, weights: Floats, starts: Longs, out: Floats
) -> None:
    for at in range(0, len(starts), _TOGETHER):
        first = second = third = fourth = simd.splat(0)
        for tap in range(len(offsets)):
            weight = simd.broadcast(weights, tap)
            first += weight * simd.load(amounts, starts[at] + offsets[tap])
            second += weight * simd.load(amounts, starts[at + 1] + offsets[tap])
            third += weight * simd.load(amounts, starts[at + 2] + offsets[tap])
            fourth += weight * simd.load(amounts, starts[at + 3] + offsets[tap])
        simd.store(out, starts[at], first)
        simd.store(out, starts[at + 1], second)
        simd.store(out, starts[at + 2], third)
        simd.store(out, starts[at + 3], fourth)
