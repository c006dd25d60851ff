"""Dense correspondence between two images that may be far apart in time, place or zoom."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from shapewise_core.arrays import Bools, Bytes, Doubles, Floats
from shapewise_core.compute import parallel, progress
from shapewise_core.settings import check_limit
from shapewise_descriptor import costs, filling, matching, sift_flow, views
from shapewise_descriptor.description import Kind, Recipe
from shapewise_descriptor.views import Image, View

RECIPES: dict[Kind, Recipe] = {
    "sid-rot": Recipe("sid-rot", radius=28, segmentation="softmask", sharpness=5),
    "sid": Recipe("sid", radius=48, segmentation="softmask", sharpness=5),
    "sift": Recipe("sift", radius=10, segmentation="softmask", sharpness=2),
}
"""What suits flow for each kind. The first serves it best."""
WORKING_SIDE = 1024
"""The longer side at which the flow is polished, by default."""
SEARCH_SIDE = 8 * sift_flow.TOP_SIDE
"""The longer side at which descriptors are compared, at every second pixel."""

_STEP = 2
_SLIGHT_DISTORTION = 0.15  # Up to 9 degrees or 15%, SIFT flow needs no alignment.
_ROUND_TRIP = 2.0  # By how many nodes the flow there and back may miss its start.
_LEAST_POLISHED = 8  # Pixels each way.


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
    a zoom or a turn is first brought together by `matching.match`.
    """
    first, second = View.of(image).within(max_side), View.of(other).within(max_side)
    width, height = first.input_size
    check_limit("max_answer_bytes", 9 * width * height, "the flow would take {} bytes")
    with progress.portion(0, 0.1):
        homography = _alignment(image, other) if align else None
    if homography is None:
        second = second.with_side(max(first.size))
    else:
        second = second.warped(homography @ first.to_input, first.size)
    with progress.portion(0.1, 1):
        flow, matched = _search(first, second, recipe, smoothness, fill)
    flow = _polished(flow, first.pixels, second.pixels)

    grid = views.pixel_grid(first.size)
    targets = views.project(second.to_input, grid + flow)
    occluded = ~(matched & views.inside(targets, second.input_size))
    flow = np.nan_to_num(targets - views.project(first.to_input, grid))
    return Flow(
        views.enlarged(flow, first.input_size),
        views.enlarged(occluded, first.input_size),
        homography is not None,
    )


def _alignment(image: Image, other: Image) -> Doubles | None:
    """The homography between the inputs, where it is worth taking out."""
    size, other_size = View.of(image).input_size, View.of(other).input_size
    found = matching.match(image, other, max_side=matching.SEARCH_SIDE, thorough=size != other_size)
    if found.homography is None:
        return None
    corners = np.array([(0, 0, 1), (size[0], 0, 1), (0, size[1], 1), (*size, 1)])
    if len(set(np.sign(corners @ found.homography[2]))) > 1:  # Its horizon crosses the image.
        return None
    local = views.jacobian(found.homography, found.points[found.inliers].mean(axis=0))
    slight = np.linalg.norm(local - np.eye(2), 2) < _SLIGHT_DISTORTION
    return None if slight and size == other_size else found.homography


def _search(
    first: View, second: View, recipe: Recipe, smoothness: float, fill: bool
) -> tuple[Floats, Bools]:
    """The flow between two views of the same longer side, and where the flow back agrees."""
    side = SEARCH_SIDE
    while side >= 2 * max(*first.size, sift_flow.TOP_SIDE):
        side //= 2
    small, other_small = first.with_side(side), second.with_side(side)
    with progress.portion(0, 0.4):
        features = costs.features(small, other_small, recipe, _STEP)
    energy = sift_flow.Energy().stiffened(smoothness)
    with progress.portion(0.4, 1):
        there, back = parallel.map(
            lambda pair: sift_flow.solve(*pair, energy),
            (features, features[::-1]),
            stage="matching",
        )
    ends: Any = views.pixel_grid(views.size_of(there)) + there
    miss = there + cv2.remap(back, ends, None, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)
    matched = (np.hypot(miss[..., 0], miss[..., 1]) <= _ROUND_TRIP) & views.inside(
        ends, views.size_of(back)
    )
    matched = cv2.medianBlur(matched.view(np.uint8), 5).view(bool)
    filled = there.copy()
    filling.from_alike(filled, matched, features[0].colours)
    leaving = ~views.inside(ends - there + filled, views.size_of(back))
    there = filled if fill else np.where(leaving[..., None], filled, there)

    # Node (i, j) lies at pixel (i, j) x _STEP of a small view.
    to_nodes = (np.diag([1 / _STEP, 1 / _STEP, 1]) @ small.from_input @ first.to_input)[:2]
    flow, matched_bytes = (
        cv2.warpAffine(
            nodes,
            to_nodes,
            first.size,
            flags=cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )
        for nodes in (there, matched.view(np.uint8))
    )
    return np.asarray(flow * (_STEP * max(first.size) / side), np.float32), matched_bytes.view(bool)


def _polished(flow: Floats, pixels: Bytes, other: Bytes) -> Floats:
    """Brox's variational refinement, which turns whole steps into fractions of a pixel."""
    height, width = np.maximum(pixels.shape[:2], other.shape[:2]).tolist()

    def padded(planes: Any) -> Any:
        below, right = height - planes.shape[0], width - planes.shape[1]
        return cv2.copyMakeBorder(planes, 0, below, 0, right, cv2.BORDER_REPLICATE)

    greys = [padded(cv2.cvtColor(each, cv2.COLOR_RGB2GRAY)) for each in (pixels, other)]
    refined = _refined(padded(flow), *greys)
    return np.asarray(refined[: len(flow), : flow.shape[1]], np.float32)


def _refined(flow: Any, grey: Any, other: Any, *, finest: bool = True) -> Any:
    """One pass moves the flow by about a pixel, so most of the work is done at the nodes' size."""
    size = views.size_of(grey)
    if min(size) < _LEAST_POLISHED:
        return flow
    if finest or max(size) > SEARCH_SIDE * 0.75:
        half = size[0] // 2, size[1] // 2
        greys = (cv2.resize(each, half, interpolation=cv2.INTER_AREA) for each in (grey, other))
        coarse = cv2.resize(flow, half, interpolation=cv2.INTER_NEAREST_EXACT) / 2
        flow = 2 * cv2.resize(_refined(coarse, *greys, finest=False), size)
    refiner = cv2.VariationalRefinement.create()
    refiner.setAlpha(10)  # Smoothness.
    refiner.setDelta(1)  # Constancy of brightness, which matters less than that of the gradient.
    refiner.setSorIterations(8)
    refiner.setFixedPointIterations(4 if finest else 8)
    for _ in range(1 if finest else 2):
        flow = refiner.calc(grey, other, flow)
    return flow
