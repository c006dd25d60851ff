"""Undoing perspective: the facade's two vanishing points are sent to infinity along the axes.

They come from the photo's line segments, or from four corners. Work is done in coordinates whose
origin is the photo's centre and whose unit is its longer side.
"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from shapewise_core.arrays import Bytes, Doubles, Size
from shapewise_core.errors import InvalidInputError
from shapewise_facade_parser.views import View, project

_GLANCE_SIDE, _CLOSE_SIDE = 256, 900
"""Most photos need only a glance to tell that they are square on."""
_SHORTEST = 0.02
_MOST_SEGMENTS, _PROPOSING = 400, 18
_TOLERANCE = np.radians(1.5)
_SQUARE_ON = np.radians(1.2)
_LEAST_SUPPORT = 1.2
"""The total length of the segments that must meet in each vanishing point."""
_NEAREST_POINT = 0.55
_USUAL_FOCAL_LENGTH, _FOCAL_SPREAD = 0.85, 0.3
_DEPTH_RANGE = 2.0
"""What is this many times nearer or farther than the middle of the facade is left out."""
_UP, _ALONG = np.array([0.0, 1, 0]), np.array([1.0, 0, 0])


class _Bundle(NamedTuple):
    """Segments that meet in one point."""

    point: Doubles
    support: float
    slant: float
    """The root mean square of their angles from the axis."""
    centre: Doubles


def automatic(pixels: Bytes, size: Size) -> View:
    """The view of the dominant plane in `pixels`, which show a photo of `size`.

    A photo that is already square on, or has too few straight lines, is left as it is.
    """
    grey = np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), np.uint8)
    if not (bundles := _converging(grey, _GLANCE_SIDE) and _converging(grey, _CLOSE_SIDE)):
        return View.plain(size)
    up, along = bundles
    centre = (up.centre + along.centre) / 2
    homography = _homography(along.point, up.point, centre)
    half = np.array(size) / max(size) / 2
    grid = np.stack(np.meshgrid(*np.linspace(-half, half, 33).T), axis=-1).reshape(-1, 2)
    depths = grid @ homography[2, :2] + homography[2, 2]
    kept = grid[(depths > 1 / _DEPTH_RANGE) & (depths < _DEPTH_RANGE)]
    return (
        _framing(homography, project(homography, kept), size)
        if len(kept) > 99
        else View.plain(size)
    )


def from_corners(corners: Sequence[float], size: Size) -> View:
    """The view of the rectangle with these four (x, y) corners, in any order."""
    if len(corners) != 8:
        raise InvalidInputError(f"expected 8 numbers, x and y of four corners, not {len(corners)}")
    points = (np.reshape(corners, (4, 2)) - np.array(size) / 2) / max(size)
    if np.abs(points).max() > 2:
        raise InvalidInputError(f"they lie far outside the photo, which is {size[0]}x{size[1]}")
    around = points - points.mean(axis=0)
    points = points[np.argsort(np.arctan2(around[:, 1], around[:, 0]))]
    edges = np.roll(points, -1, axis=0) - points
    following = np.roll(edges, -1, axis=0)
    turns = edges[:, 0] * following[:, 1] - edges[:, 1] * following[:, 0]
    if turns.min() * max(size) ** 2 < 16 or turns.min() < 0.01 * turns.max():
        raise InvalidInputError("they do not enclose a convex area; give them in pixels")
    lines = np.cross(*(np.c_[ends, np.ones(4)] for ends in (points, points + edges)))
    lean = np.abs(edges[:, 0]) / np.linalg.norm(edges, axis=1)
    level = int(lean[1::2].sum() > lean[::2].sum())
    along, up = np.cross(*lines[level::2]), np.cross(*lines[1 - level :: 2])
    homography = _homography(along, up, points.mean(axis=0))
    return _framing(homography, project(homography, points), size)


def _converging(grey: Bytes, side: int) -> tuple[_Bundle, _Bundle] | None:
    """The upright and the level lines, seen at this longer `side`, unless they are square on."""
    segments = _segments(grey, side)
    up, along = _bundle(segments, _UP, 30), _bundle(segments, _ALONG, 45)
    if up is None or along is None or max(up.slant, along.slant) < _SQUARE_ON:
        return None
    return up, along


def _segments(grey: Bytes, side: int) -> Doubles:
    """The (N, 2, 2) ends of the longest line segments, longest first."""
    scale = min(1, side / max(grey.shape))
    size = round(grey.shape[1] * scale), round(grey.shape[0] * scale)
    if min(size) < 16:
        return np.empty((0, 2, 2))
    small = cv2.resize(grey, size, interpolation=cv2.INTER_AREA)
    found = cv2.createLineSegmentDetector(cv2.LSD_REFINE_NONE).detect(small)[0]
    ends = np.empty((0, 2, 2)) if found is None else np.reshape(found, (-1, 2, 2))
    ends = (ends + 0.5 - np.array(size) / 2) / max(size)
    lengths = np.linalg.norm(ends[:, 1] - ends[:, 0], axis=1)
    return np.asarray(
        ends[np.argsort(-lengths)[: min(_MOST_SEGMENTS, (lengths > _SHORTEST).sum())]]
    )


def _bundle(segments: Doubles, axis: Doubles, degrees: float) -> _Bundle | None:
    """The point in which most segments within `degrees` of an axis meet, if enough do."""
    steps = segments[:, 1] - segments[:, 0]
    lengths = np.linalg.norm(steps, axis=1)
    near = np.abs(steps @ axis[:2]) > np.cos(np.radians(degrees)) * lengths
    middles, lengths = segments[near].mean(axis=1), lengths[near]
    normals = steps[near, ::-1] * [1, -1] / lengths[:, np.newaxis]
    lines = np.c_[normals, -(normals * middles).sum(axis=1)]

    def towards(points: Doubles) -> tuple[Doubles, Doubles]:
        """How well each segment aims at each point, and how far off that lies."""
        x, y = (points[..., [k]] - points[..., [2]] * middles[:, k] for k in (0, 1))
        distances = np.sqrt(x * x + y * y) + 1e-12
        return 1 / (1 + (points @ lines.T / distances / _TOLERANCE) ** 2) ** 2, distances

    first, second = np.triu_indices(min(len(lines), _PROPOSING), 1)
    points = np.vstack([axis, np.cross(lines[first], lines[second])])
    reach = np.linalg.norm(points[:, :2], axis=1)
    plausible = np.abs(points[:, :2] @ axis[:2]) > np.cos(np.radians(degrees)) * reach
    points = points[plausible & (reach > _NEAREST_POINT * np.abs(points[:, 2]))]
    point = points[(towards(points)[0] @ lengths).argmax()]
    for _ in range(5):  # Reweighted least squares.
        aims, distances = towards(point)
        weighted = lines * (np.sqrt(aims) * lengths / distances)[:, np.newaxis]
        point = np.linalg.eigh(weighted.T @ weighted)[1][:, 0]
    aims, distances = towards(point)
    weights = aims * lengths
    if weights.sum() < _LEAST_SUPPORT or np.hypot(*point[:2]) < _NEAREST_POINT * abs(point[2]):
        return None
    sines = (point[:2] - point[2] * middles) @ axis[1::-1] / distances
    slant = np.sqrt(np.average(sines**2, weights=weights))
    return _Bundle(point, weights.sum(), slant, np.average(middles, axis=0, weights=weights))


def _homography(along: Doubles, up: Doubles, centre: Doubles) -> Doubles:
    """Maps the two vanishing points to the axes, and keeps areas and orientation near `centre`.

    The proportions follow from the focal length, at which the two directions are at right angles.
    Where that says little, as when a point is at infinity, the usual length of a phone's is taken.
    """
    deviations = np.linspace(-3, 3, 121)
    focal = _USUAL_FOCAL_LENGTH * np.exp(_FOCAL_SPREAD * deviations)
    points = np.stack([along, up])
    rays = points / np.c_[focal, focal, np.ones_like(focal)][:, np.newaxis]
    norms = np.linalg.norm(rays, axis=2)
    cosines = (rays[:, 0] * rays[:, 1]).sum(axis=1) / norms.prod(axis=1)
    likeliest = np.argmin((cosines / np.radians(0.5)) ** 2 + deviations**2)
    to_photo = np.column_stack([*(points / norms[likeliest, :, np.newaxis]), [*centre, 1]])
    jacobian = to_photo[:2, :2] - np.outer(centre, to_photo[2, :2])
    to_photo[:, :2] *= np.copysign(1, jacobian.diagonal()) / np.sqrt(abs(np.linalg.det(jacobian)))
    return np.linalg.inv(to_photo)


def _framing(homography: Doubles, points: Doubles, size: Size) -> View:
    """The view that holds the rectified `points`, at about the photo's resolution."""
    unit, low = max(size), points.min(axis=0)
    extent = points.max(axis=0) - low
    width, height = np.maximum(np.rint(extent * unit), 1).astype(int).tolist()
    centring = np.array([[1, 0, -size[0] / 2], [0, 1, -size[1] / 2], [0, 0, unit]]) / unit
    placing = np.diag([*([width, height] / extent), 1]) @ np.c_[np.eye(3, 2), [*-low, 1]]
    return View(placing @ homography @ centring, (width, height), size, True)
