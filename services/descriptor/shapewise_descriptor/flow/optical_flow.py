"""Dense correspondence between two images that may be far apart in time, place or zoom."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from shapewise_core.arrays import Bools, Bytes, Doubles, Floats, size_of
from shapewise_core.compute import parallel, progress
from shapewise_descriptor import costs, filling, matching, views
from shapewise_descriptor.description import Kind, Recipe
from shapewise_descriptor.flow import polishing, sift_flow
from shapewise_descriptor.views import WORKING_SIDE, Image, View

RECIPES: dict[Kind, Recipe] = {
    "sid-rot": Recipe("sid-rot", radius=20, segmentation="softmask", sharpness=0.7),
    "sid": Recipe("sid", radius=48, segmentation="softmask", sharpness=0.7),
    "sift": Recipe("sift", radius=10, segmentation="softmask", sharpness=0.7),
}
"""What suits flow for each kind. The first serves it best."""
SEARCH_SIDE = 8 * sift_flow.TOP_SIDE
"""The longer side at which descriptors are compared, at every second pixel."""

_STEP = 2
_SLIGHT_DISTORTION = 0.15  # Up to 9 degrees or 15%, SIFT flow needs no alignment.
_LONG_SHIFT = 0.25  # Of the longer side. The search reaches 0.39 from its middle.
_ROUND_TRIP = 2.0  # By how many nodes the flow there and back may miss its start.
_UNALIGNED = None, np.zeros(2)


@dataclass(frozen=True)
class Flow:
    """Pixel (x, y) of the first input is at (x, y) + ``flow[y, x]`` in the other."""

    flow: Floats
    """(H, W, 2)."""
    occluded: Bools
    """(H, W): hidden in the other image, outside it, or not matched. There the flow is a guess."""
    aligned: bool
    """Whether a homography took out a zoom or a turn first."""


def estimate(
    image: Image,
    other: Image,
    recipe: Recipe = RECIPES["sid-rot"],
    *,
    max_side: int = WORKING_SIDE,
    smoothness: float = 1.0,
    align: bool = True,
    fill: bool = False,
) -> Flow:
    """SIFT flow over the recipe's descriptor, both ways, then polished to a fraction of a pixel.

    `smoothness` multiplies the penalty on unlike neighbours. With `align`, a pair that differs by
    a zoom or a turn is first brought together by `matching.match`. With `fill`, occluded pixels
    move with the surface around them; without, only those that leave the frame do.
    """
    first, second = View.of(image).within(max_side), View.of(other).within(max_side)
    first.check_room("flow", channels=2)
    with progress.portion(0, 0.1):
        homography, shift = _alignment(first, second) if align else _UNALIGNED
    if homography is None:
        second = second.with_side(max(first.size))
    else:
        second = second.warped(homography @ first.to_input, first.size)
    with progress.portion(0.1, 1):
        flow, matched = _search(first, second, recipe, shift, smoothness, fill)

    grid = views.pixel_grid(first.size)
    targets = views.project(second.to_input, grid + flow)
    occluded = ~(matched & views.inside(targets, second.input_size))
    flow = np.nan_to_num(targets - views.project(first.to_input, grid))
    return Flow(
        views.enlarged(flow, first.input_size),
        views.enlarged(occluded, first.input_size),
        homography is not None,
    )


def _alignment(first: View, second: View) -> tuple[Doubles | None, Doubles]:
    """The homography between the inputs if it is worth taking out, or else a long shift.

    A shift, in longer sides, is not taken out: the camera may be following the subject.
    """
    size, other_size = first.input_size, second.input_size
    found = matching.match(
        first, second, max_side=matching.SEARCH_SIDE, thorough=size != other_size
    )
    if found.homography is None:
        return _UNALIGNED
    sides = np.sign(views.corners(size) @ found.homography[2, :2] + found.homography[2, 2])
    if len(set(sides)) > 1:  # Its horizon crosses the image.
        return _UNALIGNED
    middle = found.points[found.inliers].mean(axis=0)
    distortion = np.linalg.norm(views.jacobian(found.homography, middle) - np.eye(2), 2)
    if distortion > _SLIGHT_DISTORTION or size != other_size:
        return found.homography, np.zeros(2)
    shift = (views.project(found.homography, middle) - middle) / max(size)
    return None, shift * (np.abs(shift) > _LONG_SHIFT)


def _search(
    first: View, second: View, recipe: Recipe, shift: Doubles, smoothness: float, fill: bool
) -> tuple[Floats, Bools]:
    """The flow between two views of the same longer side, and where the flow back agrees."""
    side = SEARCH_SIDE
    while side >= 2 * max(*first.size, sift_flow.TOP_SIDE):
        side //= 2
    small, other_small = first.with_side(side), second.with_side(side)
    with progress.portion(0, 0.4):
        ours, theirs = costs.features(small, other_small, recipe, _STEP)
    middle = shift * side / _STEP / 2  # Halfway, to reach both what stayed and what went.
    with progress.portion(0.4, 1):
        there, back = parallel.map(
            lambda way: sift_flow.solve(way[0], way[1], smoothness, way[2]),
            [(ours, theirs, middle), (theirs, ours, -middle)],
            stage="matching",
        )
    there, matched = _checked(there, back, ours.colours, fill)

    # Node (i, j) lies at pixel (i, j) x _STEP of a small view.
    to_nodes = (np.diag([1 / _STEP, 1 / _STEP, 1]) @ small.from_input @ first.to_input)[:2]

    def per_pixel(nodes: Any) -> Any:
        flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(nodes, to_nodes, first.size, None, flags, cv2.BORDER_REPLICATE)

    step = _STEP * max(first.size) / side
    flow = polishing.polish(per_pixel(there) * step, first.pixels, second.pixels, step)
    return flow, per_pixel(matched.view(np.uint8)).view(bool)


def _checked(there: Floats, back: Floats, colours: Bytes, fill: bool) -> tuple[Floats, Bools]:
    """The flow with its failures filled in, and where it survives the round trip."""
    grid, other_size = views.pixel_grid(size_of(there)), size_of(back)
    ends: Any = grid + there
    miss = there + cv2.remap(back, ends, None, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)
    returning = (np.linalg.norm(miss, axis=2) <= _ROUND_TRIP) & views.inside(ends, other_size)
    matched = cv2.medianBlur(returning.view(np.uint8), 5).view(bool)
    # Matches on the very edge of an occlusion are too often luck to be spread.
    trusted = cv2.erode((returning & matched).view(np.uint8), np.ones((3, 3), np.uint8)).view(bool)
    filled = there.copy()
    filling.from_alike(filled, trusted, colours)
    wanted = ~(returning & matched) & (fill | ~views.inside(grid + filled, other_size))
    return np.where(wanted[..., None], filled, there), matched
