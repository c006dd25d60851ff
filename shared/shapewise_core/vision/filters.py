"""Linear filters of an image: Gaussian derivatives, the colour gradient and Gabor energy."""

import cv2
import numpy as np

from shapewise_core.arrays import Bytes, Floats
from shapewise_core.compute.jit import kernel
from shapewise_core.vision.sampling import Level, Points, blurred, sample

_CROSS = np.array([(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1)], np.float32)
_GABOR_WAVELENGTH = 4.0  # In pixels of the level.


def lab(pixels: Bytes) -> Floats:
    """(H, W, 3) sRGB as CIE Lab, with L from 0 to 255 and grey at a = b = 128."""
    return cv2.cvtColor(pixels, cv2.COLOR_RGB2Lab).astype(np.float32)


def gaussian_derivatives(level: Level, points: Points) -> Floats:
    """Each plane's response at the level's scale, as (5, 3, N).

    The five are the Gaussian, its derivatives across and along the curve, its second derivative
    across, and its Laplacian. Derivatives are per pixel of the level, and so comparable in scale.
    """
    responses = sample(level, points, _CROSS * level.stride)
    _differences(responses.reshape(5, -1))
    return responses


def gradient_energy(level: Level, weights: tuple[float, float, float]) -> Level:
    """The colour gradient of Di Zenzo (1986), with a weight per plane, as an oriented level."""
    padded = cv2.copyMakeBorder(level.planes, 1, 1, 1, 1, cv2.BORDER_REPLICATE)
    rows = np.asarray(padded, np.float32).reshape(len(padded), -1)
    energy = np.empty_like(level.planes)
    _gradient_energy(rows, np.square(weights, dtype=np.float32), energy)
    return Level(energy, level.stride)


def gabor_energy(band: Floats, stride: int) -> Level:
    """The magnitudes of four Gabor filters, 45 degrees apart, as an oriented level.

    `band` is a band-passed (h, w) plane of that stride. A Gabor magnitude is that of the plane
    times a wave, blurred; as it varies slowly, the result has twice the stride.
    """
    angles = np.arange(4) * np.pi / 4
    frequencies = 2 * np.pi / _GABOR_WAVELENGTH * np.array([np.cos(angles), np.sin(angles)])
    waves = [
        np.exp(1j * np.outer(frequency, np.arange(length))).astype(np.complex64)
        for frequency, length in zip(frequencies, band.shape[::-1], strict=True)
    ]
    magnitudes = []
    for along_x, along_y in zip(*waves, strict=True):
        shifted = (band * along_x * along_y[:, None]).view(np.float32).reshape(*band.shape, 2)
        magnitudes.append(np.abs(blurred(cv2.pyrDown(shifted), 0.8).view(np.complex64)[..., 0]))
    m0, m45, m90, m135 = magnitudes
    return Level(np.dstack([m0 + m45 + m90 + m135, m0 - m90, m45 - m135]), 2 * stride)


@kernel
def _differences(cross: Floats) -> None:
    half = np.float32(0.5)
    centre, ahead, behind, left, right = cross[0], cross[1], cross[2], cross[3], cross[4]
    for n in range(len(centre)):
        bend_across = ahead[n] + behind[n] - centre[n] - centre[n]
        bend_along = left[n] + right[n] - centre[n] - centre[n]
        ahead[n], behind[n] = half * (ahead[n] - behind[n]), half * (left[n] - right[n])
        left[n], right[n] = bend_across, bend_across + bend_along


@kernel
def _gradient_energy(padded: Floats, weights: Floats, energy: Floats) -> None:
    """`padded` has rows of interleaved planes, and a border of one pixel."""
    half, tiny = np.float32(0.5), np.float32(1e-12)
    for y in range(energy.shape[0]):
        above, row, below, out = padded[y], padded[y + 1], padded[y + 2], energy[y].ravel()
        for x in range(energy.shape[1]):
            xx = xy = yy = np.float32(0)
            for plane in range(3):
                at = 3 * x + plane
                dx, dy = half * (row[at + 6] - row[at]), half * (below[at + 3] - above[at + 3])
                xx += weights[plane] * dx * dx
                xy += weights[plane] * dx * dy
                yy += weights[plane] * dy * dy
            magnitude = np.sqrt(xx + yy + tiny)
            out[3 * x] = magnitude
            out[3 * x + 1], out[3 * x + 2] = (xx - yy) / magnitude, (xy + xy) / magnitude
