"""Disparity from a rectified pair."""

from dataclasses import dataclass

import numpy as np

from shapewise_core.arrays import Bools, Doubles, Floats
from shapewise_core.compute import progress
from shapewise_core.errors import InvalidInputError
from shapewise_descriptor import costs, filling, matching, views
from shapewise_descriptor.description import Kind, Recipe
from shapewise_descriptor.stereo import sweep
from shapewise_descriptor.views import WORKING_SIDE, Image, View

RECIPES: dict[Kind, Recipe] = {
    "sift": Recipe("sift", radius=2, segmentation="softmask", sharpness=15),
    "sid-rot": Recipe("sid-rot", radius=4, segmentation="softmask", sharpness=10),
    "sid": Recipe("sid", radius=8, segmentation="softmask", sharpness=10),
}
"""What suits a rectified pair for each kind. The first serves it best."""
ENERGY = sweep.Energy(
    costs.DataTerm(cap=0.8, colour_weight=0.025, colour_cap=0.5, unseen=0.8),
    costs.Smoothness(slope=0.4, jump=1.5, at_contours=0.1),
    doubt=np.inf,
    speck=2e-4,
)
_LEAST_DISPARITY = 0.5  # Pixels. A smaller one gives no depth.
_SPAN_MARGIN, _WIDTH_MARGIN = 0.4, 0.03  # Around the sparse matches: of their span and the width.
_ROW_TOLERANCE = 0.003  # Of the longer side: how far apart the rows of a rectified pair may be.


@dataclass(frozen=True)
class Disparity:
    """Pixel (x, y) of the first input is at (x - ``disparity[y, x]``, y) in the other."""

    disparity: Floats
    """(H, W), in pixels of the first input."""
    occluded: Bools
    """(H, W): not seen in the other image. There the disparity is that of the background."""

    def as_depth(
        self, focal_length: float | None = None, baseline: float = 1.0
    ) -> tuple[Doubles, Floats]:
        """A camera at the origin, and its depth map: infinite where the disparity is too small.

        Without the true focal length, in pixels, the scene is stretched in depth.
        """
        height, width = self.disparity.shape
        focal = focal_length or max(width, height)
        camera = np.array(
            [[focal, 0, (width - 1) / 2, 0], [0, focal, (height - 1) / 2, 0], [0, 0, 1, 0]]
        )
        depth = np.full_like(self.disparity, np.inf)
        return camera, np.divide(
            focal * baseline, self.disparity, depth, where=self.disparity > _LEAST_DISPARITY
        )


def disparity(
    image: Image,
    other: Image,
    recipe: Recipe = RECIPES["sift"],
    *,
    max_disparity: float | None = None,
    min_disparity: float | None = None,
    max_side: int = WORKING_SIDE,
    smoothness: float = 1.0,
) -> Disparity:
    """Match the left `image` to the right `other`. With no range given, sparse matches set one.

    An `other` of the same shape but another size is taken to be resized, and one of another shape
    to be cropped at the right or the bottom.
    """
    first, second = View.of(image).within(max_side), View.of(other)
    first.check_room("disparity", channels=1)
    if second.input_size == first.input_size:
        second = second.with_side(max(first.size))
    else:
        sizes = first.input_size, second.input_size
        resize = views.scaling(*sizes) if views.same_shape(*sizes) else np.eye(3)
        second = second.warped(resize @ first.to_input, first.size)

    width = first.input_size[0]
    scale = width / first.size[0]
    if max_disparity is None:
        low, high = (scale * end for end in _survey(first, second))
        low = low if min_disparity is None else min_disparity
        high = max(low, high)
    elif (low := min_disparity or 0) > (high := max_disparity):
        raise InvalidInputError(f"max_disparity: {high:g} is below the least disparity, {low:g}")
    low, high = np.clip((low, high), -width, width).tolist()

    with progress.portion(0, 0.3):
        ours, theirs = costs.features(first, second, recipe)
    with progress.portion(0.3, 1):
        found, visible = sweep.solve(
            ours,
            theirs,
            sweep.Epipolar(-1.0, 0.0, 0.0),
            (low / scale, high / scale),
            ENERGY,
            smoothness,
        )
    filling.from_behind(found, visible)
    return Disparity(
        views.enlarged(found * np.float32(scale), first.input_size),
        views.enlarged(~visible, first.input_size),
    )


def _survey(first: View, second: View) -> tuple[float, float]:
    """A range that is generous around the sparse matches; with none, a quarter of the width."""
    found = matching.match(
        first.pixels, second.pixels, max_side=matching.SEARCH_SIDE, thorough=False
    )
    width = first.size[0]
    if found.homography is None:
        return 0, width / 4
    along, across = (found.points - found.other_points).T
    level = np.abs(across) <= max(1.5, _ROW_TOLERANCE * max(first.size))
    if level.mean() < 0.5:
        raise InvalidInputError(
            "the pair is not rectified: matching points lie on different rows. "
            "Give camera and other_camera, or use flow"
        )
    low, high = np.percentile(along[level], (1, 99))
    margin = _SPAN_MARGIN * (high - low) + _WIDTH_MARGIN * width
    # Nothing lies beyond infinity, which is at 0 unless the pair converges or is swapped.
    return max(low - margin, 0 if low > -1 else -width), high + margin
