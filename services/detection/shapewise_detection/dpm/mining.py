"""The latent half of a latent SVM: in one image, each object's best placement, and hard negatives.

Models under training hold one of each pair of mirrored components. What the mirror image finds is
flipped, and counts as an example of the first.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shapewise_core.arrays import Bytes, Doubles, Floats, Ints
from shapewise_core.compute import tasks
from shapewise_core.compute.jit import kernel
from shapewise_core.media.images import read_image
from shapewise_core.vision import boxes as geometry
from shapewise_detection.dpm import distance_transform as dt
from shapewise_detection.dpm import hog, regression
from shapewise_detection.dpm.matching import Levels, Matcher
from shapewise_detection.dpm.model import PART, Component, Mixture, components_of
from shapewise_detection.dpm.pyramid import cell_size
from shapewise_detection.dpm.search import Options, Scene
from shapewise_detection.dpm.star import Frame, Hypotheses, Star, clamp, frame_of
from shapewise_detection.dpm.svm import BYTE
from shapewise_detection.dpm.views import View

LEVELS = 5
POSITIVE_OVERLAP = 0.7
LEAST_OVERLAP = 0.5
"""What a box of an odd shape, which no window overlaps well enough, must still reach."""
NEGATIVE_OVERLAP = 0.3

_SHORTFALL_COST = 50.0
_NEAR_DUPLICATE = 0.6


class _Level(NamedTuple):
    levels: Levels
    cell: float
    part_scores: Floats


def with_mirrors(components: Sequence[Component]) -> tuple[Component, ...]:
    """Each component, followed by its mirror image."""
    return tuple(each for component in components for each in (component, component.mirrored()))


def view_of(item: tasks.Arrays, root_side: float) -> View:
    """An item's image, at the size its boxes refer to."""
    pixels = read_image(item["file"].tobytes(), max_side=int(item["max_side"])).pixels
    scales = np.tile(pixels.shape[1::-1] / item["size"], 2)
    return View(pixels, item["boxes"] * scales, item["avoided"] * scales).with_margin(root_side)


@tasks.task
def mine(shared: tasks.Arrays, item: tasks.Arrays) -> tasks.Arrays:
    """Examples from one view of an image, under names such as ``positive.0.cells``.

    `shared` holds the components, ``root_side``, and a ``quota`` and ``floor`` for negatives.
    """
    rng = np.random.default_rng(item["seed"])
    view = view_of(item, float(shared["root_side"])).varied(float(item["zoom"]), rng)
    matcher = Matcher(Mixture("", with_mirrors(components_of(shared)), levels=LEVELS))
    scene = Scene(view.pixels, [matcher], Options(method="exhaustive"))
    boxes, quota = np.vstack([view.boxes, view.avoided]), int(shared["quota"])
    levels, placements, wrong = [], [], []
    for index, tick in enumerate(scene.ticks[0]):
        pair, cell = scene.levels(0, tick), cell_size(tick)
        frame = frame_of(matcher.star, pair.roots, pair.parts)
        part_scores = matcher.parts.scores(pair.parts)
        totals = matcher.totals(matcher.pieces.scores(pair.roots), part_scores, pair.later, frame)
        if not matcher.pieces.filters.any():  # Before any training, windows are drawn at random.
            totals += rng.random(totals.shape, np.float32)
        levels.append(_Level(pair, cell, part_scores))
        placements.append(
            _claim(totals, matcher.star, frame, cell, view.size, boxes, len(view.boxes))
        )
        roots, scores = dt.at_least(totals, float(shared["floor"]), frame)
        best = np.argpartition(-scores, min(8 * quota, len(scores) - 1))[: 8 * quota]
        wrong.append(np.column_stack([np.full(len(best), index), roots[best], scores[best]]))

    found = defaultdict(list)

    def record(kind: str, level: int, root: Doubles, box: Doubles | None = None) -> None:
        example = _example(matcher, levels[level], root.astype(np.int32), view.size, box)
        for name, array in example.items():
            found[f"{kind}.{int(root[0]) // 2}.{name}"].append(array)

    for box, by_level in zip(view.boxes, np.stack(placements, axis=1), strict=True):
        level = int(by_level[:, 3].argmax())
        if np.isfinite(by_level[level, 3]):
            record("positive", level, by_level[level, :3], box)
    for row in _varied(np.vstack(wrong), levels, matcher.star, quota):
        record("negative", int(row[0]), row[1:4])
    return {name: np.array(arrays) for name, arrays in found.items()}


def _varied(candidates: Doubles, levels: list[_Level], star: Star, quota: int) -> Doubles:
    """The best rows of level, component, x, y and score, but for those that nearly coincide."""
    candidates = candidates[np.argsort(-candidates[:, 4], kind="stable")[: 8 * quota]]
    level, component = candidates[:, :2].astype(int).T
    windows = np.hstack([candidates[:, 2:4], candidates[:, 2:4] + star.sizes[component]])
    windows *= np.array([each.cell for each in levels])[level, None]
    kept: list[int] = []
    free = np.ones(len(windows), bool)
    while len(kept) < quota and free.any():
        kept.append(int(free.argmax()))
        free &= geometry.overlaps(windows[kept[-1:]], windows)[0] < _NEAR_DUPLICATE
    return candidates[kept]


def _example(
    matcher: Matcher, level: _Level, root: Ints, size: tuple[int, int], box: Doubles | None
) -> dict[str, Floats | Bytes]:
    """The features of one placement; with its object's `box`, also a case for box regression."""
    index, x, y = root.tolist()
    component, mirror = matcher.mixture.components[index], bool(index % 2)
    count, (width, height) = len(component.parts), component.size
    all_moves = dt.best_moves(level.part_scores, matcher.taps, matcher.star, root[None])
    moves = all_moves[0, :count]
    cells = np.empty(component.root.size + component.parts.size, np.uint8)
    corner = np.array([[x, y]], np.int32)
    _copy_windows(level.levels.roots, corner, width, height, mirror, cells)
    corners = 2 * corner + component.anchors + moves
    _copy_windows(level.levels.parts, corners, PART, PART, mirror, cells[component.root.size :])
    flip = np.array([-1 if mirror else 1, 1], np.float32)
    example: dict[str, Floats | Bytes] = {"cells": cells, "moves": moves.astype(np.float32) * flip}
    if box is not None:
        placed = Hypotheses(root[None], np.zeros(1, np.float32), all_moves)
        filters = regression.filter_boxes(placed, np.array([level.cell], np.float32), matcher.star)
        filters, target = filters[:, : 1 + count], box[None].astype(np.float32)
        if mirror:
            for each in (filters, target):
                each[..., [0, 2]] = size[0] - each[..., [2, 0]]
        window = geometry.clipped(filters[:, 0], size)
        example["inputs"] = regression.inputs(filters, window)[0]
        example["outputs"] = regression.outputs(target, window)[0]
    return example


@kernel
def _copy_windows(
    grid: Floats, corners: Ints, width: int, height: int, mirror: bool, cells: Bytes
) -> None:
    at = 0
    for index in range(len(corners)):
        for down in range(height):
            row = clamp(corners[index, 1] + down, grid.shape[0])
            for along in range(width):
                x = corners[index, 0] + (width - 1 - along if mirror else along)
                column = clamp(x, grid.shape[1])
                for channel in range(hog.CHANNELS):
                    value = grid[row, column, hog.MIRRORED[channel] if mirror else channel]
                    cells[at] = np.uint8(value * BYTE + 0.5)
                    at += 1


@kernel
def _claim(
    totals: Floats,
    star: Star,
    frame: Frame,
    cell: float,
    size: tuple[int, int],
    boxes: Doubles,
    objects: int,
) -> Doubles:
    """For each of the first `objects` boxes, its best window: component, x, y and merit.

    Windows too close to any box to be negatives are struck from `totals`. Overlap is measured on
    what the image shows of a window, so that a cut object is placed partly outside.
    """
    best = np.full((objects, 4), -np.inf)
    left, top, right, bottom = frame.roots
    for component in range(len(totals)):
        width, height = star.sizes[component, 0], star.sizes[component, 1]
        for y in range(top, bottom):
            y0, y1 = max(y * cell, 0), min((y + height) * cell, size[1])
            for x in range(left, right):
                x0, x1 = max(x * cell, 0), min((x + width) * cell, size[0])
                score, area = totals[component, y - top, x - left], (x1 - x0) * (y1 - y0)
                for index in range(len(boxes)):
                    box_x0, box_y0 = boxes[index, 0], boxes[index, 1]
                    box_x1, box_y1 = boxes[index, 2], boxes[index, 3]
                    across = min(x1, box_x1) - max(x0, box_x0)
                    down = min(y1, box_y1) - max(y0, box_y0)
                    if across <= 0 or down <= 0:
                        continue
                    shared = across * down
                    union = area + (box_x1 - box_x0) * (box_y1 - box_y0) - shared
                    overlap = shared / (union if index < objects else area)
                    if overlap >= NEGATIVE_OVERLAP:
                        totals[component, y - top, x - left] = -np.inf
                    if index < objects and overlap >= LEAST_OVERLAP:
                        merit = score - _SHORTFALL_COST * max(POSITIVE_OVERLAP - overlap, 0)
                        if merit > best[index, 3]:
                            best[index, 0], best[index, 1], best[index, 2] = component, x, y
                            best[index, 3] = merit
    return best
