"""Textons: each pixel labelled with the nearest of some learned filter responses.

Malik, Belongie, Leung and Shi, "Contour and texture analysis for image segmentation" (2001). The
bank here is the first and second Gaussian derivatives at two scales, which span every direction.
"""

import numpy as np

from shapewise_core.arrays import Bytes, Floats
from shapewise_core.compute.jit import kernel
from shapewise_core.compute.simd import LANES, broadcast, greater, load, maximum, splat, store
from shapewise_core.vision.filters import lab
from shapewise_core.vision.sampling import blurred

RESPONSES = 10
SAMPLES = 40_000
"""How many responses are enough to learn textons from."""
_SAMPLED_ROWS = slice(None, None, 16)

_SIGMAS = (0.7, 1.6)
_STEPS = (1, 2)  # Of the finite differences at each scale.
_BORDER = 2
_HALF_CONTRAST = 8.0  # In grey levels: stronger responses are squashed, as in Weber's law.


def texton_responses(brightness: Floats, rows: slice = slice(None)) -> Floats:
    """The contrast-normalised filter responses of some rows of an (H, W) plane, as (N, 10)."""
    fine, coarse = _scales(brightness)
    chosen = range(len(brightness))[rows]
    responses = np.empty((len(chosen), RESPONSES, brightness.shape[1]), np.float32)
    for y, row in zip(chosen, responses, strict=True):
        _respond(fine, coarse, y, row)
    return responses.transpose(0, 2, 1).reshape(-1, RESPONSES)


def sampled_responses(pixels: Bytes, count: int, random: np.random.Generator) -> Floats:
    """The (count, 10) responses at random places of an RGB image."""
    responses = texton_responses(lab(pixels)[..., 0], _SAMPLED_ROWS)
    return responses[random.integers(len(responses), size=count)]


def learn_textons(responses: Floats, count: int, random: np.random.Generator) -> Floats:
    """`count` k-means centres of (N, 10) responses."""
    from scipy.cluster.vq import kmeans  # Slow to import, and only training needs it.

    starts = responses[random.integers(len(responses), size=count)]
    centres, _ = kmeans(responses, starts, thresh=1e-4, check_finite=False)
    return np.resize(centres, (count, RESPONSES))  # A plain image has too few: repeat them.


def texton_map(brightness: Floats, textons: Floats) -> Bytes:
    """Each pixel's nearest of at most 256 `textons`, which are (count, 10)."""
    labels = np.empty(brightness.shape, np.uint8)
    _assign(*_scales(brightness), textons, labels)
    return labels


def _scales(brightness: Floats) -> tuple[Floats, Floats]:
    padded = np.pad(brightness, _BORDER, mode="reflect")
    return blurred(padded, _SIGMAS[0]), blurred(padded, _SIGMAS[1])


@kernel
def _respond(fine: Floats, coarse: Floats, y: int, out: Floats) -> None:
    half, width = np.float32(0.5), out.shape[1]
    for scale in range(2):
        plane, step = coarse if scale else fine, _STEPS[scale]
        up, level, down = plane[y + _BORDER - step], plane[y + _BORDER], plane[y + _BORDER + step]
        west, here, east = _BORDER - step, _BORDER, _BORDER + step
        _differences(level[west:], level[here:], level[east:], out[5 * scale], out[5 * scale + 1])
        _differences(up[here:], level[here:], down[here:], out[5 * scale + 2], out[5 * scale + 3])
        a, b, c, d, twist = up[west:], down[east:], up[east:], down[west:], out[5 * scale + 4]
        for x in range(width):
            twist[x] = half * (a[x] + b[x] - c[x] - d[x])
    gain = np.zeros(width, np.float32)
    for response in range(RESPONSES):
        for x in range(width):
            gain[x] += out[response, x] * out[response, x]
    for x in range(width):
        gain[x] = np.float32(1) / (np.float32(_HALF_CONTRAST) + np.sqrt(gain[x]))
    for response in range(RESPONSES):
        for x in range(width):
            out[response, x] *= gain[x]


@kernel(inline=True)
def _differences(before: Floats, at: Floats, after: Floats, slope: Floats, bend: Floats) -> None:
    for x in range(len(slope)):
        slope[x] = np.float32(0.5) * (after[x] - before[x])
        bend[x] = after[x] + before[x] - at[x] - at[x]


@kernel
def _assign(fine: Floats, coarse: Floats, textons: Floats, labels: Bytes) -> None:
    """The nearest texton t to a response r is the one with the largest r . t - t . t / 2."""
    height, width = labels.shape
    handicaps = np.empty(len(textons), np.float32)
    for texton in range(len(textons)):
        handicaps[texton] = -0.5 * np.sum(textons[texton] * textons[texton])
    room = np.zeros(RESPONSES * width + LANES, np.float32)
    responses = room[: RESPONSES * width].reshape(RESPONSES, width)
    row = np.empty(width + LANES, np.float32)
    for y in range(height):
        _respond(fine, coarse, y, responses)
        for x in range(0, width, LANES):
            best, nearest = splat(-np.inf), splat(0)
            for texton in range(len(textons)):
                closeness = broadcast(handicaps, texton)
                for response in range(RESPONSES):
                    weight = broadcast(textons, texton * RESPONSES + response)
                    closeness += load(room, response * width + x) * weight
                nearest = maximum(nearest, greater(closeness, best) * texton)
                best = maximum(best, closeness)
            store(row, x, nearest)
        for x in range(width):
            labels[y, x] = np.int32(row[x])
