"""Curves as a network is taught them, and as it answers: as ridges a few pixels wide."""

import cv2
import numpy as np

from shapewise_core.arrays import Bools, Bytes, Floats

RIDGE_SIGMA = 1.5
"""The width of a curve in the targets, in pixels."""


def distances(curves: Bools) -> Floats:
    """How far each pixel is from each of (K, H, W) maps of curves."""
    blanks = (~curves).view(np.uint8)
    return np.array([cv2.distanceTransform(one, cv2.DIST_L2, 5) for one in blanks], np.float32)


def ridges(distances: Floats) -> Floats:
    """A Gaussian ridge on each curve, which forgives a hand that is a pixel off."""
    return np.exp(-0.5 * (np.minimum(distances, 8 * RIDGE_SIGMA) / RIDGE_SIGMA) ** 2)


def target(distances: Floats) -> Bytes:
    """What to answer, (H, W) from 0 to 255, at these `distances` from K people's curves.

    The benchmark's recall counts every person and its precision any, so the mean and the maximum
    weigh equally.
    """
    heights = ridges(distances)
    return np.asarray(np.rint(127.5 * (heights.mean(axis=0) + heights.max(axis=0))), np.uint8)
