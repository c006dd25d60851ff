"""Axes as polylines, with the radius of their ribbon measured at each point."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from shapewise_core.arrays import Bytes, Doubles, Floats, Longs
from shapewise_core.vision import polylines
from shapewise_core.vision.curve_maps import crests
from shapewise_core.vision.polylines import Chains
from shapewise_core.vision.sampling import blurred

THRESHOLD = 0.5

_FADING = 0.7  # An axis is followed until it falls to this share of the threshold.
_SMOOTHING = 1.5  # Pixels.
_SHORTEST, _SHORTEST_PIXELS = 0.02, (4, 12)  # Of the diagonal, within these bounds.
_LONGEST_SEGMENT = 8  # Steps between points, so that the radii follow a taper.
_NEIGHBOURS = np.arange(-3, 4)  # Along the axis: the points that share a direction and a radius.
_TRIED = np.geomspace(0.45, 2.0, 40)  # Multiples of the detector's radius at which to look.
_DOUBT = 0.3  # The spread of the log of the true radius about the detector's.
_FAINT = 2.0  # Grey levels per pixel. A fainter side leaves the radius to the detector.
_SHARPNESS = 6  # The power that lets the likeliest side outvote the rest.


@dataclass(frozen=True)
class Axis:
    """The middle line of a ribbon, from an end or a junction to the next."""

    points: Doubles
    """(N, 2) as (x, y). A ring ends with its first point again."""
    radii: Doubles
    """Half the ribbon's width at each point."""
    score: float
    """The mean strength along it."""

    def outline(self) -> Doubles:
        """The ribbon as a polygon: out along one side, and back along the other."""
        headings = np.angle(np.gradient(self.points, axis=0) @ np.array([1, 1j]))
        offsets = self.radii[:, None] * np.column_stack([-np.sin(headings), np.cos(headings)])
        return np.concatenate([self.points + offsets, (self.points - offsets)[::-1]])


def trace_axes(
    pixels: Bytes, ridges: Floats, radii: Floats, size: tuple[int, int], threshold: float
) -> list[Axis]:
    """The axes in a detector's maps of `pixels`, for a picture of this (width, height)."""
    # Thinning leaves cracks and doubled crests. Thickened, they thin again to one whole line.
    smooth = blurred(ridges, _SMOOTHING)
    lines = (crests(smooth) > 0) & (ridges > _FADING * threshold)
    thick = cv2.dilate(lines.view(np.uint8), np.ones((3, 3), np.uint8)) > 0
    shortest = int(np.clip(_SHORTEST * np.hypot(*ridges.shape), *_SHORTEST_PIXELS))
    chains = polylines.trace(thick, smooth, spur=shortest)
    if not len(chains.pixels):
        return []
    strengths = ridges.flat[chains.pixels]
    scores = polylines.span_means(strengths, chains.spans)
    peaks = np.maximum.reduceat(strengths, chains.starts[:-1])
    kept = np.flatnonzero((peaks >= threshold) & (np.diff(chains.starts) >= shortest // 2))

    points = polylines.rescaled(chains.points, ridges.shape, size)
    widths = _measured(pixels, chains, radii.flat[chains.pixels]) * max(size) / max(ridges.shape)
    corners = np.unique(polylines.straight_spans(chains, longest=_LONGEST_SEGMENT))
    by_chain = np.split(corners, np.searchsorted(corners, chains.starts[1:-1]))
    return [
        Axis(points[by_chain[chain]], widths[by_chain[chain]], float(scores[chain]))
        for chain in kept[np.argsort(-scores[kept], kind="stable")]
    ]


def _measured(pixels: Bytes, chains: Chains, guesses: Floats) -> Doubles:
    """Move each guessed radius to the strongest change of colour on either side of the axis."""
    around = _neighbours(chains)
    places = chains.points @ np.array([1, 1j])
    normals = 1j * np.exp(1j * np.angle(places[around[:, -1]] - places[around[:, 0]]))
    guesses = np.maximum(guesses[around].mean(axis=1), 1)
    tried = guesses[:, None] * _TRIED
    between = np.sqrt(_TRIED[1:] * _TRIED[:-1])
    belief = np.exp(-0.5 * (np.log(between) / _DOUBT) ** 2)

    smooth = cv2.GaussianBlur(pixels.astype(np.float32), (3, 3), 0.6)
    sides = []
    for side in (-1, 1):
        colours = _sampled(smooth, places[:, None] + side * normals[:, None] * tried)
        slopes = np.linalg.norm(np.diff(colours, axis=1), axis=2) / np.diff(tried, axis=1)
        votes = ((slopes + _FAINT) * belief) ** _SHARPNESS
        sides.append(guesses * np.exp(votes @ np.log(between) / votes.sum(axis=1)))
    return np.asarray(np.median(np.mean(sides, axis=0)[around], axis=1))


def _neighbours(chains: Chains) -> Longs:
    """(M, 7): the indices of the points before and after each, within its chain."""
    first, last = np.repeat(chains.spans, np.diff(chains.starts), axis=0).T
    around = np.arange(len(first))[:, None] + _NEIGHBOURS
    return np.asarray(np.clip(around, first[:, None], last[:, None]))


def _sampled(image: cv2.typing.MatLike, places: NDArray[np.complex128]) -> Floats:
    """The colours at (M, K) places x + iy. OpenCV takes fewer than 32,768 rows at a time."""
    maps = places.astype(np.complex64)[..., None].view(np.float32)
    parts = [
        cv2.remap(image, part, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        for part in np.array_split(maps, len(maps) // 32_000 + 1)
    ]
    return np.concatenate(parts, dtype=np.float32)
