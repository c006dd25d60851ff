"""Detectors of curves that learn nothing, for the benchmarks to beat."""

import cv2
import numpy as np

from shapewise_core.arrays import Bytes, Floats


class Gradient:
    """The trivial baseline: the gradient magnitude of the blurred grey image."""

    def strength(self, pixels: Bytes) -> Floats:
        grey = cv2.GaussianBlur(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) / np.float32(255), None, 2)
        slope = cv2.magnitude(cv2.Sobel(grey, -1, 1, 0), cv2.Sobel(grey, -1, 0, 1))
        return np.minimum(slope, 1)


def laplacian(pixels: Bytes) -> Floats:
    """The trivial ridge detector: the size of the Laplacian of a Gaussian, at one scale."""
    grey = cv2.GaussianBlur(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) / np.float32(255), None, 6)
    return np.minimum(np.abs(cv2.Laplacian(grey, -1)) * 100, 1)
