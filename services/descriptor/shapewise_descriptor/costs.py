"""What it costs to match one pixel with another, and to let two neighbours differ."""

from typing import NamedTuple, Self

import cv2
import numpy as np

from shapewise_core.arrays import Bytes, Floats
from shapewise_core.compute import parallel, simd_bytes
from shapewise_core.compute.jit import kernel
from shapewise_descriptor.dense.lanes import BYTE_SCALE, DIMENSIONS
from shapewise_descriptor.description import Recipe, describe_densely
from shapewise_descriptor.views import View

COLOUR_BYTES = 4
"""Lab, and a byte that is 0 where a warped image shows nothing."""


_CONTOUR = 28.0  # The change of colour, in levels of Lab, over which smoothness fades.
_PAIRS_FOR_SCALE = 1000


class Features(NamedTuple):
    """An image as it is compared."""

    descriptors: Bytes
    """(h, w, 128)."""
    colours: Bytes
    """(h, w, 4)."""

    @property
    def shape(self) -> tuple[int, int]:
        return self.colours.shape[0], self.colours.shape[1]

    def halved(self) -> Self:
        """The next level of a pyramid. As in SIFT flow, the descriptors are what is smoothed."""
        return type(self)(*(np.asarray(cv2.pyrDown(planes), np.uint8) for planes in self))


class DataTerm(NamedTuple):
    """A match costs the L1 distance of the descriptors plus that of the colours, each truncated.

    The unit is the typical distance between the descriptors of unrelated pixels.
    """

    cap: float
    colour_weight: float
    """Per level of 8-bit Lab."""
    colour_cap: float
    unseen: float
    """The cost of a match that lies outside the other image."""
    weight: float = 0.0
    """Per level of a descriptor's bytes. See `scaled_for`."""

    def scaled_for(self, first: Features, second: Features) -> Self:
        """The term in units that suit these images, whatever their descriptor and smoothing."""
        random = np.random.default_rng(0)
        ours, theirs = (
            random.choice(each.descriptors.reshape(-1, DIMENSIONS), _PAIRS_FOR_SCALE)
            for each in (first, second)
        )
        typical = np.median(cv2.absdiff(ours, theirs).sum(axis=1))
        return self._replace(weight=1 / max(float(typical), BYTE_SCALE))


class Smoothness(NamedTuple):
    """Neighbours cost min(`slope` x their difference, `jump`), and less if their colours differ."""

    slope: float
    jump: float
    at_contours: float
    """The share of that cost which is left across the strongest contour."""

    def on_edges(self, lab: Bytes, factor: float) -> Floats:
        """(2, E): the slope and the jump, times `factor`, for each of `grid_edges`."""
        wide = lab.astype(np.int16)
        steps = np.abs(
            np.concatenate([np.diff(wide, axis=axis).reshape(-1, COLOUR_BYTES) for axis in (1, 0)])
        )
        share = self.at_contours + (1 - self.at_contours) * np.exp(-np.arange(3 * 256) / _CONTOUR)
        table = np.outer((self.slope, self.jump), factor * share).astype(np.float32)
        return np.asarray(np.take(table, steps[:, 0] + steps[:, 1] + steps[:, 2], axis=1))


def features(first: View, second: View, recipe: Recipe, step: int = 1) -> list[Features]:
    """Of both views, at every pixel or every second one."""

    def of_one(view_and_lab: tuple[View, Bytes]) -> Features:
        view, lab = view_and_lab
        lab = lab if step == 1 else np.asarray(cv2.pyrDown(lab), np.uint8)
        return Features(describe_densely(view.pixels, recipe, step=step, mask=view.mask), lab)

    return parallel.map(of_one, zip((first, second), colours(first, second), strict=True))


def colours(first: View, second: View) -> list[Bytes]:
    """The Lab colours of two views, the second brought to the first's exposure and cast."""
    labs = [cv2.cvtColor(view.pixels, cv2.COLOR_RGB2Lab) for view in (first, second)]
    seen = [view.seen().view(np.uint8) * np.uint8(255) for view in (first, second)]
    (mean, spread), (other_mean, other_spread) = (
        cv2.meanStdDev(lab, mask=mask) for lab, mask in zip(labs, seen, strict=True)
    )
    gain = np.array([(spread[0, 0] + 1) / (other_spread[0, 0] + 1), 1, 1])
    offset = mean.ravel() - gain * other_mean.ravel()
    labs[1] = cv2.transform(labs[1], np.column_stack([np.diag(gain), offset]))
    return [np.asarray(cv2.merge(parts), np.uint8) for parts in zip(labs, seen, strict=True)]


@kernel(inline=True)
def cost(
    first: Features, pixel: int, second: Features, x: int, y: int, term: DataTerm
) -> np.float32:
    """The data term between a pixel, given as a flat index, and (x, y) in the second image."""
    height, width, _ = second.colours.shape
    inside = (x >= 0) & (x < width) & (y >= 0) & (y < height)
    match = (y * width + x) * inside  # Without branches, numba need not count references here.
    shape = simd_bytes.distance(
        first.descriptors, pixel * DIMENSIONS, second.descriptors, match * DIMENSIONS, DIMENSIONS
    )
    colour = simd_bytes.distance(
        first.colours, pixel * COLOUR_BYTES, second.colours, match * COLOUR_BYTES, COLOUR_BYTES
    )
    alpha = second.colours[np.uint64(y * inside), np.uint64(x * inside), 3]
    seen = min(shape * term.weight, term.cap) + min(colour * term.colour_weight, term.colour_cap)
    return np.float32(seen if inside & (alpha > 0) else term.unseen)
