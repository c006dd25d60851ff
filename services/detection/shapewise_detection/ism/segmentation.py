"""Top-down segmentation: each vote pastes its patch of its training object onto the hypothesis.

Everything here is in an object's own frame: a square of `GRID` cells around its centre, turned
with it, whose side is a model's `extent` times the object's size.
"""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from shapewise_core.arrays import Doubles, Floats, Ints
from shapewise_core.compute.jit import kernel
from shapewise_detection.ism.interest_points import RADIUS
from shapewise_detection.ism.voting import Hypothesis, Matches, Occurrences

GRID = 96
_MOST_PATCHES = 250
_UNREACHED_WEIGHT = 0.004  # Of a source's whole mask, beside that of its patches.


def to_image(pose: Floats, extent: float) -> Doubles:
    """The (2, 3) map from the middles of the frame's cells to those of the image's pixels."""
    pitch = extent * 2.0 ** pose[2] / GRID
    cos, sin = pitch * np.cos(pose[3]), pitch * np.sin(pose[3])
    turn = np.array([[cos, -sin], [sin, cos]], np.float64)
    return np.column_stack([turn, pose[:2] - 0.5 - turn @ np.full(2, (GRID - 1) / 2)])


def in_frame(
    values: NDArray[Any],
    mapping: Doubles,
    how: int = cv2.INTER_LINEAR,
    border: int = cv2.BORDER_CONSTANT,
) -> NDArray[Any]:
    """A picture as the frame sees it."""
    return cv2.warpAffine(values, mapping, (GRID, GRID), None, how | cv2.WARP_INVERSE_MAP, border)


def in_source(poses: Floats, extent: float) -> Floats:
    """The (x, y, radius) of each occurrence's patch, in its training object's frame."""
    x, y, log, angle = poses.T
    cells = GRID / extent / 2**log  # To a pixel of the point's level.
    place = (1 + 1j) * (GRID - 1) / 2 - (x + 1j * y) * np.exp(-1j * angle) * cells
    return np.column_stack([place.real, place.imag, RADIUS * cells]).astype(np.float32)


def patches(
    found: Hypothesis, matches: Matches, seen: Occurrences, extent: float
) -> tuple[Floats, Ints]:
    """For the strongest votes: (x, y here, x, y in the source, radius, weight), and the source."""
    strongest = np.argsort(-found.weights)[:_MOST_PATCHES]
    points, occurrences = found.points[strongest], found.occurrences[strongest]
    inverse = cv2.invertAffineTransform(to_image(found.pose, extent))
    here = (matches.places[points] - 0.5) @ inverse[:, :2].T + inverse[:, 2]
    columns = [here, in_source(seen.poses[occurrences], extent), found.weights[strongest]]
    return np.column_stack(columns).astype(np.float32), seen.sources[occurrences]


@kernel
def backproject(layers: Floats, patches: Floats, sources: Ints) -> Floats:
    """The weighted mean of the sources' `layers` (n, GRID, GRID), each patch fading to its rim.

    Where no patch reaches, the sources count as they lie.
    """
    sums, totals = np.zeros((GRID, GRID), np.float32), np.zeros((GRID, GRID), np.float32)
    whole = np.zeros(len(layers), np.float32)
    for patch in range(len(patches)):
        x, y, from_x, from_y, radius, weight = patches[patch]
        across, down = round(from_x - x), round(from_y - y)
        whole[sources[patch]] += weight
        left = max(int(x - radius) + 1, 0, -across)
        right = min(int(x + radius) + 1, GRID, GRID - across)
        top = max(int(y - radius) + 1, 0, -down)
        bottom = min(int(y + radius) + 1, GRID, GRID - down)
        for row in range(top, bottom):
            source = layers[sources[patch], row + down]
            rest = np.float32(1) - ((row - y) / radius) ** 2
            for column in range(left, right):
                share = weight * max(rest - ((column - x) / radius) ** 2, np.float32(0))
                sums[row, column] += share * source[np.uint64(column + across)]
                totals[row, column] += share
    for source in np.flatnonzero(whole):
        share = whole[source] * np.float32(_UNREACHED_WEIGHT)
        for row, column in np.ndindex(GRID, GRID):
            sums[row, column] += share * layers[source, row, column]
            totals[row, column] += share
    return sums / totals
