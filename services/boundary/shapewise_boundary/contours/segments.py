"""From an edge map, ours or any other detector's, to straight line segments."""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from shapewise_boundary.detection import Detector, detect
from shapewise_core.arrays import Bools, Bytes, Doubles, Floats, Longs
from shapewise_core.errors import InvalidInputError
from shapewise_core.vision import polylines
from shapewise_core.vision.resizing import NEAREST, resized
from shapewise_core.vision.sampling import blurred

FLOOR = 0.05
"""Weaker pixels are no part of any segment."""

# In a web of texture, grouping takes far longer than the segments' number suggests.
_ALWAYS_KEPT, _PIXELS_PER_SEGMENT = 2500, 130
_ARCH_SIGMA = 2.0
_ARCH = 0.9  # On a line or a plateau a pixel is at least this share of the mean around it.
_SQUARE = np.ones((3, 3), np.uint8)


@dataclass(frozen=True)
class Segments:
    """N line segments in an edge map of this `shape`, in order along the curves they came from."""

    ends: Doubles
    """(N, 2, 2): each one's start and end, as (x, y)."""
    strengths: Doubles
    """The geometric mean of the map along each."""
    chains: Longs
    """The unbranched curve that each is part of. Within one, each starts where the last ended."""
    supports: Longs
    """How many pixels the whole connected web of curves has that each is part of."""
    shape: tuple[int, ...]

    @property
    def diagonal(self) -> float:
        return math.hypot(*self.shape)

    @cached_property
    def lengths(self) -> Doubles:
        return np.asarray(np.hypot(*(self.ends[:, 1] - self.ends[:, 0]).T))

    @cached_property
    def headings(self) -> Doubles:
        """(2N, 2) unit vectors that point out of each start and end."""
        outwards = (self.ends - self.ends[:, ::-1]) / self.lengths[:, None, None]
        return np.asarray(outwards.reshape(-1, 2))


def from_image(pixels: Bytes, detector: Detector) -> Segments:
    """The segments of the boundaries that a detector finds in (H, W, 3) RGB `pixels`."""
    found = detect(pixels, detector)
    return _fitted(found.strength > FLOOR, found.ridges, found.ridges)


def from_edges(edges: Floats, *, max_side: int | None = None) -> Segments:
    """The segments of an (H, W) map of lines: thin, thick or soft, light on dark or dark on light.

    The background counts as 0 and the strongest line as 1. A map larger than `max_side` is reduced
    so that its thinnest lines keep their strength.
    """
    if edges.ndim != 2 or not edges.size:
        raise InvalidInputError(f"an edge map must have shape (height, width), not {edges.shape}")
    strength = _contrast(np.nan_to_num(np.asarray(edges, np.float32), posinf=0, neginf=0), max_side)
    lines = (strength > FLOOR) & (strength >= _ARCH * blurred(strength, _ARCH_SIGMA))
    peaks = np.asarray(cv2.dilate(strength, _SQUARE), np.float32)
    return _fitted(lines, blurred(strength, 1.0), peaks)


def _contrast(edges: Floats, max_side: int | None) -> Floats:
    step = 1 + max(edges.shape) // 512
    paper, darkest, lightest = np.median(edges[::step, ::step]), edges.min(), edges.max()
    ink = lightest if lightest - paper >= paper - darkest else darkest
    if max_side is not None and (factor := max(edges.shape) / max_side) > 1:
        thicken = cv2.dilate if ink == lightest else cv2.erode
        thick = thicken(edges, np.ones((int(np.ceil(factor)) | 1,) * 2, np.uint8))
        size = tuple(max(1, round(side / factor)) for side in edges.shape[::-1])
        edges = resized(np.asarray(thick, np.float32), size, NEAREST)
    return np.asarray(np.maximum((edges - paper) / (ink - paper or 1), 0), np.float32)


def _fitted(lines: Bools, ridges: Floats, strength: Floats) -> Segments:
    chains = polylines.trace(lines, ridges)
    spans = polylines.straight_spans(chains)
    spans = spans[(chains.points[spans[:, 0]] != chains.points[spans[:, 1]]).any(axis=1)]
    strengths = np.exp(polylines.span_means(np.log(strength.flat[chains.pixels]), spans))
    owners = np.searchsorted(chains.starts, spans[:, 0], "right") - 1
    most = max(_ALWAYS_KEPT, lines.size // _PIXELS_PER_SEGMENT)
    kept = _most_evident(owners, strengths * (spans[:, 1] - spans[:, 0]), most)
    traced = np.zeros(lines.shape, np.uint8)
    traced.flat[chains.pixels] = 1
    webs = cv2.connectedComponents(traced)[1].ravel()[chains.pixels]
    return Segments(
        ends=chains.points[spans[kept]],
        strengths=strengths[kept],
        chains=owners[kept],
        supports=np.bincount(webs)[webs[spans[kept, 0]]],
        shape=lines.shape,
    )


def _most_evident(chains: Longs, evidence: Doubles, most: int) -> Bools:
    """Which segments to keep: whole chains, the longest and strongest first, until `most`."""
    order = np.argsort(-np.bincount(chains, evidence), kind="stable")
    sizes = np.bincount(chains)[order]
    return np.isin(chains, order[np.cumsum(sizes) - sizes < most])
