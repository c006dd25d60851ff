"""Depth from two views with known cameras, however far apart they stand.

Sparse matches give a rough range of depths and the scene's dominant plane. Warping the second view
by that plane's homography undoes most of the foreshortening, and the rest is a `sweep` of planes.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from shapewise_core.arrays import Bools, Doubles, Floats, Size
from shapewise_core.compute import progress
from shapewise_core.errors import InvalidInputError, naming
from shapewise_descriptor import costs, filling, matching, views
from shapewise_descriptor.costs import Features
from shapewise_descriptor.description import Kind, Recipe
from shapewise_descriptor.stereo import cameras, sweep
from shapewise_descriptor.views import WORKING_SIDE, Image, View

RECIPES: dict[Kind, Recipe] = {
    "sid-rot": Recipe("sid-rot", radius=12, segmentation="softmask", sharpness=3),
    "sid": Recipe("sid", radius=24, segmentation="softmask", sharpness=3),
    "sift": Recipe("sift", radius=5, segmentation="softmask", sharpness=3),
}
"""What suits a wide baseline for each kind. The first serves it best."""
ENERGY = sweep.Energy(
    costs.DataTerm(cap=0.9, colour_weight=0.008, colour_cap=0.2, unseen=0.95),
    costs.Smoothness(slope=0.12, jump=1.4, at_contours=0.3),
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
    first.check_room("depth", channels=1)
    if (min_depth or 0) >= (max_depth or np.inf):
        raise InvalidInputError("max_depth: must be greater than min_depth")

    # From here on the first view's pixels are those of the working size.
    pair = cameras.Pair.of(first.from_input @ camera, other_camera)
    with progress.portion(0, 0.15):
        points, inverse, on_plane = _survey(first, second, pair)
    nearest, farthest = _inverse_range(inverse, min_depth, max_depth)
    planes = _Planes.fitted(
        pair, points[on_plane], inverse[on_plane], np.sqrt(nearest * farthest), first.size
    )
    describer = recipe if callable(recipe) else partial(costs.features, recipe=recipe)
    with progress.portion(0.15, 0.3):
        span, reach = _rehearse(first, second, planes, planes.span(farthest, nearest), describer)
    with progress.portion(0.3, 0.7):
        second, lines = planes.warp(second, reach)
        ours, theirs = describer(first, second)
    with progress.portion(0.7, 1):
        parallax, visible = sweep.solve(ours, theirs, lines, span, ENERGY, smoothness)
    filling.from_alike(parallax[..., None], visible, ours.colours)

    found = planes.inverse_depth(parallax)
    visible &= (found >= farthest) & (found <= nearest)
    full = views.enlarged(found.clip(farthest, nearest).astype(np.float32), first.input_size)
    return Depth(np.reciprocal(full, out=full), views.enlarged(~visible, first.input_size))


@dataclass(frozen=True)
class _Planes:
    """The planes that are swept: inverse depth = `base` . (x, y, 1) + parallax x `step`."""

    base: Doubles
    step: float
    homography: Doubles
    """Of the base plane, from the first view to the second input."""
    lines: sweep.Epipolar
    size: Size
    """Of the first view."""

    @classmethod
    def fitted(
        cls, pair: cameras.Pair, points: Doubles, inverse: Doubles, otherwise: float, size: Size
    ) -> Self:
        """Through coplanar points; with too few, facing the camera at inverse depth `otherwise`."""
        base = np.array([0, 0, otherwise])
        if len(points) >= _LEAST_MATCHES:
            base = np.linalg.lstsq(cameras.homogeneous(points), inverse)[0]
        homography = pair.at_infinity + np.outer(pair.epipole, base)
        epipole = np.linalg.solve(homography, pair.epipole)
        # One step moves a point by about a pixel.
        step = 1 / np.linalg.norm(epipole[:2] - views.corners(size) * epipole[2], axis=1).mean()
        return cls(base, step, homography, sweep.Epipolar(*(epipole * step).tolist()), size)

    def span(self, farthest: float, nearest: float) -> tuple[float, float]:
        """The parallax that covers two inverse depths at every pixel, as far as can be in view."""
        base = cameras.homogeneous(views.corners(self.size)) @ self.base
        ends = np.array([farthest - base.max(), nearest - base.min()]) / self.step
        low, high = ends.clip(-max(self.size), max(self.size)).tolist()
        return low, high

    def inverse_depth(self, parallax: Floats) -> Doubles:
        base = views.pixel_grid(self.size) @ self.base[:2] + self.base[2]
        return np.asarray(base + parallax * self.step, np.float64)

    def warp(self, second: View, reach: Doubles) -> tuple[View, sweep.Epipolar]:
        """The second view as the base plane maps it onto the first, around (N, 2) `reach`."""
        margin = _MOST_MARGIN * max(self.size)
        reach = reach.clip(-margin, np.add(self.size, margin))
        left, top = np.floor(reach.min(axis=0)).tolist()
        width, height = (4 * (np.ptp(reach, axis=0) // 4 + 1)).astype(int).tolist()
        view = second.warped(self.homography @ views.shifting(left, top), (width, height))
        return view, self.lines._replace(left=-left, top=-top)


def _survey(first: View, second: View, pair: cameras.Pair) -> tuple[Doubles, Doubles, Bools]:
    """The sparse matches that fit the cameras: places, inverse depths, and which are coplanar."""
    found = matching.match(first, second, max_side=matching.SEARCH_SIDE)
    points = views.project(first.from_input, found.points)
    inverse, misses = pair.triangulate(points, found.other_points)
    fitting = (misses <= _EPIPOLAR_TOLERANCE * max(second.input_size) + 1) & (inverse > 0)
    if len(points) >= matching.CONVINCING_INLIERS and fitting.mean() < 0.3:
        raise InvalidInputError(
            f"the cameras do not fit the images: only {fitting.sum()} of {len(points)} matches lie "
            "on their epipolar lines and in front. Check that they are in the images' order, "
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
    if min_depth:
        nearest = 1 / min_depth
    else:
        nearest = 2 * max(np.percentile(inverse, 99), 1 / (max_depth or np.inf))
    return nearest, 1 / max_depth if max_depth else nearest * _FARTHEST


def _rehearse(
    first: View, second: View, planes: _Planes, span: tuple[float, float], describer: Describer
) -> tuple[tuple[float, float], Doubles]:
    """Sweep at a quarter of the size, to narrow the `span` and the part of the second view needed.

    Sparse matches miss whole objects, so they cannot be trusted to do that.
    """
    (low, high), corners = span, views.corners(first.size)
    reach = planes.lines.partners(np.tile(corners, (3, 1)), np.repeat([low, 0, high], len(corners)))
    second, lines = planes.warp(second, reach)
    ours, theirs = describer(first.scaled(1 / 4), second.scaled(1 / 4))
    quarter = lines.halved().halved(), (low / 4, high / 4)
    parallax, visible = sweep.solve(ours, theirs, *quarter, ENERGY, smoothness=1)
    if not visible.any():
        return span, reach
    found, slack = 4 * parallax[visible].astype(np.float64), _SLACK * max(first.size)
    reach = planes.lines.partners(4 * np.argwhere(visible)[:, ::-1] + 1.5, found)
    narrowed = max(low, found.min() - slack), min(high, found.max() + slack)
    return narrowed, np.array([reach.min(axis=0) - slack, reach.max(axis=0) + slack])
