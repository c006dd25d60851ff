"""Where a latent SVM starts: components by aspect ratio, warped positives, parts from the root."""

from dataclasses import replace

import cv2
import numpy as np

from shapewise_core.arrays import Bools, Bytes, Doubles, Floats, Longs
from shapewise_detection.dpm import hog, pyramid
from shapewise_detection.dpm.model import PART, Component
from shapewise_detection.dpm.pyramid import CELL

_ROOT_AREAS = (3000, 5000)
"""In pixels: the bounds within which a root follows the size of the smaller objects."""
_ROOT_SIDES = (3, 32)
_BOXES_PER_COMPONENT = 60
_MOST_COMPONENTS = 3
_ASPECT_SPREAD = 0.2
"""The deviation of log aspect ratios that one root copes with."""
_FIRST_SPRING = 0.02
_FIRST_PART_WEIGHT = 0.25


def aspect_groups(sides: Doubles, count: int | None = None) -> list[Longs]:
    """Split boxes of (n, 2) widths and heights into equal groups, from tall to wide.

    Without a `count`, a group is added while ratios within groups differ and examples suffice.
    """
    ratios = np.log(sides[:, 0] / sides[:, 1])
    order = np.argsort(ratios, kind="stable")
    if count is not None:
        return np.array_split(order, min(count, len(order)))
    groups = [order]
    while (
        len(groups) < min(_MOST_COMPONENTS, len(order) // _BOXES_PER_COMPONENT)
        and np.mean([ratios[group].std() for group in groups]) > _ASPECT_SPREAD
    ):
        groups = np.array_split(order, len(groups) + 1)
    return groups


def root_size(sides: Doubles) -> tuple[int, int]:
    """The width and height in cells of a root for these boxes."""
    ratio = np.median(sides[:, 0] / sides[:, 1])
    area = np.clip(np.percentile(sides.prod(axis=1), 20), *_ROOT_AREAS)
    cells = np.sqrt([area * ratio, area / ratio]) / CELL
    cells *= max(1, _ROOT_SIDES[0] / cells.min())
    width, height = np.minimum(np.rint(cells), _ROOT_SIDES[1]).astype(int).tolist()
    return width, height


def blank(size: tuple[int, int]) -> Component:
    """A component without parts, which scores zero everywhere."""
    return Component(
        root=np.zeros((size[1], size[0], hog.CHANNELS), np.float32),
        parts=np.zeros((0, PART, PART, hog.CHANNELS), np.float32),
        anchors=np.zeros((0, 2), np.int32),
        springs=np.zeros((0, 2, 2), np.float32),
        biases=np.zeros(2, np.float32),
        regression=np.zeros((3, 4), np.float32),
    )


def warped(pixels: Bytes, box: Doubles, size: tuple[int, int]) -> Floats:
    """The cells of a box, stretched to a root of this size."""
    cell = (box[2:] - box[:2]) / size
    starts, ends = np.floor(box[:2] - cell).astype(int), np.ceil(box[2:] + cell).astype(int)
    rows = np.arange(starts[1], ends[1]).clip(0, pixels.shape[0] - 1)
    columns = np.arange(starts[0], ends[0]).clip(0, pixels.shape[1] - 1)
    target = (size[0] + 2) * CELL, (size[1] + 2) * CELL
    method = cv2.INTER_AREA if cell.min() > CELL else cv2.INTER_LINEAR
    patch = cv2.resize(pixels[rows][:, columns], target, interpolation=method)
    return hog.inside(hog.features(pyramid.planes_of(np.asarray(patch, np.uint8)), CELL)[0])


def facing_away(cells: Floats, rng: np.random.Generator) -> Bools:
    """Which of (n, height, width, 32) examples to mirror so that all face the same way.

    This is two-means on the examples and their mirror images, with each pair kept apart.
    """
    differences = (cells - hog.mirrored(cells)).reshape(len(cells), -1)
    best, best_spread = np.ones(len(cells), np.float32), -1.0
    for seed in rng.choice(len(cells), 10):
        direction = differences[seed]
        for _ in range(15):
            signs = np.where(differences @ direction < 0, -1, 1).astype(np.float32)
            direction = signs @ differences
        if (spread := float(direction @ direction)) > best_spread:
            best, best_spread = signs, spread
    return best < 0


def with_parts(component: Component, count: int) -> Component:
    """Add parts where the root, interpolated to twice its resolution, has most positive weight."""
    fine = component.root.repeat(2, axis=0).repeat(2, axis=1)
    for channel in range(hog.CHANNELS):
        fine[..., channel] = cv2.resize(
            component.root[..., channel], None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC
        )
    energy = (fine[..., : hog.OUTSIDE].clip(0) ** 2).sum(axis=2)
    count = min(count, -(-energy.size // PART**2) + 1)
    corners = np.zeros((0, 2), np.int32)
    # Once all are placed, each is lifted in turn and put where it now adds most.
    for _ in range(4 * count):
        corners = corners[1:] if len(corners) == count else corners
        uncovered = energy.copy()
        for x, y in corners:
            uncovered[y : y + PART, x : x + PART] *= 0.1
        sums = np.lib.stride_tricks.sliding_window_view(uncovered, (PART, PART)).sum(axis=(2, 3))
        corner = np.unravel_index(sums.argmax(), sums.shape)[::-1]
        corners = np.vstack([corners, corner], dtype=np.int32)
    parts = np.array([fine[y : y + PART, x : x + PART] for x, y in corners], np.float32)
    return replace(
        component,
        parts=parts.reshape(count, PART, PART, hog.CHANNELS) * np.float32(_FIRST_PART_WEIGHT),
        anchors=corners,
        springs=np.tile(np.array([_FIRST_SPRING, 0], np.float32), (count, 2, 1)),
        regression=np.zeros((2 * count + 3, 4), np.float32),
    )
