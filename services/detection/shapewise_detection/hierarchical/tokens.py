"""The terminals of a parse: straight segments of a picture's edges and ridges."""

from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from shapewise_core.arrays import Bools, Bytes, Doubles, Floats, Longs
from shapewise_core.compute import parallel
from shapewise_core.vision import polylines, thinning
from shapewise_detection import sketches

KINDS = (*sketches.KINDS, "step")
"""A step is a plain change of brightness, which the networks overlook on small or dim objects."""

_EDGE, _RIDGE, STEP = range(len(KINDS))
_FAINTEST = (0.08, 0.15, 0.25)
_LONGEST = 16
_SHORTEST = 1.5
_STRAIGHTNESS = 0.8
_NOISE = 12.0  # Sobel's answer to a step of three grey levels.
_SURROUND = 21
_STEP_BLUR = 0.7
_HALF_STRENGTH = 1.5  # A step this many times the usual around it has a strength of one half.


class Tokens(NamedTuple):
    """N segments."""

    ends: Doubles
    """(N, 2, 2): the first and last (x, y), from the picture's corner, as boxes are measured."""
    kinds: Longs
    """Indices into `KINDS`."""
    strengths: Doubles
    """In 0..1."""

    def within(self, box: Doubles) -> Bools:
        """Whether both ends of each are in the box."""
        return np.asarray(((self.ends > box[:2]) & (self.ends < box[2:])).all(axis=(1, 2)))

    def chosen(self, wanted: Bools) -> "Tokens":
        return Tokens(self.ends[wanted], self.kinds[wanted], self.strengths[wanted])


def extract(pixels: Bytes, halvings: int = 0) -> list[Tokens]:
    """Those of the picture and of each of its `halvings`, all in the coordinates of `pixels`.

    The ridges are found once, since their network looks at many scales.
    """
    size = np.array(pixels.shape[1::-1])

    def find(job: tuple[int, int]) -> Tokens:
        octave, kind = job
        reduced = np.maximum(size >> octave, 1)
        seen = np.asarray(cv2.resize(pixels, reduced, interpolation=cv2.INTER_AREA), np.uint8)
        if kind == STEP:
            found = _steps(seen)
        else:
            network = sketches.edges if kind == _EDGE else sketches.ridges
            found = _segments(network(seen), kind)
        return found._replace(ends=found.ends * (size / reduced))

    jobs = [(0, _RIDGE), *product(range(halvings + 1), (_EDGE, STEP))]
    ridges, *others = parallel.map(find, jobs)
    return [joined(ridges, *pair) for pair in zip(others[::2], others[1::2], strict=True)]


def joined(*groups: Tokens) -> Tokens:
    """All of them, in order."""
    return Tokens(*(np.concatenate(each) for each in zip(*groups, strict=True)))


def _steps(pixels: Bytes) -> Tokens:
    """Crests of the gradient, against its local mean. Each runs with the light on its right."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY).astype(np.float32)
    grey = np.asarray(cv2.GaussianBlur(grey, (5, 5), _STEP_BLUR), np.float32)
    across, down = cv2.Sobel(grey, -1, 1, 0), cv2.Sobel(grey, -1, 0, 1)
    slope = np.sqrt(across**2 + down**2)
    usual = cv2.blur(slope, (_SURROUND, _SURROUND)) + _NOISE
    found = _segments(np.asarray(slope / (slope + _HALF_STRENGTH * usual), np.float32), STEP)
    x, y = np.minimum(found.ends.mean(axis=1), np.subtract(grey.shape[::-1], 1)).astype(int).T
    dx, dy = (found.ends[:, 1] - found.ends[:, 0]).T
    backwards = dx * down[y, x] < dy * across[y, x]
    found.ends[backwards] = found.ends[backwards, ::-1]
    return found


def _segments(strength: Floats, kind: int) -> Tokens:
    crests = thinning.suppress_non_maxima(strength, floor=_FAINTEST[kind])
    chains = polylines.trace(crests > 0, strength, spur=0)
    spans = polylines.straight_spans(chains, tolerance=_STRAIGHTNESS, longest=_LONGEST)
    ends = chains.points[spans] + 0.5
    kept = np.hypot(*(ends[:, 1] - ends[:, 0]).T) >= _SHORTEST
    means = polylines.span_means(strength.ravel()[chains.pixels], spans[kept])
    return Tokens(ends[kept], np.full(len(means), kind), means)
