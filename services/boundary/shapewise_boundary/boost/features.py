"""The features of each stage, as (features, points). A model file depends on their order."""

import numpy as np

from shapewise_boundary.boost.cues import Gradients, Textures
from shapewise_core.arrays import Floats
from shapewise_core.compute.jit import kernel
from shapewise_core.vision.filters import gaussian_derivatives
from shapewise_core.vision.histograms import half_disc_contrast
from shapewise_core.vision.sampling import Level, Points, daisy, pyramid, sample, scatter

LOCAL_FEATURES = 27
APPEARANCE_FEATURES = 171
CONTEXT_FEATURES = 84
SPECTRAL_FEATURES = 9

_DISC_RADIUS = 2.2  # In cells: about 9, 18, 35 and 70 pixels.
_NOISE = np.float32(0.2)  # In grey levels per pixel; steadies ratios of gradients.


def local_features(gradients: Gradients, points: Points) -> Floats:
    """For the shortlist: filter responses, and how the gradient stands out from its sides.

    Trees cannot form sums or ratios, so the useful ones are formed here. None depends on which
    way the normal points.
    """
    rows = []
    for level in gradients.colour[:3]:
        smooth, across, along, bend, laplacian = np.abs(gaussian_derivatives(level, points))
        rows += [across[0], across[1] + across[2], along[0], bend[0], laplacian[0]]
    edge = sample(gradients.by_scale[0], points, [(0, 0)], oriented=True)[0, 0]
    rows += [smooth[0], edge]
    for level in gradients.pooled[:3:2]:
        parallel, crossing, _ = daisy(level, points, petals=2).transpose(1, 0, 2) + _NOISE
        centre, ahead, behind = parallel + crossing
        calm, busy = np.minimum(ahead, behind), np.maximum(ahead, behind)
        rows += [parallel[0] / centre, edge / calm, edge / busy, busy / calm, calm]
    return np.array(rows)


def appearance_features(gradients: Gradients, textures: Textures, points: Points) -> list[Floats]:
    """Histogram gradients, filter responses and Daisy descriptors of the image itself."""
    jets = np.array([gaussian_derivatives(level, points)[1:] for level in gradients.colour])
    steps = [
        np.subtract(*sample(level, points, [(3 * level.stride, 0), (-3 * level.stride, 0)]))
        for level in gradients.colour[:3]
    ]
    return [
        *(half_disc_contrast(cells, points, _DISC_RADIUS * cells.side) for cells in textures.cells),
        np.abs(jets[:, :, 0]),
        jets[:, ::3, 0],
        np.sqrt(np.square(jets[:, :3, 1]) + np.square(jets[:, :3, 2])),
        *steps,
        *(daisy(level, points, petals=2, reach=1.75) for level in textures.gabor),
        *(daisy(level, points, petals=6) for level in gradients.pooled[:3]),
        *(daisy(level, points, petals=2, reach=1.5) for level in gradients.pooled[3:]),
        # Whether the curve is level or upright, and whether its brighter side is up.
        points.normal_y * np.abs(points.normal_y),
        np.square(points.normal_x),
    ]


def response_levels(points: Points, chances: Floats, shape: tuple[int, ...]) -> list[Level]:
    """A stage's verdict on a whole image, for the next stage's `context_features`."""
    return pyramid(scatter(points, 10 * chances, shape, 2), 4)


def context_features(levels: list[Level], points: Points) -> list[Floats]:
    """Daisy descriptors of an earlier stage's response."""
    return [daisy(level, points, petals=6) for level in levels]


def spectral_features(level: Level, points: Points) -> Floats:
    """The spectral gradient at each point and on its two sides."""
    return daisy(level, points, petals=2, reach=1.5)


def joined(scores: Floats, blocks: list[Floats]) -> Floats:
    """Rows of scores, then those of (..., N) blocks as signed roots, which tames long tails."""
    features = np.concatenate([scores, *(block.reshape(-1, scores.shape[1]) for block in blocks)])
    _take_signed_roots(features[len(scores) :].ravel())
    return features


@kernel
def _take_signed_roots(values: Floats) -> None:
    for at in range(len(values)):
        values[at] = np.copysign(np.sqrt(abs(values[at])), values[at])
