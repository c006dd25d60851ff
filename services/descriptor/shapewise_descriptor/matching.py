"""Correspondences between two images, and the homography that most of them agree on.

Corners of the first image are looked up among the dense descriptors of the second, which therefore
needs no keypoints. A robust fit to those rough matches lets each be sharpened and checked on the
pixels themselves. That check matters: neighbouring SIDs overlap so much that wrong matches, too,
come in groups that agree.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import cv2
import numpy as np

from shapewise_core.arrays import Bools, Doubles, Floats
from shapewise_core.compute import parallel, progress
from shapewise_descriptor import tracking, views
from shapewise_descriptor.description import Description, Kind, Recipe, describe
from shapewise_descriptor.views import WORKING_SIDE, Image, View

RECIPES: dict[Kind, Recipe] = {
    "sid": Recipe("sid", radius=128),
    "sid-rot": Recipe("sid-rot", radius=96),
    "sift": Recipe("sift", radius=20),
}
"""What suits matching for each kind. The first serves it best."""
SEARCH_SIDE = 448
"""The longer side at which descriptors are compared."""
LEAST_SCORE = 0.75
"""The correlation of two patches below which a match is dropped."""
LEAST_INLIERS = 12

_CORNERS, _STEP, _NEIGHBOURS = 1000, 4, 10
_ROUGH_TOLERANCE, _TOLERANCE = 6 / SEARCH_SIDE, 2 / WORKING_SIDE  # Of the longer side.
CONVINCING_INLIERS = 60
_SHRINKAGE, _TILT = 0.4, 0.5
_MOST_STRETCH = 8.0
_QUERIES_AT_ONCE = 256


@dataclass(frozen=True)
class Matches:
    """N pairs of points, the best first, in the coordinates of the two inputs."""

    points: Doubles
    other_points: Doubles
    scores: Floats
    """The correlation of the two patches, at most 1."""
    inliers: Bools
    """Which pairs agree with the homography. The rest lie off its plane, or moved by themselves."""
    homography: Doubles | None
    """(3, 3), from the first image to the other. None, with no pairs, if they share nothing."""


_NOTHING = Matches(
    np.zeros((0, 2)), np.zeros((0, 2)), np.zeros(0, np.float32), np.zeros(0, bool), None
)


def match(
    image: Image,
    other: Image,
    recipe: Recipe = RECIPES["sid"],
    *,
    max_side: int = WORKING_SIDE,
    thorough: bool = True,
) -> Matches:
    """Match two images of any sizes.

    If that goes poorly and `thorough` is set, shrunken and tilted copies are tried as well.
    """
    first, second = (_Side(View.of(each), recipe, max_side) for each in (image, other))
    best = _NOTHING
    for asking, change in _attempts(first, second):
        progress.check()
        answering = second if asking is first else first
        if len(asking.corners) >= LEAST_INLIERS:
            rough = _nearest(asking, _distorted(asking.small, change), answering)
            found = _verified(asking.view, answering.view, *rough)
            if found.inliers.sum() > best.inliers.sum():
                best = found if asking is first else _reversed(found)
        if not thorough or best.inliers.sum() >= CONVINCING_INLIERS:
            break
    return best


class _Side:
    """One of the two images, with what the attempts share."""

    def __init__(self, view: View, recipe: Recipe, max_side: int) -> None:
        self.view = view.with_side(min(max(SEARCH_SIDE, *view.size), max_side))
        self.small = self.view.within(SEARCH_SIDE)
        self.recipe = recipe

    @cached_property
    def corners(self) -> Doubles:
        """Points, spread over the input, that a patch can locate in both directions."""
        grey = cv2.cvtColor(self.small.pixels, cv2.COLOR_RGB2GRAY)
        spacing = 0.7 * np.sqrt(grey.size / _CORNERS)
        found: Any = cv2.goodFeaturesToTrack(grey, _CORNERS, 0.001, spacing, blockSize=5)
        corners = np.zeros((0, 2)) if found is None else found.reshape(-1, 2).astype(np.float64)
        return np.asarray(views.project(self.small.to_input, corners))

    @cached_property
    def grid(self) -> Description:
        return describe(self.small.pixels, self.recipe, step=_STEP, mask=self.small.mask)


def _attempts(first: _Side, second: _Side) -> Iterator[tuple[_Side, Doubles]]:
    """Whose corners to look up, and how to distort that image first.

    SID bears a zoom of about two and a tilt of some 40 degrees. The rest covers what lies beyond.
    """
    yield first, np.eye(2)
    tilts = [
        np.eye(2) - (1 - _TILT) * np.outer(across, across) / np.dot(across, across)
        for across in ((1, 0), (0, 1), (1, 1), (1, -1))
    ]
    for change in (np.eye(2) * _SHRINKAGE, *tilts, np.eye(2) * _SHRINKAGE**2):
        yield first, change
        yield second, change


def _distorted(view: View, change: Doubles) -> View:
    if change[0, 0] == change[1, 1] and not change[0, 1]:
        return view.scaled(change[0, 0])
    width, height = np.ceil(np.abs(change) @ view.size).astype(int).tolist()
    back = np.eye(3)
    back[:2, :2] = np.linalg.inv(change)
    back[:2, 2] = (view.size - back[:2, :2] @ (width, height)) / 2
    return view.warped(view.to_input @ back, (width, height))


def _nearest(asking: _Side, view: View, answering: _Side) -> tuple[Doubles, Doubles]:
    """Corners as `view` shows them, best matched first, each with the grid point most like it."""
    places = views.project(view.from_input, asking.corners).clip(0, view.size)
    queries = describe(view.pixels, asking.recipe, points=places, mask=view.mask).descriptors
    grid, candidates = answering.grid

    def look_up(start: int) -> tuple[Any, Any]:
        likeness = queries[start : start + _QUERIES_AT_ONCE] @ candidates.T
        nearest = likeness.argmax(axis=1)
        return nearest, likeness[np.arange(len(nearest)), nearest]

    parts = parallel.map(look_up, range(0, len(queries), _QUERIES_AT_ONCE))
    nearest, likeness = (np.concatenate(column) for column in zip(*parts, strict=True))
    order = np.argsort(-likeness, kind="stable")
    order = order[np.sort(np.unique(nearest[order], return_index=True)[1])]  # One claim on each.
    guesses = grid[nearest[order]].astype(np.float64)
    return asking.corners[order], views.project(answering.small.to_input, guesses)


def _reversed(matches: Matches) -> Matches:
    assert matches.homography is not None
    inverse = np.linalg.inv(matches.homography)
    return replace(
        matches,
        points=matches.other_points,
        other_points=matches.points,
        homography=inverse / inverse[2, 2],
    )


def _verified(first: View, second: View, points: Doubles, guesses: Doubles) -> Matches:
    """Track from the descriptors' guesses; then, with a better fit, from its guesses too."""
    side = max(second.input_size)
    rough, _ = _fit(points, guesses, _ROUGH_TOLERANCE * side, cv2.USAC_PROSAC)
    if rough is None:
        return _NOTHING
    targets, scores = tracking.track(first, second, rough, points, guesses)
    good = scores >= LEAST_SCORE
    tolerance = max(1.5, _TOLERANCE * side)
    better, _ = _fit(points[good], targets[good], 2 * tolerance, cv2.USAC_DEFAULT)
    if better is None:
        return _NOTHING
    guesses = np.where(good[:, None], targets, views.project(better, points))
    targets, scores = tracking.track(first, second, better, points, guesses)
    order = np.argsort(-scores, kind="stable")[: np.count_nonzero(scores >= LEAST_SCORE)]
    homography, inliers = _fit(points[order], targets[order], tolerance, cv2.USAC_MAGSAC)
    if homography is None:
        return _NOTHING
    off_plane = targets[order] - views.project(homography, points[order])
    kept = inliers | _in_company(points[order], off_plane, _ROUGH_TOLERANCE * side)
    order = order[kept]
    return Matches(points[order], targets[order], scores[order], inliers[kept], homography)


def _in_company(points: Doubles, motions: Doubles, tolerance: float) -> Bools:
    """Which points move as two of their neighbours do. A lone one is a look-alike, as a rule."""
    places, moves = points @ (1, 1j), motions @ (1, 1j)
    nearest = np.argpartition(np.abs(places[:, None] - places), _NEIGHBOURS)[:, : _NEIGHBOURS + 1]
    alike = np.abs(moves[nearest] - moves[:, None]) <= tolerance
    return np.asarray(alike.sum(axis=1) > 2)  # Each is its own nearest.


def _fit(
    points: Doubles, targets: Doubles, tolerance: float, method: int
) -> tuple[Doubles | None, Bools]:
    """A homography with enough support that a camera could have made, and its inliers."""
    homography: Any = None
    if len(points) >= LEAST_INLIERS:
        homography, _ = cv2.findHomography(points, targets, method, tolerance, maxIters=5000)
    if homography is None:
        return None, np.zeros(len(points), bool)
    inliers = np.linalg.norm(views.project(homography, points) - targets, axis=1) <= tolerance
    if inliers.sum() < LEAST_INLIERS:
        return None, inliers
    local = views.jacobian(homography, points[inliers].mean(axis=0))
    plausible = np.linalg.det(local) > 0 and np.linalg.cond(local) < _MOST_STRETCH
    return homography if plausible else None, inliers
