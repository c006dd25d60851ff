"""Depth from two views with known cameras, however far apart they stand.

Sparse matches give the range of depths and the scene's dominant plane. Warping the second view by
that plane's homography undoes most of the foreshortening, and the rest is a sweep of parallel
planes (`sweep`).
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from shapewise_core.arrays import Bools, Doubles, Floats
from shapewise_core.compute import progress
from shapewise_core.errors import InvalidInputError, naming
from shapewise_core.settings import check_limit
from shapewise_descriptor import cameras, costs, filling, matching, sweep, views
from shapewise_descriptor.costs import Features
from shapewise_descriptor.description import Kind, Recipe
from shapewise_descriptor.rectified import WORKING_SIDE
from shapewise_descriptor.views import Image, Size, View

RECIPES: dict[Kind, Recipe] = {
    "sid-rot": Recipe("sid-rot", radius=12, segmentation="softmask", sharpness=3),
    "sid": Recipe("sid", radius=24, segmentation="softmask", sharpness=3),
    "sift": Recipe("sift", radius=5, segmentation="softmask", sharpness=3),
}
"""What suits a wide baseline for each kind. The first serves it best."""
ENERGY = sweep.Energy(
    costs.DataTerm(cap=0.9, colour_weight=0.008, colour_cap=0.2, unseen=0.95),
    slope=0.12,
    jump=1.4,
    least=0.3,
    doubt=0.75,
    speck=2e-3,
)

Describer = Callable[[View, View], list[Features]]

_EPIPOLAR_TOLERANCE = 0.005  # Of the longer side.
_LEAST_MATCHES = 8
_MOST_MARGIN = 0.4  # Of the longer side: how far the warped view may reach past the first.
_SLACK = 0.04  # Of the longer side: added around what the rehearsal found.
_FARTHEST = 1e-3  # The least inverse depth, as a share of the greatest.


@dataclass(frozen=True)
class Depth:
    """How far each pixel of the first input lies along its camera's axis, in the cameras' unit."""

    depth: Floats
    """(H, W), positive."""
    occluded: Bools
    """(H, W): not seen in the other image. There the depth is a guess from the neighbours."""


def depth(
    image: Image,
    other: Image,
    camera: ArrayLike,
    other_camera: ArrayLike,
    recipe: Recipe | Describer = RECIPES["sid-rot"],
    *,
    min_depth: float | None = None,
    max_depth: float | None = None,
    max_side: int = WORKING_SIDE,
    smoothness: float = 1.0,
) -> Depth:
    """The depth of `image`. The cameras are 3 x 4 matrices onto the pixels of the full-size inputs.

    A function in place of the `recipe` brings descriptors of the caller's own.
    """
    with naming("camera"):
        camera = cameras.normalised(camera)
    with naming("other_camera"):
        other_camera = cameras.normalised(other_camera)
    first, second = View.of(image).within(max_side), View.of(other)
    width, height = first.input_size
    check_limit("max_answer_bytes", 5 * width * height, "the depth would take {} bytes")
    if (min_depth or 0) >= (max_depth or np.inf):
        raise InvalidInputError("max_depth: must be greater than min_depth")

    # From here on the first view's pixels are those of the working size.
    pair = cameras.Pair.of(first.from_input @ camera, other_camera)
    with progress.portion(0, 0.15):
        points, inverse, on_plane = _survey(image, other, first, pair)
    nearest, farthest = _inverse_range(inverse, min_depth, max_depth)
    plane = _plane(points[on_plane], inverse[on_plane], (nearest + farthest) / 2)
    homography = pair.at_infinity + np.outer(pair.epipole, plane)

    # A step of parallax moves the middle of the image by about a pixel.
    epipole = np.linalg.solve(homography, pair.epipole)
    outline = _outline(first.size)
    step = 1 / np.linalg.norm(epipole[:2] - outline * epipole[2], axis=1).mean()
    on_outline = cameras.homogeneous(outline) @ plane
    ends = np.array([farthest - on_outline.max(), nearest - on_outline.min()]) / step
    low, high = ends.clip(-max(first.size), max(first.size)).tolist()

    describer = recipe if callable(recipe) else partial(costs.features, recipe=recipe)
    lines, energy = sweep.Epipolar(*(epipole * step).tolist()), ENERGY.stiffened(smoothness)
    reach = lines.partners(np.tile(outline, (3, 1)), np.repeat([low, 0, high], len(outline)))
    with progress.portion(0.15, 0.3):
        warped, placed = _warped(second, homography, lines, reach, first.size)
        points, rough = _rehearse(first, warped, placed, (low, high), describer, energy)
    if len(rough):
        slack = _SLACK * max(first.size)
        low, high = max(low, rough.min() - slack), min(high, rough.max() + slack)
        reach = np.vstack([lines.partners(points, rough) + side for side in (-slack, slack)])
        warped, placed = _warped(second, homography, lines, reach, first.size)
    with progress.portion(0.3, 0.7):
        ours, theirs = describer(first, warped)
    with progress.portion(0.7, 1):
        parallax, visible = sweep.solve(ours, theirs, placed, (low, high), energy)
    filling.from_alike(parallax[..., None], visible, ours.colours)
    found = parallax * step + views.pixel_grid(first.size) @ plane[:2] + plane[2]
    visible &= (found >= farthest) & (found <= nearest)
    full = views.enlarged(found.clip(farthest, nearest).astype(np.float32), first.input_size)
    return Depth(np.reciprocal(full, out=full), views.enlarged(~visible, first.input_size))


def _survey(
    image: Image, other: Image, first: View, pair: cameras.Pair
) -> tuple[Doubles, Doubles, Bools]:
    """The sparse matches that fit the cameras: places, inverse depths, and which are coplanar."""
    found = matching.match(image, other, max_side=matching.SEARCH_SIDE)
    points = views.project(first.from_input, found.points)
    inverse, misses = pair.triangulate(points, found.other_points)
    fitting = (misses <= _EPIPOLAR_TOLERANCE * max(View.of(other).input_size) + 1) & (inverse > 0)
    if len(points) >= matching.CONVINCING_INLIERS and fitting.mean() < 0.3:
        raise InvalidInputError(
            f"the cameras do not fit the images: only {fitting.sum()} of {len(points)} matches lie "
            "on their epipolar lines and in front. Check that the cameras are in the images' order, "
            "and for images of this size"
        )
    fitting &= fitting.sum() >= _LEAST_MATCHES
    return points[fitting], inverse[fitting], found.inliers[fitting]


def _inverse_range(
    inverse: Doubles, min_depth: float | None, max_depth: float | None
) -> tuple[float, float]:
    """The greatest and the least inverse depth."""
    if not min_depth and not len(inverse):
        raise InvalidInputError(
            "the images share too little to tell how far the scene is; give min_depth and max_depth"
        )
    nearest = (
        1 / min_depth
        if min_depth
        else 2 * max(np.percentile(inverse, 99), 1 / (max_depth or np.inf))
    )
    return nearest, 1 / max_depth if max_depth else nearest * _FARTHEST


def _plane(points: Doubles, inverse: Doubles, middle: float) -> Doubles:
    """Inverse depth is linear in (x, y, 1) on a plane. Without enough points it faces the camera."""
    if len(points) < _LEAST_MATCHES:
        return np.array([0, 0, middle])
    return np.asarray(np.linalg.lstsq(cameras.homogeneous(points), inverse)[0], np.float64)


def _outline(size: Size) -> Doubles:
    return np.array([(0, 0), (1, 0), (0, 1), (1, 1)], np.float64) * size


def _warped(
    second: View, homography: Doubles, lines: sweep.Epipolar, reach: Doubles, size: Size
) -> tuple[View, sweep.Epipolar]:
    """The second view as the plane maps it onto the first, around the (N, 2) points of `reach`."""
    margin = _MOST_MARGIN * max(size)
    reach = reach.clip(-margin, np.add(size, margin))
    left, top = np.floor(reach.min(axis=0)).tolist()
    width, height = (4 * (np.ptp(reach, axis=0) // 4 + 1)).astype(int).tolist()
    view = second.warped(homography @ views.shifting(left, top), (width, height))
    return view, lines._replace(left=-left, top=-top)


def _rehearse(
    first: View,
    second: View,
    lines: sweep.Epipolar,
    span: tuple[float, float],
    describer: Describer,
    energy: sweep.Energy,
) -> tuple[Doubles, Floats]:
    """The pixels that match at a quarter of the size, and their parallax.

    Sparse matches miss whole objects, so they cannot be trusted to narrow the search. This can.
    """
    ours, theirs = describer(first.scaled(1 / 4), second.scaled(1 / 4))
    parallax, visible = sweep.solve(
        ours, theirs, lines.halved().halved(), (span[0] / 4, span[1] / 4), energy
    )
    return np.argwhere(visible)[:, ::-1] * 4 + 1.5, 4 * parallax[visible]
